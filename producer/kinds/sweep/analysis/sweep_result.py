"""The analysis of one sweep and of a whole run: their findings, with the samples that they rest on."""

from dataclasses import dataclass, field
from decimal import Decimal
from typing import TYPE_CHECKING

from producer.kinds.sweep.results.findings import (
    ArmEstimate,
    ArmResult,
    AtK,
    CurvePoint,
    EqualSpend,
    Ranking,
    RuleResult,
    Unit,
)
from producer.kinds.sweep.results.rules import Rules
from worker.kinds.sweep.design import Sweep

if TYPE_CHECKING:  # They bring in numpy and the planner, which `status` does without.
    from producer.kinds.sweep.results.outcomes import ItemRows
    from producer.kinds.sweep.scoring.by_item import ByItem
    from producer.kinds.sweep.scoring.estimator import Estimator


@dataclass(frozen=True)
class SweepResult:
    sweep: Sweep
    number: int  # Its place in its run.
    title: str
    unit: Unit  # Tokens for a free model.
    items: "ItemRows"  # The finished prefix of the seeded order; `sweep.items` were asked for.
    warnings: list[str]
    notes: list[str]  # How to read the figures: the tariff, and the limits of the suite.
    # The rest is empty until an item has finished.
    estimator: "Estimator | None" = field(default=None, compare=False)
    arms: list[ArmResult] = field(default_factory=list)
    by_item: dict[str, "ByItem"] = field(default_factory=dict, compare=False)  # By arm, from whole pools.
    estimates: dict[str, ArmEstimate] = field(default_factory=dict)  # By arm.
    at_k: list[AtK] = field(default_factory=list)
    by_rules: dict[str, dict[Rules, "ByItem"]] = field(default_factory=dict, compare=False)  # Own first.
    rules: list[RuleResult] = field(default_factory=list)
    equal_spend: list[EqualSpend] = field(default_factory=list)
    curves: list[CurvePoint] = field(default_factory=list)  # Only when no stop rule cut the pools short.
    # A group's items, and its accuracy by arm.
    groups: dict[str, tuple[int, dict[str, float | None]]] = field(default_factory=dict)
    # By level, events per 1,000 reasoning tokens. A heuristic.
    anatomy: dict[str, dict[str, float]] = field(default_factory=dict)
    served_models: list[str] = field(default_factory=list)
    sent: dict[str, dict[str, float]] = field(default_factory=dict)  # By level, the sampling settings.


@dataclass(frozen=True)
class Analysis:
    run: str
    simulated: bool
    spent: Decimal  # What the run really paid.
    sweeps: list[SweepResult]
    comparisons: list[Ranking]
