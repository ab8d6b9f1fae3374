"""The planner of `producer optimize`: a verifier, the user's own object, and then rounds."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import partial

from models.frozen import Json
from models.jobs import Call, Finished, ToolRun
from models.plural import counted
from models.spec import RunSpec
from worker.kinds.optimize.params import OptimizeParams
from worker.kinds.optimize.records import Brief, gains
from worker.kinds.optimize.stage import StageAtWork
from worker.kinds.optimize.state import DRAFT_LANE, LaneKind, OptimizeState, lane_key, own_stage
from worker.kinds.optimize.verifier import draft_verifier
from worker.planning.contract import APPROVE, SHORT_OF_MONEY, UNAFFORDABLE, Closed, Conclusion, Lane, Progress
from worker.planning.steps import Steps, replay, unfinished_checks
from worker.proof.roles import turns
from worker.proof.roles.asker import Askers
from worker.tools.optimize.records import Open, Opened

MAX_AUTO_ROUNDS = 50  # Ends a run on a free model that keeps gaining a little.
STALLED_ROUNDS = 3
AWAITS_APPROVAL = (
    f"The drafted verifier awaits your approval. Read it, and go on with {APPROVE}, "
    "or with `producer resume --verifier FILE`."
)


def _why_stop(state: OptimizeState) -> str | None:
    """Why no further round is due, or None. A hint always gets its round."""
    params, done = state.params, state.round
    if any(stage.unpaid for stage in state.stages if stage.round == done):
        return "what is left of the budget would not pay for another call"
    if any(hint.round > done for hint in params.hints):
        return None
    if done >= (params.rounds or params.resumed_after + MAX_AUTO_ROUNDS):
        return f"it has had its {counted(done, 'round')}"
    if params.rounds or done < params.resumed_after + STALLED_ROUNDS:
        return None
    if gains(state.best, state.before(done - STALLED_ROUNDS + 1).best, params.minimize):
        return None
    return f"{STALLED_ROUNDS} rounds in a row gained nothing"


def _awaiting(state: OptimizeState) -> Iterable[Lane] | Conclusion:
    if (drafted := state.drafted) is None:
        return [Lane(DRAFT_LANE, {})]
    if drafted.source:
        return Conclusion("paused", reason=AWAITS_APPROVAL)
    if drafted.unpaid:
        return Conclusion("paused", reason=f"{SHORT_OF_MONEY} cannot pay for drafting a verifier.")
    return Conclusion("failed", reason=f"{drafted.fault} Give your own: `producer resume --verifier FILE`.")


class OptimizePlanner:
    digest = staticmethod(turns.digest)

    def __init__(self, spec: RunSpec) -> None:
        params = OptimizeParams.model_validate(spec.params)
        self._askers = Askers(spec, params)
        self.params = params.model_copy(update={"cast": self._askers.setup.cast})

    def _key(self, kind: LaneKind, number: int = 0) -> str:
        return lane_key(self.params.version, kind, number)

    def review(self, progress: Progress) -> Iterable[Lane] | Conclusion:
        params, state = self.params, OptimizeState.of(self.params, results := progress.results())
        if progress.stamps().keys() - results.keys():
            return []  # The last of those lanes to close brings another review.
        if params.verifier is None:
            return _awaiting(state)
        if state.opened is None:
            return [Lane(self._key(LaneKind.START), {})]
        if state.opened.fault:
            cure = "Mend that and run `producer resume`, with `--verifier FILE` if the verifier changes."
            return Conclusion("failed", reason=f"{state.opened.fault} {cure}")
        if params.reached(state.best):
            return Conclusion(outcome=state.outcome, reason="it reached the target")
        done, last = state.round, [stage for stage in state.stages if stage.round == state.round]
        if any(stage.cut_short for stage in last):  # The target has moved, and replies may be paid for.
            key = self._key(LaneKind.ROUND, done)
            return [Lane(key, state.round_brief(done).stored(), progress.stamps([key])[key] + "+")]
        if failure := next((stage.failure for stage in last if stage.failure and not stage.unpaid), None):
            return Conclusion("failed", reason=f"Every call of round {done} failed: {failure}")
        if not (why := _why_stop(state)):
            return [Lane(self._key(LaneKind.ROUND, done + 1), state.round_brief(done + 1).stored())]
        return self._last_reruns(state, results) or self._conclusion(state, why)

    def _last_reruns(self, state: OptimizeState, closed: Collection[str]) -> list[Lane]:
        """If the last round that ran a program gained, its programs have yet to show what other seeds do."""
        played = max((turn.round for turn in state.turns if turn.attempt), default=0)
        key, params = self._key(LaneKind.RERUNS, state.round), self.params
        due = (
            params.reruns
            and key not in closed
            and gains(state.best, state.before(played).best, params.minimize)
        )
        return [Lane(key, state.reruns_brief(state.round).stored())] if due else []

    def _conclusion(self, state: OptimizeState, why: str) -> Conclusion:
        if not any(turn.reply for turn in state.turns) and any(stage.unpaid for stage in state.stages):
            return Conclusion("paused", reason=f"{SHORT_OF_MONEY} cannot pay for the worst case of one call.")
        return Conclusion(outcome=state.outcome, reason=why)

    def stage(self, brief: Json, done: Mapping[str, Finished]) -> StageAtWork:
        asker = self._askers(Steps(done), self.params.problem)
        return StageAtWork(self.params, Brief.model_validate(brief), asker, done)

    def advance(self, lane: Lane, done: Mapping[str, Finished]) -> Sequence[Call | ToolRun] | Closed:
        if own_stage(self.params, lane.key):
            return self.stage(lane.brief, done).advance()
        if lane.key == self._key(LaneKind.START):
            return replay(self._open, done)
        if lane.key == DRAFT_LANE:
            step = replay(partial(self._draft, done), done)
            if isinstance(step, Closed) or self.params.verifier is None:
                return step
        return Closed({})  # Another verifier has taken its place.

    def unfinished_checks(self, lane: Lane, done: Mapping[str, Finished]) -> Collection[str]:
        return unfinished_checks(self._open, done) if lane.key == self._key(LaneKind.START) else ()

    def _draft(self, done: Mapping[str, Finished], steps: Steps) -> Json:
        drafted = draft_verifier(self._askers(steps, self.params.problem), self.params)
        return drafted.stored() | {"unpaid": any(job.failure == UNAFFORDABLE for job in done.values())}

    def _open(self, steps: Steps) -> Json:
        params = self.params
        request = Open(version=params.version, verifier=params.verifier_of(params.verifier or "")).stored()

        def attempt(key: str) -> Opened:
            ended = steps.need(
                key, lambda key: ToolRun(key=key, role="start", tool="candidate", arguments=request)
            )
            failed = ended.failure and Opened(fault=f"The verifier could not be run: {ended.failure}")
            return failed or Opened.model_validate(ended.value)

        return steps.check("open", attempt, lambda opened: not opened.fault).stored()


PLANNER = OptimizePlanner
