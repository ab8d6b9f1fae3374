"""A fill's findings."""

from pathlib import Path

from markupsafe import Markup

from models.store.stored_run import StoredRun
from producer.kinds.fill.files import diff, filled_copy
from producer.kinds.fill.findings import FillFindings
from producer.report.rendering import render
from worker.kinds.fill.state import FillOutcome, for_lean


def findings(run: StoredRun, folder: Path) -> Markup:
    found = FillFindings.of(run)
    state, changes = found.state, ""
    if state.latest:
        changes = diff(state.params.name, state.source, for_lean(filled_copy(state, state.latest)))
    return render("fill", found=found, changes=changes, complete=run.outcome == FillOutcome.FILLED)
