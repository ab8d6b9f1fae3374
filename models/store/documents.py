"""A run's bulk, as named JSON documents. Lists are kept in pages, so that no reader need hold them whole."""

import json
from collections.abc import Mapping, Sequence

from models.frozen import Json
from models.store.database import Tx

PAGE_ITEMS = 500  # Part of the stored format.

Items = Mapping[str, Sequence[Json]]  # By source.


def store(tx: Tx, run_id: str, name: str, body: Json) -> None:
    store_text(tx, run_id, name, json.dumps(body))


def store_text(tx: Tx, run_id: str, name: str, body: str) -> None:
    tx.run(
        """INSERT INTO run_documents (run_id, name, body) VALUES (:run, :name, :body)
           ON CONFLICT (run_id, name) DO UPDATE SET body = excluded.body""",
        run=run_id,
        name=name,
        body=body,
    )


def load(tx: Tx, run_id: str, name: str) -> Json:
    """A run's document of that name, or an empty one if there is none."""
    body: Json = json.loads(load_text(tx, run_id, name))
    return body


def load_text(tx: Tx, run_id: str, name: str) -> str:
    body = tx.value(
        "SELECT body FROM run_documents WHERE run_id = :run AND name = :name", run=run_id, name=name
    )
    return body or "{}"


def store_items(tx: Tx, run_id: str, items: Items) -> None:
    """Stores each source's items in pages. A list may grow, but never shrink."""
    for source, listed in items.items():
        for page, start in enumerate(range(0, len(listed), PAGE_ITEMS)):
            body = {"items": listed[start : start + PAGE_ITEMS]}
            store(tx, run_id, f"items/{source}/{page}", body)


def load_page(tx: Tx, run_id: str, source: str, page: int) -> list[Json]:
    found: list[Json] = load(tx, run_id, f"items/{source}/{page}").get("items", [])
    return found
