"""What a worker started from this command line has to offer."""

from functools import partial

from models.config.settings import environment
from models.store.database import Database
from worker.engine.abilities import Abilities


def _start_simulator(database: Database) -> str:
    from producer.simulator.beside_worker import start

    return start(database)


def local_abilities(database: Database) -> Abilities:
    return Abilities(
        environment(), on_demand={"PROOFMILL_SIMULATOR_URL": partial(_start_simulator, database)}
    )
