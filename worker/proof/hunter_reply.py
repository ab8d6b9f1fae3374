"""Reads the replies of a hunter and of the checker of its certificates."""

import re
from dataclasses import dataclass
from enum import StrEnum

from worker.proof.records import STATEMENT, Candidate
from worker.proof.sections import Malformed, Sections, code, fields, filled, lemma_name, word

MAX_CERTIFICATES = 3  # Each costs a call to check, and one is enough to stop a text.

# The ways to name the problem itself as a target.
_THE_PROBLEM = re.compile(r"(?:\W*(?:the|problem|statement|itself|of)\b)+\W*")


class Judged(StrEnum):
    VALID = "valid"
    INVALID = "invalid"


@dataclass(frozen=True)
class Attack:
    target: str
    claim: str
    argument: str
    program: str


def _attack(candidate: Candidate, problem: str, body: str) -> Attack:
    """The claim is taken from our own records where possible, so that a hunter cannot refute a paraphrase."""
    said = fields(body, "target", "claim", "argument", "program")
    if not (said["target"] and said["argument"]):
        raise Malformed("a counterexample lacks its target or its argument")
    target, claim = said["target"], said["claim"] or said["target"]
    named = {each.alias: each for each in candidate.lemmas if each.alias}
    if lemma := (named | {each.id: each for each in candidate.lemmas}).get(lemma_name(target)):
        target, claim = lemma.id, lemma.statement
    elif _THE_PROBLEM.fullmatch(word(target)):
        target, claim = STATEMENT, problem
    return Attack(target, claim, said["argument"], filled(code(said["program"])))


def read_hunt(candidate: Candidate, problem: str, reply: Sections) -> tuple[str, list[Attack]]:
    if not reply.found:
        raise Malformed("it has no report section")
    attacks = [_attack(candidate, problem, body) for body in reply.every("counterexample")]
    attacks.sort(key=lambda attack: attack.target != STATEMENT)
    return reply.joined("report"), attacks[:MAX_CERTIFICATES]


def read_check(reply: Sections) -> tuple[Judged, str]:
    return reply.choice("ruling", Judged), reply.required("reason")
