"""Rows of a Parquet file."""

import pickle
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from models.errors import UserError
from producer.inputs.streams import MAX_LINES, too_large
from worker.documents.subprocess_reader import ReaderDied, in_subprocess

MAGIC = b"PAR1"
BATCH_ROWS = 64  # Few, since a value that is stored once may be unpacked for every row.

Row = dict[str, Any]


def _batches(file: Path | bytes) -> Iterator[list[Row]]:
    from arro3.io import read_parquet

    for batch in read_parquet(file, batch_size=BATCH_ROWS):
        yield list(batch.to_struct_array().to_pylist())


def _batches_within(file: Path | bytes, source: str, max_bytes: int) -> Iterator[list[Row]]:
    """Measures the whole file before it gives a row, so that one that is too large fills nobody's memory."""
    size, rows = 0, 0
    for batch in _batches(file):
        # Arrow's own count is far off where rows share a value.
        size, rows = size + len(pickle.dumps(batch)), rows + len(batch)
        if size > max_bytes or rows > MAX_LINES:
            raise too_large(source, max_bytes)
        yield []  # Shows that the reader has not hung.
    yield from _batches(file)


def parquet_rows(file: Path | bytes, source: str, max_bytes: int) -> Iterator[Row]:
    try:
        for batch in in_subprocess(_batches_within, file, source, max_bytes):
            yield from batch
    except ReaderDied as limits:
        raise UserError(
            f"{source} is a damaged or unusual Parquet file, or its rows cannot be unpacked within {limits}. "
            "Download it again, or save it as JSONL."
        ) from None


def without_nan(row: Row) -> Row:
    """The row with None for each NaN, which is how pandas writes an empty cell."""
    return {name: None if value != value else value for name, value in row.items()}
