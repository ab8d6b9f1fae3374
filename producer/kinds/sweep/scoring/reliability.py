"""How often an arm was right at each degree of agreement."""

from collections.abc import Iterator

import numpy as np

from producer.kinds.intervals import wilson
from producer.kinds.sweep.results.degrees import DEGREES, LEAST_ITEMS, Degree, Reliability, degree_number
from producer.kinds.sweep.results.rules import Rules
from producer.kinds.sweep.scoring.columns import ABSENT, NOISE, Flags, Floats
from producer.kinds.sweep.scoring.estimator import Estimator
from producer.kinds.sweep.scoring.replay import Played, Replay
from worker.kinds.sweep.design import Arm


def by_degree(estimator: Estimator, arm: Arm, rules: Rules) -> Floats:
    """By degree and item: how often the arm answers at that degree, and how often it does so rightly."""
    columns = estimator.columns

    def measure(replay: Replay, played: Played) -> Iterator[Flags]:
        alike = columns.vote[replay.order] == columns.vote[played.chosen, None]
        degrees = degree_number((alike & replay.was_read(played)).sum(axis=1), played.read)
        for number in range(len(DEGREES)):
            yield (answered := (degrees == number) & (played.chosen != ABSENT) & ~played.missing)
            yield answered & columns.right[played.chosen]

    return np.reshape(estimator.replayed(arm, rules, measure), (len(DEGREES), 2, -1))


def reliability(shares: Floats) -> dict[Degree, Reliability]:
    """The degrees of `by_degree` that enough items reach.

    Replays of one item are no new evidence, so the count is Kish's effective number of items, each weighed
    by how often it ends at that degree. Half a right and half a wrong answer are added, after Jeffreys, since
    a few items that were all right make no certainty.
    """
    found = {}
    for degree, (answered, right) in zip(DEGREES, shares, strict=True):
        items = int(answered.sum() ** 2 / (answered @ answered) + NOISE) if answered.any() else 0
        if items >= LEAST_ITEMS:
            count = items * float(right.sum() / answered.sum())
            found[degree] = Reliability(
                right=(count + 0.5) / (items + 1), interval=wilson(count, items), items=items
            )
    return found
