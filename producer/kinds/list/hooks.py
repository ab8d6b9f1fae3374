"""A list of problems, as the shared commands see it."""

from pathlib import Path

from models.billing.money import exact
from models.frozen import Json
from models.store.runs import RunState
from models.store.stored_run import StoredRun
from producer.exit_codes import Exit
from producer.kinds.contract import Hooks, hooks_of
from producer.kinds.list import views
from producer.kinds.list.overview import entries, tally
from producer.kinds.list.steering import revise
from producer.text.spreadsheet import write_csv
from worker.kinds.list.planner import ListParams


def _fields(run: StoredRun) -> Json:
    found, each = entries(run), ListParams.model_validate(run.spec.params).budget_each
    return {
        "budget_each": None if each is None else exact(each),
        "counts": tally(found),
        "problems": [entry.fields() for entry in found],
    }


def _write(run: StoredRun, folder: Path) -> None:
    rows = [entry.fields() for entry in entries(run)]
    cells = (["; ".join(cell) if isinstance(cell, list) else cell for cell in row.values()] for row in rows)
    with (folder / "problems.csv").open("w", encoding="utf-8", newline="") as file:
        write_csv(file, list(rows[0]), cells)


def _exit_code(run: StoredRun) -> Exit:
    solved = (
        member.state is RunState.DONE and hooks_of(member.kind).exit_code(member) is Exit.OK
        for member in run.members()
    )
    return Exit.OK if all(solved) else Exit.NOT_PROVED


def _share_done(run: StoredRun) -> float:
    members = run.members()
    return sum(member.state is not RunState.RUNNING for member in members) / len(members)


HOOKS = Hooks(
    fields=_fields,
    board=views.board,
    closing=views.closing,
    events=views.events,
    write=_write,
    exit_code=_exit_code,
    share_done=_share_done,
    revise=revise,
)
