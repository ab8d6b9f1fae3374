"""How the shared commands show and extend a sweep. What `status` of a stopped run does without loads late."""

from importlib import import_module
from pathlib import Path
from typing import Any

from rich.console import Group, RenderableType

from models.frozen import Json
from models.store.stored_run import StoredRun
from producer.context import Context
from producer.kinds.contract import Hooks, Revision
from producer.kinds.sweep.output import their_grades, views
from producer.kinds.sweep.output.summary import Summary, summarise
from producer.kinds.sweep.results.cut_replies import early_warnings
from producer.kinds.sweep.results.import_notes import ImportNotes
from worker.kinds.sweep.design import Batch, Item
from worker.kinds.sweep.samples import TrialResult


def _fields(run: StoredRun) -> Json:
    if not (reading := Batch.of(run.spec).reading):
        return summarise(run).fields
    return summarise(run).fields | {
        "reading": reading.model_dump() | their_grades.fields(ImportNotes.of(run))
    }


def _board(run: StoredRun) -> RenderableType:
    from producer.kinds.sweep.output.board import board

    return board(run)


def _write(run: StoredRun, folder: Path) -> None:
    from producer.kinds.sweep.analysis.pipeline import analyse
    from producer.kinds.sweep.output import exports

    exports.write(run, analyse(run), folder)
    their_grades.write(run, folder)


def _preload() -> None:
    import_module("producer.kinds.sweep.output.exports")
    for model in (Summary, Item, TrialResult):
        model.model_rebuild()  # Its schema would be built on first use.


def _revise(context: Context, run: StoredRun, given: dict[str, Any]) -> Revision:
    from producer.kinds.sweep.revising.extending import revise

    return revise(context, run, given)


def _regrade(run: StoredRun) -> list[str]:
    from producer.kinds.sweep.revising.regrading import regrade

    return regrade(run)


HOOKS = Hooks(
    fields=_fields,
    board=_board,
    closing=lambda run: Group(views.findings(summarise(run)), *their_grades.lines(ImportNotes.of(run))),
    write=_write,
    events=lambda run: list(early_warnings(run)),
    # Not the share of the lanes that exist: an adaptive cap opens them a block at a time.
    share_done=lambda run: run.lane_counts()[0] / Batch.of(run.spec).trials,
    preload=_preload,
    before_resume=_regrade,
    revise=_revise,
)
