"""Deletes stopped runs: their texts and their folders, but never their ledger rows."""

import shutil
import time
from collections.abc import Sequence

from models.errors import UserError
from models.store import deletion, queue, remote_files, runs, submissions
from models.store.database import Database
from models.store.stored_run import StoredRun
from producer.context import Context
from producer.runs import control

DAY_SECONDS = 86_400


def _at_work(run: StoredRun) -> bool:
    with run.database.read() as tx:
        return run.state is runs.RunState.RUNNING or bool(queue.in_flight(tx, run.id))


def choose(database: Database, names: Sequence[str], older_than_days: float | None) -> list[StoredRun]:
    """The named runs, or with no names all that have stopped; of those, the ones that stopped so long ago."""
    if names:
        found = list({run.id: run for run in (StoredRun.find(database, name) for name in names)}.values())
        if member := next((run for run in found if run.row.parent), None):
            raise UserError(f"Run {member.id} belongs to a list. Delete {member.row.parent}, with all of it.")
        if busy := next(filter(_at_work, found), None):
            raise UserError(f"Run {busy.id} is still at work. Stop it with `producer cancel {busy.id}`.")
    else:
        with database.read() as tx:
            found = [StoredRun(database, row) for row in runs.newest_first(tx)]
        found = [run for run in found if not _at_work(run)]
    if older_than_days is None:
        return found
    limit = time.time() - older_than_days * DAY_SECONDS
    return [run for run in found if (run.row.stopped_at or run.row.created_at) <= limit]


def delete(context: Context, run: StoredRun) -> None:
    """Deletes a run. One that could go on is cancelled first, which settles what waits at a provider."""
    if _at_work(run := run.afresh()):
        raise UserError(f"Run {run.id} has been resumed meanwhile, so it is not deleted.")
    with run.database.read() as tx:
        at_provider = submissions.any_of(tx, run.id) or remote_files.accounts(tx, run.id)
    if at_provider or (run.state is not runs.RunState.DONE and not run.row.deleted_at):
        control.wind_up(run, deleting=True)
    for each in (*run.members(), run):  # The list is last, since it holds the texts of its members.
        if not each.row.deleted_at:
            deletion.delete_texts(run.database, each.id)
        if (folder := context.folder(each.id)).exists():
            shutil.rmtree(folder)
