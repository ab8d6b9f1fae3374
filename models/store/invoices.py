"""The ledger as a provider would bill it."""

from collections.abc import Iterator

from sqlmodel import case, col, select

from models.store.database import STREAM_ROWS, Record, Tx
from models.store.tables import CallRow, JobRow

_BILLED = (
    "run_id",
    "model",
    "model_asked",
    "simulated",
    "started_at",
    "hit",
    "miss",
    "output",
    "cost",
    "at_most",
)


def billable_calls(tx: Tx) -> Iterator[Record]:
    """A call without usage comes with its job's `payload`, which bounds its tokens."""
    payload = case((col(CallRow.state) != "settled", JobRow.payload)).label("payload")
    query = select(payload).add_columns(*(getattr(CallRow, name) for name in _BILLED))
    query = query.join_from(CallRow, JobRow).where(col(CallRow.state) != "refused")
    return iter(tx.connection.execute(query, execution_options={"yield_per": STREAM_ROWS}))
