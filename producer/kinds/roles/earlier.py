"""An earlier run as `--from` reads it: every stored reply counts, whether or not that run has read it."""

import json
from collections import defaultdict
from collections.abc import Collection, Mapping

from models.errors import UserError
from models.frozen import Json
from models.jobs import Finished
from models.plural import counted
from models.store import unfinished
from models.store.runs import RunState
from models.store.stored_run import StoredRun
from worker.planning.contract import Closed, Lane, Planner

Endings = dict[str, Finished]  # Of one lane's jobs, by key.

_NEVER_MADE = Finished(failure="its run was stopped before it was made")


def check_stopped(run: StoredRun, lanes: Collection[str] | None = None) -> None:
    """Refuses a run that may still receive replies, in any lane or in one of these."""
    if run.state is RunState.RUNNING:
        raise UserError(f"{run.id} is still running, so its calls would be bought twice. Wait, or pause it.")
    with run.database.read() as tx:
        out = unfinished.outstanding(tx, run.id)
    if calls := sum(each.calls for each in out if lanes is None or each.lane in lanes):
        cure = f"`producer resume {run.id}` collects them, and `producer cancel {run.id}` gives them up."
        if run.state is RunState.CANCELLED:
            cure = f"Run `producer cancel {run.id}` again, which collects those that had finished."
        raise UserError(
            f"{run.id} still waits for the replies to {counted(calls, 'call')}, which would be bought twice "
            f"and may hold objections. Nothing was spent. {cure}"
        )


def endings(run: StoredRun, planner: Planner) -> Mapping[str, Endings]:
    """How the run's jobs ended, by lane. One whose reply is stored ends as a worker would have ended it."""
    ended: dict[str, Endings] = defaultdict(dict)
    # These come first, so that a reply which a worker reads meanwhile is found among the others.
    with run.database.read() as tx:
        for lane, call, reply in unfinished.unread(tx, run.id):
            ended[lane][call.key] = Finished(
                value=planner.digest(call, reply),
                model=call.model,
                served_model=reply.model,
                finish=reply.finish,
                usage=reply.usage,
                thought=reply.thought,
            )
    for job, row in run.jobs():
        if row.ending:
            ending = Finished.model_validate(json.loads(row.ending))
            if not (ending.failure and job.key in ended[job.lane]):
                ended[job.lane][job.key] = ending
    return ended


def result_so_far(planner: Planner, lane: Lane, ended: Endings) -> Json:
    """The lane's result if every job that it still needs failed. So an unchecked objection stands."""
    while not isinstance(step := planner.advance(lane, ended), Closed):
        ended = ended | {job.key: _NEVER_MADE for job in step}
    return step.result
