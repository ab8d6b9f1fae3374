"""Stores a run whose work was done elsewhere. It needs no worker, and has no money to spend."""

from collections.abc import Iterable, Iterator
from decimal import Decimal

from models.billing.terms import Terms
from models.store import documents, imports, runs, starters
from models.store.imports import ImportedLane
from models.store.schema import open_database
from models.store.stored_run import StoredRun
from producer.context import Context
from producer.kinds.contract import Imported
from producer.text.terminal import plain

UNFINISHED = "The import has not finished. If it was stopped, delete this run and import again."
BYTES_PER_WRITE = 4_000_000  # So that workers which share the database never wait long.


def _in_writes(lanes: Iterable[ImportedLane]) -> Iterator[list[ImportedLane]]:
    held, size = [], 0
    for lane in lanes:
        held.append(lane)
        size += imports.weight(lane.replies.values())
        if size >= BYTES_PER_WRITE:
            yield held
            held, size = [], 0
    yield held


def store_import(context: Context, imported: Imported, name: str | None) -> StoredRun:
    run_id, database = runs.new_id(), open_database(context.settings)
    defaults = context.config.defaults.model_dump(exclude={"model"})
    defaults["budget"] = Decimal(0)
    terms = Terms(**defaults, reserve=Decimal(0), winds_down=False, detached=False, stack=None)
    with database.write() as tx:
        runs.insert(tx, run_id, plain(name or imported.title), imported.spec, terms, imported.simulated)
        starters.record(tx, database, run_id)
        runs.stop(tx, run_id, runs.RunState.CANCELLED, UNFINISHED)
        documents.store_items(tx, run_id, imported.items)
    for lanes in _in_writes(imported.lanes):
        with database.write() as tx:
            imports.add_lanes(tx, run_id, lanes)
    with database.write() as tx:
        for title, body in imported.documents().items():
            documents.store(tx, run_id, title, body)
        imports.finish(tx, run_id)
    return StoredRun.load(database, run_id)
