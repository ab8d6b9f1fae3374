"""Opens a database whose schema this release understands."""

import atexit
import shutil
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from tempfile import mkdtemp

from sqlalchemy import inspect

from models.config.settings import Settings
from models.errors import UserError
from models.folder_lock import locked
from models.private import make_file
from models.store import runs, sqlite_file
from models.store.database import Database, Tx
from models.store.read_only import ProtectedFile, ReadOnlyDatabase, write_refusal

# The newest migration. Naming it here keeps Alembic out of every start-up; a test holds the two equal.
HEAD = "0016"
MIGRATIONS = Path(__file__).parent / "migrations"


class NoDatabase(UserError):
    """There is nothing to look at yet."""


def stamped(tx: Tx) -> str | None:
    found: str | None = tx.value("SELECT version_num FROM alembic_version")
    return found


def version(tx: Tx) -> str | None:
    """The database's schema version, or None if it is empty."""
    return stamped(tx) if inspect(tx.connection).has_table("alembic_version") else None


def mismatch(found: str | None) -> str | None:
    """Why this release cannot use that schema, and the cure."""
    if found is None or found < HEAD:
        return f"The database has schema {found}, and this release needs {HEAD}. Run `producer migrate`."
    if found > HEAD:
        return f"The database has schema {found}, newer than this release's {HEAD}. Upgrade proofmill here."
    return None


def upgrades_unasked(found: str, settings: Settings) -> bool:
    """Whether to migrate on opening: only without a fleet, when no other machine depends on it."""
    return found < HEAD and not settings.broker_url


def _alone(database: Database) -> AbstractContextManager[None]:
    """A lock for opening: two processes that turn a new SQLite file to WAL at once get an error."""
    return locked(database.file.parent) if database.file else nullcontext()


def check_writable(database: Database) -> None:
    if database.file and sqlite_file.is_protected(database.file):
        sqlite_file.check_readable(database.file)
        raise write_refusal(database.file)


def _upgrade(tx: Tx) -> None:
    from alembic import command
    from alembic.config import Config

    config = Config(attributes={"connection": tx.connection})
    config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
    command.upgrade(config, "head")


def migrate(database: Database) -> None:
    """Upgrades the schema in one transaction: two may try at once, and a crash leaves the old one whole."""
    check_writable(database)
    if database.file:
        with _alone(database):
            make_file(database.file)  # SQLite gives its mode to the -wal and -shm files.
    with _alone(database), database.write() as tx:
        if (found := version(tx)) and found > HEAD:
            raise UserError(mismatch(found))
        if found == HEAD:
            return
        if not database.file:  # Reading the migrations leaves the transaction idle for a while.
            tx.run("SET LOCAL idle_in_transaction_session_timeout = 0")
        _upgrade(tx)
        if found:
            for run in runs.running(tx):
                # An earlier release's stack takes no more jobs, and its reservations may be too small.
                if run.stack or any(model.open_ended for model in runs.spec(tx, run.id).models.values()):
                    runs.stop(tx, run.id, runs.RunState.PAUSED, "proofmill was upgraded while it ran.")


def check_schema(database: ReadOnlyDatabase) -> None:
    """Checks that the schema is this release's, and upgrades none. Raises `NoDatabase` if it is empty."""
    found = None
    if not database.file or database.file.exists():
        with database.read() as tx:
            found = version(tx)
    if found is None:
        raise NoDatabase(f"There are no runs in {database} yet.")
    if problem := mismatch(found):
        raise UserError(problem)


def open_for_reading(settings: Settings) -> ReadOnlyDatabase:
    """The database, unchanged. Of an older one that this user may not upgrade, an upgraded copy is read."""
    database = ReadOnlyDatabase(settings)
    if not database.file or not sqlite_file.is_protected(database.file):
        return database
    protected = ProtectedFile(settings, database.file)
    with protected.read() as tx:
        found = version(tx)
    if found is None or not upgrades_unasked(found, settings):
        return protected
    folder = Path(mkdtemp(prefix="proofmill-copy-"))
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    copy = Database(Settings(results_dir=folder))
    assert copy.file
    protected.copy_to(copy.file)
    migrate(copy)
    copy.engine.dispose()
    return ProtectedFile(settings, database.file, copy.file)


def open_database(settings: Settings, *, create: bool = True) -> Database:
    database = Database(settings)
    if create:
        check_writable(database)
    elif database.file and sqlite_file.is_protected(database.file):
        check_schema(protected := open_for_reading(settings))
        return protected
    found = None
    if not database.file or database.file.exists():
        with _alone(database), database.read() as tx:
            found = version(tx)
    if found is None and not create:
        raise NoDatabase(f"There are no runs in {database} yet. Start one with `producer submit PROBLEM`.")
    if found is None or upgrades_unasked(found, settings):
        migrate(database)
    elif problem := mismatch(found):
        raise UserError(problem)
    return database
