"""A sweep's plots. Each gives None if it would show nothing."""

from dataclasses import replace

from producer.kinds.sweep.analysis.sweep_result import SweepResult
from producer.kinds.sweep.output.chart import RING, Chart, Sheet
from producer.kinds.sweep.results.figures import accuracy, spend_text
from producer.kinds.sweep.results.findings import ArmEstimate, ArmStanding, Ranking, Unit
from producer.report.labels import Box, Mark
from producer.report.svg import INK, Drawing, Scale
from producer.text.shares import percent

MARGIN = 1.35  # The factor of room on either side of a logarithmic axis.
CROWD = 14  # With more arms, only some are named and have bars, and lines join those of one series.
COSTS = {Unit.USD: "Dollars", Unit.TOKENS: "Tokens", Unit.CALLS: "Calls"}


def _tick(value: float, unit: Unit) -> str:
    if unit is not Unit.USD and value >= 10_000:
        return f"{value / 1e6:g}M" if value >= 1e6 else f"{value / 1e3:g}k"
    return "$" * (unit is Unit.USD) + f"{value:,.10f}".rstrip("0").rstrip(".")


def _in_focus(ranking: Ranking, sheet: Sheet) -> list[ArmStanding]:
    """The arms that get bars and a name, the recommended one first and under the recommended rules."""
    pick, standings = ranking.recommendation.pick, ranking.standings
    chosen = standings
    if len(standings) > CROWD or (sheet.narrow and ranking.joint):
        cheapest = min(standings, key=lambda s: (s.estimate.cost, not s.pareto))
        leaders = {s.series: s for s in sorted(standings, key=lambda s: -s.estimate.cost) if s.pareto}
        entries = [cheapest] if sheet.narrow else [*leaders.values()][-CROWD // 2 :]
        chosen = [s for s in standings if not s.behind_best or any(s is e for e in entries)]
    if not pick:
        return chosen
    whole = replace(pick.standing, label=pick.label, estimate=pick.estimate)
    return [whole, *(standing for standing in chosen if standing is not pick.standing or not pick.own)]


def pareto(ranking: Ranking, sheet: Sheet) -> Drawing | None:
    standings, unit = sorted(ranking.standings, key=lambda s: s.estimate.cost), ranking.unit
    if len(standings) < 2:
        return None
    chart = Chart(sheet, f"Accuracy against {COSTS[unit].lower()}", (s.series for s in ranking.standings))
    chart.legend()
    if pick := ranking.recommendation.pick:
        chart.ring_legend(pick.label)
    focus, crowded = _in_focus(ranking, sheet), len(standings) > CROWD
    costs = [standing.estimate.cost for standing in standings]
    ends = [*costs, *(end for s in focus for end in (s.estimate.cost, *s.estimate.cost_interval) if end)]
    log = max(ends) > 5 * min(ends) > 0
    high = max(ends) * (MARGIN if log else 1.1) or 1
    x = Scale(min(ends) / MARGIN if log else 0, high, chart.left, chart.right, log)
    ticks = {x(tick): _tick(tick, unit) for tick in x.ticks()}
    y = chart.axes(ticks, f"{COSTS[unit]} for one item{' (log scale)' * log}", 420 if crowded else 280)

    def place(standing: ArmStanding) -> tuple[float, float]:
        return x(standing.estimate.cost), y(standing.estimate.bounds[0])

    line = chart.drawing.line
    for series in dict.fromkeys(s.series for s in standings if crowded):
        line(*(place(s) for s in standings if s.series == series), stroke=chart.colour(series), opacity=0.45)
    line(*(place(s) for s in standings if s.pareto), opacity=0.6, stroke_dasharray="5 4")
    bars: dict[int, tuple[Box, ...]] = {}  # By the standing's identity.
    for standing in focus:
        (across, up), colour = place(standing), chart.colour(standing.series)
        (low, high), (left, right) = (
            map(y, standing.estimate.interval),
            map(x, standing.estimate.cost_interval),
        )
        bars[id(standing)] = ((across, high, across, low), (left, up, right, up))
        for bar in bars[id(standing)]:
            line(bar[:2], bar[2:], stroke=colour, opacity=0.5)

    def mark(s: ArmStanding) -> Mark:
        return Mark(place(s), 3 if crowded and not s.pareto else 4.5, bars.get(id(s), ()))

    dots = sorted(standings, key=lambda s: s.pareto)
    if pick and not pick.own:
        line(place(pick.standing), place(focus[0]), stroke=INK, stroke_dasharray="1 3")
    for s in (*dots, *([replace(focus[0], pareto=True)] if pick and not pick.own else ())):
        tip = f"{s.label}: {accuracy(s.estimate.bounds)} for {spend_text(s.estimate.cost, unit, costs)}"
        chart.dot(place(s), s.series, tip, solid=s.pareto, size=mark(s).radius)
    named = {standing.label: mark(standing) for standing in focus[bool(pick) :]}
    unnamed = [mark(s) for s in dots if s.label not in named]
    if pick:
        chart.ring(place(focus[0]), "Recommended")
        unnamed.append(replace(mark(focus[0]), radius=RING, apart=RING))
    chart.label(named, unnamed, y)
    return chart.finished()


def effort(result: SweepResult, sheet: Sheet) -> Drawing | None:
    singles: dict[str, ArmEstimate] = {
        arm.level: result.estimates[arm.arm]
        for arm in result.arms
        if arm.samples == 1 and result.estimates[arm.arm].accuracy is not None
    }
    if len(singles) < 2:
        return None
    chart = Chart(sheet, "Thinking harder: accuracy of one sample", (arm.level for arm in result.arms))
    x = Scale(-0.5, len(singles) - 0.5, chart.left, chart.right)
    y = chart.axes({x(index): level for index, level in enumerate(singles)}, "Effort")
    points = [(x(index), y(found.bounds[0])) for index, found in enumerate(singles.values())]
    chart.drawing.line(*points, opacity=0.5)
    for (across, up), (level, found) in zip(points, singles.items(), strict=True):
        bar = ((across, y(end)) for end in found.interval)
        chart.drawing.line(*bar, stroke=chart.colour(level), stroke_width=1.5)
        chart.dot((across, up), level, f"{level}x1")
        chart.drawing.text(across + 5, up + (17 if found.bounds[0] > 0.1 else -8), percent(found.bounds[0]))
    return chart.finished()


def sampling(result: SweepResult, sheet: Sheet) -> Drawing | None:
    """Accuracy by samples: at every pool size if no stop rule cut the pools short, else of the arms run."""
    points = [(at.level, at.k, at.majority, at.passed) for at in result.at_k]
    if max((at.k for at in result.at_k), default=0) < max(arm.samples for arm in result.arms):
        points = [
            (arm.level, arm.samples, result.estimates[arm.arm].bounds[0], arm.coverage)
            for arm in result.arms
            if arm.coverage is not None
        ]
    sizes = sorted({size for _, size, _, _ in points})
    if len(sizes) < 2:
        return None
    levels = dict.fromkeys(level for level, *_ in points)
    chart = Chart(sheet, "Sampling more: accuracy of k samples", levels)
    chart.legend()
    x = Scale(sizes[0] / 1.15, sizes[-1] * 1.15, chart.left, chart.right, log=True)
    y = chart.axes({x(size): str(size) for size in sizes}, "Samples (log scale)")
    for level in levels:
        own, colour = sorted(point[1:] for point in points if point[0] == level), chart.colour(level)
        chart.drawing.line(*((x(size), y(vote)) for size, vote, _ in own), stroke=colour, stroke_width=2)
        chart.drawing.line(
            *((x(size), y(some)) for size, _, some in own), stroke=colour, stroke_dasharray="2 4"
        )
        for size, vote, _ in own:
            chart.dot((x(size), y(vote)), level, f"{level}x{size}: {percent(vote)}")
    return chart.finished()


def tokens(result: SweepResult, sheet: Sheet) -> Drawing | None:
    if result.unit is Unit.CALLS:
        return None
    trials, rows = len(result.items.trials), {}
    for arm in result.arms:
        used = arm.tokens
        parts = (used.hit, used.miss + used.cache_write, used.reasoning, used.output - used.reasoning)
        rows[arm.arm] = [part / trials for part in parts]
    if sum(map(any, zip(*rows.values(), strict=True))) < 2:  # One kind of token: the cost says it all.
        return None
    chart = Chart(sheet, "Tokens for one item", ("cached input", "other input", "reasoning", "other output"))
    chart.legend()
    chart.bars(rows, "{:,.0f}".format)
    return chart.finished()


def anatomy(result: SweepResult, sheet: Sheet) -> Drawing | None:
    kinds = list(dict.fromkeys(kind for rates in result.anatomy.values() for kind in rates))
    if not kinds:
        return None
    chart = Chart(sheet, "Cues per 1,000 reasoning tokens (a heuristic)", kinds)
    chart.legend()
    rows = {level: [rates.get(kind, 0) for kind in kinds] for level, rates in result.anatomy.items()}
    chart.bars(rows, "{:.1f}".format)
    return chart.finished()
