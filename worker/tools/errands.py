"""What a tool gets that needs more than its arguments, and how it waits."""

from dataclasses import dataclass

from models.config.settings import Settings
from models.store.database import Database
from models.store.rows import JobRow
from worker.stop import Stop


@dataclass(frozen=True)
class Means:
    database: Database
    settings: Settings
    job: JobRow
    stop: Stop


class Later(Exception):
    """The job cannot go on yet. It waits in SQL, with no slot and no lease, and then starts from the top."""

    def __init__(self, seconds: float) -> None:
        super().__init__(seconds)
        self.seconds = seconds
