"""Opens a database whose schema this release understands."""

from pathlib import Path

from sqlalchemy import inspect

from models.database import Database, Tx
from models.errors import UserError
from models.settings import Settings

# The newest migration. Naming it here keeps Alembic out of every start-up; a test holds the two equal.
HEAD = "0001"
MIGRATIONS = Path(__file__).parent / "migrations"


def version(tx: Tx) -> str | None:
    if not inspect(tx.connection).has_table("alembic_version"):
        return None
    found: str | None = tx.value("SELECT version_num FROM alembic_version")
    return found


def check_version(found: str | None) -> None:
    if found is None or found < HEAD:
        raise UserError(
            f"The database has schema {found}, and this release needs {HEAD}. Run `producer migrate`."
        )
    if found > HEAD:
        raise UserError(
            f"The database has schema {found}, newer than this release's {HEAD}. Upgrade proofmill here."
        )


def migrate(database: Database) -> None:
    """One transaction: two processes may try at once, and a crash leaves the old schema whole."""
    from alembic import command
    from alembic.config import Config

    if database.file:
        database.file.parent.mkdir(parents=True, exist_ok=True)
    config = Config()
    config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
    with database.write() as tx:
        if (found := version(tx)) and found > HEAD:
            check_version(found)
        config.attributes["connection"] = tx.connection
        command.upgrade(config, "head")


def open_database(settings: Settings, *, create: bool = True) -> Database:
    """An older schema is upgraded unasked only on the embedded stack, where no other machine depends on it."""
    database = Database(settings)
    found = None
    if not database.file or database.file.exists():
        with database.read() as tx:
            found = version(tx)
    if found is None and not create:
        raise UserError(f"There are no runs in {database} yet. Start one with `producer submit PROBLEM`.")
    if found is None or (found < HEAD and not settings.broker_url):
        migrate(database)
    else:
        check_version(found)
    return database
