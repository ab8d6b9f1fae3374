"""What happens between a job's claim and its end, on the job's own thread."""

import time
from collections.abc import Callable, Sequence
from decimal import Decimal

from models.billing.money import dollars, from_pico
from models.exchange import Reply
from models.jobs import PROBE, REVIEW_CHANNEL, Finished, ToolRun
from models.store import ledger, queue, texts, throttles
from models.store.database import Tx
from models.store.ledger import Entry, Settlement
from models.store.rows import JobRow
from models.store.stored_run import StoredRun
from models.store.writer import Writer
from worker import providers
from worker.engine.abilities import Abilities
from worker.engine.advance import explain, finish_jobs, wait_again
from worker.engine.booking import as_failure, book_replies, declined
from worker.engine.claims import ClaimedJob
from worker.engine.collecting.responses import Created, discard_responses, leave_with_provider
from worker.engine.dispatch import Dispatcher
from worker.engine.intake import Intake
from worker.engine.picture_source import PictureSource
from worker.engine.retries import FailedCall, handle_failures
from worker.engine.reviews import RunReview
from worker.engine.running import RunningJob
from worker.providers.base import Attempt, CallFailed
from worker.stop import INTERRUPTED
from worker.tools import Errand, Tool, tool
from worker.tools.errands import Later, Means


class JobFailed(Exception):
    """A job's attempt that came to nothing. The database already says what follows."""


def _cost(entry: Entry, reply: Reply, usd: Decimal | None) -> str:
    usage = reply.usage
    label = "SIMULATED " if reply.simulated or entry.model.simulated else ""
    tokens = f", {usage.input:,} in, {usage.output:,} out" if usage else ""
    return f"{label}{'unsettled' if usd is None else dollars(usd)}{tokens}"


