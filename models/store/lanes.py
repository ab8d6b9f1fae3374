"""Lanes, the jobs that planners put in them, and the review job that follows the last one."""

import json
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

from models.frozen import Json
from models.jobs import REVIEW_CHANNEL, REVIEW_LANE, Finished, Job
from models.store import texts
from models.store.database import Tx
from models.store.rows import JobRow, LaneRow


@dataclass(frozen=True)
class NewJob:
    run_id: str
    lane_id: int
    job: Job
    channel: str
    throttle_key: str | None = None
    worst: int = 0
    from_reserve: bool = False


def open_lanes(tx: Tx, run_id: str, wanted: Sequence[tuple[str, str, Json]]) -> list[int]:
    """Opens lanes, each (key, stamp, brief). Returns the ids of those that were new or had another stamp."""
    known = "SELECT id, key, stamp FROM lanes WHERE run_id = :run AND key IN :keys"
    stamps = {
        lane.key: lane.stamp
        for lane in tx.rows(LaneRow, known, run=run_id, keys=[key for key, _, _ in wanted])
    }
    fresh = [
        {"run": run_id, "key": key, "stamp": stamp, "brief": json.dumps(brief)}
        for key, stamp, brief in wanted
        if stamps.get(key) != stamp
    ]
    tx.each(
        """INSERT INTO lanes (run_id, key, is_open, stamp, brief) VALUES (:run, :key, TRUE, :stamp, :brief)
           ON CONFLICT (run_id, key) DO UPDATE
           SET is_open = TRUE, result = NULL, stamp = excluded.stamp, brief = excluded.brief""",
        fresh,
    )
    return [lane.id for lane in tx.rows(LaneRow, known, run=run_id, keys=[lane["key"] for lane in fresh])]


def load(tx: Tx, lane_ids: Collection[int]) -> list[tuple[LaneRow, list[JobRow]]]:
    """Those of the lanes that are open, each with its jobs."""
    ids = list(lane_ids)
    found: dict[int, tuple[LaneRow, list[JobRow]]] = {
        lane.id: (lane, [])
        for lane in tx.rows(LaneRow, "SELECT * FROM lanes WHERE id IN :ids ORDER BY id", ids=ids)
        if lane.is_open
    }
    for job in tx.rows(
        JobRow, "SELECT id, lane_id, key, state, ending FROM jobs WHERE lane_id IN :ids", ids=list(found)
    ):
        found[job.lane_id][1].append(job)
    return list(found.values())


def open_ids(tx: Tx, run_id: str, *, idle_only: bool) -> list[int]:
    """The ids of a run's open lanes. An idle one has no unfinished job, as when its planner raised."""
    rows = tx.column(
        """SELECT id FROM lanes WHERE run_id = :run AND is_open = TRUE AND NOT (:idle_only AND EXISTS (
               SELECT 1 FROM jobs WHERE lane_id = lanes.id AND ending IS NULL AND state <> 'cancelled'))
           ORDER BY id""",
        run=run_id,
        idle_only=idle_only,
    )
    return list(rows)


def add_jobs(tx: Tx, new: Sequence[NewJob]) -> None:
    """Adds jobs. One that exists takes the new request only if nothing has been paid for the old one."""
    tx.each(
        """INSERT INTO jobs (run_id, lane_id, key, state, role, route, arm, round, channel, gate, worst,
                             from_reserve, attempt, failures, refusals, crashes, not_before, payload)
           VALUES (:run_id, :lane_id, :key, 'waiting', :role, :route, :arm, :round, :channel, :throttle_key,
                   :worst, :from_reserve, 0, 0, 0, 0, 0, :payload)
           ON CONFLICT (lane_id, key) DO UPDATE
           SET state = 'waiting', worker = NULL, channel = excluded.channel, gate = excluded.gate,
               worst = excluded.worst, payload = excluded.payload
           WHERE jobs.state IN ('waiting', 'queued', 'cancelled') AND jobs.paid_attempt IS NULL""",
        [
            vars(job.job) | vars(job) | {"payload": texts.pack(tx, job.run_id, job.job.stored())}
            for job in new
        ],
    )


