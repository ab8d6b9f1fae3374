"""What becomes of a job whose call failed. The failed call is booked in the same transaction."""

import random
from dataclasses import dataclass

from models import gates, ledger, queue, runs
from models.database import Record, Tx
from models.gates import Gate, backoff
from models.ledger import Entry, Settlement
from worker.engine.advance import fail_job, wait_again
from worker.engine.plans import Plans
from worker.providers.base import CallFailed, Remedy

MAX_FAILURES = 6  # Each of these attempts may have been billed.
MAX_REFUSALS = 60  # These are free, and at a minute apart they ride out an outage of an hour.
MAX_REFUSALS_UNPROVEN = 4  # A server that has never answered this run is more likely a wrong address.
SUSPICIOUS_FAILURES = 2  # A job that has failed this often and fails again suggests that the model is down.


@dataclass(frozen=True)
class Setback:
    job: Record
    entry: Entry
    error: CallFailed


def _strike(tx: Tx, setback: Setback, first_wait: float) -> None:
    name = setback.entry.model.gate
    gate = gates.load(tx).get(name, Gate(name))
    in_flight = sum(load.jobs for load in queue.load(tx) if load.gate == name)
    started_at, retry_after = setback.entry.started_at, setback.error.retry_after
    gates.save(tx, [gate.struck(tx.now, started_at, in_flight, first_wait, retry_after)])


def _refused_too_often(tx: Tx, setback: Setback) -> bool:
    refusals: int = setback.job.refusals + 1
    if refusals >= MAX_REFUSALS:
        return True
    unreachable = setback.error.remedy is Remedy.RETRY and refusals >= MAX_REFUSALS_UNPROVEN
    return unreachable and not ledger.ever_answered(tx, setback.entry.run_id, setback.entry.model.alias)


def handle_setback(tx: Tx, plans: Plans, setback: Setback, first_wait: float) -> None:
    job, entry, error = setback.job, setback.entry, setback.error
    message = f"{entry.model.alias}: {error}"
    ledger.settle(tx, [Settlement(entry, error.partial, str(error), error.unbilled, error.collectable)])
    if runs.get(tx, job.run_id).state == runs.State.CANCELLED:
        queue.put_back(tx, job)
    elif error.remedy in (Remedy.PAUSE, Remedy.SET_ASIDE):
        wait_again(tx, plans, job, None)
        runs.stop(tx, job.run_id, runs.State.PAUSED, message)
    elif error.remedy is Remedy.GIVE_UP:
        fail_job(tx, plans, job, message)
    elif error.remedy is Remedy.SLOW_DOWN or error.unbilled:
        _strike(tx, setback, first_wait)
        wait_again(tx, plans, job, message, refusals=1)
        if _refused_too_often(tx, setback):
            runs.stop(tx, job.run_id, runs.State.PAUSED, f"{message} It was tried {job.refusals + 1} times.")
    elif job.failures + 1 >= MAX_FAILURES:
        fail_job(tx, plans, job, f"{message} It was tried {MAX_FAILURES} times.")
    else:
        if error.retry_after is not None or job.failures >= SUSPICIOUS_FAILURES:
            _strike(tx, setback, first_wait)
        wait_again(
            tx, plans, job, message, backoff(first_wait, job.failures) * random.uniform(1, 1.5), failures=1
        )
