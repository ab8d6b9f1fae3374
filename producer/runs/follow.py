"""Follows a run until it stops."""

import time
from collections.abc import Iterator

from models.store import lists, queue, remote_files, runs
from models.store.database import DatabaseDown, Tx
from models.store.stored_run import StoredRun

POLL_SECONDS = 0.05
HELD_SECONDS = 60  # Another producer's resume holds a run for a moment; that is no stop.


def _list_is_closing(tx: Tx, parent: str | None) -> bool:
    """Whether a run was its list's last member to stop. The list itself ends a moment later."""
    return parent is not None and runs.get(tx, parent).state == "running" and lists.share(tx, parent) is None


def follow(run: StoredRun) -> Iterator[StoredRun | DatabaseDown]:
    """The run at each poll, or the outage that hides it, until it has stopped with no call in flight.

    Its last files at a provider get a moment to be deleted, since the command's end may be its worker's too.
    """
    database = run.database
    while True:
        try:
            database.check_in_place()
            with database.read() as tx:
                run = StoredRun(database, runs.get(tx, run.id))
                held = run.reason == runs.HELD and tx.now - (run.row.stopped_at or 0) < HELD_SECONDS
                going = run.state is runs.RunState.RUNNING or held or _list_is_closing(tx, run.row.parent)
                if not (going or queue.in_flight(tx, run.id) or remote_files.any_fresh(tx, run.id)):
                    return
        except DatabaseDown as outage:
            yield outage
        else:
            yield run
        time.sleep(POLL_SECONDS)
