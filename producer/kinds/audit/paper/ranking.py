"""A paper's findings in the order in which its page opens with them, each at its line of the whole paper."""

from collections import Counter
from dataclasses import dataclass, field

from producer.kinds.audit.paper.verdicts import ResultVerdict, Verdicts
from worker.kinds.audit.paper.standings import Standing
from worker.kinds.audit.paper.text import numbers, spans_of
from worker.proof.state.records import Gap


def address(line: int) -> str:
    """The id that leads to a line of the paper."""
    return f"line-{line}"


@dataclass(frozen=True)
class Placed:
    """Where a part stands in the paper."""

    name: str  # As printed, with its label if another part is printed alike.
    start: int
    fault: int  # The line of its gravest finding that stands, or else its start.


@dataclass
class Point:
    """What is wrong at one place."""

    verdict: ResultVerdict
    line: int
    gaps: list[Gap] = field(default_factory=list)  # Empty if it failed with no objection, as when refuted.


def _first_line(verdict: ResultVerdict, paper: Verdicts) -> int:
    part, text = verdict.part, paper.state.chart.paper
    return next(iter(text.excerpt_lines((part.statement or part.text)[:1])), part.start)


def _in_the_paper(verdict: ResultVerdict, paper: Verdicts) -> list[Gap]:
    """A part's gaps with the paper's lines. One in the part as a whole is put at its start."""
    found = [each.gap for each in verdict.found.gaps]
    lines, start = (
        paper.state.chart.paper.excerpt_lines(verdict.part.text) if found else [],
        _first_line(verdict, paper),
    )

    def moved(gap: Gap) -> Gap:
        own = (lines[at - 1] for at in numbers(gap.spans) if 0 < at <= len(lines))
        first, *more = spans_of(line for line in own if line > 0) or ((start, start),)
        return gap.model_copy(update={"lines": first, "more_lines": tuple(more)})

    return list(dict.fromkeys(map(moved, found)))


class Ranking:
    def __init__(self, paper: Verdicts) -> None:
        ranks = {(each.part.key, each.gap.id): rank for rank, each in enumerate(paper.state.findings)}
        found = [(verdict, gap) for verdict in paper.parts for gap in _in_the_paper(verdict, paper)]
        found.sort(key=lambda each: ranks.get((each[0].part.key, each[1].id), len(ranks)))
        self.gaps = [gap for _, gap in found]
        points: dict[tuple[bool, str, int], Point] = {}
        for verdict, gap in found:
            if gap.stands or gap.answer or not (gap.serious or gap.set_aside):
                line = gap.spans[0][0]
                points.setdefault((gap.stands, verdict.label, line), Point(verdict, line)).gaps.append(gap)
        objected = [point for (stands, *_), point in points.items() if stands]
        faults = {point.verdict.label: point.line for point in reversed(objected)}
        others = [Point(each, _first_line(each, paper)) for each in paper.faulty if each.label not in faults]
        refuted = [point for point in others if point.verdict.standing is Standing.REJECTED]
        self.major = [*refuted, *objected, *(point for point in others if point not in refuted)]
        self.minor = [point for (stands, *_), point in points.items() if not stands]

        parts = paper.state.chart.parts.values()
        starts = {each.label: _first_line(each, paper) for each in paper.parts}
        alike = Counter(part.name for part in parts)
        self.places: dict[str, Placed] = {}  # By label. They include the parts that the run is not about.
        for part in parts:
            start = starts.get(part.label, part.start)
            name = part.name if alike[part.name] == 1 else part.title
            self.places[part.label] = Placed(name, start, faults.get(part.label, start))
