"""A run's calls, a page at a time."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import Any, cast

from models.store import lists
from models.store.database import Tx
from models.store.rows import CallRow, JobRow

_PLACED = "calls JOIN jobs ON jobs.id = calls.job_id JOIN lanes ON lanes.id = jobs.lane_id"
_PLACE = "lanes.key || '/' || jobs.key"
# What the list of calls says under Ending. Empty for a call that ended well.
_TROUBLE = """CASE WHEN calls.state = 'open' THEN 'in flight ' WHEN calls.state <> 'settled' THEN calls.state
                   WHEN calls.error <> '' THEN 'failed ' ELSE '' END
              || CASE WHEN finish <> 'stop' THEN replace(finish, '_', ' ') ELSE '' END
              || CASE WHEN thought_unasked THEN ' thought unasked' ELSE '' END"""
_SEARCHED = f"""lower(CAST(job_id AS text) || ' ' || calls.role || ' ' || {_PLACE} || ' ' || model || ' '
                      || effort || ' ' || {_TROUBLE})"""


class CallOrder(StrEnum):
    JOB = "job"
    ROLE = "role"
    PLACE = "place"
    MODEL = "model"
    INPUT = "input"
    OUTPUT = "output"
    USD = "usd"
    TROUBLE = "trouble"


_SORT_KEYS = {
    CallOrder.JOB: "job_id",
    CallOrder.ROLE: "calls.role",
    CallOrder.PLACE: _PLACE,
    CallOrder.MODEL: "model",
    CallOrder.INPUT: "hit + miss + cache_write",
    CallOrder.OUTPUT: "output",
    CallOrder.USD: "cost + at_most + coalesce(unreserved, 0)",
    CallOrder.TROUBLE: f"{_TROUBLE} = '', {_TROUBLE}",
}


@dataclass(frozen=True)
class CallQuery:
    words: Sequence[str] = ()  # Each must occur in a call's job, role, place, model, effort or trouble.
    troubled: bool = False
    order: CallOrder = CallOrder.JOB
    descending: bool = False
    start: int = 0
    limit: int = 25


def find_calls(tx: Tx, run_id: str, query: CallQuery) -> tuple[int, list[tuple[CallRow, str]]]:
    """How many calls match, and one page of them, each with its place."""
    words = {f"word{at}": word.lower() for at, word in enumerate(query.words)}
    tests = ["calls.run_id = :run", *[f"{_TROUBLE} <> ''"] * query.troubled]
    tests += [f"replace({_SEARCHED}, :{name}, '') <> {_SEARCHED}" for name in words]
    # The jobs hold the prompts, so joining them all is slow.
    tables = _PLACED if words or query.order is CallOrder.PLACE else "calls"
    matching = f"FROM {tables} WHERE {' AND '.join(tests)}"
    key = f"{_SORT_KEYS[query.order]} {'DESC' if query.descending else 'ASC'}"
    rows = tx.rows(
        tuple[Any, ...],
        f"""SELECT calls.*, {_PLACE} AS place FROM {_PLACED} JOIN (
                SELECT job_id AS chosen, calls.attempt AS try {matching}
                ORDER BY {key}, job_id, calls.attempt LIMIT :limit OFFSET :start
            ) AS page ON job_id = chosen AND calls.attempt = try
            ORDER BY {key}, job_id, calls.attempt""",
        **words | {"run": run_id, "limit": query.limit, "start": query.start},
    )
    total = tx.value(f"SELECT count(*) {matching}", run=run_id, **words)
    return total, [(cast(CallRow, row), row[-1]) for row in rows]


def lanes_of(place: str) -> list[str]:
    """The lanes that a place may lie in. Its lane's key and its job's key may both hold slashes."""
    return [place[:at] for at, character in enumerate(place) if character == "/"]


def job_at(tx: Tx, run_id: str, place: str) -> int | None:
    """The id of the job at a place."""
    found: int | None = tx.value(
        f"""SELECT jobs.id FROM lanes JOIN jobs ON jobs.lane_id = lanes.id
            WHERE lanes.run_id = :run AND lanes.key IN :lanes AND {_PLACE} = :place""",
        run=run_id,
        lanes=lanes_of(place),
        place=place,
    )
    return found


def attempt_of(tx: Tx, run_id: str, job_id: int, attempt: int) -> tuple[CallRow, str] | None:
    """That call of the job, or with 0 its last, and its place."""
    row = tx.first(
        tuple[Any, ...],
        f"""SELECT calls.*, {_PLACE} AS place FROM {_PLACED}
            WHERE {lists.scope(tx, run_id, "calls.run_id")} AND job_id = :job
                AND :attempt IN (0, calls.attempt)
            ORDER BY calls.attempt DESC""",
        run=run_id,
        job=job_id,
        attempt=attempt,
    )
    return (cast(CallRow, row), row[-1]) if row else None


def job_of(tx: Tx, run_id: str, job_id: int) -> tuple[JobRow, str] | None:
    """That job of the run, and its place."""
    row = tx.first(
        tuple[Any, ...],
        f"""SELECT jobs.*, {_PLACE} AS place FROM jobs JOIN lanes ON lanes.id = jobs.lane_id
            WHERE {lists.scope(tx, run_id, "jobs.run_id")} AND jobs.id = :job""",
        run=run_id,
        job=job_id,
    )
    return (cast(JobRow, row), row[-1]) if row else None


def later_jobs(tx: Tx, job_id: int, limit: int) -> Sequence[int]:
    """The next jobs of the same lane and role that have made a call."""
    return tx.column(
        """SELECT later.id FROM jobs JOIN jobs AS later ON later.lane_id = jobs.lane_id
           WHERE jobs.id = :job AND later.id > :job AND later.role = jobs.role
               AND EXISTS (SELECT 1 FROM calls WHERE job_id = later.id)
           ORDER BY later.id LIMIT :limit""",
        job=job_id,
        limit=limit,
    )
