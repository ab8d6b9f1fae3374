"""A job's life in SQL: waiting, queued for one worker, running under a lease or submitted, then ended."""

import json
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from models.jobs import REVIEW_CHANNEL, Finished, JobState
from models.store import lists
from models.store.database import Tx
from models.store.rows import JobRow


@dataclass(frozen=True)
class Ending:
    """How one attempt ended its job."""

    job_id: int
    attempt: int
    finished: Finished
    read_attempt: int | None = None  # The call whose reply it was read from.


class Load(NamedTuple):
    """The jobs that occupy slots of one worker, for one channel of one run."""

    run_id: str
    parent: str | None
    channel: str
    throttle_key: str
    worker: str
    jobs: int
    probes: int
    promised: int  # What those that are queued will reserve.


def load(tx: Tx) -> Sequence[Load]:
    """Jobs that occupy a slot, by run, channel and worker. Its cost follows the slots, not the runs."""
    return tx.rows(
        Load,
        """SELECT run_id, (SELECT parent FROM runs WHERE id = run_id) AS parent,
                  channel, gate AS throttle_key, worker, count(*) AS jobs,
                  count(CASE WHEN probe THEN 1 END) AS probes,
                  sum(CASE WHEN state = 'queued' AND paid_attempt IS NULL THEN worst ELSE 0 END) AS promised
           FROM jobs WHERE state IN ('queued', 'running') GROUP BY run_id, channel, gate, worker""",
    )


def ready(tx: Tx, run_id: str, channel: str, limit: int) -> Sequence[JobRow]:
    """The jobs that could start, oldest lane first. One that is paid for has no `worst`."""
    return tx.rows(
        JobRow,
        """SELECT id, run_id, lane_id, attempt, role, route, arm, from_reserve,
                  CASE WHEN paid_attempt IS NULL THEN worst ELSE 0 END AS worst
           FROM jobs WHERE state = 'waiting' AND run_id = :run AND channel = :channel AND not_before <= :now
           ORDER BY lane_id, id LIMIT :limit""",
        run=run_id,
        channel=channel,
        now=tx.now,
        limit=limit,
    )


def assign(tx: Tx, worker: str, job_ids: Sequence[int], probes: Sequence[int], seconds: float) -> None:
    """Queues jobs for a worker. Those among `probes` are to send a probe in place of their own request."""
    tx.run(
        """UPDATE jobs SET state = 'queued', worker = :worker, lease_until = :until, probe = (id IN :probes)
           WHERE id IN :ids""",
        worker=worker,
        until=tx.now + seconds,
        probes=probes,
        ids=job_ids,
    )


def raise_reservations(tx: Tx, by_job: Mapping[int, int]) -> None:
    rows = [{"id": job_id, "worst": worst} for job_id, worst in by_job.items()]
    tx.each("UPDATE jobs SET worst = :worst WHERE id = :id", rows)


def unassign(tx: Tx, throttle_key: str, worker: str | None = None) -> None:
    """The calls to a model that are queued, for one worker or for any, wait again."""
    tx.run(
        """UPDATE jobs SET state = 'waiting', worker = NULL
           WHERE state = 'queued' AND gate = :key AND worker = coalesce(:worker, worker)""",
        key=throttle_key,
        worker=worker,
    )


def claim(tx: Tx, worker: str, job_ids: Sequence[int], seconds: float) -> Sequence[JobRow]:
    """The jobs won. A duplicate or late delivery wins nothing."""
    return tx.rows(
        JobRow,
        """UPDATE jobs SET state = 'running', attempt = attempt + 1, lease_until = :until
           WHERE id IN :ids AND state = 'queued' AND worker = :worker RETURNING *""",
        worker=worker,
        until=tx.now + seconds,
        ids=job_ids,
    )


def get(tx: Tx, job_id: int) -> JobRow:
    return tx.rows(JobRow, "SELECT * FROM jobs WHERE id = :id", id=job_id)[0]


