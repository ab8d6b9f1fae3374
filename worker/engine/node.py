"""One worker's engine: it claims the jobs that arrive, and keeps the duties that run beside them."""

import logging
import secrets
import socket
import time
from collections.abc import Sequence
from contextlib import suppress

from models import fleet, queue
from models.database import Database, Tx
from models.errors import UserError
from models.jobs import MANAGER_CHANNEL
from models.settings import Settings
from models.writer import Writer
from worker.engine.abilities import Abilities
from worker.engine.capacity import Capacity
from worker.engine.claims import Claim, claim_jobs
from worker.engine.dispatch import Dispatcher, Transport
from worker.engine.duties import Duty
from worker.engine.flights import Flights
from worker.engine.heartbeat import Heartbeat
from worker.engine.plans import Plans
from worker.engine.work import JobFailed, Work

log = logging.getLogger(__name__)


class Node:
    def __init__(
        self,
        settings: Settings,
        database: Database,
        abilities: Abilities,
        transport: Transport,
        *,
        slots: int,
        stack: str | None = None,
    ) -> None:
        self.id = f"{socket.gethostname()}-{secrets.token_hex(3)}"
        self.capacity = Capacity(slots)
        self.database = database
        self.flights = Flights()
        self._lease = settings.lease_seconds
        self._plans = Plans()
        self._writer = Writer(database)
        self._heartbeat = Heartbeat(
            self.id, stack, self.capacity, self._lease, database, self.flights, lambda: transport.error
        )
        dispatcher = Dispatcher(self.id, database, self._plans, settings, transport, self._heartbeat.renew)
        self._work = Work(self._writer, dispatcher, abilities)
        self._beating = Duty("heartbeat", self._heartbeat.beat)
        self._surveying = Duty("survey", lambda: self._heartbeat.survey(self._plans, abilities))
        self._duties = [
            Duty("dispatcher", dispatcher.tick),
            Duty("deadlines", self.flights.enforce_deadlines),
            self._surveying,
            self._beating,
        ]

    def start(self) -> None:
        self._heartbeat.beat()
        for duty in self._duties:
            duty.start()

    @property
    def idle(self) -> bool:
        """No job is in flight, as the database sees it: one is queued there before its id arrives."""
        with self.database.read() as tx:
            return not any(load.worker == self.id for load in queue.load(tx))

    def drain(self) -> None:
        """Take no new job. Those in flight go on, with their leases renewed."""
        self.capacity.restrict("stopping", 0, None)
        self._beating.hurry()

    def out_of_threads(self, threads: int) -> None:
        """Keep to the threads that there are, and try for more after a lease."""
        reason = "It cannot start another thread. Raise `ulimit -u` or `ulimit -v`."
        self.capacity.restrict("threads", threads, reason, self._lease)
        self._beating.hurry()

    def stop(self) -> None:
        """Call once the last job has ended."""
        for duty in self._duties:
            duty.end()
        with suppress(UserError), self.database.write() as tx:
            fleet.leave(tx, self.id)

    def do(self, job_id: int) -> str:
        """Claims a job and does it, on the caller's thread. Returns what came of it, or raises `JobFailed`.

        So nothing is booked for a job that has no thread, and its lease is renewed from the claim on.
        """
        with self.flights.track(job_id) as flight:
            try:
                if not (claim := self._writer.commit(self._claim, job_id)):
                    return "skipped: it was taken or withdrawn"
                flight.run_id, flight.since = claim.job.run_id, time.monotonic()
                if claim.job.channel == MANAGER_CHANNEL:
                    self._surveying.hurry()  # The run may be new, with needs not yet looked at.
                return self._work.do(claim, flight)
            except JobFailed as failure:
                log.warning("Job %d of run %s: %r", job_id, flight.run_id, str(failure))
                raise
            except Exception as error:
                details = None if isinstance(error, UserError) else error
                log.error("Job %d starts again when its lease ends: %s", job_id, error, exc_info=details)
                raise JobFailed(str(error)) from None

    def _claim(self, tx: Tx, job_ids: Sequence[int]) -> Sequence[Claim | None]:
        self._heartbeat.check_storage()
        if not self.capacity.slots:
            return [None] * len(job_ids)
        return claim_jobs(tx, self._plans, self.id, job_ids, self._lease)
