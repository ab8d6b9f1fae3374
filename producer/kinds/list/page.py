"""A list's overview as a page."""

from pathlib import Path

from markupsafe import Markup

from models.store.stored_run import StoredRun
from producer.kinds.list.overview import entries, tally
from producer.report.rendering import render
from producer.report.typeset import Typesetter
from worker.kinds.list.planner import ListParams


def findings(run: StoredRun, folder: Path) -> Markup:
    found = entries(run)
    return render(
        "list",
        entries=found,
        counts=tally([entry.member for entry in found]),
        budget_each=ListParams.model_validate(run.spec.params).budget_each,
        phrase=Typesetter().phrase,
    )
