"""Where to write the names of a plot's points, so that none can be taken for another point's.

A name stands clear of every other point. Unless its own is much the nearest, a line leads from it to its own.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product

Point = tuple[float, float]
Box = tuple[float, float, float, float]  # Left, top, right, bottom.

HEIGHT = 13  # Of a name.
CLEAR = 10  # The least room between a name and the edge of another's point.
APART = 3  # The same, between a name and another name or its line.
BESIDE = 2  # The room between a name without a line and its own point.
REACHES = (14, 22, 32, 44, 58, 74, 92, 112, 136, 164, 196)
# No line is level or upright, since error bars are.
SLANTS = tuple(math.radians(turn + slant) for slant in (45, 25, 65) for turn in (270, 90, 0, 180))
DETOUR = 60  # How much longer a line may be, to avoid another point or line, or a name at another's bar.


@dataclass(frozen=True)
class Mark:
    at: Point
    radius: float
    bars: tuple[Box, ...] = ()  # Its error bars. One that touches a name looks like a line to it.
    apart: float = 0  # More room that other names leave it.


@dataclass(frozen=True)
class Label:
    box: Box
    line: tuple[Point, Point] | None = None  # From the edge of its point.


def distance(box: Box, point: Point) -> float:
    x, y = point
    return math.hypot(max(box[0] - x, 0, x - box[2]), max(box[1] - y, 0, y - box[3]))


def _gap(a: Box, b: Box) -> float:
    return max(a[0] - b[2], b[0] - a[2], a[1] - b[3], b[1] - a[3])


def _along(line: tuple[Point, Point] | None) -> list[Point]:
    """Points of a line, about two pixels apart."""
    if line is None:
        return []
    (x, y), (end_x, end_y), steps = *line, math.ceil(math.dist(*line) / 2)
    return [(x + (end_x - x) * step / steps, y + (end_y - y) * step / steps) for step in range(steps + 1)]


def _candidates(own: Mark, width: float, bounds: Box) -> Iterator[tuple[float, Label]]:
    """The places for a name, nearest first, each with the length of its line."""
    (x, y), near = own.at, own.radius + BESIDE
    corner = 0.7 * near
    for left, top in (
        *product((x + corner, x - corner - width), (y - corner - HEIGHT, y + corner)),
        *product((x + near, x - near - width), [y - HEIGHT / 2]),
    ):
        yield 0, Label((left, top, left + width, top + HEIGHT))
    for reach, slant in product(REACHES, SLANTS):
        across, down = math.cos(slant), math.sin(slant)
        start, end = ((x + across * far, y + down * far) for far in (own.radius, own.radius + reach))
        top = end[1] + (1 if down > 0 else -1 - HEIGHT)
        for share in (0, 0.5, 1):  # Of the name, that lies on the point's side of the line's end.
            left = end[0] - width * (share if across > 0 else 1 - share)
            left = max(bounds[0], min(left, bounds[2] - width))
            if left <= end[0] <= left + width:
                yield reach + 12 * share, Label((left, top, left + width, top + HEIGHT), (start, end))


class Labeller:
    """Places names one after the other, within `bounds`."""

    def __init__(self, marks: Sequence[Mark], bounds: Box) -> None:
        self._marks, self._bounds = marks, bounds
        self._boxes: list[Box] = []
        self._lines: list[Point] = []

    def _detour(self, label: Label, own: Mark) -> float:
        """What is to be said against a place, as a length of line. Infinite if it could mislead."""
        box, (left, top, right, bottom) = label.box, self._bounds
        if not (left <= box[0] and top <= box[1] and box[2] <= right and box[3] <= bottom):
            return math.inf
        others = [mark for mark in self._marks if mark is not own]
        room = CLEAR + (0 if label.line else BESIDE)
        if (
            any(_gap(box, other) < APART for other in self._boxes)
            or any(distance(box, mark.at) - mark.radius < room + mark.apart for mark in others)
            or any(distance(box, point) < APART for point in self._lines)
        ):
            return math.inf
        touches = any(_gap(box, bar) < APART for mark in others for bar in mark.bars)
        if not (line := _along(label.line)):
            return DETOUR * touches
        if any(distance(other, point) < APART for other in self._boxes for point in line):
            return math.inf
        near = (mark for mark in others if math.dist(mark.at, own.at) < 2 * len(line) + 2 * CLEAR)
        passed = sum(any(math.dist(mark.at, point) < mark.radius + 1 for point in line) for mark in near)
        crosses = any(math.dist(a, b) < APART for a in line[::2] for b in self._lines)
        return DETOUR * (touches + passed + crosses)

    def place(self, own: Mark, width: float) -> Label | None:
        """The best place for the name of one of the marks. None if each would mislead."""
        best, least = None, math.inf
        for length, label in _candidates(own, width, self._bounds):
            if length < least and (cost := length + self._detour(label, own)) < least:
                best, least = label, cost
        if best:
            self._boxes.append(best.box)
            self._lines += _along(best.line)
        return best
