"""The rule that picks one of many choices, and what it gives on items that had no part in the pick."""

import numpy as np
from numpy.random import default_rng

from producer.kinds.sweep.results.findings import HeldOut
from producer.kinds.sweep.scoring.by_item import mean_of
from producer.kinds.sweep.scoring.columns import NOISE, Floats, Ints

NEGLIGIBLE = 0.03  # A gap in accuracy that is not worth paying to close.
WORTH_SAVING = 0.05  # Of choices whose costs are closer than this, the most accurate is taken.
FOLDS = 10
MAX_ROUNDS, ITEMS_DEALT = 20, 20_000  # Few items are dealt into folds many times, since the deal matters.


def picks(accuracy: Floats, cost: Floats) -> Ints:
    """For each row, the cheapest choice within a negligible gap of the best. Of equals, the first."""
    close = accuracy >= accuracy.max(axis=-1, keepdims=True) - NEGLIGIBLE - NOISE
    for figure, slack in ((cost, 1 + WORTH_SAVING), (2 - accuracy, 1 + NOISE), (cost, 1 + NOISE)):
        close &= figure <= slack * np.where(close, figure, np.inf).min(axis=-1, keepdims=True)
    return np.asarray(close.argmax(axis=-1))


def held_out(right: Floats, cost: Floats, expense: Floats, pick: int) -> HeldOut:
    """Picks without each fold in turn, and scores that pick on the fold. Tables have a row for each item.

    `expense` is what picking goes by, and `cost` what is reported.
    """
    items, draw = len(right), default_rng(0)
    folds, rounds = min(FOLDS, items), max(1, min(MAX_ROUNDS, ITEMS_DEALT // items))
    fold_of = draw.permuted(np.tile(np.arange(items) % folds, (rounds, 1)), axis=1)
    others = fold_of[:, None, :] != np.arange(folds)[:, None]
    weights = others / others.sum(axis=-1, keepdims=True)
    picked = picks(weights @ right, weights @ expense)
    at = np.arange(items), np.take_along_axis(picked, fold_of, axis=1)
    return HeldOut(*mean_of(right[at].mean(axis=0)), float(cost[at].mean()), float((picked == pick).mean()))
