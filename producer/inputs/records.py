"""Rows of the files that users bring: JSONL, JSON, CSV and Parquet, each gzipped or not."""

import csv
import gzip
import hashlib
import io
import json
import os
import re
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain, islice
from pathlib import Path
from typing import Any

from models.errors import UserError
from models.textfile import read_past
from producer.inputs import parquet
from producer.inputs.rows import JSON, FileRow, column_key, row_of
from producer.inputs.streams import MAX_LINE, text_lines, too_large, unzipped

__all__ = ["FENCE", "FileRow", "column_key", "file_hash", "parse_object", "parse_records", "read_records"]
__all__ += ["records_in", "stream_records", "unwrapped"]

MAX_BYTES = 50_000_000  # Unless the caller names another limit.
SEPARATORS = ",;\t|"
HEADER_SEARCH_LINES = 30  # Room for a title and notes above the header.

Column = Sequence[str]  # The names that one column may go by, best first.

_HALF_A_PAIR = re.compile(r"\\u[dD][89a-fA-F]")
FENCE = re.compile(r"\s*```\w*\s*")  # A line of Markdown around a table that was copied from a chat.
_DOCUMENT = re.compile(r"\s*(?:\[\s*[{\]]|\{\s*?\n)")  # An array of objects, or an object over many lines.


def _decoded(text: str, source: str, line: int) -> Any:
    try:
        value = JSON.decode(text)
        if _HALF_A_PAIR.search(text):  # Half a surrogate pair cannot be sent or stored.
            json.dumps(value, ensure_ascii=False).encode()
    except (ValueError, RecursionError) as error:
        reason = getattr(error, "msg", "too deep, too long, or a broken character")
        line += min(getattr(error, "lineno", 1) - 1, text.rstrip().count("\n"))
        raise FileRow(source, line, {}).fault(
            f"not valid JSON ({reason}). Write one object on each line, or one array of objects."
        ) from None
    return value


def _objects(values: Iterable[tuple[int, Any]], source: str, unit: str) -> Iterator[FileRow]:
    for number, value in values:
        if not isinstance(value, dict):
            raise FileRow(source, number, {}, None, unit).fault("not a JSON object. Make each row one.")
        yield row_of(source, number, value, unit)


def parse_object(text: str, source: str) -> FileRow:
    return next(_objects([(1, _decoded(text, source, 1))], source, "line"))


def _jsonl(lines: Iterable[str], source: str) -> Iterator[FileRow]:
    filled = (
        (at, line) for at, line in enumerate(lines, 1) if not line.isspace() and not FENCE.fullmatch(line)
    )
    values = ((at, _decoded(line, source, at)) for at, line in filled)
    return _objects(values, source, "line")


def _document(lines: Iterable[str], source: str) -> Iterator[FileRow]:
    text = io.StringIO()
    for line in lines:
        if text.write(line) and text.tell() > MAX_LINE:
            raise UserError(
                f"{source} is one JSON value of over {MAX_LINE:,} characters. Save it as JSONL, or convert "
                "a log of Inspect AI to .eval."
            )
    value = _decoded(text.getvalue(), source, 1)
    return _objects(enumerate(value if isinstance(value, list) else [value], 1), source, "row")


def unwrapped(rows: Iterator[FileRow], columns: Sequence[Column]) -> Iterator[FileRow]:
    """The rows, or those that a file of one object keeps in a field, as in `{"examples": [...]}`."""
    head = list(islice(rows, 2))
    if len(head) == 1 and columns and all(head[0].value(name) is None for name in columns[0]):
        values = head[0].fields.values()
        tables = [part for part in values if isinstance(part, list) and part and isinstance(part[0], dict)]
        if len(tables) == 1:
            return _objects(enumerate(tables[0], 1), head[0].source, "row")
    return chain(head, rows)


def _header(head: Sequence[str], source: str, columns: Sequence[Column]) -> tuple[int, str]:
    """How many lines stand above the header, and its separator."""

    def lacking(names: list[str]) -> list[Column]:
        found = {*names}
        return [
            column
            for column in columns
            if not any({column_key(name), column_key(name.partition(".")[0])} & found for name in column)
        ]

    guesses = [
        (above, separator, [column_key(cell) for cell in next(csv.reader([line], delimiter=separator))])
        for above, line in enumerate(head)
        for separator in SEPARATORS
    ]
    above, separator, names = min(guesses, key=lambda guess: (len(lacking(guess[2])), len(guess[2]) < 2))
    if missing := lacking(names):
        raise FileRow(source, above + 1, {}).fault(
            f"no column is named {' or '.join(missing[0])}; found: {', '.join(names)[:200]}. "
            "Add that column, or rename one."
        )
    return above, separator


def _is_header(cells: list[str], names: list[str]) -> bool:
    """Whether a row repeats the header, as in files that were joined. A long cell rules that out."""
    return len(cells) == len(names) and all(
        len(cell) < len(name) + 20 and column_key(cell) == name
        for cell, name in zip(cells, names, strict=True)
    )


