"""An errand: one step with one submission, on a thread of its own."""

import json
import time
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from http import HTTPStatus
from typing import Any

from models.config.settings import Settings
from models.jobs import READ_CHANNEL, Call
from models.spec import ModelSpec
from models.store import fleet, lists, remote_files, runs, submissions, texts
from models.store.database import Database, Tx
from models.store.ledger import Entry, Settlement
from models.store.rows import RunRow
from models.store.submissions import Holding, Stage, Submission
from models.store.throttles import backoff, give_up_seconds
from models.store.writer import Writer
from worker.engine.abilities import Abilities
from worker.engine.advance import explain
from worker.engine.booking import book_replies
from worker.engine.plans import Plans, model_channel
from worker.providers.base import Access, Attempt, CallFailed, Remedy
from worker.stop import INTERRUPTED, Stop

STEP_SECONDS = 120  # For a provider to answer, or to send the next part of a file.
MIN_LOOKS = 3  # Failing ones, before a pause. One alone may be the first after a laptop's sleep.
OTHER_KEY = "The key may not be of the account or project that sent it."
WHAT_NEXT = (
    "The provider may still hold them, so nothing is bought again. `producer resume` looks again, for free. "
    "`producer retry` gives them up, books them as unsettled and asks again."
)


@dataclass(frozen=True)
class Post:
    """What a worker lends to its errands."""

    worker: str
    database: Database
    writer: Writer
    plans: Plans
    settings: Settings
    abilities: Abilities


class Errand(ABC):
    """One step with one submission. All that it writes is safe to repeat, so a crash only delays it."""

    def __init__(self, post: Post, submission: Submission, run: RunRow, now: float) -> None:
        self.post, self.submission, self.run = post, submission, run
        self.stop = Stop()
        self.over = False
        self.fruitless = False  # It found only that the provider is not done.
        self._began = now - time.monotonic()
        self.allow(STEP_SECONDS)

    @abstractmethod
    def step(self) -> None:
        """Takes the submission one step further. Raises `CallFailed` if its replies cannot be had now."""

    @abstractmethod
    def give_up(self, error: CallFailed) -> None:
        """Books all that is left of the submission as that failure, which is not held against its jobs."""

    def do(self) -> None:
        try:
            try:
                self.step()
            except CallFailed as error:
                if self.stop.reason != INTERRUPTED:
                    self._cope(error)
        except Exception as error:
            self._cope(CallFailed(explain(error), Remedy.RETRY))

    def _cope(self, error: CallFailed) -> None:
        """Looks again, then pauses. No failed look proves that a reply is gone, so only the user gives up."""
        submission, refused = self.submission, error.remedy is Remedy.SET_ASIDE
        repeated = submission.failures + 1 >= MIN_LOOKS
        failing_for = self.now - (submission.failing_since or self.now)
        reason = str(error)
        if error.status == HTTPStatus.NOT_FOUND:  # Its usual cure, the model's name, is beside the point.
            reason = f"The provider does not know {submission.handle} (HTTP 404). {OTHER_KEY}"
        if submission.last_try and (refused or repeated):
            self.give_up(CallFailed(f"It was given up on a retry. {reason}", Remedy.RETRY))
        elif refused or (repeated and failing_for > give_up_seconds(self.post.settings.retry_seconds)):
            self.step_aside(reason, whole_holding=refused)
        else:
            self.back_off(reason, error.retry_after)

    def allow(self, seconds: float) -> None:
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
        with self.post.database.read() as tx:
            return submissions.model_of(tx, self.run.id, self.submission.model)

    @cached_property
    def access(self) -> Access:
        return Access(self.model, self.post.abilities.environment(lists.root(self.run)), stop=self.stop)

    def attempt(self, entry: Entry) -> Attempt:
        return Attempt(
            self.model, self.access.environment, entry.call.request, entry.delivery, stop=self.stop
        )

    def entries(self, job_ids: Collection[int] | None = None) -> list[Entry]:
        """The submission's ledger rows that are not booked yet: of those jobs, or all."""
        model, run_id, delivery = self.model, self.run.id, self.submission.delivery
        with self.post.database.read() as tx:
            rows = submissions.enclosed(tx, self.submission.id, job_ids)
            calls = [Call.model_validate(texts.unpack(tx, run_id, row.payload)) for row in rows]
        return [
            Entry(row.job_id, row.attempt, run_id, call, model, row.reserved, row.started_at, delivery)
            for row, call in zip(rows, calls, strict=True)
        ]

    def save(self, **changes: Any) -> None:
        self.submission = replace(self.submission, **changes)
        self.post.writer.commit(submissions.save, self.submission)

    def progress(self, **changes: Any) -> None:
        """Saves a step that went well, which ends any earlier trouble."""
        self.save(**{"failures": 0, "failing_since": None, "error": None, "last_try": False} | changes)

    def come_back(self, seconds: float, stage: Stage, error: str | None = None) -> None:
        """Sets the next look, when the provider has answered but is not done."""
        self.fruitless = stage is self.submission.stage
        self.progress(due_at=self.now + seconds, stage=stage, error=error)

    def back_off(self, error: str, seconds: float | None = None) -> None:
        failures, since = self.submission.failures, self.submission.failing_since or self.now
        self.fruitless = not self.submission.last_try
        wait = max(seconds or 0, backoff(self.post.settings.retry_seconds, failures))
        self.save(due_at=self.now + wait, failures=failures + 1, failing_since=since, error=error)

    def set_aside(self, tx: Tx, reason: str) -> None:
        aside = self.post.worker, self.run.id, self.run.revision, self.model.alias, reason, tx.now
        fleet.set_aside(tx, fleet.SetAside(*aside))

    def step_aside(self, reason: str, *, whole_holding: bool) -> None:
        """Leaves the submission to a worker that may have the right key. If none is left, the run pauses."""
        self.back_off(reason)
        run, alias, needs = self.run, self.model.alias, model_channel(self.model).needs
        with self.post.database.write() as tx:
            now = runs.get(tx, run.id)
            if now.revision != run.revision or now.reason == runs.HELD:  # A resume may bring another key.
                return
            self.set_aside(tx, reason)
            holding = Holding(run.id, self.submission.model, self.post.worker)
            if whole_holding:
                submissions.mark_failing(tx, holding, reason)
            submissions.hand_over(tx, holding, None)
            aside = fleet.set_aside_for(tx, run, alias)
            workers = fleet.responsive(tx, self.post.settings.lease_seconds)
            if not any(one.id not in aside and needs <= set(json.loads(one.abilities)) for one in workers):
                words = f"Replies of {alias} cannot be collected. {reason} {WHAT_NEXT}"
                runs.stop(tx, run.id, runs.RunState.PAUSED, words)

    def discard(self, tx: Tx, paths: Iterable[str | None]) -> None:
        """Lists files for deletion at the provider. The simulator's are in memory only."""
        if not self.model.simulated:
            account = remote_files.Account(self.run.id, self.submission.model)
            remote_files.add(tx, account, set(filter(None, paths)))

    def book(self, tx: Tx, replies: Sequence[Settlement]) -> None:
        """Books replies. Their jobs then wait for any worker to read them."""
        job_ids = [reply.entry.job_id for reply in replies]
        jobs = submissions.jobs_waiting_for(tx, self.submission.id, job_ids)
        submissions.take_out(tx, self.submission, job_ids)
        book_replies(tx, replies)
        patient = self.post.plans.of(tx, runs.get(tx, self.run.id)).patient
        submissions.hand_back(tx, jobs, READ_CHANNEL if patient else None)
