"""Background responses: each is left with the provider once it has an id, and polled until it ends."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from http import HTTPStatus

from models.exchange import Reply
from models.store import remote_files, submissions
from models.store.database import Tx
from models.store.ledger import Entry
from models.store.rows import JobRow
from models.store.submissions import Stage
from worker import providers
from worker.engine.collecting.step import Outcome, SubmissionStep
from worker.engine.retries import MAX_FAILURES
from worker.providers.base import CallFailed, OutOfTime, Remedy

# A short call is collected soon after it ends, and an hour-long one costs a few hundred polls.
FIRST_POLL_SECONDS, SHARE_OF_AGE, MAX_POLL_SECONDS = 0.1, 0.3, 10
MAX_WINDOW_POLL_SECONDS = 300
CANCELLING_SECONDS = 2
LONGEST_SECONDS = 55 * 60  # OpenAI ends a response after about an hour, as a server error with no usage.
OUT_OF_TIME = (
    "The provider ended the response after an hour or so, with no usage. It may be billed, and is not sent "
    "again. Lower --effort or --max-tokens."
)
NO_ID = "A response may have been created, but its id never arrived, so it cannot be polled."


@dataclass(frozen=True)
class Created:
    """A background response that the provider has just accepted."""

    job: JobRow
    entry: Entry
    handle: str
    worker: str


def leave_with_provider(tx: Tx, responses: Sequence[Created]) -> None:
    for each in responses:
        entry = each.entry
        unnamed = submissions.of_response(tx, entry, entry.model, each.worker)
        submission = replace(unnamed, stage=Stage.SENT, handle=each.handle)
        submissions.save_handles(tx, [submission])
        submissions.enclose(tx, submission, [(entry.job_id, each.job.attempt, entry.attempt)])


def discard_responses(tx: Tx, responses: Sequence[tuple[Entry, str]]) -> None:
    """Lists for deletion, by their paths, those that ended before they could be left with the provider."""
    for entry, path in responses:
        model = submissions.keep_model(tx, entry.run_id, entry.model)
        remote_files.add(tx, remote_files.Account(entry.run_id, model), [path])


def _by_age(outcome: Reply | CallFailed, age: float) -> Reply | CallFailed:
    """The outcome, or `OutOfTime` if it is that of a response that ran too long."""
    if isinstance(outcome, Reply) or age < LONGEST_SECONDS or (outcome.partial and outcome.partial.usage):
        return outcome
    if outcome.status != HTTPStatus.INTERNAL_SERVER_ERROR:
        return outcome
    return OutOfTime(OUT_OF_TIME, Remedy.GIVE_UP, partial=outcome.partial)


class ResponseStep(SubmissionStep):
    """The step for a background response."""

    def advance(self) -> None:
        submission, age = self.submission, self.now - self.submission.since
        if not (entries := self.entries()):  # Another worker has booked it.
            return self._end([])
        if submission.handle is None:  # A worker that was only frozen may yet bring it.
            if self.cancelled:
                return self.give_up(CallFailed(NO_ID, Remedy.RETRY))
            raise CallFailed(NO_ID, Remedy.RETRY)
        # It is paid for, so it gets as long as all the attempts at an ordinary call would.
        overdue = age > submission.delivery.wait + MAX_FAILURES * self.model.deadline_seconds
        cancel, attempt = self.cancelled or (overdue and submission.last_try), self.attempt(entries[0])
        if (outcome := providers.collect(attempt, submission.handle, cancel=cancel)) is not None:
            return self._end([(entries[0], _by_age(outcome, age))], attempt.stored_at)
        if overdue and not self.cancelled:
            raise CallFailed(f"The response {submission.handle} is long overdue.", Remedy.RETRY)
        longest = MAX_WINDOW_POLL_SECONDS if submission.delivery.deferred else MAX_POLL_SECONDS
        wait = min(max(FIRST_POLL_SECONDS, age * SHARE_OF_AGE), CANCELLING_SECONDS if cancel else longest)
        return self.poll_again(wait, Stage.CANCELLING if cancel else submission.stage)

    def give_up(self, error: CallFailed) -> None:
        self._end([(entry, error) for entry in self.entries()])

    def _end(self, outcomes: Sequence[Outcome], stored_at: str | None = None) -> None:
        with self.context.database.write() as tx:
            stored = submissions.get(tx, self.submission.id)
            if stored and stored.handle != self.submission.handle:  # Its id has just arrived after all.
                return
            submissions.remove(tx, self.submission.id)  # First, so that it does not count as in flight.
            self.book(tx, outcomes, excused=self.submission.last_try)
            self.discard(tx, [stored_at])
