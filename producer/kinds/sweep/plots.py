"""A sweep's plots."""

from collections.abc import Callable, Mapping, Sequence
from itertools import cycle, product

from producer.kinds.sweep.findings import ArmResult, SweepResult, Unit
from producer.report.svg import LETTER_WIDTH, QUIET, SERIES, WIDTH, Drawing, Scale

LEFT, RIGHT, TOP, BOTTOM = 60, WIDTH - 28, 72, 350  # The plotting area.
HEIGHT = BOTTOM + 54
BAR_PITCH = 24
MARGIN = 1.35  # The factor of room on either side of a logarithmic axis.

Box = tuple[float, float, float, float]  # Left, top, right, bottom.


def _colours(result: SweepResult) -> dict[str, str]:
    return dict(zip(dict.fromkeys(arm.level for arm in result.arms), cycle(SERIES)))


def _number(value: float) -> str:
    return f"{value:,.10f}".rstrip("0").rstrip(".")


def _axes(drawing: Drawing, ticks: Mapping[float, str], label: str) -> Scale:
    """Accuracy runs from 0 to 100% in every plot, so that none magnifies a small difference."""
    y = Scale(0, 1, BOTTOM, TOP)
    for share in (0, 0.25, 0.5, 0.75, 1):
        drawing.line((LEFT, y(share)), (RIGHT, y(share)), opacity=0.12 if share else 0.5)
        drawing.text(LEFT - 8, y(share) + 4, f"{share:.0%}", "end", opacity=0.75)
    for x, text in ticks.items():
        drawing.line((x, BOTTOM), (x, BOTTOM + 5), opacity=0.5)
        drawing.text(x, BOTTOM + 20, text, "middle", opacity=0.75)
    drawing.text((LEFT + RIGHT) / 2, BOTTOM + 42, label, "middle")
    return y


def _overlap(a: Box, b: Box) -> float:
    return max(0, min(a[2], b[2]) - max(a[0], b[0])) * max(0, min(a[3], b[3]) - max(a[1], b[1]))


def _label(drawing: Drawing, points: Mapping[str, tuple[float, float]]) -> None:
    """Each name goes to the nearest place beside its point that covers least of the others."""
    taken: list[Box] = [(x - 6, y - 6, x + 6, y + 6) for x, y in points.values()]
    taken += [(WIDTH - 4, 0, 2 * WIDTH, HEIGHT), (0, 0, WIDTH, TOP - 20), (0, BOTTOM, WIDTH, HEIGHT)]
    for name, (x, y) in points.items():
        width = LETTER_WIDTH * len(name)
        places = product((-18, 5, 19, -32, 33, 47, 61), (6, -6 - width))
        boxes = [(x + dx, y + dy, x + dx + width, y + dy + 13) for dy, dx in places]
        box = min(boxes, key=lambda box: sum(_overlap(box, other) for other in taken))
        taken.append(box)
        near = box[0] if box[0] > x else box[2]
        if abs(box[1] + 6 - y) > 15:
            drawing.line((x, y), (near, box[1] + 6), opacity=0.3)
        drawing.text(near, box[3] - 2, name, "start" if near > x else "end")


def _dot(drawing: Drawing, at: tuple[float, float], colour: str, tip: str, *, solid: bool = True) -> None:
    drawing.add(
        "circle", tip, cx=at[0], cy=at[1], r=4.5, fill=colour, fill_opacity=1 if solid else 0.1, stroke=colour
    )


def _scored(result: SweepResult) -> list[tuple[ArmResult, float]]:
    return [(arm, arm.accuracy) for arm in result.arms if arm.accuracy is not None]


def pareto(result: SweepResult, name: str, simulated: bool) -> Drawing | None:
    scored = sorted(_scored(result), key=lambda pair: pair[0].cost)
    if len(scored) < 2:
        return None
    in_dollars = result.unit is Unit.USD
    drawing = Drawing(name, f"Accuracy against {'dollars' if in_dollars else 'tokens'}", HEIGHT, simulated)
    costs = [cost for arm, _ in scored for cost in (arm.cost, *arm.cost_interval)]
    log = max(costs) > 5 * min(costs) > 0
    x = Scale(min(costs) / MARGIN if log else 0, max(costs) * (MARGIN if log else 1.1) or 1, LEFT, RIGHT, log)
    ticks = {x(tick): f"{'$' * in_dollars}{_number(tick)}" for tick in x.ticks()}
    y = _axes(drawing, ticks, f"{'Dollars' if in_dollars else 'Tokens'} for one item{' (log scale)' * log}")
    colours = _colours(result)
    drawing.legend(16, 48, colours)
    points = {arm.arm: (x(arm.cost), y(accuracy)) for arm, accuracy in scored}
    drawing.line(*(points[arm.arm] for arm, _ in scored if arm.pareto), opacity=0.6, stroke_dasharray="5 4")
    for arm, accuracy in scored:
        (across, up), colour = points[arm.arm], colours[arm.level]
        drawing.line(*((across, y(end)) for end in arm.interval), stroke=colour, opacity=0.5)
        drawing.line(*((x(end), up) for end in arm.cost_interval), stroke=colour, opacity=0.5)
        _dot(drawing, (across, up), colour, f"{arm.arm}: {accuracy:.1%}", solid=arm.pareto)
    _label(drawing, points)
    return drawing