def count_attempt(tx: Tx, job_ids: Sequence[int]) -> None:
    """The claim of waiting jobs that go into a batch."""
    tx.run("UPDATE jobs SET attempt = attempt + 1, probe = FALSE WHERE id IN :ids", ids=job_ids)


def may_add_jobs(tx: Tx, run_id: str) -> bool:
    """Whether something is going on in the run that may soon add jobs."""
    sql = """SELECT 1 FROM jobs WHERE state IN ('queued', 'running') AND run_id = :run
             UNION ALL
             SELECT 1 FROM submissions WHERE delivery = 'batch' AND run_id = :run AND stage = 'reading'
             LIMIT 1"""
    return tx.value(sql, run=run_id) is not None


def holds(tx: Tx, job: JobRow) -> bool:
    """Whether this claim is still the job's current one."""
    sql = "SELECT 1 FROM jobs WHERE id = :id AND attempt = :attempt AND state = 'running'"
    return tx.value(sql, id=job.id, attempt=job.attempt) is not None


def renew(tx: Tx, worker: str, job_ids: Collection[int], seconds: float) -> None:
    """Renews the leases that are a tenth used, which spares the many short calls any write at all."""
    tx.run(
        """UPDATE jobs SET lease_until = :until
           WHERE state = 'running' AND worker = :worker AND lease_until < :worn AND id IN :ids""",
        worker=worker,
        until=tx.now + seconds,
        worn=tx.now + seconds * 0.9,
        ids=list(job_ids),
    )


def put_back(
    tx: Tx,
    job: JobRow,
    error: str | None = None,
    delay: float = 0,
    *,
    failures: int = 0,
    refusals: int = 0,
    crashes: int = 0,
) -> None:
    """The job waits again, with its counters raised by these amounts. Fenced by attempt."""
    tx.run(
        """UPDATE jobs SET worker = NULL, error = :error, not_before = :not_before,
               failures = failures + :failures, refusals = refusals + :refusals, crashes = crashes + :crashes,
               state = (SELECT CASE state WHEN 'cancelled' THEN 'cancelled' ELSE 'waiting' END
                        FROM runs WHERE id = jobs.run_id)
           WHERE id = :id AND attempt = :attempt AND ending IS NULL
               AND (worker IS NOT NULL OR state = 'submitted')""",
        id=job.id,
        attempt=job.attempt,
        error=error,
        not_before=tx.now + delay,
        failures=failures,
        refusals=refusals,
        crashes=crashes,
    )


def finish(tx: Tx, endings: Sequence[Ending]) -> dict[int, int]:
    """The lane of each job that this ended. Fenced: once another attempt has claimed a job, it is theirs."""
    found = tx.rows(
        JobRow,
        "SELECT id, lane_id, attempt, state FROM jobs WHERE id IN :ids",
        ids=[e.job_id for e in endings],
    )
    lane_of = {
        (job.id, job.attempt): job.lane_id
        for job in found
        if job.state not in (JobState.DONE, JobState.FAILED)
    }
    valid = [ending for ending in endings if (ending.job_id, ending.attempt) in lane_of]
    tx.each(
        """UPDATE jobs SET state = :state, ending = :ending, error = :error, worker = NULL,
                           paid_attempt = coalesce(:read, paid_attempt)
           WHERE id = :id""",
        [
            {
                "id": ending.job_id,
                "state": (JobState.FAILED if ending.finished.failure else JobState.DONE).value,
                "ending": json.dumps(ending.finished.stored()),
                "error": ending.finished.failure,
                "read": ending.read_attempt,
            }
            for ending in valid
        ],
    )
    return {ending.job_id: lane_of[ending.job_id, ending.attempt] for ending in valid}


def overdue(tx: Tx, state: JobState) -> Sequence[JobRow]:
    """Queued jobs that never reached their worker, or running ones whose lease has run out."""
    return tx.rows(
        JobRow,
        """SELECT id, run_id, lane_id, attempt, worker, crashes, channel FROM jobs
           WHERE state = :state AND lease_until < :now""",
        state=state.value,
        now=tx.now,
    )


