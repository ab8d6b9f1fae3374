"""How far a fill has come, from the results of its lanes."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property

from models.frozen import Frozen, Json
from worker.kinds.fill.gating import Gated, ToGate
from worker.kinds.fill.judging import AnswerVerdict, Judgement, ToJudge
from worker.kinds.fill.workload import Place, Workload
from worker.proof.lean.holes import Hole, HoleKind
from worker.proof.lean.records import Proof, Result
from worker.tools.lean.sources import trimmed
from worker.tools.lean.verdict import UNEXAMINED, Declaration, SuppliedAnswer

QUESTION_CHARACTERS = 20_000  # Of the file, up to the statement whose answer is judged.


class FillLane(StrEnum):
    SURVEY = "survey"
    AUTOMATION = "automation"
    HOLE = "hole"
    GATE = "gate"
    ANSWER = "answer"


class FillOutcome(StrEnum):
    FILLED = "filled"
    WITH_ANSWERS = "filled-with-answers"
    INCOMPLETE = "incomplete"


COMPLETE = (FillOutcome.FILLED, FillOutcome.WITH_ANSWERS)


class Automated(Frozen):
    tactics: dict[int, str] = {}  # By the number of the hole.
    rests_on: dict[int, tuple[str, ...]] = {}  # As in `Proof`.


@dataclass(frozen=True)
class Supplied:
    """An answer that has been through the gate."""

    answer: SuppliedAnswer
    place: Place
    owner: Hole  # Whose proof brought it.
    case: ToJudge
    judgement: Judgement | None

    @property
    def verdict(self) -> AnswerVerdict | None:
        return self.judgement.verdict if self.judgement else None


@dataclass(frozen=True)
class FillState:
    work: Workload
    # The results of the lanes, oldest first. One whose Lean job failed has only a `failure`.
    closed: Mapping[str, Json]

    def _results(self, kind: FillLane) -> dict[str, Json]:
        """By what follows the kind in the lane's key."""
        of_kind = ((key.partition("/"), result) for key, result in self.closed.items())
        return {key[2]: result for key, result in of_kind if key[0] == kind and set(result) != {"failure"}}

    @property
    def failure(self) -> str | None:
        """The failure of a job without which the run cannot go on, if there is one."""
        return next((each["failure"] for each in self.closed.values() if set(each) == {"failure"}), None)

    @cached_property
    def automated(self) -> dict[int, Proof]:
        batches = map(Automated.model_validate, self._results(FillLane.AUTOMATION).values())
        return {
            number: Proof(tactic=tactic, rests_on=each.rests_on.get(number, ()))
            for each in batches
            for number, tactic in each.tactics.items()
        }

    @cached_property
    def results(self) -> dict[int, Result]:
        """Where a model's work stopped on each hole that one has worked on."""
        return {int(key): Result.model_validate(each) for key, each in self._results(FillLane.HOLE).items()}

    @cached_property
    def judgements(self) -> dict[str, Judgement]:
        return {key: Judgement.model_validate(each) for key, each in self._results(FillLane.ANSWER).items()}

    @cached_property
    def gates(self) -> dict[int, list[Gated]]:
        """By group. That a check failed counts only under the limits that it had."""
        found: dict[int, list[Gated]] = {group: [] for group in self.work.groups}
        for gated in map(Gated.model_validate, self._results(FillLane.GATE).values()):
            if gated.limits == self.work.params.limits:
                found[gated.group].append(gated)
            elif gated.verdict.declarations:
                found[gated.group].append(gated.model_copy(update={"refused": {}}))
        return found

    def _file(self, group: int, named: str | None) -> str:
        return named or self.work.params.files[self.work.groups[group][0]].name

    def declarations(self, gated: Gated) -> Iterator[tuple[Place, Declaration]]:
        return (
            ((self._file(gated.group, each.file), each.line), each) for each in gated.verdict.declarations
        )

    def supplied(self, gated: Gated) -> Iterator[Supplied]:
        work = self.work
        owners = {
            work.place(work.all_holes[blank]): work.all_holes[number]
            for number, proof in gated.kept.items()
            for blank in proof.answers
        }
        for answer in gated.verdict.answers:
            owner = owners[place := (self._file(gated.group, answer.file), answer.line)]
            question = trimmed(work.sources[owner.file][: owner.place] + owner.site.text).strip()
            shown = f"In `{answer.name}`:\n{answer.answer}"
            case = ToJudge(route=owner.label, question=question[-QUESTION_CHARACTERS:], answer=shown)
            yield Supplied(answer, place, owner, case, self.judgements.get(case.id))

    def _objections(self, gated: Gated) -> Iterator[tuple[int, Proof, str]]:
        for number, refusal in gated.refused.items():
            yield number, refusal.proof, f"The gate refused the file with its proof. {refusal.reason}"
        for place, declaration in self.declarations(gated):
            holes = self.work.siblings.get(place, ()) if declaration.flaw else ()
            proofs = [gated.kept.get(hole.number) for hole in holes]
            explained = (
                hole.kind is not HoleKind.PROOF or hole.site.command.rests_on or hole.site.command.axioms
                for hole in holes
            )
            if all(each and not each.rests_on for each in proofs) and not any(explained):
                why = f"The gate finds that with its proof, the declaration {declaration.flaw}."
                yield from ((hole.number, gated.kept[hole.number], why) for hole in holes)
        for each in self.supplied(gated):
            if each.judgement and each.verdict is AnswerVerdict.RESTATEMENT:
                why = f"The answer was judged to restate the question. {each.judgement.reason}"
                yield each.owner.number, gated.kept[each.owner.number], why

    @cached_property
    def objections(self) -> dict[int, dict[str, str]]:
        """For each hole, what speaks against any of its proofs, by the proof's id."""
        found: dict[int, dict[str, str]] = defaultdict(dict)
        for gated in (each for gates in self.gates.values() for each in gates):
            for number, proof, why in self._objections(gated):
                found[number][proof.id] = why
        return found

    def is_refuted(self, hole: Hole) -> bool:
        result = self.results.get(hole.number)
        return bool(hole.site.counterexample or (result and result.refutation))

    @cached_property
    def refuted(self) -> dict[int, set[str]]:
        """By group, the declarations with a goal that is false."""
        found: dict[int, set[str]] = defaultdict(set)
        for hole in filter(self.is_refuted, self.work.all_holes):
            found[self.work.group(hole)].update(hole.site.command.declared)
        return found

    @cached_property
    def found(self) -> dict[int, Proof]:
        """Every proof that nothing speaks against so far."""

        def stands(number: int, proof: Proof) -> bool:
            refuted = self.refuted[self.work.group(self.work.all_holes[number])]
            return refuted.isdisjoint(proof.rests_on) and proof.id not in self.objections[number]

        by_model = ((number, each.proof) for number, each in self.results.items() if each.proof)
        return {number: each for number, each in (*self.automated.items(), *by_model) if stands(number, each)}

    def to_gate(self, group: int) -> ToGate:
        numbers = (hole.number for hole in self.work.in_group(group))
        return ToGate(group=group, proofs={each: self.found[each] for each in numbers if each in self.found})

    @cached_property
    def current(self) -> dict[int, Gated]:
        """By group, the gate's word on the very proofs that are found, or on an original that fails it."""
        found = {}
        for group, gates in self.gates.items():
            wanted = gates and self.to_gate(group).id
            for each in gates:
                if not each.verdict.declarations or ToGate(group=group, proofs=each.kept).id == wanted:
                    found[group] = each
        return found

    @cached_property
    def latest(self) -> dict[int, Gated]:
        """By group, the last word of the gate, which is all that may be written out or called proved."""
        return {group: gates[-1] for group, gates in self.gates.items() if gates} | self.current

    @cached_property
    def kept(self) -> dict[int, Proof]:
        return {number: proof for gated in self.latest.values() for number, proof in gated.kept.items()}

    @cached_property
    def verdicts(self) -> list[tuple[Place, Declaration]]:
        return [each for _, gated in sorted(self.latest.items()) for each in self.declarations(gated)]

    @cached_property
    def answers(self) -> list[Supplied]:
        return [each for _, gated in sorted(self.latest.items()) for each in self.supplied(gated)]

    @cached_property
    def doubted(self) -> set[int]:
        """The holes of answers that have not been judged to be real, and of the proofs that speak of them."""
        places = {each.place for each in self.answers if each.verdict is not AnswerVerdict.ANSWER}
        blanks = {hole.number for place in places for hole in self.work.siblings[place]}
        holes = self.work.all_holes if blanks else ()
        return {hole.number for hole in holes if not blanks.isdisjoint(hole.with_blanks)}

    @cached_property
    def accepted(self) -> set[Place]:
        """The commands in which the gate has found no flaw."""
        flawed = {place for place, each in self.verdicts if each.flaw}
        return {place for place, _ in self.verdicts} - flawed

    @property
    def outcome(self) -> FillOutcome:
        """How the fill ends. A theorem that never had a hole may rest on an axiom: that is only reported."""
        work = self.work
        complete = (
            not work.broken
            and all(
                work.place(hole) in self.accepted and hole.number not in self.doubted for hole in work.holes
            )
            and all(each.name != UNEXAMINED for _, each in self.verdicts)
        )
        if not complete:
            return FillOutcome.INCOMPLETE
        return FillOutcome.WITH_ANSWERS if self.answers else FillOutcome.FILLED
