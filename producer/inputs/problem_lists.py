"""The problems that `submit` is given: documents, folders of them, and tables with a problem in each row."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path

from models.errors import UserError
from models.naming import distinct
from producer.inputs.documents import Reading, read_problem
from producer.inputs.folders import documents_in
from producer.inputs.records import FileRow, column_key, stream_records
from worker.documents.documents import MAX_BYTES

MAX_PROBLEMS = 1_000
TABLE_SUFFIXES = (".csv", ".tsv", ".jsonl", ".json", ".parquet")

# No other column is read, so a solution or an answer cannot reach a model.
STATEMENT = ("problem", "statement", "problem_statement", "question", "conjecture", "theorem")
NAME = ("id", "problem_id", "unique_id", "name", "title", "label")


@dataclass(frozen=True)
class Problem:
    name: str
    reading: Reading


def is_table(path: Path) -> bool:
    return path.name.lower().removesuffix(".gz").endswith(TABLE_SUFFIXES) and not path.is_dir()


def is_list(paths: Sequence[Path]) -> bool:
    return len(paths) > 1 or is_table(paths[0]) or len(documents_in(paths[0], "problem")) > 1


def sole_document(path: Path) -> Path:
    """The one document at a path that is no list."""
    return documents_in(path, "problem")[0]


def _of_row(row: FileRow, column: str, number: int) -> Problem:
    text = row.need(column).replace("\r\n", "\n")
    if len(text.encode()) > MAX_BYTES:
        raise row.fault(f"the problem is over the limit of {MAX_BYTES:,} bytes. Shorten it.")
    name = row.get(*(name for name in NAME if name != column)) or f"{Path(row.source).name} #{number}"
    return Problem(name, Reading(text, ()))


def _of_table(path: Path, column: str | None) -> Iterator[Problem]:
    """A problem for each row. The first row settles the column, so that an empty cell is an error."""
    names = (column_key(column),) if column else STATEMENT
    chosen = None
    try:
        for number, row in enumerate(stream_records(path, "list of problems", [names]), 1):
            chosen = chosen or next((name for name in names if name in row.fields), names[0])
            yield _of_row(row, chosen, number)
    except UserError as error:
        if not column and ("no column is named" in str(error) or "is missing or empty" in str(error)):
            raise UserError(f"{error} --column names another column.") from None
        raise


def _problems(paths: Sequence[Path], label: str | None, column: str | None) -> Iterator[Problem]:
    for path in paths:
        if is_table(path):
            if label is not None:
                raise UserError(f"--label picks a theorem from a .tex file, and {path} is a table.")
            yield from _of_table(path, column)
            continue
        for document in documents_in(path, "problem"):
            name = document.name if document == path else document.relative_to(path).as_posix()
            yield Problem(name or path.resolve().name, read_problem(document, label))


def read_problems(paths: Sequence[Path], label: str | None, column: str | None) -> list[Problem]:
    """The problems at these paths, each under a name of its own. One that is given twice counts once."""
    found = list(islice(_problems(paths, label, column), MAX_PROBLEMS + 1))
    if len(found) > MAX_PROBLEMS:
        raise UserError(f"A list takes up to {MAX_PROBLEMS:,} problems. Split this one.")
    repeats: dict[str, list[Problem]] = defaultdict(list)
    for problem in found:
        repeats[problem.reading.text.strip()].append(problem)
    names, problems = distinct(same[0].name for same in repeats.values()), []
    for name, (first, *others) in zip(names, repeats.values(), strict=True):
        left_out = (f"{other.name} repeats {name} word for word, so it is left out." for other in others)
        problems.append(Problem(name, replace(first.reading, warnings=(*first.reading.warnings, *left_out))))
    return problems
