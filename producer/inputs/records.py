"""Rows of the JSONL and CSV files that users bring, each with the line it starts on."""

import csv
import io
import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice
from pathlib import Path

from models.errors import UserError
from models.frozen import Json
from models.textfile import read_text

MAX_BYTES = 50_000_000  # Ample for 100,000 problems, and still quick to parse.
SEPARATORS = ",;\t|"
HEADER_SEARCH_LINES = 30  # Room for a title and notes above the header.

Column = Sequence[str]  # The names that one column may go by, best first.


@lru_cache(maxsize=256)  # Every row repeats the same few.
def column_key(name: str) -> str:
    """`Final Answer`, `final-answer` and `final_answer` are one column."""
    return "_".join(name.casefold().replace("-", " ").split())


@dataclass(frozen=True)
class FileRow:
    source: str
    line: int
    fields: Json  # By `column_key`. A JSON number with a fraction stays text, so that it stays exact.
    separator: str | None = None  # None in JSONL.

    def fault(self, message: str) -> UserError:
        return UserError(f"{self.source}, line {self.line}: {message}")

    def get(self, *names: str) -> str:
        """The first of these columns that is filled in, as text; empty if none is."""
        for name in names:
            value = self.fields.get(column_key(name))
            if isinstance(value, dict | list):
                raise self.fault(f"{name} holds a list or an object. Give one text or number.")
            if value is not None and (text := str(value).strip()):
                return text
        return ""

    def need(self, *names: str) -> str:
        if text := self.get(*names):
            return text
        found = ", ".join(name for name, value in self.fields.items() if value not in (None, ""))
        raise self.fault(f"{names[0]!r} is missing or empty; the row has: {found}. Mend or remove the row.")


def _jsonl(text: str, source: str) -> Iterator[FileRow]:
    for number, line in enumerate(text.split("\n"), 1):
        if not line.strip():
            continue
        fault = FileRow(source, number, {}).fault
        try:
            row = json.loads(line, parse_float=str)
            json.dumps(row, ensure_ascii=False).encode()  # Half a surrogate pair cannot be sent or stored.
        except (ValueError, RecursionError) as error:
            reason = getattr(error, "msg", "too deep, too long, or a broken character")
            raise fault(f"not valid JSON ({reason}). Write one object on each line.") from None
        if not isinstance(row, dict):
            raise fault("not a JSON object. Write one object on each line.")
        yield FileRow(source, number, {column_key(name): value for name, value in row.items()})


def _header(text: str, source: str, columns: Sequence[Column]) -> tuple[int, str]:
    """How many lines stand above the header, and its separator."""

    def lacking(names: list[str]) -> list[Column]:
        return [column for column in columns if not {*map(column_key, column)} & {*names}]

    guesses = [
        (above, separator, [column_key(cell) for cell in next(csv.reader([line], delimiter=separator))])
        for above, line in enumerate(islice(io.StringIO(text), HEADER_SEARCH_LINES))
        for separator in SEPARATORS
    ]
    above, separator, names = min(guesses, key=lambda guess: (len(lacking(guess[2])), len(guess[2]) < 2))
    if missing := lacking(names):
        raise FileRow(source, above + 1, {}).fault(
            f"no column is named {' or '.join(missing[0])}; found: {', '.join(names)[:200]}. "
            "Add that column, or rename one."
        )
    return above, separator


def _csv(text: str, source: str, columns: Sequence[Column]) -> Iterator[FileRow]:
    csv.field_size_limit(MAX_BYTES)
    above, separator = _header(text, source, columns)
    lines = islice(io.StringIO(text), above, None)
    rows = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    line = above + 1
    try:
        names = [column_key(cell) for cell in next(rows)]
        if len({*names} - {""}) < len(names) - names.count(""):
            raise csv.Error("two columns have the same name")
        line = above + rows.line_num + 1
        for cells in rows:
            if any(cell.strip() for cell in cells[len(names) :]):
                raise csv.Error(f"{len(cells)} cells under a header of {len(names)}")
            if any(map(str.strip, cells)) and [*map(column_key, cells)] != names:
                yield FileRow(source, line, dict(zip(names, cells, strict=False)), separator)
            line = above + rows.line_num + 1
    except csv.Error as error:
        raise FileRow(source, line, {}).fault(
            f"{error}. Check the names, and put quotes around a cell that holds {separator!r} or a line end."
        ) from None


def parse_records(text: str, source: str, columns: Sequence[Column]) -> list[FileRow]:
    """`columns` are those that a CSV header must have; they tell it from a title above it."""
    if not text.strip():
        raise UserError(f"{source} is empty. Fill it in, or name another file.")
    is_json = source.lower().endswith((".jsonl", ".json")) or re.match(r"\s*\{", text)
    records = list(_jsonl(text, source) if is_json else _csv(text, source, columns))
    if not records:
        raise UserError(f"{source} has no rows. Fill it in, or name another file.")
    return records


def read_records(path: Path, what: str, columns: Sequence[Column]) -> list[FileRow]:
    return parse_records(read_text(path, what, MAX_BYTES), str(path), columns)
