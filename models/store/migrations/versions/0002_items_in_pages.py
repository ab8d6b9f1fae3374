"""The items of sweeps and calibrations move from one document into pages, and odd endings get an index."""

import json

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"

PAGE_ITEMS = 500
MATERIAL = "FROM run_documents WHERE run_id = :run AND name = 'material'"
ADD = "INSERT INTO run_documents (run_id, name, body) VALUES (:run, :name, :body)"


def upgrade() -> None:
    oddly = sa.text("finish <> 'stop' OR (finish = 'stop' AND NOT answered)")
    op.create_index("calls_ended_oddly", "calls", ["run_id"], sqlite_where=oddly, postgresql_where=oddly)
    connection = op.get_bind()
    for run in connection.scalars(sa.text("SELECT id FROM runs WHERE kind IN ('sweep', 'calibrate')")).all():
        material = json.loads(connection.scalar(sa.text(f"SELECT body {MATERIAL}"), {"run": run}))
        for source, items in material.items():
            for page, start in enumerate(range(0, len(items), PAGE_ITEMS)):
                body = json.dumps({"items": items[start : start + PAGE_ITEMS]})
                connection.execute(sa.text(ADD), {"run": run, "name": f"items/{source}/{page}", "body": body})
        connection.execute(sa.text(f"DELETE {MATERIAL}"), {"run": run})
