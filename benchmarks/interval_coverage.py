"""How often a sweep's intervals hold the truth, and its advice is right, on made-up models.

    python benchmarks/interval_coverage.py

Each item has its own chance of a right sample, drawn from a U-shaped distribution as on real suites, and its
wrong samples fall on three answers. The effort `high` stands for another model: it is a little better, and on
a fifth of the items has a chance of its own. Samples are bought by the `streak` rule, as a real sweep buys
them. Each sweep draws its items from a population of 40,000 trials, whose figures are the truth.
"""

import argparse
from decimal import Decimal
from functools import cache
from statistics import fmean

import numpy as np

from models.billing.pricing import Rates
from models.frozen import Json
from producer.kinds.sweep.analysis.pipeline import sweep_result
from producer.kinds.sweep.analysis.ranking import ranking_of
from producer.kinds.sweep.analysis.sweep_result import SweepResult
from producer.kinds.sweep.results.findings import Confidence
from producer.kinds.sweep.results.outcomes import ItemRows
from producer.kinds.sweep.scoring.by_item import mean_of
from producer.kinds.sweep.scoring.columns import Ints
from producer.kinds.sweep.scoring.picking import NEGLIGIBLE
from worker.kinds.sweep.design import Answers, Arm, DataSource, Grader, Guard, Item, StopRule, Sweep, Ties
from worker.kinds.sweep.voting import Rule

RULE = Rule(StopRule.STREAK, Ties.FIRST)
ARMS = {"low": (1, 8), "high": (1,)}  # The sizes of each effort's arms.
TOKENS = {"low": 100, "high": 1000}
SKILL = 0.8  # The power to which `high` raises an item's chance.
OWN_ITEMS = 0.2
TRIALS = 40_000
WRONG = (0.6, 0.3, 0.1)  # How wrong samples are shared among answers.

Ease = tuple[float, float]  # The beta distribution of an item's chance.
USUAL, EASY, HARD = (0.7, 0.5), (2.0, 0.1), (0.1, 2.0)
# Items, repeats and ease.
ROWS = [(n, 1, USUAL) for n in (12, 30, 60, 100, 500)] + [(60, 8, USUAL), (60, 1, EASY), (60, 1, HARD)]


def _votes(draw: np.random.Generator, items: int, repeats: int, ease: Ease) -> dict[str, list[list[str]]]:
    """By effort, the votes that each trial would give. `0` is right."""
    shared, own = draw.beta(*ease, (2, items))
    chances, votes = (
        {"low": shared, "high": np.where(draw.random(items) < OWN_ITEMS, own, shared) ** SKILL},
        {},
    )
    for effort, sizes in ARMS.items():
        shape = items * repeats, max(sizes)
        is_right = draw.random(shape) < np.repeat(chances[effort], repeats)[:, None]
        votes[effort] = np.where(is_right, "0", draw.choice(["1", "2", "3"], shape, p=WRONG)).tolist()
    return votes


@cache
def _pool(effort: str, votes: tuple[str, ...]) -> list[Json]:
    bought = votes[: RULE.needs(votes, len(votes))]
    return [{"vote": vote, "right": vote == "0", "usage": {"output": TOKENS[effort]}} for vote in bought]


def made_up(draw: np.random.Generator, items: int, repeats: int, ease: Ease = USUAL) -> ItemRows:
    sweep = Sweep(
        model="made-up",
        suite="made-up",
        seed=0,
        source=DataSource(key="", data_sha256="", prompt_sha256=""),
        items=items,
        repeats=repeats,
        arms=tuple(Arm(effort=effort, samples=size) for effort, sizes in ARMS.items() for size in sizes),
        stop=RULE.stop,
        ties=RULE.ties,
        guard=Guard(cap=2000, floor=2000, ceiling=2000),
        grader=Grader(answers=Answers.EXACT),
        rates=Rates(miss=Decimal(1), output=Decimal(1)),
    )
    votes = _votes(draw, items, repeats, ease)
    trials = [
        {"cap": 2000, "pools": {effort: _pool(effort, tuple(votes[effort][at])) for effort in ARMS}}
        for at in range(items * repeats)
    ]
    return ItemRows(sweep, [Item(id=str(at), prompt="", reference="0") for at in range(items)], trials)


@cache
def population(repeats: int, ease: Ease) -> SweepResult:
    return sweep_result(made_up(np.random.default_rng(0), TRIALS // repeats, repeats, ease), 0, "", [])


def interval_figures(whole: SweepResult, items: Ints) -> dict[str, float]:
    """Whether the intervals of a sweep on these items hold the truth."""
    true = {arm: estimate.bounds[0] for arm, estimate in whole.estimates.items()}
    arms, found = {arm: each.only(items) for arm, each in whole.by_item.items()}, dict[str, float]()
    for arm, each in arms.items():
        low, high = mean_of(each.right)[1]
        found[f"{arm} covered"] = low <= true[arm] <= high
    for arm in ("highx1", "lowx8"):
        low, high = arms[arm].lead_interval(arms["lowx1"])
        found[f"{arm} - lowx1 covered"] = low <= true[arm] - true["lowx1"] <= high
    return found | {"its width": high - low}


def advice_figures(whole: SweepResult, items: Ints) -> dict[str, float]:
    """Whether its advice is confident and wrong, and how far its two scores of the pick are too high."""
    advice = ranking_of([whole], {0: items.tolist()}).recommendation
    if not (advice.pick and advice.held_out):
        return {}
    true = float(whole.by_rules[advice.pick.standing.arm.arm][advice.pick.rules].right.mean())
    is_beaten = max(estimate.bounds[0] for estimate in whole.estimates.values()) - true > NEGLIGIBLE
    return {
        "confident and wrong": advice.confidence is Confidence.HIGH and is_beaten,
        "bias of the pick's score": advice.pick.estimate.bounds[0] - true,
        "bias held out": advice.held_out.accuracy - true,
    }


def simulate(sweeps: int, items: int, whole: SweepResult) -> dict[str, float]:
    """Each figure's mean. Advice takes longer, so it is judged on a fifth of the sweeps."""
    drawn = np.random.default_rng(items).integers(len(whole.items), size=(sweeps, items))
    found = [interval_figures(whole, each) for each in drawn]
    found += (advice_figures(whole, each) for each in drawn[: sweeps // 5])
    names = dict.fromkeys(name for figures in found for name in figures)
    return {name: fmean(figures[name] for figures in found if name in figures) for name in names}


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--sweeps", type=int, default=2000, help="for each row")
    sweeps = parser.parse_args().sweeps
    for number, (items, repeats, ease) in enumerate(ROWS):
        whole = population(repeats, ease)
        figures = {"lowx1": whole.estimates["lowx1"].bounds[0]} | simulate(sweeps, items, whole)
        if not number:
            print("| items | repeats |", " | ".join(figures), "|\n|" + " --: |" * (len(figures) + 2))
        cells = (f"{100 * value:.1f}" for value in figures.values())
        print(f"| {items} | {repeats} |", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main()
