"""How small a difference between two arms a number of items can show."""

from math import ceil, sqrt

from producer.intervals import Z_95

Z_POWER = 0.8416  # The normal quantile for an 80% chance of seeing a difference that is there.
DISAGREEMENT = 0.2  # The share of items on which two arms are assumed to differ.
_Z = Z_95 + Z_POWER


def detectable(items: int) -> float:
    """McNemar's approximation. Arms that are far apart must disagree on at least that share of items."""
    return min(1.0, max(_Z * sqrt(DISAGREEMENT / items), _Z**2 / items))


def items_for(difference: float) -> int:
    return ceil(_Z**2 * max(DISAGREEMENT, difference) / difference**2)


def in_words(items: int) -> str:
    gap = detectable(items)
    reach = f"only a gap of about {gap * 100:.0f} points or more" if gap < 1 else "not even the widest gap"
    aim = next((aim for aim in (0.1, 0.05, 0.02) if items_for(aim) > items), None)
    further = f"; {aim * 100:.0f} points would take about {items_for(aim):,} items" if aim else ""
    return f"With {items:,} item{'s' * (items != 1)}, {reach} between two arms shows reliably{further}."
