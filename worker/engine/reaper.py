"""Takes jobs back from workers that are gone."""

import logging
import random
from collections.abc import Iterable

from models.jobs import REVIEW_CHANNEL, JobState
from models.store import fleet, ledger, queue, runs, submissions
from models.store.database import Tx
from models.store.rows import JobRow
from worker.engine.advance import fail_job, wait_again
from worker.engine.plans import Plans

log = logging.getLogger(__name__)

MAX_CRASHES = 4  # One or two lost leases are bad luck; this many point at the job.
LOST = "its worker died or lost its lease"


def _response_of(tx: Tx, plans: Plans, job: JobRow) -> submissions.Submission | None:
    """The background response that the job's worker may have created before it could store the id."""
    run = runs.get(tx, job.run_id)
    plan = plans.readable(tx, [run], planning=False)[0].get(run.id)
    model = plan.spec.models.get(job.channel) if plan and run.state != runs.RunState.CANCELLED else None
    if model and model.api == "openai-responses" and (call := submissions.open_call(tx, job)):
        return submissions.of_response(tx, call, model, None)
    return None


def reap(tx: Tx, plans: Plans, jobs: Iterable[JobRow], lease: float) -> None:
    for job in jobs:
        log.warning("Job %d on %s: %s.", job.id, job.worker, LOST)
        response = _response_of(tx, plans, job)
        ledger.abandon(tx, job.id, LOST)
        if response:
            submissions.hold_without_id(tx, job, response, f"{LOST.capitalize()}.")
            continue
        if job.crashes + 1 < MAX_CRASHES:
            # Suspects restart apart, so that one deadly job does not take the same neighbours down again.
            wait_again(tx, plans, job, LOST, random.uniform(0, lease * max(0, job.crashes - 1)), crashes=1)
            continue
        failure = f"{LOST}, {MAX_CRASHES} times"
        if job.channel == REVIEW_CHANNEL:
            runs.stop(tx, job.run_id, runs.RunState.FAILED, f"The review job failed: {failure}.")
        fail_job(tx, plans, job, failure)


def recover_stack(tx: Tx, stack: str) -> None:
    """Takes back the jobs of an embedded stack's earlier worker. Holding its lock proves that one dead.

    Its runs are paused, so that starting a stack for one run never spends money on another.
    """
    dead = fleet.members(tx, stack)
    for worker in dead:
        fleet.leave(tx, worker)
    for run in runs.running(tx):
        if run.stack == stack:
            runs.stop(tx, run.id, runs.RunState.PAUSED, "Its worker stopped before the run was finished.")
    reap(tx, Plans(), [job for job in queue.overdue(tx, JobState.RUNNING) if job.worker in dead], lease=0)
