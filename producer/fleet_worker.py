"""`producer worker`: one member of a fleet."""

import logging
from contextlib import suppress

import redis

from models import fleet
from models.errors import UserError
from models.schema import open_database
from models.settings import Settings
from producer.fleet_broker import connect, masked, serves_another_database
from producer.local_worker import local_abilities
from worker.app import Publisher, make_app
from worker.engine.duties import Duty
from worker.engine.node import Node
from worker.serve import serve

log = logging.getLogger(__name__)

CHECK_SECONDS = 2


def run_worker(slots: int, *, verbose: bool) -> None:
    settings = Settings.load()
    if not (url := settings.broker_url):
        raise UserError(
            "A worker needs PROOFMILL_BROKER_URL, and on another machine PROOFMILL_DATABASE_URL too. "
            "Without them, `producer submit` starts a worker by itself."
        )
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(levelname)s %(message)s")
    logging.getLogger("celery").setLevel(logging.INFO if verbose else logging.WARNING)
    logging.getLogger("alembic").setLevel(logging.WARNING)
    broker = connect(url)
    database = open_database(settings)
    with database.read() as tx:
        database_id = fleet.database_id(tx)

    def check_database() -> float:
        with suppress(redis.RedisError):  # Celery reports an outage of the broker.
            if serves_another_database(broker, database_id):
                raise UserError(
                    f"The producer on this broker uses another database than this worker's {database}, "
                    "so this worker takes none of its jobs. Give both the same PROOFMILL_DATABASE_URL."
                )
        return CHECK_SECONDS

    def ready() -> None:
        log.info("Worker %s is ready, with %d slots, on %s and %s.", node.id, slots, masked(url), database)
        Duty("database check", check_database).start()

    app = make_app(url)
    node = Node(settings, database, local_abilities(), Publisher(app), slots=slots)
    serve(app, node, ready)
