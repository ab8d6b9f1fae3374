"""Puts a model's ready jobs into a batch: its claims, reservations and ledger rows, in one transaction."""

import secrets
import time

from models.delivery import Delivery
from models.jobs import READ_CHANNEL, Call
from models.spec import Kind, ModelSpec
from models.store import ledger, pictures, queue, runs, submissions, texts, throttles
from models.store.database import Tx
from models.store.ledger import Entry
from models.store.submissions import Stage, Submission
from models.store.throttles import Throttle
from worker.engine.admission import Admission
from worker.engine.advance import explain, fail_job
from worker.engine.collecting.context import WorkerContext

# Both vendors take 50,000 requests and 200 MB. These keep the transaction short and the body in memory,
# even where JSON writes six bytes for one.
MAX_REQUESTS, MAX_PROMPT_BYTES = 5_000, 20_000_000
CHECK_SECONDS = 0.2
MAX_WAIT_LEASES = 2  # How long ready jobs wait for those that a busy run may still add.
LIMIT_SECONDS = 86_400  # How long a limit that a vendor has shown us is kept to.


def _limit_name(throttle_key: str) -> str:
    return f"{throttle_key} in batches"


def lower_limit(tx: Tx, refused: Submission) -> bool:
    """Halves the requests that may be in batches, after one was too many. False if no limit is lower."""
    accepted = sum(one.size for one in submissions.batches(tx, refused.throttle_key) if one.id != refused.id)
    allowed = max(1, (accepted + refused.size) // 2)
    throttles.save(
        tx,
        [Throttle(_limit_name(refused.throttle_key), closed_until=tx.now + LIMIT_SECONDS, allowed=allowed)],
    )
    return accepted + refused.size > 1


def _room(tx: Tx, model: ModelSpec) -> int:
    """How many requests the next batch may hold. One batch goes out at a time."""
    out = submissions.batches(tx, model.throttle_key)
    unsent = runs.by_id(tx, {one.run_id for one in out if one.stage is Stage.UNSENT})
    if any(run.state == runs.RunState.RUNNING for run in unsent.values()):
        return 0
    limit = throttles.load(tx).get(_limit_name(model.throttle_key))
    if limit and limit.allowed and tx.now < limit.closed_until:
        return min(MAX_REQUESTS, int(limit.allowed) - sum(one.size for one in out))
    return MAX_REQUESTS


class BatchBuilder:
    """The part of a worker that turns waves of ready jobs into unsent batches."""

    def __init__(self, context: WorkerContext) -> None:
        self._context = context
        self._next_check = 0.0
        self._ready_since: dict[tuple[str, str], float] = {}  # By run and model.

    def build(self) -> None:
        """Makes one batch, if it is time for one."""
        context = self._context
        if time.monotonic() < self._next_check:
            return
        self._next_check = time.monotonic() + CHECK_SECONDS
        with context.database.read() as tx:
            plans, _ = context.plans.readable(tx, runs.running(tx), planning=False)
            patient = any(plan.patient or plan.spec.kind is Kind.LIST for plan in plans.values())
            if not patient or not self._complete_waves(tx)[1]:
                return
        with context.database.write() as tx:
            admission, waves = self._complete_waves(tx)
            for run_id, model in waves:
                if self._open(tx, admission, run_id, model):
                    return

    def _complete_waves(self, tx: Tx) -> tuple[Admission, list[tuple[str, ModelSpec]]]:
        """The runs and models whose wave is complete, or has waited long enough."""
        context, now = self._context, time.monotonic()
        admission = Admission(tx, context.plans, context.settings)
        ready = admission.ready_for_batches(context.worker)
        keys = [(run_id, model.alias) for run_id, model in ready]
        self._ready_since = {key: self._ready_since.get(key, now) for key in keys}
        longest = MAX_WAIT_LEASES * context.settings.lease_seconds
        starting = {job.run_id for jobs in admission.assigned.values() for job in jobs}
        return admission, [
            (run_id, model)
            for run_id, model in ready
            if _room(tx, model) > 0
            and (
                now - self._ready_since[run_id, model.alias] > longest
                or not (run_id in starting or queue.may_add_jobs(tx, run_id))
            )
        ]

    def _open(self, tx: Tx, admission: Admission, run_id: str, model: ModelSpec) -> bool:
        entries, size, paid = [], 0, []
        for job, reserved in admission.batch(run_id, model.alias, _room(tx, model)):
            whole = queue.get(tx, job.id)
            if whole.paid_attempt is not None:
                paid.append(job.id)
                continue
            try:
                call = Call.model_validate(texts.unpack(tx, run_id, whole.payload))
                size += pictures.sent_bytes(tx, run_id, call.request.pictures)
            except (ValueError, LookupError) as error:
                fail_job(tx, self._context.plans, whole, explain(error))
                continue
            entries.append(
                Entry(job.id, job.attempt + 1, run_id, call, model, reserved, tx.now, Delivery.BATCH)
            )
            if (size := size + call.request.max_input_tokens()) > MAX_PROMPT_BYTES:
                break
        submissions.hand_back(tx, paid, READ_CHANNEL)
        if size <= MAX_PROMPT_BYTES and len(entries) < MAX_REQUESTS:  # Else the rest follow at once.
            del self._ready_since[run_id, model.alias]
        if entries:
            self._reserve(tx, run_id, model, entries)
        return bool(entries)

    def _reserve(self, tx: Tx, run_id: str, model: ModelSpec, entries: list[Entry]) -> None:
        submission = Submission(
            id=f"pm{secrets.token_hex(8)}",
            run_id=run_id,
            channel=model.alias,
            throttle_key=model.throttle_key,
            model=submissions.keep_model(tx, run_id, model),
            delivery=Delivery.BATCH,
            stage=Stage.UNSENT,
            size=len(entries),
            worker=self._context.worker,
            since=tx.now,
            due_at=0,
        )
        queue.count_attempt(tx, [entry.job_id for entry in entries])
        ledger.reserve(tx, self._context.worker, entries)
        submissions.add(tx, submission)
        submissions.enclose(tx, submission, [(each.job_id, each.attempt, each.attempt) for each in entries])
