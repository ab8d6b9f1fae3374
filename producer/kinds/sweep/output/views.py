"""A sweep in the terminal."""

from collections.abc import Iterator
from itertools import zip_longest

import rich.table
from rich.cells import cell_len
from rich.console import Group, RenderableType
from rich.rule import Rule
from rich.text import Text

from producer.kinds.sweep.output.overview import Overview
from producer.kinds.sweep.output.summary import Summary
from producer.kinds.sweep.output.tables import Table
from producer.text.terminal import one_line
from worker.kinds.sweep.design import Reading

WIDTH = 80
GAP = 2  # Spaces between columns.
LEAST_NAME = 26  # The width below which the first column is not wrapped.
MAX_ROWS = 70  # The files hold the rest.


def _widths(rows: list[list[str]]) -> list[int]:
    """Each column's width with its gap. Long names wrap, if that keeps the table in one piece."""
    first, *rest = (max(map(cell_len, column)) + GAP for column in zip(*rows, strict=True))
    room = WIDTH + GAP - sum(rest)
    return [room if LEAST_NAME <= room < first else first, *rest]


def _column_runs(widths: list[int]) -> Iterator[list[int]]:
    """The columns in runs that fit the width, each run led by the first column."""
    run = [0]
    for column in range(1, len(widths)):
        if len(run) > 1 and sum(widths[at] for at in run) + widths[column] - GAP > WIDTH:
            yield run
            run = [0]
        run.append(column)
    yield run


def drawn(table: Table) -> Iterator[RenderableType]:
    rows = [[one_line(cell) for cell in row] for row in table.rows[:MAX_ROWS]]
    yield Text(one_line(table.title), "bold")
    for columns in _column_runs(widths := _widths([table.header, *rows])):
        grid = rich.table.Table(box=None, padding=(0, GAP, 0, 0), pad_edge=False, header_style="dim")
        for at in columns:
            grid.add_column(
                Text(one_line(table.header[at])),
                justify="right" if at else "left",
                max_width=widths[at] - GAP,
                overflow="fold",
            )
        for row in rows:
            grid.add_row(*(Text(row[at]) for at in columns))
        yield grid
    if len(table.rows) > len(rows):
        yield Text(f"{len(table.rows) - len(rows):,} more rows are in the report.", "dim")


def _whole(text: str, style: str = "") -> Text:
    return Text(one_line(text, len(text)), style)


def page_lines(page: Overview) -> Iterator[RenderableType]:
    if page.replay:
        yield Text(page.replay, "magenta")
    yield Text(page.settings + "\n")
    for table, following in zip_longest(page.tables, page.tables[1:]):
        yield from drawn(table)
        if table.legend and not (following and following.legend == table.legend):
            yield _whole(table.legend, "dim")
        yield Text()
    yield from (_whole(note, "dim") for note in page.notes)
    yield from (_whole(f"Warning: {text}", "yellow") for text in page.warnings)
    yield Text("\nRecommendation", "bold")
    yield from map(_whole, page.recommendation)


def reading_lines(reading: Reading) -> Iterator[str]:
    """How an import read its file, in the words of --columns."""
    width = max(map(len, reading.columns))
    yield "Columns were read as:"
    for field, names in reading.columns.items():
        yield f"  {field:{width}} = {one_line(', '.join(names))}" + " (the key)" * (field == "answer")
    if reading.unread:
        yield f"Not read: {one_line(', '.join(reading.unread), 600)}."
    if reading.repeated_rows:
        yield f"Rows that repeat another row's generation, and are left out: {reading.repeated_rows:,}."


def findings(summary: Summary) -> RenderableType:
    if len(summary.pages) == 1:
        return Group(*page_lines(summary.pages[0]))
    parts: list[RenderableType] = []
    for page in summary.pages:
        parts += [Rule(Text(one_line(page.title), "bold"), align="left"), *page_lines(page), Text()]
    return Group(*parts, *drawn(summary.picks))
