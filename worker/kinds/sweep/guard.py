"""The budget guard: how the output cap moves from one block of items to the next."""

from collections.abc import Iterable
from statistics import fmean

from models.exchange import Finish
from worker.kinds.sweep.design import Guard
from worker.kinds.sweep.samples import Sample

TOO_MANY_CUT = 0.2  # Above this share of cut replies, the cap is what is being measured.


def next_cap(guard: Guard, cap: int, samples: Iterable[Sample]) -> int:
    """The next block's cap, for every arm alike. `samples` are all that the last block bought."""
    replies = [sample for sample in samples if not sample.failure]
    if sum(sample.finish is Finish.LENGTH for sample in replies) > TOO_MANY_CUT * len(replies):
        return min(cap * 2, guard.ceiling)
    lengths = [sample.usage.output for sample in replies if sample.usage and sample.finish is Finish.STOP]
    if lengths and len(lengths) == len(replies) and fmean(lengths) < cap / 2:
        return max(cap // 2, guard.floor)
    return cap
