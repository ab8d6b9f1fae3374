"""Scores the arms of one sweep, and compares their efforts at equal spend."""

from collections.abc import Iterator, Sequence
from decimal import Decimal
from typing import TYPE_CHECKING

from models.exchange import OFF, Finish
from producer.kinds.intervals import mean_interval, wilson
from producer.kinds.sweep.findings import ArmResult, Comparison, EqualSpend, ItemRow, TrialOutcome, Unit
from producer.kinds.sweep.tally import Tally, share
from worker.kinds.sweep.design import Sweep

if TYPE_CHECKING:
    from producer.kinds.sweep.bootstrap import Bootstrap

PICODOLLAR = Decimal("1e-12")


def _costs(sweep: Sweep, rows: Sequence[ItemRow], unit: Unit) -> list[list[float]]:
    """For each item, what all its trials cost each arm."""
    prices = (float(sweep.rates.miss) / 1e6, float(sweep.rates.output) / 1e6) if unit is Unit.USD else (1, 1)

    def cost(outcomes: Sequence[TrialOutcome]) -> float:
        usages = (sample.usage for outcome in outcomes for sample in outcome.samples)
        return sum(usage.input * prices[0] + usage.output * prices[1] for usage in usages if usage)

    return [list(map(cost, row.outcomes.values())) for row in rows]


def _resample(sweep: Sweep, rows: Sequence[ItemRow], costs: list[list[float]]) -> "Bootstrap":
    from producer.kinds.sweep.bootstrap import Bootstrap  # Brings in numpy, which a lone arm can do without.

    cells = [list(row.outcomes.values()) for row in rows]
    right, missing = (
        [[sum(outcome.verdict is verdict for outcome in cell) for cell in row] for row in cells]
        for verdict in (Comparison.RIGHT, Comparison.MISSING)
    )
    return Bootstrap(right, missing, costs, sweep.repeats)


def _score_arms(
    sweep: Sweep, rows: Sequence[ItemRow], costs: list[list[float]], bootstrap: "Bootstrap | None"
) -> list[ArmResult]:
    tallies = [Tally.of(arm.name, rows) for arm in sweep.arms]
    totals = list(map(sum, zip(*costs, strict=True)))
    scored = [at for at, tally in enumerate(tallies) if tally.accuracy is not None]
    # By trials right, not by accuracy: an arm must not come first because its hard trials are missing.
    best = max(scored, key=lambda at: (tallies[at].verdicts[Comparison.RIGHT], -totals[at]), default=0)
    results = []
    for at, (arm, tally) in enumerate(zip(sweep.arms, tallies, strict=True)):
        right, missing = tally.verdicts[Comparison.RIGHT], tally.verdicts[Comparison.MISSING]
        # Repeats of an item are not new evidence about the suite, so together they count as one.
        least, most = right / sweep.repeats, (right + missing) / sweep.repeats
        usd, replies = tally.usd(sweep.rates), tally.replies
        if bootstrap:
            cost_interval, (pareto, pareto_share) = bootstrap.cost(at), bootstrap.pareto(at)
        else:
            cost_interval = mean_interval([cost / sweep.repeats for (cost,) in costs])
            pareto, pareto_share = bool(scored), float(bool(scored))
        result = ArmResult(
            arm=arm.name,
            level=arm.level,
            samples=arm.samples,
            accuracy=tally.accuracy,
            bounds=(right / len(tally.outcomes), (right + missing) / len(tally.outcomes)),
            interval=(wilson(least, len(rows))[0], wilson(most, len(rows))[1]),
            coverage=tally.coverage,
            missing=missing,
            tie_rate=share(sum(outcome.tied for outcome in tally.scored), len(tally.scored)),
            truncation_rate=share(sum(sample.finish is Finish.LENGTH for sample in replies), len(replies)),
            invalid_rate=share(sum(sample.vote is None for sample in replies), len(replies)),
            lost_to_cap=tally.lost_to_cap,
            thought_anyway=sum(sample.thought for sample in replies) if arm.effort == OFF else 0,
            calls=tally.calls,
            tokens=tally.tokens,
            seconds=round(sum(sample.seconds for sample in tally.samples), 3),
            usd=usd,
            usd_per_point=(usd * len(tally.scored) / (100 * right)).quantize(PICODOLLAR) if right else None,
            cost=totals[at] / len(tally.outcomes),
            cost_interval=cost_interval,
            pareto=pareto,
            pareto_share=pareto_share,
            behind_best=bootstrap.gap(best, at) if bootstrap and at != best and at in scored else None,
        )
        results.append(result)
    return results


def _mix(costs: dict[int, float], spend: float) -> dict[int, float]:
    """How often to use each of a level's arms so as to spend that much; empty if all cost more."""
    within = [arm for arm in costs if costs[arm] <= spend]
    if not within:
        return {}
    cheaper = max(within, key=costs.__getitem__)
    dearer = min(costs.keys() - within, key=lambda arm: (costs[arm], arm), default=None)
    if dearer is None:
        return {cheaper: 1}
    weight = (spend - costs[cheaper]) / (costs[dearer] - costs[cheaper])
    return {cheaper: 1 - weight, dearer: weight}


def _equal_spend(
    arms: Sequence[ArmResult], trials: int, bootstrap: "Bootstrap", unit: Unit
) -> Iterator[EqualSpend]:
    """At the cost of each level's cheapest arm, and at that of the dearest arm of all."""
    levels: dict[str, dict[int, float]] = {}
    for at, arm in sorted(enumerate(arms), key=lambda placed: placed[1].samples):
        smaller = (arms[other].accuracy or 0 for other in levels.get(arm.level, ()))
        # Nobody would pay for an arm that scores below a smaller one, as two samples do when ties are wrong.
        if arm.accuracy is not None and arm.accuracy >= max(smaller, default=0):
            total = float(arm.usd) if unit is Unit.USD else arm.tokens.input + arm.tokens.output
            levels.setdefault(arm.level, {})[at] = total / trials
    if len(levels) < 2:
        return
    dearest = max(max(costs.values()) for costs in levels.values())
    for spend in sorted({dearest, *(min(costs.values()) for costs in levels.values())}):
        mixes = {level: mix for level, costs in levels.items() if (mix := _mix(costs, spend))}
        scores = {
            level: sum(weight * (arms[at].accuracy or 0) for at, weight in mix.items())
            for level, mix in mixes.items()
        }
        ranked = sorted(scores, key=scores.__getitem__, reverse=True)
        if len(ranked) > 1:
            yield EqualSpend(
                unit,
                spend,
                accuracy={level: scores[level] for level in ranked},
                underspent=[level for level in ranked if max(levels[level].values()) < spend],
                lead=bootstrap.difference(mixes[ranked[0]], mixes[ranked[1]]),
            )


def scores(sweep: Sweep, rows: Sequence[ItemRow], unit: Unit) -> tuple[list[ArmResult], list[EqualSpend]]:
    costs = _costs(sweep, rows, unit)
    if len(sweep.arms) == 1:
        return _score_arms(sweep, rows, costs, None), []
    bootstrap = _resample(sweep, rows, costs)
    arms, trials = _score_arms(sweep, rows, costs, bootstrap), len(rows) * sweep.repeats
    units = dict.fromkeys((unit, Unit.TOKENS))
    return arms, [row for unit in units for row in _equal_spend(arms, trials, bootstrap, unit)]
