"""A run as one HTML file that works offline."""

from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from models.stored_run import RunRecord


def write_report(run: "RunRecord", folder: Path) -> Path:
    """Writes report.html, and beside it the plots and any proof as LaTeX. Raises only if the disk refuses."""
    from producer.report.page import write_page

    return write_page(run, folder)
