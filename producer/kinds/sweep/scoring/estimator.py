"""Estimates an arm from every sample that can be used without bias.

A stop rule goes on drawing where samples disagree, so the later samples of a pool are not a fair draw. The
*unstopped* ones are: those that were bought whatever the earlier ones said. An arm that fits within them is
averaged over all of an item's unstopped samples, of all repeats. A larger arm is scored as it ran.
"""

from collections.abc import Callable, Iterable, Iterator
from functools import cached_property

import numpy as np

from producer.kinds.sweep.results.findings import AtK, CurvePoint, Grade
from producer.kinds.sweep.results.outcomes import ItemRows, unstopped
from producer.kinds.sweep.results.rules import Rules
from producer.kinds.sweep.scoring.by_item import ByItem, mean_of
from producer.kinds.sweep.scoring.columns import ABSENT, Columns, Flags, Floats, Ints, Pools
from producer.kinds.sweep.scoring.curves import majority, pass_at
from producer.kinds.sweep.scoring.replay import Played, Replay, WaveKey, wave_key
from worker.kinds.sweep.design import MAX_SAMPLES, Arm, Select, StopRule, Ties
from worker.kinds.sweep.voting import Rule

# Where no formula gives the average, a pool is replayed in random orders: eight for each of its samples,
# within these limits. The noise that is left is a small part of the sampling error.
ORDERS_PER_SAMPLE, MAX_ORDERS, MAX_SHUFFLED_SAMPLES = 8, 200, 500_000
EXACT_UP_TO = 200  # Samples in a pool. The formula for a vote takes too long on more.
EVERY_K_UP_TO = 8  # Larger pools are read at powers of two.

Measure = Callable[[Replay, Played], Iterable[Ints | Flags | Floats]]  # Figures for each row of a replay.


def _sizes(largest: int, also: set[int]) -> list[int]:
    every = range(1, largest + 1)
    return [k for k in every if largest <= EVERY_K_UP_TO or k.bit_count() == 1 or k == largest or k in also]


class WholePools:
    """Groups of samples that are fair draws, and what k of them give on average."""

    def __init__(self, columns: Columns, pools: Pools) -> None:
        self.pools = pools
        self._columns = columns
        self._most = min(int(pools.sizes.max(initial=1)), MAX_SAMPLES)
        affordable = MAX_SHUFFLED_SAMPLES // max(1, len(pools.places))
        self._orders = max(1, min(ORDERS_PER_SAMPLE * self._most, MAX_ORDERS, affordable))
        self._taken: dict[WaveKey, list[Floats]] = {}

    @cached_property
    def _replay(self) -> Replay:
        return Replay(self._columns, self.pools, self._most, self._orders)

    @cached_property
    def _means(self) -> list[Floats]:
        columns = self._columns
        wanted = columns.right, columns.cut, *columns.used, columns.output, columns.seconds
        return [self.pools.totals(column) / self.pools.sizes for column in wanted]

    @cached_property
    def _majority(self) -> Floats:
        return majority(self._columns, self.pools, self._most)

    def _exact(self, k: int, rules: Rules) -> Floats | None:
        if k == 1:
            return self._means[0]
        by_count = rules.select is Select.VOTE and rules.ties is not Ties.SHORTEST
        if not by_count or self.pools.sizes.max() > EXACT_UP_TO:
            return None
        return self._majority[:, int(rules.ties is not Ties.WRONG), min(k, self._most)]

    def _mean(self, values: Ints | Flags | Floats) -> Floats:
        """The mean over the random orders of each pool."""
        return np.asarray(values.reshape(self._orders, -1).sum(axis=0) / self._orders)

    def replayed(self, k: int, rules: Rules, measure: Measure) -> list[Floats]:
        return [*map(self._mean, measure(self._replay, self._replay.play(k, rules)))]

    def _takes(self, played: Played, certain: int) -> list[Floats]:
        """What the certain samples take is known exactly, so only the rest has the noise of random orders."""
        parts = zip(self._means[2:], self._replay.used(played.read), self._replay.used(certain), strict=False)
        used = (certain * mean + self._mean(read - first) for mean, read, first in parts)
        return [*used, *map(self._mean, played.waits)]

    def average(self, k: int, rules: Rules) -> list[Floats]:
        """What k samples give, as the fields of `ByItem`. They mean nothing for a pool of fewer than k."""
        if k == 1:
            right, lost, *taken = self._means
            return [right, np.zeros_like(right), np.minimum(lost, 1 - right), *taken]
        certain, played = Rule(rules.stop, rules.ties).needs([], k), self._replay.play(k, rules)
        right, missing, lost = map(self._mean, self._replay.verdicts(played))
        if (certain == k or rules.stop is StopRule.DECIDED) and (exact := self._exact(k, rules)) is not None:
            right = exact
        if (key := wave_key(k, rules)) not in self._taken:
            self._taken[key] = self._takes(played, certain)
        return [right, missing, np.minimum(lost, 1 - right), *self._taken[key]]

    def at_k(self, level: str, ties: Ties, also: set[int]) -> Iterator[AtK]:
        for k in _sizes(min(int(self.pools.sizes.min()), MAX_SAMPLES), also):
            if (voted := self._exact(k, rules := Rules(StopRule.NONE, ties))) is None:
                voted = self.average(k, rules)[0]
            passed = pass_at(k, self._columns, self.pools)
            yield AtK(level, k, *mean_of(self._means[0]), *mean_of(passed), *mean_of(voted))


