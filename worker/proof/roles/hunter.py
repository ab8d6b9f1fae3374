"""The hunter attacks a text's claims. Every counterexample that it gives is kept, and then checked."""

from dataclasses import replace
from functools import partial

from worker.planning.steps import together
from worker.proof.posed import statement_in
from worker.proof.replies.hunter_reply import SECTION, UNNAMED, Attack, Offer, attacks_in, read_hunt
from worker.proof.roles.asker import Asker
from worker.proof.roles.cast import Role
from worker.proof.roles.certificates import SUCCESS, certify, under_check
from worker.proof.roles.conversation import ReplyFormat, ask
from worker.proof.roles.prompting import numbered
from worker.proof.state.records import STATEMENT, Candidate, Hunt

MAX_CERTIFICATES = 3  # What a hunter is asked for at most: each costs a call, and one stops a text.
_ON_STATEMENT = "on-statement"


def _same(one: Attack, other: Attack) -> bool:
    alike = one.argument == other.argument if not one.program else one.program == other.program
    return alike and one.target == other.target


def _readings(key: str, problem: str, attack: Attack) -> dict[str, Attack]:
    """The attack by its key. One that names no target may be meant for the problem itself as well."""
    if attack.target != UNNAMED:
        return {key: attack}
    return {
        key: attack,
        f"{key}/{_ON_STATEMENT}": replace(attack, target=STATEMENT, claim=statement_in(problem)),
    }


def _as_meant(asker: Asker, key: str, offer: Offer) -> dict[str, Attack]:
    """The readings that the hunter meant, and those that were checked before a retry brought its word."""
    safest = _readings(key, asker.problem, offer.written)
    if offer.meant == offer.written:
        return safest
    begun = {name: attack for name, attack in safest.items() if under_check(asker, name)}
    if offer.meant is None:
        return begun
    return begun | {f"{key}/{_ON_STATEMENT}" if offer.meant.target == STATEMENT else key: offer.meant}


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
    report, offers = answer.value or ("", [])
    earlier = attacks_in(candidate, asker.problem, answer.other_replies)
    attacks: dict[str, Attack] = {}
    for number, (attack, tagged) in enumerate(earlier.items(), 1):
        # Prose is checked only if it was never put into form.
        if tagged or answer.fault or asker.steps.begun(f"{key}/earlier-{number}"):
            attacks |= _readings(f"{key}/earlier-{number}", asker.problem, attack)
    for number, offer in enumerate(offers, 1):
        if not any(_same(offer.written, attack) for attack, tagged in earlier.items() if tagged):
            attacks |= _as_meant(asker, f"{key}/certificate-{number}", offer)
    checks = (partial(certify, asker, own, candidate, attack) for own, attack in attacks.items())
    return Hunt(
        model=answer.model,
        report=report,
        certificates=tuple(together(*checks)),
        experiments=answer.experiments,
        fault=answer.fault,
    )
