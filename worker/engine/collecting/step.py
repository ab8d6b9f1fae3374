"""What batches and background responses share: polling, backing off, and booking their calls."""

import json
import time
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from functools import cached_property
from http import HTTPStatus
from typing import Any

from models.exchange import Reply
from models.jobs import READ_CHANNEL, Call
from models.spec import ModelSpec
from models.store import fleet, ledger, lists, remote_files, runs, submissions, texts
from models.store.database import Tx
from models.store.ledger import Entry, Settlement
from models.store.rows import RunRow
from models.store.submissions import Holding, Stage, Submission
from models.store.throttles import backoff, give_up_seconds
from worker.engine.advance import explain
from worker.engine.booking import as_failure, book_replies, declined
from worker.engine.collecting.context import WorkerContext
from worker.engine.picture_source import PictureSource
from worker.engine.plans import model_channel
from worker.engine.retries import FailedCall, handle_failures
from worker.providers.base import Access, Attempt, CallFailed, Remedy
from worker.stop import INTERRUPTED, Stop

STEP_SECONDS = 120  # For a provider to answer, or to send the next part of a file.
MIN_FAILED_POLLS = 3  # Before a pause. One alone may be the first after a laptop's sleep.
OTHER_KEY = "The key may not be of the account or project that sent it."
WHAT_NEXT = (
    "The provider may still hold them, so nothing is bought again. `producer resume` polls again, for free. "
    "`producer retry` gives them up, books them as unsettled and asks again."
)

Outcome = tuple[Entry, Reply | CallFailed]  # A call, and how it ended.


