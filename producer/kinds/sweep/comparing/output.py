"""A comparison of runs in the terminal, and as a folder with a page."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path

from markupsafe import Markup
from rich.console import RenderableType
from rich.rule import Rule
from rich.text import Text

from producer.kinds.sweep.comparing.across_runs import CHANGE_COLUMNS, RunComparison
from producer.kinds.sweep.comparing.changes import Changes
from producer.kinds.sweep.output.overview import overview
from producer.kinds.sweep.output.tables import Table
from producer.kinds.sweep.output.views import page_lines
from producer.kinds.sweep.page import ranking_section
from producer.kinds.sweep.results.figures import p_value
from producer.report.page import standalone_page
from producer.report.rendering import render
from producer.text.shares import NOTHING, percent
from producer.text.spreadsheet import write_csv
from producer.text.terminal import SIMULATED, one_line

TERMINAL_ITEMS, PAGE_ITEMS = 12, 500  # changes.csv has them all.
ANSWER_WIDTH = 12


def _side(share: float, answer: str | None, width: int) -> str:
    verdict = {0.0: "wrong", 1.0: "right"}.get(share) or percent(share)
    return f"{verdict}: {one_line(answer or NOTHING, width)}"


def _change_tables(pairs: Sequence[Changes], most: int, width: int) -> list[Table]:
    counts = Table(
        "Changes from the first run, as drawn",
        ["before", "after", "gained", "lost", "p"],
        [
            [pair.before.label, pair.after.label, f"{pair.gained:,}", f"{pair.lost:,}", p_value(pair.p_value)]
            for pair in pairs
        ],
        "Gained and lost count items. p is from a sign test of that pair alone: chance too changes items.",
    )
    rows = (
        [
            *(one_line(change.item.id, 2 * width), pair.after.label, one_line(change.item.reference, width)),
            _side(change.before, change.answer_before, width),
            _side(change.after, change.answer_after, width),
        ]
        for pair in pairs
        for change in pair.items
    )
    total = sum(len(pair.items) for pair in pairs)
    more = f"These are {most:,} of {total:,}; changes.csv has all." if total > most else ""
    items = Table(
        "Items that changed", ["item", "arm", "key", "before", "after"], [*islice(rows, most)], more
    )
    return [table for table in (counts, items) if table.rows]


def lines(comparison: RunComparison) -> Iterator[RenderableType]:
    if comparison.simulated:
        yield Text(SIMULATED, "magenta")
    for ranking, pairs in zip(comparison.rankings, comparison.changes, strict=True):
        page = overview(ranking, comparison.results)
        tables = [*page.tables, *_change_tables(pairs, TERMINAL_ITEMS, ANSWER_WIDTH)]
        yield Rule(Text(one_line(page.title), "bold"), align="left")
        yield from page_lines(replace(page, tables=[table for table in tables if not table.detail]))
        yield Text()
    yield from (Text(f"Warning: {one_line(warning, 600)}", "yellow") for warning in comparison.warnings)


def _sections(comparison: RunComparison, folder: Path) -> Iterator[Markup]:
    yield from (
        Markup('<p class="note warn">{}</p>').format(one_line(text, 600)) for text in comparison.warnings
    )
    for number, (ranking, pairs) in enumerate(zip(comparison.rankings, comparison.changes, strict=True), 1):
        suffix = f"-{number}" if len(comparison.rankings) > 1 else ""
        yield ranking_section(
            ranking, comparison.results, folder, suffix=suffix, simulated=comparison.simulated
        )
        yield render("changes", tables=_change_tables(pairs, PAGE_ITEMS, 3 * ANSWER_WIDTH), suffix=suffix)


def write(comparison: RunComparison, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "compare.json").write_text(json.dumps(comparison.fields(), indent=2) + "\n", encoding="utf-8")
    with (folder / "changes.csv").open("w", encoding="utf-8", errors="replace", newline="") as file:
        rows = ((*row.values(), comparison.simulated) for row in comparison.changed_rows())
        write_csv(file, [*CHANGE_COLUMNS, "simulated"], rows)
    page = standalone_page(
        one_line(" against ".join(run.title for run in comparison.runs)),
        f"proofmill compare · {' · '.join(run.id for run in comparison.runs)}",
        Markup().join(_sections(comparison, folder)),
        simulated=comparison.simulated,
    )
    (folder / "report.html").write_text(page, encoding="utf-8", errors="replace")
