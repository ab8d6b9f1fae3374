"""`producer export`."""

import json
import sys

import click

from producer.cli.options import run_argument


@click.command()
@run_argument
@click.option(
    "--table",
    type=click.Choice(["samples", "items", "arms"], case_sensitive=False),
    default="samples",
    show_default=True,
    help="A row for each sample, for each arm on each trial, or for each arm.",
)
def export(run: str | None, table: str) -> None:
    """Print a sweep's rows as JSON lines.

    They are the rows of its CSV files, with their types, read from the database. The sweep may be
    unfinished.

    \b
    Examples:
      producer export > samples.jsonl
      producer export baseline --table arms
    """
    from producer.context import Context
    from producer.kinds.sweep.analysis.pipeline import analyse
    from producer.kinds.sweep.output.rows import table_rows
    from producer.runs.opening import open_run

    stored = open_run(Context.load(), run)
    sys.stdout.writelines(json.dumps(row) + "\n" for row in table_rows(stored, analyse(stored), table))
