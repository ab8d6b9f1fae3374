"""Searches and reads what a proof may use: its own file, and the modules that this imports."""

import re
from collections.abc import Hashable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice

from worker.stop import Stop
from worker.tools.lean.building import Build
from worker.tools.lean.desk import Desk, Modules, desk_for, workspace
from worker.tools.lean.module_names import module_name, parts
from worker.tools.lean.reports import Found, Lookup
from worker.tools.lean.running import SIGNATURE_CHARACTERS, Failed, Signature
from worker.tools.lean.shelf import Hit, Shelf
from worker.tools.lean.starting import CHALLENGE

MAX_HITS = 30  # Of each kind, for one search.
MAX_MEANINGS = 3  # Of a name without its namespace.
LINE_CHARACTERS = 200
OPENING_CHARACTERS = 70
LINES_BEFORE = 3  # Of the one that is asked for.
QUESTION_CHARACTERS = 300

_PLACE = re.compile(r"(.*?)(?::(\d{1,9})(?:[-:]\d*)?)?", re.DOTALL)


def _cut(text: str, most: int) -> str:
    return text if len(text) <= most else (text[: max(most - 1, 0)] + "…")[:most]


def _fitting(lines: Iterable[str], room: int) -> list[str]:
    """The first lines that have room, and the first in any case."""
    kept: list[str] = []
    for line in lines:
        if (room := room - len(line) - 1) < 0 and kept:
            break
        kept.append(line)
    return kept


def _listing(title: str, lines: Sequence[str], total: int, room: int) -> str:
    if not total:
        return f"{title}: none."
    kept = _fitting(lines, room - len(f"{title}:\n… and {total:,} more.\n\n"))
    more = [f"… and {total - len(kept):,} more."] if total > len(kept) else []
    return "\n".join([f"{title}:", *kept, *more])


def _numbered(module: str, source: str, first: int, last: int | None, room: int) -> str:
    lines = source.removesuffix("\n").split("\n")
    if first > len(lines):
        return f"{module} has only {len(lines)} lines."
    wanted = [f"{number}: {line.rstrip()}" for number, line in islice(enumerate(lines, 1), first - 1, last)]

    def onward(kept: int) -> str:
        return f"… and {len(wanted) - kept:,} more lines, from `{module}:{first + kept}`."

    kept = _fitting(wanted, room - len(onward(0)) - 10)
    return "\n".join([*kept, onward(len(kept))] if len(kept) < len(wanted) else kept)


@dataclass(frozen=True)
class _Named:
    """What Lean knows of one question."""

    signatures: Sequence[Signature] = ()
    total: int = 0
    near: Sequence[str] = ()


def _search_names(desk: Desk, place: int, text: str) -> _Named:
    running, state = desk.at(place)
    names = running.imported.with_words(text, running.own_names(state))
    return _Named(running.signatures(state, names[:MAX_HITS]), len(names))


def _read_name(desk: Desk, place: int, name: str, shelf: Shelf) -> _Named:
    running, state = desk.at(place)
    with suppress(Failed):
        if (found := running.signatures(state, [name], exact=False)) or shelf.module(name):
            return _Named(found)
        # As within a theorem, whose own namespace is open there.
        holding = running.imported.with_words(name, running.own_names(state))
        ending = [each for each in holding if each.endswith(f".{name}")]
        if found := running.signatures(state, ending[:MAX_MEANINGS]):
            return _Named(found)
        return _Named(near=running.near(state, name))
    return _Named()


def _hit(hit: Hit) -> str:
    within = f"    [in: {_cut(hit.opening.strip(), OPENING_CHARACTERS)}]" if hit.opening else ""
    return f"{hit.module}:{hit.number}: {_cut(hit.line.strip(), LINE_CHARACTERS)}{within}"


def _search(text: str, named: _Named, shelf: Shelf, room: int) -> str:
    signatures = [_cut(each.text, SIGNATURE_CHARACTERS) for each in named.signatures]
    hits = shelf.lines_with(text)
    total, hits = len(hits), hits[:MAX_HITS]
    lines = [*map(_hit, hits)]
    for_lines = len(_listing("Source lines", lines, total, room // 2))
    first = _listing("Declarations", signatures, named.total, room - for_lines)
    return f"{first}\n\n{_listing('Source lines', lines, total, room - len(first))}"


def _declaration(found: Signature, shelf: Shelf, room: int) -> Iterator[str]:
    module = module_name(parts(found.module or shelf.own_module))
    yield (head := f"{_cut(found.text, room // 2)}\n\nIn {module}:")
    source = shelf.source(module)
    if source is None or found.lines is None:
        yield "Its source is not at hand."
    else:
        yield _numbered(module, source, *found.lines, room - len(head))


def _read(question: str, named: _Named, shelf: Shelf, room: int) -> str:
    if named.signatures:
        share = room // len(named.signatures) - 2
        return "\n\n".join("\n".join(_declaration(each, shelf, share)) for each in named.signatures)
    name, line = _place(question)
    if module := shelf.module(name):
        if (source := shelf.source(module)) is None:
            return f"The source of {module} is not at hand."
        return f"{module}:\n" + _numbered(
            module, source, max(line - LINES_BEFORE, 1), None, room - len(module)
        )
    unknown = f"`{name}` is no declaration here, and no module that this file imports."
    return f"{unknown}\n{_listing('Like names', named.near, len(named.near), room - len(unknown))}"


def _place(question: str) -> tuple[str, int]:
    found = _PLACE.fullmatch(question)
    assert found
    return found[1], int(found[2] or 1)


def _tidy(question: str) -> str:
    return question.strip().strip("`")[:QUESTION_CHARACTERS]


def _shelf(desk: Desk, place: int, build: Build | None, challenge: str | None) -> Shelf:
    lean = desk.lean
    imported = [module_name(parts(name)) for name in desk.at(place)[0].imported.modules]
    given = {lean.module: desk.source[:place]}
    if challenge:
        given[CHALLENGE] = challenge
    if build:
        given |= {name: build.source(name) for name in reversed(imported) if name in build.modules}
    own = set(lean.own)
    libraries = sorted((name for name in imported if name not in given), key=lambda name: name not in own)
    return Shelf(lean.module, given, libraries, lean.toolchain.source_path)


def look_up(request: Lookup, run_id: Hashable, modules: Modules, stop: Stop) -> Found:
    searches, reads = (
        [*map(_tidy, request.searches)],
        [_tidy(each).removeprefix("@") for each in request.reads],
    )
    room = request.characters // max(len(searches) + len(reads), 1)
    space = workspace(run_id, request.setup)
    with desk_for(space, request.file, modules, stop) as desk:
        build = space.build(modules) if request.file.module else None
        shelf = _shelf(desk, request.place, build, request.setup.challenge)
        searched = [_search_names(desk, request.place, text) for text in searches]
        read = [
            _Named() if re.search(r"/|:\d|\.lean$", name) else _read_name(desk, request.place, name, shelf)
            for name in reads
        ]
    # The sources need no Lean, so it is free for others by now.
    return Found(
        searches=tuple(
            _cut(_search(*each, shelf, room), room) for each in zip(searches, searched, strict=True)
        ),
        reads=tuple(_cut(_read(*each, shelf, room), room) for each in zip(reads, read, strict=True)),
    )
