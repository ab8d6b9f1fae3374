"""What a model uses in a role: as the ledger has it, or else as assumed."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

from models.spec import Kind
from models.store.history import PastCall
from models.store.runs import RunState
from worker.proof.roles.cast import Role

KINDS = (Kind.AUDIT, Kind.SEARCH, Kind.CALIBRATE)  # Those in which models judge.
JUDGES = (Role.HUNTER, Role.AUDITOR, Role.FINAL_AUDITOR, Role.CHECKER)
ENOUGH = 12  # Conversations. The mean of fewer says less than the assumptions do.

# Reasoning models use some 5,000 to 20,000 tokens a call.
REASONING_TOKENS, PLAIN_TOKENS = 10_000, 2_000
PLAIN_EFFORTS = ("off", "minimal")
TURNS = 1.1  # Blind trials saw no experiment, so this is for follow-ups and fresh auditors.
# In those trials, 60 audits drew 33 to 36 checks with half the proofs flawed. A paper has fewer flaws.
CHECKS = 0.4

_LATER_TURN = re.compile(r"/(?:(?:continue|summary)-\d+|wrap-up|reformat|word-\w+)(?:\W\d+)?$")


@dataclass(frozen=True)
class Habit:
    """The mean conversation of one model, at one effort, in one role."""

    output: float  # Tokens a call.
    turns: float
    measured: bool


class History:
    """Past calls, as conversations."""

    def __init__(self, calls: Sequence[PastCall]) -> None:
        turns = defaultdict[tuple[int, str], list[PastCall]](list)
        for call in calls:
            turns[call.lane, _LATER_TURN.sub("", call.key)].append(call)
        # A follow-up has a lighter effort, so a conversation goes by its first turn.
        self._held = [
            (first, every)
            for every in turns.values()
            if (first := next((call for call in every if not _LATER_TURN.search(call.key)), None))
        ]

    def habit(self, role: Role, model: str, effort: str) -> Habit:
        """From the same role in audits, or else from all the roles in which the model has judged."""
        alike = [each for each in self._held if (each[0].model, each[0].effort) == (model, effort)]
        same = [every for first, every in alike if (first.role, first.kind) == (role, Kind.AUDIT)]
        judging = [every for first, every in alike if first.role in JUDGES]
        for found in (same, judging):
            if len(found) >= ENOUGH:
                output = fmean(call.output for every in found for call in every)
                return Habit(output, fmean(map(len, found)), measured=True)
        return Habit(PLAIN_TOKENS if effort in PLAIN_EFFORTS else REASONING_TOKENS, TURNS, measured=False)

    def checks(self, model: str, effort: str) -> float | None:
        """The checks for each final audit, in the finished audits in which the model sat."""
        done = [one for one, _ in self._held if (one.kind, one.run_state) == (Kind.AUDIT, RunState.DONE)]
        audits = [one for one in done if one.role == Role.FINAL_AUDITOR]
        runs = [one.run for one in audits if (one.model, one.effort) == (model, effort)]
        if len(runs) < ENOUGH:
            return None
        sat = set(runs)
        checks = sum(one.role == Role.CHECKER and one.run in sat for one in done)
        return checks / sum(one.run in sat for one in audits)
