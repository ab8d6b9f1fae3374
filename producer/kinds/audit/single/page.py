"""The findings on one proof."""

from markupsafe import Markup

from models.store.stored_run import StoredRun
from producer.kinds.audit.single.stored import findings_of, params_of
from producer.report.margins import text_tools
from producer.report.rendering import render
from producer.report.typeset import Typesetter


def findings(run: StoredRun) -> Markup:
    found, params = findings_of(run), params_of(run)
    typesetter = Typesetter(params.problem)
    typesetter.learn(params.candidate.text, found.origins.file)
    return render(
        "audit",
        found=found,
        problem=params.problem,
        text=params.candidate.text,
        **text_tools(typesetter, found.where, found.own_line),
    )
