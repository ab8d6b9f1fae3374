"""How small a difference between two arms a number of items can show, by the test that a sweep applies."""

from bisect import bisect_left
from math import ceil, comb, sqrt
from statistics import NormalDist

from models.plural import counted

LEVEL = 0.05  # The chance of a false lead, shared among all pairs of arms.
POWER = 0.8  # The chance of seeing a difference that is there.
DISAGREEMENT = 0.2  # The share of items on which two arms are assumed to differ.
AIMS = (0.1, 0.05, 0.02)  # Differences that a user might buy more items to see.
STEPS = 1000  # Differences are found to a tenth of a point.


def items_for(difference: float, arms: int = 2) -> int:
    """Connor's (1987) size for McNemar's test, plus a continuity correction since the sign test is exact."""
    quantile = NormalDist().inv_cdf
    differing = max(DISAGREEMENT, difference)  # Arms that are far apart must disagree at least that often.
    noise = quantile(1 - LEVEL / 2 / max(1, comb(arms, 2))) * sqrt(differing)
    signal = quantile(POWER) * sqrt(differing - difference**2)
    return ceil(((noise + signal) / difference) ** 2 + 1 / difference)


def detectable(items: int, arms: int = 2) -> float:
    """1 if the items are too few for any lesser difference."""
    too_small = bisect_left(range(1, STEPS), True, key=lambda step: items_for(step / STEPS, arms) <= items)
    return (too_small + 1) / STEPS


def _smallest(items: int, arms: int) -> str:
    gap = detectable(items, arms)
    return f"about {gap * 100:.{int(gap < AIMS[-1])}f} points" if gap < 1 else "out of reach"


def in_words(items: int, arms: int) -> str:
    pair, every = _smallest(items, 2), _smallest(items, arms)
    words = f"With {counted(items, 'item')}, the smallest gap that shows reliably is {pair}"
    if every != pair:
        words += f" for two arms alone, and {every} among {arms} arms"
    if aim := next((aim for aim in AIMS if items_for(aim, arms) > items), None):
        words += f"; {aim * 100:.0f} points would take about {items_for(aim, arms):,} items"
    return words + "."
