"""Circles in the unit square. The object is a list of [x, y, radius], and its score the sum of the radii."""

from fractions import Fraction
from itertools import combinations

CIRCLES = 26


def score(data):
    if not isinstance(data, list) or len(data) != CIRCLES:
        raise ValueError(f"give a list of {CIRCLES} circles")
    for at, circle in enumerate(data):
        if not isinstance(circle, list) or [type(each) in (int, Fraction) for each in circle] != [True] * 3:
            raise ValueError(f"circle {at} is not three numbers")
        x, y, r = circle
        if r <= 0:
            raise ValueError(f"the radius of circle {at} is not positive")
        if not (r <= x <= 1 - r and r <= y <= 1 - r):
            raise ValueError(f"circle {at} crosses a side")
    for (i, (x, y, r)), (j, (u, v, s)) in combinations(enumerate(data), 2):
        if (x - u) ** 2 + (y - v) ** 2 < (r + s) ** 2:
            raise ValueError(f"circles {i} and {j} overlap")
    return sum(r for _, _, r in data)
