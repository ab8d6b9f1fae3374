"""Has a model list a paper's statements, and holds its list to the markup. The list is only advice."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import count
from textwrap import shorten

from models.frozen import Frozen
from worker.kinds.audit.paper.parts import UNNAMED, Part
from worker.kinds.audit.paper.text import Paper, numbers, spans_of
from worker.proof.outline.records import Lines, Marked, Offered
from worker.proof.replies.lists import line_spans
from worker.proof.replies.sections import Malformed, Sections, fields
from worker.proof.replies.words import NONE, filled, one_of, word
from worker.proof.roles.asker import Asker
from worker.proof.roles.cast import Role
from worker.proof.roles.conversation import ReplyFormat, ask

MAX_NAME = 100  # Characters.
_FIELDS = ("name", "lines", "offered", "proof", "uses")


class Entry(Frozen):
    """A statement as a mapper gives it."""

    name: str
    offered: Offered
    statement: tuple[Lines, ...]
    proofs: tuple[Lines, ...]
    uses: tuple[int, ...] | None  # A line of each statement. None if the field could not be read.


class Mapped(Frozen):
    """What came of the mapping of some lines."""

    entries: tuple[Entry, ...] = ()
    fault: str | None = None


def _entry(paper: Paper, body: str) -> Entry | None:
    said, last = fields(body, *_FIELDS), len(paper.lines)

    def spans(field: str) -> tuple[Lines, ...]:
        written = (paper.written(numbers([span])) for span in line_spans(said[field], last))
        return tuple((min(lines), max(lines)) for lines in written if lines)

    if not (statement := spans("lines")):
        return None
    uses = tuple(sorted(numbers(spans("uses"))))
    return Entry(
        name=shorten(filled(said["name"]), MAX_NAME, placeholder="…").removeprefix("…") or UNNAMED,
        offered=one_of(Offered, said["offered"]) or Offered.OWN,
        statement=statement,
        proofs=spans("proof"),
        uses=uses or (() if word(said["uses"]) == NONE else None),
    )


def _read(paper: Paper, reply: Sections) -> tuple[Entry, ...]:
    entries = tuple(filter(None, (_entry(paper, body) for body in reply.bodies("statement"))))
    if not entries and (reply.bodies("statement") or not reply.found):
        raise Malformed("it has no statement section with its lines")
    return entries


def map_lines(asker: Asker, paper: Paper, spans: Sequence[Lines], known: Sequence[Part]) -> Mapped:
    """The statements in these lines. `known` are those that the mapper is told of."""
    shown = (f"{at}| {paper.lines[at - 1]}" if at > 0 else "…" for at in paper.excerpt_lines(spans))
    form = ReplyFormat("paper_map", ("statement",), partial(_read, paper))
    answer = ask(asker, "map", Role.MAPPER, form, lines="\n".join(shown), known=known)
    return Mapped(entries=answer.value or (), fault=answer.fault)


def _joined(*spans: Iterable[Lines]) -> tuple[Lines, ...]:
    return spans_of(numbers(span for each in spans for span in each))


class _Statements:
    """A map's statements while they are gathered. Two that share a line are one."""

    def __init__(self, kept: Sequence[Part], last_key: int) -> None:
        self.parts: dict[str, Part] = {}
        self._owners: dict[int, dict[str, None]] = defaultdict(dict)  # By line.
        self._keys = (f"@{number}" for number in count(last_key + 1))
        self._were_marked = {part.key for part in kept if part.marked}
        self._offered: dict[str, Offered] = {}  # By key, as this mapping has it.
        for part in kept:
            self.put(part, label="", marked=False)

    def at(self, spans: Iterable[Lines]) -> list[Part]:
        keys = (key for line in sorted(numbers(spans)) for key in self._owners[line])
        return [self.parts[key] for key in dict.fromkeys(keys)]

    def innermost(self, lines: Iterable[int]) -> Iterator[str]:
        """The keys of the statements at these lines. A footnote within a theorem is not that theorem."""
        for line in lines:
            sizes = {key: len(numbers(self.parts[key].statement)) for key in self._owners[line]}
            yield from (key for key, size in sizes.items() if size == min(sizes.values()))

    def put(self, part: Part, **changes: object) -> Part:
        part = part.model_copy(update={"key": part.key or next(self._keys)} | changes)
        self.parts[part.key] = part
        for line in numbers(part.statement):
            self._owners[line][part.key] = None
        return part

    def add(self, entry: Entry, fresh: set[int]) -> Part:
        """Adds a mapper's entry. Only for `fresh` lines does it change what a statement is offered as."""
        new = Part(name=entry.name, offered=entry.offered, statement=entry.statement)
        part = next(iter(self.at(entry.statement)), new)
        if not fresh.isdisjoint(numbers(entry.statement)):
            # A claim that holds a quoted result or a definition is still a claim.
            offered = min(self._offered.get(part.key, entry.offered), entry.offered, key=list(Offered).index)
            renamed = part.name == UNNAMED or self._offered.get(part.key, offered) is not offered
            name = entry.name if renamed else part.name
            part = self.put(
                part, name=name, offered=offered, statement=_joined(part.statement, entry.statement)
            )
            self._offered[part.key] = offered
        proofs = _joined(part.proofs, entry.proofs)
        proved = proofs and part.offered is Offered.DEFINITION
        return self.put(part, proofs=proofs, offered=Offered.OWN if proved else part.offered)

    def hold_to(self, markup: Sequence[Marked]) -> None:
        """Gives marked statements their printed names, and adds all that is marked and was left out."""
        mapped = numbers(span for part in self.parts.values() for span in (*part.statement, *part.proofs))
        for marked in markup:
            new = Part(name=marked.name, offered=marked.offered, statement=marked.statement)
            there = (each for each in self.at(marked.statement[:1]) if not each.marked)
            part = max(there, key=lambda each: each.key in self._were_marked, default=new)
            missed = marked.proofs if part is new else spans_of(numbers(marked.proofs) - mapped)
            hidden = part.offered is Offered.DEFINITION and marked.offered is not Offered.DEFINITION
            self.put(
                part,
                name=marked.name,
                label=marked.label,
                marked=True,
                offered=marked.offered if hidden else part.offered,
                statement=_joined(part.statement, marked.statement),
                proofs=_joined(part.proofs, missed),
            )


def statements_of(
    paper: Paper,
    mapped: Iterable[tuple[Sequence[Lines], Mapped]] = (),
    kept: Sequence[Part] = (),
    last_key: int = 0,
) -> list[Part]:
    """The statements that are `kept` from an earlier map, with those of the mappers and of the markup."""
    gathered, uses = _Statements(kept, last_key), []
    for spans, found in mapped:
        fresh = numbers(spans)
        for entry in found.entries:
            if not fresh.isdisjoint(numbers((*entry.statement, *entry.proofs))):
                uses.append((gathered.add(entry, fresh).key, entry.uses))
    gathered.hold_to(paper.outline.statements)
    for key, lines in uses:
        if lines is not None:
            used = {*(gathered.parts[key].uses or ()), *gathered.innermost(lines)} - {key}
            gathered.put(gathered.parts[key], uses=tuple(sorted(used)))
    return sorted(gathered.parts.values(), key=lambda part: part.start)


def batches(
    paper: Paper, lines: set[int], chapters: Sequence[Lines], size: int
) -> Iterator[tuple[Lines, ...]]:
    """These lines in batches for one mapper each."""
    for chapter in chapters:
        for piece in paper.pieces(chapter, size):
            if paper.written(wanted := lines & numbers([piece])):
                yield spans_of(wanted)
