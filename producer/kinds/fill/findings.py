"""Where each hole and each theorem of a fill stands, for every view of it."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from decimal import Decimal
from enum import StrEnum
from functools import cached_property
from pathlib import PurePath

from models.billing.money import exact
from models.frozen import Json
from models.plural import counted
from models.store.accounts import Totals
from models.store.stored_run import StoredRun
from producer.kinds.fill.statements import Statement, statements, tally
from worker.kinds.fill.judging import AnswerVerdict
from worker.kinds.fill.params import FillParams, Layout
from worker.kinds.fill.state import FillState
from worker.kinds.fill.workload import Place, Workload
from worker.proof.lean.holes import Hole, HoleKind
from worker.proof.lean.records import Proof, Result
from worker.tools.lean.reports import shown_name
from worker.tools.lean.verdict import Declaration

FILLED_FOLDER = "filled"


class HoleStatus(StrEnum):
    FILLED = "filled"  # Its proof is in the copy.
    CONDITIONAL = "conditional"  # So is this one's, but it rests on an open lemma or a doubted answer.
    FOUND = "found"  # Its proof has yet to go through the gate.
    OPEN = "open"
    REFUTED = "refuted"
    DEFINITION = "definition"
    ANSWERED = "answered"  # A definition, for which a real answer was supplied.


DONE = (HoleStatus.FILLED, HoleStatus.ANSWERED)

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
    file: str
    status: HoleStatus
    proof: Proof | None
    reason: str | None  # Why it is not filled, once that is known.
    result: Result | None  # Of a model's work on it.
    by: str | None
    spend: Totals | None

    @property
    def usd(self) -> Decimal:
        return self.spend.usd if self.spend else Decimal(0)

    @property
    def usd_at_most(self) -> Decimal:
        return self.spend.usd_at_most if self.spend else Decimal(0)

    def fields(self) -> Json:
        hole, result = self.hole, self.result or Result()
        return {
            "name": hole.name,
            "file": self.file,
            "line": hole.line,
            "status": self.status,
            "by": self.by,
            "goal": hole.site.goal,
            "proof": self.proof and self.proof.tactic,
            "refutation": result.refutation,
            "reason": self.reason,
            "lemmas": [lemma.stored() for lemma in result.lemmas],
            "calls": self.spend.calls if self.spend else 0,
            "usd": exact(self.usd),
            "usd_at_most": exact(self.usd_at_most),
        }


@dataclass(frozen=True)
class FillFindings:
    state: FillState
    spend: Mapping[str | None, Totals] = field(default_factory=dict)  # By the hole's label.

    @classmethod
    def of(cls, run: StoredRun) -> "FillFindings":
        work = Workload(FillParams.model_validate(run.spec.params))
        return cls(FillState(work, run.results()), run.totals_by("route"))

    @property
    def params(self) -> FillParams:
        return self.state.work.params

    @cached_property
    def holes(self) -> list[HoleReport]:
        state, work = self.state, self.state.work
        answered = {number for proof in state.kept.values() for number in proof.answers}
        proved = {
            (work.group(hole), name)
            for hole in work.all_holes
            if work.place(hole) in state.accepted and hole.number not in state.doubted
            for name in hole.site.command.declared
        }
        reports = []
        for hole in work.holes:
            number, result = hole.number, state.results.get(hole.number)
            proof, reason = state.kept.get(number), None
            if proof and proof.id in state.objections[number]:
                proof = None
            needs = (
                [name for name in proof.rests_on if (work.group(hole), name) not in proved] if proof else []
            )
            if (proof or number in answered) and number in state.doubted:
                status, reason = HoleStatus.CONDITIONAL, "No model has found its answer to be a real one."
            elif needs:
                status = HoleStatus.CONDITIONAL
                reason = f"Its proof is in the copy, but rests on what is not proved: {_names(needs)}."
            elif proof or number in answered:
                status = HoleStatus.FILLED if proof else HoleStatus.ANSWERED
            elif number in state.found and work.group(hole) not in state.current:
                status, proof = HoleStatus.FOUND, state.found[number]
            else:
                status, reason = self._left(hole, result)
            free = proof == state.automated.get(number) or not (result and result.replies)
            by = ("automation" if free else "model") if proof else None
            file = work.place(hole)[0]
            reports.append(
                HoleReport(hole, file, status, proof, reason, result, by, self.spend.get(hole.label))
            )
        return reports

    @cached_property
    def _asked_for(self) -> set[int]:
        return {each.number for hole in self.state.work.holes if self.params.answers for each in hole.blanks}

    def _left(self, hole: Hole, result: Result | None) -> tuple[HoleStatus, str | None]:
        """The status of a hole that has no proof, and the reason."""
        if hole.site.counterexample:
            return HoleStatus.REFUTED, f"The goal is false: {hole.site.counterexample}."
        if result and result.refutation:
            return HoleStatus.REFUTED, f"The goal is false, and the gate accepted this.\n{result.refutation}"
        if hole.number in self._asked_for:
            return HoleStatus.DEFINITION, "No answer has been proved right."
        status = HoleStatus.DEFINITION if hole.kind is HoleKind.DEFINITION else HoleStatus.OPEN
        return status, self._why_open(hole, result)

    def _why_open(self, hole: Hole, result: Result | None) -> str | None:
        state, gated = self.state, self.state.latest.get(self.state.work.group(hole))
        if unexamined := hole.site.command.unexamined:
            return f"The gate cannot examine {unexamined}, so no proof was sought."
        if not state.work.is_for_model(hole):
            return _LEFT_ALONE[hole.kind]
        if gated and not gated.verdict.declarations:
            return f"The gate cannot check its file. {gated.verdict.complaint}"
        objection = next(reversed(state.objections[hole.number].values()), None)
        if reasons := [each for each in (result and result.reason, objection) if each]:
            return " ".join(reasons)
        return "Automation found no proof." if state.latest and self.params.cast is None else None

    @property
    def filled(self) -> list[HoleReport]:
        return [each for each in self.holes if each.status in DONE]

    @property
    def remaining(self) -> list[HoleReport]:
        return [each for each in self.holes if each.status not in DONE]

    @property
    def theorems(self) -> list[tuple[Place, Declaration]]:
        return self.state.verdicts

    @property
    def unproved_without_hole(self) -> list[Declaration]:
        """The unproved theorems that neither a remaining hole nor `--only` explains."""
        work = self.state.work
        explained = work.siblings.keys() - {work.place(each.hole) for each in self.filled}
        explained |= {work.place(each.hole) for each in self.remaining}
        return [each for place, each in self.theorems if each.flaw and place not in explained]

    @cached_property
    def statements(self) -> list[Statement]:
        """Those of a benchmark."""
        return statements(self.state, self.holes) if self.params.benchmark else []

    @property
    def copy_name(self) -> str:
        return self._named(".lean") if self.params.layout is Layout.FILE else FILLED_FOLDER

    @property
    def diff_name(self) -> str:
        return self._named(".diff")

    def _named(self, suffix: str) -> str:
        return PurePath(self.params.name).stem + suffix

    @property
    def lean_version(self) -> str | None:
        return next((each.verdict.lean_version for each in self.state.latest.values()), None)

    @property
    def headline(self) -> str:
        if not (self.holes or self.params.surveys):
            return "Lean has not read the files."
        if self.statements:
            return tally(self.statements)
        if not self.holes:
            return f"{self.params.name} has no hole."
        return f"Filled {len(self.filled):,} of {counted(len(self.holes), 'hole')}."

    def summary(self) -> list[str]:
        lines, free = [], sum(each.by == "automation" for each in self.filled)
        if self.filled:
            lines.append(f"Automation filled {free:,}, and a model {len(self.filled) - free:,}.")
        if answers := sum(each.verdict is AnswerVerdict.ANSWER for each in self.state.answers):
            lines.append(
                f"A model supplied {counted(answers, 'answer')}. Read each: the kernel cannot judge it."
            )
        if refuted := sum(each.status is HoleStatus.REFUTED for each in self.holes):
            lines.append(f"Shown to be false: {counted(refuted, 'goal')}.")
        if waiting := sum(each.status is HoleStatus.FOUND for each in self.holes):
            lines.append(f"Not yet through the gate: {counted(waiting, 'proof')}.")
        if broken := self.state.work.broken:
            lines.append(
                f"Left out, since Lean rejects it or what it may need: {counted(len(broken), 'part')}."
            )
        if self.theorems and not self.statements:
            proved, total = (
                sum(not each.flaw for _, each in self.theorems),
                counted(len(self.theorems), "statement"),
            )
            lines.append(f"The kernel of Lean {self.lean_version} accepts {proved:,} of {total}.")
        return lines

    def fields(self) -> Json:
        written, lone = bool(self.theorems) or None, self.params.layout is Layout.FILE
        fields: Json = {
            "filled_file": self.copy_name if written and lone else None,
            "filled_folder": self.copy_name if written and not lone else None,
            "diff_file": written and self.diff_name,
            "holes": [each.fields() for each in self.holes],
            "theorems": [
                each.stored() | {"file": at[0], "proved": not each.flaw} for at, each in self.theorems
            ],
            "answers": [
                each.answer.stored()
                | {
                    "file": each.place[0],
                    "verdict": each.verdict,
                    "reason": each.judgement and each.judgement.reason,
                }
                for each in self.state.answers
            ],
            "errors": [
                {
                    "file": each.file,
                    "line": each.line,
                    "name": each.fault and each.fault.name,
                    "blocked": bool(each.fault and each.fault.blocked),
                    "message": each.message,
                }
                for each in self.state.work.broken
            ],
            "lean_version": written and self.lean_version,
        }
        if self.statements:
            proved = sum(each.proved for each in self.statements)
            fields["statements"] = [each.fields() for each in self.statements]
            fields["share_proved"] = proved / len(self.statements)
        return fields
