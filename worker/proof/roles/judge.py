"""The one judge of a text: auditors read it, and a checker tries to close each gap that they find.

A search's panel, the audit of one proof, a paper's result and a calibration all come here. Only an answer
that ended by itself, needed no second try, says PASS and names no serious gap is a pass.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import partial
from itertools import zip_longest

from worker.planning.steps import together
from worker.proof.replies.audit_reply import (
    PART_SECTIONS,
    SECTIONS,
    UNEXPLAINED,
    Ruled,
    gaps_in,
    read_audit,
    read_ruling,
)
from worker.proof.roles.asker import Asker
from worker.proof.roles.cast import Role
from worker.proof.roles.conversation import Answer, ReplyFormat, ask, check
from worker.proof.roles.prompting import numbered
from worker.proof.roles.sources import with_sources
from worker.proof.state.citations import settled
from worker.proof.state.records import (
    Audit,
    Candidate,
    Certificate,
    Claim,
    Gap,
    GapKind,
    OutsideResult,
    Panel,
    Recheck,
    Ruling,
    Source,
    Verdict,
)

PANEL_SIZE = 3
MAX_CHECKS = 3  # An audit with more serious objections than this is not argued over.

AsQuoted = Callable[[Panel], Sequence[OutsideResult]]


class Emphasis(StrEnum):
    """Where a final auditor looks hardest. The seats of a panel take these in turn."""

    STATEMENT = "statement"  # And citations.
    COMPUTATIONS = "computations"
    LOGIC = "logic"


def _ruling_format(template: str, *offered: Ruling) -> ReplyFormat[Ruled]:
    """It gets no second try, which could only leave the objection standing."""
    read = partial(read_ruling, offered)
    return ReplyFormat(template, ("reason", "repair", "ruling"), read, reformat=False, wrap_up=False)


_OBJECTION = _ruling_format("objection", Ruling.DISMISSED, Ruling.REPAIRABLE, Ruling.FATAL)
_RECHECK = _ruling_format("recheck", Ruling.UPHELD, Ruling.DISMISSED)


def _with_ruling(gap: Gap, answer: Answer[Ruled]) -> Gap:
    ruled = answer.value or Ruled(Ruling.UNCHECKED, answer.fault or "")
    said = {"ruling": ruled.ruling, "ruling_reason": ruled.reason, "repair": ruled.repair}
    return gap.model_copy(update=said | {"ruled_by": answer.model if answer.value else None})


def check_objection(asker: Asker, key: str, text: Candidate, gap: Gap, seat: int) -> Gap:
    """The gap with a checker's ruling, who also reads any answer that it has."""
    values = {"text": numbered(text.text), "claim": text.claim, "gap": gap}
    return _with_ruling(gap, check(asker, key, _OBJECTION, seat=seat, judged=text, **values))


def _beyond_checks(audit: Audit) -> bool:
    """Whether the text would fail this audit even if every check dismissed its objection."""
    return len(audit.objections) > MAX_CHECKS or any(gap.text == UNEXPLAINED for gap in audit.objections)


