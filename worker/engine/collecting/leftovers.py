"""What becomes of the jobs to which a batch brought no reply. Only these are asked again."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from models.exchange import Reply
from models.jobs import Finished
from models.store import ledger, queue, runs, submissions, throttles
from models.store.database import Tx
from models.store.ledger import Entry, Settlement
from models.store.rows import JobRow
from models.store.throttles import OUTAGE_FAILURES, Throttle
from worker.engine.advance import advance_lanes, finish_jobs
from worker.engine.booking import as_failure
from worker.engine.collecting.step import SubmissionStep
from worker.engine.retries import MAX_FAILURES, set_up_fault
from worker.providers.base import CallFailed, Remedy

MAX_NOT_RUN = 3  # Each is free, but may have taken a day.


@dataclass(frozen=True)
class Leftover:
    """A request for which its batch brought no reply."""

    entry: Entry
    outcome: Reply | CallFailed  # A reply here only says that the prompt was declined.

    @property
    def error(self) -> CallFailed:
        return as_failure(self.outcome) if isinstance(self.outcome, Reply) else self.outcome

    @property
    def broke(self) -> bool:
        return not self.error.unbilled and self.error.remedy is not Remedy.GIVE_UP

    def __str__(self) -> str:
        return f"{self.entry.model.alias}: {self.error}"

    def is_final(self, job: JobRow) -> bool:
        """Whether its request was rejected, or has now broken as often as a job may."""
        return self.error.remedy is Remedy.GIVE_UP or (self.broke and job.failures + 1 >= MAX_FAILURES)


class Leftovers:
    """The leftovers of one batch. They are not `counted` against their jobs when the cause lay with us."""

    def __init__(self, step: SubmissionStep, left: Sequence[Leftover], *, counted: bool) -> None:
        self._step, self._counted = step, counted
        broken = sum(each.broke for each in left)
        self._outage = counted and broken >= OUTAGE_FAILURES and 2 * broken > step.submission.size
        self._answered: dict[str | None, bool] = {}  # By arm.

    def _ever_answered(self, tx: Tx, entry: Entry) -> bool:
        if entry.call.arm not in self._answered:
            self._answered[entry.call.arm] = ledger.ever_answered(tx, entry)
        return self._answered[entry.call.arm]

    def book(self, tx: Tx, left: Sequence[Leftover]) -> None:
        step, submission, plans = self._step, self._step.submission, self._step.context.plans
        replies, failed = [], {}
        for each in left:
            if isinstance(each.outcome, Reply) and self._ever_answered(tx, each.entry):
                replies.append(Settlement(each.entry, each.outcome))
            else:
                failed[each.entry.job_id] = each
        step.book(tx, replies)
        jobs = submissions.jobs_waiting_for(tx, submission.id, failed)
        # A batch that was not found keeps its rows, since the worker that sent it may yet bring its id.
        known = [job for job, each in failed.items() if submission.handle or each.error.unbilled]
        submissions.take_out(tx, submission, known)
        ledger.settle(
            tx,
            [Settlement(f.entry, f.error.partial, str(f.error), f.error.unbilled) for f in failed.values()],
        )
        if self._outage and (broken := next((each for each in left if each.broke), None)):
            self._begin_outage(tx, broken)
        cancelled = runs.get(tx, submission.run_id).state == runs.RunState.CANCELLED
        endings, reasons = [], []
        for job in jobs.values():
            each = failed[job.id]
            if cancelled or not self._counted:
                queue.put_back(tx, job)
            elif failure := self._failure(tx, job, each):
                endings.append(queue.Ending(job.id, job.attempt, Finished(failure=failure)))
            else:
                unbilled = each.error.unbilled
                queue.put_back(tx, job, str(each), failures=int(not unbilled), refusals=int(unbilled))
                reasons.append(self._reason_to_pause(job, each))
        if reason := next(filter(None, reasons), None):
            runs.stop(tx, submission.run_id, runs.RunState.PAUSED, reason)
        finish_jobs(tx, plans, endings)
        advance_lanes(tx, plans, {job.lane_id for job in jobs.values()}, replan=True)

    def _begin_outage(self, tx: Tx, each: Leftover) -> None:
        """Marks the model's throttle, so that no other batch goes out until a small probe is answered."""
        throttle_key, first_wait = (
            self._step.submission.throttle_key,
            self._step.context.settings.retry_seconds,
        )
        throttle = replace(
            throttles.load(tx).get(throttle_key, Throttle(throttle_key)), failures=OUTAGE_FAILURES
        )
        throttles.save(tx, [throttle.broken(tx.now, each.entry.started_at, 1, first_wait, str(each.error))])

    def _failure(self, tx: Tx, job: JobRow, each: Leftover) -> str | None:
        """Why the job is not to be tried again. Until the model has answered, no job is to blame."""
        if not (each.is_final(job) and self._ever_answered(tx, each.entry)):
            return None
        return f"{each} It was tried {MAX_FAILURES} times." if each.broke else str(each)

    def _reason_to_pause(self, job: JobRow, each: Leftover) -> str | None:
        error = each.error
        if error.remedy in (Remedy.PAUSE, Remedy.SET_ASIDE):
            return str(each)
        if each.is_final(job):
            return set_up_fault(each.entry, error)
        if error.unbilled and job.refusals + 1 >= MAX_NOT_RUN:
            return f"{each} It was in {job.refusals + 1} batches."
        if self._outage and each.broke and job.failures:
            return f"{each.entry.model.alias} has an outage: {error} Most of a second batch has failed."
        return None
