"""The duty that sends batches, and collects whatever waits at a provider."""

import threading
import time
from collections.abc import Callable

from models.delivery import WINDOWS, Delivery
from models.store import fleet, lists, runs, submissions
from models.store.database import Tx
from models.store.rows import RunRow
from models.store.submissions import Holding, Stage, Submission
from worker.engine.collecting.batches import BatchErrand
from worker.engine.collecting.errand import Errand, Post
from worker.engine.collecting.responses import ResponseErrand
from worker.engine.plans import model_channel
from worker.stop import INTERRUPTED

IDLE_SECONDS, BUSY_SECONDS = 0.5, 0.1
AT_ONCE = {Delivery.BATCH: 3}  # Errands, by delivery. A batch that is being sent is held in memory.
RESPONSES_AT_ONCE = 16
# After each look that finds a completion window still open. It keeps a worker idle however many there are.
REST_SECONDS = 0.25
FAREWELL_SECONDS = 10


class Collector:
    """Runs a worker's errands. `wake` is called when one ends, and so makes room for the next."""

    def __init__(self, post: Post, wake: Callable[[], None]) -> None:
        self._post, self._wake = post, wake
        self._errands: dict[str, tuple[Errand, threading.Thread]] = {}  # By submission.
        self._rest_until = 0.0
        self._surveyed: tuple[float, object] = (0, None)  # When, and which revisions of runs were running.

    def step(self) -> float:
        """Takes over orphans and starts what is due. Returns the seconds until the next step."""
        with self._post.database.read() as tx:
            if not (self._errands or submissions.exist(tx)):
                return IDLE_SECONDS
        self._take_over_orphans()
        return BUSY_SECONDS if self.start_errands() else IDLE_SECONDS

    def _take_over_orphans(self) -> None:
        post, (last, before) = self._post, self._surveyed
        with post.database.read() as tx:
            active = {(run.id, run.revision) for run in runs.running(tx)}
            if active == before and time.monotonic() - last < post.settings.lease_seconds / 6:
                return
            self._surveyed = time.monotonic(), active
            orphans = [each for each in self._orphans(tx) if self.can_serve(tx, each)]
        if orphans:
            with post.database.write() as tx:
                for holding in set(orphans) & set(self._orphans(tx)):
                    submissions.hand_over(tx, holding, post.worker)

    def _orphans(self, tx: Tx) -> list[Holding]:
        alive = {worker.id for worker in fleet.live(tx)} | {self._post.worker}
        return [holding for holding in submissions.holdings(tx) if holding.worker not in alive]

    def can_serve(self, tx: Tx, holding: Holding) -> bool:
        """Whether this worker can collect a holding. A stack's run needs keys that its own producer lent."""
        post, run = self._post, runs.get(tx, holding.run_id)
        root = lists.root(run)
        if (run.stack and not post.abilities.has_borrowed(root)) or not post.plans.readable(tx, [run])[0]:
            return False
        model = submissions.model_of(tx, run.id, holding.model)
        # A stack has no other worker to wait for, so it takes what it lacks the key for, and pauses the run.
        alone = bool(run.stack) and run.state == runs.RunState.RUNNING
        able = alone or all(post.abilities.meets(root, need) for need in model_channel(model).needs)
        return able and post.worker not in fleet.set_aside_for(tx, run, model.alias)

    def start_errands(self) -> bool:
        """Starts the errands that are due, and returns whether more are likely to be in a moment."""
        self._tidy()
        with self._post.database.read() as tx:
            due = [submission for delivery in Delivery for submission in self._due(tx, delivery)]
            run_of = runs.by_id(tx, {submission.run_id for submission in due}) if due else {}
            soon = submissions.any_due_soon(tx, self._post.worker, IDLE_SECONDS)
        for submission in due:
            self._start(submission, run_of[submission.run_id], tx.now)
        return soon

    def _tidy(self) -> None:
        now = time.monotonic()
        for name, (errand, _) in list(self._errands.items()):
            if errand.over:
                del self._errands[name]
                if errand.fruitless and errand.submission.delivery in WINDOWS:
                    self._rest_until = max(self._rest_until, now) + REST_SECONDS
            elif now > errand.deadline:
                errand.stop.fire("the provider did not answer in time")

    def _due(self, tx: Tx, delivery: Delivery) -> list[Submission]:
        busy = sum(errand.submission.delivery is delivery for errand, _ in self._errands.values())
        most = AT_ONCE.get(delivery, RESPONSES_AT_ONCE)
        if busy >= most or (delivery in WINDOWS and time.monotonic() < self._rest_until):
            return []
        due = submissions.due(tx, self._post.worker, delivery, most)
        return [submission for submission in due if submission.id not in self._errands][: most - busy]

    def _start(self, submission: Submission, run: RunRow, now: float) -> None:
        kind = BatchErrand if submission.delivery is Delivery.BATCH else ResponseErrand
        errand = kind(self._post, submission, run, now)
        thread = threading.Thread(target=self._do, args=(errand,), name="errand", daemon=True)
        thread.start()
        self._errands[submission.id] = errand, thread

    def _do(self, errand: Errand) -> None:
        try:
            errand.do()
        finally:
            errand.over = True
            self._wake()

    def end(self) -> None:
        """Stops all errands. A batch on its way gets a moment to come back with its id."""
        deadline = time.monotonic() + FAREWELL_SECONDS
        for errand, _ in self._errands.values():
            if errand.submission.stage is not Stage.SENDING:
                errand.stop.fire(INTERRUPTED)
        for _, thread in self._errands.values():
            thread.join(max(0, deadline - time.monotonic()))
