"""Tests a sweep's advice on items that it has not seen, by replaying imported samples.

    producer import aime.jsonl --arms x1,x2,x8 --name aime
    python benchmarks/held_out.py aime

The items are dealt at random into a sweep and a held-out rest. Reliability is taken from one draw of samples
for each of the sweep's items, as a bought sweep has, and compared with the held-out answers of its degree.
"""

import argparse
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import combinations, pairwise, product
from statistics import fmean

import numpy as np

from producer.context import Context
from producer.kinds.sweep.analysis.pipeline import analyse
from producer.kinds.sweep.analysis.ranking import ranking_of
from producer.kinds.sweep.analysis.sweep_result import SweepResult
from producer.kinds.sweep.results.degrees import DEGREES
from producer.kinds.sweep.results.rules import Rules
from producer.kinds.sweep.scoring.by_item import ByItem
from producer.kinds.sweep.scoring.columns import Ints
from producer.kinds.sweep.scoring.estimator import Estimator
from producer.kinds.sweep.scoring.reliability import by_degree, reliability
from producer.runs.opening import open_run
from worker.kinds.sweep.design import StopRule, Ties

RULES = Rules(StopRule.LEAD, Ties.SHORTEST)
BANDS = (0, 0.5, 0.7, 0.9, 0.97, 1.01)

Deal = tuple[Ints, Ints]  # The sweep's items, and the rest.


def _stated(result: SweepResult, deals: Sequence[Deal]) -> Iterator[tuple[float, ...]]:
    """For each deal and degree: the figure or NaN, the accuracy of any answer, and the held-out shares."""
    arm = next(arm for arm in result.sweep.arms if arm.samples == 8)
    bought = result.sweep.model_copy(update={"imported": False, "stop": RULES.stop})
    once = by_degree(Estimator(replace(result.items, sweep=bought)), arm, RULES)
    every = by_degree(Estimator(result.items), arm, RULES)
    for seen, unseen in deals:
        figures, (answered, right) = reliability(once[:, :, seen]), once[:, :, seen].sum(axis=(0, 2))
        for degree, shares in zip(DEGREES, every[:, :, unseen].mean(axis=2), strict=True):
            yield figures[degree].right if degree in figures else np.nan, right / answered, *shares


def calibration(results: Sequence[SweepResult], deals: Sequence[Deal]) -> None:
    rows = np.array([row for result in results for row in _stated(result, deals)])
    stated, overall, answers, right = rows.T
    print(f"| Stated for x8 with {RULES.flags} | Share of answers | Mean stated | Right |\n|---|--:|--:|--:|")
    bands = {
        f"{low:.0%} to {min(high, 1):.0%}": (low <= stated) & (stated < high) for low, high in pairwise(BANDS)
    }
    told, degrees = ~np.isnan(stated), np.resize(DEGREES, len(stated))
    for name, rows in (
        bands | {name: told & (degrees == name) for name in DEGREES} | {"none": ~told}
    ).items():
        if count := answers[rows].sum():
            shares = count / answers.sum(), stated[rows] @ answers[rows] / count, right[rows].sum() / count
            print(f"| {name} |", " | ".join("" if np.isnan(each) else f"{each:.1%}" for each in shares), "|")
    for name, guess in (("the figure", stated), ("the arm's accuracy", overall)):
        errors = right * (1 - guess) ** 2 + (answers - right) * guess**2
        print(f"Brier score of {name}: {errors[told].sum() / answers[told].sum():.4f}")


def cross_validation(results: Sequence[SweepResult], deals: Sequence[Deal]) -> None:
    found = []
    for seen, unseen in deals:
        advice = ranking_of(results, dict.fromkeys(range(len(results)), seen.tolist())).recommendation
        if (pick := advice.pick) and advice.held_out:
            rest = results[pick.standing.sweep].by_rules[pick.standing.arm.arm][pick.rules].right[unseen]
            found.append((pick.estimate.bounds[0], advice.held_out.accuracy, rest.mean()))
    own, validated, real = np.mean(found, axis=0)
    print(
        f"The pick scored {own:.1%}, cross-validated {validated:.1%}, and on the held-out items {real:.1%}."
    )


def coverage(results: Sequence[SweepResult], items: int, draws: int) -> None:
    """How often a gap's interval, on items drawn with replacement, holds the gap on all the items."""
    drawn = np.random.default_rng(0).integers(len(results[0].items), size=(draws, items))
    arms = [{arm.samples: result.by_item[arm.name] for arm in result.sweep.arms} for result in results]

    def holds(ahead: ByItem, behind: ByItem, some: Ints) -> bool:
        low, high = ahead.only(some).lead_interval(behind.only(some))
        return bool(low <= (ahead.right - behind.right).mean() <= high)

    for name, pairs in {
        "x8 and x1 of one model": [(each[8], each[1]) for each in arms],
        "x1 of two models": [(one[1], other[1]) for one, other in combinations(arms, 2)],
    }.items():
        share = fmean(holds(*pair, some) for pair, some in product(pairs, drawn))
        print(f"Intervals between {name} held the gap in {share:.1%} of draws of {items} items.")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("run", help="an import of several models on the same items, with the arms x1 and x8")
    parser.add_argument("--items", type=int, help="in the sweep; by default half")
    parser.add_argument("--deals", type=int, default=200)
    given = parser.parse_args()
    results = analyse(open_run(Context.load(), given.run)).sweeps
    if len({tuple(item.id for item in result.items.items) for result in results}) > 1:
        parser.error("the models must have the same items, in the same order")
    total, draw = len(results[0].items), np.random.default_rng(0)
    items = given.items or total // 2
    deals = [
        (order[:items], order[items:]) for order in (draw.permutation(total) for _ in range(given.deals))
    ]
    calibration(results, deals)
    cross_validation(results, deals)
    coverage(results, 60, given.deals)


if __name__ == "__main__":
    main()
