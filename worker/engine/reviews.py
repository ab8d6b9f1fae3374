"""The review job: reads a run's closed lanes, then opens the next ones or ends the run."""

import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

from models.jobs import Finished
from models.store import documents, lanes, queue, runs
from models.store.database import DatabaseDown, Tx
from models.store.rows import JobRow
from models.store.stored_run import StoredRun
from worker.engine.advance import advance_lanes, explain, finish_jobs
from worker.engine.plans import Plans
from worker.planning.contract import Amendment, Conclusion, Lane

LANES_PER_TRANSACTION = 256  # A large sweep starts calling at once, and never keeps heartbeats waiting.
BYTES_PER_TRANSACTION = 8_000_000  # Of the lanes' weights.
# After a batch, the calls that it made possible get this many times as long to themselves.
REST_FACTOR, MAX_REST_SECONDS = 3, 1


def _batches(wanted: Iterable[Lane]) -> Iterator[tuple[list[Lane], bool]]:
    """Each batch, and whether it is full."""
    batch, weight = [], 0
    for lane in wanted:
        batch.append(lane)
        if (weight := weight + lane.weight) >= BYTES_PER_TRANSACTION or len(batch) == LANES_PER_TRANSACTION:
            yield batch, True
            batch, weight = [], 0
    if batch:
        yield batch, False


@dataclass(frozen=True)
class RunReview:
    """A planner's look at its whole run. One that an outage cuts short starts again when its lease ends."""

    run: StoredRun
    job: JobRow
    plans: Plans
    top_up: Callable[[Tx], None]

    def hold(self) -> None:
        try:
            conclusion = self._consult()
        except DatabaseDown:
            raise
        except Exception as error:
            conclusion = Conclusion("failed", reason=explain(error))
        with self.run.database.write() as tx:
            if conclusion and self._current(tx):
                self._conclude(tx, conclusion)
            finish_jobs(tx, self.plans, [queue.Ending(self.job.id, self.job.attempt, Finished())])
            self.top_up(tx)

    def _current(self, tx: Tx) -> bool:
        """False once the run is revised or the job claimed anew; another review then follows."""
        return runs.get(tx, self.run.id).revision == self.run.row.revision and queue.holds(tx, self.job)

    def _consult(self) -> Amendment | Conclusion | None:
        with self.run.database.read() as tx:
            plan = self.plans.of(tx, self.run.row)
            # Open after a crash between two batches, or after `producer retry`.
            lanes_open = lanes.any_open(tx, self.run.id)
        step = plan.planner.review(self.run)
        if isinstance(step, Amendment | Conclusion):
            return None if lanes_open else step
        if not self._open(step) and not lanes_open:
            raise RuntimeError("the planner neither opened a lane nor ended the run")
        return None

    def _open(self, wanted: Iterable[Lane]) -> bool:
        """Returns False only if every lane was there already. A run that stops leaves the rest for later."""
        any_fresh = False
        for batch, full in _batches(wanted):
            with self.run.database.write() as tx:
                began = time.monotonic()
                if not self._current(tx):
                    return True
                fresh = lanes.open_lanes(
                    tx, self.run.id, [(each.key, each.stamp, each.brief) for each in batch]
                )
                advance_lanes(tx, self.plans, fresh)
                self.top_up(tx)
                if runs.get(tx, self.run.id).state != runs.RunState.RUNNING:
                    return True
            any_fresh |= bool(fresh)
            if full:
                time.sleep(min(REST_FACTOR * (time.monotonic() - began), MAX_REST_SECONDS))
        return any_fresh

    def _conclude(self, tx: Tx, conclusion: Amendment | Conclusion) -> None:
        if isinstance(conclusion, Amendment):
            runs.revise(
                tx, self.run.id, runs.spec(tx, self.run.id).model_copy(update={"params": conclusion.params})
            )
        elif runs.stop(
            tx, self.run.id, runs.RunState(conclusion.state), conclusion.reason, conclusion.outcome
        ):
            documents.store(tx, self.run.id, "result", conclusion.result)
