"""What happens between a job's claim and its end, on the job's own thread."""

import json
import time
from collections import Counter
from collections.abc import Callable, Sequence

from models import gates, ledger, queue
from models.database import Tx
from models.exchange import Reply
from models.jobs import MANAGER_CHANNEL, Finished, ToolRun
from models.ledger import Entry, Settlement
from models.money import from_pico
from models.stored_run import RunRecord
from models.writer import Writer
from worker import providers
from worker.engine.abilities import Abilities
from worker.engine.advance import explain, finish_jobs
from worker.engine.claims import Claim
from worker.engine.dispatch import Dispatcher
from worker.engine.flights import Flight
from worker.engine.intake import Intake
from worker.engine.retries import Setback, handle_setback
from worker.engine.reviews import Review
from worker.providers.base import Attempt, CallFailed
from worker.tools import tool


class Work:
    def __init__(self, writer: Writer, dispatcher: Dispatcher, abilities: Abilities) -> None:
        self._writer = writer
        self._dispatcher = dispatcher
        self._abilities = abilities
        self._plans = dispatcher.plans
        self._intake = Intake()

    def do(self, claim: Claim, flight: Flight) -> Settlement | None:
        """Returns how the job's call went, if it is one."""
        if claim.entry:
            return self._call(claim, claim.entry, flight)
        if claim.job.channel == MANAGER_CHANNEL:
            run = RunRecord.load(self._dispatcher.database, claim.job.run_id)
            Review(run, claim.job, self._plans, self._dispatcher.top_up).hold()
        else:
            self._run_tool(claim, flight)
        return None

    def _run_tool(self, claim: Claim, flight: Flight) -> None:
        request = ToolRun.model_validate(json.loads(claim.job.payload))
        try:
            value = tool(request.tool).run(request.arguments, flight.stop)
            finished = Finished(value=value, seconds=time.monotonic() - flight.since)
        except Exception as error:
            finished = Finished(failure=explain(error))
        self._writer.commit(self._finish, queue.Ending(claim.job.id, claim.job.attempt, finished))

    def _call(self, claim: Claim, entry: Entry, flight: Flight) -> Settlement:
        reply, seconds = claim.reply, claim.seconds
        if reply is None:
            with self._intake.visit() as enter:
                try:
                    reply = self._buy(claim, entry, flight, enter)
                except CallFailed as error:
                    self._writer.commit(self._set_back, Setback(claim.job, entry, error))
                    return Settlement(entry, error.partial, str(error))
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
        return Settlement(entry, reply)

    def _buy(self, claim: Claim, entry: Entry, flight: Flight, arrived: Callable[[], object]) -> Reply:
        flight.attempt = attempt = Attempt(
            entry.model,
            entry.call.request,
            self._abilities.environment(entry.run_id),
            flight.stop,
            at_most=from_pico(entry.at_most),
            handle=claim.handle,
            save_handle=lambda handle: self._writer.commit(ledger.save_handles, (entry, handle)),
            arrived=arrived,
        )
        try:
            return providers.call(attempt)
        finally:
            flight.attempt = None

    # The writer's verbs. Each takes every item that is waiting for it.

    def _settle(self, tx: Tx, settlements: Sequence[Settlement]) -> None:
        ledger.settle(tx, settlements)
        gates.answered(tx, Counter(settlement.entry.model.gate for settlement in settlements))

    def _finish(self, tx: Tx, endings: Sequence[queue.Ending]) -> None:
        finish_jobs(tx, self._plans, endings)
        tx.before_commit.add(self._dispatcher.top_up)

    def _set_back(self, tx: Tx, setbacks: Sequence[Setback]) -> None:
        for setback in setbacks:
            handle_setback(tx, self._plans, setback, self._dispatcher.settings.retry_seconds)
        tx.before_commit.add(self._dispatcher.top_up)
