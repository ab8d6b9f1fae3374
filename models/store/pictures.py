"""The bytes of a run's pictures. Each is one of its documents, in base64, which is how vendors take it."""

from base64 import b64encode
from collections.abc import Mapping, Sequence

from models.pictures import Picture
from models.store import documents
from models.store.database import Tx


class NotStored(LookupError):
    """A picture that its run does not hold."""

    def __init__(self, run_id: str, picture_id: str) -> None:
        super().__init__(f"Run {run_id} does not hold the image {picture_id}.")


def _name(picture_id: str) -> str:
    return f"pictures/{picture_id}"


def store(tx: Tx, run_id: str, pngs: Mapping[str, bytes]) -> None:
    for picture_id, png in pngs.items():
        documents.store(tx, run_id, _name(picture_id), {"png": b64encode(png).decode()})


def load_base64(tx: Tx, run_id: str, picture_id: str) -> str:
    encoded: str | None = documents.load(tx, run_id, _name(picture_id)).get("png")
    if encoded is None:
        raise NotStored(run_id, picture_id)
    return encoded


def sent_bytes(tx: Tx, run_id: str, pictures: Sequence[Picture]) -> int:
    """About how much those pictures add to a request's body."""
    total = 0
    for picture in pictures:
        sql = "SELECT length(body) FROM run_documents WHERE run_id = :run AND name = :name"
        if (size := tx.value(sql, run=run_id, name=_name(picture.id))) is None:
            raise NotStored(run_id, picture.id)
        total += size
    return total
