"""The findings on one proof."""

from markupsafe import Markup

from models.store.stored_run import StoredRun
from producer.kinds.audit.single.stored import findings_of, params_of
from producer.report.margins import text_tools
from producer.report.rendering import render
from producer.report.typeset import Typesetter
from worker.documents.tex.macros import split_macros
from worker.proof.printing.markdown import without_preamble


def findings(run: StoredRun) -> Markup:
    found, params = findings_of(run), params_of(run)
    text = params.candidate.text
    macros, problem = without_preamble(params.problem)
    typesetter = Typesetter(macros | split_macros(text)[0])
    preamble, _, body = text.rpartition(r"\begin{document}")
    return render(
        "audit",
        found=found,
        given=params.problem,
        problem=problem,
        text="\n" * preamble.count("\n") + body,  # Gaps count their lines in the whole text.
        **text_tools(typesetter, found.where, found.own_line),
    )
