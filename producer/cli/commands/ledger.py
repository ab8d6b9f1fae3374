"""`producer ledger`."""

import json
import sys

import click

from producer.cli.options import as_json, run_argument

GROUPS = ("run", "role", "route", "arm", "model", "day", "worker")


@click.command()
@run_argument
@click.option("--all", "every_run", is_flag=True, help="Every run in the database.")
@click.option(
    "--by",
    "groups",
    type=click.Choice(GROUPS),
    multiple=True,
    help="Group by this. Repeatable.  [default: role]",
)
@click.option(
    "--format",
    "form",
    type=click.Choice(["csv", "jsonl"]),
    help="Export every call, or with --by the groups.",
)
@as_json
def ledger(
    run: str | None, every_run: bool, groups: tuple[str, ...], form: str | None, as_json: bool
) -> None:
    """Show or export what a run's calls cost.

    \b
    Examples:
      producer ledger
      producer ledger --all --by day --by model
      producer ledger --format csv > calls.csv
    """
    from models.store import accounts
    from models.store.stored_run import StoredRun
    from producer.cli.views.ledger import print_ledger
    from producer.context import Context
    from producer.runs.ledger_export import write_rows, write_totals
    from producer.runs.opening import open_runs
    from producer.runs.status import run_fields

    if (run and every_run) or (form and as_json):
        raise click.UsageError("Give a run or --all, and --format or --json, but not both of either pair")
    database = open_runs(Context.load())
    record = None if every_run else StoredRun.find(database, run)
    run_id = record.id if record else None
    with database.read() as tx:
        if form and not groups:
            return write_rows(sys.stdout, form, tx, run_id)
        groups = groups or (("run",) if every_run else ("role",))
        grouped, total = accounts.totals_by(tx, run_id, groups), accounts.totals(tx, run_id)
    if form:
        write_totals(sys.stdout, form, groups, grouped)
    elif as_json:
        listed = [dict(zip(groups, key, strict=True)) | sums.fields() for key, sums in grouped.items()]
        click.echo(json.dumps((run_fields(record, total) if record else total.fields()) | {"groups": listed}))
    else:
        print_ledger(groups, grouped, total)
