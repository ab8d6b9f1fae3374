"""The line-by-line audit, the check of its objections, and the final panel.

Only a reply that ended by itself, needed no repair, says PASS and names no serious gap is a pass.
"""

import re
from collections.abc import Sequence
from enum import StrEnum
from functools import partial
from itertools import zip_longest

from worker.planning.steps import together
from worker.proof.replies.audit_reply import read_audit, read_ruling
from worker.proof.roles.asking import Answer, Asker, ReplyFormat
from worker.proof.roles.cast import Role
from worker.proof.state.records import (
    Audit,
    Candidate,
    Certificate,
    Claim,
    Gap,
    GapKind,
    Panel,
    Recheck,
    Ruling,
    Source,
    Verdict,
)

PANEL_SIZE = 3
MAX_CHECKS = 3  # A text that draws more serious objections than this is not argued over.
EXCERPT = 2_000  # Characters kept on each side of an objection that no repair put into form.
UNEXPLAINED = Gap(text="The auditor failed the text without naming a serious gap.")

# An objection that is plain to see in a reply which is out of form or cut off.
_OBJECTS = re.compile(
    r"\bFAIL\b|(?i:verdict\W{0,20}fail|severity\W{0,8}serious)"
    r"|(?is:<gap[^<>\n]{0,80}>(?!\W{0,8}no|.{0,120}severity\W{0,8}(?:minor|no))[^<]{20})"
)


class Emphasis(StrEnum):
    """Where a final auditor looks hardest. The seats of a panel take these in turn."""

    STATEMENT = "statement"  # And citations.
    COMPUTATIONS = "computations"
    LOGIC = "logic"


def numbered(text: str) -> str:
    return "\n".join(f"{number}| {line}" for number, line in enumerate(text.split("\n"), 1))


# Not repaired, since a repaired reply could only leave the objection standing.
_OBJECTION = ReplyFormat("objection", ("reason", "ruling"), read_ruling, mend=False, wrap_up=False)


def _check_objections(asker: Asker, key: str, seat: int, candidate: Candidate, found: Audit) -> Audit:
    """The audit with its objections checked, up to the first that stands. Against a disproof, checking goes
    on until one finds an error, since nothing less sets a counterexample aside."""
    gaps = list(found.gaps)
    serious = [index for index, gap in enumerate(gaps) if gap.serious]
    if not serious:
        return found.model_copy(update={"gaps": (*gaps, UNEXPLAINED)})
    checked: list[Gap] = []
    for index in serious[:MAX_CHECKS]:
        telling = candidate.claim is Claim.DISPROOF and gaps[index].alleges_error
        if any(gap.finds_wrong or (gap.stands and not telling) for gap in checked):
            continue
        answer = asker.check(
            f"{key}/objection-{index + 1}",
            Role.CHECKER,
            _OBJECTION,
            seat=seat + 1,  # With several models, not the one that objected.
            experiments=asker.allowance,
            judged=candidate,
            text=numbered(candidate.text),
            claim=candidate.claim,
            gap=gaps[index],
        )
        ruling, reason = answer.value or (Ruling.UNCHECKED, answer.fault)
        gaps[index] = gaps[index].model_copy(update={"ruling": ruling, "ruling_reason": reason})
        checked.append(gaps[index])
    verdict = Verdict.FAIL if any(gap.stands for gap in gaps) else Verdict.UNCONFIRMED
    return found.model_copy(update={"gaps": tuple(gaps), "verdict": verdict})


def _plain_objection(replies: Sequence[str]) -> Gap | None:
    for reply in replies:
        if objection := _OBJECTS.search(reply):
            return Gap(text=reply[max(0, objection.start() - EXCERPT) : objection.end() + EXCERPT])
    return None


def _from_broken_reply(
    asker: Asker, key: str, seat: int, candidate: Candidate, answer: Answer[Audit]
) -> Audit:
    """The audit of a reply that was cut or malformed. A mend or a wrap-up may recover objections. It vouches
    for nothing, and neither it nor its failure takes an objection back."""
    found = answer.value or Audit(verdict=Verdict.UNREADABLE)
    found = found.model_copy(update={"sound": ()})
    if found.verdict is not Verdict.FAIL and (gap := _plain_objection(answer.unread)):
        found = found.model_copy(update={"verdict": Verdict.FAIL, "gaps": (gap,)})
    if found.verdict is Verdict.FAIL:
        # A retried repair may bring other objections, which this ruling must not answer.
        found = _check_objections(asker, key if answer.value else f"{key}/unread", seat, candidate, found)
    if found.verdict is Verdict.FAIL:
        return found
    verdict = Verdict.UNREADABLE if found.verdict is Verdict.UNREADABLE else Verdict.UNCONFIRMED
    fault = answer.fault or "its reply was unfinished or out of form"
    return found.model_copy(update={"verdict": verdict, "fault": fault})


