"""Background responses that waited without a submission get one.

Until schema 0005, a response's id stood only in its ledger row, and whoever claimed the job polled it.
"""

import hashlib
import json

import sqlalchemy as sa
from alembic import op

revision = "0010"
down_revision = "0009"

UNCOLLECTED = """
SELECT calls.job_id, calls.attempt, calls.run_id, calls.model AS alias, handle, delivery, started_at
FROM calls JOIN jobs ON jobs.id = calls.job_id AND jobs.paid_attempt = calls.attempt
    JOIN runs ON runs.id = calls.run_id
WHERE handle IS NOT NULL AND submission IS NULL AND finish IS NULL AND calls.state IN ('open', 'unsettled')
    AND deleted_at IS NULL"""
SPEC = "SELECT body FROM run_documents WHERE run_id = :run AND name = 'spec'"
STEPS = (
    # A submission is collected with its own copy of the model, which a resume cannot change.
    """INSERT INTO run_documents (run_id, name, body) VALUES (:run_id, :document, :model)
       ON CONFLICT (run_id, name) DO NOTHING""",
    # It has no worker, so any with the key takes it over.
    """INSERT INTO submissions (id, run_id, channel, gate, model, delivery, stage, size, since, due_at,
                                handle, failures, last_try)
       VALUES (:id, :run_id, :alias, :gate, :document, :delivery, 'sent', 1, :started_at, 0,
               :handle, 0, FALSE)""",
    "UPDATE calls SET submission = :id WHERE job_id = :job_id AND attempt = :attempt",
    # A cancelled or failed job stays so. Its call is still booked, and `retry` can read the reply.
    """UPDATE jobs SET state = 'submitted', worker = NULL, error = NULL
       WHERE id = :job_id AND state IN ('waiting', 'queued', 'running')""",
)


def upgrade() -> None:
    connection = op.get_bind()
    calls = connection.execute(sa.text(UNCOLLECTED)).mappings().all()
    models = {
        run: json.loads(connection.scalar(sa.text(SPEC), {"run": run}))["models"]
        for run in {call["run_id"] for call in calls}
    }
    for call in calls:
        model = models[call["run_id"]][call["alias"]]
        body = json.dumps(model)
        values = dict(call) | {
            "id": f"{call['job_id']}-{call['attempt']}",
            "model": body,
            "document": f"models/{hashlib.sha256(body.encode()).hexdigest()[:16]}",
            "gate": f"{model['base_url'] or model['base_url_env']} {model['name']}",
        }
        for step in STEPS:
            connection.execute(sa.text(step), values)
