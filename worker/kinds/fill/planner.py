"""The planner of `producer fill`: automation, then rounds of a model's work, each with the gate."""

import math
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property, partial

from models.frozen import Json
from models.jobs import Call, Finished, ToolRun
from models.plural import counted
from models.spec import RunSpec
from worker.kinds.fill.gating import ToGate, gate
from worker.kinds.fill.judging import ToJudge, judge
from worker.kinds.fill.params import FillParams
from worker.kinds.fill.rounds import Round, Terms
from worker.kinds.fill.state import Automated, FillLane, FillState
from worker.kinds.fill.workload import Workload
from worker.planning.contract import (
    SHORT_OF_MONEY,
    UNAFFORDABLE,
    Amendment,
    Closed,
    Conclusion,
    Lane,
    Progress,
)
from worker.planning.steps import Steps, replay, unfinished_checks
from worker.proof.lean import automation
from worker.proof.lean.allowance import Allowance
from worker.proof.lean.bench import Bench, LeanJobFailed
from worker.proof.lean.holes import Hole, HoleKind
from worker.proof.lean.placement import Placement
from worker.proof.lean.prover import Setting, prove
from worker.proof.lean.records import Result
from worker.proof.roles import turns
from worker.proof.roles.asker import Askers
from worker.proof.roles.cast import Role
from worker.proof.roles.setup import RoleSetup
from worker.tools.lean.reports import Surveys

# Holes that share one job of automation. More would save reading the file, and fewer would use more cores.
HOLES_PER_JOB = 16
MAX_JOBS = 8  # For one file, so a long one gives each more holes.


