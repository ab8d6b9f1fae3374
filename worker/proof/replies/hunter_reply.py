"""Reads the replies of a hunter and of the checker of its certificates."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum

from worker.proof.markdown import paragraphs
from worker.proof.replies.lists import lemmas_mentioned
from worker.proof.replies.sections import Malformed, Sections, around_code, code, fields, lemma_name
from worker.proof.replies.words import filled, opens_with
from worker.proof.state.records import STATEMENT, Candidate

SECTION = "counterexample"
UNNAMED = "an unnamed claim"  # The target of a counterexample that names none.

_FIELDS = ("target", "claim", "argument", "program")
_STEP = "step"  # The answer that a target is a claim of the text, and not the problem.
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
    claims = {each.id: each.statement for each in candidate.lemmas} | {STATEMENT: problem}
    claim = claims.get(target) or said["claim"] or said["target"] or UNNAMED
    argument = paragraphs(said[""], said["argument"] or said["claim"], around_code(said["program"]))
    return Attack(target, claim, argument or body, filled(code(said["program"])))


def _offered(reply: Sections) -> Iterator[tuple[str, bool]]:
    """Each section that offers a counterexample, and whether it has both a target and an argument."""
    for body in reply.bodies(SECTION):
        said = fields(body, *_FIELDS)
        whole = bool(filled(said["target"]) and filled(said["argument"]))
        if any(map(filled, said.values())) and reply.reports(SECTION, body, in_form=bool(said["target"])):
            yield body, whole


def read_hunt(candidate: Candidate, problem: str, reply: Sections) -> tuple[str, list[Attack]]:
    """The report and its attacks: those on the problem first, and of the others the whole ones."""
    if not reply.found:
        raise Malformed("it has no report section")
    offered = list(_offered(reply))
    if offered and not any(whole for _, whole in offered):
        raise Malformed("a counterexample lacks its target or its argument")
    attacks = {_attack(candidate, problem, reply, body): whole for body, whole in offered}
    return reply.joined("report"), sorted(
        attacks, key=lambda one: (one.target != STATEMENT, not attacks[one])
    )


def attacks_in(candidate: Candidate, problem: str, replies: Sequence[Sections]) -> list[Attack]:
    """The attacks in the turns before an answer, and in replies that could not be read as a whole."""
    found = (_attack(candidate, problem, reply, body) for reply in replies for body, _ in _offered(reply))
    return list(dict.fromkeys(found))


def read_check(reply: Sections) -> tuple[Judged, str]:
    reason = reply.required("reason")
    return reply.choice("ruling", Judged, last=True), paragraphs(reason, reply.beside("ruling", Judged))