class JobRunner:
    """Does claimed jobs: a call to a model, a tool's run or a review."""

    def __init__(
        self, writer: Writer, dispatcher: Dispatcher, abilities: Abilities, submitted: Callable[[], None]
    ) -> None:
        self._submitted = submitted
        self._writer = writer
        self._dispatcher = dispatcher
        self._abilities = abilities
        self._plans = dispatcher.plans
        self._first_wait = dispatcher.settings.retry_seconds
        self._intake = Intake()

    def do(self, claim: ClaimedJob, running: RunningJob) -> str:
        """Returns what came of the job, in a few words."""
        if claim.entry:
            return self._call(claim, claim.entry, running)
        if claim.job.channel == REVIEW_CHANNEL:
            run = StoredRun.load(self._dispatcher.database, claim.job.run_id)
            RunReview(run, claim.job, self._plans, self._dispatcher.top_up).hold()
        else:
            return self._run_tool(claim.job, running)
        return "done"

    def _end(self, ending: queue.Ending) -> None:
        """Hands in an ending without waiting, which saves a thread switch. Any reply is stored already."""
        self._writer.commit_soon(self._finish, ending)
        if ending.finished.failure:
            raise JobFailed(ending.finished.failure)

    def _run_tool(self, job: JobRow, running: RunningJob) -> str:
        try:
            with self._dispatcher.database.read() as tx:
                request = ToolRun.model_validate(texts.unpack(tx, job.run_id, job.payload))
            if isinstance(found := tool(request.tool), Tool):
                value = found.run(request.arguments, running.stop)
            elif isinstance(found, Errand):
                means = Means(self._dispatcher.database, self._dispatcher.settings, job, running.stop)
                value = found.run(request.arguments, means)
            else:
                run = StoredRun.load(self._dispatcher.database, job.run_id)
                value = found.answer(request.arguments, run.items_in_reach)
            finished = Finished(value=value, seconds=time.monotonic() - running.since)
        except Later as later:
            self._writer.commit(self._put_off, (job, later.seconds))
            return "waits for its turn"
        except Exception as error:
            finished = Finished(failure=explain(error))
        if running.stop.event.is_set():  # Whatever it returned is no verdict on the program.
            self._writer.commit(self._run_again, job)
            raise JobFailed(f"The program was stopped: {running.stop.reason}.")
        self._end(queue.Ending(job.id, job.attempt, finished))
        return "done"

    def _call(self, claim: ClaimedJob, entry: Entry, running: RunningJob) -> str:
        reply, seconds = claim.reply, claim.seconds
        if reply is None:
            with self._intake.visit() as enter:
                attempt = self._attempt(claim, entry, running, enter)
                sent = self._send_request(claim, entry, running, attempt)
                if isinstance(sent, str):
                    created = Created(claim.job, entry, sent, self._dispatcher.worker)
                    self._writer.commit(self._submit, created)
                    return "left with the provider"
                reply, seconds = sent, time.monotonic() - running.since
                if entry.call.role == PROBE:
                    self._writer.commit(self._end_outage, (claim.job, Settlement(entry, reply)))
                    self._discard(entry, attempt)
                    return f"probe answered: {_cost(entry, reply, ledger.charge(entry, reply))}"
                self._writer.commit(book_replies, Settlement(entry, reply))
                self._discard(entry, attempt)
        usd = ledger.charge(entry, reply)
        try:
            finished = Finished(
                value=claim.plan.planner.digest(entry.call, reply),
                model=entry.model.alias,
                served_model=reply.model,
                finish=reply.finish,
                usage=reply.usage,
                usd=from_pico(entry.at_most) if usd is None else usd,
                thought=reply.thought,
                seconds=seconds,
            )
        except Exception as error:
            finished = Finished(failure=explain(error))
        self._end(queue.Ending(entry.job_id, claim.job.attempt, finished, entry.attempt))
        return _cost(entry, reply, usd)

    def _attempt(
        self, claim: ClaimedJob, entry: Entry, running: RunningJob, arrived: Callable[[], object]
    ) -> Attempt:
        return Attempt(
            entry.model,
            self._abilities.environment(claim.plan.root),
            entry.call.request,
            entry.delivery,
            stop=running.stop,
            at_most=from_pico(entry.at_most),
            arrived=arrived,
            picture=PictureSource(self._dispatcher.database, entry.run_id),
        )

    def _send_request(
        self, claim: ClaimedJob, entry: Entry, running: RunningJob, attempt: Attempt
    ) -> Reply | str:
        """The reply, or the id to collect it by. A failure is booked, and raises `JobFailed`."""
        running.attempt = attempt
        try:  # A probe's reply is not the job's to collect.
            reply = providers.call(attempt) if entry.call.role == PROBE else providers.start(attempt)
        except CallFailed as error:
            failed = FailedCall(claim.job, entry, error, excused=running.stop.reason == INTERRUPTED)
        else:
            if isinstance(reply, str) or not declined(reply) or self._ever_answered(entry):
                return reply
            failed = FailedCall(claim.job, entry, as_failure(reply), declined=True)
        finally:
            running.attempt = None
        self._writer.commit(self._handle_failures, failed)
        self._discard(entry, attempt)
        raise JobFailed(failed.message)

    def _discard(self, entry: Entry, attempt: Attempt) -> None:
        """Has the provider's copy of a booked response deleted."""
        if attempt.stored_at:
            self._writer.commit(discard_responses, (entry, attempt.stored_at))

    def _ever_answered(self, entry: Entry) -> bool:
        """Whether the model has answered this run. The writer is asked, since it waits out an outage."""
        return bool(self._writer.commit(_answered, entry))

    # Transaction callbacks. Each takes every item that is waiting for it.

    def _submit(self, tx: Tx, responses: Sequence[Created]) -> None:
        leave_with_provider(tx, responses)
        tx.before_commit.add(self._dispatcher.top_up)
        tx.after_commit.append(self._submitted)

    def _finish(self, tx: Tx, endings: Sequence[queue.Ending]) -> None:
        finish_jobs(tx, self._plans, endings)
        tx.before_commit.add(self._dispatcher.top_up)

    def _handle_failures(self, tx: Tx, failed: Sequence[FailedCall]) -> None:
        handle_failures(tx, self._plans, failed, self._first_wait)
        tx.before_commit.add(self._dispatcher.top_up)

    def _run_again(self, tx: Tx, jobs: Sequence[JobRow]) -> None:
        for job in jobs:
            wait_again(tx, self._plans, job, None)
        tx.before_commit.add(self._dispatcher.top_up)

    def _put_off(self, tx: Tx, waits: Sequence[tuple[JobRow, float]]) -> None:
        for job, seconds in waits:
            queue.put_back(tx, job, delay=seconds)
        tx.before_commit.add(self._dispatcher.top_up)

    def _end_outage(self, tx: Tx, probes: Sequence[tuple[JobRow, Settlement]]) -> None:
        ledger.settle(tx, [settlement for _, settlement in probes])
        known = throttles.load(tx)
        throttles.save(
            tx,
            [
                known[each.entry.model.throttle_key].probed(tx.now, self._first_wait, None, None)
                for _, each in probes
            ],
        )
        self._run_again(tx, [job for job, _ in probes])


def _answered(tx: Tx, entries: Sequence[Entry]) -> list[bool]:
    return [ledger.ever_answered(tx, entry) for entry in entries]
