"""What each arm would have scored and cost under the rules that the sweep did not use."""

from collections.abc import Iterator
from itertools import product

import numpy as np

from producer.kinds.sweep.results.findings import RuleResult, Unit
from producer.kinds.sweep.results.rules import Rules
from producer.kinds.sweep.scoring.by_item import ByItem
from producer.kinds.sweep.scoring.estimator import Estimator
from worker.kinds.sweep.design import Answers, Select, StopRule, Ties

# A rule is left out if more trials than this would need samples that were never drawn.
MAX_UNKNOWN = 0.05


def _candidates(estimator: Estimator) -> list[Rules]:
    """The rules to try, the sweep's own first. `random` ties are no other than `first` on average."""
    checkable = estimator.sweep.grader.answers is Answers.COUNTDOWN
    stops = [stop for stop in StopRule if checkable or stop is not StopRule.VERIFY]
    found = [
        estimator.rules,
        *(Rules(*pair) for pair in product(stops, (Ties.WRONG, Ties.FIRST, Ties.SHORTEST))),
    ]
    if not np.isnan(estimator.columns.score).all() and not estimator.columns.score_is_verdict:
        found.append(Rules(StopRule.NONE, estimator.sweep.ties, Select.SCORE))
    return list(dict.fromkeys(found))


def other_rules(estimator: Estimator, pooled: dict[str, ByItem], unit: Unit) -> Iterator[RuleResult]:
    sweep, candidates = estimator.sweep, _candidates(estimator)
    for arm, rules in product((arm for arm in sweep.arms if arm.samples > 1), candidates):
        own, is_own = pooled[arm.name], rules == estimator.rules
        found = own if is_own else estimator.pooled(arm, rules)
        if found.accuracy is not None and found.missing.mean() - own.missing.mean() <= MAX_UNKNOWN:
            yield RuleResult(
                arm.name,
                **vars(rules),
                own=is_own,
                estimate=found.estimate(unit, sweep.rates),
                gain=float((found.right - own.right).mean()),
                gain_interval=(0, 0) if is_own else found.lead_interval(own),
            )