def effort(result: SweepResult, name: str, simulated: bool) -> Drawing | None:
    singles = [(arm, accuracy) for arm, accuracy in _scored(result) if arm.samples == 1]
    if len(singles) < 2:
        return None
    drawing = Drawing(name, "Thinking harder: accuracy of one sample", HEIGHT, simulated)
    x = Scale(-0.5, len(singles) - 0.5, LEFT, RIGHT)
    y = _axes(drawing, {x(index): arm.level for index, (arm, _) in enumerate(singles)}, "Effort")
    drawing.line(*((x(index), y(accuracy)) for index, (_, accuracy) in enumerate(singles)), opacity=0.5)
    for index, (arm, accuracy) in enumerate(singles):
        colour = _colours(result)[arm.level]
        drawing.line(*((x(index), y(end)) for end in arm.interval), stroke=colour, stroke_width=1.5)
        _dot(drawing, (x(index), y(accuracy)), colour, arm.arm)
        drawing.text(x(index) + 9, y(accuracy) + (17 if accuracy > 0.1 else -8), f"{accuracy:.0%}")
    return drawing


def sampling(result: SweepResult, name: str, simulated: bool) -> Drawing | None:
    """Every pool size if no stop rule cut the pools short, else the arms that were run."""
    points = [(point.level, point.k, point.vote, point.passed) for point in result.curves]
    points = points or [(arm.level, arm.samples, accuracy, arm.coverage) for arm, accuracy in _scored(result)]
    sizes = sorted({size for _, size, _, _ in points})
    if len(sizes) < 2:
        return None
    drawing = Drawing(name, "Sampling more: accuracy of the vote", HEIGHT, simulated)
    x = Scale(sizes[0] / 1.15, sizes[-1] * 1.15, LEFT, RIGHT, log=True)
    ticked = sizes if len(sizes) <= 8 else [size for size in sizes if size.bit_count() == 1]
    y = _axes(drawing, {x(size): str(size) for size in ticked}, "Samples (log scale)")
    drawing.legend(16, 48, _colours(result))
    for level, colour in _colours(result).items():
        own = sorted(point[1:] for point in points if point[0] == level)
        drawing.line(*((x(size), y(vote)) for size, vote, _ in own), stroke=colour, stroke_width=2)
        drawing.line(*((x(size), y(some)) for size, _, some in own), stroke=colour, stroke_dasharray="2 4")
        for size, vote, _ in own:
            _dot(drawing, (x(size), y(vote)), colour, f"{level}x{size}: {vote:.1%}")
    return drawing


def _bars(
    drawing: Drawing,
    rows: Mapping[str, Sequence[float]],
    colours: dict[str, str],
    show: Callable[[float], str],
) -> Drawing:
    drawing.height = TOP + BAR_PITCH * len(rows)
    drawing.legend(16, 48, colours)
    left = 24 + LETTER_WIDTH * max(map(len, rows))
    width = Scale(0, max(map(sum, rows.values())) or 1, 0, RIGHT - 60 - left)
    for index, (label, values) in enumerate(rows.items()):
        x, y = left, TOP - 6 + BAR_PITCH * index
        drawing.text(left - 8, y + 12, label, "end")
        for (part, colour), value in zip(colours.items(), values, strict=True):
            drawing.add(
                "rect", f"{part}: {show(value)}", x=x, y=y, width=width(value), height=16, fill=colour
            )
            x += width(value)
        drawing.text(x + 6, y + 12, show(sum(values)), opacity=0.75)
    return drawing


def tokens(result: SweepResult, name: str, simulated: bool) -> Drawing:
    trials = len(result.items) * result.sweep.repeats
    rows = {}
    for arm in result.arms:
        used = arm.tokens
        parts = (used.hit, used.miss + used.cache_write, used.reasoning, used.output - used.reasoning)
        rows[arm.arm] = [part / trials for part in parts]
    colours = {"cached input": SERIES[6], "other input": QUIET, "reasoning": SERIES[4], "answer": SERIES[1]}
    return _bars(Drawing(name, "Tokens for one item", 0, simulated), rows, colours, "{:,.0f}".format)


def anatomy(result: SweepResult, name: str, simulated: bool) -> Drawing | None:
    kinds = list(dict.fromkeys(kind for rates in result.anatomy.values() for kind in rates))
    if not kinds:
        return None
    rows = {level: [rates.get(kind, 0) for kind in kinds] for level, rates in result.anatomy.items()}
    drawing = Drawing(name, "Events per 1,000 reasoning tokens (a heuristic)", 0, simulated)
    return _bars(drawing, rows, dict(zip(kinds, cycle(SERIES))), "{:.1f}".format)
