"""The fleet's pace towards each literature service, and the cache of what they said."""

from typing import NamedTuple

from models.store import documents
from models.store.database import Tx
from models.store.rows import JobRow

MAX_CACHE_BYTES = 500_000_000
ROW_BYTES = 10_000  # The least that an entry counts for, which bounds their number too.


class Pace(NamedTuple):
    """A row of `literature_services`."""

    name: str
    pace: float
    next_at: float = 0
    holder: str | None = None
    strikes: int = 0
    down: str | None = None


def pace(tx: Tx, name: str) -> Pace | None:
    sql = f"SELECT {', '.join(Pace._fields)} FROM literature_services WHERE name = :name"
    row = tx.first(Pace, sql, name=name)
    return row and Pace(*row)


def set_pace(tx: Tx, row: Pace) -> None:
    tx.run(
        """INSERT INTO literature_services (name, pace, next_at, holder, strikes, down)
           VALUES (:name, :pace, :next_at, :holder, :strikes, :down)
           ON CONFLICT (name) DO UPDATE SET pace = excluded.pace, next_at = excluded.next_at,
               holder = excluded.holder, strikes = excluded.strikes, down = excluded.down""",
        **row._asdict(),
    )


def waiting_beside(tx: Tx, job: JobRow, limit: int) -> int:
    """How many jobs of its run wait for the same tool, up to the limit."""
    sql = "SELECT 1 FROM jobs WHERE state = 'waiting' AND run_id = :run AND channel = :channel LIMIT :limit"
    return len(tx.column(sql, run=job.run_id, channel=job.channel, limit=limit))


def cached(tx: Tx, key: str) -> bytes | None:
    sql = "SELECT body FROM literature_cache WHERE key = :key AND expires_at > :now"
    body: bytes | None = tx.value(sql, key=key, now=tx.now)
    return body


def _is_kept(tx: Tx, run_id: str) -> bool:
    """A worker that lost its lease may still bring something for a run that was deleted meanwhile."""
    return bool(tx.value("SELECT 1 FROM runs WHERE id = :run AND deleted_at IS NULL", run=run_id))


def cache(tx: Tx, run_id: str, key: str, body: bytes, seconds: float) -> None:
    """Keeps an entry for so long. What has expired goes, and then the oldest, until the rest fits."""
    if not _is_kept(tx, run_id):
        return
    size = max(len(body), ROW_BYTES)
    tx.run("DELETE FROM literature_cache WHERE key = :key OR expires_at <= :now", key=key, now=tx.now)
    tx.run(
        """DELETE FROM literature_cache WHERE key IN (
               SELECT key FROM (
                   SELECT key, sum(size) OVER (ORDER BY stored_at DESC, key) AS total FROM literature_cache
               ) AS newest WHERE total > :room)""",
        room=MAX_CACHE_BYTES - size,
    )
    tx.run(
        """INSERT INTO literature_cache (key, run_id, size, stored_at, expires_at, body)
           VALUES (:key, :run, :size, :now, :until, :body)""",
        key=key,
        run=run_id,
        size=size,
        now=tx.now,
        until=tx.now + seconds,
        body=body,
    )


def shelve(tx: Tx, run_id: str, sha256: str, paper: str) -> None:
    """Adds a paper, as JSON, to the run's own documents."""
    if _is_kept(tx, run_id):
        documents.store_text(tx, run_id, f"literature/{sha256}", paper)


def shelved(tx: Tx, run_id: str, sha256: str) -> str:
    return documents.load_text(tx, run_id, f"literature/{sha256}")
