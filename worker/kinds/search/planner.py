"""The proof search. `review` is the method, from top to bottom; each lane's steps have their own module."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from decimal import Decimal

from models.frozen import Frozen
from models.jobs import Call, Finished, ToolRun
from models.plural import counted
from models.spec import RunSpec
from worker.kinds.search.assignments import assign, first_attempt
from worker.kinds.search.briefing import RouteBrief, brief_for
from worker.kinds.search.evidence import result_of
from worker.kinds.search.examination import examine
from worker.kinds.search.finalists import PanelBrief, RecheckBrief, final_checks, hold_panel, partial_check
from worker.kinds.search.known import look_for_problem
from worker.kinds.search.manager import ManagerBrief, dossier, review_round, write_up, write_up_key
from worker.kinds.search.params import Action, SearchParams
from worker.kinds.search.records import FREE_ROUTE, Assignment
from worker.kinds.search.repairs import repairs_due
from worker.kinds.search.route import play_baseline, play_round
from worker.kinds.search.state import LaneKind, SearchState, fold, lean_key, route_key
from worker.kinds.search.statement import check_statement
from worker.planning.contract import APPROVE, Closed, Conclusion, Lane, Progress
from worker.planning.steps import Steps, replay, unfinished_checks
from worker.proof.roles import turns
from worker.proof.roles.asker import Askers
from worker.proof.roles.formalizer import formalize
from worker.proof.roles.judge import recheck
from worker.proof.state.bank import assemble
from worker.proof.state.records import Candidate, Claim

MAX_AUTO_ROUNDS = 50  # Ends `auto` on a free model that keeps proving small lemmas.
STALLED_ROUNDS = 2  # With `auto`, this many rounds in a row without a new audited lemma are a stall.
AWAITS_APPROVAL = f"the restated problem awaits your approval; go on with {APPROVE}"
CONTRADICTION = "a proof and a disproof both passed the final audit"


def _why_stop(state: SearchState, funds: Decimal, spent: Decimal) -> str | None:
    """Why no further round is due, or None. A hint or a reopened route always gets its round."""
    params, done = state.params, state.round
    if done == 0 or any(steer.round > done and steer.action is not Action.CLOSE for steer in params.steering):
        return None
    if done >= (params.rounds or MAX_AUTO_ROUNDS):
        return "the baseline is one call" if params.baseline else f"it has had its {counted(done, 'round')}"
    if params.rounds:
        return None
    if not state.affords_round(funds, spent):
        return "what is left of the budget would not pay for another round"
    recent = [played for played in state.rounds if played.assignment.round > done - STALLED_ROUNDS]
    if done >= STALLED_ROUNDS and not any(map(state.gains, recent)):
        return f"{STALLED_ROUNDS} rounds in a row added no audited lemma"
    return None


def _conclusion(state: SearchState, reason: str | None = None) -> Conclusion:
    result = result_of(state)
    return Conclusion(outcome=result.outcome, reason=reason, result=result.stored())


def _drafts(state: SearchState, assignments: Iterable[Assignment]) -> list[Lane]:
    """The lanes of these drafts. The look at the literature goes beside the first, which does not need it."""
    looks = state.params.web and not state.params.baseline and LaneKind.LITERATURE not in state.stamps
    drafts = [
        Lane(route_key(each.round, each.route, each.turn), brief_for(state, each).stored())
        for each in assignments
    ]
    return [*drafts, Lane(LaneKind.LITERATURE.value, {})] if looks else drafts


class SearchPlanner:
    digest = staticmethod(turns.digest)

    def __init__(self, spec: RunSpec) -> None:
        params = SearchParams.model_validate(spec.params)
        self._askers = Askers(spec, params)
        self._params = params.model_copy(update={"cast": self._askers.setup.cast})

    def review(self, progress: Progress) -> Iterable[Lane] | Conclusion:
        params = self._params
        state = fold(params, progress)

        if state.checking:
            return []  # The last of those lanes to close brings another review.
        if state.docket.contradictory:
            return _conclusion(state, CONTRADICTION)

        # Finalists face a panel one at a time. With `auto` the reserve holds the price of one panel,
        # which may use it while it is untouched.
        checks = final_checks(state, from_reserve=params.rounds is None and progress.funds > 0)

        # Only a text that passed the final audit, and against which nothing stands, is a result.
        if state.winner and not checks:
            if params.lean and state.lean is None:
                text = state.winner.candidate
                return [Lane(lean_key(text), text.stored())]
            return _conclusion(state)
        if state.answered and not checks:
            return _conclusion(state, "a text passed, given the results that it was allowed to assume")

        # The statement comes first, and what an earlier run proved is checked again under it.
        if state.statement is None and not params.baseline:
            return [Lane(LaneKind.STATEMENT.value, {})]
        if params.awaits_approval:
            return Conclusion(state="paused", reason=AWAITS_APPROVAL)
        if params.inherited_lemmas and state.carried is None:
            carried = assemble(Claim.PARTIAL, params.inherited_lemmas)
            return [Lane(LaneKind.CARRIED.value, carried.model_copy(update={"asks": state.asks}).stored())]

        # One strong attempt, or the user's draft, comes before any explorer.
        if params.direct and FREE_ROUTE not in state.routes:
            return _drafts(state, [first_attempt(state)])
        if checks:
            return checks

        # A text that failed goes straight back to its author. When none is left, the manager takes stock.
        if repairs := repairs_due(state):
            return _drafts(state, repairs)
        reviewed = f"{LaneKind.MANAGER}/{state.round}"
        if state.round and reviewed not in state.stamps and not params.baseline:
            return [Lane(reviewed, dossier(state).stored())]

        reason = _why_stop(state, progress.funds, progress.spent)
        if reason is None:
            return _drafts(state, assign(state))

        # Unresolved: put the best that was proved to a panel, then say what stands and what is missing.
        if panel := partial_check(state):
            return panel
        account = write_up_key(state)
        if state.examinations and account not in state.stamps and not params.baseline:
            return [Lane(account, dossier(state).stored())]
        return _conclusion(state, reason)

    def advance(self, lane: Lane, done: Mapping[str, Finished]) -> Sequence[Call | ToolRun] | Closed:
        return replay(lambda steps: self._script(lane, steps).stored(), done)

    def unfinished_checks(self, lane: Lane, done: Mapping[str, Finished]) -> set[str]:
        return unfinished_checks(lambda steps: self._script(lane, steps), done)

    def _script(self, lane: Lane, steps: Steps) -> Frozen:
        params, added = self._params, lane.brief.get("added_references", 0)
        shelves = tuple(shelf for shelf in params.shelves if shelf.added <= added)
        asker = self._askers(steps, params.problem)
        known = {"references": params.references_after(added), "shelves": shelves}
        asker = replace(asker, setup=asker.setup.model_copy(update=known))
        match LaneKind(lane.key.split("/")[0]):
            case LaneKind.STATEMENT:
                return check_statement(asker, params)
            case LaneKind.LITERATURE:
                return look_for_problem(asker)
            case LaneKind.CARRIED:
                return examine(asker, Candidate.model_validate(lane.brief))
            case LaneKind.ROUTE:
                brief = RouteBrief.model_validate(lane.brief)
                asker = replace(asker, route=brief.assignment.route, round=brief.assignment.round)
                return (play_baseline if params.baseline else play_round)(asker, params, brief)
            case LaneKind.RECHECK:
                owed = RecheckBrief.model_validate(lane.brief)
                text = owed.candidate
                return recheck(replace(asker, route=text.route, round=text.round), text, owed.certificate)
            case LaneKind.PANEL | LaneKind.PARTIAL:
                return hold_panel(asker, PanelBrief.model_validate(lane.brief))
            case LaneKind.MANAGER:
                seen = ManagerBrief.model_validate(lane.brief)
                return review_round(replace(asker, round=seen.round), seen)
            case LaneKind.WRITE_UP:
                return write_up(replace(asker, from_reserve=True), ManagerBrief.model_validate(lane.brief))
            case LaneKind.LEAN:
                assert params.lean
                text = Candidate.model_validate(lane.brief)
                return formalize(asker, params.lean, text.text, disproof=text.claim is Claim.DISPROOF)


PLANNER = SearchPlanner
