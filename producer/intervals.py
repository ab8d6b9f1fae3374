"""Confidence intervals for a share."""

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
