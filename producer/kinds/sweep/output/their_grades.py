"""Shows an import's notes: what its logs lack, and where their grades differ from ours."""

from collections.abc import Iterator
from pathlib import Path

from rich.console import RenderableType
from rich.text import Text

from models.frozen import Json
from models.store.stored_run import StoredRun
from producer.kinds.sweep.output.tables import Table
from producer.kinds.sweep.output.views import drawn
from producer.kinds.sweep.results.import_notes import MAX_LISTED, ImportNotes, all_differences
from producer.text.spreadsheet import write_csv
from producer.text.terminal import one_line

FILE = "grade_differences.csv"
IN_TERMINAL = 10
HEADER = ["sweep", "model", "suite", "item", "pool", "index"]
HEADER += ["grader", "theirs", "ours", "answer", "reference", "finish"]


def fields(notes: ImportNotes) -> Json:
    graders = [each.stored() | {"differ": each.differ} for each in notes.graders]
    grades = {"differ": notes.differ, "graders": graders, "differences": notes.differences}
    return {"tools": notes.tools, "warnings": notes.warnings, "grades": grades if graders else None}


def _agreements(notes: ImportNotes) -> Table:
    rows = [
        [each.grader, *(f"{count:,}" for count in counts)]
        for each in notes.graders
        for counts in [(each.compared, each.differ, each.only_ours_right, each.only_theirs_right)]
    ]
    legend = "Counts are of samples. Every result above uses our grades."
    if passed := [f"{each.grader} {each.not_compared:,}" for each in notes.graders if each.not_compared]:
        legend += f" Not compared, as no plain right or wrong of one reply: {'; '.join(passed[:10])}."
    compared = sum(each.compared for each in notes.graders)
    title = f"Our grades differ from theirs in {notes.differ:,} of {compared:,} cases"
    return Table(
        title, ["their grader", "compared", "differ", "only ours right", "only theirs"], rows, legend
    )


def _differences(notes: ImportNotes, most: int, width: int) -> Table:
    """The first differences. A column that says the same in every row is left out."""
    listed = notes.differences[:most]
    where = [name for name in ("model", "suite", "pool") if len({row[name] for row in notes.differences}) > 1]
    if len({row["sweep"] for row in notes.differences}) > len(
        {(row["model"], row["suite"]) for row in notes.differences}
    ):
        where.append("sweep")
    where += ["grader"] * (len(notes.graders) > 1)
    rows = [
        [
            f"{one_line(row['item'], 2 * width)} #{row['index'] + 1}",
            *(one_line(str(row[name] + 1 if name == "sweep" else row[name]), 2 * width) for name in where),
            row["theirs"],
            row["ours"] if row["finish"] != "length" else "cut off",
            *(one_line(row[name] or "", width) for name in ("answer", "reference")),
        ]
        for row in listed
    ]
    legend = (
        f"{FILE} has all {notes.differ:,}." if notes.differ > len(listed) else f"They are also in {FILE}."
    )
    return Table(
        "Where they differ", ["item, sample", *where, "theirs", "ours", "answer", "key"], rows, legend
    )


def tables(notes: ImportNotes, most: int = MAX_LISTED, width: int = 80) -> Iterator[Table]:
    if notes.graders:
        yield _agreements(notes)
    if notes.differences:
        yield _differences(notes, most, width)


def lines(notes: ImportNotes) -> Iterator[RenderableType]:
    for table in tables(notes, IN_TERMINAL, 14):
        yield Text()
        yield from drawn(table)
        yield Text(one_line(table.legend, 600), "dim")
    yield from (Text(f"Warning: {one_line(text, 1000)}", "yellow") for text in notes.warnings)


def write(run: StoredRun, folder: Path) -> None:
    if ImportNotes.of(run).graders:
        with (folder / FILE).open("w", encoding="utf-8", errors="replace", newline="") as file:
            write_csv(file, HEADER, ([row[name] for name in HEADER] for row in all_differences(run)))
