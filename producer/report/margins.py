"""An audited text, with each gap beside the lines that it concerns."""

from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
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
    typesetter: Typesetter,
    text: str,
    audits: Sequence[Audit],
    others: Sequence[Gap] = (),
    stops: Collection[int] = (),
) -> list[Row]:
    """Each line of the `stops` starts a row, or lies in one that cannot be cut."""
    # Auditors who make the very same remark are shown once.
    own = (gap for seat in audits for audit in seat.sittings for gap in audit.gaps)
    gaps = list(dict.fromkeys((*own, *others)))
    spans = [(gap, range(first, last + 1)) for gap in gaps for first, last in gap.spans]
    edges = {*stops, *(line for _, span in spans for line in (span.start, span.stop))}
    disputed = {line for gap, span in spans if gap.stands for line in span}
    starting: dict[int, list[Gap]] = defaultdict(list)
    for gap in gaps:
        starting[gap.lines[0] if gap.lines else 0].append(gap)
    rows = [Row(None, starting[0])] if starting[0] else []
    for passage in typesetter.passages(text, edges):
        lines = passage.lines
        here = [gap for line in lines for gap in starting.get(line, ())]
        if here or passage.html or any(line in stops for line in lines):
            rows.append(Row(passage, here, not disputed.isdisjoint(lines)))
    return rows


def text_tools(
    typesetter: Typesetter,
    place: Callable[[Gap], str] = lambda gap: gap.place.capitalize(),
    own_line: Callable[[int], int] = lambda number: number,
) -> dict[str, object]:
    """What proof.html.j2 needs. The last two turn the audited text's line numbers into the reader's."""
    return {
        "prose": typesetter.prose,
        "phrase": typesetter.phrase,
        "statement": typesetter.statement,
        "margins": partial(margins, typesetter),
        "place": place,
        "own_line": own_line,
    }
