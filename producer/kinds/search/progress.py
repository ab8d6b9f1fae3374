"""How far each route of a search has got, and where on the page that can be read."""

from dataclasses import dataclass

from worker.kinds.search.records import RouteRound
from worker.kinds.search.state import Route, SearchState


@dataclass(frozen=True)
class Reach:
    route: Route
    passes: int  # The most final auditors that passed one of its texts.
    lemmas: list[str]  # Its own that are audited.


def furthest(state: SearchState) -> list[Reach]:
    """The leading routes, by passes in a final audit and then by audited lemmas. There may be none."""

    def reach(route: Route) -> Reach:
        passes = (panel.passes for played in route.drafts for panel in state.panels_of(played))
        lemmas = [lemma.id for played in route.rounds for lemma in state.gains(played)]
        return Reach(route, max(passes, default=0), lemmas)

    reaches = [each for each in map(reach, state.routes.values()) if each.passes or each.lemmas]
    best = max(((each.passes, len(each.lemmas)) for each in reaches), default=None)
    return [each for each in reaches if (each.passes, len(each.lemmas)) == best]


def anchor_of(played: RouteRound) -> str:
    given = played.assignment
    return f"route-{given.route}-{given.round}" + (f"-{given.turn}" if given.turn else "")


def trouble_in(state: SearchState, played: RouteRound) -> str | None:
    """The id of what most stands in the round's way: a disputed line, a counterexample or an admitted gap."""
    if state.objections(played):
        return f"{anchor_of(played)}-gap"
    if played.examination and (attacks := played.examination.standing):
        return f"certificate-{state.certificates.index(attacks[0]) + 1}"
    return f"{anchor_of(played)}-open" if played.work and played.work.open_gaps else None


def gap_anchor(state: SearchState, route: Route) -> str:
    """The id of a route's gap, in its last round that has a text. A later one may have brought nothing."""
    played = next((each for each in reversed(route.rounds) if each.work), route.last)
    return trouble_in(state, played) or anchor_of(played)
