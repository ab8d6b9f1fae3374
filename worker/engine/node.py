"""One worker's engine: it claims the jobs that arrive, and keeps the duties that run beside them."""

import logging
import secrets
import socket
import time
from collections.abc import Sequence
from contextlib import suppress

from models.config.settings import Settings
from models.errors import UserError
from models.jobs import REVIEW_CHANNEL
from models.store import fleet, ledger, queue, runs, submissions, throttles
from models.store.database import Database, Tx
from models.store.rows import JobRow
from models.store.writer import Writer, WriteRefused
from worker.engine.abilities import Abilities
from worker.engine.advance import fail_job
from worker.engine.capacity import Capacity
from worker.engine.claims import ClaimedJob, claim_jobs
from worker.engine.collecting.batch_builder import BatchBuilder
from worker.engine.collecting.cleaner import Cleaner
from worker.engine.collecting.collector import Collector
from worker.engine.collecting.context import WorkerContext
from worker.engine.dispatch import Dispatcher, Transport
from worker.engine.duties import Duty
from worker.engine.heartbeat import BEAT_SECONDS, Heartbeat
from worker.engine.plans import Plans
from worker.engine.running import RunningJob, RunningJobs
from worker.engine.work import JobFailed, JobRunner

log = logging.getLogger(__name__)

FLUSH_SECONDS = 5  # For the last jobs' endings. After that, their leases run out and others end them.


class Node:
    """The engine of one worker process. Celery calls `do` for each job."""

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
        self.running_jobs = RunningJobs()
        self._lease = settings.lease_seconds
        self._plans = Plans()
        self._writer = Writer(
            database, throttles.give_up_seconds(settings.retry_seconds), self._write_refused
        )
        self._heartbeat = Heartbeat(
            self.id, stack, self.capacity, self._lease, database, self.running_jobs, lambda: transport.error
        )
        dispatcher = Dispatcher(self.id, database, self._plans, settings, transport, self._heartbeat.renew)
        self._top_up = dispatcher.top_up
        context = WorkerContext(self.id, database, self._writer, self._plans, settings, abilities)
        self._collecting = Duty("collector", self._collect)
        self._batch_builder, self._collector = (
            BatchBuilder(context),
            Collector(context, self._collecting.hurry),
        )
        self._cleaner = Cleaner(context)
        self._work = JobRunner(self._writer, dispatcher, abilities, self._collecting.hurry)
        self._beating = Duty("heartbeat", self._heartbeat.beat)
        self._surveying = Duty(
            "survey", lambda: self._heartbeat.survey(self._plans, abilities, self.look_for_work)
        )
        self._duties = [
            self._collecting,
            Duty("cleaner", self._cleaner.step),
            Duty("dispatcher", dispatcher.tick),
            Duty("deadlines", self.running_jobs.enforce_deadlines),
            self._surveying,
            self._beating,
        ]

    def start(self) -> None:
        self._heartbeat.beat()
        for duty in self._duties:
            duty.start()

    def look_for_work(self) -> None:
        """Admits the jobs that are waiting, without waiting for the dispatcher's next tick."""
        self._writer.commit_soon(lambda tx, _: self._top_up(tx), None)

    def _collect(self) -> float:
        """One step of sending and collecting, unless the worker cannot store replies or is ending."""
        self._heartbeat.check_storage()
        if not self.capacity.slots:
            return BEAT_SECONDS
        self._batch_builder.build()
        return self._collector.step()

    @property
    def idle(self) -> bool:
        """Whether no job is in flight, as the database sees it: one is queued there before its id arrives."""
        with self.database.read() as tx:
            busy = any(load.worker == self.id for load in queue.load(tx))
            busy = busy or bool(self.capacity.slots and submissions.any_pressing(tx, worker=self.id))
        return not (busy or (self.capacity.slots and self._cleaner.busy))

    def drain(self) -> None:
        """Stops taking jobs. Those in flight go on, with their leases renewed."""
        self.capacity.restrict("stopping", 0, None)
        self._beating.hurry()

    def out_of_threads(self, threads: int) -> None:
        """Keeps to the threads that there are, and tries for more after a lease."""
        reason = "It cannot start another thread. Raise `ulimit -u` or `ulimit -v`."
        self.capacity.restrict("threads", threads, reason, self._lease)
        self._beating.hurry()

    def _write_refused(self, cause: str) -> None:
        reason = f"The database refuses a write, so replies are kept in memory: {cause}"
        self.capacity.restrict("writes", 0, reason, BEAT_SECONDS)

    def stop(self) -> None:
        """Ends the duties and leaves the fleet. Call it once the last job has ended."""
        self._cleaner.interrupt()
        for duty in self._duties:
            duty.end()
        self._collector.end()
        self._writer.flush(FLUSH_SECONDS)
        with suppress(UserError), self.database.write() as tx:
            fleet.leave(tx, self.id)

    def do(self, job_id: int) -> str:
        """Claims a job and does it, on the caller's thread. Returns what came of it, or raises `JobFailed`.

        So nothing is booked for a job that has no thread, and its lease is renewed from the claim on.
        """
        with self.running_jobs.track(job_id) as running:
            try:
                if not (claim := self._writer.commit(self._claim, job_id)):
                    return "skipped: it was taken or withdrawn"
                running.run_id, running.since = claim.job.run_id, time.monotonic()
                if claim.job.channel == REVIEW_CHANNEL:
                    self._surveying.hurry()  # The run may be new, with needs not yet looked at.
                return self._do_claimed(claim, running)
            except JobFailed as failure:
                log.warning("Job %d of run %s: %r", job_id, running.run_id, str(failure))
                raise
            except Exception as error:
                details = None if isinstance(error, UserError) else error
                log.error("Job %d starts again when its lease ends: %s", job_id, error, exc_info=details)
                raise JobFailed(str(error)) from None

    def _do_claimed(self, claim: ClaimedJob, running: RunningJob) -> str:
        try:
            return self._work.do(claim, running)
        except WriteRefused as refusal:
            if not claim.entry:
                raise
            failure = f"A call to {claim.entry.model.alias} could not be stored: {refusal}."
        # The job is failed, since one whose lease merely ran out would be bought again.
        while not running.stop.event.is_set():
            with suppress(WriteRefused):
                self._writer.commit(self._fail_unstored, (claim.job, failure))
                break
        raise JobFailed(failure)

    def _fail_unstored(self, tx: Tx, failures: Sequence[tuple[JobRow, str]]) -> None:
        cure = "It is booked as unsettled. Once the database takes writes, `producer retry` buys it again."
        for job, failure in failures:
            ledger.abandon(tx, job.id, failure)
            runs.stop(tx, job.run_id, runs.RunState.PAUSED, f"{failure} {cure}")
            fail_job(tx, self._plans, job, failure)

    def _claim(self, tx: Tx, job_ids: Sequence[int]) -> Sequence[ClaimedJob | None]:
        self._heartbeat.check_storage()
        if not self.capacity.slots:
            return [None] * len(job_ids)
        return claim_jobs(tx, self._plans, self.id, job_ids, self._lease)
