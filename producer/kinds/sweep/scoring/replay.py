"""Plays stop rules and votes over many rows of samples at once. It must agree with `voting.Rule`."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from producer.kinds.sweep.results.rules import Rules
from producer.kinds.sweep.scoring.columns import ABSENT, SPOILED, Columns, Flags, Ints
from worker.kinds.sweep.design import MAX_SAMPLES, Select, StopRule, Ties
from worker.kinds.sweep.voting import MARGINS, STREAK

LONGEST = 1 << 40  # More characters than any reply has.


@dataclass(frozen=True)
class Played:
    """What an arm did with each row of samples."""

    read: Ints  # How many samples the arm read.
    chosen: Ints  # The sample whose answer it gave, or `ABSENT`.
    tied: Flags
    missing: Flags


@dataclass(frozen=True)
class _Race:
    """The two leading answers after each sample: their votes, and the step at which each first appeared."""

    leader: Ints
    leader_votes: Ints
    second: Ints
    second_votes: Ints


def _so_far(values: Ints) -> Ints:
    return np.maximum.accumulate(values, axis=1)


def _before(values: Ints, start: int) -> Ints:
    """What each entry's left neighbour holds."""
    return np.hstack([np.full((len(values), 1), start), values[:, :-1]])


class Replay:
    """Rows of samples to play arms on. `order` has each trial's places in `columns`, as they are read."""

    def __init__(self, columns: Columns, order: Ints) -> None:
        self.order = order
        self._columns = columns
        self._steps, self._rows = np.arange(order.shape[1]), np.arange(len(order))
        self._vote = columns.vote[order]
        self._valid = self._vote != SPOILED
        self._lacking = np.logical_or.accumulate(columns.failed[order], axis=1)

    def _race(self, lengths: Ints) -> _Race:
        """The race for the lead: by votes, then by each answer's shortest reply, then by which came first."""
        by_vote = np.argsort(self._vote, axis=1, kind="stable")
        votes = np.take_along_axis(self._vote, by_vote, 1)
        # The step at which each run of one vote starts.
        start = _so_far(np.where(votes != _before(votes, SPOILED), self._steps, 0))
        brevity = LONGEST - 1 - np.take_along_axis(lengths, by_vote, 1)
        brevity = _so_far(start * LONGEST + brevity) % LONGEST
        earliness = MAX_SAMPLES - 1 - np.take_along_axis(by_vote, start, 1)
        # One number holds all three, and an answer's only grows, so a running maximum finds the leader.
        rank = np.empty_like(by_vote)
        packed = ((self._steps - start + 1) * LONGEST + brevity) * MAX_SAMPLES + earliness
        np.put_along_axis(rank, by_vote, np.where(votes == SPOILED, 0, packed), 1)
        top = _so_far(rank)
        was_top = _before(top, 0)
        is_rival = rank % MAX_SAMPLES != was_top % MAX_SAMPLES
        second = _so_far(np.where(is_rival, np.minimum(rank, was_top), 0))
        return _Race(
            leader=MAX_SAMPLES - 1 - top % MAX_SAMPLES,
            leader_votes=top // (LONGEST * MAX_SAMPLES),
            second=MAX_SAMPLES - 1 - second % MAX_SAMPLES,
            second_votes=second // (LONGEST * MAX_SAMPLES),
        )

    @cached_property
    def _to_first(self) -> _Race:
        return self._race(np.zeros_like(self.order))

    @cached_property
    def _to_shortest(self) -> _Race:
        return self._race(self._columns.length[self.order])

    @cached_property
    def _lead(self) -> Ints:
        return self._to_first.leader_votes - self._to_first.second_votes

    @cached_property
    def _streak(self) -> Ints:
        latest = _before(_so_far(np.where(self._valid, self._steps, 0)), 0)
        broken = self._valid & (self._vote != np.take_along_axis(self._vote, latest, 1))
        seen = self._valid.cumsum(axis=1)
        return np.asarray(seen - _so_far(np.where(broken, seen - 1, 0)))

    def _may_stop(self, samples: int, rules: Rules) -> Flags:
        width = min(samples, len(self._steps))
        lead = self._lead[:, :width]
        match rules.stop:
            case StopRule.NONE:
                return np.zeros_like(lead, bool)
            case StopRule.VERIFY:
                return self._columns.accepted[self.order[:, :width]]
            case StopRule.STREAK:
                return self._streak[:, :width] >= STREAK
            case StopRule.LEAD | StopRule.LEAD3:
                return lead >= MARGINS[rules.stop]
            case StopRule.DECIDED:
                race = self._to_first
                loses_tie = race.second[:, :width] < race.leader[:, :width] if rules.ties is Ties.FIRST else 1
                return np.asarray(samples - 1 - self._steps[:width] <= lead - loses_tie)

    def _best_scored(self, samples: int) -> Played:
        order = self.order[:, :samples]
        valid = self._valid[:, :samples]
        best = np.where(valid, np.nan_to_num(self._columns.score[order]), -np.inf).argmax(axis=1)
        return Played(
            read=np.full(len(order), order.shape[1]),
            chosen=np.where(valid.any(axis=1), order[self._rows, best], ABSENT),
            tied=np.zeros(len(order), bool),
            missing=self._lacking[:, order.shape[1] - 1] | self._columns.unscored[order].any(axis=1),
        )

    def _voted(self, samples: int, rules: Rules) -> Played:
        ends = self._may_stop(samples, rules)
        ends[:, -1] = True
        at = self._rows, ends.argmax(axis=1)
        race = self._to_shortest if rules.ties is Ties.SHORTEST else self._to_first
        step, answered = race.leader[at], race.leader_votes[at] > 0
        tied = answered & (self._lead[at] == 0)
        if rules.stop is StopRule.VERIFY:
            passed = self._columns.accepted[self.order[at]]
            step, tied = np.where(passed, at[1], step), tied & ~passed
        if rules.ties is Ties.WRONG:
            answered &= ~tied
        chosen = np.where(answered, self.order[self._rows, step * answered], ABSENT)
        return Played(at[1] + 1, chosen, tied, self._lacking[at])

    def play(self, samples: int, rules: Rules) -> Played:
        """Plays an arm. A random tie goes to the first answer, which over random orders comes to the same."""
        found = self._best_scored(samples) if rules.select is Select.SCORE else self._voted(samples, rules)
        chosen = np.where(found.missing, ABSENT, found.chosen)
        missing = found.missing | self._columns.ungraded[chosen]
        return Played(found.read, chosen, found.tied & ~found.missing, missing)

    def was_read(self, played: Played) -> Flags:
        return np.asarray((self._steps < played.read[:, None]) & (self.order != ABSENT))

    @cached_property
    def _running_totals(self) -> list[Ints]:
        return [column[self.order].cumsum(axis=1) for column in self._columns.used]

    @cached_property
    def _cut_so_far(self) -> Flags:
        return np.logical_or.accumulate(self._columns.cut[self.order], axis=1)

    def outcomes(self, played: Played) -> list[Ints | Flags]:
        """For each row, the fields of `ByItem`."""
        last = self._rows, np.minimum(played.read, len(self._steps)) - 1
        right = self._columns.right[played.chosen]
        lost = self._cut_so_far[last] & ~right & ~played.missing
        return [right, played.missing, lost, *(totals[last] for totals in self._running_totals)]
