"""The page around a run's findings: heading, cost, calls, and the policy that lets nothing else run."""

import logging
import re
from collections.abc import Iterable
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any
from uuid import uuid4

from markupsafe import Markup

from models.spec import Kind
from models.store.accounts import Totals
from models.store.ledger import utc
from models.store.stored_run import StoredRun
from producer.report.bundle import LinkedBundle, bundle
from producer.report.calls import packs_of
from producer.report.rendering import TEMPLATES
from producer.report.whereabouts import WithoutWhereabouts
from producer.text.terminal import one_line
from worker.proof.printing.markdown import FORMULA_MARK

_SECTION = re.compile(r'<section id="([\w-]+)" aria-label="([^"]+)"')
_WITHOUT_RUN = re.compile(r"<code>producer (?:resume|retry|rescore)(?= --|</code>)")


def naming_the_run(html: Markup, run: StoredRun) -> Markup:
    """Puts the run's id into each command that lacks one, and so would act on its user's latest run."""
    return Markup(_WITHOUT_RUN.sub(lambda found: f"{found[0]} {run.id}", str(html)))


def findings_of(run: StoredRun, folder: Path) -> Markup:
    """The part that the run's kind renders. A fault there must not cost the user a paid run's record."""
    try:
        found: Markup = import_module(f"producer.kinds.{run.kind}.page").findings(run, folder)
    except OSError:
        raise
    except Exception as error:
        fault = (
            f"The report lacks the run's findings, because of a fault in proofmill: {one_line(repr(error))}"
        )
        logging.getLogger(__name__).error(fault)
        return Markup('<p class="note bad">{} The run itself is unharmed.</p>').format(fault)
    return naming_the_run(found, run)


def preload(kind: Kind) -> None:
    """Loads the kind's page and compiles the templates."""
    import_module(f"producer.kinds.{kind}.page")
    for name in TEMPLATES.list_templates():
        TEMPLATES.get_template(name)


def page_values(run: StoredRun, findings: Markup, totals: Totals) -> dict[str, Any]:
    """What page.html.j2 shows."""
    return {
        "run": run,
        "title": run.title,
        "reason": run.reason,
        "subtitle": f"proofmill {run.kind} · {run.id} · {utc(run.row.created_at):%Y-%m-%d %H:%M} UTC",
        "simulated": run.simulated,
        "findings": findings,
        "sections": [
            *_SECTION.findall(str(findings)),
            ("cost", "Cost"),
            *([] if run.kind is Kind.LIST else [("calls", "Calls")]),
        ],
        "totals": totals,
        "naming_the_run": partial(naming_the_run, run=run),
        "roles": run.totals_by("role"),
    }


def standalone_page(title: str, subtitle: str, findings: Markup, *, simulated: bool) -> str:
    """A page in the report's style for findings that belong to no single run."""
    return TEMPLATES.get_template("frame.html.j2").render(
        title=title,
        subtitle=subtitle,
        simulated=simulated,
        findings=findings,
        sections=_SECTION.findall(str(findings)),
        bundle=bundle(math=FORMULA_MARK in findings),
        packs=(),
    )


def write_report(
    run: StoredRun, folder: Path, packs: Iterable[Markup] | None = None, linked: LinkedBundle | None = None
) -> Path:
    """Writes report.html, and beside it the plots and any proof as LaTeX. Raises only if the disk refuses.

    The page carries its own style and script, unless they are `linked`.
    """
    folder.mkdir(parents=True, exist_ok=True)
    shown = WithoutWhereabouts(run)
    findings = shown.html(findings_of(run, folder))
    page = TEMPLATES.get_template("page.html.j2").generate(
        page_values(run, findings, run.totals()),
        title=shown(run.title),
        reason=shown(run.reason or ""),
        bundle=linked or bundle(math=FORMULA_MARK in findings),
        packs=packs or packs_of(run),
    )
    # Two producers may follow one run, and either may be interrupted: a reader sees only whole reports.
    draft = folder / f".report-{uuid4().hex}.html"
    try:
        with draft.open("w", encoding="utf-8", errors="replace", newline="") as file:
            file.writelines(page)
        return draft.replace(folder / "report.html")
    finally:
        draft.unlink(missing_ok=True)
