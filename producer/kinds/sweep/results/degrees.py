"""Degrees of agreement: the share of the samples that an arm read which gave its answer."""

from enum import StrEnum
from typing import Any

from models.frozen import Frozen

LEAST_ITEMS = 10  # With fewer behind it, a share's 95% interval may span over 50 points.


class Degree(StrEnum):
    UNANIMOUS = "unanimous"
    STRONG = "strong"  # Three quarters or more.
    NARROW = "narrow"  # Over half.
    SPLIT = "split"


DEGREES = tuple(Degree)


def degree_number(votes: Any, read: Any) -> Any:
    """The place in `DEGREES` of so many votes among so many samples. They may be numbers or arrays."""
    return 1 * (votes < read) + 1 * (4 * votes < 3 * read) + 1 * (2 * votes <= read)


class Reliability(Frozen):
    """How often an arm's answers of one degree were right."""

    right: float
    interval: tuple[float, float]
    items: int  # How many items it is worth. One that seldom ends at this degree counts in part.
