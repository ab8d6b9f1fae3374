"""What each arm would have scored and cost under the rules that the sweep did not use."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from itertools import product

import numpy as np

from producer.kinds.sweep.results.findings import RuleResult, Unit
from producer.kinds.sweep.results.rules import Rules
from producer.kinds.sweep.scoring.by_item import ByItem
from producer.kinds.sweep.scoring.columns import Floats
from producer.kinds.sweep.scoring.estimator import Estimator
from worker.kinds.sweep.design import Answers, Arm, Select, StopRule, Sweep, Ties
from worker.kinds.sweep.voting import Rule

# A rule is left out if more trials than this would need samples that were never drawn.
MAX_UNKNOWN = 0.05


def _candidates(estimator: Estimator) -> list[Rules]:
    """The other rules to try. `random` ties are no other than `first` on average."""
    checkable = estimator.sweep.grader.answers is Answers.COUNTDOWN
    stops = [stop for stop in StopRule if checkable or stop is not StopRule.VERIFY]
    found = [Rules(*pair) for pair in product(stops, (Ties.WRONG, Ties.FIRST, Ties.SHORTEST))]
    if not np.isnan(estimator.columns.score).all() and not estimator.columns.score_is_verdict:
        found.append(Rules(StopRule.NONE, estimator.sweep.ties, Select.SCORE))
    return [rules for rules in found if rules != estimator.rules]


def _plainest(arm: Arm, rules: Rules) -> Rules:
    """The same rules, with no stop rule if that never stops this arm early."""
    reads_all = Rule(rules.stop, rules.ties).needs([], arm.samples) == arm.samples
    return replace(rules, stop=StopRule.NONE) if reads_all else rules


def _answer_alike(arm: Arm, *pair: Rules) -> bool:
    """Whether two rules are certain to give the same answers. `decided` stops only when that is so."""
    plain = (_plainest(arm, rules) for rules in pair)
    return len({replace(r, stop=StopRule.NONE) if r.stop is StopRule.DECIDED else r for r in plain}) == 1


def by_rules(estimator: Estimator, pooled: dict[str, ByItem]) -> dict[str, dict[Rules, ByItem]]:
    """Each arm under its sweep's rules, and then under each other that can be replayed."""
    arrays: dict[bytes, Floats] = {}  # Many rules cost or score alike, so equal figures are held once.

    @cache
    def replayed(arm: Arm, rules: Rules) -> ByItem:
        fields = (values.tobytes() for values in vars(estimator.pooled(arm, rules)).values())
        return ByItem(*(arrays.setdefault(values, np.frombuffer(values)) for values in fields))

    found = {arm: {estimator.rules: own} for arm, own in pooled.items()}
    for arm, rules in product(
        (arm for arm in estimator.sweep.arms if arm.samples > 1), _candidates(estimator)
    ):
        other = replayed(arm, _plainest(arm, rules))
        if (
            other.accuracy is not None
            and other.missing.mean() - pooled[arm.name].missing.mean() <= MAX_UNKNOWN
        ):
            found[arm.name][rules] = other
    return found


def rule_results(sweep: Sweep, arms: dict[str, dict[Rules, ByItem]], unit: Unit) -> Iterator[RuleResult]:
    own = Rules.of(sweep)
    for arm in (arm for arm in sweep.arms if arm.samples > 1):
        usual = arms[arm.name][own]
        for rules, found in arms[arm.name].items():
            if found.accuracy is not None:
                gain = float((found.right - usual.right).mean())
                is_certain = _answer_alike(arm, rules, own) and not gain
                interval = (0, 0) if is_certain else found.lead_interval(usual)
                yield RuleResult(
                    arm.name, rules, rules == own, found.estimate(unit, sweep.rates), gain, interval
                )
