"""Claim, reservation and ledger row: one transaction, before any request is sent."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from models.delivery import Delivery
from models.exchange import Reply
from models.jobs import Call
from models.spec import ModelSpec
from models.store import ledger, lists, queue, runs, texts
from models.store.database import Tx
from models.store.ledger import Entry
from models.store.rows import JobRow
from worker.engine import probes
from worker.engine.advance import explain, fail_job
from worker.engine.plans import Plan, Plans

FLEX_TRIES = 15  # With doubling waits of up to a minute, they take about ten minutes.


@dataclass(frozen=True)
class ClaimedJob:
    """A job that this worker has won, with all that it needs to do it."""

    job: JobRow
    plan: Plan
    entry: Entry | None = None  # The ledger row of a call: new, or one that an earlier attempt paid for.
    reply: Reply | None = None  # Already stored, so nothing is to be bought.
    seconds: float = 0  # How long that reply took.


def _call(tx: Tx, job: JobRow, plan: Plan) -> tuple[Call, ModelSpec]:
    call = Call.model_validate(texts.unpack(tx, job.run_id, job.payload))
    return call, plan.spec.models[call.model]


def _delivery(job: JobRow, model: ModelSpec, now: float) -> Delivery:
    """The delivery to ask for. Flex may be full for hours, so a job that it keeps refusing pays in full."""
    if not model.patience:
        return Delivery.STANDARD
    delivery = model.delivery(ledger.utc(now))
    return Delivery.STANDARD if delivery is Delivery.FLEX and job.refusals >= FLEX_TRIES else delivery


def _with_stored_reply(tx: Tx, job: JobRow, plan: Plan) -> ClaimedJob:
    paid, reply = ledger.paid_call(tx, job)
    (call, model), delivery = _call(tx, job, plan), Delivery(paid.delivery)
    entry = Entry(job.id, paid.attempt, job.run_id, call, model, paid.at_most, paid.started_at, delivery)
    return ClaimedJob(job, plan, entry, reply, (paid.ended_at or paid.started_at) - paid.started_at)


def _prepare(tx: Tx, job: JobRow, plan: Plan) -> tuple[ClaimedJob, Entry | None]:
    """The claim, and the ledger row to open for it."""
    if job.gate is None:
        return ClaimedJob(job, plan), None
    if job.paid_attempt is not None:
        return _with_stored_reply(tx, job, plan), None
    if job.probe:
        entry = probes.entry(job, plan.spec.models[job.channel], tx.now)
    else:
        call, model = _call(tx, job, plan)
        entry = Entry(
            job.id, job.attempt, job.run_id, call, model, job.worst, tx.now, _delivery(job, model, tx.now)
        )
    return ClaimedJob(job, plan, entry), entry


def claim_jobs(
    tx: Tx, plans: Plans, worker: str, job_ids: Sequence[int], lease: float
) -> list[ClaimedJob | None]:
    """A claim for each job, or None if it is taken, withdrawn, unreadable or no longer affordable."""
    jobs = queue.claim(tx, worker, job_ids, lease)
    run_of = runs.with_parents(tx, {job.run_id for job in jobs})
    readable, _ = plans.readable(tx, run_of.values())
    claims: dict[int, ClaimedJob] = {}
    opened: list[Entry] = []
    reserved: Counter[str] = Counter()
    for job in jobs:
        run = run_of[job.run_id]
        if run.id not in readable:
            queue.put_back(tx, job, delay=lease / 10)  # By then this worker has set itself aside.
            continue
        try:
            claim, entry = _prepare(tx, job, readable[run.id])
        except (ValueError, LookupError) as error:
            fail_job(tx, plans, job, explain(error))
            continue
        if entry:
            payers = {run.id, lists.root(run)}
            room = min(
                runs.headroom(run_of[payer], from_reserve=job.from_reserve) - reserved[payer]
                for payer in payers
            )
            if entry.at_most > max(0, room) or entry.delivery is Delivery.BATCH:
                queue.put_back(tx, job)
                continue
            reserved.update(dict.fromkeys(payers, entry.at_most))
            opened.append(entry)
        claims[job.id] = claim
    ledger.reserve(tx, worker, opened)
    return [claims.pop(job_id, None) for job_id in job_ids]
