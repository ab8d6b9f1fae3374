"""Stop rules and majority votes. They go by votes, lengths and scores, never by a verdict."""

import random
from collections.abc import Sequence
from dataclasses import dataclass

from worker.kinds.sweep.design import Select, StopRule, Ties
from worker.kinds.sweep.samples import Sample

STREAK = 3  # Valid votes in a row that end an arm under the `streak` rule.
MARGINS = {StopRule.LEAD: 2, StopRule.LEAD3: 3}  # The lead in votes that ends an arm.

Votes = Sequence[str | None]


def _counts(votes: Votes) -> dict[str, int]:
    """The votes for each answer, in the order in which the answers first appeared."""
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
    select: Select = Select.VOTE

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
            case StopRule.LEAD | StopRule.LEAD3:
                first, second, *_ = *sorted(_counts(votes).values(), reverse=True), 0, 0
                return MARGINS[self.stop] - (first - second)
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

    def choose(self, read: Sequence[Sample], lot: str) -> tuple[Sample | None, bool]:
        """The sample whose answer the arm gives, and whether the vote was tied. `lot` seeds a random draw."""
        if self.select is Select.SCORE:
            valid = [sample for sample in read if sample.vote is not None]
            return max(valid, key=lambda sample: sample.score or 0, default=None), False
        votes = [sample.vote for sample in read]
        passed = self.stop is StopRule.VERIFY and self.accepted in votes
        top: Votes = [self.accepted] if passed else leaders(votes)
        tied = len(top) > 1
        if not top or (tied and self.ties is Ties.WRONG):
            return None, tied
        winner = top[0]
        if tied and self.ties is Ties.RANDOM:
            winner = random.Random(lot).choice(top)
        if tied and self.ties is Ties.SHORTEST:
            winner = min(top, key=lambda vote: min(sample.length for sample in read if sample.vote == vote))
        return read[votes.index(winner)], tied
