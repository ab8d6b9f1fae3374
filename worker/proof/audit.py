"""The line-by-line audit, the check of its objections, and the final panel.

Only a reply that ended by itself, needed no mending, says PASS and names no serious gap is a pass.
"""

import re
from collections.abc import Sequence
from enum import StrEnum
from functools import partial

from worker.proof.asking import Desk, Form
from worker.proof.cast import Role
from worker.proof.records import LEMMA_ID, Audit, Candidate, Gap, GapKind, Panel, Ruling, Verdict
from worker.proof.sections import Sections, fields, member, names_in, word
from worker.steps import together

PANEL_SIZE = 3
MAX_CHECKS = 3  # A text that draws more serious objections than this is not argued over.
UNEXPLAINED = Gap(text="The auditor failed the text without naming a serious gap.")


class _Said(StrEnum):
    PASS = "pass"
    FAIL = "fail"


class _Ruled(StrEnum):
    UPHELD = "upheld"
    DISMISSED = "dismissed"


def numbered(text: str) -> str:
    return "\n".join(f"{number}| {line}" for number, line in enumerate(text.split("\n"), 1))


def _gap(body: str, last_line: int) -> Gap:
    said = fields(body, "lines", "line", "kind", "severity", "objection")
    place = re.sub(LEMMA_ID, "", said["lines"] or said["line"])
    numbers = [number for number in map(int, re.findall(r"\b\d{1,7}\b", place)) if 1 <= number <= last_line]
    severity = word(said["severity"])
    return Gap(
        text=said["objection"] or body,
        lines=(min(numbers), max(numbers)) if numbers else None,
        kind=member(GapKind, said["kind"]) or GapKind.OTHER,
        serious=not severity.startswith("minor") or "serious" in severity,
    )


def _read_audit(last_line: int, reply: Sections) -> Audit:
    gaps = tuple(_gap(body, last_line) for body in reply.every("gap"))
    passed = reply.choice("verdict", _Said) is _Said.PASS and not any(gap.serious for gap in gaps)
    return Audit(
        verdict=Verdict.PASS if passed else Verdict.FAIL,
        reading=reply.joined("reading"),
        gaps=gaps,
        sound=tuple(names_in(reply.joined("sound"))),
        doubted=tuple(reply.every("doubted")),
    )


def _read_ruling(reply: Sections) -> tuple[Ruling, str]:
    return Ruling(reply.choice("ruling", _Ruled).value), reply.required("reason")


# Not repaired, since a repaired reply could only leave the objection standing.
_OBJECTION = Form("objection", ("reason", "ruling"), _read_ruling, mend=False, wrap_up=False)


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
    read = partial(_read_audit, candidate.text.count("\n") + 1)
    answer = desk.ask(
        key,
        role,
        Form("auditor", ("reading", "gap", "sound", "doubted", "verdict"), read, wrap_up=False),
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
        # A mend may recover objections. It vouches for nothing, and cannot take back a FAIL.
        found = found.model_copy(update={"sound": ()})
        if found.verdict is Verdict.PASS:
            failed = re.search(r"\bfail", answer.repaired, re.IGNORECASE)
            verdict = Verdict.UNREADABLE if failed else Verdict.UNCONFIRMED
            return found.model_copy(update={"verdict": verdict, "fault": "its reply had to be mended"})
    return _check_objections(desk, key, seat, candidate, found) if found.verdict is Verdict.FAIL else found


def fill_seat(desk: Desk, candidate: Candidate, seat: int, sittings: int = 1) -> Audit:
    """An unconfirmed audit hands its seat to one fresh auditor, who must pass the text outright."""
    sit = partial(audit, desk, candidate, role=Role.FINAL_AUDITOR, seat=seat)
    held, sitting, substituted = sit(), 1, False
    while True:
        if held.verdict is Verdict.UNCONFIRMED and not substituted:
            substituted = True
        elif held.verdict is Verdict.UNREADABLE and sittings > 1:
            sittings -= 1
        else:
            return held
        sitting += 1
        held = sit(sitting=sitting).model_copy(update={"replaces": held})


def final_panel(desk: Desk, candidate: Candidate, size: int = PANEL_SIZE, sittings: int = 1) -> Panel:
    """Fresh auditors, who see the problem and the text alone.

    Each sitting after the first fills the unreadable seats again, as a user asks by changing the auditors.
    """
    audits = together(*(partial(fill_seat, desk, candidate, seat, sittings) for seat in range(size)))
    return Panel(candidate=candidate, audits=tuple(audits))
