"""One worker's engine: what happens between a job id arriving and the job's end."""

import json
import secrets
import socket
import time
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress

from models import fleet, gates, ledger, queue
from models.database import Database, DatabaseDown, Tx
from models.exchange import Reply
from models.frozen import Json
from models.jobs import MANAGER_CHANNEL, Finished, ToolRun
from models.ledger import Entry, Settlement
from models.money import exact, from_pico
from models.settings import Settings
from models.stored_run import RunRecord
from models.writer import Writer
from worker import providers
from worker.engine.abilities import Abilities
from worker.engine.advance import explain, finish_jobs
from worker.engine.claims import Claim, claim_jobs
from worker.engine.dispatch import Dispatcher, Publish
from worker.engine.duties import Duty
from worker.engine.flights import Flight, Flights
from worker.engine.heartbeat import Heartbeat
from worker.engine.plans import Plans
from worker.engine.retries import Setback, handle_setback
from worker.engine.reviews import Review
from worker.providers.base import Attempt, CallFailed
from worker.tools import tool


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
        self._settings = settings
        self._abilities = abilities
        self._plans = Plans()
        self._writer = Writer(database)
        self._dispatcher = Dispatcher(self.id, database, self._plans, settings, publish)
        self._heartbeat = Heartbeat(self.id, stack, slots, settings.lease_seconds, database, self.flights)
        self._beating = Duty("heartbeat", self._heartbeat.beat)
        self._surveying = Duty("survey", lambda: self._heartbeat.survey(self._plans, abilities))
        self._duties = [
            Duty("dispatcher", self._dispatcher.tick),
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
        """No job is in flight, as the database sees it: a claim is there before its thread knows."""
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
        with suppress(DatabaseDown), self.database.write() as tx:
            fleet.leave(tx, self.id)

    def work(self, job_id: int) -> Json | None:
        """Do the job, if this delivery wins it. Returns a few facts for monitors such as Flower."""
        claim = self._writer.commit(self._claim, job_id)
        if claim is None:
            return None
        job = claim.job
        facts = {"run": job.run_id} | {
            name: value for name in ("route", "arm") if (value := getattr(job, name))
        }
        with self.flights.track(job.id, job.run_id) as flight:
            if claim.entry:
                return facts | self._call(claim, claim.entry, flight)
            if job.channel == MANAGER_CHANNEL:
                self._surveying.hurry()  # The run may be new, with needs not yet looked at.
                run = RunRecord.load(self.database, job.run_id)
                Review(run, job, self._plans, self._dispatcher.top_up).hold()
            else:
                self._run_tool(claim, flight)
        return facts

    def _run_tool(self, claim: Claim, flight: Flight) -> None:
        request = ToolRun.model_validate(json.loads(claim.job.payload))
        try:
            value = tool(request.tool).run(request.arguments, flight.stop)
            finished = Finished(value=value, seconds=time.monotonic() - flight.since)
        except Exception as error:
            finished = Finished(failure=explain(error))
        self._writer.commit(self._finish, queue.Ending(claim.job.id, claim.job.attempt, finished))

    def _call(self, claim: Claim, entry: Entry, flight: Flight) -> Json:
        reply, seconds = claim.reply, claim.seconds
        if reply is None:
            try:
                reply = self._buy(claim, entry, flight)
            except CallFailed as error:
                self._writer.commit(self._set_back, Setback(claim.job, entry, error))
                return {"error": str(error)}
            seconds = time.monotonic() - flight.since
            self._writer.commit(self._settle, Settlement(entry, reply))
        try:
            finished = Finished(
                value=claim.plan.planner.digest(entry.call, reply),
                model=entry.model.alias,
                served_model=reply.model,
                finish=reply.finish,
                usage=reply.usage,
                thought=reply.thought,
                seconds=seconds,
            )
        except Exception as error:
            finished = Finished(failure=explain(error))
        self._writer.commit(
            self._finish, queue.Ending(entry.job_id, claim.job.attempt, finished, entry.attempt)
        )
        usd = ledger.charge(entry, reply)
        return {
            "tokens": reply.usage and reply.usage.stored(),
            "usd": None if usd is None else exact(usd),
            "simulated": reply.simulated,
        }

    def _buy(self, claim: Claim, entry: Entry, flight: Flight) -> Reply:
        flight.attempt = attempt = Attempt(
            entry.model,
            entry.call.request,
            self._abilities.environment(entry.run_id),
            flight.stop,
            at_most=from_pico(entry.at_most),
            handle=claim.handle,
            save_handle=lambda handle: self._writer.commit(ledger.save_handles, (entry, handle)),
        )
        try:
            return providers.call(attempt)
        finally:
            flight.attempt = None

    # The writer's verbs. Each takes every item that is waiting for it.

    def _claim(self, tx: Tx, job_ids: Sequence[int]) -> Sequence[Claim | None]:
        if not self._heartbeat.slots:
            return [None] * len(job_ids)
        return claim_jobs(tx, self._plans, self.id, job_ids, self._settings.lease_seconds)

    def _settle(self, tx: Tx, settlements: Sequence[Settlement]) -> None:
        ledger.settle(tx, settlements)
        gates.answered(tx, Counter(settlement.entry.model.gate for settlement in settlements))

    def _finish(self, tx: Tx, endings: Sequence[queue.Ending]) -> None:
        finish_jobs(tx, self._plans, endings)
        tx.before_commit.add(self._dispatcher.top_up)

    def _set_back(self, tx: Tx, setbacks: Sequence[Setback]) -> None:
        for setback in setbacks:
            handle_setback(tx, self._plans, setback, self._settings.retry_seconds)
        tx.before_commit.add(self._dispatcher.top_up)
