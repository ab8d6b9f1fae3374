"""A parent for each problem of a list, which until now only its id told. The list takes over their texts."""

import sqlalchemy as sa
from alembic import op

revision = "0012"
down_revision = "0011"

# A member's id was its list's, a dot and a number, and no other id had a dot.
SET_PARENT = "UPDATE runs SET parent = :parent WHERE id = :run"
COPY_TEXTS = """
INSERT INTO texts (run_id, hash, body)
SELECT parent, hash, body FROM texts JOIN runs ON runs.id = texts.run_id WHERE parent IS NOT NULL
ON CONFLICT DO NOTHING"""
DROP_TEXTS = "DELETE FROM texts WHERE run_id IN (SELECT id FROM runs WHERE parent IS NOT NULL)"

ITS_CALLS = """calls WHERE run_id IN (
    SELECT own.id FROM runs AS own WHERE own.id = runs.id OR own.parent = runs.id)"""
HELD = f"CAST(held + (SELECT coalesce(sum(unreserved), 0) FROM {ITS_CALLS}) AS BIGINT)"
RUN_COSTS = f"""
SELECT id AS run, kind, title, state, outcome, simulated, {{created_at}} AS created_at,
       spent AS picodollars, {HELD} AS picodollars_at_most,
       spent / 1e12 AS usd, {HELD} / 1e12 AS usd_at_most, budget / 1e12 AS budget_usd,
       (SELECT count(*) FROM {ITS_CALLS} AND unreserved IS NULL) AS unbounded_calls, parent
FROM runs"""


def upgrade() -> None:
    connection = op.get_bind()
    op.execute("ALTER TABLE runs ADD COLUMN parent VARCHAR REFERENCES runs (id)")
    op.create_index("runs_by_parent", "runs", ["parent", "state", "id"])
    ids = connection.execute(sa.text("SELECT id FROM runs")).scalars()
    if members := [{"run": run, "parent": run.partition(".")[0]} for run in ids if "." in run]:
        connection.execute(sa.text(SET_PARENT), members)
    op.execute(COPY_TEXTS)
    op.execute(DROP_TEXTS)
    if connection.dialect.name == "sqlite":
        op.execute("DROP VIEW run_costs")
        create, created_at = "CREATE", "strftime('%Y-%m-%dT%H:%M:%fZ', created_at, 'unixepoch')"
    else:  # Replacing a view keeps the grants on it, and the users' own views that read it.
        create, created_at = "CREATE OR REPLACE", "to_timestamp(created_at)"
    connection.exec_driver_sql(f"{create} VIEW run_costs AS {RUN_COSTS.format(created_at=created_at)}")
