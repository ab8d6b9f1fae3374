"""The items on which a later run differs from the first, each arm as it was drawn."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from producer.kinds.sweep.analysis.sweep_result import SweepResult
from producer.kinds.sweep.results.findings import ArmStanding, Ranking
from producer.kinds.sweep.scoring.columns import NOISE, Floats
from producer.kinds.sweep.scoring.paired import sign_test
from worker.kinds.sweep.design import Item


@dataclass(frozen=True, slots=True)
class ChangedItem:
    item: Item
    before: float  # The share of its repeats that were right.
    after: float
    answer_before: str | None  # In a repeat that shows the change.
    answer_after: str | None


@dataclass(frozen=True)
class Changes:
    before: ArmStanding
    after: ArmStanding
    items: list[ChangedItem]  # Losses first.

    @property
    def lost(self) -> int:
        return sum(change.after < change.before for change in self.items)

    @property
    def gained(self) -> int:
        return len(self.items) - self.lost

    @property
    def p_value(self) -> float:
        return sign_test(max(self.gained, self.lost), min(self.gained, self.lost))


def _as_drawn(result: SweepResult, arm: str, places: Sequence[int]) -> tuple[Floats, list[list[int]]]:
    """For each item: its repeats' verdicts, which are NaN if missing, and the samples that it chose."""
    assert result.estimator
    played = result.estimator.played[arm]
    right = np.where(played.missing, np.nan, result.estimator.columns.right[played.chosen])
    by_item = -1, result.sweep.repeats
    return right.reshape(by_item)[places], played.chosen.reshape(by_item)[places].tolist()


def _answer(result: SweepResult, sample: int) -> str | None:
    assert result.estimator
    stored = result.estimator.columns.stored[sample]
    return stored.get("answer") or stored.get("vote")


def _changes(
    ranking: Ranking, results: Sequence[SweepResult], before: ArmStanding, after: ArmStanding
) -> Changes:
    old, new = results[before.sweep], results[after.sweep]
    was, was_chosen = _as_drawn(old, before.arm.arm, ranking.sweeps[before.sweep])
    now, now_chosen = _as_drawn(new, after.arm.arm, ranking.sweeps[after.sweep])
    gain = now.mean(axis=1) - was.mean(axis=1)
    changed = np.flatnonzero(np.abs(gain) > NOISE)
    items = []
    for at in changed[np.argsort(gain[changed], kind="stable")].tolist():
        sign = np.sign(gain[at])  # Of a gain, show an answer that was wrong and one that is right.
        items.append(
            ChangedItem(
                old.items.items[ranking.sweeps[before.sweep][at]],
                float(was[at].mean()),
                float(now[at].mean()),
                _answer(old, was_chosen[at][(sign * was[at]).argmin()]),
                _answer(new, now_chosen[at][(sign * now[at]).argmax()]),
            )
        )
    return Changes(before, after, items)


def changes(ranking: Ranking, results: Sequence[SweepResult], runs: Sequence[str]) -> Iterator[Changes]:
    """Each later sweep against the first run's of the same model. `runs` has the run of each result.

    Arms of the same name are paired; if there are none, the most accurate ones.
    """
    arms: dict[int, dict[str, ArmStanding]] = {}
    for standing in ranking.standings:
        arms.setdefault(standing.sweep, {})[standing.arm.arm] = standing
    first = [number for number in arms if runs[number] == runs[min(arms)]]
    for number in (number for number in arms if number not in first):
        base = max(first, key=lambda other: results[other].sweep.model == results[number].sweep.model)
        pairs = [[arms[base][name], arms[number][name]] for name in arms[base] if name in arms[number]]
        best = [max(arms[each].values(), key=lambda s: s.estimate.bounds[0]) for each in (base, number)]
        yield from (_changes(ranking, results, *pair) for pair in pairs or [best])
