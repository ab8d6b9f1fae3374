"""A paper's audit stores one text and a map of it, where it stored an excerpt for each result.

The paper itself was never stored, so its text is put together from the excerpts. Each proof keeps its words
and its line numbers, and so each of its jobs keeps its key.
"""

import json
import re
from itertools import count, takewhile
from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0013"
down_revision = "0012"

Json = dict[str, Any]

NEARLY_ALL = 0.98
MAX_WINDOW = 1_000_000
SHARE = "They and their proofs are {:.0%} of the text. The rest is read only as context."


def _run(sql: str, **values: object) -> sa.CursorResult[Any]:
    return op.get_bind().execute(sa.text(sql), values)


def _load(run: str, name: str) -> Json:
    sql = "SELECT body FROM run_documents WHERE run_id = :run AND name = :name"
    document: Json = json.loads(_run(sql, run=run, name=name).scalar() or "{}")
    return document


def _store(run: str, name: str, body: Json) -> None:
    sql = "UPDATE run_documents SET body = :body WHERE run_id = :run AND name = :name"
    _run(sql, body=json.dumps(body), run=run, name=name)


class _Text:
    def __init__(self) -> None:
        self.lines: list[str] = []
        self.origins: list[list[Any]] = []

    def add(self, text: str, origins: list[list[Any]]) -> list[list[int]]:
        """Adds a passage and a blank line, and returns the passage's lines."""
        first, new = len(self.lines) + 1, text.split("\n")
        self.lines += [*new, ""]
        self.origins += (origins[min(at, len(origins) - 1)] for at in range(len(new) + 1))
        return [[first, first + len(new) - 1]]


def _paper(nodes: list[Json], tasks: list[Json], layout: Json) -> tuple[Json, list[Json], _Text]:
    text, parts, briefs = _Text(), [], [task["brief"] for task in tasks]
    macros = [*dict.fromkeys(macro for brief in briefs for macro in brief["macros"])]
    for passage in dict.fromkeys((*macros, *(each for brief in briefs for each in brief["setting"]))):
        text.add(passage, [[layout["file"], 1]])
    keys = {node["label"]: f"@{number}" for number, node in enumerate(nodes, 1)}
    for node in nodes:
        entry = layout["entries"][node["label"]]
        place, part = (
            entry["place"],
            {"key": keys[node["label"]], "label": node["label"], "name": entry["name"]},
        )
        lines = [place["first"], *[place["last"]] * entry["statement"].count("\n")]
        origins = [[place["file"], line] for line in lines]
        if entry["statement"]:
            part |= {"statement": text.add(entry["statement"], origins), "marked": True}
        else:
            part["kind"] = "rest"
        if node["task"] is not None:
            part["text"] = part["proofs"] = text.add(tasks[node["task"]]["proof"], entry["origins"]["lines"])
        parts.append(part | {"uses": [keys[label] for label in node["uses"]], "support": node["support"]})
    outline = {
        "body": [1, len(text.lines)],
        "macros": {
            found[1]: macro for macro in macros if (found := re.search(r".(\\[a-zA-Z@]+|\\.)", macro))
        },
    }
    works = "\n".join(dict.fromkeys(work for brief in briefs for work in brief["works"]))
    caveat = next((brief["caveat"] for brief in briefs), "")
    return {"text": "\n".join(text.lines), "outline": outline, "works": works, "caveat": caveat}, parts, text


def _upgrade_lane(run: str, task: int, key: str, assignment: Json, carried: Json) -> None:
    """A lane that was not opened yet is opened now, or the jobs that it carries would be bought again."""
    brief = json.dumps({"task": {"key": key, "assignment": assignment}, "carried": carried})
    values = {"run": run, "new": assignment["lane"], "brief": brief}
    sql = "UPDATE lanes SET key = :new, brief = :brief WHERE run_id = :run AND key = :old"
    if not _run(sql, old=f"result-{task + 1}", **values).rowcount and carried:
        sql = "INSERT INTO lanes (run_id, key, is_open, stamp, brief) VALUES (:run, :new, TRUE, '', :brief)"
        _run(sql, **values)


def _upgrade_run(run: str, spec: Json) -> None:
    pages = takewhile(bool, (_load(run, f"items/tasks/{page}") for page in count()))
    tasks, layout = [task for page in pages for task in page["items"]], _load(run, "material")
    params = spec["params"]
    nodes = params.pop("results")
    paper, parts, text = _paper(nodes, tasks, layout)
    assignments, done = {}, set()
    for node, part in (
        (node, part) for node, part in zip(nodes, parts, strict=True) if node["task"] is not None
    ):
        task, reused = tasks[node["task"]], layout["entries"][node["label"]]["reused"]
        assignments[part["key"]] = own = {
            "lane": f"part-{node['task'] + 1}",
            "seats": task["seats"],
            "reused": reused,
        }
        if node["task"] not in done:
            _upgrade_lane(run, node["task"], part["key"], own, task["carried"])
            done.add(node["task"])
    seats = (seat for seats in params["cast"]["parts"].values() for seat in seats)
    window = min(MAX_WINDOW, *(2 * (seat["context"] - seat["max_tokens"]) for seat in seats))
    params |= {
        "paper": paper,
        "window": window,
        "parts": parts,
        "assignments": assignments,
        "last_key": len(parts),
    }
    _store(run, "spec", spec)
    share = layout["share"]
    material = {
        "origins": {"file": layout["file"], "lines": text.origins},
        "warnings": layout["warnings"],
        "earlier": layout["earlier"],
        "scope": [SHARE.format(share)] if share is not None and share <= NEARLY_ALL else [],
    }
    _store(run, "material", material)


def upgrade() -> None:
    for run in _run("SELECT id FROM runs WHERE kind = 'audit'").scalars().all():
        if "results" in (spec := _load(run, "spec")).get("params", {}):
            _upgrade_run(run, spec)
