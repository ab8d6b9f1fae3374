"""Cancels what a cancelled run has at its providers, and books what had finished. It needs no worker."""

import secrets
import threading
import time
from collections.abc import Mapping

from models.config.settings import Settings
from models.store import fleet, lists, runs, submissions
from models.store.database import Database, Tx
from models.store.writer import Writer
from worker.engine.abilities import Abilities
from worker.engine.collecting.cleaner import Cleaner
from worker.engine.collecting.collector import BUSY_SECONDS, Collector
from worker.engine.collecting.context import WorkerContext
from worker.engine.collecting.step import MIN_FAILED_POLLS
from worker.engine.heartbeat import BEAT_SECONDS
from worker.engine.plans import Plans

SILENT_SECONDS = 3 * BEAT_SECONDS


def cancel_submissions(
    database: Database, settings: Settings, run_id: str, environment: Mapping[str, str], seconds: float
) -> None:
    """Cancels a run's submissions and deletes its remote files, waiting `seconds` for each of the two.

    Calling it again takes up what is left.
    """
    abilities = Abilities(environment, {})
    with database.read() as tx:
        abilities.lend(lists.load_root(tx, run_id), {})
    context = WorkerContext(
        f"producer-{secrets.token_hex(3)}", database, Writer(database), Plans(), settings, abilities
    )
    _collect(context, run_id, time.monotonic() + seconds)
    cleaner, deadline = Cleaner(context, run_id), time.monotonic() + seconds
    while cleaner.busy and time.monotonic() < deadline:
        time.sleep(min(cleaner.step(), BUSY_SECONDS))


def _collect(context: WorkerContext, run_id: str, deadline: float) -> None:
    woken = threading.Event()
    collector = Collector(context, woken.set)
    while True:
        woken.clear()
        _take_over(context, collector, run_id)
        collector.start_steps()
        with context.database.read() as tx:
            in_time = time.monotonic() < deadline
            uncancelled = submissions.any_uncancelled(tx, context.worker, MIN_FAILED_POLLS if in_time else 1)
            attended = bool(active_workers(tx)) or submissions.any_pressing(tx, worker=context.worker)
            pressing = in_time and attended and submissions.any_pressing(tx, run_id=run_id)
        if not (uncancelled or pressing):
            break
        woken.wait(BUSY_SECONDS)
    collector.end()


def active_workers(tx: Tx) -> set[str]:
    """The workers that are at work now."""
    return {one.id for one in fleet.live(tx) if one.slots and tx.now - one.seen_at < SILENT_SECONDS}


def _take_over(context: WorkerContext, collector: Collector, run_id: str) -> None:
    """Takes the run's submissions from silent workers. Any other can wait for longer than we do."""
    with context.database.write() as tx:
        active = active_workers(tx)
        ours = {run_id, *(member.id for member in lists.members(tx, run_id))}
        for holding in submissions.holdings(tx):
            if holding.run_id not in ours or holding.worker in (*active, context.worker):
                continue
            if collector.can_serve(tx, holding):
                submissions.hand_over(tx, holding, context.worker)
            elif context.plans.of(tx, runs.get(tx, holding.run_id)).simulated:
                submissions.abandon(tx, holding.run_id, "The simulator ended before it had answered.")
