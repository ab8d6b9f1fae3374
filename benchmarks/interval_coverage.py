"""How often a sweep's intervals hold the truth, and its advice is right, on made-up models.

    python benchmarks/interval_coverage.py --sweeps 400

Each item has its own chance of a right sample, drawn from a U-shaped distribution as on real suites, and its
wrong samples fall on three answers. Samples are bought by the `streak` rule, as a real sweep buys them. The
truth is each arm's accuracy on 200,000 items.
"""

import argparse
from collections import Counter
from dataclasses import dataclass
from decimal import Decimal
from functools import cache

import numpy as np

from models.billing.pricing import Rates
from models.frozen import Json
from producer.kinds.sweep.analysis.pipeline import sweep_result
from producer.kinds.sweep.analysis.ranking import rankings
from producer.kinds.sweep.analysis.recommendation import NEGLIGIBLE
from producer.kinds.sweep.results.findings import Confidence
from producer.kinds.sweep.results.outcomes import ItemRows
from worker.kinds.sweep.design import Answers, Arm, DataSource, Grader, Guard, Item, StopRule, Sweep, Ties
from worker.kinds.sweep.voting import Rule, leaders

RULE = Rule(StopRule.STREAK, Ties.FIRST)
ARMS = {"low": (1, 8), "high": (1,)}  # The sizes of each effort's arms.
TOKENS = {"low": 100, "high": 1000}
SKILL = {"low": 1.0, "high": 0.8}  # The power to which an item's chance is raised.
WRONG = (0.6, 0.3, 0.1)  # How wrong samples are shared among answers.


def _votes(draw: np.random.Generator, items: int, repeats: int) -> dict[str, list[list[str]]]:
    """By effort, the votes that each trial would give. `0` is right."""
    ease, votes = np.repeat(draw.beta(0.7, 0.5, items), repeats)[:, None], {}
    for effort, sizes in ARMS.items():
        shape = items * repeats, max(sizes)
        wrong = draw.choice(["1", "2", "3"], shape, p=WRONG)
        votes[effort] = np.where(draw.random(shape) < ease ** SKILL[effort], "0", wrong).tolist()
    return votes


@cache
def _bought(votes: tuple[str, ...]) -> tuple[str, ...]:
    return votes[: RULE.needs(votes, len(votes))]


@cache
def truth(items: int = 200_000) -> dict[str, float]:
    votes = _votes(np.random.default_rng(0), items, 1)
    return {
        f"{effort}x{size}": sum(n for read, n in pools.items() if leaders(_bought(read))[0] == "0") / items
        for effort, sizes in ARMS.items()
        for size in sizes
        for pools in [Counter(tuple(pool[:size]) for pool in votes[effort])]
    }


def made_up(draw: np.random.Generator, items: int, repeats: int) -> ItemRows:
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

    def pool(effort: str, votes: list[str]) -> list[Json]:
        usage = {"output": TOKENS[effort]}
        return [{"vote": vote, "right": vote == "0", "usage": usage} for vote in _bought(tuple(votes))]

    votes = _votes(draw, items, repeats)
    trials = [
        {"cap": 2000, "pools": {effort: pool(effort, votes[effort][at]) for effort in ARMS}}
        for at in range(items * repeats)
    ]
    return ItemRows(sweep, [Item(id=str(at), prompt="", reference="0") for at in range(items)], trials)


@dataclass(frozen=True)
class Tally:
    """Shares of all the sweeps, but for the two widths."""

    arms_covered: float  # Of the arm whose interval did worst.
    gaps_covered: float  # Of the intervals for the gap to the best arm.
    bias: float  # Of the pooled estimate of lowx1, which a stop rule could tilt.
    width: float  # Of that estimate's interval.
    width_as_drawn: float
    sure: float  # The advice had high confidence.
    sure_and_wrong: float  # It had, and another arm is more than a negligible gap better.


def simulate(sweeps: int, items: int, repeats: int, true: dict[str, float]) -> Tally:
    draw, sums = np.random.default_rng([items, repeats]), Counter[str]()
    for _ in range(sweeps):
        result = sweep_result(made_up(draw, items, repeats), 0, "", [])
        (ranking,) = rankings([result])
        best = next(standing.label for standing in ranking.standings if not standing.behind_best)
        for standing in ranking.standings:
            low, high = standing.estimate.interval
            sums[standing.label] += low <= true[standing.label] <= high
            if gap := standing.behind_best:
                sums["gaps"] += gap.interval[0] <= true[best] - true[standing.label] <= gap.interval[1]
        pooled, drawn, advice = result.estimates["lowx1"], result.arms[0], ranking.recommendation
        sums["bias"] += pooled.bounds[0] - true["lowx1"]
        sums["width"] += pooled.interval[1] - pooled.interval[0]
        sums["drawn"] += drawn.interval[1] - drawn.interval[0]
        if advice.pick and advice.confidence is Confidence.HIGH:
            sums["sure"] += 1
            sums["wrong"] += max(true.values()) - true[advice.pick.label] > NEGLIGIBLE
    shares = min(sums[arm] for arm in true), sums["gaps"] / (len(true) - 1)
    rest = (sums[name] for name in ("bias", "width", "drawn", "sure", "wrong"))
    return Tally(*(total / sweeps for total in (*shares, *rest)))


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--sweeps", type=int, default=400, help="for each row")
    sweeps = parser.parse_args().sweeps
    print("True accuracy:", ", ".join(f"{arm} {share:.1%}" for arm, share in truth().items()))
    print(
        "| Items | Repeats | Arms covered | Gaps covered | Bias | Width | As drawn | Sure | Sure and wrong |"
    )
    print("|" + " --: |" * 9)
    for items, repeats in ((12, 1), (30, 1), (30, 8), (100, 1), (100, 4), (500, 1)):
        cells = (f"{100 * value:.1f}" for value in vars(simulate(sweeps, items, repeats, truth())).values())
        print("|", " | ".join([str(items), str(repeats), *cells]), "|", flush=True)


if __name__ == "__main__":
    main()
