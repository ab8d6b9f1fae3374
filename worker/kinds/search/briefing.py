"""Everything that an explorer is told. Isolation lives here: a brief holds nothing of another route but
what its assignment passes on."""

from collections.abc import Sequence

from models.frozen import Frozen
from worker.kinds.search.accounts import objections_to, round_account
from worker.kinds.search.contract import Contract
from worker.kinds.search.records import Assignment, RouteRound
from worker.kinds.search.state import SearchState
from worker.proof.markdown import paragraphs
from worker.proof.roles.prompting import Passage
from worker.proof.state.bank import stated, with_dependencies
from worker.proof.state.records import Lemma


class RouteBrief(Frozen):
    assignment: Assignment
    hints: tuple[str, ...] = ()
    lemmas: tuple[Lemma, ...] = ()  # Audited ones that it may cite.
    plan: str = ""  # The route's latest.
    objections: tuple[str, ...] = ()
    background: tuple[Passage, ...] = ()
    rejected: tuple[str, ...] = ()  # Gists, which are never shown.

    def contract(self, references: str) -> Contract:
        return Contract(
            prefix=f"{self.assignment.route}{self.assignment.round}.",
            lemmas={lemma.id: lemma for lemma in self.lemmas},
            references=references,
            owes_answers=bool(self.objections),
            rejected=self.rejected,
        )


def _unanswered(state: SearchState, rounds: Sequence[RouteRound]) -> tuple[str, ...]:
    """The objections to the latest text, and to each before it whose answers no auditor has judged."""
    objections: list[str] = []
    for played in reversed(rounds):
        objections += objections_to(state, played)
        if played.examination and not played.examination.unfinished_audit:
            break
    return tuple(dict.fromkeys(objections))


def brief_for(state: SearchState, assignment: Assignment) -> RouteBrief:
    route = state.routes.get(assignment.route)
    rounds = route.rounds if route else ()
    own = route.lemma_ids if route else []
    lemmas = with_dependencies([*own, *assignment.shared], state.audited)
    plan = next((played.plan for played in reversed(rounds) if played.plan), "")
    latest = next((played for played in reversed(rounds) if played.examination), None)
    history = [
        Passage(f"YOUR ROUND {played.assignment.round}", round_account(state, played))
        for played in reversed(rounds)
    ]
    passages = [
        Passage("AUDITED LEMMAS THAT YOU MAY CITE", paragraphs(*map(stated, lemmas))),
        Passage("YOUR LAST TEXT", latest.examination.written.text if latest and latest.examination else ""),
        *history[:1],
        Passage("NOTES ON READING THE PROBLEM", state.statement.readings if state.statement else ""),
        Passage("YOUR LAST PLAN", plan),
        *history[1:],
    ]
    return RouteBrief(
        assignment=assignment,
        hints=state.params.hints,
        lemmas=lemmas,
        plan=plan,
        objections=_unanswered(state, rounds),
        background=tuple(passage for passage in passages if passage.text),
        rejected=tuple(sorted(state.rejected)),
    )
