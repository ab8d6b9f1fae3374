"""Who started each run, and in which folder. A command that names no run changes only the caller's own."""

import getpass
import os
import socket
import stat
from pathlib import Path

from models.config.settings import Settings
from models.frozen import Frozen
from models.store import documents, runs
from models.store.database import Database, Tx
from models.store.rows import RunRow

DOCUMENT = "starter"


class Starter(Frozen):
    """The user, machine and folder of the command that started a run."""

    uid: int
    login: str  # People who share an account can be told apart by LOGNAME.
    host: str | None  # None with SQLite, which one machine uses, whatever that is called today.
    folder: str
    from_database: str | None  # The folder relative to the SQLite file's, which holds when both are moved.
    fingerprint: str | None = None  # Of the run's options and input.

    def is_user(self, other: "Starter") -> bool:
        return (self.uid, self.login, self.host) == (other.uid, other.login, other.host)

    def is_in_folder_of(self, other: "Starter") -> bool:
        moved_along = self.from_database is not None and self.from_database == other.from_database
        return self.folder == other.folder or moved_along


def _login() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):  # A container's user may have no name.
        return ""


def _caller(database: Database, fingerprint: str | None = None) -> Starter:
    folder = Path.cwd()
    return Starter(
        uid=os.getuid(),
        login=_login(),
        host=None if database.file else socket.gethostname(),
        folder=folder.as_uri(),  # A folder's name need not be valid Unicode.
        from_database=ascii(os.path.relpath(folder, database.file.parent)) if database.file else None,
        fingerprint=fingerprint,
    )


def record(tx: Tx, database: Database, run_id: str, fingerprint: str | None = None) -> None:
    """Notes that this user started the run in this folder."""
    documents.store(tx, run_id, DOCUMENT, _caller(database, fingerprint).stored())


def _is_personal(database: Database, settings: Settings) -> bool:
    """Whether the database is a file that serves no fleet, and that only this user may write."""
    if settings.broker_url or not database.file:
        return False
    found = database.file.stat()
    return found.st_uid == os.getuid() and not found.st_mode & (stat.S_IWGRP | stat.S_IWOTH)


def own_runs(tx: Tx, database: Database, settings: Settings, fingerprint: str | None = None) -> list[RunRow]:
    """The runs that this user started in this folder, newest first; or those of them with that fingerprint.

    Earlier releases noted no starter. Their runs count only in a database that is this user's alone.
    """
    caller = _caller(database)
    sql = "SELECT run_id, body FROM run_documents WHERE run_id IN (SELECT id FROM runs) AND name = :name"
    rows = tx.rows(tuple[str, str], sql, name=DOCUMENT)
    known = {run_id: Starter.model_validate_json(body) for run_id, body in rows}
    alone = _is_personal(database, settings) and all(each.is_user(caller) for each in known.values())

    def is_own(run: RunRow) -> bool:
        if (starter := known.get(run.id)) is None:
            return alone and fingerprint is None
        here = starter.is_user(caller) and starter.is_in_folder_of(caller)
        return here and fingerprint in (None, starter.fingerprint)

    return list(filter(is_own, runs.newest_first(tx)))
