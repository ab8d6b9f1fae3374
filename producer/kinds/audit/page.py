"""An audit's part of the report."""

from pathlib import Path

from markupsafe import Markup

from models.store.stored_run import StoredRun
from producer.kinds.audit.paper import page as paper
from producer.kinds.audit.single import page as single
from producer.kinds.audit.written import page as written
from worker.kinds.audit.paper.params import is_paper


def findings(run: StoredRun, folder: Path) -> Markup:
    if run.spec.params.get("commission"):
        return written.findings(run, folder)
    return paper.findings(run, folder) if is_paper(run.spec) else single.findings(run)
