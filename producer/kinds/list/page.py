"""A list's overview as a page."""

from pathlib import Path

from markupsafe import Markup

from models.store.stored_run import StoredRun
from producer.kinds.list.overview import entries, tally
from producer.report.rendering import render
from producer.report.typeset import Typesetter
from worker.kinds.list.planner import ListParams
from worker.proof.printing.markdown import shortened


def findings(run: StoredRun, folder: Path) -> Markup:
    found, each = entries(run), ListParams.model_validate(run.spec.params).budget_each
    phrase = Typesetter().phrase
    return render(
        "list", entries=found, counts=tally(found), budget_each=each, phrase=phrase, shortened=shortened
    )
