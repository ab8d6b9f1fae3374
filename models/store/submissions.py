"""Submissions: the batches and background responses that wait at a provider.

Each has one worker, which looks after it for as long as it lives. A ledger row names its submission until it
is booked, and its job is `submitted` meanwhile.
"""

import hashlib
from collections.abc import Collection, Sequence
from dataclasses import dataclass, fields, replace
from enum import StrEnum
from typing import Any, NamedTuple

from models.delivery import Delivery
from models.jobs import PROBE, READ_CHANNEL
from models.spec import ModelSpec
from models.store import documents, lists
from models.store.database import Tx
from models.store.ledger import Entry
from models.store.rows import CallRow, JobRow


class Stage(StrEnum):
    """How far a batch or a background response has come."""

    UNSENT = "unsent"  # Certainly not at the provider yet.
    SENDING = "sending"  # Perhaps at the provider, under an id that we do not have.
    SENT = "sent"
    CANCELLING = "cancelling"  # The provider has been told.
    READING = "reading"  # It has ended, and its results are being booked.


@dataclass(frozen=True)
class Submission:
    """A row of `tables.SubmissionRow`."""

    id: str
    run_id: str
    channel: str
    throttle_key: str
    model: str
    delivery: Delivery
    stage: Stage
    size: int
    worker: str | None
    since: float
    due_at: float
    handle: str | None = None
    failures: int = 0
    error: str | None = None
    last_try: bool = False
    failing_since: float | None = None
    upload: str | None = None


_COLUMNS = ", ".join("gate" if field.name == "throttle_key" else field.name for field in fields(Submission))
_VALUES = ", ".join(f":{field.name}" for field in fields(Submission))


def _select(tx: Tx, clauses: str, **values: object) -> list[Submission]:
    rows = tx.rows(tuple[Any, ...], f"SELECT {_COLUMNS} FROM submissions {clauses}", **values)
    return [Submission(*row[:5], Delivery(row[5]), Stage(row[6]), *row[7:]) for row in rows]  # type: ignore[call-arg]


def keep_model(tx: Tx, run_id: str, model: ModelSpec) -> str:
    """Stores the model as it is now, since a resume may change it while a reply waits. Returns its name."""
    name = f"models/{hashlib.sha256(model.model_dump_json().encode()).hexdigest()[:16]}"
    documents.store(tx, run_id, name, model.stored())
    return name


def model_of(tx: Tx, run_id: str, name: str) -> ModelSpec:
    return ModelSpec.model_validate(documents.load(tx, run_id, name))


def of_response(tx: Tx, call: CallRow | Entry, model: ModelSpec, worker: str | None) -> Submission:
    """The submission for a call's background response, whose id is not known yet."""
    return Submission(
        id=f"{call.job_id}-{call.attempt}",
        run_id=call.run_id,
        channel=model.alias,
        throttle_key=model.throttle_key,
        model=keep_model(tx, call.run_id, model),
        delivery=Delivery(call.delivery),
        stage=Stage.SENDING,
        size=1,
        worker=worker,
        since=call.started_at,
        due_at=tx.now,
    )


def hold_without_id(tx: Tx, job: JobRow, submission: Submission, error: str) -> None:
    """Keeps a job from being asked again, since the provider may have started its response."""
    add(tx, replace(submission, error=error))
    enclose(tx, submission, [(job.id, job.attempt, job.attempt)])


def open_call(tx: Tx, job: JobRow) -> CallRow | None:
    """The call that the job's latest claim made, if that is its own request and nothing is known of it."""
    sql = (
        "SELECT * FROM calls WHERE job_id = :job AND attempt = :attempt AND state = 'open' AND role <> :probe"
    )
    return tx.first(CallRow, sql, job=job.id, attempt=job.attempt, probe=PROBE)


def add(tx: Tx, submission: Submission) -> None:
    sql = f"INSERT INTO submissions ({_COLUMNS}) VALUES ({_VALUES}) ON CONFLICT (id) DO NOTHING"
    tx.run(sql, **vars(submission))


