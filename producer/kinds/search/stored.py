"""A stored search, as views read it and as a new search builds on it."""

from difflib import unified_diff

from models.errors import UserError
from models.spec import Kind
from models.store.stored_run import StoredRun
from producer.kinds.roles.earlier import check_stopped, endings, result_so_far
from worker.kinds.search.params import Inheritance, SearchParams
from worker.kinds.search.planner import SearchPlanner
from worker.kinds.search.records import DeadRoute
from worker.kinds.search.state import LaneKind, RouteStatus, SearchState, fold, fold_results
from worker.planning.contract import Lane
from worker.proof.state.records import Panel


def state_of(run: StoredRun) -> SearchState:
    return fold(SearchParams.model_validate(run.spec.params), run)


def accepted(state: SearchState) -> Panel | None:
    """The panel of the text that passed: the proof or disproof, or a conditional one, or the partial result.

    That last has the claim `PARTIAL`, and what it proves is the last of its lemmas.
    """
    return state.accepted or (state.partial if state.partial and state.upholds(state.partial) else None)


def draft_changes(state: SearchState) -> str | None:
    """A unified diff from the user's draft to the text that passed, if there are both."""
    if not (state.params.draft and state.accepted):
        return None
    before, after = (text.split("\n") for text in (state.params.draft, state.accepted.candidate.text))
    return "\n".join(unified_diff(before, after, "your draft", "the text that passed", lineterm=""))


def _with_every_reply(run: StoredRun) -> SearchState:
    """The state of a stopped search, with what the replies of its unfinished lanes say."""
    planner, briefs, stamps, results = SearchPlanner(run.spec), run.open_lanes(), run.stamps(), run.results()
    ended = endings(run, planner)
    for key, brief in briefs.items():
        if not key.startswith(LaneKind.LEAN):
            results[key] = result_so_far(planner, Lane(key, brief), ended[key])
    oldest_first = {key: results[key] for key in stamps if key in results}
    return fold_results(SearchParams.model_validate(run.spec.params), oldest_first, stamps)


def inherit(run: StoredRun) -> Inheritance:
    if run.spec.kind is not Kind.SEARCH:
        raise UserError(
            f"--from needs a proof search, and {run.id} is a run of {run.spec.kind}. Name another."
        )
    check_stopped(run)
    state = _with_every_reply(run)
    older = state.params.inheritance
    doubts = (name for _, audit in state.docket.audits for name in audit.doubted)
    dead = [
        DeadRoute(route=route.name, family=route.family, obstacle=route.gap)
        for route in state.routes.values()
        if route.status is RouteStatus.BLOCKED
    ]
    return Inheritance(
        run=run.id,
        lemmas=tuple(state.distinct.values()),
        dead_routes=(*(older.dead_routes if older else ()), *dead),
        routes=len(state.routes) + (older.routes if older else 0),
        doubted=tuple(dict.fromkeys((*state.params.inherited_doubts, *doubts))),
    )
