"""Where each hole and each theorem of a fill stands, for every view of it."""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from pathlib import PurePath

from models.frozen import Json
from models.plural import counted
from models.store.stored_run import StoredRun
from worker.kinds.fill.state import FillParams, FillState
from worker.proof.lean.holes import Hole, HoleKind
from worker.proof.lean.records import Proof, Result
from worker.tools.lean.reports import shown_name
from worker.tools.lean.verdict import Declaration


class HoleStatus(StrEnum):
    FILLED = "filled"  # Its proof is in the copy.
    CONDITIONAL = "conditional"  # So is this one's, but it rests on a lemma that is still open.
    FOUND = "found"  # Its proof has yet to go through the gate.
    OPEN = "open"
    DEFINITION = "definition"


_LEFT_ALONE = {
    HoleKind.DEFINITION: "It stands for a definition, which is yours to write.",
    HoleKind.OVER_DEFINITION: "It rests on a definition that is still a `sorry`, so no model was asked.",
    HoleKind.HIDDEN: "Its declaration has a `sorry` that is not written as one, such as `stop` or a macro's.",
}


def _names(names: Iterable[str]) -> str:
    return ", ".join(f"`{shown_name(name)}`" for name in names)


@dataclass(frozen=True)
class HoleReport:
    hole: Hole
    status: HoleStatus
    proof: Proof | None
    reason: str | None  # Why it is not filled, once that is known.
    result: Result | None  # Of a model's work on it.
    automated: Proof | None

    @property
    def by(self) -> str | None:
        if self.proof is None:
            return None
        return "automation" if self.automated == self.proof else "model"

    def fields(self) -> Json:
        hole, lemmas = self.hole, self.result.lemmas if self.result else ()
        return {
            "name": hole.name,
            "line": hole.line,
            "status": self.status,
            "by": self.by,
            "goal": hole.site.goal,
            "proof": self.proof and self.proof.tactic,
            "reason": self.reason,
            "lemmas": [lemma.stored() for lemma in lemmas],
        }


@dataclass(frozen=True)
class FillFindings:
    state: FillState

    @classmethod
    def of(cls, run: StoredRun) -> "FillFindings":
        return cls(FillState(FillParams.model_validate(run.spec.params), run.results()))

    @cached_property
    def holes(self) -> list[HoleReport]:
        state, found, reports = self.state, self.state.found, []
        kept, judged = state.latest.kept if state.latest else {}, state.gated(found) is not None
        unproved = state.unproved(kept)
        for hole in state.holes:
            number, result = hole.number, state.results.get(hole.number)
            proof, reason = kept.get(number), None
            if proof and (needs := sorted(unproved.intersection(proof.rests_on))):
                status = HoleStatus.CONDITIONAL
                reason = f"Its proof is in the copy, but rests on what is not proved: {_names(needs)}."
            elif proof:
                status = HoleStatus.FILLED
            elif number in found and not judged:
                status, proof = HoleStatus.FOUND, found[number]
            else:
                status = HoleStatus.DEFINITION if hole.kind is HoleKind.DEFINITION else HoleStatus.OPEN
                reason = self._why_open(hole, result)
            reports.append(HoleReport(hole, status, proof, reason, result, state.automated.get(number)))
        return reports

    def _why_open(self, hole: Hole, result: Result | None) -> str | None:
        latest = self.state.latest
        if unexamined := hole.site.command.unexamined:
            return f"The gate cannot examine {unexamined}, so no proof was sought."
        if hole.kind in _LEFT_ALONE:
            return _LEFT_ALONE[hole.kind]
        if hole.site.counterexample:
            return f"The goal is false: {hole.site.counterexample}."
        if result and result.reason:
            return result.reason
        if complaint := self.state.refused.get(hole.number):
            return f"The gate refused the file with its proof. {complaint}"
        return "Automation found no proof." if latest and self.state.params.cast is None else None

    @property
    def filled(self) -> list[HoleReport]:
        return [each for each in self.holes if each.status is HoleStatus.FILLED]

    @property
    def remaining(self) -> list[HoleReport]:
        return [each for each in self.holes if each.status is not HoleStatus.FILLED]

    @property
    def theorems(self) -> tuple[Declaration, ...]:
        return self.state.latest.verdict.declarations if self.state.latest else ()

    @property
    def unproved_without_hole(self) -> list[Declaration]:
        """The unproved theorems that the list of remaining holes does not explain."""
        lines = {each.hole.command_line for each in self.remaining}
        return [each for each in self.theorems if each.flaw and each.line not in lines]

    def file_name(self, suffix: str) -> str:
        return PurePath(self.state.params.name).stem + suffix

    @property
    def headline(self) -> str:
        if self.state.survey is None or self.state.survey.complaint:
            return "Lean has not read the file."
        if not self.holes:
            return "The file has no hole."
        return f"Filled {len(self.filled):,} of {counted(len(self.holes), 'hole')}."

    def summary(self) -> list[str]:
        lines, free = [], sum(each.by == "automation" for each in self.filled)
        if self.filled:
            lines.append(f"Automation filled {free:,}, and a model {len(self.filled) - free:,}.")
        if waiting := sum(each.status is HoleStatus.FOUND for each in self.holes):
            lines.append(f"Not yet through the gate: {counted(waiting, 'proof')}.")
        if self.state.latest and self.theorems:
            proved, total = sum(not each.flaw for each in self.theorems), len(self.theorems)
            version = self.state.latest.verdict.lean_version
            lines.append(f"The kernel of Lean {version} accepts {proved:,} of {counted(total, 'statement')}.")
        return lines

    def fields(self) -> Json:
        gated = self.state.latest if self.theorems else None
        return {
            "filled_file": gated and self.file_name(".lean"),
            "diff_file": gated and self.file_name(".diff"),
            "holes": [each.fields() for each in self.holes],
            "theorems": [each.stored() | {"proved": not each.flaw} for each in self.theorems],
            "lean_version": gated and gated.verdict.lean_version,
        }
