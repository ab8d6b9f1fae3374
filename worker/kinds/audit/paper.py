"""The audit of a paper: one lane for each result, all at once."""

from collections.abc import Iterable, Mapping, Sequence
from functools import partial

from models.frozen import Frozen, Json
from models.jobs import Call, Finished, ToolRun
from models.spec import RunSpec
from worker.kinds.audit.referees import RefereeParams
from worker.kinds.audit.standings import ResultNode, Standings, lane_of
from worker.planning.contract import Closed, Conclusion, Lane, Progress
from worker.planning.steps import Steps, replay, unfinished_checks
from worker.proof.roles import turns
from worker.proof.roles.asker import Askers
from worker.proof.roles.one_result import Brief, audit_result
from worker.proof.state.records import Candidate
from worker.proof.state.scrutiny import Scrutiny

TASKS = "tasks"  # The name of the run's list of them.


class Task(Frozen):
    """The audit of one result. Results that auditors could not tell apart share one."""

    label: str  # For the ledger only.
    brief: Brief
    proof: str
    seats: int
    carried: dict[str, Finished] = {}  # By key, the jobs that an earlier run finished for the same audit.


class PaperParams(RefereeParams):
    results: tuple[ResultNode, ...]


def is_paper(spec: RunSpec) -> bool:
    return "results" in spec.params


def scrutinies_of(progress: Progress) -> dict[str, Scrutiny]:
    """The audit of each lane that has closed, by key."""
    return {lane: Scrutiny.model_validate(result) for lane, result in progress.results().items()}


class PaperPlanner:
    digest = staticmethod(turns.digest)

    def __init__(self, spec: RunSpec) -> None:
        self._params = PaperParams.model_validate(spec.params)
        self._askers = Askers(spec, self._params)

    def review(self, progress: Progress) -> Iterable[Lane] | Conclusion:
        closed, nodes = scrutinies_of(progress), self._params.results
        if owed := sorted({node.task for node in nodes if node.task is not None and node.lane not in closed}):
            return (Lane(lane_of(task), progress.item(TASKS, task)) for task in owed)
        return Conclusion(outcome=Standings(nodes, closed).outcome)

    def advance(self, lane: Lane, done: Mapping[str, Finished]) -> Sequence[Call | ToolRun] | Closed:
        task = Task.model_validate(lane.brief)
        return replay(partial(self._script, task), task.carried | dict(done))

    def unfinished_checks(self, lane: Lane, done: Mapping[str, Finished]) -> set[str]:
        task = Task.model_validate(lane.brief)
        return unfinished_checks(partial(self._script, task), task.carried | dict(done)) & done.keys()

    def taking_over(self, task: Task, ended: Mapping[str, Finished]) -> Task:
        """The task with an earlier run's jobs. As after `producer retry`, unfinished checks are redone."""
        kept = {key: ending for key, ending in ended.items() if not ending.failure}
        for key in unfinished_checks(partial(self._script, task), kept):
            kept[key] = kept[key].model_copy(update={"superseded": True})
        return task.model_copy(update={"carried": kept})

    def is_settled(self, task: Task) -> bool:
        """Whether the jobs that it carries leave nothing to buy."""
        return bool(task.carried) and isinstance(replay(partial(self._script, task), task.carried), Closed)

    def _script(self, task: Task, steps: Steps) -> Json:
        asker = self._askers(steps, route=task.label)
        return audit_result(asker, task.brief, Candidate(text=task.proof), task.seats).stored()
