"""A search's findings."""

from functools import partial
from pathlib import Path

from markupsafe import Markup

from models.store.stored_run import StoredRun
from producer.kinds.search.route_map import route_map, tone_of
from producer.kinds.search.stored import state_of
from producer.report.latex import document
from producer.report.margins import text_tools
from producer.report.markdown import without_preamble
from producer.report.rendering import figure, render
from producer.report.typeset import Typesetter
from producer.text.terminal import SIMULATED
from worker.kinds.search.accounts import verdict_of
from worker.kinds.search.evidence import result_of
from worker.kinds.search.state import route_key

MAP_CAPTION = "Green passed the final audit, red has an objection that stands, and amber only added lemmas."


def findings(run: StoredRun, folder: Path) -> Markup:
    state = state_of(run)
    result = result_of(state)
    macros, problem = without_preamble(state.params.problem)
    if state.winner:
        text = state.winner.candidate
        notices = [SIMULATED] * run.simulated + [" ".join(result.evidence_statement)]
        source = document(
            run.title, notices, {"Problem": problem, text.claim.capitalize(): text.text}, macros
        )
        (folder / "proof.tex").write_text(source, encoding="utf-8", errors="replace")
    return render(
        "search",
        run=run,
        state=state,
        result=result,
        problem=problem,
        route_map=state.rounds and figure(route_map(state, run.simulated), folder, MAP_CAPTION),
        verdict_of=partial(verdict_of, state),
        tone_of=partial(tone_of, state),
        route_key=route_key,
        **text_tools(Typesetter(macros)),
    )
