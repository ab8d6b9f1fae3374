"""Picks the arm and the rule to use, and says how sure that is. Every figure is one that a table shows."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.random import default_rng

from producer.kinds.sweep.analysis.sweep_result import SweepResult
from producer.kinds.sweep.results import power
from producer.kinds.sweep.results.cut_replies import TOO_MANY, cause_and_cure
from producer.kinds.sweep.results.figures import accuracy, names, signed_span, spend_text
from producer.kinds.sweep.results.findings import (
    ArmStanding,
    Confidence,
    Interval,
    Recommendation,
    RuleResult,
    Unit,
)
from producer.kinds.sweep.scoring.bootstrap import RESAMPLES, resampled_means
from producer.kinds.sweep.scoring.by_item import NOISE, ByItem
from producer.text.shares import percent, points
from worker.kinds.sweep.voting import STREAK

NEGLIGIBLE = 0.03  # A gap between arms that is not worth paying to close.
NEGLIGIBLE_FOR_RULES = 0.01  # Rules read the same samples, so their gaps are smaller and better known.
WORTH_SAVING = 0.05  # Of an arm's cost. For less, the sweep's own rule stays.
FAIR_CHANCE = 0.8  # From here on, confidence is moderate.
UNSEEN_ITEMS = 2  # Resamples get this many more, on which every arm tosses a coin, lest few items look sure.
_GAP = f"{NEGLIGIBLE * 100:.0f} points"


def _right(standing: ArmStanding) -> float:
    return standing.estimate.bounds[0]


def _chance(by_item: Sequence[ByItem], pick: int) -> float:
    """The share of resamples in which no arm is more than a negligible gap ahead of the pick."""
    items = len(by_item[0].right)
    # Missing trials count against the pick.
    table = np.column_stack([arm.right + arm.missing * (at != pick) for at, arm in enumerate(by_item)])
    tosses = default_rng(1).binomial(UNSEEN_ITEMS, 0.5, (RESAMPLES, len(by_item)))
    means = (resampled_means(table)[1:] * items + tosses) / (items + UNSEEN_ITEMS)
    return float((means.max(axis=1) - means[:, pick] <= NEGLIGIBLE + NOISE).mean())


def _choice(pick: ArmStanding, best: ArmStanding, opening: str, unit: Unit, costs: Sequence[float]) -> str:
    low, high = pick.estimate.interval
    score = (
        f"{accuracy(pick.estimate.bounds)} (95% interval {percent(low)} to {percent(high)}) "
        f"for {spend_text(pick.estimate.cost, unit, costs)} an item"
    )
    if len(costs) == 1:
        return f"{pick.label} scored {score}. It is the only arm."
    if pick is best:
        return f"{opening} {pick.label}. It scored best, {score}, and no cheaper arm came within {_GAP}."
    return (
        f"{opening} {pick.label}. It scored {score}, the cheapest within {_GAP} of the best: "
        f"{best.label}, with {accuracy(best.estimate.bounds)} "
        f"for {spend_text(best.estimate.cost, unit, costs)}."
    )


def _sureness(confidence: Confidence, chance: float) -> str:
    if confidence is Confidence.HIGH:
        return f"Confidence is high: at 95%, no other arm is more than {_GAP} better."
    about = f"about {chance:.0%}" if 0.01 <= chance <= 0.95 else "over 95%" if chance > 0.5 else "under 1%"
    return f"Confidence is {confidence}: the chance that no other arm is more than {_GAP} better is {about}."


def _disagreement(pick: ByItem, rival: ByItem) -> tuple[float, power.Disagreement]:
    """How much two arms differ: as seen, and for the power, as if one more item differed."""
    gaps = np.abs(pick.right - rival.right)
    squares = float(gaps @ gaps) + 1
    seen = power.Disagreement(squares / (len(gaps) + 1), squares / (float(gaps.sum()) + 1))
    return float(gaps.mean()), seen


def _best_rule(rules: Sequence[RuleResult]) -> RuleResult:
    own = next(rule for rule in rules if rule.own)
    top = max(rule.gain for rule in rules)
    good = [rule for rule in rules if rule.gain >= top - NEGLIGIBLE_FOR_RULES - NOISE]
    cheapest = min(
        good, key=lambda rule: (round(rule.estimate.cost / (own.estimate.cost or 1), 9), -rule.gain)
    )
    saves = cheapest.estimate.cost < (1 - WORTH_SAVING) * own.estimate.cost
    return cheapest if saves or own not in good else own


def _rule_advice(voter: ArmStanding, is_pick: bool, rules: Sequence[RuleResult], rule: RuleResult) -> str:
    own = next(rule for rule in rules if rule.own)
    opening = f"For {voter.label}," if is_pick else f"If you do use {voter.label},"
    if rule is own:
        return f"{opening} keep `{own.flags}`: no rule that could be replayed is notably better or cheaper."
    change = rule.estimate.cost / own.estimate.cost - 1 if own.estimate.cost else 0
    cost = (
        "the same" if abs(change) < 0.0005 else f"{percent(abs(change))} {'more' if change > 0 else 'less'}"
    )
    return (
        f"{opening} the best guess at a rule is `{rule.flags}`: it would have cost {cost}, and changed "
        f"accuracy by {points(rule.gain, '+')} points (95% interval {signed_span(rule.gain_interval)})."
    )


def _rule(
    results: Sequence[SweepResult], standings: Sequence[ArmStanding], pick: ArmStanding
) -> tuple[ArmStanding | None, RuleResult | None, list[str]]:
    """Advises the first arm for which the rule matters: the pick, or else the most accurate one."""
    advised = []
    for voter in (pick, *sorted(standings, key=lambda standing: (-_right(standing), standing.estimate.cost))):
        rules = [
            rule
            for rule in results[voter.sweep].rules
            if rule.arm == voter.arm.arm and rule.estimate.lost_to_cap <= TOO_MANY + NOISE
        ]
        if len(rules) > 1 and any(rule.own for rule in rules):
            advised.append((voter, rules, _best_rule(rules)))
    if not advised:
        return None, None, []
    voter, rules, rule = min(advised, key=lambda each: each[2].own and each[0].arm.samples <= STREAK)
    return voter, rule, [_rule_advice(voter, voter is pick, rules, rule)]


def _lost(standing: ArmStanding) -> float:
    return max(standing.estimate.lost_to_cap, standing.arm.lost_to_cap or 0)


def _cap_effect(results: Sequence[SweepResult], standings: Sequence[ArmStanding]) -> Iterator[str]:
    """Names the arms that the cap keeps out of the recommendation, and says how to bring them in."""
    if capped := [standing for standing in standings if standing.capped]:
        sweep = (worst := results[max(capped, key=_lost).sweep]).sweep
        cause, hint = cause_and_cure(sweep, worst.cut_by, max([sweep.guard.cap, *sweep.raised_caps.values()]))
        hint = "Sample them with room for longer replies." if sweep.imported else hint
        yield (
            f"{cause}, rather than the model, may have held back {names([s.label for s in capped])}: "
            f"up to {percent(max(map(_lost, capped)))} of trials failed with a reply cut off. An arm that "
            f"lost over {TOO_MANY:.0%} that way is left out of the recommendation. {hint}"
        )


def _open_rivals(
    standings: Sequence[ArmStanding], leads: dict[int, Interval], pick: ArmStanding
) -> list[int]:
    """The arms that may yet prove the better buy: as good for less, or better. The most accurate first."""
    found = []
    for at, (low, high) in leads.items():
        rival = standings[at]
        tested = not pick.behind_best and rival.behind_best and rival.behind_best.p_value < power.LEVEL
        tempting = high > NEGLIGIBLE or rival.estimate.cost < pick.estimate.cost
        if low <= 0 <= high and tempting and not tested:
            found.append(at)
    return sorted(found, key=lambda at: -_right(standings[at]))


def recommend(
    results: Sequence[SweepResult], standings: Sequence[ArmStanding], by_item: Sequence[ByItem], unit: Unit
) -> Recommendation:
    """Picks the cheapest arm within a negligible gap of the best, unless the output cap may have decided."""
    if not standings:
        return Recommendation(["No item has been scored, so there is nothing to recommend."])
    capped, sound = list(_cap_effect(results, standings)), [s for s in standings if not s.capped]
    if not sound:
        return Recommendation(["No arm is recommended.", *capped])
    best = max(sound, key=lambda s: (round(_right(s), 9), -s.estimate.cost))
    close = [
        at
        for at, s in enumerate(standings)
        if not s.capped and _right(best) - _right(s) <= NEGLIGIBLE + NOISE
    ]

    def expense(at: int) -> tuple[float, float, float]:
        """Beside a priced model, all the arms of a free one cost $0. The server's work tells them apart."""
        cost = standings[at].estimate.cost
        return cost, 0 if cost else float(by_item[at].work.mean()), -_right(standings[at])

    picked = min(close, key=expense)
    pick, items = standings[picked], len(by_item[0].right)
    if any(s.capped and _right(s) + _lost(s) > _right(pick) + NEGLIGIBLE + NOISE for s in standings):
        return Recommendation(
            [f"No arm is recommended, since one that was cut off may beat {pick.label}.", *capped]
        )
    if not _right(best):
        nothing = "No arm got an item right. Read some replies, and check the prompt and the grader."
        guess = f"Until then the best guess is the cheapest arm, {pick.label}, with low confidence."
        return Recommendation([nothing, guess, *capped], pick, Confidence.LOW)
    costs = [standing.estimate.cost for standing in standings]
    voter, rule, rule_advice = _rule(results, sound, pick)
    if len(standings) == 1:
        return Recommendation(
            [_choice(pick, best, "", unit, costs), *rule_advice, *capped], pick, voter=voter, rule=rule
        )

    leads = {at: other.lead_interval(by_item[picked]) for at, other in enumerate(by_item) if at != picked}
    chance, rivals = _chance(by_item, picked), _open_rivals(standings, leads, pick)
    confidence = Confidence.MODERATE if chance >= FAIR_CHANCE else Confidence.LOW
    if not rivals and all(high <= NEGLIGIBLE for _, high in leads.values()):
        confidence = Confidence.HIGH
    opening = "Use" if confidence is Confidence.HIGH else "Best guess:"
    if capped:
        opening = f"Leaving aside the arms that were cut off, {opening.lower()}"
    sentences = [_choice(pick, best, opening, unit, costs), _sureness(confidence, chance), *rule_advice]
    worse = [
        s.label
        for s in sorted(sound, key=_right, reverse=True)
        if s is not pick and s.behind_best and s.behind_best.clear and not best.behind_best
    ]
    if worse:
        sentences.append(f"Clearly less accurate than {best.label}: {names(worse)}.")
    # Of the open rivals, the one that differs most takes the most items to settle.
    closest = max(
        rivals or [max(leads, key=lambda at: leads[at][1])],
        key=lambda at: _disagreement(by_item[picked], by_item[at])[1].square,
    )
    observed, seen = _disagreement(by_item[picked], by_item[closest])
    if others := names([standings[at].label for at in rivals if not standings[at].capped]):
        sentences.append(f"The items are too few to tell {pick.label} apart from {others}.")
    if confidence is not Confidence.HIGH:
        differ = f"on {percent(observed)} of items"
        if seen.step < 1:
            differ = f"by {points(observed)} points on the average item"
        outlook = power.in_words(items, len(standings), seen)
        sentences.append(f"{pick.label} and {standings[closest].label} differ {differ}. {outlook}")
        if not results[pick.sweep].sweep.imported:
            sentences.append(
                "If the suite has more items, `producer resume --n` adds them and buys only those."
            )
    detectable = power.detectable(items, len(standings), seen)
    return Recommendation([*sentences, *capped], pick, confidence, chance, voter, rule, observed, detectable)
