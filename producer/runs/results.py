"""Renders a run's folder from SQL."""

import json
from pathlib import Path

from models.folder_lock import locked
from models.spec import Kind
from models.store.runs import RunState
from models.store.stored_run import StoredRun
from producer.context import Context
from producer.kinds.contract import hooks_of
from producer.report import page
from producer.report.bundle import LinkedBundle, write_shared
from producer.runs.call_records import call_records
from producer.runs.status import run_fields


def _summary(run: StoredRun) -> str:
    return json.dumps(hooks_of(run.kind).fields(run) | run_fields(run, run.totals()), indent=2) + "\n"


def _up_to_date(folder: Path, run: StoredRun, not_before: float) -> bool:
    """Whether a folder is whole and current. The report is written last, so an older one was cut short."""
    summary, report = folder / "run.json", folder / "report.html"
    if not (summary.exists() and report.exists()):
        return False
    recent = report.stat().st_mtime >= max(summary.stat().st_mtime, not_before)
    return recent and summary.read_bytes() == _summary(run).encode()


def preload(kind: Kind) -> None:
    """Does what takes a fixed time, for a caller that is only waiting for its run to end."""
    page.preload(kind)
    hooks_of(kind).preload()


def write_results(context: Context, run: StoredRun) -> Path:
    """Writes a run's folder. A list's overview goes with any of its members, and all of them with it."""
    if run.kind is Kind.LIST:
        _write_members(context, run)
    if run.row.parent:
        _write_folder(context, StoredRun.load(run.database, run.row.parent))
    return _write_folder(context, run)


def _write_members(context: Context, run: StoredRun) -> None:
    """Writes the folders that have changed. Only a finished problem's report carries its style and script.

    They weigh 0.7 MB, so the others link to one copy in the list's folder.
    """
    with locked(context.folder(run.id)):
        shared_since = write_shared(context.folder(run.id))
    for member in run.members():
        linked = None if member.state is RunState.DONE else LinkedBundle(f"../{run.id}")
        if not _up_to_date(context.folder(member.id), member, shared_since if linked else 0):
            _write_folder(context, member, linked)


def _write_folder(context: Context, run: StoredRun, linked: LinkedBundle | None = None) -> Path:
    folder = context.folder(run.id)
    with (
        locked(folder),  # Everyone who watched the run comes here at the same moment.
        call_records(context.settings, run, folder / "ledger") as packs,
    ):
        (folder / "run.json").write_text(_summary(run), encoding="utf-8")
        hooks_of(run.kind).write(run, folder)
        page.write_report(run, folder, packs, linked)
    return folder
