"""`producer import`."""

from pathlib import Path
from tempfile import TemporaryFile
from typing import Any

import click

from producer.cli.commands import sweep
from producer.cli.options import FILE, PATH, as_json, run_name


@click.command("import")
@click.argument("files", metavar="FILE...", nargs=-1, required=True, type=PATH)
@click.option("--data", type=FILE, help="For a batch's output: the questions and keys, by custom_id.")
@click.option(
    "--columns",
    multiple=True,
    metavar="LIST",
    help="Such as answer=gold,reply=outputs. setting=NAME compares a column's values; ignore=NAME skips it.",
)
@click.option(
    "--arms",
    multiple=True,
    metavar="LIST",
    help="Such as x1,x8 for every effort, or lowx8.  [default: 1, 2, 4 … 64 samples, as far as they go]",
)
@sweep.stop_option
@sweep.ties_option
@sweep.select_option
@click.option(
    "--price",
    multiple=True,
    metavar="[MODEL=]HIT,MISS,OUTPUT",
    help="USD per million tokens, for all models or one. Repeatable.  [default: compare by tokens]",
)
@sweep.answers_option
@sweep.grader_option
@sweep.scorer_option
@click.option("--credit", metavar="TEXT", help="Whose samples these are. It is shown with every result.")
@run_name
@as_json
def import_(files: tuple[Path, ...], name: str | None, as_json: bool, **flags: Any) -> None:
    """Make a sweep from samples that were generated elsewhere, with no call and no spend.

    FILE is a log of Inspect AI, lm-eval's samples, MathArena's rows, or the output of an OpenAI or
    Anthropic batch. Name several, or a folder of them. Every reply is graded again, and where the log's
    own grade differs, that is listed.

    Any other FILE is JSONL, JSON, CSV or Parquet, gzipped or not. A row is a sample, in the order drawn:
    id, question, answer (the key) and reply, and optionally model, effort, input_tokens, output_tokens and
    score. A row may hold lists of replies. A sweep's own samples.csv needs no option. It prints how it
    read each column, and refuses a file in which two columns could hold one field and disagree.

    \b
    Examples:
      producer import logs/
      producer import batch_output.jsonl batch_errors.jsonl --data questions.csv
      producer import samples.jsonl --arms x1,x8 --stop lead --ties shortest
      producer import results/20261225-114057-3f2a/samples.csv
    """
    from producer.cli.running import warn
    from producer.cli.views.run import print_status
    from producer.context import Context
    from producer.kinds.sweep.importing.importer import read_import
    from producer.kinds.sweep.importing.settings import ImportOptions
    from producer.kinds.sweep.output.views import reading_lines
    from producer.runs.importing import store_import
    from producer.runs.results import write_results
    from worker.kinds.sweep.design import Batch

    context = Context.load()
    with TemporaryFile() as scratch:
        imported = read_import(files, ImportOptions.from_user(sweep.given(flags), "Import options"), scratch)
        if reading := Batch.of(imported.spec).reading:
            click.echo("\n".join(reading_lines(reading)), err=True)
        warn(imported.warnings)
        run = store_import(context, imported, name)
    del imported  # Scoring needs the room.
    write_results(context, run)
    print_status(context, run, as_json=as_json)
