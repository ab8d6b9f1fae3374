"""Compares a sweep's efforts at equal spend."""

from collections.abc import Iterator, Sequence

from producer.kinds.sweep.results.findings import ArmResult, EqualSpend, Unit
from producer.kinds.sweep.scoring.bootstrap import Bootstrap


def _mix(costs: dict[int, float], spend: float) -> dict[int, float]:
    """How often to use each of a level's arms so as to spend that much; empty if all cost more."""
    within = [arm for arm in costs if costs[arm] <= spend]
    if not within:
        return {}
    cheaper = max(within, key=costs.__getitem__)
    costlier = min(costs.keys() - within, key=lambda arm: (costs[arm], arm), default=None)
    if costlier is None:
        return {cheaper: 1}
    weight = (spend - costs[cheaper]) / (costs[costlier] - costs[cheaper])
    return {cheaper: 1 - weight, costlier: weight}


def equal_spend(
    arms: Sequence[ArmResult], spends: Sequence[float], bootstrap: Bootstrap, unit: Unit
) -> Iterator[EqualSpend]:
    """The levels side by side, at the cost of each one's cheapest arm and of the costliest arm of all."""
    levels: dict[str, dict[int, float]] = {}
    for at, arm in sorted(enumerate(arms), key=lambda placed: placed[1].samples):
        smaller = (arms[other].accuracy or 0 for other in levels.get(arm.level, ()))
        # Nobody would pay for an arm that scores below a smaller one, as two samples do when ties are wrong.
        if arm.accuracy is not None and arm.accuracy >= max(smaller, default=0):
            levels.setdefault(arm.level, {})[at] = spends[at]
    if len(levels) < 2:
        return
    highest = max(max(costs.values()) for costs in levels.values())
    for spend in sorted({highest, *(min(costs.values()) for costs in levels.values())}):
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
