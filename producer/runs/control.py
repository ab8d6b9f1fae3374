"""Stops a run: for now, or for good."""

import time
from collections.abc import Sequence

from models.config.settings import Settings, environment
from models.delivery import HOUR
from models.errors import UserError
from models.plural import counted
from models.store import runs, submissions
from models.store.database import Tx
from models.store.stored_run import StoredRun
from models.store.submissions import Submission
from producer.runs.follow import follow

CANCEL_SECONDS = 10  # Workers stop their calls at the next heartbeat, well within this.


def pause(run: StoredRun, reason: str = "Paused on request.") -> StoredRun:
    """Starts no more calls. A run that has stopped already stays as it is."""
    with run.database.write() as tx:
        runs.stop(tx, run.id, runs.RunState.PAUSED, reason)
    return run.afresh()


def cancel(run: StoredRun) -> StoredRun:
    """Ends the run, stops its calls in flight, and cancels what waits at a provider, or raises why not."""
    if run.state is runs.RunState.DONE:
        raise UserError(f"Run {run.id} is done, so there is nothing to cancel.")
    wind_up(run)
    return run.afresh()


def wind_up(run: StoredRun, *, deleting: bool = False) -> None:
    """Cancels the run unless it is done, and leaves nothing of it at a provider."""
    # Imported here, since HTTP would slow every start.
    from worker.engine.collecting.recall import active_workers, cancel_submissions

    with run.database.write() as tx:
        runs.cancel(tx, run.id)
    deadline = time.monotonic() + CANCEL_SECONDS
    for _ in follow(run):
        if time.monotonic() > deadline:
            break
    cancel_submissions(run.database, Settings.load(), run.id, environment(), CANCEL_SECONDS)
    with run.database.read() as tx:
        working = active_workers(tx)
        left = [
            each for each in submissions.uncancelled(tx, run.id) if each.error or each.worker not in working
        ]
        if deleting:  # Or a batch that the provider has lost would keep its run for ever.
            left = [each for each in left if not _long_over(each, tx.now)]
        if left:
            raise UserError(_not_cancelled(tx, run.id, left))


def _long_over(submission: Submission, now: float) -> bool:
    """Whether the provider was asked in vain, and can no longer be working on it."""
    return bool(submission.error) and now - submission.since > submission.delivery.wait + HOUR


def _not_cancelled(tx: Tx, run_id: str, left: Sequence[Submission]) -> str:
    model = submissions.model_of(tx, left[0].run_id, left[0].model)
    needed = " and ".join(filter(None, (model.key_env, model.base_url_env)))
    if left[0].error:
        cause = left[0].error + (f" It was asked with {needed}." if needed else "")
    else:
        cause = f"Reaching {model.alias} needs {needed}. Set that in the environment or in .env."
    calls = counted(sum(each.size for each in left), "call")
    return (
        f"Run {run_id} starts no more calls, but {calls} could not be cancelled at the provider, which may "
        f"still bill for that. {cause} Then run `producer cancel {run_id}` again."
    )
