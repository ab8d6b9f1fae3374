"""What the audit of one text has found so far, with each gap placed in the user's own files."""

from dataclasses import dataclass

from models.frozen import Json
from models.plural import counted
from worker.documents.origins import Origins, Place
from worker.kinds.search.evidence import Evidence
from worker.proof.printing.markdown import shortened
from worker.proof.state.obstacles import ObstacleKind
from worker.proof.state.records import (
    ID_LENGTH,
    STATEMENT,
    Audit,
    Certificate,
    Finding,
    Gap,
    Hunt,
    Ruling,
    Verdict,
)
from worker.proof.state.scrutiny import Scrutiny

QUOTED_CLAIM = 100  # Characters: enough to tell a refuted step from the result that it is a step of.


def _counterexample(certificate: Certificate) -> str:
    step = "" if certificate.target == STATEMENT else f" (“{shortened(certificate.claim, QUOTED_CLAIM)}”)"
    line = f"Counterexample {certificate.id[:ID_LENGTH]} to {certificate.target}{step}"
    if certificate.finding is Finding.REFUTED:
        return f"{line}: that claim is refuted."
    return f"{line}: it stands, though no program certifies it. {certificate.reason}"


@dataclass(frozen=True)
class PlacedGap:
    gap: Gap  # Its own `lines` count in the audited text.
    auditor: int | None  # From 1. None if an earlier audit raised it, or it is a fault of the graph.
    places: list[Place]  # Empty for a gap in the text as a whole.

    @property
    def heading(self) -> str:
        weight = "serious" if self.gap.serious else "minor"
        ruling = "" if self.gap.ruling is Ruling.UNCHECKED else f", {self.gap.ruling} on checking"
        ruling = ", set aside by you" if self.gap.set_aside else ruling
        where = ", ".join(map(str, self.places)) or "whole text"
        who = f"; auditor {self.auditor}" if self.auditor else ""
        return f"{where}: {self.gap.kind} ({weight}{ruling}{who}; id {self.gap.id})"

    def fields(self) -> Json:
        first = self.places[0] if self.places else None
        return self.gap.stored() | {
            "file": first and first.file,
            "lines": first and [first.first, first.last],
            "places": [place.stored() for place in self.places],
            "stands": self.gap.stands,
            "auditor": self.auditor,
        }


@dataclass(frozen=True)
class AuditFindings:
    origins: Origins
    scrutiny: Scrutiny
    whole: tuple[Place, ...] = ()  # Where a gap that names no lines is placed.
    of_graph: tuple[Gap, ...] = ()  # Faults in what it rests on, such as a circle.

    def places(self, gap: Gap) -> list[Place]:
        return self.origins.places(*gap.spans) or list(self.whole)

    def where(self, gap: Gap) -> str:
        return ", ".join(map(str, self.places(gap))) or "Whole text"

    def own_line(self, number: int) -> int:
        """The number that a line of the audited text has in the user's file."""
        return self.origins.lines[min(number, len(self.origins.lines)) - 1][1]

    @property
    def audits(self) -> tuple[Audit, ...]:
        return self.scrutiny.audits

    @property
    def gaps(self) -> list[PlacedGap]:
        """Every auditor's gaps: those that stand first, then in reading order."""
        gaps = [
            PlacedGap(gap, number, self.places(gap))
            for number, seat in enumerate(self.audits, 1)
            for audit in reversed(seat.sittings)
            for gap in audit.gaps
        ]
        gaps += (PlacedGap(gap, None, self.places(gap)) for gap in (*self.scrutiny.inherited, *self.of_graph))
        return sorted(gaps, key=lambda each: (not each.gap.stands, each.gap.lines or (0, 0)))

    @property
    def evidence(self) -> list[Evidence]:
        certificates = self.scrutiny.certificates
        held = {
            Evidence.AUDITED: any(not audit.fault for audit in self.audits),
            Evidence.CERTIFICATE: any(each.finding is Finding.REFUTED for each in certificates),
        }
        return [level for level, holds in held.items() if holds]

    def summary(self) -> list[str]:
        """One line for each thing that has come back."""
        lines = []
        if (hunt := self.scrutiny.hunt) and hunt != Hunt():
            lines += [f"No hunt was finished: {hunt.fault}."] if hunt.fault else []
            lines += map(_counterexample, hunt.standing)
            lines = lines or ["No counterexample was found."]
        if self.audits:
            passes = sum(audit.verdict is Verdict.PASS for audit in self.audits)
            lines.append(f"{passes} of {counted(len(self.audits), 'auditor')} passed it.")
        for number, audit in enumerate(self.audits, 1):
            if audit.verdict in (Verdict.UNREADABLE, Verdict.UNCONFIRMED):
                why = audit.fault or "no objection stands, but it gave no clean pass"
                lines.append(f"Auditor {number} reached no verdict: {why}.")
        lines += (f"{each.name}. {each.checked.sentence}" for each in self.scrutiny.outside if each.checked)
        unfinished = [each for each in self.scrutiny.obstacles if each.unfinished]
        lines += (each.text for each in unfinished if each.kind is ObstacleKind.OBJECTION)
        if unfinished or any(audit.fault for audit in self.audits):
            lines.append("`producer retry` makes the unfinished checks again.")
        return lines

    def fields(self) -> Json:
        return {
            "evidence": self.evidence,
            "summary": self.summary(),
            "auditors": [audit.model_dump(include={"verdict", "model", "fault"}) for audit in self.audits],
            "gaps": [each.fields() for each in self.gaps],
            "counterexamples": [
                {"id": each.id[:ID_LENGTH]} | each.stored() for each in self.scrutiny.certificates
            ],
            "in_the_way": [each.stored() for each in self.scrutiny.obstacles],
            "doubted": self.scrutiny.doubted,
            "outside_results": [each.stored() for each in self.scrutiny.outside],
        }
