"""How the audit of one proof is shown and written out."""

from pathlib import Path

from rich.console import Group, RenderableType
from rich.text import Text

from models.store.stored_run import StoredRun
from producer.kinds.audit import wording
from producer.kinds.audit.single.stored import findings_of, params_of
from producer.kinds.contract import Hooks
from producer.text.terminal import one_line
from worker.kinds.search.accounts import audit_account, certificate_account
from worker.proof.markdown import bullets, paragraphs, titled
from worker.proof.state.records import Hunt


def _board(run: StoredRun) -> RenderableType:
    return Text("\n".join(map(one_line, findings_of(run).summary() + wording.at_work(run))))


def _closing(run: StoredRun) -> RenderableType:
    found = findings_of(run)
    return Group(
        wording.styled(found.headline, found.outcome),
        *map(wording.shown, found.summary()),
        *(Group("", *wording.printed_gap(placed)) for placed in found.gaps),
    )


def _write(run: StoredRun, folder: Path) -> None:
    found, text = findings_of(run), params_of(run).candidate.text
    hunt = found.scrutiny.hunt or Hunt()
    # The gaps have their own section, where they carry the line numbers of the user's files.
    readings = (audit.model_copy(update={"gaps": (), "replaces": None}) for audit in found.audits)
    markdown = paragraphs(
        f"**{found.headline}**",
        bullets(found.summary()),
        titled("## Gaps", paragraphs(*(wording.written_gap(each, text) for each in found.gaps))),
        titled("## Hunt", paragraphs(hunt.report, *map(certificate_account, hunt.certificates))),
        *(titled(f"## Auditor {number}", audit_account(audit)) for number, audit in enumerate(readings, 1)),
    )
    wording.write_files(run, folder, found.fields(), found.origins.file, markdown)


HOOKS = Hooks(fields=lambda run: findings_of(run).fields(), board=_board, closing=_closing, write=_write)