def enclose(tx: Tx, submission: Submission, calls: Sequence[tuple[int, int, int]]) -> None:
    """Puts calls into it, each as (job, claim's attempt, call's attempt). A job claimed anew stays out."""
    rows = [vars(submission) | {"job": job, "claim": claim, "call": call} for job, claim, call in calls]
    tx.each(
        "UPDATE calls SET submission = :id, handle = :handle WHERE job_id = :job AND attempt = :call", rows
    )
    tx.each(
        """UPDATE jobs SET state = 'submitted', worker = :worker, paid_attempt = :call, error = NULL
           WHERE id = :job AND attempt = :claim AND state NOT IN ('done', 'failed')""",
        rows,
    )


def get(tx: Tx, submission_id: str) -> Submission | None:
    return next(iter(_select(tx, "WHERE id = :id", id=submission_id)), None)


def due(tx: Tx, worker: str, delivery: Delivery, limit: int) -> list[Submission]:
    """The worker's submissions that are to be polled, the longest due first."""
    return _select(
        tx,
        "WHERE delivery = :delivery AND worker = :worker AND due_at <= :now ORDER BY due_at LIMIT :limit",
        delivery=delivery.value,
        worker=worker,
        now=tx.now,
        limit=limit,
    )


def exist(tx: Tx) -> bool:
    return tx.value("SELECT 1 FROM submissions LIMIT 1") is not None


def any_due_soon(tx: Tx, worker: str, seconds: float) -> bool:
    sql = """SELECT 1 FROM submissions WHERE delivery IN ('standard', 'flex', 'batch') AND worker = :worker
             AND due_at < :soon LIMIT 1"""
    return tx.value(sql, worker=worker, soon=tx.now + seconds) is not None


def batches(tx: Tx, throttle_key: str) -> list[Submission]:
    """The batches of all runs for one model."""
    return _select(tx, "WHERE delivery = 'batch' AND gate = :key", key=throttle_key)


def any_queued(tx: Tx, throttle_key: str, before: float) -> bool:
    """Whether a batch or a completion window of ours, sent before that time, takes up the model's queue."""
    sql = """SELECT 1 FROM submissions WHERE delivery = :delivery AND gate = :key AND stage = 'sent'
             AND error IS NULL AND since > :expired AND since <= :before LIMIT 1"""
    return any(
        tx.value(sql, delivery=each.value, key=throttle_key, expired=tx.now - each.wait, before=before)
        for each in Delivery
        if each.deferred
    )


def batch_handles(tx: Tx) -> set[str]:
    return set(tx.column("SELECT handle FROM submissions WHERE delivery = 'batch' AND handle IS NOT NULL"))


def save(tx: Tx, submissions: Sequence[Submission]) -> None:
    """Writes how far each has come. Fenced by its worker.

    Only progress clears `last_try`, since a step that failed may have begun before the user's retry.
    """
    tx.each(
        """UPDATE submissions SET stage = :stage, size = :size, since = :since, due_at = :due_at,
               failures = :failures, failing_since = :failing_since, error = :error, upload = :upload,
               last_try = (last_try AND (:last_try OR :failures > 0))
           WHERE id = :id AND worker = :worker AND coalesce(handle, '') = coalesce(:handle, '')""",
        [vars(submission) for submission in submissions],
    )


def save_handles(tx: Tx, sent: Sequence[Submission]) -> None:
    """Stores the provider's ids. Never fenced: what was given up for lost is taken up again."""
    tx.each(
        f"""INSERT INTO submissions ({_COLUMNS}) VALUES ({_VALUES}) ON CONFLICT (id) DO UPDATE
            SET stage = :stage, handle = :handle, worker = coalesce(submissions.worker, :worker),
                due_at = 0, failures = 0, failing_since = NULL, error = NULL, last_try = FALSE
            WHERE submissions.handle IS NULL""",
        [vars(submission) for submission in sent],
    )


