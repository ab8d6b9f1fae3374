"""The check of the statement that comes before any search."""

import re
from collections import Counter
from collections.abc import Sequence
from enum import StrEnum
from functools import partial

from worker.kinds.search.assignments import refuters
from worker.kinds.search.params import SearchParams
from worker.kinds.search.records import DeadRoute, Family, Soundness, StatementCheck
from worker.proof.replies.asides import hedges_or_says, leading, never
from worker.proof.replies.sections import Sections, fields, filled, member, with_aside
from worker.proof.roles.asking import Asker, ReplyFormat
from worker.proof.roles.cast import Role
from worker.proof.roles.prompting import Passage
from worker.proof.state.records import Asks


class _Holds(StrEnum):
    YES = "yes"
    NO = "no"


def route_named(text: str) -> tuple[str, str]:
    """The route's letter in "Route A (Pigeonhole)", and the aside."""
    said = leading(r"(?:(?:dead )?route[ *_`]{1,4})?[a-z]{1,3}", text)
    return (re.split("[ *_`]", said.value)[-1].upper(), said.aside) if said else ("", "")


def family_named(text: str) -> tuple[str, str]:
    """The name in "Induction (on the degree)", and the aside. Families are told apart by name."""
    name, *aside = re.split(r" (?=[(（]|[—–] |--? )|\n", text, maxsplit=1)
    return name.strip('*_`"“” .\r'), "".join(aside).strip()


def _family(said: dict[str, str]) -> Family:
    name, aside = family_named(said["name"])
    return Family(name=name, idea=" ".join(filter(None, (aside, said["idea"]))))


def read_families(reply: Sections) -> tuple[Family, ...]:
    said = (fields(body, "name", "idea") for body in reply.every("family"))
    families = [(each, _family(each)) for each in said if filled(each["name"])]
    keys = Counter(family.key for _, family in families)
    # Where only the asides tell two families apart, they are part of the names.
    return tuple(
        family if keys[family.key] == 1 else Family(name=each["name"].strip("*_ ."), idea=each["idea"])
        for each, family in families
    )


def families_on_offer(families: Sequence[Family]) -> Passage:
    return Passage("FAMILIES", "\n".join(f"- {family.name}: {family.idea}" for family in families))


def _read(dead_routes: Sequence[DeadRoute], reply: Sections) -> StatementCheck:
    said = (fields(body, "route", "holds", "reason") for body in reply.every("obstacle"))
    answers = {route_named(each["route"] or each[""])[0]: member(_Holds, each["holds"]) for each in said}
    holds = {route: answer[0] is _Holds.YES for route, answer in answers.items() if answer}
    unclear = hedges_or_says("ambiguous|suspect|vacuous")
    objects = dict.fromkeys(Soundness, never) | {Soundness.CLEAR: unclear}
    soundness, aside = reply.chosen("soundness", Soundness, objects)
    asks, _ = member(Asks, reply.joined("asks"), dict.fromkeys(Asks, never)) or (Asks.STATEMENT, "")
    return StatementCheck(
        soundness=soundness,
        asks=asks,
        restatement=reply.required("restatement"),
        readings=with_aside(reply.joined("readings"), soundness.capitalize(), aside),
        families=read_families(reply),
        dead_routes=tuple(
            dead.model_copy(update={"still_dead": holds.get(dead.route)}) for dead in dead_routes
        ),
    )


def check_statement(asker: Asker, params: SearchParams) -> StatementCheck:
    """Checks the statement, picks the opening families, and asks whether earlier obstacles still hold."""
    dead_routes = params.inheritance.dead_routes if params.inheritance else ()
    sections = ("restatement", "readings", "obstacle", "family", "asks", "soundness")
    answer = asker.ask(
        "check",
        Role.STATEMENT,
        ReplyFormat("statement", sections, partial(_read, dead_routes)),
        background=[families_on_offer(params.families)],
        explorers=params.explorers,
        refuters=refuters(params),
        dead_routes=dead_routes,
    )
    return answer.value or StatementCheck(dead_routes=dead_routes, fault=answer.fault)
