"""Picks one whole choice of model, arm and rules, and says how sure that is."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from math import comb

import numpy as np
from numpy.random import default_rng

from producer.kinds.sweep.analysis.choices import Candidate, Choices
from producer.kinds.sweep.analysis.shared_items import Places
from producer.kinds.sweep.analysis.sweep_result import SweepResult
from producer.kinds.sweep.results import power
from producer.kinds.sweep.results.cut_replies import TOO_MANY, cause_and_cure
from producer.kinds.sweep.results.figures import accuracy, names, signed_span, spend_text, wait_words
from producer.kinds.sweep.results.findings import (
    ArmEstimate,
    ArmStanding,
    Choice,
    Confidence,
    Difference,
    HeldOut,
    Interval,
    Recommendation,
    Unit,
)
from producer.kinds.sweep.results.rules import Rules
from producer.kinds.sweep.scoring.bootstrap import RESAMPLES, resampled_means
from producer.kinds.sweep.scoring.by_item import ByItem
from producer.kinds.sweep.scoring.columns import NOISE
from producer.kinds.sweep.scoring.picking import NEGLIGIBLE, WORTH_SAVING
from producer.text.shares import percent, points

FAIR_CHANCE = 0.8  # From here on, confidence is moderate.
UNSEEN_ITEMS = 2  # Resamples get this many more, on which every arm tosses a coin, lest few items look sure.
_GAP = f"{NEGLIGIBLE * 100:.0f} points"


@dataclass(frozen=True)
class _Rival:
    """Another arm under its most accurate rules, or the pick's own arm under more accurate ones."""

    label: str
    by_item: ByItem
    cost: float
    capped: bool
    lead: Interval  # Over the pick.
    behind_best: Difference


def _right(found: ArmStanding | Choice) -> float:
    return found.estimate.bounds[0]


def _chance(pick: ByItem, rivals: Sequence[_Rival]) -> float:
    """The share of resamples in which no rival is more than a negligible gap ahead of the pick."""
    items = len(pick.right)
    # Missing trials count against the pick.
    table = np.column_stack([pick.right, *(each.by_item.right + each.by_item.missing for each in rivals)])
    tosses = default_rng(1).binomial(UNSEEN_ITEMS, 0.5, (RESAMPLES, 1 + len(rivals)))
    means = (resampled_means(table)[1:] * items + tosses) / (items + UNSEEN_ITEMS)
    return float((means.max(axis=1) - means[:, 0] <= NEGLIGIBLE + NOISE).mean())


