"""What each part rests on: the map's edges and its auditors', and the markup's where either gives none."""

from collections.abc import Callable, Collection, Mapping

from worker.kinds.audit.paper.parts import PaperMap, Part, PartKind
from worker.kinds.audit.paper.text import numbers, spans_of
from worker.proof.replies.sections import fingerprint
from worker.proof.state.records import ID_LENGTH, Gap, GapKind
from worker.proof.state.scrutiny import Scrutiny
from worker.proof.state.soundness import Uses, on_circles, reached


def relied_on(scrutiny: Scrutiny) -> set[str]:
    return {key for seat in scrutiny.audits for audit in seat.sittings for key in audit.relied or ()}


def borrowed_from(chart: PaperMap, part: Part, scrutiny: Scrutiny) -> set[str]:
    named = {key for seat in scrutiny.audits for audit in seat.sittings for key in audit.borrowed}
    return (named | chart.cited_proofs(part.text)) - {part.key}


def _edges(chart: PaperMap, part: Part, scrutiny: Scrutiny) -> tuple[set[str], set[str]]:
    """The statements that a part surely uses, and those that it may only mention or borrow from."""
    relied = relied_on(scrutiny)
    if part.kind is not PartKind.STATEMENT:
        return relied if part.kind is PartKind.REST else set(), set()
    sure, likely = relied | {*(part.uses or ())}, borrowed_from(chart, part, scrutiny)
    answers = [part.uses, *([audit.relied for audit in scrutiny.audits] or [None])]
    if not all(
        any(key in chart.parts and chart.parts[key].is_claim for key in each or ()) for each in answers
    ):
        in_statement = chart.cited(part.statement)
        in_proof = chart.cited(spans_of(numbers(part.text) - numbers(part.statement)))
        likely |= in_proof if part.proofs else in_statement
        # A statement names its hypotheses, and an inner claim the setting of the proof around it.
        sure |= in_proof - in_statement - chart.enclosing(part) if None in answers else set()
    same_line = chart.stated_at(numbers(part.statement))  # Lines cannot tell these apart.
    return sure - (same_line - relied), (
        likely | sure | {*chart.enclosed.get(part.key, ())}
    ) - chart.enclosing(part)


def _pairs(uses: Uses) -> list[tuple[str, str]]:
    return [(key, used) for key, each in uses.items() for used in sorted(each)]


class Graph:
    """The uses among a paper's claims, and the findings that they give rise to."""

    def __init__(
        self,
        chart: PaperMap,
        audits: Mapping[str, Scrutiny],
        conjectures: Collection[str],
        ruled: Callable[[Gap], Gap],
    ) -> None:
        """`audits` are by key. `ruled` gives a finding its ruling, and one that is cleared loses its edge."""
        self._chart = chart
        claims = {key for key, part in chart.parts.items() if part.is_claim}
        parts = [part for part in chart.parts.values() if part.is_claim or part.text]
        edges = {part.key: _edges(chart, part, audits.get(part.key, Scrutiny())) for part in parts}
        self.uses = {key: (sure & claims) - {key} for key, (sure, _) in edges.items()}
        self.findings: dict[str, list[Gap]] = {key: [] for key in edges}
        among = on_circles(self.uses)
        for key, used in _pairs(self.uses):
            if gap := self._fault(key, used, used in conjectures, among):
                self.findings[key].append(gap := ruled(gap))
                self.uses[key] -= set() if gap.stands else {used}
        self.circular = on_circles(self.uses)
        likely = {key: (each & claims) - {key, *conjectures} for key, (_, each) in edges.items()}
        among = on_circles({key: self.uses[key] | likely[key] for key in edges})
        for key, used in _pairs(likely):
            if not ({key, used} <= among and key in reached(self.uses, [used])):
                self.uses[key].add(used)

    def _fault(self, key: str, used: str, conjectured: bool, among: set[str]) -> Gap | None:
        """The finding on one use. Every circle has a use of a later claim, and is reported there."""
        part, other = self._chart.parts[key], self._chart.parts[used]
        later = (other.start, used) > (part.start, key)
        if conjectured:
            kind, words = (
                GapKind.CONDITIONAL,
                f"The argument relies on {other.name}, which is only conjectured.",
            )
        elif later and {key, used} <= among and key in reached(self.uses, [used]):
            kind = GapKind.CIRCULAR
            words = f"The proof of {part.name} relies on {other.name}, which in turn rests on {part.name}."
        else:
            return None
        paper = self._chart.paper
        lines = paper.excerpt_lines(part.text)
        citing = (
            at for at, line in enumerate(lines, 1) if line > 0 and used in self._chart.cited([(line, line)])
        )
        at = max(citing, default=None)
        name = fingerprint(kind + used + paper.excerpt(part.text))[:ID_LENGTH]
        return Gap(id=name, text=words, kind=kind, lines=(at, at) if at else None)
