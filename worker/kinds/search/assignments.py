"""Who does what in the next round. The manager advises; these rules decide."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import count, islice, product, zip_longest
from math import ceil
from string import ascii_uppercase

from worker.kinds.search.params import SearchParams
from worker.kinds.search.records import FREE_ROUTE, Aim, Assignment, Family, Move
from worker.kinds.search.state import Route, RouteStatus, SearchState
from worker.proof.markdown import bullets
from worker.proof.replies.sections import fingerprint
from worker.proof.state.records import Claim, Finding

# No family holds more than one explorer in this many, and at least one in this many is kept uninformed.
SHARE = 4
LADDER = (Move.EXTEND, Move.REVISE_PROOF, Move.REVISE_PLAN, Move.START_ANEW)
NO_FAMILY = Family(name="Any method", idea="This route is bound to no family. Use whatever works.")


def refuters(params: SearchParams) -> int:
    """How many explorers look for a counterexample while the others try to prove, if they take sides."""
    sides = params.aim is Aim.EITHER and params.explorers > 1
    return ceil(params.explorers / SHARE) if sides else 0


def route_names(taken: int, reserved: str = "") -> Iterator[str]:
    """A to Z, then AA, AB and so on."""
    names = ("".join(letters) for size in count(1) for letters in product(ascii_uppercase, repeat=size))
    return islice((name for name in names if name != reserved), taken, None)


def next_move(state: SearchState, route: Route) -> Move:
    """A route's next move: a step down the ladder for each setback. The manager may only skip steps.

    A refuted claim skips a step, unless the manager finds the plan sound: it may lack only a hypothesis.
    """
    last, examined = route.last, route.last.examination
    partial = examined is not None and examined.written.claim is Claim.PARTIAL
    before = last.assignment.move
    advised = route.direction and route.direction.move
    refuted = examined and any(each.finding is Finding.REFUTED for each in examined.certificates)
    if not any(played.examination for played in route.rounds):
        return Move.START if last.assignment.round == 0 else Move.START_ANEW
    if refuted and advised is not Move.REVISE_PROOF:
        least = Move.START_ANEW if before is Move.REVISE_PLAN else Move.REVISE_PLAN
    elif partial and state.gains(last):
        least = Move.EXTEND
    else:
        least = LADDER[LADDER.index(before) + 1] if before in LADDER else Move.REVISE_PROOF
    return max(least, advised, key=LADDER.index) if advised in LADDER and advised else least


def _new_mechanism(state: SearchState, route: Route) -> str:
    """The idea that reopens a route, if any. It must sit out a round, and no mechanism is good twice."""
    if route.direction is None or route.last.assignment.round == state.round:
        return ""
    tried = {fingerprint(played.assignment.mechanism.casefold()) for played in state.rounds}
    mechanism = route.direction.mechanism
    return "" if fingerprint(mechanism.casefold()) in tried else mechanism


def _continued(state: SearchState, route: Route) -> Assignment | None:
    """What the route would do next, if there were a seat for it."""
    if route.status is RouteStatus.ACTIVE:
        change = {"move": next_move(state, route), "mechanism": "", "origin": ""}
    elif route.status is RouteStatus.REOPENED:
        change = {"move": Move.REVISE_PLAN, "mechanism": "", "origin": "reopened by hand"}
    elif route.status is RouteStatus.BLOCKED and (mechanism := _new_mechanism(state, route)):
        change = {"move": Move.REVISE_PLAN, "mechanism": mechanism, "origin": "reopened for a new mechanism"}
    else:
        return None
    advice = route.direction
    passed_on = (*route.last.assignment.shared, *(advice.share if advice else ()))
    foreign = state.audited.keys() - route.lemma_ids
    shared = tuple(name for name in dict.fromkeys(passed_on) if name in foreign)
    return route.last.assignment.model_copy(
        update={
            **change,
            "round": state.round + 1,
            "turn": 0,
            "note": advice.note if advice else "",
            "shared": shared,
        }
    )


def _explorers(state: SearchState) -> list[Route]:
    return [route for route in state.routes.values() if route.rounds[0].assignment.round]


def _triage(state: SearchState) -> tuple[list[Assignment], list[str]]:
    """The routes that go on, and why each of the last round's others gives up its seat."""
    wanted = [(route, _continued(state, route)) for route in _explorers(state)]
    reasons = [
        f"route {route.name} is {route.status}"
        for route, assignment in wanted
        if assignment is None and route.last.assignment.round == state.round
    ]

    def rank(entry: tuple[Route, Assignment]) -> tuple[int, ...]:
        route, assignment = entry
        return (
            route.status is not RouteStatus.REOPENED,
            route.status is not RouteStatus.ACTIVE or not state.gains(route.last),
            not assignment.mechanism,
            route.last.work is None or route.last.work.claim is Claim.PARTIAL,
            -sum(len(state.gains(played)) for played in route.rounds),
        )

    kept: list[Assignment] = []
    crowd: Counter[str] = Counter()
    for route, assignment in sorted(((route, each) for route, each in wanted if each), key=rank):
        crowd[route.family.key] += assignment.move is not Move.START_ANEW
        if assignment.move is Move.START_ANEW:
            reasons.append(f"route {route.name} is stuck")
        elif crowd[route.family.key] > ceil(state.params.explorers / SHARE) and not assignment.origin:
            reasons.append(f"route {route.name} crowded the family {route.family.name}")
        elif len(kept) < state.params.explorers:
            kept.append(assignment)
    return kept, reasons


