"""Rows of a Parquet file."""

from collections.abc import Iterator
from typing import BinaryIO

from models.errors import UserError
from models.frozen import Json
from producer.inputs.streams import MAX_LINES, too_large

MAGIC = b"PAR1"
BATCH_ROWS = 64  # Few, since a value that is stored once may be unpacked for every row.


def parquet_rows(file: BinaryIO, source: str, max_bytes: int) -> Iterator[Json]:
    import pyarrow
    from pyarrow.parquet import ParquetFile

    try:
        table = ParquetFile(file)
        groups = map(table.metadata.row_group, range(table.num_row_groups))
        if table.metadata.num_rows > MAX_LINES or sum(group.total_byte_size for group in groups) > max_bytes:
            raise too_large(source, max_bytes)
        room = max_bytes
        for batch in table.iter_batches(BATCH_ROWS, use_threads=False):
            if (room := room - batch.nbytes) < 0:
                raise too_large(source, max_bytes)
            yield from batch.to_pylist()
    except (pyarrow.ArrowException, OSError, ValueError, OverflowError):
        raise UserError(f"{source} is a damaged or unusual Parquet file. Download it again.") from None


def without_nan(row: Json) -> Json:
    """The row with None for each NaN, which is how pandas writes an empty cell."""
    return {name: None if value != value else value for name, value in row.items()}
