"""Finds the logs among files and folders, and gives each to the reader of its format."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, suppress
from itertools import chain, islice
from pathlib import Path

from models.errors import UserError
from producer.inputs.archives import Archive
from producer.inputs.records import FileRow, stream_records
from producer.kinds.sweep.data_sets.columns import Named
from producer.kinds.sweep.importing.drawn import MAX_BYTES
from producer.kinds.sweep.importing.layout import COLUMNS, NamedColumns
from producer.kinds.sweep.importing.logs import batch_outputs, inspect_ai, lm_eval, matharena
from producer.kinds.sweep.importing.logs.intake import Intake, Unusable
from producer.kinds.sweep.results.figures import names

SUFFIXES = (".eval", ".json", ".jsonl", ".parquet")  # Of the files in a folder that are looked at.
MAX_FILES = 10_000
KNOWN = "Inspect AI, lm-eval, MathArena or a batch"

_MALFORMED = (LookupError, TypeError, ValueError, AttributeError)


def files_in(paths: Sequence[Path]) -> Iterator[Path]:
    """The files, and those in the folders that may be logs."""
    for path in paths:
        if not path.is_dir():
            yield path
            continue
        inside = (
            each
            for each in path.rglob("*")
            if each.name.lower().removesuffix(".gz").endswith(SUFFIXES)
            and not any(part.startswith(".") for part in each.relative_to(path).parts)
            and each.is_file()
        )
        if len(found := sorted(islice(inside, MAX_FILES + 1))) > MAX_FILES:
            raise UserError(f"{path} holds over {MAX_FILES:,} files. Name the folder of the logs alone.")
        yield from found


def is_archive(path: Path) -> bool:
    with suppress(OSError):
        if path.is_file():  # A pipe can be read only once.
            with path.open("rb") as file:
                return file.read(4) == b"PK\x03\x04"
    return False


def first_and_rest(path: Path, named: NamedColumns) -> tuple[FileRow, Iterator[FileRow]]:
    rows = stream_records(path, "file of samples", named.header, MAX_BYTES, unwrap=False)
    return next(rows), rows


def tool_of(row: FileRow) -> str | None:
    """The tool that wrote a row. One with a plain column of replies is no tool's own."""
    plain = row.fields.keys() & {*COLUMNS["reply"], *COLUMNS["extracted"]}
    if plain <= {"response"} and batch_outputs.is_log(row):
        return batch_outputs.TOOL
    if plain:
        return None
    return next((each.TOOL for each in (inspect_ai, lm_eval, matharena) if each.is_log(row)), None)


def is_summary(row: FileRow) -> bool:
    """Whether a tool wrote it beside its logs."""
    return lm_eval.is_summary(row) or inspect_ai.is_summary(row)


class LogFiles:
    def __init__(self, intake: Intake, data: Path | None, mapped: Named) -> None:
        self.tools: dict[str, None] = {}
        self._intake, self._data = intake, data
        self._batches = batch_outputs.Batches(data, mapped, intake) if data else None
        self._unusable: list[UserError] = []
        self._strangers: list[str] = []

    def _read(self, tool: str, path: Path, read: Callable[[], None]) -> None:
        if (tool == batch_outputs.TOOL) != bool(self._batches):
            raise UserError(
                f"--data goes with a batch's output, and {path} has its own questions and keys. Leave it out."
                if self._batches
                else f"{path} is a batch's output, which has no questions or keys. Give them with --data."
            )
        before = self._intake.taken
        try:
            read()
        except Unusable as reason:
            if self._intake.taken > before:
                raise
            self._unusable.append(reason)
        except _MALFORMED as error:
            raise UserError(
                f"{path} starts as a log of {tool} does, but a part of it is not in that format "
                f"({type(error).__name__}: {str(error)[:100]}). Use the file as the tool wrote it."
            ) from None
        else:
            self.tools[tool] = None

    def read_rows(self, path: Path, first: FileRow, rest: Iterator[FileRow]) -> None:
        if tool := tool_of(first):
            readers = {each.TOOL: each.read for each in (inspect_ai, lm_eval, matharena)}
            read = self._batches.read if self._batches else readers.get(tool)
            self._read(tool, path, lambda: read and read(chain([first], rest), self._intake))
        elif not is_summary(first):
            self._strangers.append(str(path))

    def read_file(self, path: Path, named: NamedColumns, *, is_named: bool) -> None:
        """Reads one file of several. A folder may hold the data set, and files that are no table at all."""
        if path.is_file() and (not path.stat().st_size or (self._data and path.samefile(self._data))):
            return  # A batch with no failure may have an empty file of them.
        try:
            first, rest = first_and_rest(path, named)
        except UserError as error:
            if is_named:
                raise
            self._unusable.append(error)
        else:
            self.read_rows(path, first, rest)

    def read_archive(self, path: Path) -> None:
        with closing(Archive(path, MAX_BYTES)) as archive:
            if archive.sizes.keys().isdisjoint(inspect_ai.HEADERS):
                raise UserError(
                    f"{path} is a zip archive or a workbook, and no log of Inspect AI. Unpack it, or save it "
                    "as CSV or JSONL."
                )
            self._read(inspect_ai.TOOL, path, lambda: inspect_ai.read_archive(archive, self._intake))

    def finish(self, paths: Sequence[Path]) -> None:
        if not self.tools:
            raise next(iter(self._unusable), None) or UserError(
                f"No log of {KNOWN} is in {', '.join(map(str, paths))[:300]}. Plain rows are imported one "
                "file at a time, and without --data. lm-eval writes samples_*.jsonl only with --log_samples."
            )
        if self._batches:
            self._batches.finish()
        self._intake.finish()
        self._intake.warnings += (f"Passed over: {reason}" for reason in self._unusable)
        if self._strangers:
            self._intake.warnings.append(f"Passed over, as no log of {KNOWN}: {names(self._strangers)}.")
