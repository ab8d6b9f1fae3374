"""A search's findings."""

from functools import partial
from pathlib import Path

from markupsafe import Markup

from models.plural import counted
from models.store.stored_run import StoredRun
from producer.kinds.search import views
from producer.kinds.search.progress import anchor_of, furthest, gap_anchor, trouble_in
from producer.kinds.search.proof_tex import environments
from producer.kinds.search.route_map import route_map, tone_of
from producer.kinds.search.stored import accepted, draft_changes, state_of
from producer.report.html import Link
from producer.report.margins import text_tools
from producer.report.rendering import render, write_plot
from producer.report.typeset import Typesetter
from producer.text.terminal import SIMULATED
from worker.kinds.search.accounts import round_name, verdict_of
from worker.kinds.search.evidence import partial_sentence, result_of
from worker.kinds.search.known import paper_account
from worker.kinds.search.state import route_key
from worker.proof.printing.latex import document
from worker.proof.printing.markdown import without_preamble


def findings(run: StoredRun, folder: Path) -> Markup:
    state = state_of(run)
    result = result_of(state)
    if panel := accepted(state):
        macros, problem = without_preamble(state.params.problem)
        notices = [SIMULATED] * run.simulated + [" ".join(result.evidence_statement)]
        parts = environments(problem, panel.candidate, panel.outside or (), macros)
        source = document(run.title, notices, parts)
        (folder / "proof.tex").write_text(source, encoding="utf-8", errors="replace")
    elif not state.checking:  # What had passed may have been taken back.
        (folder / "proof.tex").unlink(missing_ok=True)
    if state.rounds:
        write_plot(route_map(state, run.simulated), folder)
    jobs, begun = run.unfinished_jobs(), views.under_way(run)
    unresolved = run.state == "done" and not state.winner
    links = {name: Link(f"lemma-{state.repeats.get(name, name)}") for name in state.bank}
    return render(
        "search",
        run=run,
        state=state,
        result=result,
        activity=views.heading(state, jobs).plain,
        next_step=unresolved and views.next_step(run, state, result),
        advice=views.advice(state.statement),
        furthest=furthest(state),
        under_way=begun,
        families=views.families_of(state, begun),
        stages={each.route: views.stage([job for job in jobs if job.route == each.route]) for each in begun},
        changes=draft_changes(state),
        round_name=round_name,
        anchor_of=anchor_of,
        route_key=route_key,
        counted=counted,
        paper_account=paper_account,
        partial_sentence=partial(partial_sentence, state),
        **{ask.__name__: partial(ask, state) for ask in (verdict_of, tone_of, trouble_in, gap_anchor)},
        **text_tools(Typesetter(state.params.problem, links)),
    )
