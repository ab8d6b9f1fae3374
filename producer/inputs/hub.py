"""Rows of a Hugging Face data set, through that library, which is an optional extra."""

import json
from collections.abc import Iterator
from typing import Any

from models.errors import UserError
from producer.inputs.parquet import without_nan
from producer.inputs.rows import FileRow, row_of
from producer.inputs.streams import too_large

PREFIX = "hf:"


def _split(splits: Any, source: str, wanted: str | None) -> Any:
    name = wanted or (next(iter(splits)) if len(splits) == 1 else "test")
    if name not in splits:
        raise UserError(f"{source} has no split {name!r}. Pass --hf-split with one of: {', '.join(splits)}.")
    return splits[name]


def hub_rows(source: str, config: str | None, split: str | None, max_bytes: int) -> Iterator[FileRow]:
    """The rows of `hf:NAME` or `hf:FOLDER`. They are streamed, so no other split is downloaded."""
    try:
        import datasets
    except ImportError:
        raise UserError(
            f"{source} needs Hugging Face's library. Install it with: pip install 'proofmill[hf]'"
        ) from None
    datasets.disable_progress_bars()
    room, number = max_bytes, 0
    try:
        splits = datasets.load_dataset(source.removeprefix(PREFIX), config, streaming=True)
        for number, row in enumerate(_split(splits, source, split).decode(False), 1):
            if (room := room - len(json.dumps(row, default=str))) < 0:
                raise too_large(source, max_bytes)
            yield row_of(source, number, without_nan(row), "row")
    except UserError:
        raise
    except Exception as error:  # The library passes on those of HTTP, Arrow and its own checks.
        cause = " ".join(str(error).partition("Example of usage")[0].split())[:400].rstrip(".")
        raise UserError(f"Cannot load {source}: {cause}. Check the name and --hf-config.") from None
    if not number:
        raise UserError(f"{source} has no rows. Check --hf-split.")
