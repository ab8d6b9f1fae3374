"""Every whole choice that a ranking allows: each arm under each rule that can be replayed."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from producer.kinds.sweep.analysis.shared_items import Places
from producer.kinds.sweep.analysis.sweep_result import SweepResult
from producer.kinds.sweep.results.cut_replies import TOO_MANY
from producer.kinds.sweep.results.findings import ArmStanding, Choice, HeldOut, Unit
from producer.kinds.sweep.results.rules import Rules
from producer.kinds.sweep.scoring.by_item import ByItem
from producer.kinds.sweep.scoring.columns import NOISE, Floats, Ints
from producer.kinds.sweep.scoring.picking import held_out, picks
from worker.kinds.sweep.design import Sweep, Ties

# Beside a priced model, all the arms of a free one cost $0. Its tokens tell them apart, at next to no price.
FREE_TOKEN = 1e-30


@dataclass(frozen=True)
class Candidate:
    standing: ArmStanding
    sweep: Sweep
    rules: Rules
    whole: ByItem  # On all the items of its sweep.
    shared: Ints

    @cached_property
    def by_item(self) -> ByItem:
        return self.whole.only(self.shared)

    def choice(self, unit: Unit) -> Choice:
        estimate = self.by_item.estimate(unit, self.sweep.rates)
        return Choice(self.standing, self.rules, self.rules == Rules.of(self.sweep), estimate)


def _preferred(result: SweepResult, standing: ArmStanding, shared: Ints) -> list[Candidate]:
    """An arm's candidates, in the order that settles equal results: a tie that is wrong can only lose."""
    own = Rules.of(result.sweep)
    found = [
        Candidate(standing, result.sweep, rules, whole, shared)
        for rules, whole in result.by_rules[standing.arm.arm].items()
        if rules == own or whole.lost[shared].mean() <= TOO_MANY + NOISE
    ]
    return sorted(
        found,
        key=lambda each: (
            *(each.rules.select != own.select, each.rules.stop != own.stop, each.rules.ties is Ties.WRONG),
            *(each.rules.ties != own.ties, each.rules.ties is not Ties.SHORTEST),
        ),
    )


class Choices:
    """The candidates of some arms, side by side on the items that they share."""

    def __init__(
        self, results: Sequence[SweepResult], places: Places, standings: Sequence[ArmStanding], unit: Unit
    ) -> None:
        shared = {number: np.array(items, int) for number, items in places.items()}
        plainest = sorted(standings, key=lambda standing: standing.arm.samples)
        self._all = [each for s in plainest for each in _preferred(results[s.sweep], s, shared[s.sweep])]
        # By trials right, not by accuracy: a choice must not come first because its hard trials are missing.
        self._right = np.array([each.whole.right[each.shared] for each in self._all]).T
        self._cost = np.array([each.whole.costs(unit, each.sweep.rates)[each.shared] for each in self._all]).T
        self._expense: Floats = self._cost
        if unit is Unit.USD and (free := ~self._cost.any(axis=0)).any():
            work = np.array([each.whole.work[each.shared] for each in self._all]).T
            self._expense = self._cost + FREE_TOKEN * free * work
        accuracy, expense = self._right.mean(axis=0), self._expense.mean(axis=0)
        self._picked = int(picks(accuracy, expense))
        self.pick = self._all[self._picked]
        leaders: dict[int, Candidate] = {}
        for at in np.lexsort((expense, -accuracy.round(9))).tolist():
            leaders.setdefault(id(self._all[at].standing), self._all[at])
        self.leaders = list(leaders.values())  # Each arm under its most accurate rules, the best first.

    def held_out(self) -> HeldOut | None:
        if min(self._right.shape) < 2:
            return None
        return held_out(self._right, self._cost, self._expense, self._picked)
