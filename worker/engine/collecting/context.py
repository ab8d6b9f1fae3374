"""The parts of a worker that sending, polling and deleting share."""

from dataclasses import dataclass

from models.config.settings import Settings
from models.store.database import Database
from models.store.writer import Writer
from worker.engine.abilities import Abilities
from worker.engine.plans import Plans


@dataclass(frozen=True)
class WorkerContext:
    """A worker's id, database, settings and keys. `producer cancel` makes one of its own."""

    worker: str
    database: Database
    writer: Writer
    plans: Plans
    settings: Settings
    abilities: Abilities
