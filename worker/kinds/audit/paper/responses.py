"""What the author has said of findings: answers, which a checker weighs, and dismissals, which none does."""

from collections.abc import Iterable, Mapping

from models.frozen import Frozen
from worker.kinds.audit.paper.text import located
from worker.proof.markdown import fenced, paragraphs
from worker.proof.replies.lists import line_spans
from worker.proof.replies.sections import fingerprint
from worker.proof.state.records import (
    ID_LENGTH,
    STATEMENT,
    Audit,
    Certificate,
    Finding,
    Gap,
    GapKind,
    Ruling,
    Verdict,
)
from worker.proof.state.scrutiny import Scrutiny

THE_USER = "the user"
PROGRAM_FOLLOWS = "This program is meant to check it."


class Response(Frozen):
    finding: str  # Its id.
    answer: str = ""  # With none, the user sets the finding aside.

    @property
    def lane(self) -> str:
        return f"answer-{self.finding}-{fingerprint(self.answer)}"


def as_gap(certificate: Certificate, text: str) -> Gap:
    """A counterexample as an objection, at the lines that make the claim."""
    named = line_spans(certificate.target, text.count("\n") + 1)
    program = certificate.execution.code
    said = (
        "The statement is false."
        if certificate.target == STATEMENT
        else f"This is false: {certificate.claim}"
    )
    words = paragraphs(said, certificate.argument)
    return Gap(
        id=certificate.id[:ID_LENGTH],
        text=paragraphs(words, program and paragraphs(PROGRAM_FOLLOWS, fenced(program, "python"))),
        kind=GapKind.ERROR,
        lines=located(certificate.claim, text) or next(iter(named), None),
        ruling=Ruling.UPHELD if certificate.finding is Finding.REFUTED else Ruling.UNCHECKED,
        ruling_reason=certificate.reason,
        ruled_by=certificate.ruled_by,
    )


def findings_in(scrutiny: Scrutiny) -> dict[str, Gap]:
    """By id, every gap and every counterexample that no check of its own has thrown out."""
    text = scrutiny.panel.candidate.text if scrutiny.panel else ""
    gaps = [gap for seat in scrutiny.audits for audit in seat.sittings for gap in audit.gaps]
    gaps += (*scrutiny.inherited, *(as_gap(each, text) for each in scrutiny.certificates if each.stands))
    return {gap.id: gap for gap in sorted(gaps, key=lambda gap: (gap.stands, bool(gap.ruled_by)))}


class Rulings:
    """The last word on each finding to which the author has responded."""

    def __init__(self, responses: Iterable[Response], weighed: Mapping[str, Gap]) -> None:
        """`weighed` has each answer's finding with the checker's ruling on it, by lane."""
        self._last: dict[str, dict[str, object]] = {}
        for response in responses:
            if self.clears(response.finding):
                continue
            if not response.answer:
                ruling = {"ruling": Ruling.DISMISSED, "ruling_reason": "", "ruled_by": THE_USER, "repair": ""}
                self._last[response.finding] = {**ruling, "set_aside": True}
            elif (gap := weighed.get(response.lane)) and gap.ruled_by:
                names = ("ruling", "ruling_reason", "ruled_by", "repair", "answer")
                self._last[response.finding] = {name: getattr(gap, name) for name in names}

    def clears(self, finding: str) -> bool:
        return self._last.get(finding, {}).get("ruling") is Ruling.DISMISSED

    def on_gap(self, gap: Gap) -> Gap:
        return gap.model_copy(update=self._last[gap.id]) if gap.id in self._last else gap

    def _on_audit(self, audit: Audit) -> Audit:
        after = audit.model_copy(update={"gaps": tuple(map(self.on_gap, audit.gaps))})
        if after.objections or not audit.objections:
            return after
        if audit.incomplete:
            fault = "its objections are cleared, but it did not finish its reading"
            return after.model_copy(update={"verdict": Verdict.UNCONFIRMED, "fault": fault})
        return after.model_copy(update={"verdict": Verdict.PASS})

    def on(self, scrutiny: Scrutiny) -> Scrutiny:
        """The audit with these rulings. A counterexample that they clear is kept as a cleared objection."""
        panel, hunt = scrutiny.panel, scrutiny.hunt
        if not (self._last and panel and hunt):
            return scrutiny
        gone = [each for each in hunt.standing if self.clears(each.id[:ID_LENGTH])]
        inherited = (*scrutiny.inherited, *(as_gap(each, panel.candidate.text) for each in gone))
        return Scrutiny(
            panel=panel.model_copy(update={"audits": tuple(map(self._on_audit, panel.audits))}),
            hunt=hunt.model_copy(
                update={"certificates": tuple(c for c in hunt.certificates if c not in gone)}
            ),
            inherited=tuple(map(self.on_gap, inherited)),
        )