def remove(tx: Tx, submission_id: str) -> None:
    tx.run("DELETE FROM submissions WHERE id = :id", id=submission_id)


class Holding(NamedTuple):
    """A worker's submissions for one model of one run."""

    run_id: str
    model: str
    worker: str | None


def holdings(tx: Tx) -> Sequence[Holding]:
    return tx.rows(Holding, "SELECT DISTINCT run_id, model, worker FROM submissions")


def hand_over(tx: Tx, holding: Holding, worker: str | None) -> None:
    """Gives a holding to a worker, which polls it at once. With None, any other may take it."""
    tx.run(
        """UPDATE submissions SET worker = :worker, due_at = 0
           WHERE run_id = :run AND model = :model AND coalesce(worker, '') = :before""",
        worker=worker,
        run=holding.run_id,
        model=holding.model,
        before=holding.worker or "",
    )


def mark_failing(tx: Tx, holding: Holding, error: str) -> None:
    """Gives the error to all in a holding that have none, since what stops one of them stops the rest."""
    tx.run(
        """UPDATE submissions SET error = :error
           WHERE run_id = :run_id AND model = :model AND worker = :worker AND error IS NULL""",
        error=error,
        **holding._asdict(),
    )


def hurry(tx: Tx, run_id: str, *, last_try: bool = False) -> None:
    """Makes a run's submissions due. With `last_try`, those in trouble are given up if they still fail."""
    tx.run(
        f"""UPDATE submissions SET due_at = 0, failures = 0, failing_since = NULL, error = NULL,
                last_try = (:last_try AND (last_try OR error IS NOT NULL))
            WHERE {lists.scope(tx, run_id)}""",
        run=run_id,
        last_try=last_try,
    )


class Enclosed(NamedTuple):
    """A ledger row that its submission has not settled yet, with its job's request."""

    job_id: int
    attempt: int
    reserved: int
    started_at: float
    payload: str


def enclosed(tx: Tx, submission_id: str, job_ids: Collection[int] | None = None) -> Sequence[Enclosed]:
    return tx.rows(
        Enclosed,
        f"""SELECT job_id, calls.attempt, at_most + coalesce(released, 0) AS reserved, started_at, payload
            FROM calls JOIN jobs ON jobs.id = calls.job_id
            WHERE submission = :id {"" if job_ids is None else "AND job_id IN :jobs"} ORDER BY job_id""",
        id=submission_id,
        jobs=list(job_ids or ()),
    )


def jobs_waiting_for(tx: Tx, submission_id: str, job_ids: Collection[int]) -> dict[int, JobRow]:
    """The jobs among these that still wait for the submission, by id."""
    found = tx.rows(
        JobRow,
        """SELECT jobs.id, jobs.run_id, lane_id, jobs.attempt, channel, jobs.worker, failures, refusals
           FROM calls JOIN jobs ON jobs.id = calls.job_id AND jobs.paid_attempt = calls.attempt
           WHERE submission = :id AND job_id IN :jobs AND jobs.state = 'submitted'""",
        id=submission_id,
        jobs=list(job_ids),
    )
    return {job.id: job for job in found}


def take_out(tx: Tx, submission: Submission, job_ids: Collection[int]) -> None:
    """Takes booked calls out of their submission. Their rows keep the provider's id."""
    tx.run(
        "UPDATE calls SET submission = NULL, handle = :handle WHERE submission = :id AND job_id IN :jobs",
        id=submission.id,
        handle=submission.handle,
        jobs=list(job_ids),
    )


def hand_back(tx: Tx, job_ids: Collection[int], channel: str | None) -> None:
    """Lets jobs whose replies are stored wait for a worker to read them, in that channel or their own."""
    tx.run(
        """UPDATE jobs SET worker = NULL, not_before = 0, channel = coalesce(:channel, channel),
               state = (SELECT CASE state WHEN 'cancelled' THEN 'cancelled' ELSE 'waiting' END
                        FROM runs WHERE id = jobs.run_id)
           WHERE id IN :ids""",
        channel=channel,
        ids=list(job_ids),
    )


