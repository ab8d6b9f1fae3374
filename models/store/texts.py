"""Stores a run's long texts once, however many of its prompts hold them. A list holds its members' texts.

A long JSON object is cut into pieces, and stored as the array of their hashes. The cuts depend only on the
lines at them, so a reference or a proof gives the same pieces wherever it stands in a prompt.
"""

import hashlib
import json
import zlib
from collections.abc import Iterator

from models.frozen import Json
from models.store.database import Tx
from models.store.lists import ROOT_OF_RUN

PIECE = 4096  # Characters in an average piece.
LONG = 4 * PIECE  # Nothing shorter is cut, and a piece ends once it is this long.
_NEWLINE = "\\n"  # As JSON writes it.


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


def pack(tx: Tx, run_id: str, value: Json) -> str:
    """What to store for `value`."""
    text = json.dumps(value)
    if len(text) < LONG:
        return text
    pieces = [(hashlib.blake2b(piece.encode(), digest_size=16).hexdigest(), piece) for piece in _pieces(text)]
    hashes = [name for name, _ in pieces]
    known = set(
        tx.column(
            f"SELECT hash FROM texts WHERE run_id = {ROOT_OF_RUN} AND hash IN :all", run=run_id, all=hashes
        )
    )
    tx.each(
        f"INSERT INTO texts (run_id, hash, body) VALUES ({ROOT_OF_RUN}, :hash, :body)",
        [
            {"run": run_id, "hash": name, "body": body}
            for name, body in dict(pieces).items()
            if name not in known
        ],
    )
    return json.dumps(hashes)


def unpack(tx: Tx, run_id: str, stored: str) -> Json:
    value: Json | list[str] = json.loads(stored)
    if isinstance(value, dict):
        return value
    sql = f"SELECT hash, body FROM texts WHERE run_id = {ROOT_OF_RUN} AND hash IN :all"
    bodies = dict(tx.rows(tuple[str, str], sql, run=run_id, all=value))
    whole: Json = json.loads(_NEWLINE.join(bodies[name] for name in value))
    return whole
