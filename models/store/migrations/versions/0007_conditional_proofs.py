"""Verdicts that rest on an outside result which nobody confirmed become conditional.

A search that was called proved or disproved becomes unresolved, and a passed audit of one proof inconclusive.
"""

import json
from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0007"
down_revision = "0006"

SEARCHES = """
SELECT runs.id, body FROM runs JOIN run_documents ON run_id = runs.id AND name = 'result'
WHERE kind = 'search' AND outcome IN ('proved', 'disproved')"""
AUDITS = """
SELECT runs.id, result FROM runs JOIN lanes ON run_id = runs.id AND key = 'panel'
WHERE kind = 'audit' AND outcome = 'passed' AND result IS NOT NULL"""
SET_OUTCOME = "UPDATE runs SET outcome = :outcome, reason = :reason WHERE id = :run"
SET_RESULT = "UPDATE run_documents SET body = :body WHERE run_id = :run AND name = 'result'"
REASON = "a text passed, given results that nobody could confirm"


def _conditional(result: dict[str, Any], unverified: list[dict[str, Any]]) -> dict[str, Any]:
    names = "; ".join(each["name"] for each in unverified)
    given = f"{result['outcome'].capitalize()}, given these results: {names}."
    return result | {
        "outcome": "unresolved",
        "conditional": unverified,
        "evidence": [],
        "evidence_statement": [given, *result["evidence_statement"]],
    }


def upgrade() -> None:
    connection = op.get_bind()
    for run, body in connection.execute(sa.text(SEARCHES)).all():
        result = json.loads(body)
        if unverified := [one for one in result.get("outside_results", ()) if one["source"] == "unverified"]:
            connection.execute(sa.text(SET_OUTCOME), {"run": run, "outcome": "unresolved", "reason": REASON})
            body = json.dumps(_conditional(result, unverified))
            connection.execute(sa.text(SET_RESULT), {"run": run, "body": body})
    for run, panel in connection.execute(sa.text(AUDITS)).all():
        if any(audit.get("doubted") for audit in json.loads(panel)["audits"]):
            connection.execute(sa.text(SET_OUTCOME), {"run": run, "outcome": "inconclusive", "reason": None})