@dataclass(frozen=True)
class _Wording:
    """Writes figures as the table of these standings does."""

    unit: Unit
    standings: Sequence[ArmStanding]

    def cost(self, cost: float) -> str:
        return spend_text(cost, self.unit, (standing.estimate.cost for standing in self.standings))

    def price(self, estimate: ArmEstimate) -> str:
        wait = wait_words(estimate, [standing.estimate for standing in self.standings])
        return f"{self.cost(estimate.cost)} an item" + f", with a wait of {wait}" * bool(wait)

    def choice(self, pick: Choice, best: Choice, opening: str) -> str:
        low, high = pick.estimate.interval
        score = (
            f"{accuracy(pick.estimate.bounds)} (95% interval {percent(low)} to {percent(high)}) "
            f"for {self.price(pick.estimate)}"
        )
        if len(self.standings) == 1:
            return f"{pick.words} scored {score}. It is the only arm."
        if _right(best) - _right(pick) < NOISE:
            return f"{opening} {pick.words}. It scored best, {score}. Nothing much cheaper is within {_GAP}."
        return (
            f"{opening} {pick.words}. It scored {score}. That is the cheapest within {_GAP} of the best: "
            f"{best.words}, at {accuracy(best.estimate.bounds)} for {self.cost(best.estimate.cost)}."
        )

    def own_rules(self, pick: Candidate, own: ByItem) -> Iterator[str]:
        """What the picked arm gives if its rules are left as the sweep had them."""
        if pick.rules == (rules := Rules.of(pick.sweep)):
            return
        estimate, change = pick.standing.estimate, own.lead_over(pick.by_item)
        score = "the same"
        if (own.right != pick.by_item.right).any():
            score = (
                f"{accuracy(estimate.bounds)}, a change of {points(change.difference, '+')} points "
                f"(95% interval {signed_span(change.interval)}),"
            )
        yield f"With the sweep's own `{rules.flags}`, it scored {score} for {self.price(estimate)}."

    def held_out(self, found: HeldOut | None) -> Iterator[str]:
        if found:
            yield (
                f"On items that had no part in the choice, choosing this way scored "
                f"{percent(found.accuracy)} for {self.cost(found.cost)} an item; {found.same_pick:.0%} of "
                "the folds of that cross-validation chose the same."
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


def _lost(standing: ArmStanding) -> float:
    return max(standing.estimate.lost_to_cap, standing.arm.lost_to_cap or 0)


def _cap_effect(results: Sequence[SweepResult], standings: Sequence[ArmStanding]) -> Iterator[str]:
    """Names the arms that the cap keeps out of the recommendation, and says how to bring them in."""
    if capped := [standing for standing in standings if standing.capped]:
        sweep = (worst := results[max(capped, key=_lost).sweep]).sweep
        cause, hint = cause_and_cure(sweep, worst.cut_by)
        hint = "Sample them with room for longer replies." if sweep.imported else hint
        yield (
            f"{cause}, rather than the model, may have held back {names([s.label for s in capped])}: "
            f"up to {percent(max(map(_lost, capped)))} of trials failed with a reply cut off. An arm that "
            f"lost over {TOO_MANY:.0%} that way is left out of the recommendation. {hint}"
        )


def _rivals(choices: Choices, arms: Sequence[tuple[ArmStanding, ByItem]], unit: Unit) -> list[_Rival]:
    """The most accurate first, and last the arms that the cap held back."""
    pick, best = choices.pick, choices.leaders[0]
    entries = [
        (each.standing, each.by_item, each.by_item.costs(unit, each.sweep.rates).mean(), each.rules)
        for each in choices.leaders
        if each is not pick
    ]
    entries += ((arm, found, arm.estimate.cost, pick.rules) for arm, found in arms if arm.capped)
    return [
        _Rival(
            standing.label + f" ({rules.name})" * (standing is pick.standing),
            *(found, cost, standing.capped, found.lead_interval(pick.by_item)),
            behind_best=best.by_item.lead_over(found, comb(len(arms), 2)),
        )
        for standing, found, cost, rules in entries
    ]


def _is_open(rival: _Rival, pick: Choice, is_best: bool) -> bool:
    """Whether it may yet prove the better buy: as good for less, or better."""
    low, high = rival.lead
    tested = is_best and rival.behind_best.p_value < power.LEVEL
    is_cheaper = rival.cost * (1 + WORTH_SAVING) < pick.estimate.cost
    return low <= 0 <= high and (high > NEGLIGIBLE or is_cheaper) and not tested


def recommend(
    results: Sequence[SweepResult], places: Places, arms: Sequence[tuple[ArmStanding, ByItem]], unit: Unit
) -> Recommendation:
    """Picks the cheapest choice within a negligible gap of the best, unless the cap may have decided."""
    if not (standings := [standing for standing, _ in arms]):
        return Recommendation(["No item has been scored, so there is nothing to recommend."])
    capped, sound = list(_cap_effect(results, standings)), [s for s in standings if not s.capped]
    if not sound:
        return Recommendation(["No arm is recommended.", *capped])
    choices, wording = Choices(results, places, sound, unit), _Wording(unit, standings)
    pick, best, picked = choices.pick.choice(unit), choices.leaders[0].choice(unit), choices.pick.by_item
    label = pick.standing.label
    if any(s.capped and _right(s) + _lost(s) > _right(pick) + NEGLIGIBLE + NOISE for s in standings):
        return Recommendation(
            [f"No arm is recommended, since one that was cut off may beat {label}.", *capped]
        )
    if not _right(best):
        nothing = "No arm got an item right. Read some replies, and check the prompt and the grader."
        guess = f"Until then the best guess is the cheapest arm, {label}, with low confidence."
        return Recommendation([nothing, guess, *capped], pick, confidence=Confidence.LOW)
    held_out, own = choices.held_out(), next(found for s, found in arms if s is pick.standing)
    checks = [*wording.own_rules(choices.pick, own), *wording.held_out(held_out)]
    if len(standings) == 1:
        return Recommendation([wording.choice(pick, best, ""), *checks, *capped], pick, held_out)

    rivals = _rivals(choices, arms, unit)
    unsettled = [rival for rival in rivals if _is_open(rival, pick, choices.pick is choices.leaders[0])]
    chance = _chance(picked, rivals)
    confidence = Confidence.MODERATE if chance >= FAIR_CHANCE else Confidence.LOW
    if not unsettled and all(rival.lead[1] <= NEGLIGIBLE for rival in rivals):
        confidence = Confidence.HIGH
    opening = "Use" if confidence is Confidence.HIGH else "Best guess:"
    if capped:
        opening = f"Leaving aside the arms that were cut off, {opening.lower()}"
    sentences = [wording.choice(pick, best, opening), *checks, _sureness(confidence, chance)]
    if worse := [rival.label for rival in rivals if rival.behind_best.clear and not rival.capped]:
        sentences.append(f"Clearly less accurate than {best.standing.label}: {names(worse)}.")
    if others := names([rival.label for rival in unsettled if not rival.capped]):
        sentences.append(f"The items are too few to tell {label} apart from {others}.")
    # Of the open rivals, the one that differs most takes the most items to settle.
    closest = max(
        unsettled or [max(rivals, key=lambda rival: rival.lead[1])],
        key=lambda rival: _disagreement(picked, rival.by_item)[1].square,
    )
    (observed, seen), items = _disagreement(picked, closest.by_item), len(picked.right)
    if confidence is not Confidence.HIGH:
        differ = f"on {percent(observed)} of items"
        if seen.step < 1:
            differ = f"by {points(observed)} points on the average item"
        sentences.append(
            f"{label} and {closest.label} differ {differ}. {power.in_words(items, len(arms), seen)}"
        )
        if not choices.pick.sweep.imported:
            sentences.append(
                f"If the suite has more items, `producer resume --n {2 * choices.pick.sweep.items}` adds "
                "them and buys only those."
            )
    detectable = power.detectable(items, len(arms), seen)
    return Recommendation([*sentences, *capped], pick, held_out, confidence, chance, observed, detectable)
