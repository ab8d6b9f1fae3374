"""The cells that hold more than a text: a conversation, several keys, a list of choices."""

import re
from string import ascii_uppercase
from typing import Any

from models.exchange import Message
from producer.inputs.records import FileRow
from producer.inputs.rows import unpacked

_ROLES = {"developer": "system", "human": "user", "gpt": "assistant", "model": "assistant"}
_SPELLED_TURNS = re.compile(r"""\[\s*\{\s*['"](?:role|content|from)['"]""")
_SPELLED_TEXTS = re.compile(r"""\[\s*['"]""")  # Not [0, 1], which is an interval.
_IN_DOLLARS = re.compile(r"\$+([^$]+)\$+")


def turn_of(record: FileRow, turn: Any) -> Message:
    fields = turn if isinstance(turn, dict) else {}
    role = str(fields.get("role") or fields.get("from")).strip().lower()
    content = fields.get("content") or fields.get("value")
    if isinstance(content, list) and all(isinstance(part, dict) and part.get("text") for part in content):
        content = "\n".join(str(part["text"]) for part in content)
    if isinstance(content, int):
        content = str(content)
    role = _ROLES.get(role, role)
    if role not in ("system", "user", "assistant") or not isinstance(content, str):
        raise record.fault(
            "a message needs a role (system, user or assistant), and text alone as its content."
        )
    return Message.model_validate({"role": role, "content": content.strip()})


def question_in(record: FileRow, column: str) -> tuple[str, tuple[Message, ...]]:
    """The question, and the turns that come before it."""
    cell = record.value(column)
    if isinstance(cell, str) and (text := cell.strip()) and text[0] != "[":
        return text, ()
    if isinstance(cell, str) and _SPELLED_TURNS.match(cell):
        cell = unpacked(cell)
    if not isinstance(cell, list) or not cell:
        return record.need(column), ()
    *before, last = (turn_of(record, turn) for turn in cell)
    if last.role != "user" or not last.content:
        raise record.fault(
            f"the messages in {column} must end with the user's question. Remove what follows."
        )
    return last.content, tuple(turn for turn in before if turn.content)


def _texts(entries: list[Any]) -> tuple[str, ...] | None:
    plain = all(isinstance(entry, str | int | float) for entry in entries)
    return tuple(str(entry).strip() for entry in entries) if plain else None


def keys_in(record: FileRow, column: str) -> tuple[str, ...]:
    """Every accepted key, as written."""
    cell = record.value(column)
    if isinstance(cell, str) and (text := cell.strip()) and text[0] != "[":
        return (text,)
    if record.separator and isinstance(cell, str) and _SPELLED_TEXTS.match(cell):
        cell = unpacked(cell)
    if isinstance(cell, dict):
        raise record.fault(f"{column} holds an object. Name its field, as in --columns answer={column}.NAME")
    if not isinstance(cell, list):
        return (record.need(column),)
    if (keys := _texts(cell)) is None:
        raise record.fault(f"{column} holds more than a list of texts. Name a field with --columns.")
    if not any(keys):
        raise record.lacks(column)
    return tuple(found[1] if (found := _IN_DOLLARS.fullmatch(key)) else key for key in keys if key)


def choices_in(record: FileRow, cell: Any) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """The texts of the choices, and the labels that the file gives them, if any."""
    if isinstance(cell := unpacked(cell), str):
        if _SPELLED_TEXTS.match(cell):
            raise record.fault("the list of choices is cut off or misquoted. Close its quotes and brackets.")
        cell = cell.split("|")
    labels: Any = []
    if isinstance(cell, dict) and "text" in cell:
        cell, labels = cell["text"], cell.get("label")
    elif isinstance(cell, dict):  # By label. Parquet fills in the labels that only other rows have.
        labels = [label for label, text in cell.items() if text is not None]
        cell = [cell[label] for label in labels]
    elif isinstance(cell, list) and all(isinstance(entry, dict) for entry in cell):
        cell, labels = ([entry.get(name) for entry in cell] for name in ("text", "label"))
    texts = _texts(cell) if isinstance(cell, list) else None
    if texts is None or not 2 <= len(texts) <= len(ascii_uppercase):
        raise record.fault("give 2 to 26 choices, as a JSON list of texts or with | between them.")
    named = _texts(labels) if isinstance(labels, list) and len(labels) == len(texts) else None
    return texts, named or ()
