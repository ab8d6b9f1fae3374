"""A search's findings."""

from functools import partial
from pathlib import Path

from markupsafe import Markup

from models.stored_run import RunRecord
from producer.report.latex import document
from producer.report.margins import text_tools
from producer.report.markdown import without_preamble
from producer.report.rendering import figure, render
from producer.report.route_map import route_map, tone_of
from producer.report.typeset import Typesetter
from producer.search.stored import picture_of
from producer.terminal import SIMULATED
from worker.proof.accounts import verdict_of
from worker.proof.evidence import result_of
from worker.proof.picture import route_key

MAP_CAPTION = "Green passed the final audit, red has an objection that stands, and amber only added lemmas."


def findings(run: RunRecord, folder: Path) -> Markup:
    picture = picture_of(run)
    result = result_of(picture)
    macros, problem = without_preamble(picture.params.problem)
    if picture.winner:
        text = picture.winner.candidate
        notices = [SIMULATED] * run.simulated + [" ".join(result.evidence_statement)]
        source = document(
            run.title, notices, {"Problem": problem, text.claim.capitalize(): text.text}, macros
        )
        (folder / "proof.tex").write_text(source, encoding="utf-8", errors="replace")
    return render(
        "search",
        run=run,
        picture=picture,
        result=result,
        problem=problem,
        route_map=picture.rounds and figure(route_map(picture, run.simulated), folder, MAP_CAPTION),
        verdict_of=partial(verdict_of, picture),
        tone_of=partial(tone_of, picture),
        route_key=route_key,
        **text_tools(Typesetter(macros)),
    )
