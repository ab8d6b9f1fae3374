"""A sweep's findings as tables of text, for the terminal, Markdown and the report."""

from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal

from producer.kinds.sweep.advice import spend_text
from producer.kinds.sweep.findings import ArmResult, Difference, Interval, SweepResult, Unit
from producer.text.terminal import one_line

NOTHING = "-"
GROUP_WIDTH = 30  # Leaves room for figures beside a group's name.
TOKEN_KINDS = ("hit", "miss", "cache_write", "output", "reasoning")


@dataclass(frozen=True)
class Table:
    title: str
    header: list[str]
    rows: list[list[str]]
    legend: str = ""
    detail: bool = False  # Left out of the terminal.


def percent(share: float | None) -> str:
    return NOTHING if share is None else f"{share * 100:.1f}%"


def money(column: Sequence[Decimal | None]) -> list[str]:
    return [NOTHING if usd is None else spend_text(usd, Unit.USD, filter(None, column)) for usd in column]


def _range(interval: Interval) -> str:
    return f"{interval[0] * 100:.0f}-{interval[1] * 100:.0f}"


def _points(interval: Interval) -> str:
    return f"{interval[0] * 100:+z.1f} to {interval[1] * 100:+z.1f}"


def _rate(share: float) -> str:
    return "<1" if 0 < share < 0.005 else f"{share * 100:.0f}"


def _arm_row(arm: ArmResult, *costs: str) -> list[str]:
    return [
        arm.arm + "*" * arm.pareto + "!" * bool(arm.thought_anyway),
        f"{_range(arm.bounds)}%" if arm.missing else percent(arm.accuracy),
        _range(arm.interval),
        *map(_rate, (arm.coverage, arm.tie_rate, arm.truncation_rate, arm.invalid_rate)),
        f"{arm.calls:,}",
        *costs,
    ]


def _arms(result: SweepResult) -> Table:
    arms = result.arms
    if result.unit is Unit.USD:
        costs = {
            "usd": money([arm.usd for arm in arms]),
            "usd/point": money([arm.usd_per_point for arm in arms]),
        }
    else:
        costs = {
            "tokens": [f"{arm.tokens.input + arm.tokens.output:,}" for arm in arms],
            "seconds": [f"{arm.seconds:,.1f}" for arm in arms],
        }
    legend = (
        "* is on the Pareto front. In percent: cover, some sample was right; tie, the vote was tied; "
        "cut, replies cut off by the cap; invalid, replies with no valid answer."
    )
    if any(arm.thought_anyway for arm in arms):
        legend += " ! thought although thinking was off."
    header = ["arm", "accuracy", "95% CI", "cover", "tie", "cut", "invalid", "calls", *costs]
    return Table("Arms", header, list(map(_arm_row, arms, *costs.values())), legend)


def _equal_spend(result: SweepResult, unit: Unit) -> Table:
    levels = dict.fromkeys(arm.level for arm in result.arms)
    rows = [row for row in result.equal_spend if row.unit is unit]
    return Table(
        f"Accuracy at equal {'dollars' if unit is Unit.USD else 'tokens'}",
        ["an item", *levels, "best's lead"],
        [
            [
                spend_text(row.spend, unit, (other.spend for other in rows)),
                *("†" * (level in row.underspent) + percent(row.accuracy.get(level)) for level in levels),
                _points(row.lead),
            ]
            for row in rows
        ],
        "Each effort mixes its arms to spend that much; † marks one whose best arm spends less. "
        "The lead over the runner-up is a 95% interval in points.",
    )


def _gap(gap: Difference | None) -> list[str]:
    if gap is None:
        return [NOTHING] * 3
    p_value = "<0.001" if gap.p_value < 0.001 else f"{gap.p_value:.3f}"
    return [f"{gap.difference * 100:.1f}", _points(gap.interval), p_value]


def _uncertainty(result: SweepResult) -> Table:
    arms = result.arms if len(result.arms) > 1 else []
    costs = [arm.cost for arm in arms]
    return Table(
        "Differences and cost",
        ["arm", "behind best", "95% CI", "p", "missing", "an item", "95% CI", "on front"],
        [
            [
                arm.arm,
                *_gap(arm.behind_best),
                f"{arm.missing:,}",
                spend_text(arm.cost, result.unit, costs),
                " to ".join(spend_text(end, result.unit, costs) for end in arm.cost_interval),
                percent(arm.pareto_share),
            ]
            for arm in arms
        ],
        "Intervals and the share on the Pareto front come from a paired bootstrap over items. "
        "p is from a sign test, corrected for every pair of arms.",
        detail=True,
    )


def _accounts(result: SweepResult) -> Table:
    rows = [
        [arm.arm, *(f"{getattr(arm.tokens, kind):,}" for kind in TOKEN_KINDS), f"{arm.seconds:,.1f}"]
        for arm in result.arms
    ]
    header = ["arm", *(kind.replace("_", " ") for kind in TOKEN_KINDS), "seconds"]
    return Table("Tokens", header, rows, "Reasoning is part of output.", detail=True)


def _curves(result: SweepResult) -> Table:
    sizes = sorted({point.k for point in result.curves})
    lines: dict[str, dict[int, float]] = {}
    for point in result.curves:
        lines.setdefault(f"{point.level} vote@k", {})[point.k] = point.vote
        lines.setdefault(f"{point.level} pass@k", {})[point.k] = point.passed
    rows = [[name, *(percent(line.get(k)) for k in sizes)] for name, line in lines.items()]
    return Table("Sampling curves", ["k", *map(str, sizes)], rows)


def _groups(result: SweepResult) -> Table:
    rows = [
        [one_line(group, GROUP_WIDTH), f"{items:,}", *map(percent, accuracy.values())]
        for group, (items, accuracy) in result.groups.items()
    ]
    return Table("Accuracy by group", ["group", "items", *(arm.arm for arm in result.arms)], rows)


def _anatomy(result: SweepResult) -> Table:
    return Table(
        "Reasoning anatomy",
        ["effort", *next(iter(result.anatomy.values()), {})],
        [[level, *(f"{rate:.1f}" for rate in rates.values())] for level, rates in result.anatomy.items()],
        "A heuristic: cue phrases per 1,000 reasoning tokens.",
    )


def tables(result: SweepResult) -> list[Table]:
    """Those that have anything to show."""
    details = (make(result) for make in (_uncertainty, _accounts, _curves, _groups, _anatomy))
    every = (_arms(result), *(_equal_spend(result, unit) for unit in Unit), *details)
    return [table for table in every if table.rows]


def batch_table(results: Sequence[SweepResult]) -> Table:
    best = [
        (result, arm)
        for result in results
        for arm in result.arms
        if arm.accuracy is not None and arm.behind_best is None
    ]
    costs = [arm.cost for _, arm in best]
    rows = [
        [
            result.title,
            arm.arm,
            percent(arm.accuracy),
            _range(arm.interval),
            spend_text(arm.cost, result.unit, costs),
        ]
        for result, arm in best
    ]
    return Table(
        "The most accurate arm of each sweep", ["sweep", "arm", "accuracy", "95% CI", "an item"], rows
    )


def settings_line(result: SweepResult) -> str:
    sweep = result.sweep
    repeats = f" x {sweep.repeats} repeats" if sweep.repeats > 1 else ""
    return (
        f"{len(result.items):,} items{repeats}, seed {sweep.seed}, {sweep.grader.answers} answers, "
        f"stop {sweep.stop}, ties {sweep.ties}, cap {sweep.guard.cap:,}"
    )
