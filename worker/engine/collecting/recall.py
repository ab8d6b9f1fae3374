"""Cancels what a cancelled run has at its providers, and books what had finished. It needs no worker."""

import secrets
import threading
import time
from collections.abc import Mapping

from models.config.settings import Settings
from models.store import fleet, lists, queue, runs, submissions
from models.store.database import Database
from models.store.writer import Writer
from worker.engine.abilities import Abilities
from worker.engine.claims import adopt
from worker.engine.collecting.collector import BUSY_SECONDS, Collector
from worker.engine.collecting.errand import Post
from worker.engine.collecting.responses import Created, leave_with_provider
from worker.engine.heartbeat import BEAT_SECONDS
from worker.engine.plans import Plans

SILENT_SECONDS = 3 * BEAT_SECONDS


def recall(
    database: Database, settings: Settings, run_id: str, environment: Mapping[str, str], seconds: float
) -> None:
    """Recalls a run's submissions, waiting `seconds` for the providers. The rest can be recalled again."""
    abilities = Abilities(environment, {})
    abilities.lend(lists.root(run_id), {})
    post = Post(f"producer-{secrets.token_hex(3)}", database, Writer(database), Plans(), settings, abilities)
    woken = threading.Event()
    collector = Collector(post, woken.set)
    _enclose_older(post, run_id)
    deadline = time.monotonic() + seconds
    while True:
        woken.clear()
        _take_over(post, collector, run_id)
        collector.start_errands()
        with database.read() as tx:
            pressing = submissions.any_pressing(tx, run_id=run_id)
            untold = submissions.any_uncancelled(tx, post.worker)
        if not (untold or (pressing and time.monotonic() < deadline)):
            break
        woken.wait(BUSY_SECONDS)
    collector.end()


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
        heard = {
            worker.id
            for worker in fleet.live(tx)
            if worker.slots and tx.now - worker.seen_at < SILENT_SECONDS
        }
        for holding in submissions.holdings(tx):
            if run_id not in lists.payers(holding.run_id) or holding.worker in (*heard, post.worker):
                continue
            if collector.can_serve(tx, holding):
                submissions.hand_over(tx, holding, post.worker)
            elif post.plans.of(tx, runs.get(tx, holding.run_id)).simulated:
                submissions.abandon(tx, holding.run_id, "The simulator ended before it had answered.")
