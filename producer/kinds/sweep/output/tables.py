"""One sweep's findings as tables of text, for the terminal, Markdown and the report."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal

from producer.kinds.sweep.analysis.sweep_result import SweepResult
from producer.kinds.sweep.results.figures import (
    accuracy,
    amount,
    p_value,
    signed_span,
    span,
    wait_column,
    wait_legend,
)
from producer.kinds.sweep.results.findings import ArmResult, Difference, RuleResult, Unit
from producer.text.shares import NOTHING, percent, points
from producer.text.terminal import one_line
from worker.kinds.sweep.design import Select

GROUP_WIDTH = 30  # Leaves room for figures beside a group's name.
TOKEN_KINDS = ("hit", "miss", "cache_write", "output", "reasoning")
STOP_RULES = {
    "streak": "three answers in a row agree",
    "lead": "one answer leads by two votes",
    "lead3": "one answer leads by three votes",
    "decided": "the winner cannot change",
    "verify": "an answer passes the checker",
    "none": "all samples are read",
}


@dataclass(frozen=True)
class Table:
    title: str
    header: list[str]
    rows: list[list[str]]
    legend: str = ""
    detail: bool = False  # Left out of the terminal, and folded in the report.


def money(column: Sequence[Decimal | None]) -> list[str]:
    return [NOTHING if usd is None else amount(usd, Unit.USD, filter(None, column)) for usd in column]


def _totals(result: SweepResult) -> tuple[dict[str, list[str]], str]:
    """The columns of cost, and their legend."""
    arms = result.arms
    columns = {"calls": [f"{arm.calls:,}" for arm in arms]}
    if result.unit is Unit.USD:
        columns["usd"] = money([arm.usd for arm in arms])
        columns["usd/point"] = money([arm.usd_per_point for arm in arms])
        return columns, " usd/point is the dollars divided by the percent right."
    if result.unit is Unit.TOKENS:
        columns["tokens"] = [f"{arm.work:,}" for arm in arms]
    if not result.sweep.imported:
        columns["seconds"] = [f"{arm.seconds:,.1f}" for arm in arms]
    return columns, ""


def _rates(arm: ArmResult) -> list[str]:
    shares = (arm.coverage, arm.tie_rate, arm.truncation_rate, arm.invalid_rate)
    return [cell.removesuffix("%") for cell in (accuracy(arm.bounds), *map(percent, shares))]


def _as_run(result: SweepResult) -> Table:
    totals, legend = _totals(result)
    return Table(
        "As drawn: each arm on its own samples alone",
        ["arm", *totals, "right", "cover", "tie", "cut", "invalid"],
        [[arm.arm, *costs, *_rates(arm)] for arm, *costs in zip(result.arms, *totals.values(), strict=True)],
        f"Costs are for all items.{legend} In percent: right, the arm's answer was; cover, some sample was "
        "right; tie, the vote was tied; cut, replies cut off by the cap; "
        "invalid, replies with no valid answer.",
    )


def _equal_spend(result: SweepResult, unit: Unit) -> Table:
    levels = dict.fromkeys(arm.level for arm in result.arms)
    rows = [row for row in result.equal_spend if row.unit is unit]
    return Table(
        f"Accuracy at equal {'dollars' if unit is Unit.USD else 'tokens'}, as drawn",
        [f"{unit} an item", *levels, "best's lead"],
        [
            [
                amount(row.spend, unit, (other.spend for other in rows)),
                *("†" * (level in row.underspent) + percent(row.accuracy.get(level)) for level in levels),
                signed_span(row.lead),
            ]
            for row in rows
        ],
        "Each effort mixes its arms to spend that much; † marks one whose best arm spends less. "
        "The lead over the runner-up is a 95% interval in points.",
    )


def _at_k(result: SweepResult) -> Table:
    rows = [
        [
            *(at.level, str(at.k)),
            *(percent(at.average), span(at.average_interval)),
            *(percent(at.passed), span(at.passed_interval)),
            *(percent(at.majority), span(at.majority_interval)),
        ]
        for at in result.at_k
    ]
    return Table(
        "Sampling curves",
        ["effort", "k", "avg@k", "95% CI", "pass@k", "95% CI", "maj@k", "95% CI"],
        rows,
        "Of k samples: avg@k is the share that are right; pass@k, how often one is; maj@k, how often their "
        "vote is. Each is averaged over every choice of k from the samples that no stop rule chose.",
    )


def rules_table(title: str, rules: Sequence[RuleResult], unit: Unit, *, detail: bool = False) -> Table:
    costs, several = [rule.estimate.cost for rule in rules], len({rule.arm for rule in rules}) > 1
    waits = wait_column(estimates := [rule.estimate for rule in rules])
    rows = [
        [
            f"{rule.arm}: " * several + rule.rules.name,
            accuracy(rule.estimate.bounds),
            *(("in use", NOTHING) if rule.own else (points(rule.gain, "+"), signed_span(rule.gain_interval))),
            amount(rule.estimate.calls, Unit.CALLS),
            *([] if unit is Unit.CALLS else [amount(rule.estimate.cost, unit, costs)]),
            *(cells[at] for cells in waits.values()),
        ]
        for at, rule in enumerate(rules)
    ]
    stops = "; ".join(
        f"{stop}, {STOP_RULES[stop]}" for stop in dict.fromkeys(rule.rules.stop for rule in rules)
    )
    return Table(
        title,
        ["stop, ties", "accuracy", "change", "95% CI", *dict.fromkeys((Unit.CALLS, unit)), *waits],
        rows,
        f"Replayed on the stored samples; costs are for one item. An arm stops when: {stops}. A tied vote "
        "counts as wrong, or goes to the first answer or to that of the shortest reply. "
        f"{wait_legend(estimates)}".rstrip(),
        detail,
    )


def _uncertainty(result: SweepResult) -> Table:
    def gap(found: Difference | None) -> list[str]:
        return (
            [points(found.difference), signed_span(found.interval), p_value(found.p_value)]
            if found
            else [NOTHING] * 3
        )

    arms = result.arms if len(result.arms) > 1 else []
    costs = [arm.cost for arm in arms]
    return Table(
        "Differences and cost, as drawn",
        ["arm", "behind best", "95% CI", "p", "missing", f"{result.unit} an item", "95% CI", "on front"],
        [
            [
                arm.arm,
                *gap(arm.behind_best),
                f"{arm.missing:,}",
                amount(arm.cost, result.unit, costs),
                " to ".join(amount(end, result.unit, costs) for end in arm.cost_interval),
                percent(arm.pareto_share),
            ]
            for arm in arms
        ],
        "Within this sweep. The cost's interval and the share on the Pareto front come from a bootstrap over "
        "items. p is from a sign test, corrected for every pair of arms.",
        detail=True,
    )


def _accounts(result: SweepResult) -> Table:
    rows = [
        [arm.arm, *(f"{getattr(arm.tokens, kind):,}" for kind in TOKEN_KINDS), seconds]
        for arm in result.arms
        for seconds in [f"{arm.seconds:,.1f}" if arm.seconds or not result.sweep.imported else NOTHING]
        if result.unit is not Unit.CALLS
    ]
    header = ["arm", *(kind.replace("_", " ") for kind in TOKEN_KINDS), "seconds"]
    legend = (
        "Hit and miss are input that the provider's cache did and did not hold. Reasoning is part of output."
    )
    return Table("Tokens", header, rows, legend, detail=True)


def _groups(result: SweepResult) -> Table:
    rows = [
        [one_line(group, GROUP_WIDTH), f"{items:,}", *map(percent, shares.values())]
        for group, (items, shares) in result.groups.items()
    ]
    return Table("Accuracy by group, as drawn", ["group", "items", *(arm.arm for arm in result.arms)], rows)


def _anatomy(result: SweepResult) -> Table:
    return Table(
        "Reasoning anatomy",
        ["effort", *next(iter(result.anatomy.values()), {})],
        [[level, *(f"{rate:.1f}" for rate in rates.values())] for level, rates in result.anatomy.items()],
        "A heuristic: cue phrases per 1,000 reasoning tokens.",
    )


def tables(result: SweepResult) -> list[Table]:
    """A sweep's tables, without those that have nothing to show."""
    every = (
        _as_run(result),
        *(_equal_spend(result, unit) for unit in Unit),
        *(make(result) for make in (_at_k, _groups, _anatomy, _uncertainty, _accounts)),
        rules_table("Every arm under other rules", result.rules, result.unit, detail=True),
    )
    return [table for table in every if table.rows]


def _requests(result: SweepResult) -> Iterator[str]:
    """The phrases for what the requests held: only what was really sent."""
    if result.sweep.system:
        yield "a system prompt"
    if result.sweep.shots:
        yield f"{len(result.sweep.shots) // 2}-shot"
    for setting in dict.fromkeys(pair for sent in result.sent.values() for pair in sent.items()):
        levels = [level for level, sent in result.sent.items() if setting in sent.items()]
        yield "{} {}".format(*setting) + f" at {'/'.join(levels)} only" * (len(levels) < len(result.sent))


def settings_line(result: SweepResult) -> str:
    sweep = result.sweep
    parts = [
        f"{len(result.items):,} items" + f" x {sweep.repeats} repeats" * (sweep.repeats > 1),
        "imported" if sweep.imported else f"seed {sweep.seed}",
        f"{sweep.grader.answers} answers",
        "best of n by score" if sweep.select is Select.SCORE else f"stop {sweep.stop}, ties {sweep.ties}",
    ]
    raised = "".join(f", {cap:,} at {readers}" for readers, cap in sweep.raised_caps.items())
    bought = [f"cap {sweep.guard.cap:,}{raised}", *_requests(result)]
    return ", ".join(parts if sweep.imported else parts + bought)
