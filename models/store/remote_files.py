"""Remote files: the stored responses, batches and batch files that are to be deleted at their providers.

Each is listed by the transaction that books the last of its replies, so none is deleted early or forgotten.
"""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from models.store import lists
from models.store.database import Tx

QUICK_TRIES = 3  # A command or a stack that is ending waits for so many. A later one makes the rest.
FRESH_SECONDS = 15  # The longest that a command waits, since there may be no worker to delete them.


class Account(NamedTuple):
    """Where files lie: with a model of a run, named as by `submissions.keep_model`."""

    run_id: str
    model: str


class RemoteFile(NamedTuple):
    run_id: str
    model: str
    path: str
    since: float
    due_at: float
    failures: int


_ACCOUNT = "run_id = :run_id AND model = :model"


def add(tx: Tx, account: Account, paths: Collection[str]) -> None:
    tx.each(
        """INSERT INTO remote_files (run_id, model, path, since, due_at, failures)
           VALUES (:run_id, :model, :path, :now, 0, 0) ON CONFLICT DO NOTHING""",
        [account._asdict() | {"path": path, "now": tx.now} for path in paths],
    )


def accounts(tx: Tx, run_id: str | None = None) -> list[Account]:
    which = lists.scope(tx, run_id) if run_id else "TRUE"
    sql = f"SELECT DISTINCT run_id, model FROM remote_files WHERE {which}"
    return [Account(*row) for row in tx.rows(Account, sql, run=run_id)]


def due(tx: Tx, account: Account, limit: int) -> Sequence[RemoteFile]:
    sql = f"SELECT * FROM remote_files WHERE {_ACCOUNT} AND due_at <= :now LIMIT :limit"
    return tx.rows(RemoteFile, sql, now=tx.now, limit=limit, **account._asdict())


def postpone(tx: Tx, files: Sequence[RemoteFile]) -> None:
    """Writes when each is due, and how often it has failed."""
    sql = f"UPDATE remote_files SET due_at = :due_at, failures = :failures WHERE {_ACCOUNT} AND path = :path"
    tx.each(sql, [file._asdict() for file in files])


def postpone_rest(tx: Tx, account: Account, until: float) -> None:
    """Counts a failure for all that are due, without trying them."""
    sql = f"""UPDATE remote_files SET due_at = :until, failures = failures + 1
              WHERE {_ACCOUNT} AND due_at <= :now"""
    tx.run(sql, until=until, now=tx.now, **account._asdict())


def hurry(tx: Tx, account: Account) -> None:
    """Makes those that have failed due again, with their quick tries restored."""
    sql = f"UPDATE remote_files SET due_at = 0, failures = 0 WHERE {_ACCOUNT} AND failures > 0"
    tx.run(sql, **account._asdict())


def remove(tx: Tx, files: Sequence[RemoteFile]) -> None:
    tx.each(f"DELETE FROM remote_files WHERE {_ACCOUNT} AND path = :path", [file._asdict() for file in files])


def any_pressing(tx: Tx, account: Account) -> bool:
    """Whether the account has a file that has not had its quick tries."""
    sql = f"SELECT 1 FROM remote_files WHERE {_ACCOUNT} AND failures < :tries LIMIT 1"
    return tx.value(sql, tries=QUICK_TRIES, **account._asdict()) is not None


def any_fresh(tx: Tx, run_id: str) -> bool:
    """Whether the run has a file that was listed a moment ago, and that a worker may be about to delete."""
    sql = f"""SELECT 1 FROM remote_files
              WHERE {lists.scope(tx, run_id)} AND failures < :tries AND since > :lately LIMIT 1"""
    return tx.value(sql, run=run_id, tries=QUICK_TRIES, lately=tx.now - FRESH_SECONDS) is not None
