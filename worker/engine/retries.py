"""The retry policy: what follows a failed call, be it plain, a background response or part of a batch.

`_RetryPolicy._decide` has the rules in order. A reply that a provider may still hold is no failed call:
`collecting.step` goes on polling for it until the user gives it up.
"""

import random
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property

from models.delivery import WINDOWS, Delivery
from models.jobs import PROBE, Finished
from models.spec import ModelSpec
from models.store import fleet, ledger, lists, queue, runs, submissions, throttles
from models.store.database import Tx
from models.store.ledger import Entry, Settlement
from models.store.rows import JobRow
from models.store.submissions import Submission
from models.store.throttles import Throttle, backoff
from worker.engine.advance import advance_lanes
from worker.engine.booking import pause_for_overruns
from worker.engine.plans import Plans
from worker.providers.base import CallFailed, IdLost, OutOfTime, Remedy

MAX_FAILURES = 6  # Each of these attempts may have been billed.
MAX_REFUSALS = 60  # These are free, and at a minute apart they ride out an overload of an hour.
MAX_REFUSALS_UNPROVEN = 4  # A server that has never answered this run is more likely a wrong address.
MAX_REFUSALS_IN_BATCHES = 3  # These are free too, but each may have taken a day.
MAX_REJECTED_JOBS = 8  # With so many rejected and none answered, the set-up is at fault and not they.
MAX_PROBES = 15  # With doubling waits, they ride out an outage of ten minutes.
MAX_OUTAGES = 3  # In a row, with only probes answered between them.


@dataclass(frozen=True)
class FailedCall:
    """A call that brought no reply."""

    job: JobRow | None  # None if its job no longer waits for it. Then it is only booked.
    entry: Entry
    error: CallFailed
    excused: bool = False  # We or the user stopped it, so it counts against neither the job nor the model.
    declined: bool = False  # Its planner can read the refusal as a reply, once the set-up has proved good.
    in_broken_batch: bool = False  # See `is_broken_batch`.

    @property
    def batched(self) -> bool:
        return self.entry.delivery is Delivery.BATCH

    @property
    def message(self) -> str:
        return f"{self.entry.model.alias}: {self.error}"

    @property
    def settlement(self) -> Settlement:
        return Settlement(self.entry, self.error.partial, str(self.error), self.error.unbilled)


def handle_failures(tx: Tx, plans: Plans, failed: Sequence[FailedCall], first_wait: float) -> None:
    """Books failed calls, and retries their jobs, fails them or pauses their runs."""
    settlements = [call.settlement for call in failed]
    ledger.settle(tx, settlements)
    _RetryPolicy(tx, failed, first_wait).apply(plans)
    pause_for_overruns(tx, settlements)


def is_broken_batch(errors: Collection[CallFailed], size: int) -> bool:
    """Whether most of a batch failed in the server. Its results have no order, so none are "in a row"."""
    broken = sum(not error.unbilled and error.remedy is not Remedy.GIVE_UP for error in errors)
    return broken >= throttles.OUTAGE_FAILURES and 2 * broken > size


def should_resend_batch(tx: Tx, batch: Submission, model: ModelSpec, error: CallFailed) -> bool:
    """Whether to send a batch again that was refused as a whole, as often as a plain call would be."""
    if error.remedy not in (Remedy.RETRY, Remedy.SLOW_DOWN):
        return False
    if any(other.handle for other in submissions.batches(tx, batch.throttle_key)):
        return True  # Our own batches may be what fills the provider's queue.
    return batch.failures + 1 < _max_refusals(error, proven=ledger.ever_called(tx, batch.run_id, model))


def _max_refusals(error: CallFailed, *, proven: bool) -> int:
    return MAX_REFUSALS_UNPROVEN if error.remedy is Remedy.RETRY and not proven else MAX_REFUSALS