def empty_read_channel(tx: Tx, run_id: str) -> None:
    """Moves a run's unfinished jobs from the read channel back to their models' channels."""
    tx.run(
        """UPDATE jobs SET channel = (SELECT model FROM calls
                                      WHERE job_id = jobs.id AND calls.attempt = jobs.paid_attempt)
           WHERE state IN ('waiting', 'queued', 'running', 'failed') AND run_id = :run AND channel = :read""",
        run=run_id,
        read=READ_CHANNEL,
    )


class Underway(NamedTuple):
    run_id: str
    parent: str | None
    throttle_key: str
    calls: int


def underway(tx: Tx) -> Sequence[Underway]:
    """Background responses that are being worked on now, and so count as calls at once."""
    return tx.rows(
        Underway,
        """SELECT run_id, (SELECT parent FROM runs WHERE id = run_id) AS parent,
                  gate AS throttle_key, count(*) AS calls
           FROM submissions WHERE delivery IN ('standard', 'flex') GROUP BY run_id, gate""",
    )


def any_of(tx: Tx, run_id: str) -> bool:
    sql = f"SELECT 1 FROM submissions WHERE {lists.scope(tx, run_id)} LIMIT 1"
    return tx.value(sql, run=run_id) is not None


def any_pressing(tx: Tx, *, worker: str | None = None, run_id: str | None = None) -> bool:
    """Whether the worker or the run has a submission that is soon over, and so worth waiting for."""
    sql = f"""SELECT 1 FROM submissions JOIN runs ON runs.id = submissions.run_id
              WHERE {lists.scope(tx, run_id) if run_id else "worker = :worker"} AND error IS NULL
                  AND (delivery IN ('standard', 'flex') OR stage <> 'sent' OR runs.state = 'cancelled')
              LIMIT 1"""
    return tx.value(sql, worker=worker, run=run_id) is not None


def any_uncancelled(tx: Tx, worker: str, tries: int) -> bool:
    """Whether the worker has a submission to cancel or to read, with fewer than `tries` failures."""
    sql = """SELECT 1 FROM submissions
             WHERE worker = :worker AND stage <> 'cancelling' AND failures < :tries LIMIT 1"""
    return tx.value(sql, worker=worker, tries=tries) is not None


def uncancelled(tx: Tx, run_id: str) -> list[Submission]:
    """The run's submissions that their provider has not been told to cancel, or that cannot be read."""
    clause = f"WHERE {lists.scope(tx, run_id)} AND (stage <> 'cancelling' OR error IS NOT NULL)"
    return _select(tx, f"{clause} ORDER BY since DESC", run=run_id)


class Waiting(NamedTuple):
    """A batch, or all the background responses of one model that wait in the same way."""

    channel: str
    delivery: str
    stage: str
    batch: str | None  # The provider's id.
    error: str | None
    calls: int
    since: float


def waiting(tx: Tx, run_id: str) -> Sequence[Waiting]:
    return tx.rows(
        Waiting,
        f"""SELECT channel, delivery, stage, CASE WHEN delivery = 'batch' THEN handle END AS batch,
                   max(error) AS error, sum(size) AS calls, min(since) AS since
            FROM submissions WHERE {lists.scope(tx, run_id)}
            GROUP BY channel, delivery, stage, batch, error IS NULL ORDER BY min(since)""",
        run=run_id,
    )


def abandon(tx: Tx, run_id: str, error: str) -> None:
    """Gives up all of a cancelled run's submissions. Their calls stay unsettled."""
    tx.run(
        """UPDATE calls SET state = 'unsettled', error = :error
           WHERE run_id = :run AND state = 'open' AND submission IS NOT NULL""",
        run=run_id,
        error=error,
    )
    tx.run("UPDATE jobs SET state = 'cancelled' WHERE state = 'submitted' AND run_id = :run", run=run_id)
    tx.run("DELETE FROM submissions WHERE run_id = :run", run=run_id)
