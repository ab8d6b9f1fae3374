"""Stores a run's long texts once, however many of its prompts hold them. A list holds its members' texts.

A JSON object is stored in one of three forms:

- A short one as it is.
- A long one as the array of the hashes of its pieces. The cuts depend only on the lines at them, so a
  reference or a proof gives the same pieces wherever it stands in a prompt.
- A call of several turns as a pair: the call without its messages, and a tree of the messages' hashes.
  Each message, and the call, is in one of the first two forms. The next turn adds only its own messages.
"""

import hashlib
import json
import zlib
from collections.abc import Iterator
from typing import Any

from models.frozen import Json
from models.store.database import Tx
from models.store.lists import ROOT_OF_RUN

PIECE = 4096  # Characters in an average piece. No shorter call is stored by its turns.
LONG = 4 * PIECE  # Nothing shorter is cut, and a piece ends once it is this long.
GROUP = 8  # Hashes in a node of the tree. A call itself lists fewer than this of each level.
_NEWLINE = "\\n"  # As JSON writes it.

_Rows = dict[str, str]  # Bodies by their hashes.


def _pieces(text: str) -> Iterator[str]:
    lines: list[str] = []
    size = 0
    for line in text.split(_NEWLINE):
        if lines and (size >= LONG or zlib.crc32(line.encode()) % PIECE < len(line)):
            yield _NEWLINE.join(lines)
            lines, size = [], 0
        lines.append(line)
        size += len(line) + len(_NEWLINE)
    yield _NEWLINE.join(lines)


def _add(rows: _Rows, body: str) -> str:
    name = hashlib.blake2b(body.encode(), digest_size=16).hexdigest()
    rows[name] = body
    return name


def _cut(rows: _Rows, value: Json) -> str:
    """The value in the first or the second form."""
    text = json.dumps(value)
    return text if len(text) < LONG else json.dumps([_add(rows, piece) for piece in _pieces(text)])


def _tree(rows: _Rows, names: list[str]) -> list[list[str]]:
    """The hashes that are in no node, for each level from the top down.

    Only a full group becomes a node, so a list that grows at its end keeps all the nodes that it has.
    """
    grouped = len(names) - len(names) % GROUP
    nodes = [_add(rows, json.dumps(names[start : start + GROUP])) for start in range(0, grouped, GROUP)]
    return [*(_tree(rows, nodes) if nodes else []), names[grouped:]]


def _with_messages(call: Json, messages: list[Json]) -> Json:
    return call | {"request": call["request"] | {"messages": messages}}


def _packed(rows: _Rows, value: Json) -> str:
    messages = value.get("request", {}).get("messages", ())
    if len(messages) < 3 or sum(len(message["content"]) for message in messages) < PIECE:
        return _cut(rows, value)
    tree = _tree(rows, [_add(rows, _cut(rows, message)) for message in messages])
    return f"[{_cut(rows, _with_messages(value, []))}, {json.dumps(tree)}]"


def pack(tx: Tx, run_id: str, value: Json) -> str:
    """What to store for `value`."""
    rows: _Rows = {}
    stored = _packed(rows, value)
    if rows:
        sql = f"SELECT hash FROM texts WHERE run_id = {ROOT_OF_RUN} AND hash IN :all"
        known = set(tx.column(sql, run=run_id, all=list(rows)))
        tx.each(
            f"INSERT INTO texts (run_id, hash, body) VALUES ({ROOT_OF_RUN}, :hash, :body)",
            [{"run": run_id, "hash": name, "body": body} for name, body in rows.items() if name not in known],
        )
    return stored


def _bodies(tx: Tx, run_id: str, names: list[str]) -> list[str]:
    if not names:
        return []
    sql = f"SELECT hash, body FROM texts WHERE run_id = {ROOT_OF_RUN} AND hash IN :all"
    bodies = dict(tx.rows(tuple[str, str], sql, run=run_id, all=names))
    return [bodies[name] for name in names]


def _unpacked(tx: Tx, run_id: str, value: Json | list[Any]) -> Json:
    if isinstance(value, dict):
        return value
    if isinstance(value[0], str):
        whole: Json = json.loads(_NEWLINE.join(_bodies(tx, run_id, value)))
        return whole
    call, tree = value
    names: list[str] = []
    for level in tree:
        names = [name for node in _bodies(tx, run_id, names) for name in json.loads(node)] + level
    messages = json.loads(f"[{','.join(_bodies(tx, run_id, names))}]")  # Quicker than one by one.
    return _with_messages(_unpacked(tx, run_id, call), [_unpacked(tx, run_id, each) for each in messages])


def unpack(tx: Tx, run_id: str, stored: str) -> Json:
    return _unpacked(tx, run_id, json.loads(stored))
