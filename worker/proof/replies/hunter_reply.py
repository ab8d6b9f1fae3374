"""Reads the replies of a hunter and of the checker of its certificates."""

import re
from dataclasses import dataclass
from enum import StrEnum

from worker.proof.markdown import paragraphs
from worker.proof.replies.asides import Objects, hedges_or_says, leading, never, nothing
from worker.proof.replies.sections import (
    Malformed,
    Sections,
    around_code,
    code,
    filled,
    lemma_name,
    with_aside,
    word,
)
from worker.proof.state.gists import LEMMA_ID
from worker.proof.state.records import STATEMENT, Candidate

UNNAMED = "an unnamed claim"  # The target of a counterexample that names none.

# The ways to name the problem itself as a target.
_THE_PROBLEM = re.compile(r"(?:\W*(?:the|problem|statement|itself|of)\b)+\W*")
_LEADS_WITH_PROBLEM = (
    r"(?:(?:the|main|original|whole) ){0,3}(?:problem(?:['’]s)?|statement)"
    r"(?>(?: (?:of the problem|statement|itself|as stated|as posed)){0,3})"
)


class Judged(StrEnum):
    VALID = "valid"
    INVALID = "invalid"


# Both rulings vouch: one for the counterexample, the other for the text.
_RULINGS: dict[Judged, Objects] = {
    Judged.VALID: hedges_or_says(
        r"(?:program|certificate) (?:is invalid|is wrong|tests nothing|does not test)"
    ),
    Judged.INVALID: hedges_or_says(
        r"(?:counterexample|object) (?:itself )?(?:is (?:right|correct|valid|genuine)|stands|works)"
        r"|(?:claim|lemma|statement) is (?:indeed |still |really )?false"
    ),
}


@dataclass(frozen=True)
class Attack:
    """A counterexample, not yet checked. Job keys hash its repr, so no name in it may change."""

    target: str
    claim: str
    argument: str
    program: str


def _aim(candidate: Candidate, reply: Sections, target: str) -> tuple[str, str] | None:
    """The id of the lemma that `target` names, or STATEMENT, and its aside."""
    named = {each.alias: each.id for each in candidate.lemmas if each.alias}
    named |= {each.id: each.id for each in candidate.lemmas}
    if reply.edition == 1:
        found = named.get(lemma_name(target), STATEMENT if _THE_PROBLEM.fullmatch(word(target)) else None)
        return (found, "") if found else None
    name = re.sub(r"(?i)^\W*(?:the )?(?:(?:statement|claim)\W{1,4}(?:of|in) (?:the )?)?", "", target)
    if (alias := lemma_name(name)) in named:
        said = leading(rf"(?:lemma\W{{1,4}})?{re.escape(alias)}", name)
        return named[alias], said.aside if said else ""
    said = leading(_LEADS_WITH_PROBLEM, target)
    # "Statement in line 5" and "statement (of Lemma 2)" are steps of the text.
    if said and not re.match(rf"(?i)(?:of|in|on|at) (?!the problem)|that |line|\(?\d|{LEMMA_ID}", said.aside):
        return STATEMENT, said.aside
    return (STATEMENT, "") if _THE_PROBLEM.fullmatch(word(target)) else None


def _program(reply: Sections, text: str) -> tuple[str, str]:
    """The program, and the prose around it or in its place."""
    if reply.edition == 1:
        return filled(code(text)), ""
    excused = nothing(text, never) or leading("omitted|left out|no finite|not possible", text)
    if excused and "```" not in text:
        return "", filled(text)
    return filled(code(text)), around_code(text)


def _attack(candidate: Candidate, problem: str, reply: Sections, said: dict[str, str]) -> tuple[Attack, str]:
    """The attack that a section states, and the aside on its target.

    The claim is taken from our own records where possible, so that a hunter cannot refute a paraphrase.
    """
    target, claim, aside = said["target"] or UNNAMED, said["claim"] or said["target"] or UNNAMED, ""
    if aimed := _aim(candidate, reply, said["target"]):
        target, aside = aimed
        claim = next((each.statement for each in candidate.lemmas if each.id == target), problem)
    program, prose = _program(reply, said["program"])
    argument = said["argument"] or said["claim"]
    argument = paragraphs(said[""] if reply.edition > 1 else "", argument, prose)
    return Attack(target, claim, argument, program), aside


def read_hunt(candidate: Candidate, problem: str, reply: Sections) -> tuple[str, list[Attack]]:
    """The report and its attacks. A partial one beside a whole one is kept, as a mend might lose both."""
    if not reply.found:
        raise Malformed("it has no report section")
    report, offered = reply.joined("report"), []
    for body in reply.bodies("counterexample"):
        said = reply.fields(body, "target", "claim", "argument", "program")
        if reply.edition > 1 and all(map(reply.empty, said.values())):
            report = with_aside(report, "Counterexamples", paragraphs(*map(filled, said.values())))
        else:
            offered.append(said)
    whole = [bool(said["target"] and said["argument"]) for said in offered]
    if not all(whole) and (reply.edition == 1 or not any(whole)):
        raise Malformed("a counterexample lacks its target or its argument")
    ranked = []
    for said, is_whole in zip(offered, whole, strict=True):
        attack, aside = _attack(candidate, problem, reply, said)
        report = with_aside(report, f"Aimed at {attack.target}", aside)
        ranked.append(((attack.target != STATEMENT, not is_whole), attack))
    ranked.sort(key=lambda each: each[0])
    return report, [attack for _, attack in ranked]


def read_check(reply: Sections) -> tuple[Judged, str]:
    return reply.ruling("ruling", Judged, _RULINGS)
