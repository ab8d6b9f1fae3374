"""A sweep in the terminal."""

from collections.abc import Iterator
from itertools import zip_longest

import rich.table
from rich.cells import cell_len
from rich.console import Group, RenderableType
from rich.rule import Rule
from rich.text import Text

from models.billing.money import dollars
from models.exchange import OFF
from models.store.stored_run import StoredRun
from producer.kinds.sweep.analysis import item_rows, title, unit_of
from producer.kinds.sweep.findings import ItemRow, Unit
from producer.kinds.sweep.summary import Page, Summary, first_results
from producer.kinds.sweep.tables import Table, percent
from producer.kinds.sweep.tally import Tally
from producer.text.terminal import one_line
from worker.kinds.sweep.design import Batch, Sweep

WIDTH = 80
GAP = 2  # Spaces between columns.
MAX_ROWS = 70  # The files hold the rest.


def _column_runs(rows: list[list[str]]) -> Iterator[list[int]]:
    """The columns in runs that fit the width, each run led by the first column."""
    widths = [max(map(cell_len, column)) + GAP for column in zip(*rows, strict=True)]
    run = [0]
    for column in range(1, len(widths)):
        if len(run) > 1 and sum(widths[at] for at in run) + widths[column] - GAP > WIDTH:
            yield run
            run = [0]
        run.append(column)
    yield run


def _drawn(table: Table) -> Iterator[RenderableType]:
    rows = [[one_line(cell) for cell in row] for row in table.rows[:MAX_ROWS]]
    yield Text(one_line(table.title), "bold")
    for columns in _column_runs([table.header, *rows]):
        grid = rich.table.Table(box=None, padding=(0, GAP, 0, 0), pad_edge=False, header_style="dim")
        for at in columns:
            grid.add_column(Text(table.header[at]), justify="right" if at else "left")
        for row in rows:
            grid.add_row(*(Text(row[at]) for at in columns))
        yield grid
    if len(table.rows) > len(rows):
        yield Text(f"{len(table.rows) - len(rows):,} more rows are in sweep.md.", "dim")


def _page(page: Page) -> Iterator[RenderableType]:
    yield Text(page.settings + "\n")
    for table, following in zip_longest(page.tables, page.tables[1:]):
        yield from _drawn(table)
        if table.legend and not (following and following.legend == table.legend):
            yield Text(table.legend, "dim")
        yield Text()
    yield from (Text(note, "dim") for note in page.notes)
    yield from (Text(f"Warning: {one_line(text, len(text))}", "yellow") for text in page.warnings)
    yield Text("\nRecommendation", "bold")
    yield Text(page.recommendation)


def findings(summary: Summary) -> RenderableType:
    if len(summary.pages) == 1:
        return Group(*_page(summary.pages[0]))
    parts: list[RenderableType] = []
    for page in summary.pages:
        parts += [Rule(Text(one_line(page.title), "bold"), align="left"), *_page(page), Text()]
    return Group(*parts, *_drawn(summary.overview))


def _glance(sweep: Sweep, rows: list[ItemRow]) -> Table:
    paid = unit_of(sweep) is Unit.USD
    lines = []
    for arm in sweep.arms:
        tally = Tally.of(arm.name, rows)
        cost = dollars(tally.usd(sweep.rates)) if paid else f"{tally.tokens.input + tally.tokens.output:,}"
        thought = arm.effort == OFF and any(sample.thought for sample in tally.samples)
        name = arm.name + " (thought anyway)" * thought
        missing = len(tally.outcomes) - len(tally.scored)
        lines.append([name, percent(tally.accuracy), f"{missing:,}", f"{tally.calls:,}", cost])
    header = ["arm", "accuracy", "missing", "calls", "usd" if paid else "tokens"]
    return Table(f"{title(sweep)}: the first {len(rows):,} of {sweep.items:,} items", header, lines)


def board(run: StoredRun) -> RenderableType:
    batch = Batch.of(run.spec)
    results = first_results(run, batch)
    parts: list[RenderableType] = [Text(f"{run.lane_counts()[0]:,} of {batch.trials:,} trials finished")]
    for number, sweep in enumerate(batch.sweeps):
        if rows := item_rows(run, sweep, number, results):
            parts += _drawn(_glance(sweep, rows))
    return Group(*parts)
