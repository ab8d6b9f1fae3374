"""How small a difference between two arms a number of items can show, by the test that a sweep applies."""

from bisect import bisect_left
from dataclasses import dataclass
from math import ceil, comb, sqrt
from statistics import NormalDist

from models.plural import counted

LEVEL = 0.05  # The chance of a false lead, shared among all pairs of arms.
POWER = 0.8  # The chance of seeing a difference that is there.
DISAGREEMENT = 0.2  # The share of items on which two arms are assumed to differ, before any is run.
AIMS = (0.1, 0.05, 0.02)  # Differences that a user might buy more items to see.
STEPS = 1000  # Differences are found to a tenth of a point.


@dataclass(frozen=True)
class Disagreement:
    """How much two arms differ from item to item."""

    square: float = DISAGREEMENT  # The mean square difference: for single trials, the share that differ.
    step: float = 1  # The usual size of a difference. Averages of many samples differ by less than 1.


ASSUMED = Disagreement()


def items_for(difference: float, arms: int = 2, seen: Disagreement = ASSUMED) -> int:
    """Connor's (1987) size for McNemar's test, plus a continuity correction since the sign test is exact."""
    quantile = NormalDist().inv_cdf
    # Arms that are far apart must disagree at least that much.
    square = max(seen.square, difference * max(seen.step, difference))
    noise = quantile(1 - LEVEL / 2 / max(1, comb(arms, 2))) * sqrt(square)
    signal = quantile(POWER) * sqrt(max(0, square - difference**2))
    return ceil(((noise + signal) / difference) ** 2 + seen.step / difference)


def detectable(items: int, arms: int = 2, seen: Disagreement = ASSUMED) -> float:
    """The smallest difference that so many items show reliably; 1 if they are too few for any less."""
    steps = range(1, STEPS)
    return (
        bisect_left(steps, True, key=lambda step: items_for(step / STEPS, arms, seen) <= items) + 1
    ) / STEPS


def _smallest(items: int, arms: int, seen: Disagreement) -> str:
    gap = detectable(items, arms, seen)
    return f"about {gap * 100:.{int(gap < AIMS[-1])}f} points" if gap < 1 else "out of reach"


def in_words(items: int, arms: int, seen: Disagreement = ASSUMED) -> str:
    pair, every = _smallest(items, 2, seen), _smallest(items, arms, seen)
    words = f"With {counted(items, 'item')}, the smallest gap that shows reliably is {pair}"
    if every != pair:
        words += f" for two arms alone, and {every} among {arms} arms"
    if aim := next((aim for aim in AIMS if items_for(aim, arms, seen) > items), None):
        words += f"; {aim * 100:.0f} points would take about {items_for(aim, arms, seen):,} items"
    return words + "."
