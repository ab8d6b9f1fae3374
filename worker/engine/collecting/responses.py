"""Background responses: each is left with the provider once it has an id, and looked at until it ends."""

from collections.abc import Sequence
from dataclasses import dataclass

from models.exchange import Reply
from models.store import ledger, submissions
from models.store.database import Tx
from models.store.ledger import Entry, Settlement
from models.store.rows import JobRow
from models.store.submissions import Stage, Submission
from worker import providers
from worker.engine.booking import as_failure, declined
from worker.engine.collecting.errand import Errand
from worker.engine.retries import MAX_FAILURES, Retry, Setback
from worker.providers.base import CallFailed, Remedy

# A short call is collected soon after it ends, and an hour-long one costs a few hundred looks.
FIRST_LOOK_SECONDS, SHARE_OF_AGE, MAX_LOOK_SECONDS = 0.1, 0.3, 10
MAX_WINDOW_LOOK_SECONDS = 300
CANCELLING_SECONDS = 2


@dataclass(frozen=True)
class Created:
    """A background response that the provider has just accepted."""

    job: JobRow
    entry: Entry
    handle: str
    worker: str


def leave_with_provider(tx: Tx, responses: Sequence[Created]) -> None:
    for each in responses:
        entry, model = each.entry, each.entry.model
        submission = Submission(
            id=f"{entry.job_id}-{entry.attempt}",
            run_id=entry.run_id,
            channel=model.alias,
            gate=model.throttle_key,
            model=submissions.keep_model(tx, entry.run_id, model),
            delivery=entry.delivery,
            stage=Stage.SENT,
            size=1,
            worker=each.worker,
            since=entry.started_at,
            due_at=tx.now,
            handle=each.handle,
        )
        submissions.add(tx, submission)
        submissions.enclose(tx, submission, [(entry.job_id, each.job.attempt, entry.attempt)])


class ResponseErrand(Errand):
    def step(self) -> None:
        submission, age = self.submission, self.now - self.submission.since
        if not (entries := self.entries()):  # Another worker has booked it.
            return self._end(None)
        # It is paid for, so it gets as long as all the attempts at an ordinary call would.
        overdue = age > submission.delivery.wait + MAX_FAILURES * self.model.deadline_seconds
        cancel = self.cancelled or overdue
        outcome = providers.collect(self.attempt(entries[0]), submission.handle or "", cancel=cancel)
        if outcome is not None:
            return self._end((entries[0], outcome))
        longest = MAX_WINDOW_LOOK_SECONDS if submission.delivery.deferred else MAX_LOOK_SECONDS
        wait = min(max(FIRST_LOOK_SECONDS, age * SHARE_OF_AGE), CANCELLING_SECONDS if cancel else longest)
        self.come_back(wait, Stage.CANCELLING if cancel else submission.stage)

    def not_found(self) -> None:
        self.give_up(CallFailed("The provider no longer has the response.", Remedy.RETRY))

    def give_up(self, error: CallFailed) -> None:
        self._end(next(((entry, error) for entry in self.entries()), None))

    def _end(self, result: tuple[Entry, Reply | CallFailed] | None) -> None:
        with self.post.database.write() as tx:
            if result:
                self._book(tx, *result)
            submissions.remove(tx, self.submission.id)

    def _book(self, tx: Tx, entry: Entry, outcome: Reply | CallFailed) -> None:
        if isinstance(outcome, Reply) and (not declined(outcome) or ledger.ever_answered(tx, entry)):
            return self.book(tx, [Settlement(entry, outcome)])
        error = as_failure(outcome) if isinstance(outcome, Reply) else outcome
        job = submissions.jobs_waiting_for(tx, self.submission.id, [entry.job_id]).get(entry.job_id)
        submissions.take_out(tx, self.submission, [entry.job_id])
        submissions.remove(tx, self.submission.id)  # It is no longer among the calls in flight.
        if job:
            setback = Setback(job, entry, error, declined=isinstance(outcome, Reply))
            Retry(tx, self.post.plans, setback, self.post.settings.retry_seconds).decide()
        else:
            ledger.settle(tx, [Settlement(entry, error.partial, str(error), error.unbilled)])
