"""What a sweep shows: the one shape that the terminal, the exports and the report are drawn from.

Shares run from 0 to 1, and intervals are at 95%. Item texts, answers, groups and warnings may hold anything
that a user or a model wrote.
"""

from dataclasses import dataclass
from decimal import Decimal
from enum import StrEnum

from models.exchange import Usage
from producer.kinds.sweep.power import LEVEL
from worker.kinds.sweep.design import Item, Sweep
from worker.kinds.sweep.samples import Sample

Interval = tuple[float, float]


class Comparison(StrEnum):
    RIGHT = "right"
    WRONG = "wrong"
    INVALID = "invalid"  # Every ballot was spoiled.
    MISSING = "missing"  # A call or the grader failed, or the sample was never bought.


class Unit(StrEnum):
    USD = "usd"
    TOKENS = "tokens"


@dataclass(frozen=True, slots=True)
class TrialOutcome:
    """One arm on one repeat of one item."""

    verdict: Comparison
    answer: str | None  # The chosen one, as the model wrote it.
    tied: bool
    samples: list[Sample]  # Those that the arm read, in order.


@dataclass(frozen=True)
class ItemRow:
    item: Item
    cap: int
    outcomes: dict[str, list[TrialOutcome]]  # By arm, one for each repeat.


@dataclass(frozen=True)
class Difference:
    """A difference in accuracy, from a bootstrap that resamples items for both sides together."""

    difference: float
    interval: Interval
    p_value: float  # A sign test over items, multiplied by the number of pairs of arms.

    @property
    def clear(self) -> bool:
        return self.p_value < LEVEL and not self.interval[0] <= 0 <= self.interval[1]


@dataclass(frozen=True)
class ArmResult:
    arm: str
    level: str  # The effort, or the thinking budget.
    samples: int
    accuracy: float | None  # Over the trials that are not missing; None if all are.
    bounds: Interval  # Accuracy if every missing trial were wrong, and if every one were right.
    interval: Interval  # Wilson's, over items, around `bounds`.
    coverage: float  # Some sample that it read was right.
    missing: int  # Trials.
    tie_rate: float  # Of trials.
    truncation_rate: float  # Of samples.
    invalid_rate: float  # Of samples, the truncated ones among them.
    lost_to_cap: float  # Of trials: not right, with a sample cut off.
    thought_anyway: int  # Samples that thought at effort off.
    calls: int
    tokens: Usage
    seconds: float
    usd: Decimal  # At the sweep's one tariff, with no cache hits.
    usd_per_point: Decimal | None
    cost: float  # For one trial, in the sweep's `unit`.
    cost_interval: Interval
    pareto: bool
    pareto_share: float  # Of the resamples, those in which it is on the front.
    behind_best: Difference | None  # None for the best arm itself.


@dataclass(frozen=True)
class EqualSpend:
    """What each level scores when one trial may cost `spend`, by mixing two of its arms at random."""

    unit: Unit
    spend: float
    accuracy: dict[str, float]  # By level, best first. A level whose cheapest arm costs more is left out.
    underspent: list[str]  # Levels whose best arm costs less.
    lead: Interval  # Of the first level over the second.


@dataclass(frozen=True)
class CurvePoint:
    level: str
    k: int
    vote: float
    passed: float  # pass@k


@dataclass(frozen=True)
class SweepResult:
    sweep: Sweep
    title: str
    unit: Unit  # Tokens for a free model.
    items: list[ItemRow]  # The finished prefix of the seeded order; `sweep.items` were asked for.
    arms: list[ArmResult]  # Empty until an item has finished.
    equal_spend: list[EqualSpend]
    curves: list[CurvePoint]  # Only when no stop rule cut the pools short.
    groups: dict[str, tuple[int, dict[str, float | None]]]  # A group's items, and its accuracy by arm.
    anatomy: dict[str, dict[str, float]]  # By level, events per 1,000 reasoning tokens. A heuristic.
    served_models: list[str]
    warnings: list[str]
    recommendation: list[str]  # Sentences.
    notes: list[str]  # How to read the figures: the tariff, and the limits of the suite.


@dataclass(frozen=True)
class Analysis:
    run: str
    simulated: bool
    spent: Decimal  # What the run really paid.
    sweeps: list[SweepResult]
