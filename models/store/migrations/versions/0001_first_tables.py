"""The first tables and the public views."""

import uuid

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None

LEDGER = """
CREATE VIEW ledger AS
SELECT run_id AS run, job_id AS job, attempt, state, role, route, arm, model, model_asked, model_returned,
       effort, max_tokens, hit, miss, cache_write, output, reasoning,
       cost AS picodollars, at_most AS picodollars_at_most,
       cost / 1e12 AS usd, at_most / 1e12 AS usd_at_most,
       estimated, simulated, thought_unasked, finish, finish_raw, error, worker, day,
       {started_at} AS started_at, {ended_at} AS ended_at, ended_at - started_at AS seconds, price, raw_usage
FROM calls"""

RUN_COSTS = """
CREATE VIEW run_costs AS
SELECT id AS run, kind, title, state, outcome, simulated, {created_at} AS created_at,
       spent AS picodollars, held AS picodollars_at_most,
       spent / 1e12 AS usd, held / 1e12 AS usd_at_most, budget / 1e12 AS budget_usd
FROM runs"""


def upgrade() -> None:
    _create_tables()
    first_row = "INSERT INTO fleet (id, dispatched_at, reap_after) VALUES (:id, 0, 0)"
    op.execute(sa.text(first_row).bindparams(id=uuid.uuid4().hex))
    sqlite = op.get_bind().dialect.name == "sqlite"
    timestamp = "strftime('%Y-%m-%dT%H:%M:%fZ', {}, 'unixepoch')" if sqlite else "to_timestamp({})"
    times = {name: timestamp.format(name) for name in ("started_at", "ended_at", "created_at")}
    for view in (LEDGER, RUN_COSTS):
        op.get_bind().exec_driver_sql(view.format(**times))


