"""What a call under a soft cap may cost beyond its reservation, in the ledger and in both views."""

import sqlalchemy as sa
from alembic import op

revision = "0008"
down_revision = "0007"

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
       unreserved IS NULL AS unbounded
FROM calls"""
ITS_CALLS = "calls WHERE run_id BETWEEN runs.id AND runs.id || '.9999'"  # A list's are its members'.
HELD = f"CAST(held + (SELECT coalesce(sum(unreserved), 0) FROM {ITS_CALLS}) AS BIGINT)"
RUN_COSTS = f"""
SELECT id AS run, kind, title, state, outcome, simulated, {{created_at}} AS created_at,
       spent AS picodollars, {HELD} AS picodollars_at_most,
       spent / 1e12 AS usd, {HELD} / 1e12 AS usd_at_most, budget / 1e12 AS budget_usd,
       (SELECT count(*) FROM {ITS_CALLS} AND unreserved IS NULL) AS unbounded_calls
FROM runs"""


def upgrade() -> None:
    op.add_column("calls", sa.Column("unreserved", sa.BigInteger(), server_default="0"))
    sqlite = op.get_bind().dialect.name == "sqlite"
    timestamp = "strftime('%Y-%m-%dT%H:%M:%fZ', {}, 'unixepoch')" if sqlite else "to_timestamp({})"
    times = {name: timestamp.format(name) for name in ("created_at", "started_at", "ended_at")}
    for name, query in ("ledger", LEDGER), ("run_costs", RUN_COSTS):
        if sqlite:
            op.execute(f"DROP VIEW {name}")
        # Replacing a view keeps the grants on it, and the users' own views that read it.
        create = "CREATE" if sqlite else "CREATE OR REPLACE"
        op.get_bind().exec_driver_sql(f"{create} VIEW {name} AS {query.format(**times)}")
