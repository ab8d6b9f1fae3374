"""What each arm made of each item, replayed from the stored samples."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import takewhile
from typing import Self

from models.frozen import Json
from models.store.stored_run import StoredRun
from producer.kinds.sweep.results.findings import Grade, TrialOutcome
from worker.kinds.sweep.design import Arm, Item, Select, Sweep, lane_key
from worker.kinds.sweep.samples import Sample
from worker.kinds.sweep.trial import largest_arms, rule_for
from worker.kinds.sweep.voting import Rule


def stored_verdict(sample: Json) -> Grade:
    if sample.get("failure") or sample.get("ungraded"):
        return Grade.MISSING
    if sample.get("vote") is None:
        return Grade.INVALID
    return Grade.RIGHT if sample.get("right") else Grade.WRONG


def _outcome_of(rule: Rule, arm: Arm, pool: Sequence[Sample], lot: str) -> TrialOutcome:
    votes = [sample.vote for sample in takewhile(lambda sample: not sample.failure, pool)]
    count = rule.needs(votes, arm.samples)
    read = list(pool[:count])
    unscored = (sample.score is None and sample.vote is not None for sample in read)
    if len(votes) < count or (rule.select is Select.SCORE and any(unscored)):
        return TrialOutcome(Grade.MISSING, None, False, read)
    chosen, tied = rule.choose(read, lot)
    if chosen is None:
        return TrialOutcome(Grade.WRONG if tied else Grade.INVALID, None, tied, read)
    return TrialOutcome(stored_verdict(vars(chosen)), chosen, tied, read)


def unstopped(sweep: Sweep) -> dict[str, int]:
    """By pool, how many leading samples were drawn whatever they said. Empty if all were."""
    if sweep.imported or sweep.unstopped:
        return sweep.unstopped
    return {pool: certain for pool, (_, certain) in largest_arms(sweep).items()}


@dataclass(frozen=True)
class ItemRows:
    """A sweep's finished items, and their trials."""

    sweep: Sweep
    items: list[Item]
    trials: list[Json]  # Stored `TrialResult`s: all repeats of the first item, then of the second, and so on.

    @classmethod
    def finished(cls, run: StoredRun, sweep: Sweep, number: int, results: Mapping[str, Json]) -> Self:
        """The items before the first unfinished one: easy ones finish first, and would flatter every arm."""
        redrawn = {sweep.pool(arm) for arm in sweep.arms if sweep.readers(arm) in sweep.raised_caps}
        keys = (lane_key(number, at, repeat) for at in range(sweep.items) for repeat in range(sweep.repeats))
        ended = takewhile(lambda key: key in results and redrawn <= results[key]["pools"].keys(), keys)
        trials = [results[key] for key in ended]
        count = len(trials) // sweep.repeats
        items = [Item.model_validate(run.item(sweep.source.key, at)) for at in range(count)]
        return cls(sweep, items, trials[: count * sweep.repeats])

    def outcome(self, trial: int, arm: Arm) -> TrialOutcome:
        at, repeat = divmod(trial, self.sweep.repeats)
        stored = self.trials[trial]["pools"].get(self.sweep.pool(arm), ())
        pool = [Sample.model_validate(sample) for sample in stored[: arm.samples]]
        lot = f"{self.sweep.seed}/{self.items[at].id}/{repeat}/{arm.name}"
        return _outcome_of(rule_for(self.sweep, self.items[at]), arm, pool, lot)

    def __len__(self) -> int:
        return len(self.items)
