"""Opens a database whose schema this release understands."""

from contextlib import AbstractContextManager, nullcontext
from pathlib import Path

from sqlalchemy import inspect

from models.config.settings import Settings
from models.errors import UserError
from models.folder_lock import locked
from models.store import runs
from models.store.database import Database, Tx

# The newest migration. Naming it here keeps Alembic out of every start-up; a test holds the two equal.
HEAD = "0008"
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


def migrate(database: Database) -> None:
    """Upgrades the schema in one transaction: two may try at once, and a crash leaves the old one whole."""
    from alembic import command
    from alembic.config import Config

    config = Config()
    config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
    with _alone(database), database.write() as tx:
        if (found := version(tx)) and found > HEAD:
            raise UserError(mismatch(found))
        if not database.file:  # Reading the migrations leaves the transaction idle for a while.
            tx.run("SET LOCAL idle_in_transaction_session_timeout = 0")
        config.attributes["connection"] = tx.connection
        command.upgrade(config, "head")
        if found and found < HEAD:  # So that a stack of the earlier release, which takes no more jobs, ends.
            for run in runs.running(tx):
                if run.stack:
                    runs.stop(tx, run.id, runs.RunState.PAUSED, "proofmill was upgraded while it ran.")


def open_database(settings: Settings, *, create: bool = True) -> Database:
    database = Database(settings)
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
