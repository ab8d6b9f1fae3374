"""What `--from` takes over: every finished job of an audit whose auditors would see just the same again."""

import json
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field

from models.errors import UserError
from models.frozen import Json
from models.jobs import Finished
from models.spec import Kind, RunSpec
from models.store.runs import RunState
from models.store.stored_run import StoredRun
from producer.kinds.audit.paper.layout import PaperLayout
from worker.kinds.audit.paper import TASKS, PaperParams, PaperPlanner, Task, is_paper
from worker.kinds.audit.standings import lane_of

Seen = tuple[str, str]  # The problem and the proof, as auditors get them.


def seen_in(task: Task) -> Seen:
    return task.brief.problem, task.proof


def _seen_by_all(spec: RunSpec) -> Json:
    """All else that reaches a prompt, by the words for it."""
    params = PaperParams.model_validate(spec.params)
    return params.model_dump(exclude={"cast", "final_auditors", "results"}) | {"prompts": spec.prompts}


def _check(run: StoredRun, spec: RunSpec) -> None:
    run.check_not_deleted()
    if run.kind is not Kind.AUDIT or not is_paper(run.spec):
        raise UserError(
            f"--from needs a run of `producer audit PAPER`, and {run.id} is not one. Name another."
        )
    if run.state is RunState.RUNNING:
        raise UserError(f"{run.id} is still running, so its calls would be bought twice. Wait, or pause it.")
    same = {model.throttle_key for model in run.spec.models.values()}
    real = (model for model in spec.models.values() if not model.simulated)
    if run.simulated and any(model.throttle_key not in same for model in real):
        raise UserError(f"{run.id} was simulated, so its verdicts mean nothing. Leave out --from.")


def _lineage(run: StoredRun) -> Iterator[StoredRun]:
    """The run, the one that it took over from, and so on, up to one that is gone."""
    with suppress(UserError):
        while not run.row.deleted_at:
            yield run
            if (earlier := PaperLayout.model_validate(run.material()).earlier) is None:
                return
            run = StoredRun.find(run.database, earlier)


def _endings(run: StoredRun) -> Mapping[str, dict[str, Finished]]:
    """How each finished job of a run ended, by lane and then by key."""
    ended: dict[str, dict[str, Finished]] = defaultdict(dict)
    for job, row in run.jobs():
        if row.ending:
            ended[job.lane][job.key] = Finished.model_validate(json.loads(row.ending))
    return ended


@dataclass
class TakeOver:
    tasks: list[Task]
    settled: set[int] = field(default_factory=set)  # The places of those with nothing left to buy.
    warnings: list[str] = field(default_factory=list)


def take_over(earlier: StoredRun, spec: RunSpec, tasks: list[Task]) -> TakeOver:
    """The tasks with what they carry from earlier runs. No panel shrinks, as that could drop an objector."""
    _check(earlier, spec)
    planner, taken, shared = PaperPlanner(spec), TakeOver(list(tasks)), _seen_by_all(spec)
    wanted = {seen_in(task): place for place, task in enumerate(tasks)}
    for run in _lineage(earlier):
        if changed := [name for name, value in _seen_by_all(run.spec).items() if shared[name] != value]:
            if run is earlier:
                what = " and the ".join(changed)
                taken.warnings.append(f"Nothing of {run.id} is reused: the {what} changed.")
            continue
        ended = _endings(run)
        for number, old in enumerate(map(Task.model_validate, run.items(TASKS))):
            if (place := wanted.pop(seen_in(old), None)) is not None:
                task = tasks[place].model_copy(update={"seats": max(old.seats, tasks[place].seats)})
                taken.tasks[place] = planner.taking_over(task, old.carried | ended[lane_of(number)])
        if not wanted:
            break
    taken.settled = {place for place, task in enumerate(taken.tasks) if planner.is_settled(task)}
    authors = {job.model for task in taken.tasks for job in task.carried.values() if job.model}
    if others := ", ".join(sorted(authors - spec.models.keys())):
        taken.warnings.append(f"Verdicts by {others} are reused. Leave out --from to have them given anew.")
    return taken
