"""Sweeps no longer record a vote format: a resume regrades formulas that another grader read.

A running sweep whose votes are in the first format is paused, so that it goes on only through a resume.
"""

import json
import time

import sqlalchemy as sa
from alembic import op

revision = "0011"
down_revision = "0010"

LAST_FORMAT = 2
SPECS = """
SELECT runs.id, body FROM runs JOIN run_documents ON run_id = runs.id AND name = 'spec'
WHERE kind = 'sweep'"""
SET_SPEC = "UPDATE run_documents SET body = :body WHERE run_id = :run AND name = 'spec'"
UNQUEUE = "UPDATE jobs SET state = 'waiting', worker = NULL WHERE state = 'queued' AND run_id = :run"
PAUSE = """
UPDATE runs SET state = 'paused', reason = 'proofmill was upgraded while it ran.', stopped_at = :now
WHERE id = :run AND state = 'running'"""
FLAG = "newer_grader"
PAGE_ROWS = 500


def _drop_flags(connection: sa.Connection, run: str, table: str, column: str) -> None:
    """Removes the flag that marked each sample which was graded in a later format than its sweep's."""
    page = f"""SELECT id, {column} FROM {table}
               WHERE run_id = :run AND id > :after AND {column} LIKE :flag ORDER BY id LIMIT {PAGE_ROWS}"""
    wanted = {"run": run, "after": 0, "flag": f"%{FLAG}%"}
    while rows := connection.execute(sa.text(page), wanted).all():
        changed = []
        for row, text in rows:
            body = json.loads(text)
            pools = body.get("pools", {}).values()
            for sample in (body.get("value", {}), *(sample for pool in pools for sample in pool)):
                sample.pop(FLAG, None)
            changed.append({"id": row, "body": json.dumps(body)})
        connection.execute(sa.text(f"UPDATE {table} SET {column} = :body WHERE id = :id"), changed)
        wanted["after"] = rows[-1][0]


def upgrade() -> None:
    connection = op.get_bind()
    for run, body in connection.execute(sa.text(SPECS)).all():
        spec = json.loads(body)
        graders = [sweep["grader"] for sweep in spec["params"].get("sweeps", ())]
        formats = [(grader["answers"], grader.pop("votes", 1)) for grader in graders]
        connection.execute(sa.text(SET_SPEC), {"run": run, "body": json.dumps(spec)})
        if any(answers == "latex" and number != LAST_FORMAT for answers, number in formats):
            _drop_flags(connection, run, "jobs", "ending")
            _drop_flags(connection, run, "lanes", "result")
            connection.execute(sa.text(UNQUEUE), {"run": run})
            connection.execute(sa.text(PAUSE), {"run": run, "now": time.time()})
