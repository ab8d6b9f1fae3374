"""A calibration's findings."""

from pathlib import Path

from markupsafe import Markup

from models.store.stored_run import StoredRun
from producer.kinds.calibrate.document import HEADER, Calibration
from producer.report.margins import text_tools
from producer.report.rendering import render
from producer.report.typeset import Typesetter
from worker.kinds.calibrate.planner import PROOFS, GradedProof, audited_proofs


def findings(run: StoredRun, folder: Path) -> Markup:
    return render(
        "calibrate",
        found=Calibration.of(run),
        header=HEADER,
        audited=audited_proofs(run),
        graded=lambda at: GradedProof.model_validate(run.item(PROOFS, at)),
        **text_tools(Typesetter()),
    )
