"""An errand: one step with one submission, on a thread of its own."""

import json
import time
from abc import ABC, abstractmethod
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from http import HTTPStatus
from typing import Any

from models.config.settings import Settings
from models.jobs import READ_CHANNEL, Call
from models.spec import ModelSpec
from models.store import fleet, runs, submissions, texts
from models.store.database import Database, Tx
from models.store.ledger import Entry, Settlement
from models.store.rows import RunRow
from models.store.submissions import Holding, Stage, Submission
from models.store.throttles import backoff
from models.store.writer import Writer
from worker.engine.abilities import Abilities
from worker.engine.advance import explain
from worker.engine.booking import book_replies
from worker.engine.plans import Plans, model_channel
from worker.providers.base import Access, Attempt, CallFailed, Remedy
from worker.stop import INTERRUPTED, Stop

STEP_SECONDS = 120  # For a provider to answer, or to send the next part of a file.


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
        """Takes the submission one step further. Raises `CallFailed` if the provider could not be asked."""

    @abstractmethod
    def not_found(self) -> None:
        """Deals with a submission whose id the provider does not know."""

    @abstractmethod
    def give_up(self, error: CallFailed) -> None:
        """Books all that is left of the submission as that failure."""

    def do(self) -> None:
        try:
            try:
                self.step()
            except CallFailed as error:
                if self.stop.reason != INTERRUPTED:
                    self._cope(error)
        except Exception as error:
            self.back_off(explain(error))

    def _cope(self, error: CallFailed) -> None:
        if error.status == HTTPStatus.NOT_FOUND:
            self.not_found()
        elif self.submission.last_try and self._moved():
            self.give_up(CallFailed(f"It was given up: {error}", Remedy.RETRY))
        elif error.remedy in (Remedy.RETRY, Remedy.SLOW_DOWN):
            self.back_off(str(error), error.retry_after)
        else:
            self.step_aside(str(error))

    def _moved(self) -> bool:
        with self.post.database.read() as tx:
            now = self.post.plans.of(tx, self.run).spec.models.get(self.model.alias)
        return now is None or now.throttle_key != self.model.throttle_key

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
        return Access(self.model, self.post.abilities.environment(self.run.id), stop=self.stop)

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

    def come_back(self, seconds: float, stage: Stage) -> None:
        """Sets the next look, when all is well but the provider is not done."""
        self.fruitless = stage is self.submission.stage
        self.save(due_at=self.now + seconds, stage=stage, failures=0, error=None, last_try=False)

    def back_off(self, error: str, seconds: float | None = None) -> None:
        failures, self.fruitless = self.submission.failures, True
        wait = max(seconds or 0, backoff(self.post.settings.retry_seconds, failures))
        self.save(due_at=self.now + wait, failures=failures + 1, error=error)

    def set_aside(self, tx: Tx, reason: str) -> None:
        aside = self.post.worker, self.run.id, self.run.revision, self.model.alias, reason, tx.now
        fleet.set_aside(tx, fleet.SetAside(*aside))

    def step_aside(self, reason: str) -> None:
        """Leaves the submission to a worker that may have the right key. If none is left, the run pauses."""
        self.back_off(reason)
        run, alias, needs = self.run, self.model.alias, model_channel(self.model).needs
        with self.post.database.write() as tx:
            if runs.get(tx, run.id).revision != run.revision:  # It may have been resumed with another key.
                return
            self.set_aside(tx, reason)
            submissions.hand_over(tx, Holding(run.id, self.submission.model, self.post.worker), None)
            aside = fleet.set_aside_for(tx, run, alias)
            workers = fleet.responsive(tx, self.post.settings.lease_seconds)
            if not any(one.id not in aside and needs <= set(json.loads(one.abilities)) for one in workers):
                runs.stop(
                    tx, run.id, runs.RunState.PAUSED, f"Replies of {alias} cannot be collected. {reason}"
                )

    def book(self, tx: Tx, replies: Sequence[Settlement]) -> None:
        """Books replies. Their jobs then wait for any worker to read them."""
        job_ids = [reply.entry.job_id for reply in replies]
        jobs = submissions.jobs_waiting_for(tx, self.submission.id, job_ids)
        submissions.take_out(tx, self.submission, job_ids)
        book_replies(tx, replies)
        patient = self.post.plans.of(tx, runs.get(tx, self.run.id)).patient
        submissions.hand_back(tx, jobs, READ_CHANNEL if patient else None)
