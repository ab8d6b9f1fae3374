"""Ends jobs and records what follows them, in one transaction, so that no wake-up is lost."""

import json
import logging
from collections.abc import Collection, Sequence

from models import bounds
from models.errors import UserError
from models.frozen import Json
from models.jobs import REVIEW_LANE, TOOL_CHANNEL, Call, Finished, JobState, ToolRun
from models.store import lanes, queue, runs
from models.store.database import Tx
from models.store.lanes import NewJob
from models.store.ledger import utc
from models.store.rows import JobRow, LaneRow
from worker.engine.funds import to_reserve
from worker.engine.plans import Plan, Plans
from worker.planning.contract import Closed, Lane

log = logging.getLogger(__name__)

_UNDER_WAY = (JobState.RUNNING, JobState.SUBMITTED)


def explain(error: Exception) -> str:
    """The message for a planner's or tool's error. All but a `UserError` is our bug, and is logged whole."""
    if isinstance(error, UserError):
        return str(error)
    log.error("Unexpected error", exc_info=error)
    return f"Internal error ({type(error).__name__}: {error}). The worker's log has the details."


def _new_job(tx: Tx, plan: Plan, lane: LaneRow, job: Call | ToolRun) -> NewJob:
    if isinstance(job, ToolRun):
        return NewJob(lane.run_id, lane.id, job, TOOL_CHANNEL + job.tool)
    model = plan.spec.models[job.model]
    model.check_effort(job.request.effort)
    # The job may wait until a price change that is already announced.
    now = utc(tx.now)
    moments = [now, *(period.since for period in model.tariff.periods if period.since > now)]
    size = bounds.CallSize.of(job.request)
    worst = to_reserve(max(bounds.reservation(model, moment, size) for moment in moments))
    return NewJob(lane.run_id, lane.id, job, model.alias, model.throttle_key, worst, job.from_reserve)


def advance_lanes(tx: Tx, plans: Plans, lane_ids: Collection[int], *, replan: bool = False) -> None:
    """Asks each lane's planner what is next. With `replan`, waiting jobs take the requests it now gives."""
    loaded = lanes.load(tx, lane_ids)
    run_of = runs.by_id(tx, {lane.run_id for lane, _ in loaded})
    plan_of, faults = plans.readable(tx, run_of.values())
    new: list[NewJob] = []
    unwanted: list[int] = []
    closed: dict[int, Json | None] = {}
    for lane, jobs in loaded:
        if lane.key == REVIEW_LANE:
            if all(job.ending for job in jobs):
                closed[lane.id] = None
            continue
        if run_of[lane.run_id].state == runs.RunState.CANCELLED:
            continue
        if not (plan := plan_of.get(lane.run_id)):
            # With no job left, nothing else would wake it.
            if all(job.ending or job.state == JobState.CANCELLED for job in jobs):
                runs.stop(tx, lane.run_id, runs.RunState.PAUSED, faults[lane.run_id])
            continue
        known = {job.key for job in jobs if job.state != JobState.CANCELLED}
        try:
            done = {job.key: Finished.model_validate(json.loads(job.ending)) for job in jobs if job.ending}
            step = plan.planner.advance(Lane(lane.key, json.loads(lane.brief), lane.stamp), done)
            wanted = {} if isinstance(step, Closed) else {job.key: job for job in step}
            new += [
                _new_job(tx, plan, lane, job) for job in wanted.values() if replan or job.key not in known
            ]
        except Exception as error:
            runs.stop(tx, lane.run_id, runs.RunState.FAILED, explain(error))
            continue
        unwanted += [
            job.id
            for job in jobs
            if job.state in (JobState.WAITING, JobState.QUEUED) and job.key not in wanted
        ]
        if isinstance(step, Closed) and not any(job.state in _UNDER_WAY for job in jobs):
            closed[lane.id] = step.result
    lanes.add_jobs(tx, new)
    lanes.withdraw_jobs(tx, unwanted)
    lanes.close(tx, closed)
    for run_id in {lane.run_id for lane, _ in loaded if lane.id in closed}:
        if run_of[run_id].state not in (runs.RunState.DONE, runs.RunState.CANCELLED):
            lanes.request_review(tx, run_id)


def finish_jobs(tx: Tx, plans: Plans, endings: Sequence[queue.Ending]) -> None:
    advance_lanes(tx, plans, set(queue.finish(tx, endings).values()))


def wait_again(tx: Tx, plans: Plans, job: JobRow, error: str | None, delay: float = 0, **counts: int) -> None:
    """Puts a job back and plans it anew, since a resume may have changed its model or prices while it ran."""
    queue.put_back(tx, job, error, delay, **counts)
    advance_lanes(tx, plans, [job.lane_id], replan=True)


def fail_job(tx: Tx, plans: Plans, job: JobRow, failure: str) -> None:
    finish_jobs(tx, plans, [queue.Ending(job.id, job.attempt, Finished(failure=failure))])
