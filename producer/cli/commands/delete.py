"""`producer delete`."""

import json
import sys

import click

from producer.cli.options import as_json


@click.command()
@click.argument("names", metavar="[RUN]...", nargs=-1)
@click.option(
    "--older-than", metavar="DAYS", type=click.FloatRange(0), help="Only runs that stopped so long ago."
)
@click.option("--yes", is_flag=True, help="Do not ask first.")
@as_json
def delete(names: tuple[str, ...], older_than: float | None, yes: bool, as_json: bool) -> None:
    """Remove stopped runs' prompts, replies and folders, for good. Their ledger rows stay.

    With no RUN, --older-than chooses among the runs that you started in this folder.

    \b
    Examples:
      producer delete 20261225-114057
      producer delete --older-than 30 --yes
    """
    if (not names and older_than is None) or "" in names:
        raise click.UsageError("Name the runs to delete, or give --older-than")
    from models.errors import UserError
    from models.plural import counted
    from models.store import starters
    from models.store.deletion import compact
    from producer.context import Context
    from producer.runs import deletion
    from producer.runs.opening import open_runs
    from producer.text.terminal import one_line

    context = Context.load()
    database = open_runs(context)
    chosen = deletion.choose(database, names, older_than)
    if not names:
        with database.read() as tx:
            own = {run.id for run in starters.own_runs(tx, database, context.settings)}
        chosen = [run for run in chosen if run.id in own]
    runs = counted(len(chosen), "run")
    if chosen and not yes:
        for run in chosen:
            click.echo(f"{run.id}  {run.outcome or run.state}  {one_line(run.title, 50)}", err=True)
        if not sys.stdin.isatty():
            raise UserError(f"This would delete {runs} for good. Add --yes to do it.")
        if not click.confirm(f"Delete the texts and folders of {runs}, for good?", err=True):
            raise UserError("Nothing was deleted.")
    for run in chosen:
        deletion.delete(context, run)
    compacted = bool(chosen) and compact(database)
    if as_json:
        click.echo(json.dumps({"deleted": [run.id for run in chosen], "compacted": compacted}))
    elif not chosen:
        click.echo(f"No stopped run{'' if names else ' that you started in this folder'} is that old.")
    else:
        click.echo(f"Deleted {runs}. The ledger is unchanged.")
        if not compacted:
            click.echo("A run is at work, so the space is reused but not returned.")
            click.echo(f"To return it later: producer delete {chosen[0].id} --yes")
