"""Databases that are only read: by choice, or because this user may not write the SQLite file."""

import sqlite3
from collections.abc import Iterator
from contextlib import AbstractContextManager, closing, contextmanager
from pathlib import Path

from sqlalchemy import Engine, NullPool, create_engine

from models.config.settings import Settings
from models.errors import UserError
from models.store import sqlite_file
from models.store.database import BUSY_SECONDS, Database, DatabaseDown, Tx


class ReadOnlyDatabase(Database):
    """A database that refuses writes, as it would for a read-only role. Code that caches does without."""

    def write(self, *, wait_for_lock: bool = True) -> AbstractContextManager[Tx]:  # type: ignore[override]
        raise UserError(f"The database {self} is open for reading only.")


def write_refusal(file: Path) -> UserError:
    return UserError(
        f"You may only read the database {file}, so nothing was changed. Get the right to write it and its "
        "folder, or work on a copy of that folder."
    )


class ProtectedFile(ReadOnlyDatabase):
    """A SQLite file that this user may not write, read without making any file beside it.

    Its owner may start or stop writing at any time, so each transaction has a connection of its own. With
    `copy`, that file is read in its place.
    """

    def __init__(self, settings: Settings, file: Path, copy: Path | None = None) -> None:
        self._file, self._source = file, copy or file
        super().__init__(settings)

    def _engine(self) -> Engine:
        return create_engine("sqlite://", creator=self._connect, poolclass=NullPool, hide_parameters=True)

    def _connect(self) -> sqlite3.Connection:
        wal, shm = sqlite_file.side_files(self._source)
        if not wal.exists():  # Without this, SQLite would have to make one.
            access = "immutable=1"
        elif shm.exists():
            access = "mode=ro"
        else:  # A copy of a database at work. SQLite indexes the log in memory, if it may skip the locks.
            access = "mode=ro&vfs=unix-none"
        connection = sqlite3.connect(
            f"{self._source.as_uri()}?{access}",
            BUSY_SECONDS,
            isolation_level=None,
            check_same_thread=False,
            uri=True,
        )
        if access.endswith("unix-none"):
            connection.execute("PRAGMA locking_mode = EXCLUSIVE")
        return connection

    @contextmanager
    def read(self) -> Iterator[Tx]:
        sqlite_file.check_readable(self._source)
        has_locks = all(each.exists() for each in sqlite_file.side_files(self._source))
        before = self._source.stat().st_mtime_ns
        with super().read() as tx:
            yield tx
        if not has_locks and self._source.stat().st_mtime_ns != before:
            raise DatabaseDown(f"The database {self} was written while it was being read. Try again.")

    def write(self, *, wait_for_lock: bool = True) -> AbstractContextManager[Tx]:  # type: ignore[override]
        raise write_refusal(self._file)

    def copy_to(self, file: Path) -> None:
        with self.read() as tx, closing(sqlite3.connect(file)) as copy:
            source = tx.connection.connection.driver_connection
            assert source
            source.backup(copy)
