"""Lanes whose results were made elsewhere. They have no jobs, so their replies are kept as documents."""

import json
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import NamedTuple

from models.frozen import Json
from models.store.database import Tx

_REPLIES = "replies/"
SAMPLE_BYTES = 200  # About what a sample takes besides its reply.


class ImportedLane(NamedTuple):
    key: str
    result: Json
    replies: dict[str, str]  # By the key that each one's job would have had.


def weight(replies: Iterable[str]) -> int:
    """About how many bytes a lane with these replies takes."""
    return sum(SAMPLE_BYTES + len(text) for text in replies) or SAMPLE_BYTES


def add_lanes(tx: Tx, run_id: str, lanes: Sequence[ImportedLane]) -> None:
    tx.each(
        """INSERT INTO lanes (run_id, key, is_open, stamp, brief, result)
           VALUES (:run, :key, FALSE, '', '{}', :result)""",
        [{"run": run_id, "key": lane.key, "result": json.dumps(lane.result)} for lane in lanes],
    )
    tx.each(
        "INSERT INTO run_documents (run_id, name, body) VALUES (:run, :name, :body)",
        [{"run": run_id, "name": _REPLIES + lane.key, "body": json.dumps(lane.replies)} for lane in lanes],
    )


def replies(tx: Tx, run_id: str, lanes: Collection[str]) -> Iterator[tuple[str, dict[str, str]]]:
    """Each of these lanes, with its replies."""
    sql = "SELECT name, body FROM run_documents WHERE run_id = :run AND name IN :names"
    for name, body in tx.stream(tuple[str, str], sql, run=run_id, names=[_REPLIES + key for key in lanes]):
        yield name.removeprefix(_REPLIES), json.loads(body)


def lane_keys(tx: Tx, run_id: str) -> Sequence[str]:
    """The keys of the run's imported lanes, in order."""
    sql = """SELECT key FROM lanes WHERE run_id = :run
             AND EXISTS (SELECT 1 FROM run_documents WHERE run_id = :run AND name = :prefix || lanes.key)
             ORDER BY id"""
    return tx.column(sql, run=run_id, prefix=_REPLIES)


def finish(tx: Tx, run_id: str) -> None:
    tx.run(
        "UPDATE runs SET state = 'done', reason = NULL, stopped_at = :now WHERE id = :run",
        run=run_id,
        now=tx.now,
    )
