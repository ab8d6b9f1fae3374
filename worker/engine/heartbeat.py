"""Renews this worker's leases, says what it can do, and brings back cancellations."""

from collections.abc import Callable
from dataclasses import dataclass

from models.store import fleet, lists, queue, runs, schema, sqlite_file
from models.store.database import Database, DatabaseGone, Tx
from worker.engine.abilities import Abilities
from worker.engine.capacity import Capacity
from worker.engine.plans import CORES_ABILITY, Plans
from worker.engine.running import RunningJobs
from worker.stop import CANCELLED
from worker.tools.sandbox.cores import CORES

BEAT_SECONDS = 1.0  # Also how long a cancel takes to reach a worker.
SURVEY_SECONDS = 0.2  # How long a new run takes to reach it. A survey only reads, so it takes no turn.


@dataclass
class Heartbeat:
    worker: str
    stack: str | None
    capacity: Capacity
    lease: float
    database: Database
    running_jobs: RunningJobs
    broker_error: Callable[[], str | None]
    needs_met: frozenset[str] = frozenset()

    def check_storage(self) -> None:
        """Stops the worker from taking jobs whose replies it could not store."""
        try:
            self.database.check_in_place()
        except DatabaseGone as gone:
            self.capacity.restrict("database", 0, str(gone))
        if self.database.file and (full := sqlite_file.lack_of_room(self.database.file)):
            self.capacity.restrict("disk", 0, full, 2 * BEAT_SECONDS)

    def renew(self, tx: Tx) -> None:
        queue.renew(tx, self.worker, [running.job_id for running in self.running_jobs.now()], self.lease)

    def beat(self) -> float:
        self.check_storage()
        with self.database.write() as tx:
            if problem := schema.mismatch(schema.stamped(tx)):
                self.capacity.restrict("schema", 0, problem)
            running_jobs, (slots, slots_reason) = self.running_jobs.now(), self.capacity.now()
            fleet.announce(
                tx,
                self.worker,
                stack=self.stack,
                slots=slots,
                slots_reason=slots_reason,
                broker_error=self.broker_error(),
                abilities=self.needs_met | {f"{CORES_ABILITY}{CORES}"},
                receiving={f.job_id: attempt.received for f in running_jobs if (attempt := f.attempt)},
                seconds=self.lease,
            )
            self.renew(tx)
            run_of = runs.by_id(tx, {running.run_id for running in running_jobs if running.run_id})
        cancelled = {run.id for run in run_of.values() if run.state == runs.RunState.CANCELLED}
        for running in running_jobs:
            if running.run_id in cancelled:
                running.stop.fire(CANCELLED)
        return min(BEAT_SECONDS, self.lease / 10)

    def survey(self, plans: Plans, abilities: Abilities, on_change: Callable[[], None]) -> float:
        """Finds which needs of the active runs this worker meets. That can be slow, so no beat waits."""
        with self.database.read() as tx:
            running, _ = lists.with_members(tx, runs.running(tx) if self.capacity.slots else [])
            active = {run.id: run for run in running}
            readable, faults = plans.readable(tx, active.values())
        for run_id, fault in faults.items():
            with self.database.write() as tx:
                fleet.set_aside(
                    tx, fleet.SetAside(self.worker, run_id, active[run_id].revision, None, fault, tx.now)
                )
        needs = {
            (plan.root, need)
            for plan in readable.values()
            for channel in plan.channels
            for need in channel.needs
        }
        met = frozenset(need for root, need in needs if abilities.meets(root, need))
        if met != self.needs_met:
            self.needs_met = met
            self.beat()
            on_change()
        return SURVEY_SECONDS
