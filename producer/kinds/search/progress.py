"""How far each route of a search has got, and where on the page that can be read."""

from collections.abc import Sequence
from dataclasses import dataclass

from worker.kinds.search.records import RouteRound
from worker.kinds.search.state import Route, SearchState
from worker.proof.state.records import Audit, Verdict


@dataclass(frozen=True)
class Reach:
    route: Route
    passes: int  # The most final auditors that passed one of its texts.
    lemmas: list[str]  # Its own that are audited.


def furthest(state: SearchState) -> list[Reach]:
    """By passes in a final audit, then by audited lemmas. Several may tie, and none may have either."""

    def reach(route: Route) -> Reach:
        panels = [panel for played in route.drafts for panel in state.panels_of(played)]
        passes = (sum(audit.verdict is Verdict.PASS for audit in panel.audits) for panel in panels)
        lemmas = [lemma.id for played in route.rounds for lemma in state.gains(played)]
        return Reach(route, max(passes, default=0), lemmas)

    reaches = [each for each in map(reach, state.routes.values()) if each.passes or each.lemmas]
    best = max(((each.passes, len(each.lemmas)) for each in reaches), default=None)
    return [each for each in reaches if (each.passes, len(each.lemmas)) == best]


def audits_of(state: SearchState, played: RouteRound) -> Sequence[Audit]:
    """Of the round's own text: its auditor's, and those of a final panel."""
    if (examined := played.examination) is None:
        return []
    panels = [panel for panel in state.panels if panel.candidate.id == examined.written.id]
    return [*filter(None, [examined.audit]), *(audit for panel in panels for audit in panel.audits)]


def anchor_of(played: RouteRound) -> str:
    given = played.assignment
    return f"route-{given.route}-{given.round}" + (f"-{given.turn}" if given.turn else "")


def trouble_in(state: SearchState, played: RouteRound) -> str | None:
    """The id of what most stands in the round's way: a disputed line, a counterexample or an admitted gap."""
    examined = played.examination
    if any(audit.objections for audit in audits_of(state, played)):
        return f"{anchor_of(played)}-gap"
    if examined and examined.hunt and examined.hunt.standing:
        return f"certificate-{state.certificates.index(examined.hunt.standing[0]) + 1}"
    return f"{anchor_of(played)}-open" if played.work and played.work.open_gaps else None


def gap_anchor(state: SearchState, route: Route) -> str:
    """In the route's last round that has a text. A later one may have ended with nothing."""
    played = next((each for each in reversed(route.rounds) if each.work), route.last)
    return trouble_in(state, played) or anchor_of(played)
