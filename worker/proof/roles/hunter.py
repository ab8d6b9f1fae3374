"""The hunter attacks a text's claims. Every counterexample that it gives is kept, and then checked."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from worker.planning.steps import together
from worker.proof.replies.hunter_reply import SECTION, UNNAMED, Attack, attacks_in, read_hunt
from worker.proof.roles.asker import Asker
from worker.proof.roles.cast import Role
from worker.proof.roles.certificates import SUCCESS, certify
from worker.proof.roles.conversation import ReplyFormat, ask
from worker.proof.roles.judge import numbered
from worker.proof.state.records import STATEMENT, Candidate, Hunt

MAX_CERTIFICATES = 3  # What a hunter is asked for at most: each costs a call, and one stops a text.


def _same(one: Attack, other: Attack) -> bool:
    alike = one.argument == other.argument if not one.program else one.program == other.program
    return alike and one.target == other.target


def _by_key(
    key: str, problem: str, earlier: Sequence[Attack], answered: Sequence[Attack]
) -> dict[str, Attack]:
    """The attacks of the earlier turns, and those that the answer adds to them."""
    attacks = {f"{key}/earlier-{number}": attack for number, attack in enumerate(earlier, 1)}
    for number, attack in enumerate(answered, 1):
        if not any(_same(attack, other) for other in earlier):
            attacks[f"{key}/certificate-{number}"] = attack
    # One that names no target may be meant for the problem itself.
    return attacks | {
        f"{name}/on-statement": replace(attack, target=STATEMENT, claim=problem)
        for name, attack in attacks.items()
        if attack.target == UNNAMED
    }


def hunt(asker: Asker, candidate: Candidate, *, seat: int = 0) -> Hunt:
    key = f"hunt-{candidate.id}"
    answer = ask(
        asker,
        key,
        Role.HUNTER,
        ReplyFormat("hunter", ("report", SECTION), partial(read_hunt, candidate, asker.problem)),
        seat=seat,
        judged=candidate,
        text=numbered(candidate.text),
        asks=candidate.asks,
        success=SUCCESS,
        most=MAX_CERTIFICATES,
    )
    report, answered = answer.value or ("", [])
    earlier = attacks_in(candidate, asker.problem, answer.other_replies)
    # Prose that was never put into form may hold a counterexample, which only a checker can tell.
    if prose := [reply.text for reply in answer.other_replies if not reply.found]:
        unread = Attack(UNNAMED, UNNAMED, prose[0], "")
        if answer.fault or asker.steps.begun(f"{key}/earlier-{len(earlier) + 1}"):
            earlier.append(unread)
    attacks = _by_key(key, asker.problem, earlier, answered)
    checks = (partial(certify, asker, own, candidate, attack) for own, attack in attacks.items())
    return Hunt(
        model=answer.model,
        report=report,
        certificates=tuple(together(*checks)),
        experiments=answer.experiments,
        fault=answer.fault,
    )
