"""The planner of `producer audit`: a hunter and the final panel, side by side, on the user's own text."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import partial

from models.frozen import Frozen, Json
from models.jobs import Call, Finished, ToolRun
from models.spec import RunSpec
from worker.planning.contract import Closed, Conclusion, Lane, Progress
from worker.planning.steps import Steps, replay, unfinished_checks
from worker.planning.templates import Templates
from worker.proof.roles import asking
from worker.proof.roles.auditor import final_panel
from worker.proof.roles.cast import Cast
from worker.proof.roles.hunter import hunt
from worker.proof.state.obstacles import Docket, Obstacle
from worker.proof.state.records import Candidate, Examination, Hunt, Panel

HUNT, PANEL = "hunt", "panel"  # The keys of the two lanes.


class AuditParams(Frozen):
    problem: str
    candidate: Candidate
    cast: Cast
    checklist: tuple[str, ...] = ()
    final_auditors: int
    experiments: int


class AuditOutcome(StrEnum):
    PASSED = "passed"
    REJECTED = "rejected"
    INCONCLUSIVE = "inconclusive"  # Nothing is known to be wrong, but some check gave no clean answer.


@dataclass(frozen=True)
class AuditState:
    """What has come back so far."""

    panel: Panel | None
    hunt: Hunt | None

    @classmethod
    def of(cls, progress: Progress) -> "AuditState":
        closed = progress.results()
        return cls(
            Panel.model_validate(closed[PANEL]) if PANEL in closed else None,
            Hunt.model_validate(closed[HUNT]) if HUNT in closed else None,
        )

    @property
    def obstacles(self) -> list[Obstacle]:
        """What stands against the text. A counterexample to the statement is what a disproof claims."""
        if self.panel is None:
            return []
        text = self.panel.candidate
        return Docket([Examination(written=text, hunt=self.hunt)], [self.panel]).against(text)

    @property
    def outcome(self) -> AuditOutcome | None:
        if self.panel is None or self.hunt is None:
            return None
        obstacles = self.obstacles
        if self.panel.objections or any(each.confirmed for each in obstacles):
            return AuditOutcome.REJECTED
        if self.panel.passed and not obstacles and not self.hunt.fault:
            return AuditOutcome.PASSED
        return AuditOutcome.INCONCLUSIVE


class AuditPlanner:
    digest = staticmethod(asking.digest)

    def __init__(self, spec: RunSpec) -> None:
        self._params = AuditParams.model_validate(spec.params)
        self._cast = self._params.cast.within(spec.models)
        self._templates = Templates(spec.prompts)

    def review(self, progress: Progress) -> Iterable[Lane] | Conclusion:
        if outcome := AuditState.of(progress).outcome:
            return Conclusion(outcome=outcome)
        return [Lane(HUNT, {}), Lane(PANEL, {})]

    def advance(self, lane: Lane, done: Mapping[str, Finished]) -> Sequence[Call | ToolRun] | Closed:
        return replay(partial(self._script, lane), done)

    def unfinished_checks(self, lane: Lane, done: Mapping[str, Finished]) -> set[str]:
        return unfinished_checks(partial(self._script, lane), done)

    def _script(self, lane: Lane, steps: Steps) -> Json:
        params = self._params
        asker = asking.Asker(steps, self._templates, self._cast, params.problem, params.checklist)
        if lane.key == HUNT:
            return hunt(asker, params.candidate, experiments=params.experiments).stored()
        return final_panel(asker, params.candidate, params.final_auditors).stored()


PLANNER = AuditPlanner
