"""The planner of `producer fill`: automation, the gate, a lane for each hole that is left, the gate again."""

from collections.abc import Iterable, Mapping, Sequence
from functools import partial

from models.frozen import Json
from models.jobs import Call, Finished, ToolRun
from models.plural import counted
from models.spec import RunSpec
from worker.kinds.fill.gating import gate
from worker.kinds.fill.state import Automated, FillParams, FillState, Gated, LaneKind, gate_key, survey_fault
from worker.planning.contract import UNAFFORDABLE, Closed, Conclusion, Lane, Progress
from worker.planning.steps import Steps, replay
from worker.planning.templates import Templates
from worker.proof.lean import automation
from worker.proof.lean.attempts import Setting
from worker.proof.lean.bench import Bench, JobFailed
from worker.proof.lean.candidates import Batch
from worker.proof.lean.holes import HoleKind
from worker.proof.lean.prover import prove
from worker.proof.lean.records import Proof
from worker.proof.roles import asking

# Holes that share one start of Lean. More would save imports, and fewer would spread over more cores.
HOLES_PER_START = 16
_FOR_AUTOMATION = (HoleKind.PROOF, HoleKind.OVER_DEFINITION)


class FillPlanner:
    digest = staticmethod(asking.digest)

    def __init__(self, spec: RunSpec) -> None:
        self._params = FillParams.model_validate(spec.params)
        self._cast = self._params.cast and self._params.cast.within(spec.models)
        self._templates = Templates(spec.prompts)
        self._surveyed = FillState(self._params, {})

    def review(self, progress: Progress) -> Iterable[Lane] | Conclusion:
        state = FillState(self._params, progress.results())
        if state.failure:
            return Conclusion("failed", reason=f"Lean could not be run: {state.failure}")
        if state.survey is None:
            return [Lane(LaneKind.SURVEY, {})]
        if fault := survey_fault(self._params.name, state.survey):
            return Conclusion("failed", reason=fault)
        # Lanes cannot read each other's results, so a survey that a worker made goes into their briefs.
        shared = {} if self._params.survey else {"survey": state.survey.stored()}

        def unfinished(lanes: Iterable[Lane]) -> list[Lane]:
            return [Lane(lane.key, lane.brief | shared) for lane in lanes if lane.key not in state.closed]

        def gate_lane(proofs: Mapping[int, Proof]) -> list[Lane]:
            brief = {"proofs": [(number, proof.stored()) for number, proof in proofs.items()]}
            return unfinished([Lane(gate_key(proofs), brief)])

        numbers = [hole.number for hole in state.holes if hole.kind in _FOR_AUTOMATION]
        batches = (
            Lane(f"{LaneKind.AUTOMATION}/{at}", {"holes": numbers[at : at + HOLES_PER_START]})
            for at in range(0, len(numbers), HOLES_PER_START)
        )
        if lanes := unfinished(batches):
            return lanes
        # Before any call is paid for, this also shows that the gate works on this file.
        if (first := state.gated(state.automated)) is None:
            return gate_lane(state.automated)
        if not first.verdict.declarations:
            return Conclusion("failed", reason=f"Mend {self._params.name} first. {first.verdict.complaint}")
        if lanes := unfinished(Lane(f"{LaneKind.HOLE}/{hole.number}", {}) for hole in state.for_model(first)):
            return lanes
        last = state.gated(state.found)
        return self._conclude(state, last) if last else gate_lane(state.found)

    def _conclude(self, state: FillState, gated: Gated) -> Conclusion:
        if unpaid := sum(result.failure == UNAFFORDABLE for result in state.results.values()):
            return Conclusion(
                "paused", reason=f"The budget cannot pay for the next call on {counted(unpaid, 'hole')}."
            )
        return Conclusion(outcome=state.outcome(gated))

    def advance(self, lane: Lane, done: Mapping[str, Finished]) -> Sequence[Call | ToolRun] | Closed:
        if self._surveyed.survey is None and "survey" in lane.brief:
            self._surveyed = FillState(self._params, {LaneKind.SURVEY: lane.brief["survey"]})
        return replay(partial(self._script, lane), done)

    def _script(self, lane: Lane, steps: Steps) -> Json:
        state, bench = self._surveyed, Bench(steps, self._params.project)
        kind, _, rest = lane.key.partition("/")
        try:
            match LaneKind(kind):
                case LaneKind.SURVEY:
                    return bench.survey(state.source).stored()
                case LaneKind.AUTOMATION:
                    return self._automate(bench, lane.brief["holes"]).stored()
                case LaneKind.HOLE:
                    return self._prove(steps, int(rest))
                case LaneKind.GATE:
                    proofs = {number: Proof.model_validate(proof) for number, proof in lane.brief["proofs"]}
                    return gate(bench, state.source, state.holes, proofs).stored()
        except JobFailed as failure:
            return {"failure": str(failure)}

    def _automate(self, bench: Bench, numbers: Sequence[int]) -> Automated:
        state, batches, position = self._surveyed, [], 0
        assert state.survey
        for hole in (state.holes[number] for number in numbers):
            candidates = automation.candidates(hole.site, state.survey.libraries)
            batches.append(Batch(state.source[position : hole.place], candidates))
            position = hole.place
        tactics = zip(numbers, automation.automate(bench, batches), strict=True)
        return Automated(tactics={number: tactic for number, tactic in tactics if tactic})

    def _prove(self, steps: Steps, number: int) -> Json:
        state, params = self._surveyed, self._params
        assert state.survey and self._cast
        hole = state.holes[number]
        asker = asking.Asker(steps, self._templates, self._cast, "", route=hole.label)
        bench = Bench(steps, params.project, route=hole.label)
        setting = Setting(asker, bench, params.prover, state.survey, state.source[: hole.place], state.source)
        return prove(setting, hole).stored()


PLANNER = FillPlanner