def _key(candidate: Candidate, role: Role, seat: int, sitting: int) -> str:
    return f"audit-{candidate.id}/{role}-{seat + 1}.{sitting}"


def _sit(
    asker: Asker, candidate: Candidate, role: Role, seat: int, earlier: Sequence[str], before: Audit | None
) -> Audit:
    """One auditor's audit, with its objections checked. It takes the seat of `before`."""
    sitting = len(before.sittings) + 1 if before else 1
    key = _key(candidate, role, seat, sitting)
    read = partial(read_audit, candidate)
    answer = asker.ask(
        key,
        role,
        ReplyFormat("auditor", ("reading", "gap", "sound", "doubted", "confirmed", "verdict"), read),
        seat=seat,
        experiments=asker.allowance,
        judged=candidate,
        emphasis=list(Emphasis)[seat % len(Emphasis)] if role is Role.FINAL_AUDITOR else None,
        text=numbered(candidate.text),
        claim=candidate.claim,
        asks=candidate.asks,
        earlier=earlier,
        unconfirmed=[each.name for each in candidate.outside if each.source is Source.UNVERIFIED],
        conditional=asker.allows_conditions,
        substitute=sitting > 1,
    )
    if answer.value is None or answer.repaired is not None:
        found = _from_broken_reply(asker, key, seat, candidate, answer)
    elif answer.value.verdict is Verdict.FAIL:
        found = _check_objections(asker, key, seat, candidate, answer.value)
    else:
        found = answer.value
    return found.model_copy(
        update={"model": answer.model, "replaces": before, "experiments": answer.experiments}
    )


def _retried(
    asker: Asker, candidate: Candidate, role: Role, seat: int, earlier: Sequence[str], found: Audit
) -> Audit:
    """The seat's audit, which each `producer retry` gives to a fresh auditor while it holds no judgement."""
    while found.fault and asker.steps.try_again(_key(candidate, role, seat, len(found.sittings))):
        found = _sit(asker, candidate, role, seat, earlier, found)
    return found


def audit(asker: Asker, candidate: Candidate, *, seat: int = 0, earlier: Sequence[str] = ()) -> Audit:
    """A route's own audit. `earlier` holds the objections to former versions, which this one must remove."""
    found = _sit(asker, candidate, Role.AUDITOR, seat, earlier, None)
    return _retried(asker, candidate, Role.AUDITOR, seat, earlier, found) if earlier else found


def fill_seat(
    asker: Asker, candidate: Candidate, seat: int, held: Audit | None = None, role: Role = Role.FINAL_AUDITOR
) -> Audit:
    """A seat's audit. If it is unconfirmed, one fresh auditor takes over and must pass the text outright.

    `held` is the seat's audit in an earlier sitting of the panel. It is final unless it has a fault.
    """
    if held and not held.fault:
        return held
    sit = partial(_sit, asker, candidate, role, seat, ())
    if (found := sit(held)).verdict is Verdict.UNCONFIRMED:
        found = sit(found)
    return _retried(asker, candidate, role, seat, (), found)


def final_panel(
    asker: Asker,
    candidate: Candidate,
    size: int = PANEL_SIZE,
    held: Sequence[Audit] = (),
    role: Role = Role.FINAL_AUDITOR,
) -> Panel:
    """Fresh auditors, who see the problem and the text alone. `held` is what an earlier sitting left."""
    seats = (partial(fill_seat, asker, candidate, *each, role) for each in zip_longest(range(size), held))
    return Panel(candidate=candidate, audits=tuple(together(*seats)))


_RECHECK = ReplyFormat("recheck", ("reason", "ruling"), read_ruling, mend=False, wrap_up=False)


def recheck(asker: Asker, candidate: Candidate, earlier: Certificate) -> Recheck:
    """Asks whether a counterexample to an earlier version still refutes something that this text says."""
    answer = asker.check(
        "recheck",
        Role.CHECKER,
        _RECHECK,
        experiments=asker.allowance,
        judged=candidate,
        text=numbered(candidate.text),
        attack=earlier,
    )
    ruling, reason = answer.value or (Ruling.UNCHECKED, answer.fault or "")
    words = f"The earlier counterexample to {earlier.target} is not answered: {earlier.argument}"
    gap = Gap(text=words, kind=GapKind.ERROR, ruling=ruling, ruling_reason=reason)
    return Recheck(text=candidate.gist, certificate=earlier.id, gap=gap)
