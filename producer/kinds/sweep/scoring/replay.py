"""Plays stop rules and votes over many rows of samples at once. It must agree with `voting.Rule`."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from producer.kinds.sweep.results.rules import Rules
from producer.kinds.sweep.scoring.columns import ABSENT, SPOILED, Columns, Flags, Floats, Ints, Pools
from producer.kinds.sweep.scoring.race import Race
from worker.kinds.sweep.design import Select, StopRule, Ties
from worker.kinds.sweep.voting import MARGINS, STREAK, Rule


@dataclass(frozen=True)
class _Waves:
    """How far each row is read, and how long that takes. The samples of a wave are drawn at once."""

    read: Ints
    waits: list[Floats]  # For each of `Columns.durations`: the sum over the waves of the longest sample.


@dataclass(frozen=True)
class Played:
    """What an arm did with each row of samples."""

    read: Ints  # How many samples the arm read.
    chosen: Ints  # The sample whose answer it gave, or `ABSENT`.
    tied: Flags
    missing: Flags
    waits: list[Floats]


WaveKey = tuple[int, StopRule, bool]


def wave_key(samples: int, rules: Rules) -> WaveKey:
    """All that decides how far an arm reads. Most rules differ only in the answer that they then give."""
    return samples, rules.stop, rules.stop is StopRule.DECIDED and rules.ties is Ties.FIRST


class Replay:
    """Rows of samples to play arms on: each pool as it was drawn, or that many times in random `orders`.

    `order` has each row's places in `columns`, as they are read. The private arrays have a row for each step.
    """

    def __init__(self, columns: Columns, pools: Pools, width: int, orders: int = 0) -> None:
        self.order = pools.shuffled(orders, width) if orders else pools.grid(width)
        self._columns, self._pools = columns, pools
        self._by_step = np.ascontiguousarray(self.order.T)
        self._rows = np.arange(len(self.order))
        self._waves: dict[WaveKey, _Waves] = {}

    @cached_property
    def _race(self) -> Race:
        return Race(self._columns, self._pools, self._by_step)

    def _at(self, steps: Ints, rows: Ints | None = None) -> Ints:
        """Where one step of each row stands in a flattened array, from which it is quickest to take."""
        return steps * len(self._rows) + (self._rows if rows is None else rows)

    def _first(self, column: Flags) -> Ints:
        """How many samples of each row come before the first that has this flag."""
        if not column[:ABSENT].any() and not (column[ABSENT] and (self._by_step[-1] == ABSENT).any()):
            return np.full(len(self._rows), len(self._by_step))
        flags = column[self.order]
        return np.where(flags.any(axis=1), flags.argmax(axis=1), len(self._by_step))

    @cached_property
    def _before_failure(self) -> Ints:
        return self._first(self._columns.failed)

    @cached_property
    def _before_cut(self) -> Ints:
        return self._first(self._columns.cut)

    def _fewest_more(self, rows: Ints, read: Ints, samples: int, rules: Rules) -> Ints:
        at = self._at(read - 1, rows)
        match rules.stop:
            case StopRule.NONE:
                return samples - read
            case StopRule.VERIFY:
                return np.where(self._columns.accepted[self._by_step.take(at)], 0, 1)
            case StopRule.STREAK:
                return np.asarray(STREAK - self._race.streak.take(at))
            case StopRule.LEAD | StopRule.LEAD3:
                return np.asarray(MARGINS[rules.stop] - self._race.lead.take(at))
            case StopRule.DECIDED:
                loses_tie = self._race.loses_tie.take(at) if rules.ties is Ties.FIRST else 1
                return np.asarray((samples - read - self._race.lead.take(at) + loses_tie + 1) // 2)

    def _longest(self, column: Floats, rows: Ints, start: Ints, end: Ints) -> Floats:
        if not start.any():  # The first wave, which is the same for all rows.
            return np.asarray(column.take(self._by_step[: end[0]]).max(axis=0))
        steps = np.minimum(start + np.arange((end - start).max())[:, None], end - 1)
        return np.asarray(column.take(self._by_step.take(self._at(steps, rows))).max(axis=0))

    def _read(self, samples: int, rules: Rules) -> _Waves:
        """Reads as a worker does: all the samples that the rule is certain to need, and then looks again."""
        rows, most, durations = self._rows, min(samples, len(self._by_step)), self._columns.durations
        found = _Waves(np.zeros_like(rows), [np.zeros(len(rows)) for _ in durations])
        end = np.full(len(rows), min(most, Rule(rules.stop, rules.ties).needs([], samples)))
        while len(rows):
            for wait, column in zip(found.waits, durations, strict=True):
                if column is not None:
                    wait[rows] += self._longest(column, rows, found.read[rows], end)
            found.read[rows] = end
            further = np.minimum(most, end + self._fewest_more(rows, end, samples, rules))
            going = np.flatnonzero(further > end)
            rows, end = rows[going], further[going]
        return found

    def _best_scored(self, samples: int) -> tuple[Ints, Flags]:
        """The sample with the best score, and whether any lacks one."""
        order = self.order[:, :samples]
        valid = self._columns.vote[order] != SPOILED
        best = np.where(valid, np.nan_to_num(self._columns.score[order]), -np.inf).argmax(axis=1)
        unscored = np.asarray(self._columns.unscored[order].any(axis=1))
        return np.where(valid.any(axis=1), order[self._rows, best], ABSENT), unscored

    def _voted(self, read: Ints, rules: Rules) -> tuple[Ints, Flags]:
        """The sample whose answer wins, and whether the vote was tied."""
        race, at = self._race, self._at(read - 1)
        step = (race.shortest if rules.ties is Ties.SHORTEST else race.first).take(at).astype(int)
        answered = race.answered.take(at)
        tied = answered & (race.lead.take(at) == 0)
        if rules.stop is StopRule.VERIFY:
            passed = self._columns.accepted[self._by_step.take(at)]
            step, tied = np.where(passed, read - 1, step), tied & ~passed
        if rules.ties is Ties.WRONG:
            answered &= ~tied
        return np.where(answered, self._by_step.take(self._at(step * answered)), ABSENT), tied

    def play(self, samples: int, rules: Rules) -> Played:
        """Plays an arm. A random tie goes to the first answer, which over random orders comes to the same."""
        if (key := wave_key(samples, rules)) not in self._waves:
            self._waves[key] = self._read(samples, rules)
        waves = self._waves[key]
        missing = self._before_failure < waves.read
        if rules.select is Select.SCORE:
            chosen, unscored = self._best_scored(samples)
            missing, tied = missing | unscored, np.zeros_like(missing)
        else:
            chosen, tied = self._voted(waves.read, rules)
        chosen = np.where(missing, ABSENT, chosen)
        return Played(
            waves.read.copy(), chosen, tied & ~missing, missing | self._columns.ungraded[chosen], waves.waits
        )

    def was_read(self, played: Played) -> Flags:
        return np.asarray((np.arange(len(self._by_step)) < played.read[:, None]) & (self.order != ABSENT))

    @cached_property
    def _running_totals(self) -> list[Ints | None]:
        return [
            column[self._by_step].cumsum(axis=0) if column.any() else None for column in self._columns.used
        ]

    def used(self, read: Ints | int) -> list[Ints]:
        """What each row's first samples take, by each of `Columns.used`."""
        last = self._at(np.minimum(read, len(self._by_step)) - 1)
        return [np.zeros_like(last) if each is None else each.take(last) for each in self._running_totals]

    def verdicts(self, played: Played) -> list[Flags]:
        """For each row, whether it is right, missing, and lost to the cap."""
        right = self._columns.right[played.chosen]
        return [right, played.missing, (self._before_cut < played.read) & ~right & ~played.missing]

    def outcomes(self, played: Played) -> list[Ints | Flags | Floats]:
        """For each row, the fields of `ByItem`."""
        return [*self.verdicts(played), *self.used(played.read), *played.waits]
