"""Cancels what a cancelled run has at its providers, and books what had finished. It needs no worker."""

import secrets
import threading
import time
from collections.abc import Mapping

from models.config.settings import Settings
from models.store import fleet, lists, queue, runs, submissions
from models.store.database import Database, Tx
from models.store.writer import Writer
from worker.engine.abilities import Abilities
from worker.engine.claims import adopt
from worker.engine.collecting.cleaner import Cleaner
from worker.engine.collecting.collector import BUSY_SECONDS, Collector
from worker.engine.collecting.errand import MIN_LOOKS, Post
from worker.engine.collecting.responses import Created, leave_with_provider
from worker.engine.heartbeat import BEAT_SECONDS
from worker.engine.plans import Plans

SILENT_SECONDS = 3 * BEAT_SECONDS


def recall(
    database: Database, settings: Settings, run_id: str, environment: Mapping[str, str], seconds: float
) -> None:
    """Recalls a run's submissions and deletes its remote files, waiting `seconds` for each of the two.

    The rest can be recalled again.
    """
    abilities = Abilities(environment, {})
    with database.read() as tx:
        abilities.lend(lists.load_root(tx, run_id), {})
    post = Post(f"producer-{secrets.token_hex(3)}", database, Writer(database), Plans(), settings, abilities)
    _enclose_older(post, run_id)
    _collect(post, run_id, time.monotonic() + seconds)
    cleaner, deadline = Cleaner(post, run_id), time.monotonic() + seconds
    while cleaner.busy and time.monotonic() < deadline:
        time.sleep(min(cleaner.step(), BUSY_SECONDS))


def _collect(post: Post, run_id: str, deadline: float) -> None:
    woken = threading.Event()
    collector = Collector(post, woken.set)
    while True:
        woken.clear()
        _take_over(post, collector, run_id)
        collector.start_errands()
        with post.database.read() as tx:
            in_time = time.monotonic() < deadline
            untold = submissions.any_uncancelled(tx, post.worker, MIN_LOOKS if in_time else 1)
            attended = bool(heard_from(tx)) or submissions.any_pressing(tx, worker=post.worker)
            pressing = in_time and attended and submissions.any_pressing(tx, run_id=run_id)
        if not (untold or pressing):
            break
        woken.wait(BUSY_SECONDS)
    collector.end()


def heard_from(tx: Tx) -> set[str]:
    """The workers that are at work now."""
    return {one.id for one in fleet.live(tx) if one.slots and tx.now - one.seen_at < SILENT_SECONDS}


def _enclose_older(post: Post, run_id: str) -> None:
    with post.database.write() as tx:
        plan = post.plans.of(tx, runs.get(tx, run_id))
        claims = [adopt(tx, job, plan) for job in queue.cancelled_with_handle(tx, run_id)]
        leave_with_provider(
            tx, [Created(c.job, c.entry, c.handle, post.worker) for c in claims if c.entry and c.handle]
        )


def _take_over(post: Post, collector: Collector, run_id: str) -> None:
    """Takes the run's submissions from silent workers. Any other can wait for longer than we do."""
    with post.database.write() as tx:
        heard = heard_from(tx)
        ours = {run_id, *(member.id for member in lists.members(tx, run_id))}
        for holding in submissions.holdings(tx):
            if holding.run_id not in ours or holding.worker in (*heard, post.worker):
                continue
            if collector.can_serve(tx, holding):
                submissions.hand_over(tx, holding, post.worker)
            elif post.plans.of(tx, runs.get(tx, holding.run_id)).simulated:
                submissions.abandon(tx, holding.run_id, "The simulator ended before it had answered.")
