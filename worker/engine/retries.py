"""What becomes of a job whose call failed. The failed call is booked in the same transaction."""

import random
from dataclasses import dataclass

from models.delivery import WINDOWS
from models.jobs import PROBE
from models.store import fleet, ledger, lists, queue, runs, submissions, throttles
from models.store.database import Tx
from models.store.ledger import Entry, Settlement
from models.store.rows import JobRow
from models.store.throttles import Throttle, backoff
from worker.engine.advance import fail_job, wait_again
from worker.engine.booking import pause_for_overruns
from worker.engine.plans import Plans
from worker.providers.base import CallFailed, IdLost, Remedy

MAX_FAILURES = 6  # Each of these attempts may have been billed.
MAX_REFUSALS = 60  # These are free, and at a minute apart they ride out an overload of an hour.
MAX_REFUSALS_UNPROVEN = 4  # A server that has never answered this run is more likely a wrong address.
MAX_REJECTED_JOBS = 8  # With so many turned away and none answered, the set-up is at fault and not they.
MAX_PROBES = 15  # With doubling waits, they ride out an outage of ten minutes.
MAX_OUTAGES = 3  # In a row, with only probes answered between them.


@dataclass(frozen=True)
class Setback:
    """A call that failed, and its job."""

    job: JobRow
    entry: Entry
    error: CallFailed
    interrupted: bool = False  # Its worker or the user stopped it, which is no fault of the model or job.
    declined: bool = False  # Its planner can read the refusal as a reply, once the set-up has proved good.


def set_up_fault(entry: Entry, error: CallFailed) -> str:
    effort = f" at effort {entry.call.request.effort}" if entry.call.arm else ""
    cure = "Check its settings, the output cap and the length of the input."
    return f"{entry.model.alias} has answered no call of this run{effort}. {error} {cure}"