class FillPlanner:
    digest = staticmethod(turns.digest)

    def __init__(self, spec: RunSpec) -> None:
        self._params, self._models = FillParams.model_validate(spec.params), spec.models
        self._askers = Askers(spec, RoleSetup(cast=self._params.cast)) if self._params.cast else None
        self._work = Workload(self._params)

    @cached_property
    def _batches(self) -> dict[str, list[Hole]]:
        """The holes of each lane of automation, by its key."""
        by_file: dict[int, list[Hole]] = {}
        for hole in filter(self._work.is_for_automation, self._work.holes):
            by_file.setdefault(hole.file, []).append(hole)
        batches, before = {}, 0
        for holes in by_file.values():
            size = max(HOLES_PER_JOB, math.ceil(len(holes) / MAX_JOBS))
            for at in range(0, len(holes), size):
                batches[f"{FillLane.AUTOMATION}/{before + at}"] = holes[at : at + size]
            before += len(holes)
        return batches

    def review(self, progress: Progress) -> Iterable[Lane] | Amendment | Conclusion:
        state = FillState(self._work, progress.results())
        if state.failure:
            return Conclusion("failed", reason=f"Lean could not be run: {state.failure}")
        if self._params.surveys is None:
            if FillLane.SURVEY not in state.closed:
                return [Lane(FillLane.SURVEY, {})]
            surveys = Surveys.model_validate(state.closed[FillLane.SURVEY]).files
            return Amendment(self._params.surveyed(surveys).stored())
        if fault := self._work.fault:
            return Conclusion("failed", reason=fault)
        if lanes := [Lane(key, {}) for key in self._batches if key not in state.closed]:
            return lanes
        if lanes := [*self._gates(state)]:
            return lanes
        if not any(each.verdict.declarations for each in state.latest.values()):
            complaint = next(iter(state.latest.values())).verdict.complaint
            return Conclusion("failed", reason=f"Fix {self._params.name} first. {complaint}")
        if unjudged := [each.case for each in state.answers if each.judgement is None]:
            return [Lane(f"{FillLane.ANSWER}/{each.id}", each.stored()) for each in unjudged]
        if self._params.cast:
            free = self._models[self._params.cast.part(Role.FORMALIZER).model].tariff.free
            if lanes := Round(state, progress.stamps()).lanes(None if free else progress.funds):
                return lanes
        return self._conclude(state)

    def _gates(self, state: FillState) -> Iterator[Lane]:
        """A gate for each group with new proofs. One with none shows before any spend that it works."""
        work, limits = self._work, self._params.limits
        works = any(each.verdict.declarations for each in state.latest.values())
        for group, files in work.groups.items():
            if group in state.current or all(work.survey(at).complaint for at in files):
                continue
            asked = state.to_gate(group)
            if asked.proofs or state.gates[group] or not (works and self._params.benchmark):
                works = True
                yield Lane(f"{FillLane.GATE}/{asked.id}-{limits.seconds}-{limits.gigabytes}", asked.stored())

    def _conclude(self, state: FillState) -> Conclusion:
        waiting = {number for number, each in state.results.items() if each.failure == UNAFFORDABLE}
        waiting |= {
            it.owner.number for it in state.answers if it.judgement and it.judgement.failure == UNAFFORDABLE
        }
        if waiting:
            reason = f"{SHORT_OF_MONEY} cannot pay for the next call on {counted(len(waiting), 'hole')}."
            return Conclusion("paused", reason=reason)
        return Conclusion(outcome=state.outcome)

    def advance(self, lane: Lane, done: Mapping[str, Finished]) -> Sequence[Call | ToolRun] | Closed:
        return replay(partial(self._script, lane), done)

    def unfinished_checks(self, lane: Lane, done: Mapping[str, Finished]) -> Collection[str]:
        judges = lane.key.startswith(FillLane.ANSWER)
        return unfinished_checks(partial(self._script, lane), done) if judges else ()

    def _script(self, lane: Lane, steps: Steps) -> Json:
        (kind, _, rest), bench = lane.key.partition("/"), Bench(steps, self._work.setup)
        try:
            match FillLane(kind):
                case FillLane.SURVEY:
                    return bench.survey(self._params.survey_request.files).stored()
                case FillLane.AUTOMATION:
                    return self._automate(steps, self._batches[lane.key]).stored()
                case FillLane.HOLE:
                    terms = Terms.model_validate(lane.brief)
                    return self._prove(steps, self._work.all_holes[int(rest)], terms).stored()
                case FillLane.GATE:
                    return gate(bench, self._work, ToGate.model_validate(lane.brief)).stored()
                case FillLane.ANSWER:
                    assert self._askers
                    case = ToJudge.model_validate(lane.brief)
                    return judge(
                        replace(self._askers(steps, route=case.route), from_reserve=True), case
                    ).stored()
        except LeanJobFailed as failure:
            return {"failure": str(failure)}

    def _barred(self, hole: Hole) -> list[str]:
        """In a benchmark, the other statements that the hole could use."""
        earlier = self._work.holes_of[hole.file] if self._params.benchmark else ()
        holes = (each for each in earlier if each.place < hole.place and each.kind is not HoleKind.DEFINITION)
        return [*dict.fromkeys(name for each in holes for name in each.site.command.declared)]

    def _automate(self, steps: Steps, holes: Sequence[Hole]) -> Automated:
        work, file = self._work, holes[0].file
        false = (each for each in work.in_group(work.group(holes[0])) if each.site.counterexample)
        barred = {*self._barred(holes[-1]), *(name for each in false for name in each.site.command.declared)}
        places = (Placement.of(work.sources[file], hole) for hole in holes)
        batches = [automation.candidates(each, work.survey(file).libraries) for each in places]
        found = automation.automate(Bench(steps, work.setup, work.lean_file(file)), batches, barred)
        proofs = {hole.number: proof for hole, proof in zip(holes, found, strict=True) if proof}
        return Automated(
            tactics={number: proof.tactic for number, proof in proofs.items()},
            rests_on={number: proof.rests_on for number, proof in proofs.items() if proof.rests_on},
        )

    def _prove(self, steps: Steps, hole: Hole, terms: Terms) -> Result:
        params, work, askers = self._params, self._work, self._askers
        assert askers
        blanks, survey = {each.number for each in hole.blanks} - terms.given.keys(), work.survey(hole.file)
        later = (each for each in work.holes_of[hole.file] if each.place > hole.place) if blanks else ()
        also = [each.site.text for each in later if any(blank.number in blanks for blank in each.blanks)]
        barred = (*self._barred(hole), *terms.refuted)

        def setting(steps: Steps) -> Setting:
            return Setting(
                asker=askers(steps, route=hole.label),
                bench=Bench(steps, work.setup, work.lean_file(hole.file), hole.label),
                params=params.prover,
                survey=survey,
                objection=lambda proof: terms.objections.get(proof.id),
                proved=() if params.benchmark else terms.proved,
                barred=barred,
                lost=terms.lost,
                also=also,
            )

        placement = Placement.of(
            work.sources[hole.file], hole, terms.given if work.asks_answer(hole) else None
        )
        if terms.given and not blanks:  # Only now is there a statement for automation to try.
            batch = automation.candidates(placement, survey.libraries)
            (proof,) = automation.automate(setting(steps).bench, [batch], (*barred, *terms.lost))
            if proof and proof.id not in terms.objections:
                return Result(proof=proof)
        allowance = Allowance(params.prover.attempts, params.budget_each, terms.share, self._models)
        return prove(setting, steps, placement, hole.stem, allowance)


PLANNER = FillPlanner
