"""Renders a run's folder from SQL."""

import json
from pathlib import Path

from models import accounts
from models.folder_lock import locked
from models.stored_run import RunRecord
from producer.context import Context
from producer.ledger_export import write_rows, write_totals
from producer.report.page import write_report
from producer.status import run_fields
from producer.workload import workload


def _write_ledger(run: RunRecord, folder: Path) -> None:
    folder.mkdir(exist_ok=True)
    with run.database.read() as tx:
        with (folder / "calls.csv").open("w", encoding="utf-8", newline="") as file:
            write_rows(file, "csv", accounts.rows(tx, run.id))
        with (folder / "totals.csv").open("w", encoding="utf-8", newline="") as file:
            write_totals(file, "csv", ("role", "model"), accounts.totals_by(tx, run.id, ("role", "model")))


def write_results(context: Context, run: RunRecord) -> Path:
    folder = context.folder(run.id)
    with locked(folder):  # Everyone who watched the run comes here at the same moment.
        _write_ledger(run, folder / "ledger")
        summary = workload(run.kind).fields(run) | run_fields(run, run.totals())
        (folder / "run.json").write_text(json.dumps(summary, indent=2) + "\n", encoding="utf-8")
        workload(run.kind).write(run, folder)
        write_report(run, folder)
    return folder
