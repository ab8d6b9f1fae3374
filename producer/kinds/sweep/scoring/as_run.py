"""Scores each arm on the samples that it read, in the order in which they were drawn."""

from decimal import Decimal

import numpy as np

from models.exchange import OFF, Usage
from producer.kinds.intervals import wilson
from producer.kinds.sweep.results.findings import ArmResult, Difference, EqualSpend, Interval, Unit
from producer.kinds.sweep.scoring.bootstrap import Bootstrap
from producer.kinds.sweep.scoring.by_item import ByItem
from producer.kinds.sweep.scoring.columns import SPOILED, Flags
from producer.kinds.sweep.scoring.equal_spend import equal_spend
from producer.kinds.sweep.scoring.estimator import Estimator
from worker.kinds.sweep.design import Arm

PICODOLLAR = Decimal("1e-12")


def _share(flags: Flags) -> float | None:
    return float(flags.mean()) if len(flags) else None


def _arm(
    estimator: Estimator,
    arm: Arm,
    cost: tuple[float, Interval],
    pareto: tuple[bool, float],
    behind_best: Difference | None,
) -> ArmResult:
    sweep, columns, items = estimator.sweep, estimator.columns, len(estimator.rows)
    replay, played = estimator.replays[sweep.pool(arm)], estimator.played[arm.name]
    was_read = replay.was_read(played)
    read, scored, is_right = replay.order[was_read], ~played.missing, columns.right[played.chosen]
    replies = read[~columns.failed[read]]
    trials, right, missing = len(scored), int(is_right.sum()), int(played.missing.sum())
    tokens = Usage(**{kind: int(counts[read].sum()) for kind, counts in columns.tokens.items()})
    usd = sweep.rates.cost(Usage(miss=tokens.input, output=tokens.output))

    def some(column: Flags) -> Flags:
        return np.asarray((column[replay.order] & was_read).any(axis=1))

    return ArmResult(
        arm=arm.name,
        level=arm.level,
        samples=arm.samples,
        accuracy=right / (trials - missing) if trials > missing else None,
        bounds=(right / trials, (right + missing) / trials),
        interval=(
            wilson(right / sweep.repeats, items)[0],
            wilson((right + missing) / sweep.repeats, items)[1],
        ),
        coverage=_share(some(columns.right)[scored]),
        missing=missing,
        tie_rate=_share(played.tied[scored]),
        truncation_rate=_share(columns.cut[replies]),
        invalid_rate=_share(columns.vote[replies] == SPOILED),
        lost_to_cap=_share((some(columns.cut) & ~is_right)[scored]),
        thought_anyway=columns.tally("thought", replies).total() if arm.effort == OFF else 0,
        calls=int(columns.calls[read].sum()),
        tokens=tokens,
        seconds=round(float(columns.seconds[read].sum()), 3),
        usd=usd,
        usd_per_point=(usd * (trials - missing) / (100 * right)).quantize(PICODOLLAR) if right else None,
        cost=cost[0],
        cost_interval=cost[1],
        pareto=pareto[0],
        pareto_share=pareto[1],
        behind_best=behind_best,
    )


def scores(
    estimator: Estimator, as_run: dict[str, ByItem], unit: Unit
) -> tuple[list[ArmResult], list[EqualSpend]]:
    sweep, found = estimator.sweep, list(as_run.values())
    if len(found) == 1:
        lone = found[0].estimate(unit, sweep.rates)
        cost, front = (lone.cost, lone.cost_interval), lone.accuracy is not None
        return [_arm(estimator, sweep.arms[0], cost, (front, float(front)), None)], []
    costs = [arm.costs(unit, sweep.rates) for arm in found]
    bootstrap = Bootstrap(found, costs)
    scored = [at for at, arm in enumerate(found) if arm.accuracy is not None]
    # By trials right, not by accuracy: an arm must not come first because its hard trials are missing.
    best = max(
        scored, key=lambda at: (round(found[at].right.sum() * sweep.repeats), -costs[at].sum()), default=0
    )
    arms = [
        _arm(
            estimator,
            arm,
            (float(costs[at].mean()), bootstrap.cost(at)),
            bootstrap.pareto(at),
            bootstrap.gap(best, at) if at != best and at in scored else None,
        )
        for at, arm in enumerate(sweep.arms)
    ]
    units = [] if unit is Unit.CALLS else [*dict.fromkeys((unit, Unit.TOKENS))]
    trials = len(estimator.rows.trials)
    spends: dict[Unit, list[float]] = {
        Unit.USD: [float(arm.usd) for arm in arms],
        # A priced model's tokens are counted as its dollars are, with no cache hits.
        Unit.TOKENS: [arm.work + (arm.tokens.hit if unit is Unit.USD else 0) for arm in arms],
    }
    return arms, [
        row
        for unit in units
        for row in equal_spend(arms, [total / trials for total in spends[unit]], bootstrap, unit)
    ]