def _unused_families(state: SearchState) -> Iterator[Family]:
    """Untried families: the manager's latest, the statement check's, the subject's, then a free hand."""
    checked = state.statement
    used = {played.assignment.family.key for played in state.rounds}
    used |= {route.family.key for route in state.routes.values()}
    used |= {dead.family.key for dead in (checked.dead_routes if checked else ()) if dead.still_dead}
    proposed = [family for review in reversed(state.reviews) for family in review.families]
    for family in (*proposed, *(checked.families if checked else ()), *state.params.families):
        if family.key not in used:
            used.add(family.key)
            yield family
    usual = "; ".join(family.name for family in state.params.families)
    idea = f"Find a line of attack of your own that is none of these: {usual}."
    free = (Family(name=f"Free choice {number}", idea=idea) for number in count(1))
    yield from (family for family in free if family.key not in used)


def _newcomers(state: SearchState, wanted: int, reasons: Sequence[str]) -> list[Assignment]:
    """New routes. Those of round 1 are offered what an earlier run left; later ones start afresh."""
    inheritance, first = state.params.inheritance, state.round == 0
    dead_routes = state.statement.dead_routes if first and state.statement else ()
    dead_ends = bullets(f"{dead.family.name}: {dead.obstacle}" for dead in dead_routes if dead.still_dead)
    taken = len(_explorers(state)) + (inheritance.routes if inheritance else 0)
    names = route_names(taken, FREE_ROUTE if state.params.direct else "")
    carried = tuple(each.id for each in state.params.inherited_lemmas if each.id in state.audited)
    families = _unused_families(state)
    return [
        Assignment(
            route=next(names),
            round=state.round + 1,
            seat=-1,
            family=next(families),
            note=dead_ends and f"These approaches have failed before:\n{dead_ends}",
            shared=carried if first else (),
            origin=reason,
        )
        for _, reason in zip_longest(range(wanted), reasons[:wanted], fillvalue="")
    ]


def _keep_some_uninformed(state: SearchState, assignments: list[Assignment]) -> list[Assignment]:
    if len(assignments) == 1:
        return assignments
    told = {played.assignment.route for played in state.rounds if played.assignment.informed}
    innocent = [each for each in reversed(assignments) if each.route not in told and not each.mechanism]
    innocent.sort(key=lambda each: (bool(each.shared), bool(each.note)))
    spared = innocent[: ceil(len(assignments) / SHARE)]
    return [
        each.model_copy(update={"note": "", "shared": ()}) if each in spared else each for each in assignments
    ]


def _seated(assignments: list[Assignment]) -> list[Assignment]:
    """The assignments with their seats. A route keeps its seat, and so its model, wherever it can."""
    seats = {each.seat: each for each in reversed(assignments) if 0 <= each.seat < len(assignments)}
    standing = [each for each in assignments if each not in seats.values()]
    return [
        (seats.get(seat) or standing.pop(0)).model_copy(update={"seat": seat})
        for seat in range(len(assignments))
    ]


def _with_sides(state: SearchState, kept: list[Assignment], new: list[Assignment]) -> list[Assignment]:
    """The new routes with their sides. The last make up the number of refuters, since no route turns."""
    if not (wanted := refuters(state.params)):
        return new
    provers = len(new) - max(0, wanted - sum(each.aim is Aim.DISPROVE for each in kept))
    return [
        each.model_copy(update={"aim": Aim.PROVE if at < provers else Aim.DISPROVE})
        for at, each in enumerate(new)
    ]


def _free_route(state: SearchState) -> list[Assignment]:
    """The free route's next round. It goes on beside the explorers, in its own seat, until it is stuck."""
    route = state.routes.get(FREE_ROUTE) if state.params.direct else None
    going_on = route and _continued(state, route)
    if not going_on or going_on.move is Move.START_ANEW:
        return []
    return [going_on.model_copy(update={"seat": state.params.explorers})]


def first_attempt(state: SearchState) -> Assignment:
    return Assignment(route=FREE_ROUTE, round=0, seat=0, family=NO_FAMILY, shared=tuple(state.audited))


def assign(state: SearchState) -> list[Assignment]:
    kept, reasons = _triage(state)
    newcomers = _with_sides(state, kept, _newcomers(state, state.params.explorers - len(kept), reasons))
    return _seated(_keep_some_uninformed(state, kept + newcomers)) + _free_route(state)
