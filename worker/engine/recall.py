"""Cancels background responses that no worker is polling, such as those of a worker that was killed."""

from collections.abc import Mapping

from models.store import ledger, queue, runs
from models.store.database import Database
from models.store.ledger import Settlement
from worker import providers
from worker.engine.claims import adopt
from worker.engine.plans import Plans
from worker.providers.base import Attempt, CallFailed
from worker.stop import CANCELLED


def recall(database: Database, run_id: str, environment: Mapping[str, str]) -> None:
    """For a cancelled run. A call that cannot be reached from here stays unsettled."""
    with database.read() as tx:
        plan = Plans().of(tx, runs.get(tx, run_id))
        claims = [adopt(tx, job, plan) for job in queue.cancelled_after_paying(tx, run_id)]
    for claim in claims:
        if not (entry := claim.entry) or not claim.handle:
            continue
        if any(name and name not in environment for name in (entry.model.key_env, entry.model.base_url_env)):
            continue
        attempt = Attempt(entry.model, entry.call.request, environment, handle=claim.handle)
        attempt.stop.fire(CANCELLED)
        try:
            settlement = Settlement(entry, providers.call(attempt))
        except CallFailed as error:
            settlement = Settlement(entry, error.partial, str(error))
        with database.write() as tx:
            ledger.settle(tx, [settlement])
