"""The hunter attacks a text's claims. Every counterexample that it gives is kept, and then checked."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from worker.planning.steps import together
from worker.proof.replies.hunter_reply import UNNAMED, Attack, read_hunt
from worker.proof.replies.salvage import Salvaged, salvage
from worker.proof.replies.sections import fingerprint
from worker.proof.roles.asking import Asker, ReplyFormat
from worker.proof.roles.auditor import numbered
from worker.proof.roles.cast import Role
from worker.proof.roles.certificates import SUCCESS, certify
from worker.proof.state.records import STATEMENT, Candidate, Hunt

EXPERIMENTS = 2  # For a hunter whose run names no allowance.
MAX_CERTIFICATES = 3  # What a hunter is asked for at most: each costs a call, and one stops a text.


def _same(one: Attack, other: Attack) -> bool:
    alike = one.argument == other.argument if not one.program else one.program == other.program
    return alike and one.target == other.target


def _by_key(
    asker: Asker, key: str, read: Sequence[Attack] | None, salvaged: Sequence[Salvaged]
) -> dict[str, Attack]:
    """What was `read`, if anything was, and whatever its repair lost.

    A salvaged one whose check has begun stays, so that a retried repair neither drops it nor buys it twice.
    """
    given = list(read or ())
    attacks = {f"{key}/certificate-{given.index(attack) + 1}": attack for attack in given}  # Each once.
    targets = {attack.target for attack in attacks.values()}
    fewer = len(attacks) < len(salvaged)
    for each in salvaged:
        attack, own = each.attack, f"{key}/salvaged-{fingerprint(repr(each.attack))}"
        twins = [name for name, other in attacks.items() if _same(attack, other)]
        lost = read is None or (each.tagged and (fewer or attack.target not in (*targets, UNNAMED)))
        if asker.steps.begun(own) or (lost and not twins):
            attacks = {name: other for name, other in attacks.items() if name not in twins} | {own: attack}
    # One that names no target may be meant for the problem itself.
    return attacks | {
        f"{name}/on-statement": replace(attack, target=STATEMENT, claim=asker.problem)
        for name, attack in attacks.items()
        if attack.target == UNNAMED
    }


def hunt(asker: Asker, candidate: Candidate, *, experiments: int, seat: int = 0) -> Hunt:
    key = f"hunt-{candidate.id}"
    answer = asker.ask(
        key,
        Role.HUNTER,
        ReplyFormat("hunter", ("report", "counterexample"), partial(read_hunt, candidate, asker.problem)),
        seat=seat,
        experiments=experiments,
        judged=candidate,
        text=numbered(candidate.text),
        asks=candidate.asks,
        success=SUCCESS,
        most=MAX_CERTIFICATES,
    )
    report, read = answer.value or ("", None)
    attacks = _by_key(asker, key, read, salvage(candidate, asker.problem, answer.unread))
    checks = (partial(certify, asker, own, candidate, attack) for own, attack in attacks.items())
    return Hunt(
        model=answer.model,
        report=report,
        certificates=tuple(together(*checks)),
        experiments=answer.experiments,
        fault=answer.fault,
    )
