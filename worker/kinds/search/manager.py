"""The two calls that see every route: the manager's review of a round, and the closing write-up."""

from collections.abc import Iterable
from functools import partial

from models.frozen import Frozen
from worker.kinds.search.accounts import banked_account, gap_account, hunt_account, route_account
from worker.kinds.search.records import Direction, ManagerReview, Move, WriteUp
from worker.kinds.search.state import LaneKind, RouteStatus, SearchState
from worker.kinds.search.statement import families_on_offer, family_named, read_families, route_named
from worker.proof.markdown import bullets, paragraphs
from worker.proof.replies.lists import lemmas_listed, lemmas_mentioned
from worker.proof.replies.sections import Malformed, Sections, fields, fingerprint
from worker.proof.replies.words import W, filled
from worker.proof.roles.asker import Asker
from worker.proof.roles.cast import Role
from worker.proof.roles.conversation import ReplyFormat, ask, prose
from worker.proof.roles.prompting import Passage
from worker.proof.state.bank import stated

_WRITE_UP = prose("write_up")


class ManagerBrief(Frozen):
    """What the manager is shown."""

    round: int
    routes: tuple[str, ...]
    hints: tuple[str, ...]
    passages: tuple[Passage, ...]


def _dossier(state: SearchState, lemmas: Iterable[str]) -> ManagerBrief:
    """Live routes come first, and all accounts before any text, as the end is trimmed."""
    routes = sorted(state.routes.values(), key=lambda route: route.status is not RouteStatus.ACTIVE)
    passages = [Passage(f"ROUTE {route.name}", route_account(state, route)) for route in routes]
    passages.append(Passage("LEMMA BANK", paragraphs(*lemmas)))
    for panel in (panel for panel in state.partials if panel.rejected):
        label = f"WHY THE FINAL AUDIT REJECTED LEMMA {panel.candidate.lemmas[-1].id}"
        passages.append(Passage(label, bullets(map(gap_account, panel.objections))))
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


def dossier(state: SearchState) -> ManagerBrief:
    """What the manager and the writer read."""
    return _dossier(state, (banked_account(state, lemma) for lemma in state.distinct.values()))


def write_up_key(state: SearchState) -> str:
    """The key of the write-up that is due. Which lemmas count as the same is no reason for another."""
    facts = _dossier(state, map(stated, state.audited.values()))
    return f"{LaneKind.WRITE_UP}/{fingerprint(facts.model_dump_json())}"


def _direction(reply: Sections, body: str) -> Direction:
    said = fields(body, "name", "family", "status", "gap", "next", "note", "mechanism", "share")

    def word(field: str, choices: Iterable[W]) -> W | None:
        return reply.word_in("route", said[field], choices, field) if filled(said[field]) else None

    # Any words in `mechanism` would reopen a blocked route.
    mechanism = said["mechanism"] if reply.reports("route", said["mechanism"], field="mechanism") else ""
    return Direction(
        route=route_named(said["name"] or said[""]),
        family=family_named(filled(said["family"]))[0],
        blocked=word("status", (RouteStatus.ACTIVE, RouteStatus.BLOCKED)) is RouteStatus.BLOCKED,
        gap=filled(said["gap"]),
        move=word("next", (move for move in Move if move is not Move.START)),
        note=filled(said["note"]),
        mechanism=mechanism,
        share=tuple(lemmas_mentioned(said["share"])),
    )


def _read_review(seen: ManagerBrief, reply: Sections) -> ManagerReview:
    read = {each.route: each for each in (_direction(reply, body) for body in reply.bodies("route"))}
    if not (known := tuple(each for route, each in read.items() if route in seen.routes)):
        raise Malformed("it has no route section that names one of the routes")
    return ManagerReview(
        round=seen.round,
        summary=reply.joined("summary"),
        directions=known,
        families=read_families(reply),
        same=tuple(filter(None, (lemmas_listed(body, ()) for body in reply.bodies("same")))),
        strongest=next(iter(lemmas_listed(reply.joined("strongest"), ())), ""),
    )


def review_round(asker: Asker, seen: ManagerBrief) -> ManagerReview:
    """The manager's advice, which `assign` holds to the rules. Without it, they alone plan a round."""
    sections = ("summary", "route", "family", "same", "strongest")
    form = ReplyFormat("manager", sections, partial(_read_review, seen))
    answer = ask(
        asker, "review", Role.MANAGER, form, background=seen.passages, round=seen.round, hints=seen.hints
    )
    return answer.value or ManagerReview(round=seen.round, fault=answer.fault)


def write_up(asker: Asker, seen: ManagerBrief) -> WriteUp:
    answer = ask(asker, "write", Role.WRITER, _WRITE_UP, background=seen.passages)
    return WriteUp(text=answer.value or "", fault=answer.fault)
