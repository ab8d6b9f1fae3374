"""Whether a paper came of the run, and the findings on its draft."""

from pathlib import Path

from markupsafe import Markup

from models.store.stored_run import StoredRun
from producer.kinds.audit.paper import page as audit
from producer.kinds.audit.paper.verdicts import Verdicts
from producer.kinds.audit.written.telling import told
from producer.report.rendering import render
from producer.report.typeset import Typesetter


def findings(run: StoredRun, folder: Path) -> Markup:
    verdicts = Verdicts.of(run)
    card = render("written", outcome=run.outcome, sentences=told(run, verdicts), phrase=Typesetter().phrase)
    return card + audit.findings(run, folder) if verdicts.state.params.paper.text else card
