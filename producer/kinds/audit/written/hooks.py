"""How a run that writes a paper is shown and written out. Once there is a draft, its audit is shown too."""

from pathlib import Path

from rich.console import Group, RenderableType

from models.frozen import Json
from models.store.stored_run import StoredRun
from producer.kinds.audit import wording
from producer.kinds.audit.paper.hooks import HOOKS as AUDIT
from producer.kinds.audit.paper.verdicts import Verdicts
from producer.kinds.audit.written import files
from producer.kinds.audit.written.telling import told, why_not
from producer.kinds.contract import Hooks
from worker.proof.state.scrutiny import AuditOutcome
from worker.tools import latex


def _drafted(run: StoredRun) -> bool:
    return bool(run.spec.params["paper"]["text"])


def _fields(run: StoredRun) -> Json:
    return AUDIT.fields(run) | {
        "search": run.spec.params["commission"]["search"],
        "paper": files.PAPER if run.outcome == AuditOutcome.PASSED else None,
        "why_not": why_not(run, Verdicts.of(run)),
    }


def _board(run: StoredRun) -> RenderableType:
    if _drafted(run):
        return AUDIT.board(run)
    return Group(*map(wording.shown, (*told(run, Verdicts.of(run)), *wording.at_work(run))))


def _closing(run: StoredRun) -> RenderableType:
    verdicts = Verdicts.of(run)
    headline, *rest = told(run, verdicts)
    if run.outcome == AuditOutcome.PASSED and (why := latex.missing()):
        rest.append(f"This machine cannot make {files.PDF}. {why}")
    audit = (AUDIT.closing(run), "") if _drafted(run) else ()
    return Group(*audit, wording.styled(headline, verdicts.outcome), *map(wording.shown, rest))


def _write(run: StoredRun, folder: Path) -> None:
    if _drafted(run):
        AUDIT.write(run, folder)
    files.write(run, Verdicts.of(run), folder)


HOOKS = Hooks(fields=_fields, board=_board, closing=_closing, write=_write)
