"""Sends a batch, finds it if its id was lost, polls it until it ends, and books its results."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import cached_property, partial
from http import HTTPStatus
from itertools import islice

from models.exchange import Reply
from models.frozen import Json
from models.store import runs, submissions
from models.store.database import Tx
from models.store.ledger import Entry
from models.store.submissions import Stage
from worker import providers
from worker.engine.booking import declined
from worker.engine.collecting.batch_builder import lower_limit
from worker.engine.collecting.step import MIN_FAILED_POLLS, STEP_SECONDS, SubmissionStep
from worker.engine.retries import is_broken_batch, should_resend_batch
from worker.providers import http
from worker.providers.base import CallFailed, Declined, Remedy
from worker.providers.batches import BatchApi, BatchStatus, Lookup, TooLarge, Unreadable, not_run

UPLOAD_SECONDS = 900
SHARE_OF_AGE, MAX_POLL_SECONDS = 0.1, 60  # Between two polls.
JOBS_PER_TRANSACTION = 200
UNLISTED = "A batch may have been sent, but its id was lost, and it is not found in the account's list."
UNDECIDED = "Its id was lost. A running batch of its size may be the one, which its end will show."


class BatchStep(SubmissionStep):
    """The step for a batch."""

    @cached_property
    def _unanswered(self) -> dict[int, Reply | CallFailed]:
        """The vendor's word on the requests that brought no reply, by job."""
        return {}

    @cached_property
    def _api(self) -> BatchApi:
        api: BatchApi = providers.backend(self.access).BATCHES(self.access)
        return api

    @contextmanager
    def _requesting(self, seconds: float = STEP_SECONDS) -> Iterator[BatchApi]:
        access = self.access
        self.set_deadline(seconds)
        with providers.storable_failures(access), http.well_formed(access):
            yield self._api

    def advance(self) -> None:
        if self.submission.stage is Stage.UNSENT:
            self._send()
        elif self.submission.handle is None:
            self._find_lost_id()
        else:
            self._poll(self.submission.handle)

    # Sending.

    def _send(self) -> None:
        with self.context.database.read() as tx:
            wanted = self._wanted(tx)
        if not wanted or not (entries := self.entries()):
            return self.give_up(not_run("its run was stopped before its batch was sent"))
        name, size = self.submission.id, len(entries)
        try:
            with self._requesting(UPLOAD_SECONDS) as api:
                prepared = api.prepare(name, ((f"{name}-{e.job_id}", self.attempt(e)) for e in entries))
        except CallFailed as error:
            return self._refused(error)
        del entries
        with self.context.database.write() as tx:
            if not (self._wanted(tx) and self._still_owned(tx)):
                return self.discard(tx, [api.upload])
            sending = replace(
                self.submission, stage=Stage.SENDING, since=tx.now, size=size, upload=api.upload
            )
            self.submission = replace(sending, failing_since=None, error=None, last_try=False)
            submissions.save(tx, [self.submission])
        try:
            with self._requesting(UPLOAD_SECONDS) as api:
                handle = api.send(prepared)
        except CallFailed as error:
            return self._refused(error) if error.unbilled else self.back_off(str(error))
        return self._sent(handle)

    def _wanted(self, tx: Tx) -> bool:
        run = runs.get(tx, self.run.id)
        running = run.state == runs.RunState.RUNNING
        return running and self.context.plans.of(tx, run).spec.models.get(self.model.alias) == self.model

    def _still_owned(self, tx: Tx) -> bool:
        stored = submissions.get(tx, self.submission.id)
        return stored is not None and stored.worker == self.context.worker

    def _sent(self, handle: str) -> None:
        found = replace(self.submission, stage=Stage.SENT, handle=handle, due_at=0, failures=0, error=None)
        self.context.writer.commit(submissions.save_handles, found)

    def _refused(self, error: CallFailed) -> None:
        """Deals with a batch that certainly did not start. While waiting may help, it is sent again."""
        with self.context.database.write() as tx:
            self.discard(tx, [self.submission.upload])
            self.submission = replace(self.submission, stage=Stage.UNSENT, upload=None)
            submissions.save(tx, [self.submission])
        if isinstance(error, Declined) or error.status == HTTPStatus.REQUEST_ENTITY_TOO_LARGE:
            return self._too_large(TooLarge(f"The batch was turned away: {error}."))
        if error.remedy is Remedy.SET_ASIDE:
            with self.context.database.write() as tx:
                self.set_aside(tx, str(error))
            return self.give_up(not_run(str(error)))
        with self.context.database.read() as tx:
            resend = should_resend_batch(tx, self.submission, self.model, error)
        if resend:
            return self.back_off(str(error), error.retry_after)
        cure = "If the server takes no batches, resume with --patience 0."
        return self._end(CallFailed(f"A batch was not taken. {error} {cure}", Remedy.PAUSE, unbilled=True))

    def _too_large(self, error: TooLarge, stored: Sequence[str] = ()) -> None:
        with self.context.database.write() as tx:
            lowered = lower_limit(tx, self.submission)
        self._end(error, stored, excused=lowered)

    def _find_lost_id(self) -> None:
        submission = self.submission
        with self.context.database.read() as tx:
            known = submissions.batch_handles(tx)
        try:
            with self._requesting() as api:
                found = api.find(submission.id, submission.size, submission.since, known)
        except CallFailed as error:
            if error.status not in (HTTPStatus.NOT_FOUND, HTTPStatus.METHOD_NOT_ALLOWED):
                raise
            found = Lookup()  # This server does not list its batches.
        if found.handle:
            self._sent(found.handle)
        elif found.undecided:
            self.poll_again(self._poll_interval(), submission.stage, UNDECIDED)
        elif self.model.simulated:
            self._forgotten()
        else:
            raise CallFailed(UNLISTED, Remedy.RETRY)

    def _forgotten(self) -> None:
        self.give_up(not_run("the simulator forgot its batch when its worker ended"))

    # Collecting.

    def _poll_interval(self) -> float:
        first = self.context.settings.retry_seconds
        wait = first if self.cancelled else (self.now - self.submission.since) * SHARE_OF_AGE
        return min(max(first, wait), MAX_POLL_SECONDS)

    def _poll(self, handle: str) -> None:
        try:
            with self._requesting() as api:
                status = api.status(handle)
        except CallFailed as error:
            if self.model.simulated and error.status == HTTPStatus.NOT_FOUND:
                return self._forgotten()
            raise
        if isinstance(status.failure, TooLarge):
            return self._too_large(status.failure, status.stored)
        if status.failure:
            return self._end(status.failure, status.stored)
        if status.ended:
            return self._read(status)
        if self.cancelled and self.submission.stage is Stage.SENT:
            with self._requesting() as api:
                api.cancel(handle)  # One that is just ending refuses, and the next poll reads it.
            return self.poll_again(0, Stage.CANCELLING)
        return self.poll_again(self._poll_interval(), self.submission.stage)

    def _results(self, status: BatchStatus) -> Iterator[tuple[int, Json, bool]]:
        """Each of our results: its job, itself, and whether the vendor counts it as succeeded."""
        with self._requesting() as api:
            for key, result in api.results(status):
                self.set_deadline(STEP_SECONDS)
                name, _, job = key.rpartition("-")
                with suppress(*http.MALFORMED):
                    if name == self.submission.id:
                        yield int(job), result, api.succeeded(result)

    def _outcome(self, entry: Entry, result: Json) -> Reply | CallFailed:
        try:
            return providers.storable(self.attempt(entry), partial(self._api.reply_in, result))
        except CallFailed as error:
            return error.with_traceback(None)

    def _read(self, status: BatchStatus) -> None:
        """Books an ended batch: its replies as they come, and the rest once it is clear what they mean."""
        if self.submission.stage is not Stage.READING:
            self.progress(stage=Stage.READING)
        succeeded: set[int] = set()
        results = self._results(status)
        while page := list(islice(results, JOBS_PER_TRANSACTION)):
            succeeded.update(job for job, _, good in page if good)
            by_job = {job: result for job, result, good in page if good or job not in succeeded}
            replies = []
            for entry in self.entries(by_job):
                outcome = self._outcome(entry, by_job[entry.job_id])
                if isinstance(outcome, Reply) and not declined(outcome):
                    replies.append((entry, outcome))
                elif isinstance(outcome, Unreadable):
                    self._unanswered.pop(entry.job_id, None)
                else:
                    self._unanswered[entry.job_id] = outcome
            with self.context.database.write() as tx:
                self.book(tx, replies)
        if missing := {entry.job_id for entry in self.entries()} - self._unanswered.keys():
            self._check_none_has_a_reply(missing, succeeded, status)
        self._end(not_run("its batch ended first"), status.stored)

    def _check_none_has_a_reply(self, missing: set[int], succeeded: set[int], status: BatchStatus) -> None:
        """Raises unless the vendor's counts show that the requests with no readable result have no reply."""
        counted = status.cut_short or len(succeeded) + status.failed >= self.submission.size
        certain = counted and len(succeeded) == status.succeeded and not missing & succeeded
        # An error that is only late may still show that its request was billed.
        late = status.failed > len(self._unanswered) and self.submission.failures + 1 < MIN_FAILED_POLLS
        if late or not certain:
            raise CallFailed(
                f"The batch {self.submission.handle} has ended, but {len(missing):,} of its "
                f"{self.submission.size:,} results are missing or unreadable.",
                Remedy.RETRY,
            )

    def give_up(self, error: CallFailed) -> None:
        self._end(error, excused=True)

    def _end(self, error: CallFailed, stored: Sequence[str] = (), *, excused: bool = False) -> None:
        """Ends the batch. Each request that is still open fails with its own result, or else with `error`."""
        left = [(entry, self._unanswered.get(entry.job_id, error)) for entry in self.entries()]
        if left and self.submission.stage is not Stage.UNSENT:  # So that the next batch waits for them all.
            self.save(stage=Stage.READING)
        broken = is_broken_batch(
            [each for _, each in left if isinstance(each, CallFailed)], self.submission.size
        )
        for start in range(0, len(left) + 1, JOBS_PER_TRANSACTION):
            with self.context.database.write() as tx:
                if not self._still_owned(tx):
                    return
                self.book(
                    tx, left[start : start + JOBS_PER_TRANSACTION], excused=excused, in_broken_batch=broken
                )
                if start + JOBS_PER_TRANSACTION > len(left):
                    submissions.remove(tx, self.submission.id)
                    self.discard(tx, [self.submission.upload, *stored])
