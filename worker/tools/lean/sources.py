"""Lean source as text: its comments, its imports, and the form in which Lean and models are given it."""

import re
from collections.abc import Iterable, Iterator

BOM = "\ufeff"
Span = tuple[int, int]  # From one offset up to another, in characters.

_MARKS = re.compile(r"""/-|--[^\n]*|"(?:[^"\\]|\\.)*"|(?<![\w'!?])'(?:[^'\\]|\\.)'|«[^»\n]*»""", re.DOTALL)
_NESTING = re.compile(r"/-|-/")
_NAME = r"(?:«[^»\n]*»|[^\s«])+"
_HEADER_PART = re.compile(
    rf"\s*(?:(?:module|prelude)(?!\S)|(?:public\s+)?(?:meta\s+)?import\s+(?:all\s+)?({_NAME}))"
)
_DECLARATION_OR_HOLE = re.compile(r"(?<![\w.'])(abbrev|def|theorem|lemma|example|instance|sorry)(?![\w'])")
_SPACE = re.compile(r"\s*")


def comments(source: str) -> Iterator[Span]:
    """Where the comments are, doc comments included. One that is never closed runs to the end."""
    position = 0
    while mark := _MARKS.search(source, position):
        position, depth = mark.end(), int(mark[0] == "/-")
        while depth:
            nested = _NESTING.search(source, position)
            position = nested.end() if nested else len(source)
            depth = depth + (1 if nested[0] == "/-" else -1) if nested else 0
        if mark[0][0] in "/-":
            yield mark.start(), position


def blanked(source: str, spans: Iterable[Span]) -> str:
    """The text with spaces in these spans, so that all else keeps its offset and its line."""
    pieces, position = [], 0
    for start, stop in sorted(spans):
        start = max(start, position)
        pieces += [source[position:start], re.sub(r"[^\n]", " ", source[start:stop])]
        position = max(stop, position)
    return "".join(pieces) + source[position:]


def code_of(source: str) -> str:
    """The text with its comments blanked."""
    return blanked(source, comments(source))


def trimmed(text: str) -> str:
    """Blanked text for a reader, without the spaces that end its lines."""
    return "\n".join(line.rstrip() for line in text.split("\n"))


def _header_parts(source: str) -> Iterator[re.Match[str]]:
    code, position = code_of(source), 0
    while part := _HEADER_PART.match(code, position):
        position = part.end()
        yield part


def header(source: str) -> str:
    """A file's `module`, `prelude` and imports, one to a line. They settle the state that it begins in."""
    return "".join(" ".join(part[0].split()) + "\n" for part in _header_parts(source))


def imports(source: str) -> list[str]:
    return [part[1] for part in _header_parts(source) if part[1]]


def normalized(raw: str) -> str:
    """A saved file without its byte order mark and carriage returns."""
    return raw.removeprefix(BOM).replace("\r\n", "\n")


def _answer_keys(source: str) -> Iterator[Span]:
    """The comments that follow the `sorry` of a definition, where PutnamBench gives the answer."""
    ends, keyword = dict(comments(source)), ""
    for found in _DECLARATION_OR_HOLE.finditer(blanked(source, ends.items())):
        if found[1] != "sorry":
            keyword = found[1]
        position = found.end()
        while found[1] == "sorry" and keyword in ("abbrev", "def"):
            start = (_SPACE.match(source, position) or found).end()
            if start not in ends or source.startswith(("/--", "/-!"), start):
                break
            yield start, (position := ends[start])


def for_lean(raw: str) -> str:
    """A file as Lean and models are given it. No answer key is left, so no tool can come upon one."""
    source = normalized(raw)
    return blanked(source, _answer_keys(source)) if "sorry" in source else source
