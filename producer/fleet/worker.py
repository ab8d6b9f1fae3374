"""`producer worker`: one member of a fleet."""

import logging
from contextlib import suppress

import redis

from models.config.settings import Settings
from models.errors import UserError
from models.store import fleet, runs
from models.store.database import Database, DatabaseDown
from models.store.schema import open_database
from producer.fleet.broker import DATABASE_KEY, connect, masked, serves_another_database
from producer.stack.local_worker import local_abilities
from worker import kinds
from worker.engine.duties import Duty
from worker.engine.node import Node
from worker.transport.app import Publisher, make_app
from worker.transport.serve import serve

log = logging.getLogger(__name__)

CHECK_SECONDS = 2


def _check_database(broker: redis.Redis, database: Database) -> float:
    with suppress(redis.RedisError, DatabaseDown):  # Celery and the heartbeat report outages.
        with database.read() as tx:
            database_id, in_use = fleet.database_id(tx), bool(runs.running(tx))
        if in_use:
            broker.set(DATABASE_KEY, database_id, nx=True)  # Redis may have restarted empty.
        elif serves_another_database(broker, database_id):
            raise UserError(
                f"This broker's last run went to another database than this worker's {database}, so "
                "this worker takes none of its jobs. Give it the producer's PROOFMILL_DATABASE_URL."
            )
    return CHECK_SECONDS


def run_worker(slots: int, *, verbose: bool) -> None:
    settings = Settings.load()
    if not (url := settings.broker_url):
        raise UserError(
            "A worker needs PROOFMILL_BROKER_URL, and on another machine PROOFMILL_DATABASE_URL too. "
            "Without them, `producer submit` starts a worker by itself."
        )
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(levelname)s %(message)s")
    for library in ("celery", "alembic"):
        logging.getLogger(library).setLevel(logging.WARNING)
    if verbose:
        logging.getLogger("celery.app.trace").setLevel(logging.INFO)
    broker = connect(url)
    database = open_database(settings)

    def ready() -> None:
        log.info(
            "Worker %s is ready, with %d slots, on %s and %s.",
            node.id,
            node.capacity.slots,
            masked(url),
            database,
        )
        Duty("database check", lambda: _check_database(broker, database)).start()

    kinds.preload()
    app = make_app(url)
    node = Node(settings, database, local_abilities(database), Publisher(app), slots=slots)
    serve(app, node, ready)