class _RetryPolicy:
    """The rules, for one transaction. What calls share is read and written once, as a batch has thousands."""

    def __init__(self, tx: Tx, failed: Sequence[FailedCall], first_wait: float) -> None:
        self._tx, self._first_wait = tx, first_wait
        self._failed = [(call.job, call) for call in failed if call.job]
        self._runs = runs.by_id(tx, {job.run_id for job, _ in self._failed})
        self._throttles: dict[str, Throttle] = {}  # Those that were looked at, as they are to be saved.
        self._answered: dict[tuple[str, str, str | None], bool] = {}  # By run, model and arm.
        self._pauses: dict[str, str] = {}  # The first reason, by run.

    def apply(self, plans: Plans) -> None:
        tx = self._tx
        for job, call in self._failed:
            self._decide(job, call)
        throttles.save(tx, self._throttles.values())
        # Planned anew, since a resume may have changed a job's model or prices while its call was out.
        advance_lanes(tx, plans, {job.lane_id for job, _ in self._failed}, replan=True)
        for run_id, reason in self._pauses.items():
            runs.stop(tx, run_id, runs.RunState.PAUSED, reason)

    def _decide(self, job: JobRow, call: FailedCall) -> None:
        tx, entry, error = self._tx, call.entry, call.error
        if self._runs[job.run_id].state == runs.RunState.CANCELLED:
            queue.put_back(tx, job)
        elif isinstance(error, IdLost) and entry.call.role != PROBE:
            held = submissions.of_response(tx, entry, entry.model, job.worker)
            submissions.hold_without_id(tx, job, held, str(error))
        elif isinstance(error, OutOfTime):
            self._fail(job, call.message)
        elif call.excused:
            self._retry(job, call)
        # The provider took the batch, so a fault of key or funds in its results is not one worker's.
        elif error.remedy is Remedy.PAUSE or (error.remedy is Remedy.SET_ASIDE and call.batched):
            self._pause(job, call.message)
        elif error.remedy is Remedy.SET_ASIDE:
            self._set_worker_aside(job, call)
            queue.put_back(tx, job)
        elif self._another_worker_may_connect(job, call):
            queue.put_back(tx, job)
        elif entry.call.role == PROBE:
            self._probe_failed(job, call)
        elif _window_may_be_full(call) and submissions.any_queued(
            tx, entry.model.throttle_key, entry.started_at
        ):
            self._slow_down(call)
            self._retry(job, call)
        elif error.remedy is Remedy.GIVE_UP:
            self._rejected(job, call)
        elif error.remedy is Remedy.SLOW_DOWN or error.unbilled:
            self._refused(job, call)
        else:
            self._broken(job, call)

    # The kinds of failure.

    def _rejected(self, job: JobRow, call: FailedCall) -> None:
        """A request that cannot work fails its job. Until the model has answered, that may be all of them."""
        # The calls that filled the window's queue may have been accepted too lately to be on record.
        doubtful = call.declined or (_window_may_be_full(call) and not job.refusals)
        if self._ever_answered(call) and not doubtful:
            return self._fail(job, call.message)
        self._retry(job, call, backoff(self._first_wait, job.refusals), refusals=1)
        costly = call.batched or not call.error.unbilled  # Another try may take a day, or be billed.
        if not self._ever_answered(call) and (costly or self._all_are_rejected(job, call)):
            self._pause_for_set_up(job, call)

    def _refused(self, job: JobRow, call: FailedCall) -> None:
        """A free failure is tried again: a rate limit, an overload, no connection, or an expired batch."""
        refusals = job.refusals + 1
        if call.batched:  # It says nothing about the pace that the model can take now.
            limit, tries = MAX_REFUSALS_IN_BATCHES, f"It was in {refusals} batches."
        else:
            self._slow_down(call)
            proven = refusals < MAX_REFUSALS_UNPROVEN or self._ever_answered(call)
            limit, tries = _max_refusals(call.error, proven=proven), f"It was tried {refusals} times."
        self._retry(job, call, refusals=1)
        if refusals >= limit:
            self._pause(job, f"{call.message} {tries}")

    def _broken(self, job: JobRow, call: FailedCall) -> None:
        """A call that failed after it was sent may be billed, so it gets few tries."""
        began = (call.in_broken_batch or not call.batched) and self._count_towards_outage(call)
        if job.failures + 1 >= MAX_FAILURES:
            if self._ever_answered(call):
                return self._fail(job, f"{call.message} It was tried {MAX_FAILURES} times.")
            return self._pause_for_set_up(job, call)
        self._retry(job, call, backoff(self._first_wait, job.failures) * random.uniform(1, 1.5), failures=1)
        if call.in_broken_batch and job.failures:
            self._pause_for_outage(job, call, "Most of a second batch has failed.")
        elif (
            began
            and self._throttle(call).outages > MAX_OUTAGES
            and queue.troubled(self._tx, job.run_id, job.channel)[1] > 1  # Else this one job is at fault.
        ):
            self._pause_for_outage(
                job, call, "It answers a small probe, but one real call after another fails."
            )

    def _probe_failed(self, job: JobRow, call: FailedCall) -> None:
        """The outage goes on, unless the server objects to the probe itself, and so is there again."""
        error = None if call.error.remedy is Remedy.GIVE_UP else str(call.error)
        self._update(
            self._throttle(call).probed(self._tx.now, self._first_wait, error, call.error.retry_after)
        )
        queue.put_back(self._tx, job)
        if self._throttle(call).strikes >= MAX_PROBES:
            self._pause_for_outage(job, call, f"None of {MAX_PROBES} small probes was answered.")

    # What becomes of the job and its run.

    def _retry(self, job: JobRow, call: FailedCall, delay: float = 0, **counts: int) -> None:
        # A delay would scatter a batch's requests over several batches.
        queue.put_back(self._tx, job, call.message, 0 if call.batched else delay, **counts)

    def _fail(self, job: JobRow, failure: str) -> None:
        queue.finish(self._tx, [queue.Ending(job.id, job.attempt, Finished(failure=failure))])

    def _pause(self, job: JobRow, reason: str) -> None:
        queue.put_back(self._tx, job)  # One that waits again already stays as it is.
        self._pauses.setdefault(job.run_id, reason)

    def _pause_for_set_up(self, job: JobRow, call: FailedCall) -> None:
        entry = call.entry
        effort = f" at effort {entry.call.request.effort}" if entry.call.arm else ""
        cure = "Check its settings, the output cap and the length of the input."
        self._pause(job, f"{entry.model.alias} has answered no call of this run{effort}. {call.error} {cure}")

    def _pause_for_outage(self, job: JobRow, call: FailedCall, evidence: str) -> None:
        self._update(self._throttle(call).given_up(self._tx.now))
        reason = f"{call.entry.model.alias} has an outage: {str(call.error).strip()} {evidence}"
        self._pause(job, reason)
        self._pauses.setdefault(lists.root(self._runs[job.run_id]), reason)

    # What becomes of the worker.

    def _set_worker_aside(self, job: JobRow, call: FailedCall, until: float | None = None) -> fleet.SetAside:
        """Leaves the model to workers with a better key or connection. With none left, the run pauses."""
        tx, run, model = self._tx, self._runs[job.run_id], call.entry.model
        queue.unassign(tx, model.throttle_key, job.worker)
        aside = job.worker or "", run.id, run.revision, model.alias, str(call.error), tx.now, until
        return fleet.set_aside(tx, fleet.SetAside(*aside))

    def _another_worker_may_connect(self, job: JobRow, call: FailedCall) -> bool:
        """Sets aside a worker that cannot connect. False if it still got this call, as none is better."""
        unreachable = call.error.remedy is Remedy.RETRY and call.error.unbilled and not call.batched
        if not unreachable or len(fleet.live(self._tx)) < 2:
            return False
        until = self._tx.now + throttles.MAX_WAIT_FACTOR * self._first_wait
        return call.entry.started_at <= self._set_worker_aside(job, call, until).since

    # What becomes of the model's throttle.

    def _throttle(self, call: FailedCall) -> Throttle:
        if (key := call.entry.model.throttle_key) not in self._throttles:
            self._update(throttles.load(self._tx).get(key, Throttle(key)))
        return self._throttles[key]

    def _update(self, throttle: Throttle) -> None:
        self._throttles[throttle.name] = throttle

    def _slow_down(self, call: FailedCall) -> None:
        throttle = self._throttle(call)
        facts = self._tx.now, call.entry.started_at, self._load[throttle.name], self._first_wait
        self._update(throttle.struck(*facts, call.error.retry_after))

    def _count_towards_outage(self, call: FailedCall) -> bool:
        """Returns whether this failure begins an outage, in which only probes start."""
        before = self._throttle(call)
        facts = self._tx.now, call.entry.started_at, self._load[before.name], self._first_wait
        self._update(after := before.broken(*facts, str(call.error)))
        if call.error.retry_after is not None:
            self._slow_down(call)
        if began := bool(after.outage and not before.outage):
            queue.unassign(self._tx, before.name)
        return began

    # The evidence.

    @cached_property
    def _load(self) -> Counter[str]:
        return _in_flight(self._tx)

    def _ever_answered(self, call: FailedCall) -> bool:
        entry = call.entry
        if (key := (entry.run_id, entry.model.alias, entry.call.arm)) not in self._answered:
            self._answered[key] = ledger.ever_answered(self._tx, entry)
        return self._answered[key]

    def _all_are_rejected(self, job: JobRow, call: FailedCall) -> bool:
        tx = self._tx
        in_flight = _in_flight(tx, job.run_id)[call.entry.model.throttle_key]
        # Calls that were accepted stay in flight, so a few bad prompts among many stay below this mark.
        many = queue.troubled(tx, job.run_id, job.channel)[0] >= MAX_REJECTED_JOBS + 2 * in_flight
        return many or not (in_flight or queue.any_untried(tx, job.run_id, job.channel))


def _window_may_be_full(call: FailedCall) -> bool:
    """No vendor documents how a full queue is refused, so any free refusal may mean that."""
    refused = call.error.unbilled and call.error.status is not None
    return refused and call.entry.delivery in WINDOWS and not call.declined


def _in_flight(tx: Tx, run_id: str | None = None) -> Counter[str]:
    """The calls under way, of one run or of all, by throttle."""
    loads = [(load.throttle_key, load.run_id, load.jobs) for load in queue.load(tx)]
    loads += [(load.throttle_key, load.run_id, load.calls) for load in submissions.underway(tx)]
    counts: Counter[str] = Counter()
    for key, run, calls in loads:
        if run_id in (None, run):
            counts[key] += calls
    return counts
