"""Stops a run: for now, or for good."""

import time

from models.config.settings import Settings, environment
from models.errors import UserError
from models.store import runs
from models.store.stored_run import StoredRun
from producer.runs.follow import follow

CANCEL_SECONDS = 10  # Workers stop their calls at the next heartbeat, well within this.


def pause(run: StoredRun, reason: str = "Paused on request.") -> StoredRun:
    """Starts no more calls. A run that has stopped already stays as it is."""
    with run.database.write() as tx:
        runs.stop(tx, run.id, runs.RunState.PAUSED, reason)
    return run.afresh()


def cancel(run: StoredRun) -> StoredRun:
    """Ends the run, stops its calls in flight, and cancels what waits at a provider."""
    from worker.engine.collecting.recall import recall  # It loads HTTP, which would slow every start.

    if run.state is runs.RunState.DONE:
        raise UserError(f"Run {run.id} is done, so there is nothing to cancel.")
    with run.database.write() as tx:
        runs.cancel(tx, run.id)
    deadline = time.monotonic() + CANCEL_SECONDS
    for _ in follow(run):
        if time.monotonic() > deadline:
            break
    recall(run.database, Settings.load(), run.id, environment(), CANCEL_SECONDS)
    return run.afresh()
