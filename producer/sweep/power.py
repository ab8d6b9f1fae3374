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
    smallest = detectable(items)
    reach = (
        f"a gap of about {smallest * 100:.0f} points between two arms" if smallest < 1 else "no gap at all"
    )
    aim = next((gap for gap in (0.1, 0.05, 0.02) if items_for(gap) > items), None)
    further = f"; {aim * 100:.0f} points would take about {items_for(aim):,}" if aim else ""
    return f"{items:,} item{'s' * (items != 1)} can reliably show {reach}{further}."