class SubmissionStep(ABC):
    """One try at sending or polling a submission, on its own thread. All that it writes is repeatable."""

    def __init__(self, context: WorkerContext, submission: Submission, run: RunRow, now: float) -> None:
        self.context, self.submission, self.run = context, submission, run
        self.stop = Stop()
        self.finished = False
        self.no_progress = False  # It found only that the provider is not done.
        self._began = now - time.monotonic()
        self.set_deadline(STEP_SECONDS)

    @abstractmethod
    def advance(self) -> None:
        """Takes the submission one step further. Raises `CallFailed` if its replies cannot be had now."""

    @abstractmethod
    def give_up(self, error: CallFailed) -> None:
        """Books all that is left of the submission as that failure, which is not held against its jobs."""

    def execute(self) -> None:
        try:
            try:
                self.advance()
            except CallFailed as error:
                if self.stop.reason != INTERRUPTED:
                    self._poll_failed(error)
        except Exception as error:
            self._poll_failed(CallFailed(explain(error), Remedy.RETRY))

    def _poll_failed(self, error: CallFailed) -> None:
        """Polls again, then pauses. No failed poll proves that a reply is gone, so only the user gives up."""
        submission, refused = self.submission, error.remedy is Remedy.SET_ASIDE
        repeated = submission.failures + 1 >= MIN_FAILED_POLLS
        failing_for = self.now - (submission.failing_since or self.now)
        reason = str(error)
        if error.status == HTTPStatus.NOT_FOUND:  # Its usual cure, the model's name, is beside the point.
            reason = f"The provider does not know {submission.handle} (HTTP 404). {OTHER_KEY}"
        if submission.last_try and (refused or repeated):
            self.give_up(CallFailed(f"It was given up on a retry. {reason}", Remedy.RETRY))
        elif refused or (repeated and failing_for > give_up_seconds(self.context.settings.retry_seconds)):
            self.hand_off(reason, whole_holding=refused)
        else:
            self.back_off(reason, error.retry_after)

    def set_deadline(self, seconds: float) -> None:
        """Sets the deadline, at which the collector fires `stop`."""
        self.deadline = time.monotonic() + seconds

    @property
    def now(self) -> float:
        """The time by the database's clock."""
        return self._began + time.monotonic()

    @property
    def cancelled(self) -> bool:
        return self.run.state == runs.RunState.CANCELLED

    @cached_property
    def model(self) -> ModelSpec:
        with self.context.database.read() as tx:
            return submissions.model_of(tx, self.run.id, self.submission.model)

    @cached_property
    def access(self) -> Access:
        return Access(self.model, self.context.abilities.environment(lists.root(self.run)), stop=self.stop)

    def attempt(self, entry: Entry) -> Attempt:
        request, picture = entry.call.request, PictureSource(self.context.database, entry.run_id)
        return Attempt(
            self.model, self.access.environment, request, entry.delivery, stop=self.stop, picture=picture
        )

    def entries(self, job_ids: Collection[int] | None = None) -> list[Entry]:
        """The submission's ledger rows that are not booked yet: of those jobs, or all."""
        model, run_id, delivery = self.model, self.run.id, self.submission.delivery
        with self.context.database.read() as tx:
            rows = submissions.enclosed(tx, self.submission.id, job_ids)
            calls = [Call.model_validate(texts.unpack(tx, run_id, row.payload)) for row in rows]
        return [
            Entry(row.job_id, row.attempt, run_id, call, model, row.reserved, row.started_at, delivery)
            for row, call in zip(rows, calls, strict=True)
        ]

    def save(self, **changes: Any) -> None:
        self.submission = replace(self.submission, **changes)
        self.context.writer.commit(submissions.save, self.submission)

    def progress(self, **changes: Any) -> None:
        """Saves a step that went well, which ends any earlier trouble."""
        self.save(**{"failures": 0, "failing_since": None, "error": None, "last_try": False} | changes)

    def poll_again(self, seconds: float, stage: Stage, error: str | None = None) -> None:
        """Sets the next poll, when the provider has answered but is not done."""
        self.no_progress = stage is self.submission.stage
        self.progress(due_at=self.now + seconds, stage=stage, error=error)

    def back_off(self, error: str, seconds: float | None = None) -> None:
        failures, since = self.submission.failures, self.submission.failing_since or self.now
        self.no_progress = not self.submission.last_try
        wait = max(seconds or 0, backoff(self.context.settings.retry_seconds, failures))
        self.save(due_at=self.now + wait, failures=failures + 1, failing_since=since, error=error)

    def set_aside(self, tx: Tx, reason: str) -> None:
        aside = self.context.worker, self.run.id, self.run.revision, self.model.alias, reason, tx.now
        fleet.set_aside(tx, fleet.SetAside(*aside))

    def hand_off(self, reason: str, *, whole_holding: bool) -> None:
        """Leaves the submission to a worker that may have the right key. If none is left, the run pauses."""
        self.back_off(reason)
        run, alias, needs = self.run, self.model.alias, model_channel(self.model).needs
        with self.context.database.write() as tx:
            now = runs.get(tx, run.id)
            if now.revision != run.revision or now.reason == runs.HELD:  # A resume may bring another key.
                return
            self.set_aside(tx, reason)
            holding = Holding(run.id, self.submission.model, self.context.worker)
            if whole_holding:
                submissions.mark_failing(tx, holding, reason)
            submissions.hand_over(tx, holding, None)
            aside = fleet.set_aside_for(tx, run, alias)
            workers = fleet.responsive(tx, self.context.settings.lease_seconds)
            if not any(one.id not in aside and needs <= set(json.loads(one.abilities)) for one in workers):
                words = f"Replies of {alias} cannot be collected. {reason} {WHAT_NEXT}"
                runs.stop(tx, run.id, runs.RunState.PAUSED, words)

    def discard(self, tx: Tx, paths: Iterable[str | None]) -> None:
        """Lists files for deletion at the provider. The simulator's are in memory only."""
        if not self.model.simulated:
            account = remote_files.Account(self.run.id, self.submission.model)
            remote_files.add(tx, account, set(filter(None, paths)))

    def book(
        self, tx: Tx, outcomes: Sequence[Outcome], *, excused: bool = False, in_broken_batch: bool = False
    ) -> None:
        """Books calls that have ended. The retry policy gets those that failed, with the two flags."""
        submission, plans = self.submission, self.context.plans
        jobs = submissions.jobs_waiting_for(tx, submission.id, [entry.job_id for entry, _ in outcomes])
        refusals = {
            e.call.arm: e for e, outcome in outcomes if isinstance(outcome, Reply) and declined(outcome)
        }
        unproven = {arm for arm, entry in refusals.items() if not ledger.ever_answered(tx, entry)}
        replies, failed = [], []
        for entry, outcome in outcomes:
            if isinstance(outcome, Reply) and not (declined(outcome) and entry.call.arm in unproven):
                replies.append(Settlement(entry, outcome))
            else:
                error = as_failure(outcome) if isinstance(outcome, Reply) else outcome
                flags = excused, isinstance(outcome, Reply), in_broken_batch
                failed.append(FailedCall(jobs.get(entry.job_id), entry, error, *flags))
        answered = [reply.entry.job_id for reply in replies]
        # Calls whose id was lost stay in the submission, since the worker that sent them may yet bring it.
        over = [call.entry.job_id for call in failed if submission.handle or call.error.unbilled]
        submissions.take_out(tx, submission, answered + over)
        if replies:
            book_replies(tx, replies)
            patient = plans.of(tx, runs.get(tx, self.run.id)).patient
            submissions.hand_back(tx, jobs.keys() & answered, READ_CHANNEL if patient else None)
        if failed:
            handle_failures(tx, plans, failed, self.context.settings.retry_seconds)
