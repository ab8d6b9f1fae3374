"""The audit of one proof: a hunter and the final panel, side by side, on the user's own text."""

from collections.abc import Iterable, Mapping, Sequence
from functools import partial

from models.frozen import Json
from models.jobs import Call, Finished, ToolRun
from models.spec import RunSpec
from worker.kinds.audit.referees import RefereeParams
from worker.planning.contract import Closed, Conclusion, Lane, Progress
from worker.planning.steps import Steps, replay, unfinished_checks
from worker.proof.roles import turns
from worker.proof.roles.asker import Askers
from worker.proof.roles.hunter import hunt
from worker.proof.roles.judge import judge, seats_for
from worker.proof.state.records import Candidate
from worker.proof.state.scrutiny import AuditOutcome, Scrutiny

HUNT, PANEL = "hunt", "panel"  # The keys of the two lanes, and the fields of `Scrutiny` that they fill.


class AuditParams(RefereeParams):
    problem: str
    candidate: Candidate


def scrutiny_of(progress: Progress) -> Scrutiny:
    return Scrutiny.model_validate(progress.results((HUNT, PANEL)))


def outcome_of(scrutiny: Scrutiny) -> AuditOutcome | None:
    """The run's outcome. As for a paper, a pass on results that nobody confirmed is no pass."""
    return AuditOutcome.INCONCLUSIVE if scrutiny.conditional else scrutiny.outcome


class AuditPlanner:
    digest = staticmethod(turns.digest)

    def __init__(self, spec: RunSpec) -> None:
        self._params = AuditParams.model_validate(spec.params)
        self._askers = Askers(spec, self._params)

    def review(self, progress: Progress) -> Iterable[Lane] | Conclusion:
        if outcome := outcome_of(scrutiny_of(progress)):
            return Conclusion(outcome=outcome)
        return [Lane(HUNT, {}), Lane(PANEL, {})]

    def advance(self, lane: Lane, done: Mapping[str, Finished]) -> Sequence[Call | ToolRun] | Closed:
        return replay(partial(self._script, lane), done)

    def unfinished_checks(self, lane: Lane, done: Mapping[str, Finished]) -> set[str]:
        return unfinished_checks(partial(self._script, lane), done)

    def _script(self, lane: Lane, steps: Steps) -> Json:
        params = self._params
        asker = self._askers(steps, params.problem)
        if lane.key == HUNT:
            return hunt(asker, params.candidate).stored()
        return judge(seats_for(asker, params.candidate, params.final_auditors)).stored()
