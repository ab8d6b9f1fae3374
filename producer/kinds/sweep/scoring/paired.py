"""The interval and the test of a gap between two arms, from the lead of one over the other on each item."""

from math import erfc, exp, lgamma, log, sqrt

import numpy as np

from producer.kinds.intervals import Z_95
from producer.kinds.sweep.results.findings import Interval
from producer.kinds.sweep.scoring.columns import NOISE, Floats

HALVED_AT = 10  # The unseen item counts for half once this many seen ones make up the variance.


def _highest(leads: Floats) -> float:
    """The top of Student's 95% interval for the mean lead, after adding one unseen item in its favour.

    Without that item, the interval would vanish where arms seldom differ. With it, arms that never differ
    get the rule of three. It is as large as the usual lead, had one more item been led by 1, so arms that
    share samples, and differ by little, are not charged for a difference that they hardly ever have.
    """
    mean, items = float(leads.mean()), len(leads)
    size = (float(leads @ leads) + 1) / (float(np.abs(leads).sum()) + 1)
    squares = (leads - mean) ** 2
    spread = float(squares.sum())
    varying = spread**2 / float(squares @ squares) if spread > NOISE else 0
    weight = HALVED_AT / (HALVED_AT + varying)
    distance, total = min(1 - mean, max(size, size - mean)), items + weight
    error = sqrt(spread + weight * distance**2 * items / total) / total
    student = Z_95 + (Z_95**3 + Z_95) / (4 * max(1, items - 1))  # Fisher's expansion.
    return min(1.0, mean + weight * distance / total + student * error)


def gap_interval(least: Floats, most: Floats) -> Interval:
    """The 95% interval of a mean lead. Missing trials make each item's lead a range."""
    return -_highest(-least), _highest(most)


def sign_test(wins: int, losses: int) -> float:
    """The two-sided chance of a lead this large, were either side as likely to win an item."""
    total = wins + losses
    if wins <= losses:
        return 1.0
    every = lgamma(total + 1) - total * log(2)
    return min(1.0, 2 * sum(exp(every - lgamma(k + 1) - lgamma(total - k + 1)) for k in range(losses + 1)))


def sign_flip_test(leads: Floats) -> float:
    """As `sign_test`, with each item weighed by its lead. Normal, unless the leads are all of one size."""
    sizes = np.abs(leads[np.abs(leads) > NOISE])
    if not len(sizes) or np.ptp(sizes) < NOISE:
        return sign_test(int((leads > NOISE).sum()), int((leads < -NOISE).sum()))
    corrected = max(0.0, float(leads.sum() - sizes.min()))  # For continuity.
    return erfc(corrected / sqrt(2 * float(sizes @ sizes)))
