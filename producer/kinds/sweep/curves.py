"""vote@k and pass@k, averaged over every choice of k samples from a pool that no stop rule cut short."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache
from math import comb
from statistics import fmean

from producer.kinds.sweep.findings import CurvePoint
from worker.kinds.sweep.design import Ties
from worker.kinds.sweep.samples import Sample

EVERY_K_UP_TO = 8  # Larger pools are read at powers of two.


def pass_at(k: int, pool: Sequence[Sample]) -> float:
    """The unbiased estimator of Chen et al. 2021."""
    return 1 - comb(sum(not sample.right for sample in pool), k) / comb(len(pool), k)


@cache
def _wins(k: int, mine: int, rivals: tuple[int, ...], spoiled: int, share_ties: bool) -> float:
    """In how many choices of k samples an answer with `mine` samples wins the vote."""
    wins = 0.0
    for votes in range(1, min(mine, k) + 1):
        # The ways to draw from the others with none ahead, by how many are drawn and how many draw level.
        ways = Counter({(drawn, 0): comb(spoiled, drawn) for drawn in range(min(spoiled, k - votes) + 1)})
        for rival in rivals:
            before, ways = ways, Counter()
            for (drawn, level), count in before.items():
                for more in range(min(rival, votes if share_ties else votes - 1, k - votes - drawn) + 1):
                    ways[drawn + more, level + (more == votes)] += count * comb(rival, more)
        complete = (count / (level + 1) for (drawn, level), count in ways.items() if drawn == k - votes)
        wins += comb(mine, votes) * sum(complete)
    return wins


def vote_at(k: int, pool: Sequence[Sample], ties: Ties) -> float:
    """Exact. Over all orders of the samples, `first` wins a tie as often as `random` does."""
    counts = Counter(sample.vote for sample in pool)
    spoiled = counts.pop(None, 0)
    wins = 0.0
    # A grader may part samples of one vote. The first read gives the verdict, and any is as likely first.
    for vote, right in Counter(sample.vote for sample in pool if sample.right).items():
        rivals = tuple(sorted(count for other, count in counts.items() if other != vote))
        wins += right / counts[vote] * _wins(k, counts[vote], rivals, spoiled, ties is not Ties.WRONG)
    return wins / comb(len(pool), k)


def curve(level: str, pools: Sequence[Sequence[Sample]], ties: Ties) -> Iterator[CurvePoint]:
    """`pools` are of one size, one for each trial."""
    size = len(pools[0]) if pools else 0
    for k in range(1, size + 1):
        if size > 1 and (size <= EVERY_K_UP_TO or k.bit_count() == 1 or k == size):
            vote = fmean(vote_at(k, pool, ties) for pool in pools)
            yield CurvePoint(level, k, vote, fmean(pass_at(k, pool) for pool in pools))
