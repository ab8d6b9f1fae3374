"""An audit as Markdown."""

from models.store.stored_run import StoredRun
from producer.kinds.audit.findings import Findings, PlacedGap
from producer.text.terminal import SIMULATED, plain
from worker.kinds.search.accounts import audit_account, certificate_account
from worker.proof.markdown import bullets, fenced, paragraphs, titled
from worker.proof.state.records import Hunt

QUOTED_LINES = 8  # Of a gap's span: enough to find the place.


def _gap(placed: PlacedGap, lines: list[str]) -> str:
    gap = placed.gap
    quoted = [line for first, last in gap.spans for line in lines[first - 1 : last][:QUOTED_LINES]]
    return paragraphs(
        f"### {placed.heading}",
        fenced("\n".join(quoted)) if quoted else None,
        gap.text,
        gap.ruling_reason and f"On checking: {gap.ruling_reason}",
    )


def markdown(run: StoredRun) -> str:
    found = Findings.of(run)
    hunt, lines = found.scrutiny.hunt or Hunt(), found.params.candidate.text.split("\n")
    # The gaps have their own section, where they carry the line numbers of the user's files.
    readings = (audit.model_copy(update={"gaps": (), "replaces": None}) for audit in found.audits)
    text = paragraphs(
        f"# Audit of {found.origins.file}",
        f"> {SIMULATED}" if run.simulated else None,
        f"**{found.headline}**",
        bullets(found.summary()),
        titled("## Gaps", paragraphs(*(_gap(each, lines) for each in found.gaps))),
        titled("## Hunt", paragraphs(hunt.report, *map(certificate_account, hunt.certificates))),
        *(titled(f"## Auditor {number}", audit_account(audit)) for number, audit in enumerate(readings, 1)),
    )
    return plain(text) + "\n"
