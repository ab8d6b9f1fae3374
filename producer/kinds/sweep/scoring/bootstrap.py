"""A paired bootstrap: every arm is scored on the same resamples of the items."""

from collections.abc import Sequence
from math import comb

import numpy as np
from numpy.random import default_rng

from producer.kinds.sweep.results.findings import Difference, Interval
from producer.kinds.sweep.scoring.by_item import ByItem
from producer.kinds.sweep.scoring.columns import NOISE, Flags, Floats
from producer.kinds.sweep.scoring.paired import gap_interval, sign_test

RESAMPLES = 2000
NORMAL_ABOVE = 1500  # With more items, the means of resamples are as good as normal, and are drawn as such.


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
        right, missing, self._cost = np.hsplit(resampled_means(table), 3)
        self._accuracy = right / np.where(missing < 1 - NOISE, 1 - missing, np.nan)
        self._front = on_front(self._accuracy, self._cost)

    def cost(self, arm: int) -> Interval:
        return interval(self._cost[1:, arm])

    def pareto(self, arm: int) -> tuple[bool, float]:
        """Whether it is on the front, and in what share of the resamples."""
        return bool(self._front[0, arm]), float(self._front[1:, arm].mean())

    def difference(self, ahead: dict[int, float], behind: dict[int, float]) -> Interval:
        """The interval between two mixes of arms, as weights. Missing trials count against each end."""

        def mixed(weights: dict[int, float]) -> Floats:
            arms = ((self._arms[at], weight) for at, weight in weights.items())
            return np.asarray(sum(weight * np.array([arm.right, arm.missing]) for arm, weight in arms))

        (ours, we_lack), (theirs, they_lack) = mixed(ahead), mixed(behind)
        return gap_interval(ours - theirs - they_lack, ours - theirs + we_lack)

    def gap(self, best: int, other: int) -> Difference:
        """The best arm's lead. It was picked after the fact, so the test allows for every pair of arms."""
        lead = self._arms[best].right - self._arms[other].right - self._arms[other].missing
        p_value = sign_test(int((lead > NOISE).sum()), int((lead < -NOISE).sum())) * comb(len(self._arms), 2)
        difference = float(self._accuracy[0, best] - self._accuracy[0, other])
        return Difference(difference, self.difference({best: 1}, {other: 1}), min(1.0, p_value))
