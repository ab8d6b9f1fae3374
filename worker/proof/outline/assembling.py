"""Makes an outline of the marks in a text."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass

from worker.documents.spans import MarkupError, Span
from worker.proof.outline.marks import Block, Kind, Marks
from worker.proof.outline.owners import proofs_of
from worker.proof.outline.records import Lines, Marked, Offered, Outline, Section
from worker.proof.outline.targets import Targets

MAX_BLOCKS = 100_000  # Statements, proofs and headings. A book of 10 MB has about 20,000.

_CITES = re.compile(
    r"(?:[\s\[({~*_]|\\label(?:\[\w*\])?\{[^{}]*\}|\\(?:rm|em|normalfont|upshape|textup|textrm)\b){0,40}"
    r"(?:\\[a-zA-Z]{0,8}[cC]ite|(?<=\[)@)"
)
_OFFERED = {Kind.QUESTION: Offered.CONJECTURED, Kind.DEFINITION: Offered.DEFINITION}


@dataclass(frozen=True)
class Outlined:
    outline: Outline
    spans: tuple[Span, ...]  # The characters of each statement, which may share its lines with other text.
    faults: tuple[tuple[int, str], ...]  # Each with its line.


def _offered(text: str, block: Block, *, proved: bool) -> Offered:
    if proved:
        return Offered.OWN
    cites = _CITES.match(text, *block.title) or _CITES.match(text, block.body, block.end)
    return _OFFERED.get(block.kind, Offered.QUOTED if cites else Offered.OWN)


def _trimmed(text: str, start: int, end: int) -> Span:
    while end > start and text[end - 1].isspace():
        end -= 1
    while start < end and text[start].isspace():
        start += 1
    return Span(start, end)


def _faults(marks: Marks, targets: Targets) -> Iterator[tuple[int, str]]:
    yield from marks.faults
    for pointer in marks.pointers:
        if not (pointer.typed or pointer.key in targets.labels or pointer.key.startswith(marks.foreign)):
            yield pointer.span.start, f"broken reference to {pointer.key}."
    for label, position in marks.labels:
        if position != targets.labels[label]:
            yield position, f"the label {label} occurs again. A reference to it counts as one to the first."


def assembled(text: str, marks: Marks) -> Outlined:
    """The marks' blocks are in reading order, and each has its end."""
    if len(marks.blocks) > MAX_BLOCKS:
        message = f"there are over {MAX_BLOCKS:,} statements, proofs and headings. Give a part of the text."
        raise MarkupError(marks.blocks[MAX_BLOCKS].start, message)
    starts = [0, *(found.end() for found in re.finditer("\n", text))]

    def line(position: int) -> int:
        return bisect_right(starts, position)

    def lines(start: int, end: int) -> Lines:
        span = _trimmed(text, start, end)
        return line(span.start), line(max(span.start, span.end - 1))

    marks.pointers.sort()
    targets = Targets(marks)
    proofs = proofs_of(text, marks, targets)
    printings: dict[Block, list[Block]] = {}
    for block in marks.blocks:
        if block.kind in (Kind.CLAIM, *_OFFERED) or block in proofs:
            printings.setdefault(block.repeats or block, []).append(block)
    statements = (
        Marked(
            name=block.name,
            label=block.label,
            offered=_offered(text, block, proved=block in proofs),
            statement=tuple(lines(each.start, each.end) for each in printed),
            proofs=tuple(lines(each.start, each.end) for each in proofs.get(block, ())),
        )
        for block, printed in printings.items()
    )
    headings = [each for each in marks.blocks if each.kind is Kind.HEADING]
    levels = sorted({each.level for each in headings})
    sections = [
        Section(name=each.name, level=levels.index(each.level), lines=lines(each.start, each.end))
        for each in headings
    ]
    front = [lines(*span) for span in marks.front]
    body = lines(*marks.body)
    for _, end in [each.lines for each in sections if not each.level and each.lines not in front][:1]:
        # An abstract or an introduction that is not marked as one stands before that section.
        front = [*(span for span in front if not body[0] <= span[0] <= end), (body[0], end)]
    heads = {(each.start, line(each.start)) for each in printings}
    references = {
        (line(pointer.span.start), line(position))
        for pointer in marks.pointers
        for position in targets.positions(pointer)
        if (position, line(pointer.span.start)) not in heads  # "Lemma 2" in its own head is no reference.
    }
    outline = Outline(
        title=marks.title,
        body=body,
        front=tuple(sorted(set(front))),
        statements=tuple(statements),
        sections=tuple(sections),
        references=tuple(sorted(references)),
        printed=marks.printed,
        macros=marks.macros,
    )
    faults = sorted({(line(position), fault) for position, fault in _faults(marks, targets)})
    return Outlined(outline, tuple(_trimmed(text, each.start, each.end) for each in printings), tuple(faults))