@dataclass(frozen=True)
class Seat:
    """One auditor's place. A fresh auditor takes it if the one before has left it undecided."""

    asker: Asker
    text: Candidate
    number: int = 0
    role: Role = Role.FINAL_AUDITOR
    held: Audit | None = None  # Its audit in an earlier sitting of the panel: final, unless it has a fault.
    earlier: Sequence[str] = ()  # The objections to former versions, which this one must remove.
    screens: bool = False  # A panel follows it, so only an objection matters, and it needs no clean pass.

    def _key(self, sitting: int) -> str:
        return f"audit-{self.text.id}/{self.role}-{self.number + 1}.{sitting}"

    def read(self) -> Audit:
        """The first audit, with its objections unchecked."""
        return self.held if self.held and not self.held.fault else self._read(self.held)

    def _read(self, before: Audit | None) -> Audit:
        text, sitting = self.text, len(before.sittings) + 1 if before else 1
        answer = ask(
            self.asker,
            self._key(sitting),
            self.role,
            ReplyFormat(
                "auditor", PART_SECTIONS if self.asker.opening else SECTIONS, partial(read_audit, text)
            ),
            seat=self.number,
            judged=text,
            emphasis=list(Emphasis)[self.number % len(Emphasis)] if self.role is Role.FINAL_AUDITOR else None,
            text=numbered(text.text),
            claim=text.claim,
            asks=text.asks,
            earlier=self.earlier,
            unconfirmed=[each.name for each in text.outside if each.source is Source.UNVERIFIED],
            substitute=sitting > 1,
        )
        found = answer.value or Audit(verdict=Verdict.UNREADABLE)
        # A check is found by its gap's place in this list, so a later turn must only add to it.
        gaps: dict[str, Gap] = {}
        for gap in (*gaps_in(text, answer.other_replies), *found.gaps):
            if gap.id not in gaps or not gaps[gap.id].serious:
                gaps[gap.id] = gap
        clean = answer.value is not None and not answer.second_try
        change = {
            "gaps": tuple(gaps.values()),
            "doubted": tuple(dict.fromkeys((*(before.doubted if before else ()), *found.doubted))),
            "sound": found.sound if clean else (),
            "fault": None if clean else answer.fault or "its reply was unfinished or out of form",
            "incomplete": not clean,
            "model": answer.model,
            "replaces": before,
            "experiments": answer.experiments,
        }
        return found.model_copy(update=change)

    def _is_worth_checking(self, gap: Gap, checked: Sequence[Gap], *, lost: bool) -> bool:
        """Checks go on until one objection stands. With `lost`, the text fails whatever they find."""
        if not gap.serious or len(checked) >= MAX_CHECKS or gap.text == UNEXPLAINED:
            return False
        if self.asker.route and gap.blocks_route:
            return not any(one.blocks_route for one in checked)
        if self.text.claim is not Claim.DISPROOF:
            return not (lost or any(one.stands for one in checked))
        # Only an error sets a counterexample aside.
        return not any(one.finds_wrong if gap.alleges_error else one.stands for one in checked)

    def _checked(self, found: Audit, *, lost: bool) -> Audit:
        """The audit with its objections checked, and the verdict that follows."""
        gaps, checked = list(found.gaps), list[Gap]()
        for index, gap in enumerate(gaps):
            key = f"{self._key(len(found.sittings))}/objection-{index + 1}"
            # A retry may bring the auditor's word that it is minor, which must not bury a checker's ruling.
            if self.asker.steps.finished(key) or self._is_worth_checking(gap, checked, lost=lost):
                seat = self.number + 1  # With several models, not the one that objected.
                ruled = check_objection(self.asker, key, self.text, gap, seat)
                gaps[index] = ruled.model_copy(update={"serious": True})
                checked.append(gaps[index])
        gaps = [gap for gap in gaps if not gap.withdrawn]
        if any(gap.stands for gap in gaps):
            return found.model_copy(update={"gaps": tuple(gaps), "verdict": Verdict.FAIL, "fault": None})
        undecided = found.verdict is not Verdict.UNREADABLE and bool(checked or found.fault)
        verdict = Verdict.UNCONFIRMED if undecided else found.verdict
        return found.model_copy(update={"gaps": tuple(gaps), "verdict": verdict})

    def decide(self, first: Audit, *, lost: bool = False, frugal: bool = False) -> Audit:
        """The seat's last audit. After dismissed objections or a second try, one fresh auditor must pass
        the text outright. Each `producer retry` brings another while the seat holds no judgement."""
        if first is self.held:
            return first
        steps = self.asker.steps

        def checked(audit: Audit) -> Audit:
            return self._checked(audit, lost=lost or (frugal and _beyond_checks(audit)))

        def wants_another(audit: Audit) -> bool:
            return not lost or steps.finished(self._key(len(audit.sittings) + 1))

        found = checked(first)
        if found.verdict is Verdict.UNCONFIRMED and wants_another(found) and not self.screens:
            found = checked(self._read(found))
        # Only a screening audit looks at the answers to earlier objections, so then it is needed too.
        while (
            found.fault
            and (self.earlier if self.screens else wants_another(found))
            and steps.try_again(self._key(len(found.sittings)))
        ):
            found = checked(self._read(found))
        return found

    def audit(self) -> Audit:
        return self.decide(self.read())


def decide_frugally(seats: Sequence[Seat], readings: Sequence[Audit], *, lost: bool = False) -> list[Audit]:
    """The audits of seats that must all pass. Once the text is `lost`, no more is bought for it."""
    if any(seat.text.claim is Claim.DISPROOF for seat in seats):  # Any seat's objection may set it aside.
        return together(*map(partial, (seat.decide for seat in seats), readings))
    lost |= any(map(_beyond_checks, readings))
    lost |= any(seat.held and seat.held.objections for seat in seats)
    decided: dict[int, Audit] = {}
    for at in sorted(range(len(seats)), key=lambda at: not readings[at].objections):
        decided[at] = seats[at].decide(readings[at], lost=lost, frugal=True)
        lost |= bool(decided[at].objections)
    return [decided[at] for at in range(len(seats))]


def judge(seats: Sequence[Seat], *, frugal: bool = False, as_quoted: AsQuoted = lambda panel: ()) -> Panel:
    """The panel's word on a text and on its outside results.

    `frugal` gives the same verdict, without the checks that would only tell a reader more. `as_quoted`
    gives the text itself as an outside result, if the panel takes it for one.
    """
    if frugal:
        audits = decide_frugally(seats, together(*(seat.read for seat in seats)))
    else:
        audits = together(*(seat.audit for seat in seats))
    setup = seats[0].asker.setup
    panel = Panel(candidate=seats[0].text, audits=tuple(audits))
    panel = settled(panel, setup.references, library=bool(setup.shelves))
    if not setup.web or (frugal and not panel.passed):
        return panel
    return with_sources(seats[0].asker, panel, as_quoted(panel))


def seats_for(asker: Asker, text: Candidate, size: int, held: Sequence[Audit] = ()) -> list[Seat]:
    """The seats of fresh final auditors. `held` is what an earlier sitting of the panel left."""
    return [Seat(asker, text, number, held=audit) for number, audit in zip_longest(range(size), held)]


def recheck(asker: Asker, candidate: Candidate, earlier: Certificate) -> Recheck:
    """Asks whether a counterexample to an earlier version still refutes something that this text says."""
    answer = check(
        asker, "recheck", _RECHECK, judged=candidate, text=numbered(candidate.text), attack=earlier
    )
    words = f"The earlier counterexample to {earlier.target} is not answered: {earlier.argument}"
    gap = _with_ruling(Gap(text=words, kind=GapKind.ERROR), answer)
    return Recheck(text=candidate.id, gist=candidate.gist, certificate=earlier.id, gap=gap)
