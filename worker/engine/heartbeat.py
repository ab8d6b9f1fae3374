"""Renews this worker's leases, says what it can do, and brings back cancellations."""

import logging
from dataclasses import dataclass

from models import fleet, queue, runs, schema
from models.database import Database
from worker.engine.abilities import Abilities
from worker.engine.flights import Flights
from worker.engine.plans import Plans
from worker.stop import CANCELLED

log = logging.getLogger(__name__)

BEAT_SECONDS = 1.0  # Also how long a cancel takes to reach a worker.
SURVEY_SECONDS = 0.2  # How long a new run takes to reach it. A survey only reads, so it takes no turn.


@dataclass
class Heartbeat:
    worker: str
    stack: str | None
    slots: int  # Set to zero to be offered no more jobs.
    lease: float
    database: Database
    flights: Flights
    needs_met: frozenset[str] = frozenset()

    def beat(self) -> float:
        flights = self.flights.now()
        with self.database.write() as tx:
            if self.slots and (problem := schema.mismatch(schema.stamped(tx))):
                log.error("%s This worker takes no more jobs.", problem)
                self.slots = 0
            fleet.announce(
                tx,
                self.worker,
                stack=self.stack,
                slots=self.slots,
                abilities=self.needs_met,
                receiving={f.job_id: attempt.received for f in flights if (attempt := f.attempt)},
                seconds=self.lease,
            )
            queue.renew(tx, self.worker, [flight.job_id for flight in flights], self.lease)
            run_of = runs.by_id(tx, {flight.run_id for flight in flights})
        for flight in flights:
            if run_of[flight.run_id].state == runs.State.CANCELLED:
                flight.stop.fire(CANCELLED)
        return min(BEAT_SECONDS, self.lease / 10)

    def survey(self, plans: Plans, abilities: Abilities) -> float:
        """Finds which needs of the active runs this worker meets. A probe can be slow, so no beat waits."""
        with self.database.read() as tx:
            active = plans.readable(tx, runs.running(tx)) if self.slots else {}
        needs = {
            (run, need) for run, plan in active.items() for channel in plan.channels for need in channel.needs
        }
        met = frozenset(need for run, need in needs if abilities.meets(run, need))
        if met != self.needs_met:
            self.needs_met = met
            self.beat()
        return SURVEY_SECONDS
