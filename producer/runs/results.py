"""Renders a run's folder from SQL."""

import json
from pathlib import Path

from models.folder_lock import locked
from models.spec import Kind
from models.store import lists
from models.store.stored_run import StoredRun
from producer.context import Context
from producer.kinds.contract import hooks_of
from producer.report import page
from producer.runs.call_records import call_records
from producer.runs.status import run_fields


def _summary(run: StoredRun) -> str:
    return json.dumps(hooks_of(run.kind).fields(run) | run_fields(run, run.totals()), indent=2) + "\n"


def _up_to_date(folder: Path, run: StoredRun) -> bool:
    """Whether a folder is whole and current. The report is written last, so an older one was cut short."""
    summary, report = folder / "run.json", folder / "report.html"
    whole = summary.exists() and report.exists() and report.stat().st_mtime >= summary.stat().st_mtime
    return whole and summary.read_bytes() == _summary(run).encode()


def preload(kind: Kind) -> None:
    """Does what takes a fixed time, for a caller that is only waiting for its run to end."""
    page.preload(kind)
    hooks_of(kind).preload()


def write_results(context: Context, run: StoredRun) -> Path:
    """Writes a run's folder. A list's overview goes with any of its members, and all of them with it."""
    for member in run.members():
        if not _up_to_date(context.folder(member.id), member):
            _write_folder(context, member)
    if lists.is_member(run.id):
        _write_folder(context, StoredRun.load(run.database, lists.root(run.id)))
    return _write_folder(context, run)


def _write_folder(context: Context, run: StoredRun) -> Path:
    folder = context.folder(run.id)
    with (
        locked(folder),  # Everyone who watched the run comes here at the same moment.
        call_records(context.settings, run, folder / "ledger") as packs,
    ):
        (folder / "run.json").write_text(_summary(run), encoding="utf-8")
        hooks_of(run.kind).write(run, folder)
        page.write_report(run, folder, packs)
    return folder
