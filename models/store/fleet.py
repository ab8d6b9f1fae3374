"""Who is working: workers' heartbeats, and the dispatcher's election."""

import json
import logging
import secrets
from collections.abc import Collection, Mapping, Sequence
from dataclasses import asdict, dataclass
from functools import partial

from models.errors import UserError
from models.store import sqlite_file
from models.store.database import Database, DatabaseDown, Tx
from models.store.rows import FleetRow, RunRow, WorkerRow

log = logging.getLogger(__name__)

FORGET_SECONDS = 3600  # A dead worker's row is of no use once its jobs have long been reaped.
TRIAL_BYTES = 100_000  # More than a table has free, so that a trial write needs new room.
KEPT_SET_ASIDES = 200  # For each worker: more than the runs that are ever active at once.


@dataclass(frozen=True)
class SetAside:
    """A worker's word that it cannot serve one model of a run, or none of the run. A resume lifts it."""

    worker: str
    run_id: str
    revision: int
    model: str | None
    reason: str
    since: float
    # Set if it only failed to connect. Until then it gets the model's calls if no other worker can take them.
    until: float | None = None

    def holds(self, now: float) -> bool:
        return self.until is None or now < self.until

    def __str__(self) -> str:
        return f"worker {self.worker} is set aside for {self.model or 'the whole run'}: {self.reason}"


def database_id(tx: Tx) -> str:
    found: str = tx.value("SELECT id FROM fleet")
    return found


def write_fault(database: Database) -> str | None:
    """Why workers cannot write to the database, found by trying. They cannot record that themselves."""
    if full := database.file and sqlite_file.lack_of_room(database.file):
        return full
    try:
        with database.write(wait_for_lock=False) as tx:
            tx.run("UPDATE fleet SET dispatcher = :trial", trial=secrets.token_hex(TRIAL_BYTES))
            tx.connection.rollback()
    except DatabaseDown as fault:
        return str(fault)
    except UserError:  # A role that may only read, which says nothing of the workers.
        pass
    return None


def announce(
    tx: Tx,
    worker: str,
    *,
    stack: str | None,
    slots: int,
    slots_reason: str | None,
    broker_error: str | None,
    abilities: Collection[str],
    receiving: Mapping[int, int],
    seconds: float,
) -> None:
    tx.run(
        """INSERT INTO workers (id, stack, slots, slots_reason, broker_error, abilities, receiving, seen_at,
                                lease_until, missed_at)
           VALUES (:id, :stack, :slots, :slots_reason, :broker_error, :abilities, :receiving, :now, :until, 0)
           ON CONFLICT (id) DO UPDATE
           SET slots = :slots, slots_reason = :slots_reason, broker_error = :broker_error,
               abilities = :abilities, receiving = :receiving, seen_at = :now, lease_until = :until""",
        id=worker,
        stack=stack,
        slots=slots,
        slots_reason=slots_reason,
        broker_error=broker_error,
        abilities=json.dumps(sorted(abilities)),
        receiving=json.dumps(receiving),
        now=tx.now,
        until=tx.now + seconds,
    )


def set_asides(worker: WorkerRow, now: float) -> list[SetAside]:
    listed = (SetAside(**fields) for fields in json.loads(worker.set_aside or "[]"))
    return [aside for aside in listed if aside.holds(now)]


def set_aside(tx: Tx, new: SetAside) -> SetAside:
    """Records it, unless the same is on record already. Returns the one that stands."""
    worker = tx.first(WorkerRow, "SELECT set_aside FROM workers WHERE id = :id", id=new.worker)
    known = set_asides(worker, tx.now) if worker else []
    for old in known:
        if (old.run_id, old.revision, old.model, not old.until) == (
            new.run_id,
            new.revision,
            new.model,
            not new.until,
        ):
            return old
    kept = json.dumps([asdict(each) for each in [*known, new][-KEPT_SET_ASIDES:]])
    tx.run("UPDATE workers SET set_aside = :kept WHERE id = :id", id=new.worker, kept=kept)
    tx.after_commit.append(partial(log.error, "In run %s, %r", new.run_id, str(new)))
    return new


def all_set_asides(tx: Tx) -> list[SetAside]:
    return [aside for worker in live(tx) for aside in set_asides(worker, tx.now)]


def set_aside_for(tx: Tx, run: RunRow, model: str) -> set[str]:
    """The workers that cannot serve this model of the run until it is resumed."""
    return {
        aside.worker
        for aside in all_set_asides(tx)
        if (aside.run_id, aside.revision, aside.until) == (run.id, run.revision, None)
        and aside.model in (model, None)
    }


def any_unreadable(tx: Tx) -> bool:
    """Whether some worker cannot read a run that is running."""
    named = {aside.run_id for aside in all_set_asides(tx) if aside.model is None}
    sql = "SELECT 1 FROM runs WHERE id IN :runs AND state = 'running'"
    return bool(named) and tx.value(sql, runs=list(named)) is not None


def answered_since(tx: Tx, aside: SetAside) -> bool:
    """Whether the model has since answered that worker, in any run."""
    sql = """SELECT 1 FROM calls WHERE worker = :worker AND model = :model AND started_at > :since
             AND state = 'settled' LIMIT 1"""
    return tx.value(sql, worker=aside.worker, model=aside.model, since=aside.since) is not None


def live(tx: Tx) -> Sequence[WorkerRow]:
    return tx.rows(
        WorkerRow,
        """SELECT id, stack, slots, slots_reason, broker_error, set_aside, abilities, seen_at, missed_at
           FROM workers WHERE lease_until >= :now ORDER BY id""",
        now=tx.now,
    )


def responsive(tx: Tx, lease: float) -> list[WorkerRow]:
    """The workers to count on. One that has missed several heartbeats only keeps its jobs for now."""
    return [worker for worker in live(tx) if tx.now - worker.seen_at < lease / 3]


def received(tx: Tx) -> dict[int, int]:
    """Characters so far of each call in flight, by job id."""
    workers = tx.rows(WorkerRow, "SELECT receiving FROM workers WHERE lease_until >= :now", now=tx.now)
    return {int(job): count for worker in workers for job, count in json.loads(worker.receiving).items()}


def missed(tx: Tx, workers: Collection[str]) -> None:
    tx.each("UPDATE workers SET missed_at = :now WHERE id = :id", [{"id": w, "now": tx.now} for w in workers])


def leave(tx: Tx, worker: str) -> None:
    """Removes a worker known to be gone, so that nobody waits for its leases to run out."""
    tx.run(
        "UPDATE jobs SET lease_until = 0 WHERE state IN ('queued', 'running') AND worker = :worker",
        worker=worker,
    )
    tx.run("DELETE FROM workers WHERE id = :worker", worker=worker)
    tx.run("UPDATE fleet SET dispatcher = NULL WHERE dispatcher = :worker", worker=worker)


def members(tx: Tx, stack: str) -> list[str]:
    return [row.id for row in tx.rows(WorkerRow, "SELECT id FROM workers WHERE stack = :stack", stack=stack)]


def forget_dead(tx: Tx) -> None:
    tx.run("DELETE FROM workers WHERE lease_until < :long_ago", long_ago=tx.now - FORGET_SECONDS)


def dispatcher(tx: Tx) -> FleetRow:
    return tx.rows(FleetRow, "SELECT * FROM fleet")[0]


def lead(tx: Tx, worker: str, reap_after: float) -> None:
    tx.run(
        "UPDATE fleet SET dispatcher = :worker, dispatched_at = :now, reap_after = :reap_after",
        worker=worker,
        now=tx.now,
        reap_after=reap_after,
    )
