"""What a run that writes a paper leaves: the paper if it passed, and otherwise the accepted text."""

from pathlib import Path

from models.store.stored_run import StoredRun
from producer.kinds.audit.paper.verdicts import Verdicts
from producer.kinds.audit.written import disclosure
from worker.proof.printing.latex import with_ending
from worker.proof.state.scrutiny import AuditOutcome
from worker.stop import Stop
from worker.tools import latex

PAPER, PDF, DRAFT, PROOF = "paper.tex", "paper.pdf", "draft.tex", "proof.tex"
NO_PDF = "paper.log"  # Says why this machine could not make the PDF.


def _write_paper(source: str, folder: Path) -> None:
    paper, pdf = folder / PAPER, folder / PDF
    if pdf.exists() and paper.exists() and paper.read_bytes() == source.encode():
        return
    pdf.unlink(missing_ok=True)
    paper.write_bytes(source.encode())
    made = latex.Compiled(fault=why) if (why := latex.missing()) else latex.compiled(source, Stop())
    if made.pdf:
        pdf.write_bytes(made.pdf)
    else:
        (folder / NO_PDF).write_text(f"{made.fault}\n", encoding="utf-8")


def write(run: StoredRun, verdicts: Verdicts, folder: Path) -> None:
    audited, searched = verdicts.state.params.paper.text, verdicts.layout.searched
    assert searched
    if run.outcome == verdicts.outcome == AuditOutcome.PASSED:
        (folder / DRAFT).write_bytes(audited.encode())
        (folder / PROOF).unlink(missing_ok=True)
        _write_paper(with_ending(audited, disclosure.statement(run, verdicts)), folder)
        return
    for name in (PAPER, PDF):
        (folder / name).unlink(missing_ok=True)
    (folder / PROOF).write_bytes(searched.proof.encode(errors="replace"))
    if audited:
        (folder / DRAFT).write_bytes(with_ending(audited, disclosure.NOT_PASSED).encode())
