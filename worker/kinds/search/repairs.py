"""Which texts go straight back to their authors, within a round and with no manager."""

from worker.kinds.search.accounts import objections_to
from worker.kinds.search.briefing import first_lemma
from worker.kinds.search.contract import failed_computations
from worker.kinds.search.records import Assignment, RouteRound
from worker.kinds.search.state import Route, RouteStatus, SearchState
from worker.proof.replies.lists import MAX_LEMMAS
from worker.proof.state.records import Claim

LAST_LEMMA = 999  # A lemma's id has no room for a higher number.


def _came_back(state: SearchState, before: RouteRound, last: RouteRound) -> bool:
    """Whether an objection stands again, by the auditor's word or in the very same words."""
    if last.work and before.work and failed_computations(last.work):
        return last.work.computations == before.work.computations
    earlier = {gap.text for gap in state.objections(before)}
    return any(gap.repeated or gap.text in earlier for gap in state.objections(last))


def _is_due(state: SearchState, route: Route) -> bool:
    *before, last = state.drafts_of(route.last)
    if route.status is not RouteStatus.ACTIVE or last.assignment.turn >= state.params.repairs:
        return False
    # Its author has given up, or never claimed the whole problem.
    if last.work is None or last.work.claim is Claim.PARTIAL or last.work.open_gaps:
        return False
    if before and (not last.work.answers or _came_back(state, before[-1], last)):
        return False
    return bool(objections_to(state, last)) and first_lemma(state, last.assignment) + MAX_LEMMAS <= LAST_LEMMA


def repairs_due(state: SearchState) -> list[Assignment]:
    """The next turn of each route whose complete text has just failed."""
    failed = (route.drafts[-1].assignment for route in state.routes.values() if _is_due(state, route))
    return [each.model_copy(update={"turn": each.turn + 1}) for each in failed if each.round == state.round]
