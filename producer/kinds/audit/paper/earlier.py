"""What `--from` takes over: every stored reply of an audit whose auditors would see just the same again."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field

from models.errors import UserError
from models.frozen import Json
from models.spec import Kind, RunSpec
from models.store.stored_run import StoredRun
from producer.kinds.audit.paper.layout import PaperLayout
from producer.kinds.roles.earlier import Endings, check_stopped, endings, result_so_far
from producer.kinds.roles.prompts import with_included
from worker.kinds.audit.paper import TASKS, PaperParams, PaperPlanner, Task, is_paper
from worker.kinds.audit.referees import PROMPTS
from worker.kinds.audit.standings import lane_of
from worker.planning.contract import Lane
from worker.proof.state.scrutiny import Scrutiny

Seen = tuple[str, str]  # The problem and the proof, as auditors get them.

# How the keys of all jobs of one hunt, or of one seat of a panel, begin.
_SEAT = re.compile(r"hunt-\w+|audit-\w+/[\w-]+")


def seen_in(task: Task) -> Seen:
    return task.brief.problem, task.proof


def _seen_by_all(spec: RunSpec) -> Json:
    """All else that reaches a prompt, by the words for it."""
    params = PaperParams.model_validate(spec.params)
    prompts = with_included(PROMPTS, spec.prompts)
    return params.model_dump(exclude={"cast", "final_auditors", "results"}) | {"prompts": prompts}


def _check(run: StoredRun, spec: RunSpec) -> None:
    run.check_not_deleted()
    if run.kind is not Kind.AUDIT or not is_paper(run.spec):
        raise UserError(
            f"--from needs a run of `producer audit PAPER`, and {run.id} is not one. Name another."
        )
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


def _within(ended: Endings, other: Endings) -> bool:
    """Whether the other has the same reply for each of these jobs."""
    return all(
        key in other and other[key].value.get("text") == job.value.get("text") for key, job in ended.items()
    )


def _merged(planner: PaperPlanner, task: Task, versions: Sequence[Endings]) -> Endings:
    """One task's jobs from the runs that have some, the newest first.

    A run that is resumed after another took over from it gets replies of its own. Two such never mix within a
    seat or a hunt, where a ruling would answer the wrong objection. The one that objects is kept.
    """
    groups: dict[str, dict[int, Endings]] = defaultdict(lambda: defaultdict(dict))
    for number, ended in enumerate(versions):
        for key, job in ended.items():
            if not job.failure:
                groups[seat[0] if (seat := _SEAT.match(key)) else key][number][key] = job

    looked_up = {key: job for ended in versions for key, job in ended.items() if not _SEAT.match(key)}

    def objects(ended: Endings) -> bool:
        result = result_so_far(planner, Lane("", task.stored()), looked_up | ended)
        return bool(Scrutiny.model_validate(result).obstacles)

    merged: Endings = {}
    for found in groups.values():
        rivals: list[Endings] = []
        for ended in sorted(found.values(), key=len, reverse=True):
            if not any(_within(ended, fuller) for fuller in rivals):
                rivals.append(ended)
        merged |= max(rivals, key=objects) if len(rivals) > 1 else rivals[0]
    return merged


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
    seats = [task.seats for task in tasks]
    versions: dict[int, list[Endings]] = defaultdict(list)
    for run in _lineage(earlier):
        if changed := [name for name, value in _seen_by_all(run.spec).items() if shared[name] != value]:
            if run is earlier:
                what = " and the ".join(changed)
                taken.warnings.append(f"Nothing of {run.id} is reused: the {what} changed.")
            continue
        theirs = enumerate(map(Task.model_validate, run.items(TASKS)))
        unchanged = {lane_of(number): old for number, old in theirs if seen_in(old) in wanted}
        check_stopped(run, unchanged)
        ended = endings(run, planner)
        for lane, old in unchanged.items():
            place = wanted[seen_in(old)]
            seats[place] = max(seats[place], old.seats)
            versions[place].append(old.carried | ended[lane])
    for place, found in versions.items():
        task = tasks[place].model_copy(update={"seats": seats[place]})
        taken.tasks[place] = planner.taking_over(task, _merged(planner, task, found))
    taken.settled = {place for place, task in enumerate(taken.tasks) if planner.is_settled(task)}
    authors = {job.model for task in taken.tasks for job in task.carried.values() if job.model}
    if others := ", ".join(sorted(authors - spec.models.keys())):
        taken.warnings.append(f"Verdicts by {others} are reused. Leave out --from to have them given anew.")
    return taken