def _csv(head: list[str], rest: Iterable[str], source: str, columns: Sequence[Column]) -> Iterator[FileRow]:
    csv.field_size_limit(MAX_LINE)
    above, separator = _header(head, source, columns)
    rows = csv.reader(chain(head[above:], rest), delimiter=separator, skipinitialspace=True, strict=True)
    line = above + 1
    try:
        names = [column_key(cell) for cell in next(rows)]
        if len({*names} - {""}) < len(names) - names.count(""):
            raise csv.Error("two columns have the same name")
        line = above + rows.line_num + 1
        for cells in rows:
            if len(cells) > len(names) and any(map(str.strip, cells[len(names) :])):
                raise csv.Error(f"{len(cells)} cells under a header of {len(names)}")
            is_fence = len(cells) == 1 and FENCE.fullmatch(cells[0])
            if any(map(str.strip, cells)) and not is_fence and not _is_header(cells, names):
                yield FileRow(source, line, dict(zip(names, cells, strict=False)), separator)
            line = above + rows.line_num + 1
    except csv.Error as error:
        raise FileRow(source, line, {}).fault(
            f"{error}. Check the names, and put quotes around a cell that holds {separator!r} or a line end."
        ) from None


def _from_lines(lines: Iterator[str], source: str, columns: Sequence[Column]) -> Iterator[FileRow]:
    head = list(islice(lines, HEADER_SEARCH_LINES))
    start = "".join(line[:1000] for line in head)
    if len(head) < HEADER_SEARCH_LINES and not any(map(str.strip, head)):
        raise UserError(f"{source} is empty. Fill it in, or name another file.")
    if _DOCUMENT.match(start):
        return _document(chain(head, lines), source)
    if source.lower().removesuffix(".gz").endswith((".jsonl", ".json")) or start.lstrip().startswith("{"):
        return _jsonl(chain(head, lines), source)
    return _csv(head, lines, source, columns)


def _at_least_one(rows: Iterator[FileRow], source: str) -> Iterator[FileRow]:
    if (first := next(rows, None)) is None:
        raise UserError(f"{source} has no rows. Fill it in, or name another file.")
    return chain([first], rows)


def parse_records(text: str, source: str, columns: Sequence[Column]) -> list[FileRow]:
    """The rows of a text. `columns` are those that a CSV header must have; they tell it from a title."""
    return list(_at_least_one(unwrapped(_from_lines(io.StringIO(text), source, columns), columns), source))


def records_in(
    file: io.BufferedReader,
    source: str,
    columns: Sequence[Column],
    max_bytes: int,
    path: Path | None = None,
    *,
    unwrap: bool = True,
) -> Iterator[FileRow]:
    """The rows of an open file, one at a time. Its first bytes tell its format.

    Given its `path`, a Parquet file is read from there, and not held in memory.
    """
    try:
        in_place = path if path and path.is_file() and file.peek(4).startswith(parquet.MAGIC) else None
        content = file if in_place else unzipped(file, source, max_bytes)
        if content.peek(4).startswith(parquet.MAGIC):
            table = parquet.parquet_rows(in_place or content.read(), source, max_bytes)
            rows = _objects(enumerate(map(parquet.without_nan, table), 1), source, "row")
        else:
            rows = _from_lines(text_lines(content, source), source, columns)
        yield from _at_least_one(unwrapped(rows, columns) if unwrap else rows, source)
    except (gzip.BadGzipFile, zlib.error, EOFError):
        raise UserError(f"{source} is a damaged gzip file. Download it again.") from None


@contextmanager
def _opened(path: Path, what: str, max_bytes: int) -> Iterator[io.BufferedReader]:
    try:
        with path.open("rb") as file:
            if os.fstat(file.fileno()).st_size > max_bytes:
                raise too_large(str(path), max_bytes)
            yield file
    except OSError as error:
        raise UserError(f"Cannot read the {what} {path}: {error.strerror}. Check the path.") from None


def stream_records(
    path: Path, what: str, columns: Sequence[Column], max_bytes: int = MAX_BYTES, *, unwrap: bool = True
) -> Iterator[FileRow]:
    with _opened(path, what, max_bytes) as file:
        yield from records_in(file, str(path), columns, max_bytes, path.resolve(), unwrap=unwrap)


def hashed_records(
    path: Path, what: str, columns: Sequence[Column], max_bytes: int
) -> tuple[list[FileRow], str]:
    """A file's rows and its SHA-256. It is read only once, so that it may be a pipe."""
    with _opened(path, what, max_bytes) as file:
        if len(data := read_past(file, max_bytes)) > max_bytes:
            raise too_large(str(path), max_bytes)
    rows = records_in(io.BufferedReader(io.BytesIO(data)), str(path), columns, max_bytes)
    return list(rows), hashlib.sha256(data).hexdigest()


def file_hash(path: Path) -> str:
    """The file's SHA-256. Empty for a pipe, which cannot be read twice."""
    if not path.is_file():
        return ""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def read_records(path: Path, what: str, columns: Sequence[Column]) -> list[FileRow]:
    return list(stream_records(path, what, columns))
