"""A sweep in the terminal."""

from collections.abc import Iterator

import rich.table
from rich.cells import cell_len
from rich.console import Group, RenderableType
from rich.text import Text

from models.exchange import OFF
from producer.sweep.analysis import analyse, item_rows, title, unit_of
from producer.sweep.findings import Analysis, SweepResult, Unit
from producer.sweep.tables import Table, batch_table, money, percent, settings_line, tables
from producer.sweep.tally import Tally
from producer.terminal import one_line
from producer.workload import StoredRun
from worker.sweep.design import Batch, Sweep, lane_key

WIDTH = 80
GAP = 2  # Spaces between columns.
MAX_ROWS = 70  # The files hold the rest.
MAX_SENTENCE = 1000
BOARD_OUTCOMES = 2000  # The live view is redrawn often, so it reads only about this many.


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


def _sweep(result: SweepResult) -> Iterator[RenderableType]:
    yield Text(one_line(result.title), "bold")
    yield Text(settings_line(result) + "\n")
    shown = [table for table in tables(result) if not table.detail]
    for table, following in zip(shown, [*shown[1:], None], strict=False):
        yield from _drawn(table)
        if table.legend and not (following and following.legend == table.legend):
            yield Text(table.legend, "dim")
        yield Text()
    yield from (Text(note, "dim") for note in result.notes)
    yield from (Text(f"Warning: {one_line(text, MAX_SENTENCE)}", "yellow") for text in result.warnings)
    yield Text("\nRecommendation", "bold")
    yield Text(" ".join(result.recommendation) + "\n")


def findings(analysis: Analysis) -> RenderableType:
    parts = [part for result in analysis.sweeps for part in _sweep(result)]
    if len(analysis.sweeps) > 1:
        parts += _drawn(batch_table(analysis.sweeps))
    return Group(*parts)


def closing(run: StoredRun) -> RenderableType:
    return findings(analyse(run))


def _glance(run: StoredRun, sweep: Sweep, number: int, allowance: int) -> Table:
    """The arms so far, on the first 1, 10, 100... items, as many as the allowance covers."""
    affordable = allowance // (sweep.repeats * len(sweep.arms))
    digits = len(str(sweep.items)) if sweep.items <= affordable else len(str(affordable)) - 1
    prefix = lane_key(number, 0, 0).removesuffix("0" * digits + "/0")
    rows = item_rows(sweep, number, run.material(), run.results(prefix))
    paid = unit_of(sweep) is Unit.USD
    lines = []
    for arm in sweep.arms if rows else ():
        tally = Tally.of(arm.name, rows)
        cost = money(tally.usd(sweep.rates)) if paid else f"{tally.tokens.input + tally.tokens.output:,}"
        thought = arm.effort == OFF and any(sample.thought for sample in tally.samples)
        name = arm.name + " (thought anyway)" * thought
        missing = len(tally.outcomes) - len(tally.scored)
        lines.append([name, percent(tally.accuracy), f"{missing:,}", f"{tally.calls:,}", cost])
    header = ["arm", "accuracy", "missing", "calls", "usd" if paid else "tokens"]
    return Table(f"{title(sweep)}: the first {len(rows):,} of {sweep.items:,} items", header, lines)


def board(run: StoredRun) -> RenderableType:
    sweeps = Batch.model_validate(run.spec.params).sweeps
    closed, total = run.lane_counts()
    planned = max(total, sum(sweep.items * sweep.repeats for sweep in sweeps))
    parts: list[RenderableType] = [Text(f"{closed:,} of {planned:,} trials finished")]
    for number, sweep in enumerate(sweeps):
        table = _glance(run, sweep, number, BOARD_OUTCOMES // len(sweeps))
        if table.rows:
            parts += _drawn(table)
    return Group(*parts)