def troubled(tx: Tx, run_id: str, channel: str) -> tuple[int, int]:
    """How many of a channel's unfinished jobs were refused, and how many broken by a billable failure."""
    return tx.rows(
        tuple[int, int],
        """SELECT count(CASE WHEN refusals > 0 THEN 1 END) AS refused,
                  count(CASE WHEN failures > 0 THEN 1 END) AS broken
           FROM jobs WHERE ending IS NULL AND id IN (
               SELECT job_id FROM calls WHERE run_id = :run AND model = :channel AND state <> 'settled')""",
        run=run_id,
        channel=channel,
    )[0]


def any_untried(tx: Tx, run_id: str, channel: str) -> bool:
    """Whether a waiting job of the channel has not been turned away yet."""
    sql = """SELECT 1 FROM jobs WHERE state = 'waiting' AND run_id = :run AND channel = :channel
             AND refusals = 0 LIMIT 1"""
    return tx.value(sql, run=run_id, channel=channel) is not None


def busy_channels(tx: Tx, run_id: str) -> set[str]:
    """The channels of jobs that may yet run and that a revision cannot move, since a call has been made."""
    rows = tx.column(
        """SELECT DISTINCT channel FROM jobs
           WHERE state IN ('waiting', 'queued', 'running', 'submitted', 'failed') AND run_id = :run
               AND (state = 'running' OR paid_attempt IS NOT NULL)""",
        run=run_id,
    )
    return set(rows)


class InFlight(NamedTuple):
    id: int
    run_id: str
    role: str
    route: str | None
    arm: str | None
    worker: str
    started_at: float | None  # Of its call.


def in_flight(tx: Tx, run_id: str | None = None) -> Sequence[InFlight]:
    """Running jobs and background responses under way, if their worker is alive. Oldest first."""
    return tx.rows(
        InFlight,
        f"""SELECT jobs.id, jobs.run_id, jobs.role, jobs.route, jobs.arm, jobs.worker, calls.started_at
            FROM jobs LEFT JOIN calls ON calls.job_id = jobs.id AND calls.attempt = jobs.attempt
            WHERE jobs.state = 'running' AND {lists.scope(tx, run_id, "jobs.run_id") if run_id else "TRUE"}
                AND jobs.lease_until >= :now
            UNION ALL
            SELECT job_id, calls.run_id, role, route, arm, submissions.worker, started_at
            FROM submissions JOIN workers ON workers.id = submissions.worker
                JOIN calls ON calls.submission = submissions.id
            WHERE submissions.delivery IN ('standard', 'flex') AND submissions.error IS NULL
                AND {lists.scope(tx, run_id, "submissions.run_id") if run_id else "TRUE"}
                AND workers.lease_until >= :now
            ORDER BY 1""",
        run=run_id,
        now=tx.now,
    )


def counts(tx: Tx, run_id: str) -> dict[str, int]:
    """A run's jobs by state. Naming every state lets the index serve."""
    rows = tx.rows(
        tuple[str, int],
        f"""SELECT state, count(*) AS jobs FROM jobs WHERE {lists.scope(tx, run_id)} AND channel <> :manager
            AND state IN ('waiting', 'queued', 'running', 'submitted', 'done', 'failed', 'cancelled')
            GROUP BY state""",
        run=run_id,
        manager=REVIEW_CHANNEL,
    )
    return dict(rows)


def errors(tx: Tx, run_id: str, state: JobState, limit: int) -> dict[str, int]:
    """The commonest errors of a run's jobs in this state, with how many jobs have each."""
    rows = tx.rows(
        tuple[str, int],
        f"""SELECT error, count(*) AS jobs FROM jobs
            WHERE state = :state AND {lists.scope(tx, run_id)} AND error IS NOT NULL
            GROUP BY error ORDER BY count(*) DESC, error LIMIT :limit""",
        run=run_id,
        state=state.value,
        limit=limit,
    )
    return dict(rows)
