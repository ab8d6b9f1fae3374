"""The two calls that see every route: the manager's review of a round, and the closing write-up."""

import re
from functools import partial

from models.frozen import Frozen
from worker.kinds.search.accounts import hunt_account, route_account
from worker.kinds.search.records import Direction, ManagerReview, Move, WriteUp
from worker.kinds.search.state import RouteStatus, SearchState
from worker.kinds.search.statement import families_on_offer, family_named, read_families, route_named
from worker.proof.markdown import bullets, paragraphs
from worker.proof.replies.asides import leading, never, nothing
from worker.proof.replies.lists import lemmas_affirmed
from worker.proof.replies.sections import Malformed, Sections, fields, filled, member, spelling
from worker.proof.roles.asking import Asker, ReplyFormat, prose
from worker.proof.roles.cast import Role
from worker.proof.roles.prompting import Passage
from worker.proof.state.bank import stated
from worker.proof.state.gists import LEMMA_ID

_WRITE_UP = prose("write_up")
# Why a lemma is shared. The gap that it helps with is no fault of the lemma.
_PURPOSE = re.compile(r"\bgaps?\b|\b(?:for|to|which|since|because|as) [a-z][a-z '-]{0,200}")


class ManagerBrief(Frozen):
    """What the manager is shown. A lane key hashes its repr, so its names and `Passage`'s must stay."""

    round: int
    routes: tuple[str, ...]
    hints: tuple[str, ...]
    passages: tuple[Passage, ...]


def dossier(state: SearchState) -> ManagerBrief:
    """What the manager reads: live routes first, and all accounts before any text, as the end is trimmed."""
    routes = sorted(state.routes.values(), key=lambda route: route.status is not RouteStatus.ACTIVE)
    passages = [Passage(f"ROUTE {route.name}", route_account(state, route)) for route in routes]
    passages.append(Passage("LEMMA BANK", paragraphs(*map(stated, state.audited.values()))))
    passages.append(families_on_offer(state.params.families))
    for route in routes:
        if (examined := route.last.examination) and route.last.assignment.round == state.round:
            passages.append(Passage(f"TEXT OF ROUTE {route.name}", examined.written.text))
            if examined.hunt:
                passages.append(Passage(f"HUNT ON ROUTE {route.name}", hunt_account(examined.hunt)))
    return ManagerBrief(
        round=state.round,
        routes=tuple(route.name for route in routes),
        hints=state.params.hints,
        passages=tuple(passage for passage in passages if passage.text),
    )


def _direction(body: str) -> tuple[Direction, list[str]]:
    """One route's direction, and the fields that say more than it holds."""
    said = fields(body, "name", "family", "status", "gap", "next", "note", "mechanism", "share")
    route, on_route = route_named(said["name"] or said[""])
    family, on_family = family_named(filled(said["family"]))
    status = leading(spelling(RouteStatus), said["status"])
    move, on_move = member(Move, said["next"], dict.fromkeys(Move, _depends)) or (None, filled(said["next"]))
    # "None" reopens no route, whatever follows it.
    mechanism = "" if nothing(said["mechanism"], never) else said["mechanism"]
    gap, note = ("" if nothing(said[name]) else said[name] for name in ("gap", "note"))
    direction = Direction(
        route=route,
        family=filled(family),
        blocked=bool(status and status.value.lower() == RouteStatus.BLOCKED and not _depends(status.aside)),
        gap=gap,
        move=move,
        note=note,
        mechanism=mechanism,
        share=lemmas_affirmed(_PURPOSE.sub("", said["share"])),
    )
    asides = {"name": on_route, "family": on_family, "status": status and status.aside, "next": on_move}
    asides |= {
        name: filled(said[name]) for name in ("gap", "note", "mechanism") if not getattr(direction, name)
    }
    asides["share"] = re.sub(rf"{LEMMA_ID}|\W", "", filled(said["share"]))
    return direction, [f"{name}: {said[name]}" for name, aside in asides.items() if aside and said[name]]


def _depends(aside: str) -> bool:
    """Whether the aside opens with a condition. Advice vouches for nothing, so no more takes it back."""
    return bool(re.match(r"(?:only )?if\b|provided\b|\?", aside, re.IGNORECASE))


def _read_review(seen: ManagerBrief, reply: Sections) -> ManagerReview:
    read = {each.route: (each, asides) for each, asides in map(_direction, reply.every("route"))}
    known = [entry for route, entry in read.items() if route in seen.routes]
    if not known:
        raise Malformed("it has no route section that names one of the routes")
    # Kept in the summary, since whatever is in a note reaches an explorer.
    asides = bullets(f"Route {each.route}, {aside}" for each, asides in known for aside in asides)
    return ManagerReview(
        round=seen.round,
        summary=paragraphs(reply.joined("summary"), asides),
        directions=tuple(each for each, _ in known),
        families=read_families(reply),
    )


def review_round(asker: Asker, seen: ManagerBrief) -> ManagerReview:
    """The manager's advice, which `assign` holds to the rules. Without it, they alone plan a round."""
    form = ReplyFormat("manager", ("summary", "route", "family"), partial(_read_review, seen))
    answer = asker.ask(
        "review", Role.MANAGER, form, background=seen.passages, round=seen.round, hints=seen.hints
    )
    return answer.value or ManagerReview(round=seen.round, fault=answer.fault)


def write_up(asker: Asker, seen: ManagerBrief) -> WriteUp:
    answer = asker.ask("write", Role.WRITER, _WRITE_UP, background=seen.passages)
    return WriteUp(text=answer.value or "", fault=answer.fault)
