"""The duty that sends batches, and collects whatever waits at a provider."""

import threading
import time
from collections.abc import Callable

from models.delivery import WINDOWS, Delivery
from models.store import fleet, lists, runs, submissions
from models.store.database import Tx
from models.store.rows import RunRow
from models.store.submissions import Holding, Stage, Submission
from worker.engine.collecting.batches import BatchStep
from worker.engine.collecting.context import WorkerContext
from worker.engine.collecting.responses import ResponseStep
from worker.engine.collecting.step import SubmissionStep
from worker.engine.plans import model_channel
from worker.stop import INTERRUPTED

IDLE_SECONDS, BUSY_SECONDS = 0.5, 0.1
AT_ONCE = {Delivery.BATCH: 3}  # Steps, by delivery. A batch that is being sent is held in memory.
RESPONSES_AT_ONCE = 16
# After each poll that finds a completion window still open. It keeps a worker idle however many there are.
REST_SECONDS = 0.25
SHUTDOWN_SECONDS = 10


class Collector:
    """Runs the steps of a worker's submissions. It calls `wake` when one ends and makes room for another."""

    def __init__(self, context: WorkerContext, wake: Callable[[], None]) -> None:
        self._context, self._wake = context, wake
        self._steps: dict[str, tuple[SubmissionStep, threading.Thread]] = {}  # By submission.
        self._rest_until = 0.0
        self._surveyed: tuple[float, object] = (0, None)  # When, and which revisions of runs were running.

    def step(self) -> float:
        """Takes over orphans and starts what is due. Returns the seconds until the next step."""
        with self._context.database.read() as tx:
            if not (self._steps or submissions.exist(tx)):
                return IDLE_SECONDS
        self._take_over_orphans()
        return BUSY_SECONDS if self.start_steps() else IDLE_SECONDS

    def _take_over_orphans(self) -> None:
        context, (last, before) = self._context, self._surveyed
        with context.database.read() as tx:
            active = {(run.id, run.revision) for run in runs.running(tx)}
            if active == before and time.monotonic() - last < context.settings.lease_seconds / 6:
                return
            self._surveyed = time.monotonic(), active
            orphans = [each for each in self._orphans(tx) if self.can_serve(tx, each)]
        if orphans:
            with context.database.write() as tx:
                for holding in set(orphans) & set(self._orphans(tx)):
                    submissions.hand_over(tx, holding, context.worker)

    def _orphans(self, tx: Tx) -> list[Holding]:
        alive = {worker.id for worker in fleet.live(tx)} | {self._context.worker}
        return [holding for holding in submissions.holdings(tx) if holding.worker not in alive]

    def can_serve(self, tx: Tx, holding: Holding) -> bool:
        """Whether this worker can collect a holding. A stack's run needs keys that its own producer lent."""
        context, run = self._context, runs.get(tx, holding.run_id)
        root = lists.root(run)
        if (run.stack and not context.abilities.has_borrowed(root)) or not context.plans.readable(tx, [run])[
            0
        ]:
            return False
        model = submissions.model_of(tx, run.id, holding.model)
        # A stack has no other worker to wait for, so it takes what it lacks the key for, and pauses the run.
        alone = bool(run.stack) and run.state == runs.RunState.RUNNING
        able = alone or all(context.abilities.meets(root, need) for need in model_channel(model).needs)
        return able and context.worker not in fleet.set_aside_for(tx, run, model.alias)

    def start_steps(self) -> bool:
        """Starts the steps that are due, and returns whether more are likely to be in a moment."""
        self._check_steps()
        with self._context.database.read() as tx:
            due = [submission for delivery in Delivery for submission in self._due(tx, delivery)]
            run_of = runs.by_id(tx, {submission.run_id for submission in due}) if due else {}
            soon = submissions.any_due_soon(tx, self._context.worker, IDLE_SECONDS)
        for submission in due:
            self._start(submission, run_of[submission.run_id], tx.now)
        return soon

    def _check_steps(self) -> None:
        now = time.monotonic()
        for name, (step, _) in list(self._steps.items()):
            if step.finished:
                del self._steps[name]
                if step.no_progress and step.submission.delivery in WINDOWS:
                    self._rest_until = max(self._rest_until, now) + REST_SECONDS
            elif now > step.deadline:
                step.stop.fire("the provider did not answer in time")

    def _due(self, tx: Tx, delivery: Delivery) -> list[Submission]:
        busy = sum(step.submission.delivery is delivery for step, _ in self._steps.values())
        most = AT_ONCE.get(delivery, RESPONSES_AT_ONCE)
        if busy >= most or (delivery in WINDOWS and time.monotonic() < self._rest_until):
            return []
        due = submissions.due(tx, self._context.worker, delivery, most)
        return [submission for submission in due if submission.id not in self._steps][: most - busy]

    def _start(self, submission: Submission, run: RunRow, now: float) -> None:
        kind = BatchStep if submission.delivery is Delivery.BATCH else ResponseStep
        step = kind(self._context, submission, run, now)
        thread = threading.Thread(target=self._execute, args=(step,), name="step", daemon=True)
        thread.start()
        self._steps[submission.id] = step, thread

    def _execute(self, step: SubmissionStep) -> None:
        try:
            step.execute()
        finally:
            step.finished = True
            self._wake()

    def end(self) -> None:
        """Stops all steps. A batch on its way gets a moment to come back with its id."""
        deadline = time.monotonic() + SHUTDOWN_SECONDS
        for step, _ in self._steps.values():
            if step.submission.stage is not Stage.SENDING:
                step.stop.fire(INTERRUPTED)
        for _, thread in self._steps.values():
            thread.join(max(0, deadline - time.monotonic()))
