"""A fill's findings."""

from pathlib import Path

from markupsafe import Markup

from models.store.stored_run import StoredRun
from producer.kinds.fill.files import filled_copies, whole_diff
from producer.kinds.fill.findings import DONE, FillFindings
from producer.report.rendering import render
from producer.report.typeset import Typesetter
from worker.kinds.fill.state import COMPLETE
from worker.tools.lean.sources import normalized


def findings(run: StoredRun, folder: Path) -> Markup:
    found = FillFindings.of(run)
    changes = normalized(whole_diff(found.state, filled_copies(found.state)))
    complete = run.outcome in COMPLETE
    return render(
        "fill", found=found, changes=changes, done=DONE, complete=complete, phrase=Typesetter().phrase
    )
