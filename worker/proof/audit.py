"""The line-by-line audit, the check of its objections, and the final panel.

Only a reply that ended by itself, needed no repair, says PASS and names no serious gap is a pass.
"""

import re
from collections.abc import Sequence
from functools import partial
from itertools import zip_longest

from worker.proof.asking import Desk, Form
from worker.proof.audit_reply import read_audit, read_ruling
from worker.proof.cast import Role
from worker.proof.records import Audit, Candidate, Gap, Panel, Ruling, Verdict
from worker.steps import together

PANEL_SIZE = 3
MAX_CHECKS = 3  # A text that draws more serious objections than this is not argued over.
EXCERPT = 2_000  # Characters kept on each side of an objection that no repair put into form.
UNEXPLAINED = Gap(text="The auditor failed the text without naming a serious gap.")

# An objection that is plain to see in a reply which is out of form or cut off.
_OBJECTS = re.compile(r"\bFAIL\b|(?i:verdict\W{0,20}fail|severity\W{0,8}serious)")


def numbered(text: str) -> str:
    return "\n".join(f"{number}| {line}" for number, line in enumerate(text.split("\n"), 1))


# Not repaired, since a repaired reply could only leave the objection standing.
_OBJECTION = Form("objection", ("reason", "ruling"), read_ruling, mend=False, wrap_up=False)


def _check_objections(desk: Desk, key: str, seat: int, candidate: Candidate, found: Audit) -> Audit:
    """One objection that stands is enough, so checking stops there."""
    gaps = list(found.gaps)
    serious = [index for index, gap in enumerate(gaps) if gap.serious]
    if not serious:
        return found.model_copy(update={"gaps": (*gaps, UNEXPLAINED)})
    for index in serious[:MAX_CHECKS]:
        answer = desk.ask(
            f"{key}/objection-{index + 1}",
            Role.CHECKER,
            _OBJECTION,
            seat=seat + 1,  # With several models, not the one that objected.
            text=numbered(candidate.text),
            claim=candidate.claim,
            gap=gaps[index],
        )
        ruling, reason = answer.value or (Ruling.UNCHECKED, answer.fault)
        gaps[index] = gaps[index].model_copy(update={"ruling": ruling, "ruling_reason": reason})
        if gaps[index].stands:
            break
    verdict = Verdict.FAIL if any(gap.stands for gap in gaps) else Verdict.UNCONFIRMED
    return found.model_copy(update={"gaps": tuple(gaps), "verdict": verdict})


def _as_repaired(found: Audit, original: str) -> Audit:
    """A mend or a wrap-up may recover objections. It vouches for nothing, and cannot take one back."""
    found = found.model_copy(update={"sound": ()})
    if found.verdict is Verdict.FAIL:
        return found
    if objection := _OBJECTS.search(original):
        gap = Gap(text=original[max(0, objection.start() - EXCERPT) : objection.end() + EXCERPT])
        return found.model_copy(update={"verdict": Verdict.FAIL, "gaps": (gap,)})
    fault = "its reply was unfinished or out of form"
    return found.model_copy(update={"verdict": Verdict.UNCONFIRMED, "fault": fault})


def audit(
    desk: Desk,
    candidate: Candidate,
    *,
    role: Role = Role.AUDITOR,
    seat: int = 0,
    sitting: int = 1,
    earlier: Sequence[str] = (),
) -> Audit:
    """`earlier` holds the objections to a former version, which this one must have removed."""
    key = f"audit-{candidate.id}/{role}-{seat + 1}.{sitting}"
    read = partial(read_audit, candidate)
    answer = desk.ask(
        key,
        role,
        Form("auditor", ("reading", "gap", "sound", "doubted", "verdict"), read),
        seat=seat,
        text=numbered(candidate.text),
        claim=candidate.claim,
        earlier=earlier,
        substitute=sitting > 1,
    )
    if answer.value is None:
        return Audit(verdict=Verdict.UNREADABLE, model=answer.model, fault=answer.fault)
    found = answer.value.model_copy(update={"model": answer.model})
    if answer.repaired is not None:
        found = _as_repaired(found, answer.repaired)
    return _check_objections(desk, key, seat, candidate, found) if found.verdict is Verdict.FAIL else found


def fill_seat(desk: Desk, candidate: Candidate, seat: int, held: Audit | None = None) -> Audit:
    """An unconfirmed audit hands its seat to one fresh auditor, who must pass the text outright.

    `held` is the seat's audit in an earlier sitting of the panel. It is final unless it has a fault.
    """

    def sit(before: Audit | None) -> Audit:
        sitting = len(before.sittings) + 1 if before else 1
        found = audit(desk, candidate, role=Role.FINAL_AUDITOR, seat=seat, sitting=sitting)
        return found.model_copy(update={"replaces": before})

    if held and not held.fault:
        return held
    found = sit(held)
    return sit(found) if found.verdict is Verdict.UNCONFIRMED else found


def final_panel(
    desk: Desk, candidate: Candidate, size: int = PANEL_SIZE, held: Sequence[Audit] = ()
) -> Panel:
    """Fresh auditors, who see the problem and the text alone. `held` is what an earlier sitting left."""
    seats = (partial(fill_seat, desk, candidate, *each) for each in zip_longest(range(size), held))
    return Panel(candidate=candidate, audits=tuple(together(*seats)))
