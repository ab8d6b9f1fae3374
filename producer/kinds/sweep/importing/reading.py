"""Reads the files of an import into a collection: our own export, plain rows, or other tools' logs."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

from models.errors import UserError
from models.frozen import Json
from producer.inputs.records import FileRow, file_hash, unwrapped
from producer.kinds.sweep.data_sets.columns import mapped_columns
from producer.kinds.sweep.importing import own_rows
from producer.kinds.sweep.importing.collection import Collection
from producer.kinds.sweep.importing.layout import NamedColumns
from producer.kinds.sweep.importing.logs import files
from producer.kinds.sweep.importing.logs.intake import Intake
from producer.kinds.sweep.importing.sample_rows import SampleRows
from producer.kinds.sweep.importing.settings import ImportOptions
from worker.kinds.sweep.design import Reading


@dataclass(frozen=True)
class Source:
    """What the files say besides their samples."""

    settings: dict[str, Json]  # By sweep.
    reading: Reading
    simulated: bool = False
    own: bool = False  # It is a sweep's own export.
    sha256: str = ""  # Of a file in which ids tell all items apart.
    tools: Sequence[str] = ()  # Whose logs they are.
    warnings: Sequence[str] = ()


def _check_ids(path: Path, collection: Collection, columns: dict[str, list[str]]) -> None:
    """Refuses ids that seem to number the samples, since each would then count as an item."""
    for samples in collection.sweeps.values():
        asked = Counter(
            (each.group, each.question, each.keys) for each in samples.asked.values() if each.question
        )
        if 2 * len(asked) <= asked.total() > 0:
            own, question = columns["id"][0], columns["question"][0]
            raise UserError(
                f"{path}: {own} and {question} could both tell the items apart, and they disagree: "
                f"{asked.total():,} ids share {len(asked):,} questions. Say which does, with --columns "
                f"id={question} or id={own}."
            )


def _rows(path: Path, rows: Iterator[FileRow], named: NamedColumns, collection: Collection) -> Source:
    first = next(rows)
    reader = own_rows.OwnRows() if first.fields.keys() >= own_rows.COLUMNS else SampleRows(named)
    for row in chain([first], rows):
        for drawn in reader.read(row):
            collection.add(row, drawn)
    if isinstance(reader, own_rows.OwnRows):
        columns = {field: [name] for field, name in own_rows.READ_AS.items() if name in first.fields}
        reading = Reading(columns=columns, repeated_rows=reader.repeated)
        return Source(reader.settings, reading, reader.simulated, own=True)
    collection.drop(copies := reader.copies(str(path)))
    if not collection.count:
        raise UserError(f"Every list of replies in {path} is empty. Check --columns.")
    if "id" not in named.fields:
        _check_ids(path, collection, reader.columns)
    reading = Reading(columns=reader.columns, unread=reader.unread, repeated_rows=len(copies))
    return Source(reader.settings, reading, sha256=file_hash(path))


def read_files(paths: Sequence[Path], flags: ImportOptions, collection: Collection) -> Source:
    named = NamedColumns.parse(() if flags.data else flags.columns)
    intake = Intake(collection, named)
    logs = files.LogFiles(intake, flags.data, mapped_columns(flags.columns) if flags.data else {})
    alone = len(paths) == 1 and not paths[0].is_dir() and not flags.data
    for path in files.files_in(paths):
        if files.is_archive(path):
            logs.read_archive(path)
        elif not alone:
            logs.read_file(path, named, is_named=path in paths)
        else:
            first, rest = files.first_and_rest(path, named)
            if named.fields.keys() & {"reply", "extracted"} or not (
                files.tool_of(first) or files.is_summary(first)
            ):
                return _rows(path, unwrapped(chain([first], rest), named.header), named, collection)
            logs.read_rows(path, first, rest)
    logs.finish(paths)
    reading = Reading(columns=intake.columns, repeated_rows=intake.repeated)
    return Source(
        dict(intake.settings()), reading, intake.simulated, tools=[*logs.tools], warnings=intake.warnings
    )
