"""One worker's engine: it claims the jobs that arrive, and keeps the duties that run beside them."""

import logging
import secrets
import socket
import sys
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial

from models import fleet, queue
from models.database import Database, DatabaseDown, Record, Tx
from models.errors import UserError
from models.jobs import MANAGER_CHANNEL
from models.ledger import Settlement
from models.settings import Settings
from models.writer import Writer
from worker.engine.abilities import Abilities
from worker.engine.claims import Claim, claim_jobs
from worker.engine.dispatch import Dispatcher, Publish
from worker.engine.duties import Duty
from worker.engine.flights import Flights
from worker.engine.heartbeat import Heartbeat
from worker.engine.plans import Plans
from worker.engine.work import Work

log = logging.getLogger(__name__)

# Takes a job and the function that does it, and calls that.
Watch = Callable[[Record, Callable[[], Settlement | None]], object]


class Node:
    def __init__(
        self,
        settings: Settings,
        database: Database,
        abilities: Abilities,
        publish: Publish,
        *,
        slots: int,
        stack: str | None = None,
    ) -> None:
        self.id = f"{socket.gethostname()}-{secrets.token_hex(3)}"
        self.slots = slots
        self.database = database
        self.flights = Flights()
        self.busy: list[int] = []  # The job of each delivery that is still being dealt with.
        self.watch: Watch = lambda job, do: do()
        self._lease = settings.lease_seconds
        self._plans = Plans()
        self._writer = Writer(database)
        self._threads = ThreadPoolExecutor(sys.maxsize, "job")  # Admission keeps to the slots.
        dispatcher = Dispatcher(self.id, database, self._plans, settings, publish)
        self._work = Work(self._writer, dispatcher, abilities)
        self._heartbeat = Heartbeat(self.id, stack, slots, self._lease, database, self.flights)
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
        self._heartbeat.slots = 0
        self._beating.hurry()

    def stop(self) -> None:
        """Call once the last job has ended."""
        for duty in self._duties:
            duty.end()
        self._threads.shutdown(wait=False)
        with suppress(DatabaseDown), self.database.write() as tx:
            fleet.leave(tx, self.id)

    def deliver(self, job_ids: Sequence[int]) -> None:
        """Returns at once. Each job that this delivery wins is then done on a thread of its own."""
        self.busy.extend(job_ids)
        for job_id in job_ids:
            self._writer.post(self._claim, job_id, partial(self._claimed, job_id))

    def _claim(self, tx: Tx, job_ids: Sequence[int]) -> Sequence[Claim | None]:
        if not self._heartbeat.slots:
            return [None] * len(job_ids)
        return claim_jobs(tx, self._plans, self.id, job_ids, self._lease)

    def _claimed(self, job_id: int, claim: Claim | None, error: Exception | None) -> None:
        if claim:
            self._threads.submit(self._do, claim)
        else:
            self._release(job_id, error)

    def _do(self, claim: Claim) -> None:
        job = claim.job
        if job.channel == MANAGER_CHANNEL:
            self._surveying.hurry()  # The run may be new, with needs not yet looked at.
        try:
            with self.flights.track(job.id, job.run_id) as flight:
                self.watch(job, partial(self._work.do, claim, flight))
        except Exception as error:
            self._release(job.id, error)
        else:
            self._release(job.id, None)

    def _release(self, job_id: int, error: Exception | None) -> None:
        self.busy.remove(job_id)
        if error:
            details = None if isinstance(error, UserError) else error
            log.error("Job %d starts again when its lease ends: %s", job_id, error, exc_info=details)
