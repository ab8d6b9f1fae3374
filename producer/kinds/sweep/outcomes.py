"""What each arm made of each item, replayed from the stored samples."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import takewhile

from models.frozen import Json
from models.store.stored_run import StoredRun
from producer.kinds.sweep.findings import Comparison, ItemRow, TrialOutcome
from worker.kinds.sweep.design import Arm, Item, Select, Sweep, lane_key
from worker.kinds.sweep.samples import Sample, Trial
from worker.kinds.sweep.trial import rule_for
from worker.kinds.sweep.voting import Rule


def verdict_of(sample: Sample) -> Comparison:
    if sample.failure or sample.ungraded:
        return Comparison.MISSING
    if sample.vote is None:
        return Comparison.INVALID
    return Comparison.RIGHT if sample.right else Comparison.WRONG


def outcome(rule: Rule, arm: Arm, pool: Sequence[Sample], lot: str) -> TrialOutcome:
    votes = [sample.vote for sample in takewhile(lambda sample: not sample.failure, pool)]
    count = rule.needs(votes, arm.samples)
    read = list(pool[:count])
    unscored = (sample.score is None and sample.vote is not None for sample in read)
    if len(votes) < count or (rule.select is Select.SCORE and any(unscored)):
        return TrialOutcome(Comparison.MISSING, None, False, read)
    chosen, tied = rule.choose(read, lot)
    if chosen is None:
        return TrialOutcome(Comparison.WRONG if tied else Comparison.INVALID, None, tied, read)
    return TrialOutcome(verdict_of(chosen), chosen.answer or chosen.vote, tied, read)


def finished_items(
    run: StoredRun, sweep: Sweep, number: int, results: Mapping[str, Json]
) -> Iterator[tuple[Item, list[Trial]]]:
    """Stops at the first unfinished item: easy ones finish first, so later ones would flatter every arm."""
    for at in range(sweep.items):
        keys = [lane_key(number, at, repeat) for repeat in range(sweep.repeats)]
        if not all(key in results for key in keys):
            return
        yield (
            Item.model_validate(run.item(sweep.source.key, at)),
            [Trial.model_validate(results[key]) for key in keys],
        )


def item_row(sweep: Sweep, item: Item, trials: Sequence[Trial]) -> ItemRow:
    rule = rule_for(sweep, item)
    outcomes = {
        name: [
            outcome(rule, arm, trial.pools.get(pool, ()), f"{sweep.seed}/{item.id}/{repeat}/{name}")
            for repeat, trial in enumerate(trials)
        ]
        for arm in sweep.arms
        for name, pool in [(arm.name, sweep.pool(arm))]
    }
    return ItemRow(item, trials[0].cap, outcomes)
