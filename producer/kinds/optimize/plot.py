"""The best score against dollars or time, as a staircase."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from fractions import Fraction

from producer.kinds.optimize.findings import origin, shown
from producer.report.svg import COLOURS, LETTER_WIDTH, SERIES, Drawing, Scale
from worker.tools.optimize.records import Improvement, Score
from worker.tools.optimize.verify import written

TOP, FLOOR, HEIGHT, EDGE = 66, 266, 316, 16
MAX_DOTS = 150  # The last ones. The line has every step.
FIRST_RUN, RERUN, START = "new program", "rerun", "start"
_COLOURS = {FIRST_RUN: SERIES[0], RERUN: SERIES[1], START: COLOURS["quiet"]}


@dataclass(frozen=True)
class Across:
    """What the score is plotted against."""

    name: str
    label: str
    of: Callable[[Improvement], float]
    end: float  # Where the run stands now.
    tick: str = "{:g}"


def _ticks(scores: Sequence[Fraction]) -> list[Fraction]:
    """Round values that enclose the scores. They are exact, since scores may differ in their last digit."""
    low, high = min(scores), max(scores)
    span = high - low or abs(high) / 10 or Fraction(1)
    power = math.floor(math.log10(span.numerator) - math.log10(span.denominator)) - 1
    steps = (digit * Fraction(10) ** power for digit in (1, 2, 5, 10, 20, 50))
    step = next(step for step in steps if span / step <= 5)
    step = max(step, Fraction(1)) if all(score.denominator == 1 for score in scores) else step
    first, last = math.floor(low / step), math.ceil(high / step)
    return [step * index for index in range(first - (low == high), last + 1 + (low == high))]


def _source(found: Improvement) -> str:
    return START if found.program is None else RERUN if found.rerun else FIRST_RUN


def staircase(
    steps: Sequence[Improvement], across: Across, target: Score | None, width: float, simulated: bool
) -> Drawing:
    drawing = Drawing(
        f"score-by-{across.name}", f"Best score against {across.name}", HEIGHT, simulated, width
    )
    scores = [Fraction(each.score) for each in steps]
    ticks = _ticks(scores)
    labels = [shown(written(tick)) for tick in ticks]
    left, right = EDGE + 8 + 1.1 * LETTER_WIDTH * max(map(len, labels)), width - 2 * EDGE
    x = Scale(0, max(across.end, *map(across.of, steps)) or 1, left, right)

    def y(score: Fraction) -> float:
        return FLOOR + float((score - ticks[0]) / (ticks[-1] - ticks[0])) * (TOP - FLOOR)

    for tick, label in zip(ticks, labels, strict=True):
        drawing.line((left, y(tick)), (right, y(tick)), opacity=0.5 if tick == ticks[0] else 0.12)
        drawing.text(left - 8, y(tick) + 4, label, "end", opacity=0.75)
    free = 0.0
    for value in x.ticks():
        drawing.line((x(value), FLOOR), (x(value), FLOOR + 5), opacity=0.5)
        if x(value) - (half := LETTER_WIDTH * len(text := across.tick.format(value)) / 2) > free:
            drawing.text(x(value), FLOOR + 19, text, "middle", opacity=0.75)
            free = x(value) + half + 8
    drawing.text((left + right) / 2, FLOOR + 39, across.label, "middle")
    drawing.legend(EDGE, 48, {name: _COLOURS[name] for name in dict.fromkeys(map(_source, steps))})
    if target is not None and ticks[0] <= Fraction(target) <= ticks[-1]:
        level, colour = y(Fraction(target)), COLOURS["good"]
        drawing.line((left, level), (right, level), stroke=colour, stroke_dasharray="5 4")
        drawing.text(left + 4, level - 5, "target", fill=colour)
    points = [(x(across.of(each)), y(score)) for each, score in zip(steps, scores, strict=True)]
    ends = [*(at for at, _ in points[1:]), right]
    drawing.line(*(p for (at, up), end in zip(points, ends, strict=True) for p in ((at, up), (end, up))))
    for each, (at, up) in list(zip(steps, points, strict=True))[-MAX_DOTS:]:
        tip = f"{shown(each.score)}, from {origin(each)}"
        drawing.add("circle", tip, cx=at, cy=up, r=4, fill=_COLOURS[_source(each)])
    return drawing
