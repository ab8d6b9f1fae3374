"""A sweep's files."""

import json
import re
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

from models.billing.money import dollars
from models.store.stored_run import StoredRun
from producer.kinds.sweep.analysis.sweep_result import Analysis, SweepResult
from producer.kinds.sweep.output.fields import IDENTITY, hashes, json_object
from producer.kinds.sweep.output.overview import batch_table, overview
from producer.kinds.sweep.output.rows import TABLES, table_rows
from producer.kinds.sweep.output.tables import Table, settings_line, tables
from producer.text.spreadsheet import write_csv
from producer.text.terminal import SIMULATED, one_line


def _escaped(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>|$&~]", r"\\\g<0>", one_line(text, len(text)))


def _markdown_table(table: Table) -> str:
    lines = [[*map(_escaped, row)] for row in (table.header, *table.rows)]
    lines.insert(1, ["---", *["--:"] * (len(table.header) - 1)])
    grid = "\n".join(f"| {' | '.join(line)} |" for line in lines)
    return f"### {_escaped(table.title)}\n\n{grid}\n\n{_escaped(table.legend)}".rstrip()


def _markdown_sweep(result: SweepResult) -> Iterator[str]:
    yield from map(_markdown_table, tables(result))
    yield "### Sources"
    yield "\n".join(f"- SHA-256 of the {name}: `{digest}`" for name, digest in hashes(result).items())
    yield f"Served as: {_escaped(', '.join(result.served_models) or 'not reported')}."


def _markdown(analysis: Analysis) -> Iterator[str]:
    yield f"# Sweep {analysis.run}"
    if analysis.simulated:
        yield f"**{SIMULATED}**"
    yield _escaped(f"The run really paid {dollars(analysis.spent)}; its ledger has every call.")
    if len(analysis.comparisons) > 1:
        yield _markdown_table(batch_table(analysis.comparisons))
    for ranking in analysis.comparisons:
        page = overview(ranking, analysis.sweeps)
        yield f"## {_escaped(page.title)}\n\n{page.settings}."
        if page.replay:
            yield f"**{_escaped(page.replay)}**"
        yield _escaped(" ".join(page.recommendation))
        yield from (f"**Warning:** {_escaped(warning)}" for warning in page.warnings)
        yield from map(_markdown_table, page.tables)
        yield "### Method"
        yield from map(_escaped, page.notes)
        for result in (analysis.sweeps[number] for number in ranking.sweeps):
            if ranking.joint:
                yield f"## {_escaped(result.title)}\n\n{settings_line(result)}."
            yield from _markdown_sweep(result)


def write(run: StoredRun, analysis: Analysis, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "sweep.md").write_text("\n\n".join(_markdown(analysis)) + "\n", encoding="utf-8")
    (folder / "sweep.json").write_text(json.dumps(json_object(analysis), indent=2) + "\n", encoding="utf-8")
    for table in TABLES:
        rows = table_rows(run, analysis, table)
        first = next(rows, {})
        header = list(first) or ["sweep", *IDENTITY, "simulated"]
        with (folder / f"{table}.csv").open("w", encoding="utf-8", errors="replace", newline="") as file:
            write_csv(file, header, map(dict.values, chain([first], rows) if first else ()))
