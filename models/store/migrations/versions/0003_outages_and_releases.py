"""Columns for outages and their probes, for workers' troubles, and for released unsettled money."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"

LEDGER = """
CREATE VIEW ledger AS
SELECT run_id AS run, job_id AS job, attempt, state, role, route, arm, model, model_asked, model_returned,
       effort, max_tokens, hit, miss, cache_write, output, reasoning,
       cost AS picodollars, at_most AS picodollars_at_most,
       cost / 1e12 AS usd, at_most / 1e12 AS usd_at_most,
       estimated, simulated, thought_unasked, finish, finish_raw, error, worker, day,
       {started_at} AS started_at, {ended_at} AS ended_at, ended_at - started_at AS seconds, price, raw_usage,
       coalesce(released, 0) AS picodollars_released, coalesce(released, 0) / 1e12 AS usd_released
FROM calls"""


def upgrade() -> None:
    for name in ("failures", "outages"):
        op.add_column("gates", sa.Column(name, sa.Integer(), nullable=False, server_default="0"))
    op.add_column("gates", sa.Column("outage", sa.String()))
    for name in ("slots_reason", "broker_error", "set_aside"):
        op.add_column("workers", sa.Column(name, sa.String()))
    op.add_column("jobs", sa.Column("probe", sa.Boolean()))
    op.add_column("calls", sa.Column("released", sa.BigInteger()))
    if op.get_bind().dialect.name == "sqlite":
        op.execute("DROP VIEW ledger")
        view, timestamp = LEDGER, "strftime('%Y-%m-%dT%H:%M:%fZ', {}, 'unixepoch')"
    else:  # Replacing it keeps the grants on it, and the users' own views that read it.
        view, timestamp = LEDGER.replace("CREATE", "CREATE OR REPLACE"), "to_timestamp({})"
    op.get_bind().exec_driver_sql(
        view.format(**{name: timestamp.format(name) for name in ("started_at", "ended_at")})
    )
