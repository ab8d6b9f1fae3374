"""The planner of `producer audit`: a hunter and the final panel, side by side, on the user's own text."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum

from models.frozen import Frozen, Json
from models.jobs import Call, Finished, ToolRun
from models.spec import RunSpec
from worker.planning import Closed, Conclusion, Lane, Progress
from worker.proof import asking
from worker.proof.audit import final_panel
from worker.proof.cast import Cast
from worker.proof.hunter import hunt
from worker.proof.records import STATEMENT, Candidate, Certificate, Claim, Finding, Hunt, Panel
from worker.steps import Steps, replay
from worker.templates import Templates

HUNT, PANEL = "hunt", "panel"  # The keys of the two lanes.


class AuditParams(Frozen):
    problem: str
    candidate: Candidate
    cast: Cast
    checklist: tuple[str, ...] = ()
    final_auditors: int
    experiments: int


class Outcome(StrEnum):
    PASSED = "passed"
    REJECTED = "rejected"
    INCONCLUSIVE = "inconclusive"  # Nothing is known to be wrong, but some check gave no clean answer.


@dataclass(frozen=True)
class Scrutiny:
    """What has come back so far."""

    panel: Panel | None
    hunt: Hunt | None

    @classmethod
    def of(cls, progress: Progress) -> "Scrutiny":
        closed = progress.results()
        return cls(
            Panel.model_validate(closed[PANEL]) if PANEL in closed else None,
            Hunt.model_validate(closed[HUNT]) if HUNT in closed else None,
        )

    @property
    def counterexamples(self) -> list[Certificate]:
        """Those that count against the text. One to the statement itself is what a disproof claims."""
        disproof = self.panel is not None and self.panel.candidate.claim is Claim.DISPROOF
        standing = self.hunt.standing if self.hunt else []
        return [each for each in standing if not (disproof and each.target == STATEMENT)]

    @property
    def outcome(self) -> Outcome | None:
        if self.panel is None or self.hunt is None:
            return None
        if self.panel.objections or any(each.finding is Finding.REFUTED for each in self.counterexamples):
            return Outcome.REJECTED
        if self.panel.passed and not self.counterexamples and not self.hunt.fault:
            return Outcome.PASSED
        return Outcome.INCONCLUSIVE


class AuditPlanner:
    digest = staticmethod(asking.digest)

    def __init__(self, spec: RunSpec) -> None:
        self._params = AuditParams.model_validate(spec.params)
        self._cast = self._params.cast.within(spec.models)
        self._templates = Templates(spec.prompts)

    def review(self, progress: Progress) -> Iterable[Lane] | Conclusion:
        if outcome := Scrutiny.of(progress).outcome:
            return Conclusion(outcome=outcome)
        return [Lane(HUNT, {}), Lane(PANEL, {})]

    def advance(self, lane: Lane, done: Mapping[str, Finished]) -> Sequence[Call | ToolRun] | Closed:
        params = self._params

        def script(steps: Steps) -> Json:
            desk = asking.Desk(steps, self._templates, self._cast, params.problem, params.checklist)
            if lane.key == HUNT:
                return hunt(desk, params.candidate, experiments=params.experiments).stored()
            return final_panel(desk, params.candidate, params.final_auditors).stored()

        return replay(script, done)
