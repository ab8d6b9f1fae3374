"""Everything that an explorer is told. Isolation lives here: a brief holds nothing of another route but
what its assignment passes on."""

from collections.abc import Iterable, Sequence

from models.frozen import Frozen
from worker.kinds.search.accounts import execution_account, objections_to, round_account
from worker.kinds.search.assumptions import offered
from worker.kinds.search.contract import failed_computations
from worker.kinds.search.known import paper_account
from worker.kinds.search.records import Assignment, Move, RouteRound
from worker.kinds.search.repeats import Groups, repeats, without_repeats, wording
from worker.kinds.search.state import SearchState
from worker.proof.markdown import bullets, paragraphs, titled
from worker.proof.roles.prompting import Passage, numbered
from worker.proof.state.bank import assemble, stated, with_dependencies
from worker.proof.state.records import Asks, Execution, Lemma

MAX_RECALLED = 16_000  # Characters of an earlier conversation's experiments that the next one is shown.
UNCHECKED = (
    "A colleague looked for the problem in the literature. Nobody has checked these notes or the papers, "
    "and no referee sees them. Read a result in its paper before you rely on it."
)


class RouteBrief(Frozen):
    assignment: Assignment
    asks: Asks = Asks.STATEMENT
    hints: tuple[str, ...] = ()
    lemmas: tuple[Lemma, ...] = ()  # Audited ones that it may cite.
    plan: str = ""  # The route's latest.
    objections: tuple[str, ...] = ()
    background: tuple[Passage, ...] = ()
    rejected: tuple[str, ...] = ()  # Gists, which are never shown.
    text: str = ""  # The draft to repair, with its line numbers.
    cleared: tuple[str, ...] = ()  # The marks of lemmas that need no screening again. Never shown.
    first_lemma: int = 1
    added_references: int = 0
    examined_as: str = ""  # As in `Candidate`.
    same: Groups | None = None  # As in `Contract`. It changes a text, and so its jobs' keys. Never shown.
    banked: tuple[str, ...] = ()  # The wordings of lemmas that need no second proof. Never shown.


def first_lemma(state: SearchState, assignment: Assignment) -> int:
    """The next free number. An objection sticks to a lemma's id, so no id is used twice."""
    names, prefix = (*(each.id for each in state.params.inherited_lemmas), *state.homes), assignment.prefix
    return 1 + max((int(name.removeprefix(prefix)) for name in names if name.startswith(prefix)), default=0)


def findings(label: str, runs: Iterable[Execution]) -> list[Passage]:
    """The latest of these programs with their output, as one passage or none."""
    kept: list[str] = []
    room = MAX_RECALLED
    for account in reversed([execution_account(run) for run in runs if run.ran]):
        if (room := room - len(account)) < 0 and kept:
            break
        kept.append(account)
    return [Passage(label, paragraphs(*reversed(kept)))] if kept else []


def _last_text(drafts: Sequence[RouteRound]) -> str:
    """The latest text to which there can be objections, with the line numbers that they use."""
    for played in reversed(drafts):
        if played.examination:
            return numbered(played.examination.written.text)
        if (work := played.work) and failed_computations(work):
            whole = assemble(work.claim, work.lemmas, work.argument, work.outside, work.computations)
            return numbered(whole.text)
    return ""


def _unanswered(state: SearchState, rounds: Sequence[RouteRound]) -> tuple[str, ...]:
    """The objections to the latest text, and to each before it whose answers no auditor has judged."""
    objections: list[str] = []
    for played in reversed(rounds):
        objections += objections_to(state, played)
        if played.examination and not played.examination.unfinished_audit:
            break
    return tuple(dict.fromkeys(objections))


def _banked(state: SearchState, citable: Sequence[Lemma]) -> dict[str, str]:
    """The ids of the lemmas whose second proof would add nothing, by their wordings.

    One that rests on an outside result may be proved without it. One that builds on lemmas which the route
    has not seen cannot be handed to it.
    """
    within_reach = (each for each in reversed(state.audited.values()) if each in citable or not each.uses)
    return {
        wording(lemma): lemma.id
        for lemma in within_reach
        if not any(each.outside for each in with_dependencies([lemma.id], state.audited))
    }


def brief_for(state: SearchState, assignment: Assignment) -> RouteBrief:
    route, checked = state.routes.get(assignment.route), state.statement
    rounds, drafts = (route.rounds, route.drafts) if route else ((), ())
    own = route.lemma_ids if route else []
    lemmas = with_dependencies([*own, *assignment.shared], state.audited)
    banked = _banked(state, lemmas)
    unaudited = (lemma for played in drafts for lemma in played.lemmas if lemma.id not in state.bank)
    found_again = (banked.get(wording(lemma), "") for lemma in unaudited)
    lemmas = with_dependencies([*own, *assignment.shared, *found_again], state.audited)
    shown = without_repeats(lemmas, repeats(lemmas, state.same))
    papers = bullets(map(paper_account, state.known.papers if state.known else ()))
    plan = next((played.plan for played in reversed(drafts) if played.plan), "")
    objections, text = _unanswered(state, drafts), _last_text(drafts)
    history = [
        Passage(f"YOUR ROUND {played.assignment.round}", round_account(state, played, objections))
        for played in reversed(rounds)
        if played.assignment.round < assignment.round  # A repair has its text and objections instead.
    ]
    keeps_plan = assignment.move is Move.REVISE_PROOF and not assignment.turn  # Then it is shown as the plan.
    passages = [
        Passage("AUDITED LEMMAS THAT YOU MAY CITE", paragraphs(*map(stated, shown))),
        Passage("YOUR LAST TEXT", "" if assignment.turn else text),
        *history[:1],
        Passage("THE PROBLEM AS A COLLEAGUE RESTATED IT", checked.restatement if checked else ""),
        Passage("NOTES ON READING THE PROBLEM", checked.readings if checked else ""),
        *offered(state.params.assumptions),
        Passage("FOUND IN THE LITERATURE, UNCHECKED", titled(UNCHECKED, papers)),
        Passage("YOUR LAST PLAN", "" if keeps_plan else plan),
        *findings("YOUR EARLIER EXPERIMENTS", (run for played in drafts for run in played.experiments)),
        *history[1:],
    ]
    conditional = {panel.candidate.gist for panel in state.panels if panel.conditions}
    return RouteBrief(
        assignment=assignment,
        asks=state.asks,
        hints=state.params.hints,
        lemmas=lemmas,
        plan=plan,
        objections=objections,
        background=tuple(passage for passage in passages if passage.text),
        rejected=tuple(sorted(state.rejected | conditional)),
        text=text if assignment.turn else "",
        cleared=tuple(sorted({mark for each in state.examinations for mark in each.cleared})),
        first_lemma=first_lemma(state, assignment),
        added_references=len(state.params.added_references),
        same=state.same,
        banked=tuple(sorted(banked)),
    )
