"""A paired bootstrap: every arm is scored on the same resamples of the items."""

from collections.abc import Sequence
from math import comb, exp, lgamma, log

import numpy as np
from numpy.typing import NDArray

from producer.kinds.sweep.findings import Difference, Interval

RESAMPLES = 2000
FEWEST_RESAMPLES = 400
MAX_DRAWS = 20_000_000  # With more items than this allows, resamples are fewer, to stay near a second.
# Resamples cannot show a kind of item that was never drawn. By the rule of three, such items may still
# make up 3/n of the suite, so no difference is claimed more finely than that.
UNSEEN_ITEMS = 3

Table = NDArray[np.float64]  # A column for each arm.


def interval(values: Table) -> Interval:
    low, high = np.percentile(values, [2.5, 97.5])
    return float(low), float(high)


def on_front(accuracy: Table, cost: Table) -> NDArray[np.bool_]:
    """In each row, the arms that no other beats on one of the two without losing on the other."""
    gain = accuracy[..., :, None] - accuracy[..., None, :]
    saving = cost[..., None, :] - cost[..., :, None]
    beaten = (gain >= 0) & (saving >= 0) & ((gain > 0) | (saving > 0))
    return np.asarray(~beaten.any(axis=-2) & ~np.isnan(accuracy))


def sign_test(wins: int, losses: int) -> float:
    """The two-sided chance of a lead this large, were either side as likely to win an item."""
    total = wins + losses
    if wins <= losses:
        return 1.0
    every = lgamma(total + 1) - total * log(2)
    return min(1.0, 2 * sum(exp(every - lgamma(k + 1) - lgamma(total - k + 1)) for k in range(losses + 1)))


class Bootstrap:
    """Built from a row for each item: trials right, trials missing, and the cost of all its trials."""

    def __init__(
        self,
        right: Sequence[Sequence[int]],
        missing: Sequence[Sequence[int]],
        costs: Sequence[Sequence[float]],
        repeats: int,
    ) -> None:
        self._items = np.hstack([right, missing, costs]).astype(float)
        count = len(self._items)
        draw = np.random.default_rng(0)
        rounds = max(FEWEST_RESAMPLES, min(RESAMPLES, MAX_DRAWS // count))
        weights = (np.bincount(draw.integers(count, size=count), minlength=count) for _ in range(rounds))
        # Row 0 is the sweep as it ran; the others are resamples.
        totals = np.array([self._items.sum(axis=0), *(weight @ self._items for weight in weights)])
        right_total, missing_total, cost_total = np.hsplit(totals, 3)
        trials = count * repeats
        self._least, self._most = right_total / trials, (right_total + missing_total) / trials
        self._cost = cost_total / trials
        with np.errstate(invalid="ignore"):
            self._accuracy = right_total / (trials - missing_total)
        self._front = on_front(self._accuracy, self._cost)

    def cost(self, arm: int) -> Interval:
        return interval(self._cost[1:, arm])

    def pareto(self, arm: int) -> tuple[bool, float]:
        """Whether it is on the front, and in what share of the resamples."""
        return bool(self._front[0, arm]), float(self._front[1:, arm].mean())

    def difference(self, ahead: dict[int, float], behind: dict[int, float]) -> Interval:
        """Between two mixes of arms, given as weights. Missing trials count against each end in turn."""

        def mixed(table: Table, weights: dict[int, float]) -> Table:
            return np.asarray(table[:, list(weights)] @ list(weights.values()))

        least = mixed(self._least, ahead) - mixed(self._most, behind)
        most = mixed(self._most, ahead) - mixed(self._least, behind)
        margin = UNSEEN_ITEMS / len(self._items)
        low = min(interval(least[1:])[0], float(least[0]) - margin)
        high = max(interval(most[1:])[1], float(most[0]) + margin)
        return max(low, -1.0), min(high, 1.0)

    def gap(self, best: int, other: int) -> Difference:
        """The best arm was picked after the fact, so the test allows for every pair of arms."""
        right, missing, _ = np.hsplit(self._items, 3)
        lead = right[:, best] - right[:, other] - missing[:, other]
        p_value = sign_test(int((lead > 0).sum()), int((lead < 0).sum())) * comb(right.shape[1], 2)
        difference = float(self._accuracy[0, best] - self._accuracy[0, other])
        return Difference(difference, self.difference({best: 1}, {other: 1}), min(1.0, p_value))
