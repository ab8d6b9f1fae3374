"""A table for what waits at a provider, and each call's delivery."""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"

LEDGER = """
CREATE VIEW ledger AS
SELECT run_id AS run, job_id AS job, attempt, state, role, route, arm, model, model_asked, model_returned,
       effort, max_tokens, hit, miss, cache_write, output, reasoning,
       cost AS picodollars, at_most AS picodollars_at_most,
       cost / 1e12 AS usd, at_most / 1e12 AS usd_at_most,
       estimated, simulated, thought_unasked, finish, finish_raw, error, worker, day,
       {started_at} AS started_at, {ended_at} AS ended_at, ended_at - started_at AS seconds, price, raw_usage,
       coalesce(released, 0) AS picodollars_released, coalesce(released, 0) / 1e12 AS usd_released, delivery
FROM calls"""


def upgrade() -> None:
    op.create_table(
        "submissions",
        sa.Column("id", sa.String(), primary_key=True),
        sa.Column("run_id", sa.String(), sa.ForeignKey("runs.id"), nullable=False),
        *(sa.Column(name, sa.String(), nullable=False) for name in ("channel", "gate", "model", "delivery")),
        sa.Column("stage", sa.String(), nullable=False),
        sa.Column("size", sa.Integer(), nullable=False),
        sa.Column("worker", sa.String()),
        sa.Column("since", sa.Float(), nullable=False),
        sa.Column("due_at", sa.Float(), nullable=False),
        sa.Column("handle", sa.String()),
        sa.Column("failures", sa.Integer(), nullable=False),
        sa.Column("error", sa.String()),
        sa.Column("last_try", sa.Boolean(), nullable=False),
    )
    op.create_index("submissions_due", "submissions", ["delivery", "worker", "due_at"])
    op.create_index("submissions_by_run", "submissions", ["run_id", "model", "worker"])
    op.add_column("calls", sa.Column("delivery", sa.String(), nullable=False, server_default="standard"))
    op.add_column("calls", sa.Column("submission", sa.String()))
    enclosed = sa.text("submission IS NOT NULL")
    op.create_index(
        "calls_submitted", "calls", ["submission", "job_id"], sqlite_where=enclosed, postgresql_where=enclosed
    )
    if op.get_bind().dialect.name == "sqlite":
        op.execute("DROP VIEW ledger")
        view, timestamp = LEDGER, "strftime('%Y-%m-%dT%H:%M:%fZ', {}, 'unixepoch')"
    else:  # Replacing it keeps the grants on it, and the users' own views that read it.
        view, timestamp = LEDGER.replace("CREATE", "CREATE OR REPLACE"), "to_timestamp({})"
    op.get_bind().exec_driver_sql(
        view.format(**{name: timestamp.format(name) for name in ("started_at", "ended_at")})
    )