def withdraw_jobs(tx: Tx, job_ids: Sequence[int]) -> None:
    """Takes away jobs that have not started and that their planner no longer wants."""
    tx.each(
        "UPDATE jobs SET state = 'cancelled', worker = NULL WHERE id = :id AND paid_attempt IS NULL",
        [{"id": job_id} for job_id in job_ids],
    )


def close(tx: Tx, results: Mapping[int, Json | None]) -> None:
    tx.each(
        "UPDATE lanes SET is_open = FALSE, result = :result WHERE id = :id",
        [
            {"id": lane, "result": None if result is None else json.dumps(result)}
            for lane, result in results.items()
        ],
    )


def any_open(tx: Tx, run_id: str) -> bool:
    """Whether the run has an open lane, that of reviews aside."""
    sql = "SELECT 1 FROM lanes WHERE run_id = :run AND is_open = TRUE AND key <> :manager LIMIT 1"
    return tx.value(sql, run=run_id, manager=REVIEW_LANE) is not None


def request_review(tx: Tx, run_id: str) -> None:
    """Adds the next review job if no lane is open. That opens the lane of reviews, so it adds only one."""
    if tx.value("SELECT 1 FROM lanes WHERE run_id = :run AND is_open = TRUE LIMIT 1", run=run_id):
        return
    lane_id = tx.value(
        """INSERT INTO lanes (run_id, key, is_open, stamp, brief) VALUES (:run, :key, TRUE, '', '{}')
           ON CONFLICT (run_id, key) DO UPDATE SET is_open = TRUE RETURNING id""",
        run=run_id,
        key=REVIEW_LANE,
    )
    reviews = tx.value("SELECT count(*) FROM jobs WHERE lane_id = :lane", lane=lane_id)
    add_jobs(tx, [NewJob(run_id, lane_id, Job(key=f"review-{reviews + 1}", role="manager"), REVIEW_CHANNEL)])


def revive_failed(tx: Tx, run_id: str, only: str | None = None) -> int:
    """Failed jobs wait again and their lanes reopen. `only` restricts it to one error. Returns how many.

    A job whose reply is still at the provider waits for that, and is not sent again.
    """
    revived = tx.rows(
        JobRow,
        """UPDATE jobs SET ending = NULL, error = NULL, failures = 0, refusals = 0, crashes = 0,
               not_before = 0,
               state = CASE WHEN EXISTS (SELECT 1 FROM calls JOIN submissions ON submissions.id = submission
                                         WHERE job_id = jobs.id AND calls.attempt = jobs.paid_attempt)
                       THEN 'submitted' ELSE 'waiting' END
           WHERE state = 'failed' AND run_id = :run AND channel <> :manager AND error = coalesce(:only, error)
           RETURNING lane_id""",
        run=run_id,
        manager=REVIEW_CHANNEL,
        only=only,
    )
    tx.each(
        "UPDATE lanes SET is_open = TRUE, result = NULL WHERE id = :id",
        [{"id": lane_id} for lane_id in {job.lane_id for job in revived}],
    )
    return len(revived)


def with_endings(tx: Tx, run_id: str) -> list[tuple[LaneRow, dict[str, Finished]]]:
    """The run's lanes, open or closed, each with its finished jobs by key."""

    def endings(lane: LaneRow) -> dict[str, Finished]:
        sql = "SELECT key, ending FROM jobs WHERE lane_id = :lane AND ending IS NOT NULL"
        rows = tx.rows(tuple[str, str], sql, lane=lane.id)
        return {key: Finished.model_validate(json.loads(ending)) for key, ending in rows}

    sql = "SELECT id, key, stamp, brief FROM lanes WHERE run_id = :run AND key <> :manager"
    return [(lane, endings(lane)) for lane in tx.rows(LaneRow, sql, run=run_id, manager=REVIEW_LANE)]


def supersede(tx: Tx, lane_id: int, endings: Mapping[str, Finished]) -> None:
    """Marks these jobs, which keep their replies, and reopens their lane to plan what takes their place."""
    tx.each(
        "UPDATE jobs SET ending = :ending WHERE lane_id = :lane AND key = :key",
        [
            {"lane": lane_id, "key": key, "ending": json.dumps(ending.stored() | {"superseded": True})}
            for key, ending in endings.items()
        ],
    )
    tx.run("UPDATE lanes SET is_open = TRUE, result = NULL WHERE id = :lane", lane=lane_id)
