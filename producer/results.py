"""Renders a run's folder from SQL, and tells the user how the run stands."""

import json
from pathlib import Path

import click

from models import accounts
from models.folder_lock import locked
from models.runs import State
from models.stored_run import RunRecord
from producer import views
from producer.context import Context
from producer.ledger_export import write_rows, write_totals
from producer.status import Status, run_fields
from producer.terminal import console, plain
from producer.workload import workload


def folder_of(context: Context, run: RunRecord) -> Path:
    return context.settings.results / run.id


def _write_ledger(run: RunRecord, folder: Path) -> None:
    folder.mkdir(exist_ok=True)
    with run.database.read() as tx:
        with (folder / "calls.csv").open("w", encoding="utf-8", newline="") as file:
            write_rows(file, "csv", accounts.rows(tx, run.id))
        with (folder / "totals.csv").open("w", encoding="utf-8", newline="") as file:
            write_totals(file, "csv", ("role", "model"), accounts.totals_by(tx, run.id, ("role", "model")))


def write_results(context: Context, run: RunRecord) -> Path:
    from producer.report.page import write_report  # `status` has no need of it.

    folder = folder_of(context, run)
    with locked(folder):  # Everyone who watched the run comes here at the same moment.
        _write_ledger(run, folder / "ledger")
        summary = workload(run.kind).fields(run) | run_fields(run, run.totals())
        (folder / "run.json").write_text(json.dumps(summary, indent=2) + "\n", encoding="utf-8")
        workload(run.kind).write(run, folder)
        write_report(run, folder)
    return folder


def _short(path: Path) -> str:
    return plain(str(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path))


def print_status(context: Context, status: Status, *, as_json: bool) -> None:
    run = status.run
    folder = folder_of(context, run)
    if as_json:
        fields = status.fields() | {"folder": str(folder) if folder.exists() else None}
        click.echo(json.dumps(fields | workload(run.kind).fields(run) | fields))
        return
    out = console()
    out.print(views.live(status) if run.state is State.RUNNING else views.stopped(status))
    if run.state is not State.RUNNING and folder.exists():
        out.print(f"Report: {_short(folder / 'report.html')}", soft_wrap=True)
    if step := views.next_step(status):
        out.print(step, soft_wrap=True)
