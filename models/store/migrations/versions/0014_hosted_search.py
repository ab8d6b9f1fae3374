"""The searches that a provider made for a call, and their fees."""

import sqlalchemy as sa
from alembic import op

revision = "0014"
down_revision = "0013"

AT_MOST = "(at_most + coalesce(unreserved, 0))"
LEDGER = f"""
SELECT run_id AS run, job_id AS job, attempt, state, role, route, arm, model, model_asked, model_returned,
       effort, max_tokens, hit, miss, cache_write, output, reasoning,
       cost AS picodollars, {AT_MOST} AS picodollars_at_most,
       cost / 1e12 AS usd, {AT_MOST} / 1e12 AS usd_at_most,
       estimated, simulated, thought_unasked, finish, finish_raw, error, worker, day,
       {{started_at}} AS started_at, {{ended_at}} AS ended_at, ended_at - started_at AS seconds,
       price, raw_usage,
       coalesce(released, 0) AS picodollars_released, coalesce(released, 0) / 1e12 AS usd_released, delivery,
       unreserved IS NULL AS unbounded,
       searches, search_fees AS picodollars_searches, search_fees / 1e12 AS usd_searches
FROM calls"""


def upgrade() -> None:
    for name in ("searches", "search_fees"):
        op.add_column("calls", sa.Column(name, sa.BigInteger(), nullable=False, server_default="0"))
    sqlite = op.get_bind().dialect.name == "sqlite"
    timestamp = "strftime('%Y-%m-%dT%H:%M:%fZ', {}, 'unixepoch')" if sqlite else "to_timestamp({})"
    times = {name: timestamp.format(name) for name in ("started_at", "ended_at")}
    if sqlite:
        op.execute("DROP VIEW ledger")
    # Replacing a view keeps the grants on it, and the users' own views that read it.
    create = "CREATE" if sqlite else "CREATE OR REPLACE"
    op.get_bind().exec_driver_sql(f"{create} VIEW ledger AS {LEDGER.format(**times)}")