class Estimator:
    def __init__(self, rows: ItemRows) -> None:
        self.rows, self.sweep, self.columns = rows, rows.sweep, Columns(rows)
        self.rules = Rules.of(self.sweep)
        self._unstopped = unstopped(self.sweep)
        self.replays = {
            name: Replay(self.columns, pools, max(arm.samples for arm in self._readers(name)))
            for name, pools in self.columns.pools.items()
        }
        self.played = {arm.name: self._play(arm) for arm in self.sweep.arms}
        self._whole: dict[str, tuple[Ints, WholePools]] = {}

    def _readers(self, pool: str) -> list[Arm]:
        return [arm for arm in self.sweep.arms if self.sweep.pool(arm) == pool]

    def _play(self, arm: Arm) -> Played:
        """The arm as it ran. `voting.Rule` settles a random draw, and what a missing trial bought."""
        replay = self.replays[self.sweep.pool(arm)]
        played = replay.play(arm.samples, self.rules)
        drawn = played.tied if self.sweep.ties is Ties.RANDOM else False
        for trial in np.flatnonzero(played.missing | drawn).tolist():
            outcome = self.rows.outcome(trial, arm)
            steps = (at for at, sample in enumerate(outcome.samples) if sample is outcome.chosen)
            played.read[trial] = max(1, len(outcome.samples))
            played.chosen[trial] = next((replay.order[trial, at] for at in steps), ABSENT)
            played.missing[trial] = outcome.verdict is Grade.MISSING
        return played

    def samples_read(self, arm: str) -> Ints:
        """How many samples the arm read in each trial."""
        pool = next(self.sweep.pool(each) for each in self.sweep.arms if each.name == arm)
        return np.minimum(self.played[arm].read, self.columns.pools[pool].sizes)

    def _as_run(self, arm: Arm, rules: Rules, measure: Measure) -> list[Floats]:
        replay = self.replays[self.sweep.pool(arm)]
        played = self.played[arm.name] if rules == self.rules else replay.play(arm.samples, rules)
        return [values.reshape(-1, self.sweep.repeats).mean(axis=1) for values in measure(replay, played)]

    def as_run(self, arm: Arm, rules: Rules) -> ByItem:
        return ByItem(*self._as_run(arm, rules, Replay.outcomes))

    def kind_of(self, arm: Arm) -> str:
        """The name of all the samples that are drawn as this arm's are: its level, and any raised cap."""
        return arm.level + self.sweep.pool(arm).removeprefix(self.sweep.readers(arm))

    def _troubled(self, pools: Pools) -> Flags:
        columns = self.columns
        unknown = columns.failed | columns.ungraded | (self.sweep.select is Select.SCORE and columns.unscored)
        return np.asarray((pools.totals(unknown) > 0) | (pools.sizes == 0))

    def _whole_pools(self, arm: Arm) -> tuple[Ints, WholePools]:
        """The items whose unstopped samples are all there and graded, and those samples."""
        if (kind := self.kind_of(arm)) not in self._whole:
            names = {self.sweep.pool(other): None for other in self.sweep.arms if self.kind_of(other) == kind}
            parts, complete = [], np.ones(len(self.rows.trials), bool)
            for name in names:
                pools, count = self.columns.pools[name], self._unstopped.get(name)
                parts.append(pools.first(count) if count else pools)
                complete &= pools.sizes >= (count or 0)
            joined = Pools.by_item(parts, self.sweep.repeats)
            usable = complete.reshape(-1, self.sweep.repeats).all(axis=1) & ~self._troubled(joined)
            self._whole[kind] = np.flatnonzero(usable), WholePools(self.columns, joined.only(usable))
        return self._whole[kind]

    def _pool(
        self, arm: Arm, rules: Rules, measure: Measure, average: Callable[[WholePools], list[Floats]]
    ) -> list[Floats]:
        """Averages over whole pools for the items that allow it, and the figures as run for the rest."""
        items, whole = self._whole_pools(arm)
        fits = arm.samples <= self._unstopped.get(self.sweep.pool(arm), MAX_SAMPLES)
        enough = fits & (whole.pools.sizes >= arm.samples)
        if enough.sum() == len(self.rows.items):
            return average(whole)
        found = self._as_run(arm, rules, measure)
        if enough.any():
            for values, averages in zip(found, average(whole), strict=True):
                values[items[enough]] = averages[enough]
        return found

    def pooled(self, arm: Arm, rules: Rules) -> ByItem:
        """The arm averaged over whole pools. An item whose pool cannot be used keeps its result as run."""
        return ByItem(
            *self._pool(arm, rules, Replay.outcomes, lambda whole: whole.average(arm.samples, rules))
        )

    def replayed(self, arm: Arm, rules: Rules, measure: Measure) -> list[Floats]:
        """Any other figures for each item, from the same samples as `pooled`."""
        return self._pool(arm, rules, measure, lambda whole: whole.replayed(arm.samples, rules, measure))

    def at_k(self) -> Iterator[AtK]:
        for kind, arm in {self.kind_of(arm): arm for arm in self.sweep.arms}.items():
            items, whole = self._whole_pools(arm)
            if len(items):
                yield from whole.at_k(kind, self.sweep.ties, {arm.samples for arm in self.sweep.arms})

    def curves(self) -> Iterator[CurvePoint]:
        """As `at_k`, but within each trial, and only for a sweep that bought its largest arms whole."""
        if self.sweep.stop is not StopRule.NONE:
            return
        for arm in {arm.level: arm for arm in sorted(self.sweep.arms, key=lambda arm: arm.samples)}.values():
            pools = self.columns.pools[self.sweep.pool(arm)].first(arm.samples)
            is_whole = arm.samples > 1 and (pools.sizes == arm.samples).all()
            if is_whole and (kept := ~self._troubled(pools)).any():
                points = WholePools(self.columns, pools.only(kept)).at_k(arm.level, self.sweep.ties, set())
                yield from (CurvePoint(at.level, at.k, at.majority, at.passed) for at in points)

    def forget_orders(self) -> None:
        """Frees the random orders, which take some fifty megabytes for each level."""
        self._whole.clear()
