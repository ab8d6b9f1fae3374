"""A paired bootstrap: every arm is scored on the same resamples of the items."""

from collections.abc import Sequence
from math import comb

import numpy as np
from numpy.random import default_rng

from producer.kinds.sweep.results.findings import Difference, Interval
from producer.kinds.sweep.scoring.by_item import NOISE, ByItem, sign_test
from producer.kinds.sweep.scoring.columns import Flags, Floats

RESAMPLES = 2000
NORMAL_ABOVE = 1500  # With more items, the means of resamples are as good as normal, and are drawn as such.
# Resamples cannot show a kind of item that was never drawn. By the rule of three, such items may still
# make up 3/n of the suite, so no difference is claimed more finely than that.
UNSEEN_ITEMS = 3


def resampled_means(table: Floats) -> Floats:
    """The means of a table with a row for each item: of the items as they are, then of each resample."""
    count, draw, means = len(table), default_rng(0), table.mean(axis=0)
    if count > NORMAL_ABOVE:
        spread = np.linalg.qr(table - means, mode="r")
        others = means + draw.standard_normal((RESAMPLES, len(spread))) @ spread / count
    else:
        drawn = draw.integers(count, size=(RESAMPLES, count)) + count * np.arange(RESAMPLES)[:, None]
        others = np.bincount(drawn.ravel(), minlength=drawn.size).reshape(drawn.shape) @ table / count
    return np.vstack([means, others])


def interval(values: Floats) -> Interval:
    ordered = np.sort(values)
    low, high = np.interp(np.array([0.025, 0.975]) * (len(ordered) - 1), np.arange(len(ordered)), ordered)
    return float(low), float(high)


def on_front(accuracy: Floats, cost: Floats) -> Flags:
    """In each row, the arms that no other beats on one of the two without losing on the other."""
    beaten, least = np.isnan(accuracy), NOISE * cost.max()
    for rival in range(accuracy.shape[-1]):
        gain, saving = accuracy[..., rival, None] - accuracy, cost - cost[..., rival, None]
        beaten |= (gain >= -NOISE) & (saving >= -least) & ((gain > NOISE) | (saving > least))
    return np.asarray(~beaten)


class Bootstrap:
    def __init__(self, arms: Sequence[ByItem], costs: Sequence[Floats]) -> None:
        self._arms = arms
        table = np.column_stack([*(arm.right for arm in arms), *(arm.missing for arm in arms), *costs])
        self._least, missing, self._cost = np.hsplit(resampled_means(table), 3)
        self._most = self._least + missing
        self._accuracy = self._least / np.where(missing < 1 - NOISE, 1 - missing, np.nan)
        self._front = on_front(self._accuracy, self._cost)

    def cost(self, arm: int) -> Interval:
        return interval(self._cost[1:, arm])

    def pareto(self, arm: int) -> tuple[bool, float]:
        """Whether it is on the front, and in what share of the resamples."""
        return bool(self._front[0, arm]), float(self._front[1:, arm].mean())

    def difference(self, ahead: dict[int, float], behind: dict[int, float]) -> Interval:
        """The interval between two mixes of arms, as weights. Missing trials count against each end."""

        def mixed(table: Floats, weights: dict[int, float]) -> Floats:
            return np.asarray(table[:, list(weights)] @ list(weights.values()))

        least = mixed(self._least, ahead) - mixed(self._most, behind)
        most = mixed(self._most, ahead) - mixed(self._least, behind)
        margin = UNSEEN_ITEMS / len(self._arms[0].right)
        low = min(interval(least[1:])[0], float(least[0]) - margin)
        high = max(interval(most[1:])[1], float(most[0]) + margin)
        return max(low, -1.0), min(high, 1.0)

    def gap(self, best: int, other: int) -> Difference:
        """The best arm's lead. It was picked after the fact, so the test allows for every pair of arms."""
        lead = self._arms[best].right - self._arms[other].right - self._arms[other].missing
        p_value = sign_test(int((lead > NOISE).sum()), int((lead < -NOISE).sum())) * comb(len(self._arms), 2)
        difference = float(self._accuracy[0, best] - self._accuracy[0, other])
        return Difference(difference, self.difference({best: 1}, {other: 1}), min(1.0, p_value))
