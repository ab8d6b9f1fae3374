"""The calls behind a sweep's samples."""

import json
from collections.abc import Collection, Iterator
from decimal import Decimal
from typing import NamedTuple

from models.billing.money import UNBOUNDED, from_pico
from models.store.database import Tx

# Holds for a row of `calls` that a thinking budget was meant to cut: the first of its sample's two.
AT_BUDGET = """(finish = 'length' AND coalesce(substr(arm, 1, 6), '') BETWEEN 'think1' AND 'think9'
                AND (SELECT substr(key, length(key) - 6) FROM jobs WHERE id = calls.job_id) <> '/answer')"""


class CutCount(NamedTuple):
    model: str
    arm: str
    cap: int
    replies: int
    cut: int
    overflowed: int


class Bought(NamedTuple):
    """One job's reply and cost. Its `cost` is in picodollars, and both sums are over all its attempts."""

    job: int
    reply: str | None
    cost: int
    at_most: Decimal
    handed_back: str | None  # Its thinking, if a budget cut it.


def thinks_to_budget(arm: str | None, key: str) -> bool:
    """Whether the job with this arm and key is one that `AT_BUDGET` expects to be cut."""
    return "think1" <= (arm or "")[:6] <= "think9" and not key.endswith("/answer")


def cut_counts(tx: Tx, run_id: str, latest: int) -> list[CutCount]:
    """How many replies of the run's latest jobs the cap or the context cut off, by model, arm and cap."""
    sql = f"""SELECT model, arm, max_tokens, count(*), count(CASE WHEN finish = 'length' THEN 1 END),
                     count(CASE WHEN finish = 'context_overflow' THEN 1 END)
              FROM (SELECT model, arm, max_tokens, finish FROM calls
                    WHERE run_id = :run AND finish IS NOT NULL AND NOT {AT_BUDGET}
                    ORDER BY job_id DESC LIMIT :latest) AS recent
              GROUP BY model, arm, max_tokens ORDER BY model, max_tokens"""
    return [CutCount(*row) for row in tx.rows(CutCount, sql, run=run_id, latest=latest)]


def bought(tx: Tx, run_id: str, lanes: Collection[str]) -> Iterator[tuple[str, str, Bought]]:
    """The jobs of these lanes, each after its lane's key and its own."""
    sql = """SELECT lanes.key, jobs.key, jobs.id, replies.body, jobs.ending,
                    (SELECT sum(cost) FROM calls WHERE job_id = jobs.id),
                    (SELECT CASE WHEN count(unreserved) = count(*) THEN coalesce(sum(at_most + unreserved), 0)
                            END FROM calls WHERE job_id = jobs.id)
             FROM lanes JOIN jobs ON jobs.lane_id = lanes.id
             LEFT JOIN replies ON replies.job_id = jobs.id AND replies.attempt = jobs.paid_attempt
             WHERE lanes.run_id = :run AND lanes.key IN :lanes"""
    rows = tx.stream(
        tuple[str, str, int, str | None, str | None, int | None, int | None],
        sql,
        run=run_id,
        lanes=list(lanes),
    )
    for lane, key, job, body, ending, cost, at_most in rows:
        reply = body and json.loads(body).get("text", "")
        thought = (
            json.loads(ending)["value"].get("cut_thinking") if ending and "cut_thinking" in ending else None
        )
        most = UNBOUNDED if at_most is None else from_pico(at_most)
        yield lane, key, Bought(job, reply, int(cost or 0), most, thought)


def endings(tx: Tx, run_id: str, role: str) -> Iterator[tuple[str, str, int]]:
    """How each reply ended: its lane's key, its job's, and its cap if that cut it off, or else 0."""
    sql = """SELECT lanes.key, jobs.key, CASE WHEN finish = 'length' THEN max_tokens ELSE 0 END
             FROM calls JOIN jobs ON jobs.id = calls.job_id JOIN lanes ON lanes.id = jobs.lane_id
             WHERE calls.run_id = :run AND calls.role = :role
               AND (finish IS NOT NULL OR calls.state = 'open')"""
    return tx.stream(tuple[str, str, int], sql, run=run_id, role=role)
