"""Confidence intervals that need no resampling."""

from collections.abc import Sequence
from math import fsum, sqrt

Z_95 = 1.959963984540054  # The normal quantile that leaves 2.5% in each tail.


def wilson(successes: float, total: int) -> tuple[float, float]:
    """The 95% Wilson score interval. With no observations, every share is possible."""
    if not total:
        return 0.0, 1.0
    centre = successes + Z_95**2 / 2
    spread = Z_95 * sqrt(successes * (total - successes) / total + Z_95**2 / 4)
    low, high = ((centre + sign * spread) / (total + Z_95**2) for sign in (-1, 1))
    return low if successes > 0 else 0.0, high if successes < total else 1.0


def mean_interval(amounts: Sequence[float]) -> tuple[float, float]:
    """The 95% normal interval for the mean of amounts that are never negative."""
    count = len(amounts)
    mean = fsum(amounts) / count
    spread = Z_95 * sqrt(fsum((amount - mean) ** 2 for amount in amounts) / count / max(1, count - 1))
    return max(0.0, mean - spread), mean + spread
