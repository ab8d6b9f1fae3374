"""A calibration's findings."""

from pathlib import Path

from markupsafe import Markup

from models.store.stored_run import StoredRun
from producer.kinds.calibrate.document import HEADER, Calibration
from producer.report.rendering import render
from producer.report.typeset import Typesetter


def findings(run: StoredRun, folder: Path) -> Markup:
    return render("calibrate", found=Calibration.of(run), header=HEADER, phrase=Typesetter().phrase)
