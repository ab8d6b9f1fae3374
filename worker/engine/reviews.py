"""The review job: reads a run's closed lanes, then opens the next ones or ends the run."""

import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import islice

from models.jobs import Finished
from models.store import documents, lanes, queue, runs
from models.store.database import DatabaseDown, Tx
from models.store.rows import JobRow
from models.store.stored_run import StoredRun
from worker.engine.advance import advance_lanes, explain, finish_jobs
from worker.engine.plans import Plans
from worker.planning.contract import Conclusion, Lane

LANES_PER_TRANSACTION = 256  # A large sweep starts calling at once, and never keeps heartbeats waiting.
# After a batch, the calls that it made possible get this many times as long to themselves.
REST_FACTOR, MAX_REST_SECONDS = 3, 1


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

    def _consult(self) -> Conclusion | None:
        with self.run.database.read() as tx:
            plan = self.plans.of(tx, self.run.row)
            # Open after a crash between two batches, or after `producer retry`.
            lanes_open = lanes.any_open(tx, self.run.id)
        step = plan.planner.review(self.run)
        if isinstance(step, Conclusion):
            return None if lanes_open else step
        if not self._open(step) and not lanes_open:
            raise RuntimeError("the planner neither opened a lane nor ended the run")
        return None

    def _open(self, wanted: Iterable[Lane]) -> bool:
        """Returns False only if every lane was there already. A run that stops leaves the rest for later."""
        listed, any_fresh = ((lane.key, lane.stamp, lane.brief) for lane in wanted), False
        while batch := list(islice(listed, LANES_PER_TRANSACTION)):
            with self.run.database.write() as tx:
                began = time.monotonic()
                if not self._current(tx):
                    return True
                fresh = lanes.open_lanes(tx, self.run.id, batch)
                advance_lanes(tx, self.plans, fresh)
                self.top_up(tx)
                if runs.get(tx, self.run.id).state != runs.RunState.RUNNING:
                    return True
            any_fresh |= bool(fresh)
            if len(batch) == LANES_PER_TRANSACTION:
                time.sleep(min(REST_FACTOR * (time.monotonic() - began), MAX_REST_SECONDS))
        return any_fresh

    def _conclude(self, tx: Tx, conclusion: Conclusion) -> None:
        if runs.stop(tx, self.run.id, runs.RunState(conclusion.state), conclusion.reason, conclusion.outcome):
            documents.store(tx, self.run.id, "result", conclusion.result)
