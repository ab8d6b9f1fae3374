"""An audited text, with each gap beside the lines that it concerns."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

from producer.report.typeset import Typeset, Typesetter
from worker.proof.state.records import Audit, Gap


@dataclass(frozen=True)
class Row:
    passage: Typeset | None  # None holds the gaps in the text as a whole.
    gaps: list[Gap]  # Those that start here.
    disputed: bool = False  # An objection that stands covers some of its lines.

    @property
    def objected(self) -> bool:
        return any(gap.stands for gap in self.gaps)


def margins(
    typesetter: Typesetter, text: str, audits: Sequence[Audit], others: Sequence[Gap] = ()
) -> list[Row]:
    # Auditors who make the very same remark are shown once.
    own = (gap for seat in audits for audit in seat.sittings for gap in audit.gaps)
    gaps = list(dict.fromkeys((*own, *others)))
    placed = [(gap, *span) for gap in gaps for span in gap.spans]
    edges = {line for _, first, last in placed for line in (first, last + 1)}
    rows = [Row(None, [gap for gap in gaps if not gap.lines])]
    for passage in typesetter.passages(text, edges):
        lines = passage.lines
        disputed = any(
            gap.stands and first < lines.stop and lines.start <= last for gap, first, last in placed
        )
        rows.append(Row(passage, [gap for gap in gaps if gap.lines and gap.lines[0] in lines], disputed))
    return [row for row in rows if row.gaps or (row.passage and row.passage.html)]


def text_tools(
    typesetter: Typesetter,
    place: Callable[[Gap], str] = lambda gap: gap.place.capitalize(),
    own_line: Callable[[int], int] = lambda number: number,
) -> dict[str, object]:
    """What proof.html.j2 needs. The last two turn the audited text's line numbers into the reader's."""
    return {
        "prose": typesetter.prose,
        "phrase": typesetter.phrase,
        "margins": partial(margins, typesetter),
        "place": place,
        "own_line": own_line,
    }
