"""pass@k and maj@k, averaged exactly over every choice of k samples from a pool."""

from collections import Counter
from functools import lru_cache

import numpy as np

from producer.kinds.sweep.scoring.columns import SPOILED, Columns, Floats, Pools
from worker.kinds.sweep.design import MAX_SAMPLES

SHORT = 4  # Terms. Most rivals have a vote or two, and are multiplied into all rows at once.
DIGITS = 12  # Rounds off the error of floating point, so that a certain outcome is exactly 0 or 1.


def pass_at(k: int, columns: Columns, pools: Pools) -> Floats:
    """pass@k for each pool of at least k, by the unbiased estimator of Chen et al. 2021."""
    wrong, drawn = pools.sizes - pools.totals(columns.right), np.arange(k)[:, None]
    return np.asarray(1 - (np.maximum(wrong - drawn, 0) / (pools.sizes - drawn)).prod(axis=0))


@lru_cache(maxsize=4096)
def _ways(count: int, most: int, size: int) -> Floats:
    """The ways to draw 0 to `most` of `count` samples, as a polynomial.

    In a pool of great `size` each draw is scaled down, which cancels out and keeps the numbers finite.
    """
    drawn = np.arange(most)
    steps = np.maximum(count - drawn, 0) / (drawn + 1) * min(1, MAX_SAMPLES / size)
    return np.append(1.0, steps.cumprod())


def _times(polynomials: Floats, factor: Floats) -> Floats:
    """Each row times `factor`, without the terms that are too high for a row."""
    width = polynomials.shape[1]
    if len(factor) <= SHORT:
        product = polynomials * factor[0]
        for power in range(1, min(len(factor), width)):
            product[:, power:] += polynomials[:, :-power] * factor[power]
        return np.asarray(product)
    return np.array([np.convolve(row, factor)[:width] for row in polynomials])


@lru_cache(maxsize=4096)
def _wins(mine: int, rivals: tuple[int, ...], size: int, most: int) -> Floats:
    """For k from 0 to `most`: the chance that an answer with `mine` samples wins the vote of k.

    In the first row a tie is lost, and in the second it is shared.
    """
    own, strongest = _ways(mine, most, size), max(rivals, default=0)
    unbeatable = np.where(np.arange(most + 1) > strongest, own, 0)
    wins = np.tile(np.convolve(unbeatable, _ways(size - mine, most, size))[: most + 1], (2, 1))
    for votes in range(1, min(mine, strongest, most) + 1):
        threats = [rival for rival in rivals if rival >= votes]
        # Row r counts the draws from the other samples in which none is ahead and r rivals draw level.
        others = np.zeros((len(threats) + 1, most + 1 - votes))
        others[0] = _ways(size - mine - sum(threats), most, size)[:-votes]
        for rival in threats:
            theirs, before = _ways(rival, most, size), others
            others = _times(before, theirs[:votes])
            others[1:, votes:] += before[:-1, :-votes] * theirs[votes]
        wins[0, votes:] += own[votes] * others[0]
        wins[1, votes:] += own[votes] * (1 / np.arange(1, len(others) + 1) @ others)
    every = _ways(size, most, size)
    return np.asarray(np.divide(wins, every, out=np.zeros_like(wins), where=every > 0))


def majority(columns: Columns, pools: Pools, most: int) -> Floats:
    """For each pool, maj@k for k from 0 to `most`: if a tie counts as wrong, and if it is shared."""
    table = np.zeros((len(pools.sizes), 2, most + 1))
    votes, verdicts = columns.vote[pools.places].tolist(), columns.right[pools.places].tolist()
    for row, (start, size) in enumerate(zip(pools.starts.tolist(), pools.sizes.tolist(), strict=True)):
        own = votes[start : start + size]
        right = [vote for vote, right in zip(own, verdicts[start : start + size], strict=True) if right]
        if len(right) == size and len({*right}) == 1:  # Most pools of a large sweep, so worth a short cut.
            table[row, :, 1:] = 1
            continue
        counts = Counter(own)
        del counts[SPOILED]
        # A grader may part samples of one vote. The first read gives the verdict, and any is as likely first.
        for vote in {*right}:
            rivals = tuple(sorted(count for other, count in counts.items() if other != vote))
            table[row] += right.count(vote) / counts[vote] * _wins(counts[vote], rivals, size, most)
    return table.round(DIGITS)
