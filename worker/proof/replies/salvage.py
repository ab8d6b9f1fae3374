"""Recovers the counterexamples from a hunter's reply that could not be read as a whole."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from worker.proof.replies.hunter_reply import UNNAMED, Attack, read_hunt
from worker.proof.replies.sections import Malformed, code, fields, filled, fingerprint, parse
from worker.proof.state.records import Candidate

SECTION = "counterexample"

_TAG = re.compile(rf"<(/?){SECTION}[^<>\n]{{0,80}}>", re.IGNORECASE)
_DENIAL = re.compile(r"\b(?:no|not|without)(?: \w{1,20}){0,3} (?:counter-?example|refuted)|没有.{0,4}反例")
_MENTION = re.compile(r"counter-?example|refuted|反例")


@dataclass(frozen=True)
class Salvaged:
    attack: Attack
    tagged: bool  # It stood in a section of its own, and not in mere prose.


def _bodies(reply: str) -> list[str]:
    """Each counterexample section, up to the next such tag of either kind or to where the reply was cut."""
    pieces = _TAG.split(reply)
    return [body.strip() for closes, body in zip(pieces[1::2], pieces[2::2], strict=True) if not closes]


def _read(candidate: Candidate, problem: str, body: str) -> list[Attack]:
    try:
        return read_hunt(candidate, problem, parse(f"<{SECTION}>{body}</{SECTION}>", [SECTION]))[1]
    except Malformed:
        return []


def _attack(candidate: Candidate, problem: str, body: str) -> Attack:
    if whole := _read(candidate, problem, body):
        return whole[0]
    said = fields(body, "target", "claim", "argument", "program")
    program, target = filled(code(said["program"])), said["target"].partition("\n")[0]
    if target and (aimed := _read(candidate, problem, f"target: {target}\nargument: See below.")):
        return replace(aimed[0], argument=body, program=program)
    return Attack(UNNAMED, said["claim"] or UNNAMED, body, program)


def _speaks_of_one(reply: str) -> bool:
    text = reply.casefold()
    return "<experiment" not in text and bool(_MENTION.search(_DENIAL.sub("", text)))


def salvage(candidate: Candidate, problem: str, replies: Sequence[str]) -> list[Salvaged]:
    """All that may be a counterexample. It is generous, since a checker throws out what is none."""
    bodies = {fingerprint(body): body for reply in replies for body in _bodies(reply) if filled(body)}
    if bodies:
        return [Salvaged(_attack(candidate, problem, body), tagged=True) for body in bodies.values()]
    prose = (reply for reply in replies[:1] if not _TAG.search(reply) and _speaks_of_one(reply))
    return [Salvaged(_attack(candidate, problem, reply), tagged=False) for reply in prose]
