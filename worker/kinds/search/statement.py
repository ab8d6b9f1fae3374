"""The check of the statement that comes before any search."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import partial

from worker.kinds.search.assignments import refuters
from worker.kinds.search.params import SearchParams
from worker.kinds.search.records import DeadRoute, Family, Soundness, StatementCheck
from worker.proof.replies.sections import Sections, fields
from worker.proof.replies.words import filled, word
from worker.proof.roles.asker import Asker
from worker.proof.roles.cast import Role
from worker.proof.roles.conversation import ReplyFormat, ask
from worker.proof.roles.prompting import Passage
from worker.proof.state.records import Asks

_YES, _NO = "yes", "no"
_BEST = "best"  # What a problem asks that wants a best score. To a search, that is something to find.


def route_named(text: str) -> str:
    """The route's letter in "Route A (Pigeonhole)"."""
    said = re.match(r"(?:(?:dead )?route\W{1,4})?([a-z]{1,3})\b", word(text))
    return said[1].upper() if said else ""


def family_named(text: str) -> tuple[str, str]:
    """The name in "Induction (on the degree)", and what follows it. Families are told apart by name."""
    name, *aside = re.split(r" (?=[(（]|[—–] |--? )|\n", text, maxsplit=1)
    return name.strip('*_`"“” .\r'), "".join(aside).strip()


def _family(said: dict[str, str]) -> Family:
    name, aside = family_named(said["name"])
    return Family(name=name, idea=" ".join(filter(None, (aside, said["idea"]))))


def read_families(reply: Sections) -> tuple[Family, ...]:
    said = (fields(body, "name", "idea") for body in reply.bodies("family"))
    families = [(each, _family(each)) for each in said if filled(each["name"])]
    keys = Counter(family.key for _, family in families)
    # Where only their remarks tell two families apart, they are part of the names.
    return tuple(
        family if keys[family.key] == 1 else Family(name=each["name"].strip("*_ ."), idea=each["idea"])
        for each, family in families
    )


def families_on_offer(families: Sequence[Family]) -> Passage:
    return Passage("FAMILIES", "\n".join(f"- {family.name}: {family.idea}" for family in families))


def _read(dead_routes: Sequence[DeadRoute], reply: Sections) -> StatementCheck:
    restatement, soundness = reply.required("restatement"), reply.choice("soundness", Soundness)
    said = (fields(body, "route", "holds", "reason") for body in reply.bodies("obstacle"))
    answers = {
        route_named(each["route"] or each[""]): reply.word_in("obstacle", each["holds"], (_YES, _NO), "holds")
        for each in said
        if each["holds"]
    }
    holds = {route: answer == _YES for route, answer in answers.items() if answer}
    asks = reply.word_in("asks", reply.joined("asks"), (*Asks, _BEST)) if reply.joined("asks") else None
    return StatementCheck(
        soundness=soundness,
        asks=Asks.WHAT if asks == _BEST else Asks(asks or Asks.STATEMENT),
        wants_best=asks == _BEST,
        restatement=restatement,
        readings=reply.joined("readings"),
        families=read_families(reply),
        dead_routes=tuple(
            dead.model_copy(update={"still_dead": holds.get(dead.route)}) for dead in dead_routes
        ),
    )


def check_statement(asker: Asker, params: SearchParams) -> StatementCheck:
    """Checks the statement, picks the opening families, and asks whether earlier obstacles still hold."""
    dead_routes = params.inheritance.dead_routes if params.inheritance else ()
    sections = ("restatement", "readings", "obstacle", "family", "asks", "soundness")
    answer = ask(
        asker,
        "check",
        Role.STATEMENT,
        ReplyFormat("statement", sections, partial(_read, dead_routes)),
        background=[families_on_offer(params.families)],
        explorers=params.explorers,
        refuters=refuters(params),
        dead_routes=dead_routes,
    )
    return answer.value or StatementCheck(dead_routes=dead_routes, fault=answer.fault)
