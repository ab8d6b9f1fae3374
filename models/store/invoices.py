"""The ledger as a provider would bill it."""

from collections.abc import Iterator

from sqlmodel import Session, col, select

from models.jobs import Call
from models.store import texts
from models.store.database import STREAM_ROWS, Tx
from models.store.tables import CallRow, JobRow

KEPT_BOUND = "max_input_tokens"  # All that is left of the request of a deleted run's job.


def max_input_tokens(tx: Tx, job: JobRow) -> int:
    payload = texts.unpack(tx, job.run_id, job.payload)
    return int(payload.get(KEPT_BOUND) or Call.model_validate(payload).request.max_input_tokens())


def billable_calls(tx: Tx) -> Iterator[tuple[CallRow, int]]:
    """Each call that was not refused, and if it has no usage, the most input tokens that it can have had."""
    query = select(CallRow).where(col(CallRow.state) != "refused").execution_options(yield_per=STREAM_ROWS)
    with Session(tx.connection) as session:
        for call in session.exec(query):
            unknown = call.state != "settled"
            yield call, max_input_tokens(tx, session.get_one(JobRow, call.job_id)) if unknown else 0
