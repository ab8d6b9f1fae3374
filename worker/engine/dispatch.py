"""Hands jobs to workers, and takes back those that went astray.

A job is queued for one worker that can do it and has a slot free, so nothing waits in Redis. Whoever
frees a slot tops the fleet up in the same transaction. One elected dispatcher covers what only time changes.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Protocol

from models.config.settings import Settings
from models.jobs import JobState
from models.store import fleet, queue, runs, throttles
from models.store.database import Database, Tx
from models.store.rows import FleetRow, JobRow
from worker.engine.admission import Admission
from worker.engine.advance import fail_job
from worker.engine.funds import lost_to_failures
from worker.engine.plans import Plans
from worker.engine.reaper import reap
from worker.planning.contract import UNAFFORDABLE

TICK_SECONDS = 0.1
STANDBY_SECONDS = 1.0
TIMEOUTS_AFTER_MISS = 3  # How much longer a worker gets to claim, once a job has failed to reach it.


class Transport(Protocol):
    """What carries queued jobs to their workers."""

    error: str | None  # Why the last one did not go out.

    def publish(self, worker: str, jobs: Sequence[JobRow]) -> None:
        """Sends jobs to a worker. It must not block, and may lose them."""


@dataclass(eq=False)
class Dispatcher:
    """This worker's part in handing out jobs. Every worker has one, and one of them leads."""

    worker: str
    database: Database
    plans: Plans
    settings: Settings
    transport: Transport
    renew: Callable[[Tx], None]  # The leases of this worker's own jobs.
    _topped_up_at: float = 0

    @property
    def _timeout(self) -> float:
        """How long a queued job may take to be claimed, and a dispatcher may stay silent."""
        return self.settings.lease_seconds / 6

    def top_up(self, tx: Tx) -> None:
        self._topped_up_at = tx.now
        admission = Admission(tx, self.plans, self.settings)
        for worker, jobs in admission.assigned.items():
            # A worker that is merely behind must not be buried under second copies.
            timeout = self._timeout * (TIMEOUTS_AFTER_MISS if worker in admission.doubtful else 1)
            queue.assign(tx, worker, [job.id for job in jobs], admission.probes, timeout)
            tx.after_commit.append(partial(self.transport.publish, worker, jobs))
        queue.raise_reservations(tx, admission.raised)
        throttles.save(tx, admission.paced.values())
        for run_id, reason in admission.unserved.items():
            runs.stop(tx, run_id, runs.RunState.PAUSED, reason)
        for run, shortfalls in admission.out_of_budget():
            if outage := lost_to_failures(tx, run, shortfalls[0]):
                runs.stop(tx, run.id, runs.RunState.PAUSED, outage)
            elif unbounded := next((each for each in shortfalls if each.unbounded), None):
                runs.stop(tx, run.id, runs.RunState.PAUSED, unbounded.reason)
            elif run.winds_down:
                for shortfall in shortfalls:
                    fail_job(tx, self.plans, shortfall.job, UNAFFORDABLE)
            else:
                runs.stop(tx, run.id, runs.RunState.PAUSED, shortfalls[0].reason)

    def tick(self) -> float:
        """Keeps house and tops the fleet up, if either is due. Returns the seconds until the next tick."""
        with self.database.read() as tx:
            leader = fleet.dispatcher(tx)
            if not self._may_lead(tx, leader):
                # A leader admits no job of a run that it cannot read, so the others must.
                if not fleet.any_unreadable(tx):
                    return min(STANDBY_SECONDS, self._timeout)
            elif self._just_topped_up(tx) and self._just_kept_house(tx, leader):
                return TICK_SECONDS
        with self.database.write() as tx:
            leader = fleet.dispatcher(tx)
            if self._may_lead(tx, leader) and not self._just_kept_house(tx, leader):
                self._keep_house(tx, leader)
            if not self._just_topped_up(tx):
                self.top_up(tx)
        return TICK_SECONDS

    def _just_topped_up(self, tx: Tx) -> bool:
        return 0 <= tx.now - self._topped_up_at < TICK_SECONDS

    def _just_kept_house(self, tx: Tx, leader: FleetRow) -> bool:
        return leader.dispatcher == self.worker and tx.now - leader.dispatched_at < self._timeout / 5

    def _may_lead(self, tx: Tx, leader: FleetRow) -> bool:
        return leader.dispatcher in (None, self.worker) or tx.now - leader.dispatched_at > self._timeout

    def _keep_house(self, tx: Tx, leader: FleetRow) -> None:
        """Takes back the jobs that never reached their worker, and those whose worker has died."""
        lease = self.settings.lease_seconds
        silence = tx.now - leader.dispatched_at
        # So long a silence may be a database outage, through which nobody could renew a lease.
        reap_after = tx.now + lease if silence > lease / 2 else leader.reap_after
        fleet.lead(tx, self.worker, reap_after)
        undelivered = queue.overdue(tx, JobState.QUEUED)
        for job in undelivered:
            queue.put_back(tx, job)
        fleet.missed(tx, {job.worker for job in undelivered if job.worker})
        if tx.now >= reap_after:
            self.renew(tx)  # Its heartbeat may be waiting for this very turn.
            reap(tx, self.plans, queue.overdue(tx, JobState.RUNNING), lease)
            fleet.forget_dead(tx)
