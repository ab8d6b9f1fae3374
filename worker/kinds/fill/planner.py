"""The planner of `producer fill`: automation, the gate, a lane for each hole that is left, the gate again."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from models.frozen import Frozen, Json
from models.jobs import Call, Finished, ToolRun
from models.plural import counted
from models.spec import RunSpec
from worker.kinds.fill.gating import gate
from worker.kinds.fill.state import (
    Automated,
    FillLane,
    FillParams,
    FillState,
    Gated,
    for_lean,
    gate_key,
    survey_fault,
)
from worker.planning.contract import SHORT_OF_MONEY, UNAFFORDABLE, Closed, Conclusion, Lane, Progress
from worker.planning.steps import Steps, replay
from worker.proof.lean import automation
from worker.proof.lean.attempts import Setting
from worker.proof.lean.bench import Bench, LeanJobFailed
from worker.proof.lean.candidates import CandidateBatch
from worker.proof.lean.holes import Hole, HoleKind
from worker.proof.lean.prover import prove
from worker.proof.lean.records import Proof, Result
from worker.proof.roles import turns
from worker.proof.roles.asker import Askers
from worker.proof.roles.setup import RoleSetup
from worker.tools.lean.reports import Survey

# Holes that share one start of Lean. More would save imports, and fewer would spread over more cores.
HOLES_PER_START = 16
MAX_STARTS = 8  # Each reads the file up to its holes, so a long file gives each more of them.
_FOR_AUTOMATION = (HoleKind.PROOF, HoleKind.OVER_DEFINITION)


class _LaneBrief(Frozen):
    """All that a lane knows of the survey, since it cannot read another lane's result."""

    setup: Survey = Survey()  # Without its commands.
    holes: list[Hole] = []
    proofs: dict[int, Proof] = {}  # For the gate.
    proved: list[str] = []  # Theorems before the hole that automation has proved.
    barred: list[str] = []  # Those that no proof may use.


def _unpaid(state: FillState) -> int:
    return sum(result.failure == UNAFFORDABLE for result in state.results.values())


class FillPlanner:
    digest = staticmethod(turns.digest)

    def __init__(self, spec: RunSpec) -> None:
        self._params = FillParams.model_validate(spec.params)
        self._askers = Askers(spec, RoleSetup(cast=self._params.cast)) if self._params.cast else None
        self._source = for_lean(self._params.raw)

    def review(self, progress: Progress) -> Iterable[Lane] | Conclusion:
        state = FillState(self._params, progress.results())
        if state.failure:
            return Conclusion("failed", reason=f"Lean could not be run: {state.failure}")
        if state.survey is None:
            return [Lane(FillLane.SURVEY, {})]
        if fault := survey_fault(self._params.name, state.survey):
            return Conclusion("failed", reason=fault)
        setup = state.survey.model_copy(update={"commands": ()})

        def new_lane(key: str, holes: list[Hole], **more: Any) -> Lane:
            return Lane(key, _LaneBrief(setup=setup, holes=holes, **more).stored())

        def unfinished(lanes: Iterable[Lane]) -> list[Lane]:
            return [lane for lane in lanes if lane.key not in state.closed]

        def gate_lane(proofs: Mapping[int, Proof]) -> list[Lane]:
            holes = [hole for hole in state.holes if hole.number in proofs]
            return unfinished([new_lane(gate_key(proofs), holes, proofs=proofs)])

        easy = [hole for hole in state.holes if hole.kind in _FOR_AUTOMATION]
        size = max(HOLES_PER_START, math.ceil(len(easy) / MAX_STARTS))
        starts = range(0, len(easy), size)
        refuted = sorted(state.refuted)
        batches = (
            new_lane(f"{FillLane.AUTOMATION}/{at}", easy[at : at + size], barred=refuted) for at in starts
        )
        if lanes := unfinished(batches):
            return lanes
        # Before any call is paid for, this also shows that the gate works on this file.
        if (first := state.gated(state.automated)) is None:
            return gate_lane(state.automated)
        if not first.verdict.declarations:
            return Conclusion("failed", reason=f"Fix {self._params.name} first. {first.verdict.complaint}")

        def model_lanes(kind: FillLane, holes: list[Hole], barred: set[str]) -> list[Lane]:
            return unfinished(
                new_lane(
                    f"{kind}/{hole.number}",
                    [hole],
                    proved=state.proved_before(hole, first),
                    barred=state.declared_before(hole, barred),
                )
                for hole in holes
            )

        if lanes := model_lanes(FillLane.HOLE, state.for_model(first), state.refuted):
            return lanes
        # A lemma that only lacked money may yet be proved, after a `resume`.
        again = [] if _unpaid(state) else state.for_unaided_model()
        if lanes := model_lanes(FillLane.UNAIDED, again, state.unproved(state.found)):
            return lanes
        last = state.gated(state.found)
        return self._conclude(state, last) if last else gate_lane(state.found)

    def _conclude(self, state: FillState, gated: Gated) -> Conclusion:
        if unpaid := _unpaid(state):
            reason = f"{SHORT_OF_MONEY} cannot pay for the next call on {counted(unpaid, 'hole')}."
            return Conclusion("paused", reason=reason)
        return Conclusion(outcome=state.outcome(gated))

    def advance(self, lane: Lane, done: Mapping[str, Finished]) -> Sequence[Call | ToolRun] | Closed:
        return replay(partial(self._script, lane), done)

    def _script(self, lane: Lane, steps: Steps) -> Json:
        brief, bench = _LaneBrief.model_validate(lane.brief), Bench(steps, self._params.project)
        try:
            match FillLane(lane.key.partition("/")[0]):
                case FillLane.SURVEY:
                    return bench.survey(self._source).stored()
                case FillLane.AUTOMATION:
                    return self._automate(bench, brief).stored()
                case FillLane.HOLE | FillLane.UNAIDED:
                    return self._prove(steps, brief).stored()
                case FillLane.GATE:
                    return gate(bench, self._source, brief.holes, brief.proofs).stored()
        except LeanJobFailed as failure:
            return {"failure": str(failure)}

    def _automate(self, bench: Bench, brief: _LaneBrief) -> Automated:
        batches, position = [], 0
        for hole in brief.holes:
            candidates = automation.candidates(hole.site, brief.setup.libraries)
            batches.append(CandidateBatch(self._source[position : hole.place], candidates))
            position = hole.place
        found = zip(brief.holes, automation.automate(bench, batches, set(brief.barred)), strict=True)
        proofs = {hole.number: proof for hole, proof in found if proof}
        return Automated(
            tactics={number: proof.tactic for number, proof in proofs.items()},
            rests_on={number: proof.rests_on for number, proof in proofs.items() if proof.rests_on},
        )

    def _prove(self, steps: Steps, brief: _LaneBrief) -> Result:
        assert self._askers
        params, source, (hole,) = self._params, self._source, brief.holes
        asker = self._askers(steps, route=hole.label)
        bench = Bench(steps, params.project, route=hole.label)
        setting = Setting(asker, bench, params.prover, brief.setup, source[: hole.place], source)
        return prove(replace(setting, proved=brief.proved, barred=brief.barred), hole)


PLANNER = FillPlanner
