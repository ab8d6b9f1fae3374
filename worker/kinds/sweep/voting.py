"""Stop rules and majority votes. They are given votes alone, never the answer key."""

import random
from collections.abc import Sequence
from dataclasses import dataclass

from worker.kinds.sweep.design import StopRule, Ties

STREAK = 3  # Valid votes in a row that end an arm under the `streak` rule.

Votes = Sequence[str | None]


def _counts(votes: Votes) -> dict[str, int]:
    """In the order in which each answer first appeared."""
    return {vote: votes.count(vote) for vote in dict.fromkeys(votes) if vote is not None}


def leaders(votes: Votes) -> list[str]:
    """The answers with most votes, earliest first."""
    counts = _counts(votes)
    most = max(counts.values(), default=0)
    return [vote for vote, count in counts.items() if count == most]


@dataclass(frozen=True)
class Rule:
    stop: StopRule
    ties: Ties
    accepted: str | None = None  # The vote that passes a checker which needs no answer key.

    def needs(self, votes: Votes, samples: int) -> int:
        """How many samples an arm is certain to read, given the first ones. It ends on reaching that many."""
        read = 0
        while (
            read < samples and read <= len(votes) and (more := self._fewest_more(votes[:read], samples)) > 0
        ):
            read += more
        return min(read, samples)

    def _fewest_more(self, votes: Votes, samples: int) -> int:
        match self.stop:
            case StopRule.NONE:
                return samples
            case StopRule.VERIFY:
                return 0 if self.accepted in votes else 1
            case StopRule.STREAK:
                valid = [vote for vote in reversed(votes) if vote is not None]
                return STREAK - next((at for at, vote in enumerate(valid) if vote != valid[0]), len(valid))
            case StopRule.DECIDED:
                # Each further vote for the leader adds one to its lead and takes one from those to come.
                return (samples - len(votes) - self._safe_lead(votes) + 1) // 2

    def _safe_lead(self, votes: Votes) -> int:
        """How many votes the leader can see go to any one rival, and still win."""
        counts = _counts(votes)
        leader = max(counts, key=counts.__getitem__, default=None)
        most = max(counts.values(), default=0)
        if self.ties is not Ties.FIRST:
            return most - max((count for vote, count in counts.items() if vote != leader), default=0) - 1
        if leader is None:
            return 0
        first = list(counts).index(leader)
        threats = (count + (at < first) for at, count in enumerate(counts.values()) if at != first)
        return most - max(threats, default=0)

    def choose(self, votes: Votes, lot: str) -> tuple[str | None, bool]:
        """The arm's answer, and whether the vote was tied. `lot` seeds a random tie-break."""
        if self.stop is StopRule.VERIFY and self.accepted in votes:
            return self.accepted, False
        top = leaders(votes)
        if len(top) < 2:
            return next(iter(top), None), False
        if self.ties is Ties.WRONG:
            return None, True
        return top[0] if self.ties is Ties.FIRST else random.Random(lot).choice(top), True
