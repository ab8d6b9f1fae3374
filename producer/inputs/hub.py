"""Rows of a Hugging Face data set, through that library, which is an optional extra."""

import dataclasses
import io
import json
from collections.abc import Iterator, Sequence
from typing import Any

from models.errors import UserError
from producer.inputs.parquet import without_nan
from producer.inputs.records import Column, records_in
from producer.inputs.rows import FileRow, row_of
from producer.inputs.streams import too_large

PREFIX = "hf:"

_TEXT_SUFFIXES = (".csv", ".tsv", ".json", ".jsonl", ".ndjson")
# The settings of a data set's card that leave its files readable as they stand.
_PLAIN_SETTINGS = {"name", "version", "description", "data_dir", "data_files", "features", "sep", "delimiter"}


def _split(splits: Sequence[str], source: str, wanted: str | None) -> str:
    name = wanted or (splits[0] if len(splits) == 1 else "test")
    if name not in splits:
        raise UserError(f"{source} has no split {name!r}. Pass --hf-split with one of: {', '.join(splits)}.")
    return name


def _is_plain_text(config: Any, files: Sequence[str]) -> bool:
    changed = {each.name for each in dataclasses.fields(config) if getattr(config, each.name) != each.default}
    names = (file.lower().removesuffix(".gz") for file in files)
    return changed <= _PLAIN_SETTINGS and all(name.endswith(_TEXT_SUFFIXES) for name in names)


def _rows(
    source: str, config: str | None, wanted: str | None, columns: Sequence[Column], max_bytes: int
) -> Iterator[FileRow]:
    import datasets
    import fsspec

    builder = datasets.load_dataset_builder(source.removeprefix(PREFIX), config)
    files = {str(split): names for split, names in builder.config.data_files.items()}
    split = _split(list(files), source, wanted)
    if _is_plain_text(builder.config, files[split]):
        # The library guesses at types, so that the key 007 becomes 7.0, NA nothing, and a date a time.
        for name in files[split]:
            with fsspec.open(name, expand=False) as file:
                shown = f"{source} ({name.rpartition('/')[2]})"
                yield from records_in(io.BufferedReader(file), shown, columns, max_bytes)
        return
    rows = builder.as_streaming_dataset(split)
    for number, row in enumerate(rows.decode(False) if rows.features else rows, 1):
        yield row_of(source, number, without_nan(row), "row")


def hub_rows(
    source: str, config: str | None, split: str | None, max_bytes: int, columns: Sequence[Column] = ()
) -> Iterator[FileRow]:
    """The rows of `hf:NAME` or `hf:FOLDER`. They are streamed, so no other split is downloaded."""
    try:
        import datasets
    except ImportError:
        raise UserError(
            f"{source} needs the extra proofmill[hf]. In the clone, run `scripts/install hf` if you use "
            "./run, or else: pip install '.[hf]'"
        ) from None
    datasets.disable_progress_bars()
    room = max_bytes
    try:
        for row in _rows(source, config, split, columns, max_bytes):
            if (room := room - len(json.dumps(row.fields, default=str))) < 0:
                raise too_large(source, max_bytes)
            yield row
    except (UserError, MemoryError):
        raise
    except Exception as error:  # The library passes on those of HTTP, Arrow and its own checks.
        cause = " ".join(str(error).partition("Example of usage")[0].split())[:400].rstrip(".")
        raise UserError(f"Cannot load {source}: {cause}. Check the name and --hf-config.") from None
    if room == max_bytes:
        raise UserError(f"{source} has no rows. Check --hf-split.")
