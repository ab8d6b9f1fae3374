"""Connections and transactions, the same on SQLite and PostgreSQL.

Writers take turns on both: `BEGIN IMMEDIATE` on one, an advisory lock on the other. Every call has to
pass the same cap and limits anyway, so finer locks would add deadlocks and little speed; `writer`
makes the turns cheap by sharing them.
"""

import atexit
import json
import logging
import re
import sqlite3
import threading
import time
from collections import namedtuple
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import cache
from itertools import chain
from operator import itemgetter
from pathlib import Path
from typing import Any, TypeVar, cast
from weakref import WeakSet

from sqlalchemy import URL, Connection, Engine, create_engine, event, make_url
from sqlalchemy.engine.interfaces import DBAPICursor
from sqlalchemy.exc import ArgumentError, DBAPIError

from models.config.settings import Settings
from models.errors import UserError
from models.frozen import Json
from models.store import sqlite_file

log = logging.getLogger(__name__)

# It prints a traceback for each cursor that it fails to close in an outage, which `DatabaseDown` reports.
logging.getLogger("sqlalchemy.pool").setLevel(logging.CRITICAL)

sqlite3.register_adapter(list, json.dumps)

Row = TypeVar("Row")

CONNECT_SECONDS = 4  # Per address, and a host often has two: an outage is reported within 10 s.
BUSY_SECONDS = 4  # How long SQLite waits for another process's write, before we say who that is.
BUSY_TRIES = 15
STREAM_ROWS = 200
_IN_LIST = re.compile(r" IN :(\w+)")
_PARAMETER = re.compile(r":(\w+)")
_READ_ONLY, _NOT_PERMITTED = "25006", "42501"
_POSTGRES = {
    "connect_timeout": CONNECT_SECONDS,
    # Without these, a query caught by a network partition would wait for hours.
    "keepalives_idle": 5,
    "keepalives_interval": 2,
    "keepalives_count": 3,
    "tcp_user_timeout": 10_000,
    # Behind a pooler such as PgBouncer, a statement prepared in one transaction is missing in the next.
    "prepare_threshold": None,
}
# The time-out takes the turn back from a worker that freezes while it holds it. Table scans are ruled out
# because a queue's tables grow faster than their statistics, which would have the planner choose them.
_TAKE_TURN = """
SELECT set_config('idle_in_transaction_session_timeout', :timeout, true),
       set_config('enable_seqscan', 'off', true), set_config('jit', 'off', true),
       pg_advisory_xact_lock(7370726), CAST(extract(epoch FROM clock_timestamp()) AS float) AS now"""
_CLOCK = "SELECT CAST(extract(epoch FROM clock_timestamp()) AS float) AS now"


class DatabaseDown(UserError):
    """The database cannot be reached or written now; the same transaction may work later."""


class DatabaseGone(UserError):
    """The SQLite file that this process opened has left its path, so nobody can read what it writes."""


@cache
def _for_driver(sql: str, dialect: str) -> tuple[str, Callable[[Json], Any]]:
    """The query as the driver takes it, and what turns named values into its parameters.

    Queries are written with `:name`, and `IN :name` takes a list. They bypass SQLAlchemy's compiler, which
    costs more than they do. SQLite gets no names, since its driver lets go of the interpreter for each.
    """
    if dialect != "sqlite":
        return _PARAMETER.sub(r"%(\1)s", _IN_LIST.sub(r" = ANY(:\1)", sql)), lambda values: values
    names = _PARAMETER.findall(sql)
    text = _PARAMETER.sub("?", _IN_LIST.sub(" IN (SELECT value FROM json_each(?))", sql))
    return text, lambda values: tuple(map(values.__getitem__, names))


@cache
def _row_type(columns: tuple[str, ...]) -> Any:
    return namedtuple("Row", columns, rename=True)


class Tx:
    """A transaction, and the database's time when it began.

    Queries go to the driver's own cursor: SQLAlchemy takes longer to describe a result than most take to run.
    """

    def __init__(self, connection: Connection) -> None:
        self.connection = connection
        self.now = time.time()
        self.before_commit: set[Callable[[Tx], None]] = set()
        self.after_commit: list[Callable[[], None]] = []

    def _execute(self, sql: str, values: Json) -> DBAPICursor:
        text, bind = _for_driver(sql, self.connection.dialect.name)
        cursor = self.connection.connection.cursor()
        cursor.execute(text, bind(values))
        return cursor

    def run(self, sql: str, /, **values: object) -> int:
        """Runs a statement, and returns the number of rows that it changed."""
        return self._execute(sql, values).rowcount

    def each(self, sql: str, values: list[Json]) -> None:
        """Runs a statement once for each set of values."""
        if values:
            text, bind = _for_driver(sql, self.connection.dialect.name)
            self.connection.connection.cursor().executemany(text, list(map(bind, values)))

    def rows(self, _row: type[Row], sql: str, /, **values: object) -> Sequence[Row]:
        """The query's rows, which are read by the attributes of `_row`: see `models.store.rows`."""
        cursor = self._execute(sql, values)
        row_type = _row_type(tuple(map(itemgetter(0), cursor.description)))
        return list(map(row_type._make, cursor.fetchall()))

    def first(self, _row: type[Row], sql: str, /, **values: object) -> Row | None:
        return next(iter(self.rows(_row, sql, **values)), None)

    def stream(self, _row: type[Row], sql: str, /, **values: object) -> Iterator[Row]:
        """As `rows`, but only a few are held at a time."""
        text, bind = _for_driver(sql, self.connection.dialect.name)
        with self.connection.exec_driver_sql(text, bind(values), {"yield_per": STREAM_ROWS}) as result:
            yield from cast("Iterator[Row]", chain.from_iterable(result.partitions()))

    def value(self, sql: str, /, **values: object) -> Any:
        """The first column of the first row, or None."""
        return next(iter(self.column(sql, **values)), None)

    def column(self, sql: str, /, **values: object) -> Sequence[Any]:
        return [row[0] for row in self._execute(sql, values).fetchall()]


