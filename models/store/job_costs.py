"""What each job of a run has cost, by the ledger."""

from collections.abc import Iterator
from decimal import Decimal
from typing import NamedTuple

from models.billing.money import from_pico
from models.store.accounts import usd_at_most
from models.store.database import Tx


class JobCost(NamedTuple):
    """The sums over all of one job's attempts."""

    lane: str
    key: str
    job: int
    usd: Decimal
    usd_at_most: Decimal


def job_costs(tx: Tx, run_id: str) -> Iterator[JobCost]:
    """Those of the jobs that have made a call, oldest first."""
    sql = """SELECT lanes.key, jobs.key, jobs.id, sum(cost), sum(at_most), sum(unreserved),
                    count(*) - count(unreserved)
             FROM calls JOIN jobs ON jobs.id = calls.job_id JOIN lanes ON lanes.id = jobs.lane_id
             WHERE calls.run_id = :run GROUP BY jobs.id, jobs.key, lanes.key ORDER BY jobs.id"""
    rows = tx.stream(tuple[str, str, int, int, int, int, int], sql, run=run_id)
    for lane, key, job, cost, at_most, unreserved, unbounded in rows:
        most = usd_at_most(int(at_most), None if unbounded else int(unreserved))
        yield JobCost(lane, key, job, from_pico(int(cost)), most)
