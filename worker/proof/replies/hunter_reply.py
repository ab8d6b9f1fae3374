"""Reads the replies of a hunter and of the checker of its certificates."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum

from worker.proof.markdown import paragraphs
from worker.proof.posed import statement_in
from worker.proof.replies.lists import lemmas_mentioned
from worker.proof.replies.sections import Malformed, Sections, around_code, code, fields, lemma_name
from worker.proof.replies.words import filled, opens_with, word
from worker.proof.state.records import STATEMENT, Candidate

SECTION = "counterexample"
UNNAMED = "an unnamed claim"  # The target of a counterexample that names none.

_FIELDS = ("target", "claim", "argument", "program")
_STEP = "step"  # The answer that a target is a claim of the text, and not the problem.
_NOTHING = "nothing"  # What a follow-up tells a model to write if it has no answer.
_LINE = re.compile(r"\W*(?:lines?\W*)?\d", re.IGNORECASE)


class Judged(StrEnum):
    VALID = "valid"
    INVALID = "invalid"


@dataclass(frozen=True)
class Attack:
    """A counterexample, not yet checked."""

    target: str
    claim: str
    argument: str
    program: str


@dataclass(frozen=True)
class Offer:
    """A section of the hunter's answer, as it reads in the safest way and after its questions for a word."""

    written: Attack
    meant: Attack | None  # None if it turned out to report nothing.


def _target(candidate: Candidate, reply: Sections, said: str) -> str:
    """A lemma's id, STATEMENT, or the hunter's words for a step. UNNAMED if it may be the problem or not."""
    if not filled(said):
        return UNNAMED
    ids = {each.alias: each.id for each in candidate.lemmas if each.alias}
    ids |= {each.id: each.id for each in candidate.lemmas}
    lemma = next((ids[name] for name in (lemma_name(said), *lemmas_mentioned(said)) if name in ids), None)
    if (lemma or _LINE.match(said)) and not opens_with(STATEMENT, said):
        return lemma or said
    answer = reply.word_in(SECTION, said, (STATEMENT, _STEP), "target")
    return {STATEMENT: STATEMENT, _STEP: lemma or said, None: UNNAMED}[answer]


def _attack(candidate: Candidate, problem: str, reply: Sections, body: str) -> Attack:
    """The claim is taken from our own records where possible, so that a hunter cannot refute a paraphrase."""
    said = fields(body, *_FIELDS)
    target = _target(candidate, reply, said["target"])
    claims = {each.id: each.statement for each in candidate.lemmas} | {STATEMENT: statement_in(problem)}
    claim = claims.get(target) or said["claim"] or said["target"] or UNNAMED
    argument = paragraphs(said[""], said["argument"] or said["claim"], around_code(said["program"]))
    return Attack(target, claim, argument or body, filled(code(said["program"])))


def _offers(candidate: Candidate, problem: str, reply: Sections) -> Iterator[tuple[Offer, bool]]:
    """Each section that may offer a counterexample, and whether it has both a target and an argument."""
    unasked = replace(reply, ask=lambda _: None)
    for body in reply.bodies(SECTION):
        said = fields(body, *_FIELDS)
        if any(map(filled, said.values())):
            reports = reply.reports(SECTION, body, in_form=bool(said["target"]))
            meant = _attack(candidate, problem, reply, body) if reports else None
            whole = bool(filled(said["target"]) and filled(said["argument"]))
            yield Offer(_attack(candidate, problem, unasked, body), meant), whole


def read_hunt(candidate: Candidate, problem: str, reply: Sections) -> tuple[str, list[Offer]]:
    """The report and its attacks: those on the problem first, and of the others the whole ones.

    A check is found by its attack's place in the list, so no answer to a question changes that.
    """
    if not reply.found:
        raise Malformed("it has no report section")
    offers = dict(_offers(candidate, problem, reply))
    if any(offer.meant for offer in offers) and not any(offers.values()):
        raise Malformed("a counterexample lacks its target or its argument")
    ordered = sorted(offers, key=lambda one: (one.written.target != STATEMENT, not offers[one]))
    return reply.joined("report"), ordered


def attacks_in(candidate: Candidate, problem: str, replies: Sequence[Sections]) -> dict[Attack, bool]:
    """The attacks in the turns before an answer, and in replies that could not be read as a whole.

    Each comes with whether it had a section. Mere prose may hold one too, which only a checker can tell.
    """
    found: dict[Attack, bool] = {}
    for reply in replies:
        found |= {offer.written: True for offer, _ in _offers(candidate, problem, reply)}
        if not reply.found and word(reply.text) not in ("", _NOTHING):
            found[Attack(UNNAMED, UNNAMED, reply.text, "")] = False
    return found


def read_check(reply: Sections) -> tuple[Judged, str]:
    reason = reply.required("reason")
    return reply.choice("ruling", Judged, last=True), paragraphs(reason, reply.beside("ruling", Judged))
