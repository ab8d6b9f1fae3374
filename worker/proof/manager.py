"""The two calls that see every route: the manager's review of a round, and the closing write-up."""

from functools import partial

from models.frozen import Frozen
from worker.proof.accounts import hunt_account, route_account
from worker.proof.asking import Desk, Form, prose
from worker.proof.bank import stated
from worker.proof.cast import Role
from worker.proof.markdown import paragraphs
from worker.proof.picture import Picture, Status
from worker.proof.prompting import Passage
from worker.proof.route_records import Direction, Move, Review, WriteUp
from worker.proof.sections import Malformed, Sections, fields, filled, member, names_in, word
from worker.proof.statement import families_on_offer, read_families

_WRITE_UP = prose("write_up")


class Dossier(Frozen):
    round: int
    routes: tuple[str, ...]
    hints: tuple[str, ...]
    passages: tuple[Passage, ...]


def dossier(picture: Picture) -> Dossier:
    """Live routes first, and the accounts of all before the full text of any, since the end is trimmed."""
    routes = sorted(picture.routes.values(), key=lambda route: route.status is not Status.ACTIVE)
    passages = [Passage(f"ROUTE {route.name}", route_account(picture, route)) for route in routes]
    passages.append(Passage("LEMMA BANK", paragraphs(*map(stated, picture.audited.values()))))
    passages.append(families_on_offer(picture.params.families))
    for route in routes:
        if (examined := route.last.examination) and route.last.assignment.round == picture.round:
            passages.append(Passage(f"TEXT OF ROUTE {route.name}", examined.written.text))
            if examined.hunt:
                passages.append(Passage(f"HUNT ON ROUTE {route.name}", hunt_account(examined.hunt)))
    return Dossier(
        round=picture.round,
        routes=tuple(route.name for route in routes),
        hints=picture.params.hints,
        passages=tuple(passage for passage in passages if passage.text),
    )


def _direction(body: str) -> Direction:
    said = fields(body, "name", "family", "status", "gap", "next", "note", "mechanism", "share")
    return Direction(
        route=word(said["name"] or said[""]).removeprefix("route ").upper(),
        family=filled(said["family"]).strip("*_ ."),
        blocked=word(said["status"]).startswith(Status.BLOCKED),
        gap=filled(said["gap"]),
        move=member(Move, said["next"]),
        note=filled(said["note"]),
        mechanism=filled(said["mechanism"]),
        share=tuple(names_in(said["share"])),
    )


def _read_review(seen: Dossier, reply: Sections) -> Review:
    directions = {
        each.route: each for each in map(_direction, reply.every("route")) if each.route in seen.routes
    }
    if not directions:
        raise Malformed("it has no route section that names one of the routes")
    return Review(
        round=seen.round,
        summary=reply.joined("summary"),
        directions=tuple(directions.values()),
        families=read_families(reply),
    )


def review_round(desk: Desk, seen: Dossier) -> Review:
    """Advice, which `seating` holds to the rules. Without it the rules alone plan the next round."""
    form = Form("manager", ("summary", "route", "family"), partial(_read_review, seen))
    answer = desk.ask(
        "review", Role.MANAGER, form, background=seen.passages, round=seen.round, hints=seen.hints
    )
    return answer.value or Review(round=seen.round, fault=answer.fault)


def write_up(desk: Desk, seen: Dossier) -> WriteUp:
    answer = desk.ask("write", Role.WRITER, _WRITE_UP, background=seen.passages)
    return WriteUp(text=answer.value or "", fault=answer.fault)
