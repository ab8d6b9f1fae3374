"""How the vote stands after each sample, in many rows of samples at once."""

import numpy as np

from producer.kinds.sweep.scoring.columns import SPOILED, Columns, Ints, Pools

# An answer's rank is one number that only grows: its votes, then its shortest reply, then how early it came.
STEP_BITS, LENGTH_BITS = 8, 40  # An arm has at most 256 samples.
LAST_STEP, LONGEST = (1 << STEP_BITS) - 1, (1 << LENGTH_BITS) - 1


def _answer_numbers(columns: Columns, pools: Pools) -> tuple[Ints, int]:
    """A number for each sample's answer in its pool, or 0 if it has none; and how many numbers there are."""
    votes = columns.vote[pools.places]
    distinct, numbers = np.unique(pools.owners * len(columns.vote) + votes - SPOILED, return_inverse=True)
    found = np.zeros_like(columns.vote)
    found[pools.places] = np.where(votes == SPOILED, 0, numbers + 1)
    return found, len(distinct) + 1


class Race:
    """Tables with a row for each step, as `by_step` has. Its columns are the pools, once or more over."""

    def __init__(self, columns: Columns, pools: Pools, by_step: Ints) -> None:
        shape, rows = by_step.shape, by_step.shape[1]
        self.lead = np.empty(shape, np.int16)  # In votes.
        self.streak = np.empty(shape, np.int16)  # The latest valid votes that agree.
        self.answered = np.empty(shape, bool)
        self.loses_tie = np.empty(shape, bool)  # The runner-up came before the leader.
        # The step at which the leader first came, if a tie goes to the first answer, and if to the shortest.
        self.first, self.shortest = np.empty(shape, np.uint8), np.empty(shape, np.uint8)

        numbers, count = _answer_numbers(columns, pools)
        copy_starts = np.arange(rows) // len(pools.sizes) * count
        ranks, brevities = np.zeros((2, copy_starts[-1] + count), int)
        brevity_of = LONGEST - columns.length
        top, second, briefest, latest, streak = np.zeros((5, rows), int)
        for step, places in enumerate(by_step):
            answer = numbers[places]
            valid, slot = answer > 0, answer + copy_starts
            rank = (np.maximum(ranks[slot], LAST_STEP - step) + LAST_STEP + 1) * valid
            brevity = np.maximum(brevities[slot], brevity_of[places]) * valid
            ranks[slot], brevities[slot] = rank, brevity
            earliness = rank & LAST_STEP
            second = np.maximum(second, np.minimum(rank, top) * (earliness != top & LAST_STEP))
            top = np.maximum(top, rank)
            briefest = np.maximum(
                briefest, (rank - earliness) << LENGTH_BITS | brevity << STEP_BITS | earliness
            )
            streak = streak * (~valid | (answer == latest)) + valid
            latest = np.where(valid, answer, latest)
            self.lead[step], self.streak[step] = (top >> STEP_BITS) - (second >> STEP_BITS), streak
            self.answered[step], self.loses_tie[step] = top > 0, second & LAST_STEP > top & LAST_STEP
            self.first[step], self.shortest[step] = ~top & LAST_STEP, ~briefest & LAST_STEP
