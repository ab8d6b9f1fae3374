"""A fill has several files, and the Lean prover is a conversation.

Proofs and verdicts stay. The earlier prover's replies are shown to the conversation that takes a hole over,
and its jobs that nothing has paid for are withdrawn. A run that was at work on some is paused.
"""

import json
import re
import time
from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0016"
down_revision = "0015"

Json = dict[str, Any]

SPECS = """
SELECT runs.id, kind, body FROM runs JOIN run_documents ON run_id = runs.id AND name = 'spec'
WHERE kind IN ('fill', 'search')"""
WITHDRAW = """
UPDATE jobs SET state = 'cancelled', worker = NULL, ending = NULL
WHERE run_id = :run AND state NOT IN ('done', 'cancelled') AND paid_attempt IS NULL AND key LIKE 'lean/%'
  AND (:fill OR key LIKE 'lean/goal-%' OR key LIKE 'lean/trials-%' OR key LIKE 'lean/survey-%')"""
PAUSE = """
UPDATE runs SET state = 'paused', reason = 'proofmill was upgraded while it ran.', stopped_at = :now
WHERE id = :run AND state = 'running'"""
UNQUEUE = "UPDATE jobs SET state = 'waiting', worker = NULL WHERE state = 'queued' AND run_id = :run"
REPLIES = 130  # The most that a hole had by default.


def _run(sql: str, **values: object) -> sa.CursorResult[Any]:
    return op.get_bind().execute(sa.text(sql), values)


def _rows(sql: str, **values: object) -> list[tuple[Any, ...]]:
    return list(map(tuple, _run(sql, **values)))


def _prover(stored: Json) -> Json:
    return {"attempts": REPLIES} | {name: stored[name] for name in ("depth", "split_first") if name in stored}


def _note_open_lemmas(holes: list[Json], gated: Json) -> None:
    """The oldest proofs do not say which open lemma they use, but the gate's verdict does."""
    flaws = {each["line"]: each["flaw"] or "" for each in gated["verdict"]["declarations"]}
    for hole in holes:
        used = re.findall("rests on `sorry` in `(.+?)`", flaws.get(hole["command_line"], ""))
        gated["kept"].get(str(hole["number"]), {}).setdefault("rests_on", used)


def _lane(kind: str, brief: Json, result: Json | None) -> tuple[Json, Json | None]:
    proofs = brief.get("proofs", {})
    if result and kind == "gate" and "refused" in result:
        _note_open_lemmas(brief.get("holes", []), result)
        result["refused"] = {
            at: {"proof": proofs[at], "reason": why} for at, why in result["refused"].items()
        }
    if result:
        result.pop("disputed", None)
    return {"proofs": proofs} if kind == "gate" else {}, result


def _fold_second_tries(run: str, lanes: dict[str, tuple[int, Json | None]]) -> None:
    """A hole that was tried again without an open lemma had a second lane, whose jobs now join the first."""
    for key in [key for key in lanes if key.startswith("unaided/")]:
        (lane, result), own = lanes.pop(key), key.replace("unaided", "hole")
        if own not in lanes:
            _run("UPDATE lanes SET key = :key WHERE id = :lane", key=own, lane=lane)
            lanes[own] = lane, result
            continue
        first, earlier = lanes[own]
        _run(
            "UPDATE jobs SET lane_id = :first, key = key || '/unaided' WHERE lane_id = :lane",
            first=first,
            lane=lane,
        )
        _run("DELETE FROM lanes WHERE id = :lane", lane=lane)
        lanes[own] = (
            first,
            result | {"proof": result.get("proof") or (earlier or {}).get("proof")} if result else earlier,
        )


def _fill(run: str, params: Json) -> Json:
    lanes, survey = {}, params.pop("survey", None)
    for lane, key, *texts in _rows("SELECT id, key, brief, result FROM lanes WHERE run_id = :run", run=run):
        brief, result = _lane(key.partition("/")[0], *(text and json.loads(text) for text in texts))
        _run("UPDATE lanes SET brief = :brief WHERE id = :lane", brief=json.dumps(brief), lane=lane)
        if key == "survey" and result and "failure" not in result:
            survey, result = result, {"files": {params["name"]: result}}
        lanes[key] = lane, result
    _fold_second_tries(run, lanes)
    for lane, result in lanes.values():
        _run(
            "UPDATE lanes SET result = :result WHERE id = :lane",
            result=result and json.dumps(result),
            lane=lane,
        )
    files = [{"name": params["name"], "raw": params.pop("raw")}]
    surveys = survey and {params["name"]: survey}
    return params | {"files": files, "surveys": surveys, "prover": _prover(params.get("prover", {}))}


def upgrade() -> None:
    for run, kind, body in _rows(SPECS):
        spec = json.loads(body)
        if kind == "fill" and spec["params"]:  # A deleted run has none.
            spec["params"] = _fill(run, spec["params"])
        elif lean := spec["params"].get("lean"):
            lean["prover"] = _prover(lean.get("prover", {}))
        else:
            continue
        _run(
            "UPDATE run_documents SET body = :body WHERE run_id = :run AND name = 'spec'",
            body=json.dumps(spec),
            run=run,
        )
        if _run(WITHDRAW, run=run, fill=kind == "fill").rowcount:
            _run(UNQUEUE, run=run)
            _run(PAUSE, run=run, now=time.time())
