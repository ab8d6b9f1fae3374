"""Searches, audits, calibrations and fills as conversations store them.

Every reply, finding and ruling is kept under a key at which today's method finds it. A run's prompts no
longer fit, so they move to a document of their own, and the run goes on with the shipped ones.
"""

import hashlib
import json
import re
from collections.abc import Iterator
from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0009"
down_revision = "0008"

Json = dict[str, Any]

RUNS = "SELECT id, kind FROM runs WHERE kind IN ('search', 'audit', 'calibrate', 'fill')"
DROPPED = ("edition", "evasions", "settles_citations")
EXAMINED = re.compile(r"(?:hunt|audit)-([0-9a-f]{16})")
NOT_RECHECKED = "The text no longer made this claim word for word. No model was asked."


def _run(sql: str, **values: object) -> None:
    op.get_bind().execute(sa.text(sql), values)


def _rows(sql: str, **values: object) -> list[tuple[Any, ...]]:
    return list(map(tuple, op.get_bind().execute(sa.text(sql), values)))


def _fingerprint(text: str) -> str:
    return hashlib.sha256("".join(text.split()).encode(errors="replace")).hexdigest()[:16]


def _key(key: str) -> str:
    return re.sub(r"/check-[0-9a-f]{16}", "/check-run", re.sub(r"/mend$", "/reformat", key))


def _upgraded(value: Any) -> Any:
    if isinstance(value, list):
        return list(map(_upgraded, value))
    if not isinstance(value, dict):
        return value
    fields = {name: _upgraded(each) for name, each in value.items() if name not in DROPPED}
    if isinstance(carried := fields.get("carried"), dict):
        fields["carried"] = {_key(key): job for key, job in carried.items()}
    if "finding" in fields and fields.get("execution", {}).get("limit"):  # A limit rejects no certificate.
        fields["finding"] = "not-checked"
    return fields


def _params(kind: str, stored: Json) -> Json:
    params: Json = _upgraded(stored)
    lab, experiments = params.pop("lab", None), params.pop("experiments", 2)
    if kind == "search":
        params = {"direct": False, "repairs": 0, "lab": {"experiments": experiments}} | params
    if lean := params.get("lean"):
        params["lean"] = {name: each for name, each in lean.items() if name != "attempts" and each}
    if "library" in params:
        params["shelves"] = params.pop("library")
    return params | ({"lab": lab} if lab else {})


def _upgrade_documents(run: str, kind: str) -> Json:
    """Returns the settings that the run had."""
    before: Json = {}
    for name, body in _rows("SELECT name, body FROM run_documents WHERE run_id = :run", run=run):
        if name == "spec" and (before := (document := json.loads(body))["params"]):
            prompts = json.dumps(document["prompts"])
            _run(
                "INSERT INTO run_documents (run_id, name, body) VALUES (:run, 'earlier-prompts', :body)",
                run=run,
                body=prompts,
            )
            document |= {"prompts": {}, "params": _params(kind, before)}
            if kind != "fill":  # Every judge may now experiment.
                document["tools"] = list(dict.fromkeys(["python", *document.get("tools", ())]))
        elif name.startswith("items/tasks/"):
            document = _upgraded(json.loads(body))
        else:
            continue
        sql = "UPDATE run_documents SET body = :body WHERE run_id = :run AND name = :name"
        _run(sql, body=json.dumps(document), run=run, name=name)
    return before


def _upgrade_jobs(lane: int) -> str:
    """Returns the id of the first text that was examined in the lane, if any."""
    jobs = _rows("SELECT id, key, ending FROM jobs WHERE lane_id = :lane ORDER BY id", lane=lane)
    latest = {_key(key): job for job, key, _ in jobs}
    for job, key, ending in jobs:
        _run(
            "UPDATE jobs SET key = :key, ending = :ending WHERE id = :job",
            job=job,
            key=_key(key) if latest[_key(key)] == job else key,
            ending=ending and json.dumps(_upgraded(json.loads(ending))),
        )
    return next((found[1] for _, key, _ in jobs if (found := EXAMINED.match(key))), "")


def _upgrade_lanes(run: str) -> dict[str, Json]:
    """Returns the result of each closed lane, by key."""
    results = {}
    for lane, key, *texts in _rows("SELECT id, key, brief, result FROM lanes WHERE run_id = :run", run=run):
        brief, result = (text and _upgraded(json.loads(text)) for text in texts)
        # A reply may now be read into a slightly different text, against which the same findings stand.
        if (examined := _upgrade_jobs(lane)) and key.startswith("route/"):
            brief["examined_as"] = examined
        if result and key.startswith("recheck/"):
            result["text"] = _fingerprint(brief["candidate"]["text"])
        if result:
            results[key] = result
        sql = "UPDATE lanes SET brief = :brief, result = :result WHERE id = :lane"
        _run(sql, brief=json.dumps(brief), result=texts[1] and json.dumps(result), lane=lane)
    return results


def _rechecks(results: dict[str, Json]) -> Iterator[Json]:
    """How the first release let a text through its panel in spite of its route's earlier counterexamples."""
    examinations = [each["examination"] for each in results.values() if each.get("examination")]
    for text in (each["candidate"] for key, each in results.items() if key.startswith("panel/")):
        for examined in examinations:
            hunted = examined["written"]
            if hunted["route"] == text["route"] and hunted["round"] < text["round"] and examined["hunt"]:
                for attack in examined["hunt"]["certificates"]:
                    gap = {"text": attack["argument"], "ruling": "dismissed", "ruling_reason": NOT_RECHECKED}
                    yield {
                        "text": _fingerprint(text["text"]),
                        "certificate": _fingerprint(
                            attack["claim"] + attack["argument"] + attack["execution"]["code"]
                        ),
                        "gap": gap | {"ruled_by": "the rule of an earlier release"},
                    }


def upgrade() -> None:
    for run, kind in _rows(RUNS):
        before, results = _upgrade_documents(run, kind), _upgrade_lanes(run)
        for number, recheck in enumerate(
            _rechecks(results) if kind == "search" and not before.get("lab") else ()
        ):
            _run(
                """INSERT INTO lanes (run_id, key, is_open, stamp, brief, result)
                   VALUES (:run, :key, FALSE, '', '{}', :result)""",
                run=run,
                key=f"recheck/upgrade/{number}",
                result=json.dumps(recheck),
            )
