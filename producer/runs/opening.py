"""Finds stored runs. Those of an embedded stack that was killed are paused first, so none seems to run."""

from contextlib import suppress

from models.errors import UserError
from models.store import fleet, runs, starters
from models.store.database import Database
from models.store.read_only import ReadOnlyDatabase
from models.store.schema import open_database
from models.store.stored_run import StoredRun
from producer.context import Context
from producer.stack.home import Home
from worker.engine.reaper import recover_stack


def open_run(context: Context, name: str | None) -> StoredRun:
    """The run with that id or unique prefix, else the latest."""
    run = StoredRun.find(open_runs(context), name)
    run.check_not_deleted()
    return run


def open_own_run(context: Context, name: str | None) -> StoredRun:
    """The run that a command is to change: the named one, else the latest that this user started here."""
    if name:
        return open_run(context, name)
    database = open_runs(context)
    with database.read() as tx:
        if own := starters.own_runs(tx, database, context.settings):
            return StoredRun(database, own[0])
        latest = runs.find(tx, None)
    raise UserError(
        "No run is on record as started by you in this folder, so none was changed. Name the one that you "
        f"mean: `producer runs` lists them, and the latest is {latest.id}."
    )


def open_runs(context: Context) -> Database:
    database = open_database(context.settings, create=False)
    recover_dead_stack(context, database)
    return database


def recover_dead_stack(context: Context, database: Database) -> None:
    if isinstance(database, ReadOnlyDatabase):
        return
    home = Home.of(context.settings)
    with database.read() as tx:
        in_use = fleet.members(tx, home.name) or any(run.stack == home.name for run in runs.running(tx))
    with suppress(OSError):  # The stack's folder may be another user's, or on a read-only disk.
        if in_use and (lock := home.lock()):
            with lock, database.write() as tx:
                recover_stack(tx, home.name)
