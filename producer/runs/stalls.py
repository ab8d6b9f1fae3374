"""Why a run's jobs wait, in words: the limits that hold them, and the faults of workers and services."""

from functools import lru_cache

from models.config.settings import Settings
from models.jobs import JobState
from models.store import fleet, queue
from models.store.database import Database, Tx
from models.store.runs import RunState
from models.store.stored_run import StoredRun
from worker.engine.admission import NO_WORKER, Admission
from worker.engine.plans import Plans

MAX_ERRORS = 5
TRIAL_SECONDS = 15


@lru_cache(maxsize=1)
def _write_fault(database: Database, period: int) -> str | None:
    """Why workers cannot write. It is tried once in each period, however often a run is drawn."""
    return fleet.write_fault(database)


def silence(database: Database, tx: Tx) -> list[str]:
    """Why no worker is heard from, if there is more to it than that none was started."""
    if fault := _write_fault(database, int(tx.now // TRIAL_SECONDS)):
        return [fault]
    return [f"worker {worker.id} is silent: it is frozen, dead or cut off" for worker in fleet.live(tx)]


def broker_faults(tx: Tx) -> list[str]:
    errors = {worker.broker_error: worker.id for worker in fleet.live(tx) if worker.broker_error}
    return [
        f"worker {worker} cannot send jobs through the broker: {error}" for error, worker in errors.items()
    ]


def why_waiting(tx: Tx, run: StoredRun, settings: Settings, plans: Plans) -> list[str]:
    if run.state is not RunState.RUNNING:
        return []
    admission = Admission(tx, plans, settings, explaining=True)
    reasons = list(admission.holds[run.id])
    if not fleet.responsive(tx, settings.lease_seconds) and (causes := silence(run.database, tx)):
        reasons = [*causes, *(reason for reason in reasons if reason != NO_WORKER)]
    if faults := broker_faults(tx):
        reasons += faults
    elif admission.doubtful and not queue.in_flight(tx, run.id) and "queued" in queue.counts(tx, run.id):
        reasons.append("jobs are not reaching their worker; `producer doctor` checks the broker")
    retried = queue.errors(tx, run.id, JobState.WAITING, MAX_ERRORS)
    return reasons + [f"{count} to be tried again after: {error}" for error, count in retried.items()]
