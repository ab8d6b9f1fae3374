"""Fetches a picture's bytes from the database, at the moment when a request needs them."""

from dataclasses import dataclass

from models.store import pictures
from models.store.database import Database
from worker.engine.advance import explain
from worker.providers.base import CallFailed, Remedy


@dataclass(slots=True)
class PictureSource:
    """One run's pictures, as `Attempt.picture` gives them. A failure is free, since nothing is sent yet."""

    database: Database
    run_id: str

    def __call__(self, picture_id: str) -> str:
        try:
            with self.database.read() as tx:
                return pictures.load_base64(tx, self.run_id, picture_id)
        except pictures.NotStored as error:
            raise CallFailed(str(error), Remedy.GIVE_UP, unbilled=True) from None
        except Exception as error:
            why = f"An image cannot be read from the database. {explain(error)}"
            raise CallFailed(why, Remedy.RETRY, unbilled=True) from None
