"""An audit's findings."""

from pathlib import Path

from markupsafe import Markup

from models.store.stored_run import StoredRun
from producer.inputs.tex.macros import split_macros
from producer.kinds.audit.findings import Findings
from producer.report.margins import text_tools
from producer.report.markdown import without_preamble
from producer.report.rendering import render
from producer.report.typeset import Typesetter
from worker.proof.state.records import Gap


def findings(run: StoredRun, folder: Path) -> Markup:
    found = Findings.of(run)
    text = found.params.candidate.text
    macros, problem = without_preamble(found.params.problem)
    typesetter = Typesetter(macros | split_macros(text)[0])
    preamble, _, body = text.rpartition(r"\begin{document}")

    def place(gap: Gap) -> str:
        return ", ".join(map(str, found.origins.places(*gap.spans))) or "Whole text"

    return render(
        "audit",
        found=found,
        problem=problem,
        text="\n" * preamble.count("\n") + body,  # Gaps count their lines in the whole text.
        **text_tools(typesetter, place, lambda number: found.origins.lines[number - 1][1]),
    )
