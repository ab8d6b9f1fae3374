"""Who is working: workers' heartbeats, and the dispatcher's election."""

import json
from collections.abc import Collection, Mapping, Sequence

from models.database import Record, Tx

FORGET_SECONDS = 3600  # A dead worker's row is of no use once its jobs have long been reaped.


def database_id(tx: Tx) -> str:
    found: str = tx.value("SELECT id FROM fleet")
    return found


def announce(
    tx: Tx,
    worker: str,
    *,
    stack: str | None,
    slots: int,
    abilities: Collection[str],
    receiving: Mapping[int, int],
    seconds: float,
) -> None:
    tx.run(
        """INSERT INTO workers (id, stack, slots, abilities, receiving, seen_at, lease_until, missed_at)
           VALUES (:id, :stack, :slots, :abilities, :receiving, :now, :until, 0)
           ON CONFLICT (id) DO UPDATE SET slots = :slots, abilities = :abilities, receiving = :receiving,
                                          seen_at = :now, lease_until = :until""",
        id=worker,
        stack=stack,
        slots=slots,
        abilities=json.dumps(sorted(abilities)),
        receiving=json.dumps(receiving),
        now=tx.now,
        until=tx.now + seconds,
    )


def live(tx: Tx) -> Sequence[Record]:
    return tx.rows(
        """SELECT id, slots, abilities, seen_at, missed_at FROM workers
           WHERE lease_until >= :now ORDER BY id""",
        now=tx.now,
    )


def responsive(tx: Tx, lease: float) -> list[Record]:
    """A worker that has missed several heartbeats keeps its jobs for now, but is not counted on."""
    return [worker for worker in live(tx) if tx.now - worker.seen_at < lease / 3]


def received(tx: Tx) -> dict[int, int]:
    """Characters so far of each call in flight, by job id."""
    workers = tx.rows("SELECT receiving FROM workers WHERE lease_until >= :now", now=tx.now)
    return {int(job): count for worker in workers for job, count in json.loads(worker.receiving).items()}


def missed(tx: Tx, workers: Collection[str]) -> None:
    tx.each("UPDATE workers SET missed_at = :now WHERE id = :id", [{"id": w, "now": tx.now} for w in workers])


def leave(tx: Tx, worker: str) -> None:
    """For a worker known to be gone, so that nobody waits for its leases to run out."""
    tx.run(
        "UPDATE jobs SET lease_until = 0 WHERE state IN ('queued', 'running') AND worker = :worker",
        worker=worker,
    )
    tx.run("DELETE FROM workers WHERE id = :worker", worker=worker)
    tx.run("UPDATE fleet SET dispatcher = NULL WHERE dispatcher = :worker", worker=worker)


def members(tx: Tx, stack: str) -> list[str]:
    return [row.id for row in tx.rows("SELECT id FROM workers WHERE stack = :stack", stack=stack)]


def forget_dead(tx: Tx) -> None:
    tx.run("DELETE FROM workers WHERE lease_until < :long_ago", long_ago=tx.now - FORGET_SECONDS)


def dispatcher(tx: Tx) -> Record:
    return tx.rows("SELECT dispatcher AS worker, dispatched_at, reap_after FROM fleet")[0]


def lead(tx: Tx, worker: str, reap_after: float) -> None:
    tx.run(
        "UPDATE fleet SET dispatcher = :worker, dispatched_at = :now, reap_after = :reap_after",
        worker=worker,
        now=tx.now,
        reap_after=reap_after,
    )
