"""How a calibration is shown and written out."""

from pathlib import Path

from rich.console import Group, RenderableType
from rich.table import Table
from rich.text import Text

from models.frozen import Json
from models.store.stored_run import StoredRun
from producer.kinds.calibrate.document import HEADER, Calibration, markdown
from producer.kinds.contract import Hooks
from producer.text.spreadsheet import write_csv
from producer.text.terminal import plain


def _fields(run: StoredRun) -> Json:
    found = Calibration.of(run)
    return {
        "proofs": found.params.proofs,
        "audited": len(found.audited),
        "pass_mark": found.params.pass_mark,
        "passes": [row.fields() for row in found.figures],
    }


def _table(found: Calibration) -> RenderableType:
    table = Table(box=None, pad_edge=False)
    for title in HEADER:
        table.add_column(title, justify="right", overflow="fold")
    for row in found.rows():
        table.add_row(*row)
    return Group(Text(plain(found.progress)), table)


def _closing(run: StoredRun) -> RenderableType:
    found = Calibration.of(run)
    return Group(_table(found), Text(found.legend, "dim"))


def _write(run: StoredRun, folder: Path) -> None:
    (folder / "calibration.md").write_text(markdown(run), encoding="utf-8")
    rows = (
        (each.name, each.rating, number, audit.model, audit.verdict, audit.fault, run.simulated)
        for each in Calibration.of(run).audited
        for number, audit in enumerate(each.audits, 1)
    )
    with (folder / "calibration.csv").open("w", encoding="utf-8", newline="") as file:
        write_csv(file, ("proof", "rating", "pass", "model", "verdict", "fault", "simulated"), rows)


HOOKS = Hooks(
    fields=_fields,
    board=lambda run: _table(Calibration.of(run)),
    closing=_closing,
    write=_write,
)