def _create_tables() -> None:
    op.create_table(
        "days",
        sa.Column("day", sa.String(), nullable=False),
        sa.Column("committed", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("day"),
    )
    op.create_table(
        "fleet",
        sa.Column("id", sa.String(), nullable=False),
        sa.Column("dispatcher", sa.String(), nullable=True),
        sa.Column("dispatched_at", sa.Float(), nullable=False),
        sa.Column("reap_after", sa.Float(), nullable=False),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_table(
        "gates",
        sa.Column("name", sa.String(), nullable=False),
        sa.Column("next_at", sa.Float(), nullable=False),
        sa.Column("strikes", sa.Integer(), nullable=False),
        sa.Column("struck_at", sa.Float(), nullable=False),
        sa.Column("closed_until", sa.Float(), nullable=False),
        sa.Column("allowed", sa.Float(), nullable=True),
        sa.PrimaryKeyConstraint("name"),
    )
    op.create_table(
        "runs",
        sa.Column("id", sa.String(), nullable=False),
        sa.Column("kind", sa.String(), nullable=False),
        sa.Column("title", sa.String(), nullable=False),
        sa.Column("state", sa.String(), nullable=False),
        sa.Column("outcome", sa.String(), nullable=True),
        sa.Column("reason", sa.String(), nullable=True),
        sa.Column("simulated", sa.Boolean(), nullable=False),
        sa.Column("stack", sa.String(), nullable=True),
        sa.Column("detached", sa.Boolean(), nullable=False),
        sa.Column("revision", sa.Integer(), nullable=False),
        sa.Column("budget", sa.BigInteger(), nullable=False),
        sa.Column("reserve", sa.BigInteger(), nullable=False),
        sa.Column("daily_budget", sa.BigInteger(), nullable=True),
        sa.Column("spent", sa.BigInteger(), nullable=False),
        sa.Column("held", sa.BigInteger(), nullable=False),
        sa.Column("concurrency", sa.Integer(), nullable=False),
        sa.Column("off_peak", sa.Boolean(), nullable=False),
        sa.Column("winds_down", sa.Boolean(), nullable=False),
        sa.Column("created_at", sa.Float(), nullable=False),
        sa.Column("stopped_at", sa.Float(), nullable=True),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index("ix_runs_state", "runs", ["state"], unique=False)
    op.create_table(
        "workers",
        sa.Column("id", sa.String(), nullable=False),
        sa.Column("stack", sa.String(), nullable=True),
        sa.Column("slots", sa.Integer(), nullable=False),
        sa.Column("abilities", sa.String(), nullable=False),
        sa.Column("receiving", sa.String(), nullable=False),
        sa.Column("seen_at", sa.Float(), nullable=False),
        sa.Column("lease_until", sa.Float(), nullable=False),
        sa.Column("missed_at", sa.Float(), nullable=False),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_table(
        "lanes",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("run_id", sa.String(), nullable=False),
        sa.Column("key", sa.String(), nullable=False),
        sa.Column("is_open", sa.Boolean(), nullable=False),
        sa.Column("stamp", sa.String(), nullable=False),
        sa.Column("result", sa.String(), nullable=True),
        sa.Column("brief", sa.String(), nullable=False),
        sa.ForeignKeyConstraint(
            ["run_id"],
            ["runs.id"],
        ),
        sa.PrimaryKeyConstraint("id"),
        sa.UniqueConstraint("run_id", "key"),
    )
    op.create_index("lanes_by_state", "lanes", ["run_id", "is_open", "id"], unique=False)
    op.create_table(
        "run_documents",
        sa.Column("run_id", sa.String(), nullable=False),
        sa.Column("name", sa.String(), nullable=False),
        sa.Column("body", sa.String(), nullable=False),
        sa.ForeignKeyConstraint(
            ["run_id"],
            ["runs.id"],
        ),
        sa.PrimaryKeyConstraint("run_id", "name"),
    )
    op.create_table(
        "jobs",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("run_id", sa.String(), nullable=False),
        sa.Column("lane_id", sa.Integer(), nullable=False),
        sa.Column("key", sa.String(), nullable=False),
        sa.Column("state", sa.String(), nullable=False),
        sa.Column("role", sa.String(), nullable=False),
        sa.Column("route", sa.String(), nullable=True),
        sa.Column("arm", sa.String(), nullable=True),
        sa.Column("round", sa.Integer(), nullable=True),
        sa.Column("channel", sa.String(), nullable=False),
        sa.Column("gate", sa.String(), nullable=True),
        sa.Column("worst", sa.BigInteger(), nullable=False),
        sa.Column("from_reserve", sa.Boolean(), nullable=False),
        sa.Column("attempt", sa.Integer(), nullable=False),
        sa.Column("paid_attempt", sa.Integer(), nullable=True),
        sa.Column("failures", sa.Integer(), nullable=False),
        sa.Column("refusals", sa.Integer(), nullable=False),
        sa.Column("crashes", sa.Integer(), nullable=False),
        sa.Column("not_before", sa.Float(), nullable=False),
        sa.Column("worker", sa.String(), nullable=True),
        sa.Column("lease_until", sa.Float(), nullable=True),
        sa.Column("error", sa.String(), nullable=True),
        sa.Column("ending", sa.String(), nullable=True),
        sa.Column("payload", sa.String(), nullable=False),
        sa.ForeignKeyConstraint(
            ["lane_id"],
            ["lanes.id"],
        ),
        sa.ForeignKeyConstraint(
            ["run_id"],
            ["runs.id"],
        ),
        sa.PrimaryKeyConstraint("id"),
        sa.UniqueConstraint("lane_id", "key"),
    )
    op.create_index("jobs_by_state", "jobs", ["state", "run_id", "channel", "lane_id", "id"], unique=False)
    op.create_table(
        "calls",
        sa.Column("job_id", sa.Integer(), nullable=False),
        sa.Column("attempt", sa.Integer(), nullable=False),
        sa.Column("run_id", sa.String(), nullable=False),
        sa.Column("state", sa.String(), nullable=False),
        sa.Column("role", sa.String(), nullable=False),
        sa.Column("route", sa.String(), nullable=True),
        sa.Column("arm", sa.String(), nullable=True),
        sa.Column("model", sa.String(), nullable=False),
        sa.Column("model_asked", sa.String(), nullable=False),
        sa.Column("model_returned", sa.String(), nullable=True),
        sa.Column("effort", sa.String(), nullable=False),
        sa.Column("max_tokens", sa.Integer(), nullable=False),
        sa.Column("hit", sa.BigInteger(), nullable=False),
        sa.Column("miss", sa.BigInteger(), nullable=False),
        sa.Column("cache_write", sa.BigInteger(), nullable=False),
        sa.Column("output", sa.BigInteger(), nullable=False),
        sa.Column("reasoning", sa.BigInteger(), nullable=False),
        sa.Column("cost", sa.BigInteger(), nullable=False),
        sa.Column("at_most", sa.BigInteger(), nullable=False),
        sa.Column("estimated", sa.Boolean(), nullable=False),
        sa.Column("simulated", sa.Boolean(), nullable=False),
        sa.Column("thought_unasked", sa.Boolean(), nullable=False),
        sa.Column("answered", sa.Boolean(), nullable=False),
        sa.Column("finish", sa.String(), nullable=True),
        sa.Column("finish_raw", sa.String(), nullable=True),
        sa.Column("error", sa.String(), nullable=True),
        sa.Column("worker", sa.String(), nullable=False),
        sa.Column("day", sa.String(), nullable=False),
        sa.Column("started_at", sa.Float(), nullable=False),
        sa.Column("ended_at", sa.Float(), nullable=True),
        sa.Column("handle", sa.String(), nullable=True),
        sa.Column("price", sa.String(), nullable=True),
        sa.Column("raw_usage", sa.String(), nullable=True),
        sa.ForeignKeyConstraint(
            ["job_id"],
            ["jobs.id"],
        ),
        sa.ForeignKeyConstraint(
            ["run_id"],
            ["runs.id"],
        ),
        sa.PrimaryKeyConstraint("job_id", "attempt"),
    )
    op.create_index("calls_by_run", "calls", ["run_id", "job_id", "attempt"], unique=False)
    op.create_table(
        "replies",
        sa.Column("job_id", sa.Integer(), nullable=False),
        sa.Column("attempt", sa.Integer(), nullable=False),
        sa.Column("body", sa.String(), nullable=False),
        sa.Column("complete", sa.Boolean(), nullable=False),
        sa.ForeignKeyConstraint(
            ["job_id"],
            ["jobs.id"],
        ),
        sa.PrimaryKeyConstraint("job_id", "attempt"),
    )
