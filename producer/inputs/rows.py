"""One row of a file that a user brought, which knows where it stood."""

import ast
import json
import re
import warnings
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from models.errors import UserError
from models.frozen import Json

MAX_LITERAL = 100_000  # Characters of a cell that is read as Python, whose parser is costly.
JSON = json.JSONDecoder(parse_float=str, parse_constant=lambda name: None)  # Fractions stay exact, as text.

_QUOTED = r"'(?>(?:[^'\\]++|\\.)*)'" r'|"(?>(?:[^"\\]++|\\.)*)"'
_ARRAY = re.compile(rf"(?P<text>{_QUOTED})(?P<gap>\s+(?=['\"]))?|array\(|,\s*dtype=[\w'<]+\)")


@lru_cache(maxsize=1024)  # Every row repeats the same few.
def column_key(name: str) -> str:
    """A column's name in normal form, so that `Final Answer` and `final-answer` are both `final_answer`."""
    return "_".join(name.casefold().replace("-", " ").split())


def _literal(cell: str) -> Any:
    """A cell read as Python, once it has the commas that NumPy leaves out between texts."""
    listed = _ARRAY.sub(lambda part: (part["text"] or "") + ("," if part["gap"] else ""), cell)
    with warnings.catch_warnings(action="ignore"):  # Of backslashes in LaTeX.
        return ast.literal_eval(listed)


def unpacked(value: Any) -> Any:
    """The list or object that a cell spells, as JSON or as pandas writes it; else the value itself."""
    if isinstance(value, str) and (cell := value.strip())[:1] + cell[-1:] in ("[]", "{}"):
        with suppress(ValueError, RecursionError):
            return JSON.decode(cell)
        with suppress(ValueError, TypeError, SyntaxError, RecursionError, MemoryError):
            if len(cell) <= MAX_LITERAL and isinstance(found := _literal(cell), list | dict):
                json.dumps(found, ensure_ascii=False).encode()  # Only what could be stored.
                return found
    return value


def _part(value: Any, step: str) -> Any:
    """A field of an object, an entry of a list by its number, or a field of each entry."""
    if isinstance(value, dict):
        return next((part for name, part in value.items() if column_key(str(name)) == step), None)
    if not isinstance(value, list):
        return None
    if step.isdecimal():
        return value[int(step)] if len(step) < 10 and int(step) < len(value) else None
    parts = [_part(entry, step) if isinstance(entry, dict) else None for entry in value]
    return parts if any(part is not None for part in parts) else None


@dataclass(slots=True)  # Not frozen, which would take several times as long to make.
class FileRow:
    source: str
    line: int
    fields: Json  # By `column_key`. A JSON number with a fraction stays text, so that it stays exact.
    separator: str | None = None  # None except in CSV.
    unit: str = "line"  # What `line` counts: "row" where rows do not have lines of their own.

    def fault(self, message: str) -> UserError:
        return UserError(f"{self.source}, {self.unit} {self.line}: {message}")

    def value(self, name: str) -> Any:
        """What a column holds, or None. A dotted name such as `answers.text` reaches inside a column."""
        if name in self.fields:
            return self.fields[name]
        if (key := column_key(name)) in self.fields or "." not in key:
            return self.fields.get(key)
        found: Any = self.fields
        for step in key.split("."):
            found = _part(unpacked(found), step)
        return found

    def listed(self, name: str) -> list[Any] | None:
        """The list that a column holds or spells, if it does."""
        found = unpacked(self.value(name))
        return found if isinstance(found, list) else None

    def get(self, *names: str) -> str:
        """The first of these columns that is filled in, as text; empty if none is."""
        for name in names:
            value = self.value(name)
            if isinstance(value, (dict, list)):
                raise self.fault(f"{name} holds a list or an object. Give one text or number.")
            if value is not None and (text := str(value).strip()):
                return text
        return ""

    def need(self, *names: str) -> str:
        if text := self.get(*names):
            return text
        raise self.lacks(names[0])

    def lacks(self, name: str) -> UserError:
        found = ", ".join(name for name, value in self.fields.items() if value not in (None, ""))
        return self.fault(
            f"{name!r} is missing or empty; the row has: {found}. Fill it in, or remove the row."
        )


def row_of(source: str, line: int, fields: Json, unit: str = "line") -> FileRow:
    return FileRow(source, line, {column_key(name): value for name, value in fields.items()}, None, unit)
