"""What a sweep shows: the one shape that the terminal, the exports and the report are drawn from.

Shares run from 0 to 1, and intervals are at 95%. Item texts, answers, groups and warnings may hold anything
that a user or a model wrote.
"""

from dataclasses import dataclass
from decimal import Decimal
from enum import StrEnum

from models.exchange import Usage
from producer.kinds.sweep.results.power import LEVEL
from producer.kinds.sweep.results.rules import Rules
from worker.kinds.sweep.samples import Sample

Interval = tuple[float, float]


class Grade(StrEnum):
    RIGHT = "right"
    WRONG = "wrong"
    INVALID = "invalid"  # No sample gave a valid answer.
    MISSING = "missing"  # A call or the grader failed, or the sample was never bought.


class Unit(StrEnum):
    USD = "usd"
    TOKENS = "tokens"
    CALLS = "calls"  # For samples, too many of which came without token counts.


class Confidence(StrEnum):
    HIGH = "high"
    MODERATE = "moderate"
    LOW = "low"


@dataclass(frozen=True, slots=True)
class TrialOutcome:
    """One arm on one repeat of one item."""

    verdict: Grade
    chosen: Sample | None
    tied: bool
    samples: list[Sample]  # Those that the arm read, in order.

    @property
    def answer(self) -> str | None:
        """The chosen sample's answer, as the model wrote it."""
        return (self.chosen.answer or self.chosen.vote) if self.chosen else None


@dataclass(frozen=True)
class Difference:
    """A difference in accuracy between two arms, paired by item."""

    difference: float
    interval: Interval
    p_value: float  # Of a test over items, multiplied by the number of pairs of arms.

    @property
    def clear(self) -> bool:
        return self.p_value < LEVEL and not self.interval[0] <= 0 <= self.interval[1]


@dataclass(frozen=True)
class ArmEstimate:
    """An arm on one item, from all the samples that can be used without bias."""

    accuracy: float | None  # Over the trials that are not missing; None if all are.
    bounds: Interval  # Accuracy if every missing trial were wrong, and if every one were right.
    interval: Interval  # Clustered by item, around `bounds`.
    cost: float
    cost_interval: Interval
    calls: float
    tokens: float
    lost_to_cap: float  # Of trials: not right, with a sample cut off.
    # The sum over its waves of each one's longest sample. None if the samples do not tell.
    wait_tokens: float | None
    wait_seconds: float | None


@dataclass(frozen=True)
class ArmResult:
    """An arm as it ran."""

    arm: str
    level: str  # The effort, or the thinking budget.
    samples: int
    accuracy: float | None  # Over the trials that are not missing; None if all are.
    bounds: Interval  # Accuracy if every missing trial were wrong, and if every one were right.
    interval: Interval  # Wilson's, over items, around `bounds`.
    # A rate is None if there is no trial, or no sample, to take it from.
    coverage: float | None  # Some sample that it read was right.
    missing: int  # Trials.
    tie_rate: float | None  # Of trials.
    truncation_rate: float | None  # Of samples.
    invalid_rate: float | None  # Of samples, the truncated ones among them.
    lost_to_cap: float | None  # Of trials: not right, with a sample cut off.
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

    @property
    def work(self) -> int:
        """The tokens that the server read or wrote for it. Those that its cache held took no work."""
        return self.tokens.input - self.tokens.hit + self.tokens.output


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
class AtK:
    """What k samples of one level give, averaged over every choice of them from each item's whole pool."""

    level: str
    k: int
    average: float  # avg@k: the share of samples that are right.
    average_interval: Interval
    passed: float  # pass@k: some sample is right.
    passed_interval: Interval
    majority: float  # maj@k: the vote of all k is right.
    majority_interval: Interval


@dataclass(frozen=True)
class RuleResult:
    """An arm under one choice of rules."""

    arm: str
    rules: Rules
    own: bool  # These are the sweep's own rules.
    estimate: ArmEstimate
    gain: float  # In accuracy, over the sweep's own rules.
    gain_interval: Interval


@dataclass(frozen=True)
class ArmStanding:
    """An arm among all those that it is compared with, on the items that they share."""

    label: str  # The arm's name, after whatever tells its sweep from the others.
    series: str  # What it shares with the arms that differ from it only in their number of samples.
    sweep: int  # An index into the sweeps that were compared.
    arm: ArmResult
    estimate: ArmEstimate
    pareto: bool
    behind_best: Difference | None  # None for the most accurate arm.
    capped: bool  # It lost so many trials to the output cap that it is not recommended.


@dataclass(frozen=True)
class Choice:
    """All that a user has to choose: a sweep's model and settings, an arm, and its rules."""

    standing: ArmStanding  # The arm under its sweep's own rules.
    rules: Rules
    own: bool  # These are those rules.
    estimate: ArmEstimate  # On the items that the ranking shares.

    @property
    def votes(self) -> bool:
        """Whether rules matter to it."""
        return self.standing.arm.samples > 1

    @property
    def label(self) -> str:
        """Its name in a table or a plot."""
        return self.standing.label + f" ({self.rules.name})" * self.votes

    @property
    def words(self) -> str:
        return self.standing.label + f" with `{self.rules.flags}`" * self.votes


@dataclass(frozen=True)
class HeldOut:
    """What picking gives on items that had no part in it, by cross-validation."""

    accuracy: float  # Missing trials count as wrong.
    interval: Interval
    cost: float
    same_pick: float  # The share of the folds that picked as all the items do.


@dataclass(frozen=True)
class Recommendation:
    sentences: list[str]
    pick: Choice | None = None  # None if no item was scored, or if the output cap may have decided.
    held_out: HeldOut | None = None  # None if there was nothing to choose between.
    confidence: Confidence | None = None
    chance: float | None = None  # That no other arm is more than a negligible gap ahead.
    disagreement: float | None = None  # Between the pick and its closest rival.
    detectable: float | None = None  # The smallest gap that would show, at that disagreement.


@dataclass(frozen=True)
class Ranking:
    """All the arms of the sweeps that share items. A sweep that shares none is alone in one."""

    title: str
    sweeps: dict[int, list[int]]  # By index, the places of the shared items in each.
    labels: dict[int, str]  # By index, what tells each sweep from the others.
    items: int
    unit: Unit
    standings: list[ArmStanding]  # Of the arms that have a scored trial.
    recommendation: Recommendation
    notes: list[str]

    @property
    def joint(self) -> bool:
        return len(self.sweeps) > 1