def _url(raw: str) -> URL:
    try:
        url = make_url(raw)
        if "@" in (url.host or "") + (url.database or "") and url.drivername != "sqlite":
            raise UserError("PROOFMILL_DATABASE_URL has a second @. In a password, write it as %40.")
        if url.get_backend_name() in ("postgres", "postgresql"):
            return url.set(drivername="postgresql+psycopg")
        if url.drivername == "sqlite" and url.database not in (None, "", ":memory:"):
            return url
    except (ArgumentError, ValueError):
        pass
    raise UserError("PROOFMILL_DATABASE_URL must be postgresql://USER:PASSWORD@HOST/NAME or sqlite:///FILE.")


class Database:
    """One SQLite file or PostgreSQL database. `read` and `write` each give a transaction."""

    def __init__(self, settings: Settings) -> None:
        self.url = _url(settings.database)
        self.file = Path(self.url.database or "").resolve() if self.url.drivername == "sqlite" else None
        self._idle_timeout = f"{max(2000, int(settings.lease_seconds * 1000 / 3))}ms"
        # SQLite's own waiting is a poll, which a busy thread of the same process would always win.
        self._turn: AbstractContextManager[object] = threading.Lock() if self.file else nullcontext()
        self._opened: tuple[int, int] | None = None  # Which file it was.
        self.engine = self._engine()
        _opened.add(self)

    def _engine(self) -> Engine:
        arguments = {"timeout": BUSY_SECONDS} if self.file else _POSTGRES
        # One connection each for the writer, the heartbeat and the dispatcher; the rest for review jobs.
        engine = create_engine(
            self.url,
            connect_args=arguments,
            pool_size=3,
            max_overflow=5,
            pool_timeout=None,
            pool_use_lifo=True,  # The connection that wrote last still has its pages in memory.
            hide_parameters=True,
        )
        if self.file:
            # A new connection would reach another database at the same path, or make an empty one.
            event.listen(engine, "do_connect", lambda *_: self.check_in_place())
            event.listen(engine, "connect", self._prepare_sqlite)
        return engine

    def _prepare_sqlite(self, connection: sqlite3.Connection, _: object) -> None:
        connection.isolation_level = None
        for pragma in ("journal_mode = WAL", "synchronous = FULL", "foreign_keys = ON"):
            connection.execute(f"PRAGMA {pragma}")
        if self.file and not self._opened:
            self._opened = sqlite_file.identity(self.file)

    def check_in_place(self) -> None:
        if self.file and self._opened and sqlite_file.identity(self.file) != self._opened:
            raise DatabaseGone(
                f"The database {self} was deleted or moved while in use, so no more calls start."
            )

    def __str__(self) -> str:
        return str(self.file or self.url.set(drivername="postgresql", query={}))  # Masks the password.

    @contextmanager
    def _transaction(self) -> Iterator[Tx]:
        """A transaction that is rolled back unless it is committed. An outage becomes `DatabaseDown`."""
        driver = self.engine.dialect.loaded_dbapi
        try:
            with self.engine.connect() as connection:
                connection.begin()
                yield Tx(connection)
        except (DBAPIError, driver.Error) as error:
            fault = getattr(error, "orig", error)
            code, cause = getattr(fault, "sqlstate", None), str(fault).partition("\n")[0]
            cure = (
                sqlite_file.cure(self.file) if self.file else "Check PROOFMILL_DATABASE_URL and the server."
            )
            message = f"Cannot use the database {self}: {cause}. {cure}"
            if code == _NOT_PERMITTED:
                raise UserError(message) from None
            if code == _READ_ONLY:  # As in a failover. A new connection may reach the new primary.
                self.engine.dispose()
            elif not (
                getattr(error, "connection_invalidated", False)
                or isinstance(fault, driver.OperationalError | driver.InterfaceError)
                or type(fault) is driver.DatabaseError  # A damaged SQLite file.
            ):
                raise
            raise DatabaseDown(message) from None

    @contextmanager
    def read(self) -> Iterator[Tx]:
        with self._transaction() as tx:
            if not self.file:
                tx.now = tx.value(_CLOCK)
            yield tx

    def _begin_sqlite(self, tx: Tx, file: Path, tries: int) -> None:
        for tried in range(1, tries + 1):
            try:
                tx.run("BEGIN IMMEDIATE")
                return
            except sqlite3.OperationalError as error:
                if tried == tries or error.sqlite_errorcode != sqlite3.SQLITE_BUSY:
                    raise
                if tried == 1:
                    log.warning("Waiting, since the database %s is locked. %s", self, sqlite_file.cure(file))

    @contextmanager
    def write(self, *, wait_for_lock: bool = True) -> Iterator[Tx]:
        with self._turn, self._transaction() as tx:
            if self.file:
                self._begin_sqlite(tx, self.file, BUSY_TRIES if wait_for_lock else 1)
                tx.now = time.time()
            else:
                tx.now = tx.rows(tuple[Any, ...], _TAKE_TURN, timeout=self._idle_timeout)[0][-1]
            yield tx
            for step in tx.before_commit:
                step(tx)
            tx.connection.commit()
        for action in tx.after_commit:
            action()


_opened: WeakSet[Database] = WeakSet()


@atexit.register
def _close_all() -> None:
    """Closes every connection. SQLite's last folds the write-ahead log back in, and leaves one whole file."""
    for database in list(_opened):
        database.engine.dispose()
