"""An arm's result on each item, and the estimates and paired tests that follow from it."""

from dataclasses import dataclass, replace

import numpy as np

from models.billing.pricing import Rates
from producer.kinds.intervals import clustered, mean_interval
from producer.kinds.sweep.results.findings import ArmEstimate, Difference, Interval, Unit
from producer.kinds.sweep.scoring.columns import NOISE, Floats, Ints
from producer.kinds.sweep.scoring.paired import gap_interval, sign_flip_test


def _between(low: Floats, high: Floats) -> Interval:
    """The interval from one mean to another. Items are the clusters: each gives one value."""
    lower, upper = (clustered(float(ends.mean()), float(ends.var()), len(ends)) for ends in (low, high))
    return lower[0], upper[1]


def mean_of(scores: Floats) -> tuple[float, Interval]:
    return float(scores.mean()), _between(scores, scores)


@dataclass(frozen=True)
class ByItem:
    """For each item, what one trial gives and takes on average."""

    right: Floats
    missing: Floats
    lost: Floats  # Not right, with a reply that the output cap cut off.
    input: Floats
    cached: Floats  # Part of the input.
    output: Floats
    calls: Floats
    wait_tokens: Floats  # The output that is written one after another, when each wave is drawn at once.
    wait_seconds: Floats

    def only(self, items: Ints) -> "ByItem":
        return ByItem(*(values[items] for values in vars(self).values()))

    def uncapped(self) -> "ByItem":
        """The arm as it may be under a higher cap: the trials that it lost to the cap are missing."""
        return replace(self, missing=self.missing + self.lost, lost=np.zeros_like(self.lost))

    @property
    def work(self) -> Floats:
        """The tokens that the server read or wrote. Those that its cache held took no work."""
        return self.input - self.cached + self.output

    def costs(self, unit: Unit, rates: Rates) -> Floats:
        """Each item's cost. Dollars are with no cache hits, since those depend on the order of sending."""
        if unit is Unit.USD:
            return (self.input * float(rates.miss) + self.output * float(rates.output)) / 1e6
        return self.work if unit is Unit.TOKENS else self.calls

    @property
    def accuracy(self) -> float | None:
        known = 1 - float(self.missing.mean())
        return min(1.0, float(self.right.mean()) / known) if known > NOISE else None

    def estimate(self, unit: Unit, rates: Rates) -> ArmEstimate:
        costs, most = self.costs(unit, rates), self.right + self.missing
        return ArmEstimate(
            accuracy=self.accuracy,
            bounds=(float(self.right.mean()), float(most.mean())),
            interval=_between(self.right, most),
            cost=float(costs.mean()),
            cost_interval=mean_interval(float(costs.mean()), float(costs.var()), len(costs)),
            calls=float(self.calls.mean()),
            tokens=float((self.input + self.output).mean()),
            lost_to_cap=float(self.lost.mean()),
            wait_tokens=float(self.wait_tokens.mean()) or None,
            wait_seconds=float(self.wait_seconds.mean()) or None,
        )

    def lead_interval(self, other: "ByItem") -> Interval:
        """The interval of its lead, paired by item. Missing trials count against each end in turn."""
        leads = self.right - other.right
        return gap_interval(leads - other.missing, leads + self.missing)

    def lead_over(self, other: "ByItem", pairs: int = 1) -> Difference:
        """Its lead and the test of it. `pairs` is how many pairs this one was picked from, after the fact."""
        leads = self.right - other.right
        p_value = min(1.0, sign_flip_test(leads - other.missing) * pairs)
        return Difference(float(leads.mean()), self.lead_interval(other), p_value)
