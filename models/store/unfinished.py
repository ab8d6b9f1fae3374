"""What the unfinished jobs of a run have paid for: replies that nobody has read, and calls still out."""

import json
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from models.exchange import Reply
from models.jobs import Call
from models.store import texts
from models.store.database import Tx

_JOBS = "jobs JOIN lanes ON lanes.id = jobs.lane_id"
_REPLY = "replies.job_id = jobs.id AND replies.complete"


def unread(tx: Tx, run_id: str) -> Iterator[tuple[str, Call, Reply]]:
    """Each whole reply that is stored for a job which is not done, with its lane's key and its call."""
    sql = f"""SELECT lanes.key, jobs.payload, replies.body FROM {_JOBS} JOIN replies ON {_REPLY}
              WHERE lanes.run_id = :run AND jobs.state <> 'done' ORDER BY jobs.id, replies.attempt"""
    for lane, payload, body in tx.rows(tuple[str, str, str], sql, run=run_id):
        call = Call.model_validate(texts.unpack(tx, run_id, payload))
        yield lane, call, Reply.model_validate(json.loads(body))


class Outstanding(NamedTuple):
    lane: str
    calls: int


def outstanding(tx: Tx, run_id: str) -> Sequence[Outstanding]:
    """How many calls of each lane are in flight or wait at a provider, with no reply stored yet."""
    sql = f"""SELECT lanes.key AS lane, count(*) AS calls FROM {_JOBS}
              WHERE lanes.run_id = :run AND jobs.gate IS NOT NULL AND jobs.state IN ('running', 'submitted')
                  AND NOT EXISTS (SELECT 1 FROM replies WHERE {_REPLY})
              GROUP BY lanes.key"""
    return tx.rows(Outstanding, sql, run=run_id)
