"""What `producer runs` prints."""

import json

import click
from rich.table import Column, Table

from models.billing.money import dollars
from models.store import runs
from models.store.ledger import utc
from models.store.schema import NoDatabase
from models.store.stored_run import StoredRun
from producer.cli.views.run import state_text
from producer.context import Context
from producer.runs.opening import open_runs
from producer.runs.status import run_fields
from producer.text.terminal import SIMULATED, console, one_line


def _latest(context: Context, limit: int) -> list[StoredRun]:
    try:
        database = open_runs(context)
    except NoDatabase:
        return []
    with database.read() as tx:
        return [StoredRun(database, row) for row in runs.newest_first(tx)[:limit]]


def print_runs(context: Context, limit: int, *, as_json: bool) -> None:
    latest = _latest(context, limit)
    if as_json:
        listed = [
            run_fields(run, run.totals()) | {"created_at": utc(run.row.created_at).isoformat()}
            for run in latest
        ]
        click.echo(json.dumps({"runs": listed}))
        return
    out = console()
    if not latest:
        out.print("There are no runs yet. Start one with `producer submit PROBLEM`.")
        return
    unwrapped = (Column(name, no_wrap=True) for name in ("Run", "Kind", "State", "Spent"))
    table = Table(*unwrapped, "Title", box=None, pad_edge=False)
    for run in latest:
        spent = dollars(run.spent) + ("+" if run.row.held else "") + ("*" if run.simulated else "")
        table.add_row(run.id, run.kind, state_text(run), spent, one_line(run.title, 60))
    out.print(table)
    if any(run.row.held for run in latest):
        out.print("+ Some calls are not settled; `producer status RUN` gives the most they can cost.")
    if any(run.simulated for run in latest):
        out.print(f"* {SIMULATED}", style="magenta")
