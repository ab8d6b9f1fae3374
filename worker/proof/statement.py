"""The check of the statement that comes before any search."""

from collections.abc import Sequence
from functools import partial

from worker.proof.asking import Desk, Form
from worker.proof.cast import Role
from worker.proof.params import SearchParams
from worker.proof.prompting import Passage
from worker.proof.route_records import DeadRoute, Family, Soundness, StatementCheck
from worker.proof.sections import Sections, fields, word

_HOLDS = {"yes": True, "no": False}


def read_families(reply: Sections) -> tuple[Family, ...]:
    said = (fields(body, "name", "idea") for body in reply.every("family"))
    return tuple(Family(name=each["name"].strip("*_ ."), idea=each["idea"]) for each in said if each["name"])


def families_on_offer(families: Sequence[Family]) -> Passage:
    return Passage("FAMILIES", "\n".join(f"- {family.name}: {family.idea}" for family in families))


def _read(dead_routes: Sequence[DeadRoute], reply: Sections) -> StatementCheck:
    said = (fields(body, "route", "holds", "reason") for body in reply.every("obstacle"))
    holds = {word(each["route"]).upper(): _HOLDS.get(word(each["holds"])) for each in said}
    return StatementCheck(
        soundness=reply.choice("soundness", Soundness),
        restatement=reply.required("restatement"),
        readings=reply.joined("readings"),
        families=read_families(reply),
        dead_routes=tuple(
            dead.model_copy(update={"still_dead": holds.get(dead.route)}) for dead in dead_routes
        ),
    )


def check_statement(desk: Desk, params: SearchParams) -> StatementCheck:
    """The same call picks the opening families, and asks whether an earlier run's obstacles still hold."""
    dead_routes = params.inheritance.dead_routes if params.inheritance else ()
    sections = ("restatement", "readings", "obstacle", "family", "soundness")
    answer = desk.ask(
        "check",
        Role.STATEMENT,
        Form("statement", sections, partial(_read, dead_routes)),
        background=[families_on_offer(params.families)],
        explorers=params.explorers,
        dead_routes=dead_routes,
    )
    return answer.value or StatementCheck(dead_routes=dead_routes, fault=answer.fault)
