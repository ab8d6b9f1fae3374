"""Confidence intervals that need no resampling."""

from math import sqrt

Z_95 = 1.959963984540054  # The normal quantile that leaves 2.5% in each tail.


def wilson(successes: float, total: int) -> tuple[float, float]:
    """The 95% Wilson score interval. With no observations, every share is possible."""
    if not total:
        return 0.0, 1.0
    centre = successes + Z_95**2 / 2
    spread = Z_95 * sqrt(successes * (total - successes) / total + Z_95**2 / 4)
    low, high = ((centre + sign * spread) / (total + Z_95**2) for sign in (-1, 1))
    return low if successes > 0 else 0.0, high if successes < total else 1.0


def _reach(room: float, variance: float, items: int) -> float:
    """How far a mean may lie towards a bound that is `room` away, if items at that bound went unseen."""
    if room <= 0:
        return 0.0
    a, b, c = items + Z_95**2, Z_95**2 * (room - variance / room), Z_95**2 * variance
    return min(room, (b + sqrt(b * b + 4 * a * c)) / (2 * a))


def clustered(mean: float, variance: float, items: int) -> tuple[float, float]:
    """The 95% score interval for the mean of one value for each item, each between 0 and 1.

    For values that are 0 or 1 it is Wilson's. Averages of many samples vary less, and so narrow it. Unlike
    a normal interval, it does not vanish when the items seen so far all agree.
    """
    return mean - _reach(mean, variance, items), mean + _reach(1 - mean, variance, items)


def mean_interval(mean: float, variance: float, items: int) -> tuple[float, float]:
    """The 95% normal interval for the mean of amounts that are never negative."""
    spread = Z_95 * sqrt(variance / max(1, items - 1))
    return max(0.0, mean - spread), mean + spread