class Retry:
    """One setback being dealt with, within a transaction."""

    def __init__(self, tx: Tx, plans: Plans, setback: Setback, first_wait: float) -> None:
        self._tx, self._plans, self._first_wait = tx, plans, first_wait
        self._job, self._entry, self._error = setback.job, setback.entry, setback.error
        self._interrupted, self._declined = setback.interrupted, setback.declined
        self._model = setback.entry.model
        self._message = f"{self._model.alias}: {self._error}"
        self._throttle = throttles.load(tx).get(self._model.throttle_key, Throttle(self._model.throttle_key))

    def decide(self) -> None:
        tx, error = self._tx, self._error
        settlement = Settlement(self._entry, error.partial, str(error), error.unbilled)
        ledger.settle(tx, [settlement])
        if runs.get(tx, self._job.run_id).state == runs.RunState.CANCELLED:
            queue.put_back(tx, self._job)
        elif isinstance(error, IdLost) and self._entry.call.role != PROBE:
            held = submissions.of_response(tx, self._entry, self._model, self._job.worker)
            submissions.hold_without_id(tx, self._job, held, str(error))
        elif self._interrupted:
            self._wait()
        elif error.remedy is Remedy.PAUSE:
            self._pause(self._message)
        elif error.remedy is Remedy.SET_ASIDE:
            self._set_worker_aside()
            wait_again(tx, self._plans, self._job, None)
        elif error.remedy is Remedy.RETRY and error.unbilled and self._another_worker_may_connect():
            wait_again(tx, self._plans, self._job, None)
        elif self._entry.call.role == PROBE:
            self._probed()
        elif self._window_may_be_full() and submissions.any_queued(
            tx, self._throttle.name, self._entry.started_at
        ):
            self._slow_down()
            self._wait()
        elif error.remedy is Remedy.GIVE_UP:
            self._rejected()
        elif error.remedy is Remedy.SLOW_DOWN or error.unbilled:
            self._refused()
        else:
            self._broken()
        pause_for_overruns(tx, [settlement])

    def _wait(self, delay: float = 0, **counts: int) -> None:
        wait_again(self._tx, self._plans, self._job, self._message, delay, **counts)

    def _window_may_be_full(self) -> bool:
        """No vendor documents how a full queue is refused, so any free refusal may mean that."""
        refused = self._error.unbilled and self._error.status is not None
        return refused and self._entry.delivery in WINDOWS and not self._declined

    def _pause(self, reason: str) -> None:
        wait_again(self._tx, self._plans, self._job, None)
        runs.stop(self._tx, self._job.run_id, runs.RunState.PAUSED, reason)

    def _pause_for_outage(self, evidence: str) -> None:
        throttles.save(self._tx, [self._throttle.given_up(self._tx.now)])
        reason = f"{self._model.alias} has an outage: {str(self._error).strip()} {evidence}"
        self._pause(reason)
        runs.stop(self._tx, lists.load_root(self._tx, self._job.run_id), runs.RunState.PAUSED, reason)

    def _in_flight(self, run_id: str | None = None) -> int:
        loads = [(load.gate, load.run_id, load.jobs) for load in queue.load(self._tx)]
        loads += [(load.gate, load.run_id, load.calls) for load in submissions.underway(self._tx)]
        return sum(
            calls for gate, run, calls in loads if gate == self._throttle.name and run_id in (None, run)
        )

    def _set_worker_aside(self, until: float | None = None) -> fleet.SetAside:
        """Leaves the model to workers with a better key or connection. With none left, the run pauses."""
        tx, job = self._tx, self._job
        revision, reason = runs.get(tx, job.run_id).revision, str(self._error)
        queue.unassign(tx, self._throttle.name, job.worker)
        return fleet.set_aside(
            tx,
            fleet.SetAside(job.worker or "", job.run_id, revision, self._model.alias, reason, tx.now, until),
        )

    def _another_worker_may_connect(self) -> bool:
        """False once this one has been given a call although it was set aside: then none does better."""
        if len(fleet.live(self._tx)) < 2:
            return False
        aside = self._set_worker_aside(self._tx.now + throttles.MAX_WAIT_FACTOR * self._first_wait)
        return self._entry.started_at <= aside.since

    def _probed(self) -> None:
        """Records how a probe ended. A server that objects to the probe itself is at least there again."""
        error = None if self._error.remedy is Remedy.GIVE_UP else str(self._error)
        self._throttle = self._throttle.probed(self._tx.now, self._first_wait, error, self._error.retry_after)
        throttles.save(self._tx, [self._throttle])
        if self._throttle.strikes >= MAX_PROBES:
            self._pause_for_outage(f"None of {MAX_PROBES} small probes was answered.")
        else:
            wait_again(self._tx, self._plans, self._job, None)

    def _rejected(self) -> None:
        """Deals with a request that cannot work. Until the model has answered, that may be all of them."""
        tx, job = self._tx, self._job
        # The calls that filled the queue may have been accepted too lately to be on record.
        doubtful = self._declined or (self._window_may_be_full() and not job.refusals)
        if not doubtful and ledger.ever_answered(tx, self._entry):
            return fail_job(tx, self._plans, job, self._message)
        self._wait(backoff(self._first_wait, job.refusals), refusals=1)
        in_flight = self._in_flight(job.run_id)
        # Calls that were accepted stay in flight, so a few bad prompts among many stay below this mark.
        many = queue.troubled(tx, job.run_id, job.channel)[0] >= MAX_REJECTED_JOBS + 2 * in_flight
        hopeless = many or not (in_flight or queue.any_untried(tx, job.run_id, job.channel))
        if (hopeless or not self._error.unbilled) and not ledger.ever_answered(tx, self._entry):
            self._pause_for_set_up()

    def _pause_for_set_up(self) -> None:
        self._pause(set_up_fault(self._entry, self._error))

    def _slow_down(self) -> None:
        facts = self._tx.now, self._entry.started_at, self._in_flight(), self._first_wait
        throttles.save(self._tx, [self._throttle.struck(*facts, self._error.retry_after)])

    def _refused(self) -> None:
        """Deals with a call turned away for free: a rate limit, an overload, or no connection."""
        tx, refusals, error = self._tx, self._job.refusals + 1, self._error
        self._slow_down()
        self._wait(refusals=1)
        unreachable = error.remedy is Remedy.RETRY and refusals >= MAX_REFUSALS_UNPROVEN
        if refusals >= MAX_REFUSALS or (unreachable and not ledger.ever_answered(tx, self._entry)):
            self._pause(f"{self._message} It was tried {refusals} times.")

    def _broken(self) -> None:
        """Deals with a call that failed after it was sent, and may be billed."""
        tx, job, before = self._tx, self._job, self._throttle
        facts = tx.now, self._entry.started_at, self._in_flight(), self._first_wait
        self._throttle = before.broken(*facts, str(self._error))
        if self._error.retry_after is not None:
            self._throttle = self._throttle.struck(*facts, self._error.retry_after)
        throttles.save(tx, [self._throttle])
        if began := self._throttle.outage and not before.outage:
            queue.unassign(tx, before.name)
        if job.failures + 1 < MAX_FAILURES:
            self._wait(backoff(self._first_wait, job.failures) * random.uniform(1, 1.5), failures=1)
            # When one job alone keeps failing, it is the one at fault.
            if (
                began
                and self._throttle.outages > MAX_OUTAGES
                and queue.troubled(tx, job.run_id, job.channel)[1] > 1
            ):
                self._pause_for_outage("It answers a small probe, but one real call after another fails.")
        elif ledger.ever_answered(tx, self._entry):
            fail_job(tx, self._plans, job, f"{self._message} It was tried {MAX_FAILURES} times.")
        else:
            self._pause_for_set_up()
