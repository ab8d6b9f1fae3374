"""The ledger as a provider would bill it."""

from collections.abc import Iterator

from models.database import Record, Tx


def billable_calls(tx: Tx) -> Iterator[Record]:
    """A call without usage comes with its job's `payload`, which bounds its tokens."""
    return tx.stream(
        """SELECT calls.run_id, calls.model, model_asked, simulated, started_at, hit, miss, output, cost,
                  at_most, CASE WHEN calls.state <> 'settled' THEN jobs.payload END AS payload
           FROM calls JOIN jobs ON jobs.id = calls.job_id WHERE calls.state <> 'refused'"""
    )
