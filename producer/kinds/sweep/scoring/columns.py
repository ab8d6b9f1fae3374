"""A sweep's samples as arrays, and the groups of them that arms read."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.random import default_rng
from numpy.typing import NDArray

from models.exchange import CHARACTERS_PER_TOKEN, Finish, Usage
from models.frozen import Json
from producer.kinds.sweep.results.outcomes import ItemRows

Ints = NDArray[np.int64]
Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]

NOISE = 1e-9  # A smaller difference is the error of floating point.
SPOILED = -1  # In place of a vote's number.
ABSENT = -1  # The place of a sample that was never drawn. Every column ends with an entry for it.
VERDICT_AGREEMENT = 0.98  # Two graders differ on a few answers.
_NEVER_DRAWN = {"failure": "never drawn", "calls": 0, "finish": None}


def ranges(starts: Ints, sizes: Ints) -> Ints:
    """`range(start, start + size)` for each pair, end to end."""
    return np.asarray(np.repeat(starts - (sizes.cumsum() - sizes), sizes) + np.arange(sizes.sum()))


@dataclass(frozen=True)
class Pools:
    """Groups of samples, end to end: the first `sizes[0]` of `places` are the first group, and so on."""

    places: Ints
    sizes: Ints

    @cached_property
    def starts(self) -> Ints:
        return np.asarray(self.sizes.cumsum() - self.sizes)

    @cached_property
    def owners(self) -> Ints:
        """The group of each of `places`."""
        return np.repeat(np.arange(len(self.sizes)), self.sizes)

    def totals(self, column: Ints | Flags | Floats) -> Floats:
        return np.bincount(self.owners, column[self.places], len(self.sizes)).astype(float)

    def first(self, count: int | Ints) -> "Pools":
        sizes = np.minimum(self.sizes, count)
        return Pools(self.places[ranges(self.starts, sizes)], sizes)

    def only(self, kept: Flags) -> "Pools":
        return Pools(self.places[kept[self.owners]], self.sizes[kept])

    def shuffled(self, times: int, width: int) -> Ints:
        """As `grid`, with all the groups that many times over, each in a random order of its own."""
        lots = default_rng(0).random(times * len(self.places))
        if not np.ptp(self.sizes):  # The usual case, in which short rows are sorted and nothing is padded.
            steps = lots.reshape(times, len(self.sizes), -1).argsort()[:, :, :width]
            return np.asarray(self.places[steps + self.starts[:, None]].reshape(-1, steps.shape[-1]))
        copies = Pools(np.tile(self.places, times), np.tile(self.sizes, times))
        return Pools(copies.places[np.argsort(copies.owners + lots)], copies.sizes).grid(width)

    def grid(self, width: int) -> Ints:
        """A row for each group. One that is too short for `width` goes on with `ABSENT`."""
        steps = np.arange(min(width, self.sizes.max(initial=0) + 1))
        at = np.where(steps < self.sizes[:, None], self.starts[:, None] + steps, -1)
        return np.asarray(np.append(self.places, ABSENT)[at])

    @staticmethod
    def by_item(parts: Sequence["Pools"], repeats: int) -> "Pools":
        """One group for each item, from groups for each trial."""
        items = np.concatenate([part.owners // repeats for part in parts])
        places = np.concatenate([part.places for part in parts])[np.argsort(items, kind="stable")]
        return Pools(places, np.bincount(items, minlength=len(parts[0].sizes) // repeats))


class Columns:
    """An array for each field of the samples, read from JSON: a million `Sample`s would take gigabytes."""

    def __init__(self, rows: ItemRows) -> None:
        self.stored: list[Json] = []
        self.pools: dict[str, Pools] = {}  # By name, with a group for each trial.
        self._rows = rows
        for name in dict.fromkeys(map(rows.sweep.pool, rows.sweep.arms)):
            groups = [trial["pools"].get(name, ()) for trial in rows.trials]
            start = len(self.stored)
            self.stored += (sample for group in groups for sample in group)
            self.pools[name] = Pools(np.arange(start, len(self.stored)), np.array([*map(len, groups)], int))
        self.stored.append(_NEVER_DRAWN)

        self._numbers: dict[str | None, int] = {None: SPOILED}
        votes = (sample.get("vote") for sample in self.stored)
        self.vote: Ints = np.array([self._numbers.setdefault(vote, len(self._numbers)) for vote in votes])
        self.right, self.failed, self.ungraded = map(self.flags, ("right", "failure", "ungraded"))
        self.cut: Flags = np.array([sample.get("finish") == Finish.LENGTH for sample in self.stored])
        self.calls = self.counts("calls", 1)
        self.score: Floats = np.array([sample.get("score") for sample in self.stored], float)  # NaN if none.
        usages = [sample.get("usage") or {} for sample in self.stored]
        self.counted: Flags = np.array([sample.get("usage") is not None for sample in self.stored])
        self.tokens: dict[str, Ints] = {kind: np.zeros(len(usages), int) for kind in Usage.model_fields}
        for kind in self.tokens.keys() & set[str]().union(*usages):
            self.tokens[kind] = np.array([usage.get(kind, 0) for usage in usages])
        self.input = self.tokens["hit"] + self.tokens["miss"] + self.tokens["cache_write"]
        self.output = self.tokens["output"]
        self.used = self.input, self.tokens["hit"], self.output, self.calls  # In the order of `ByItem`.

    def flags(self, field: str) -> Flags:
        return np.array([sample.get(field) for sample in self.stored], bool)

    def counts(self, field: str, default: int = 0) -> Ints:
        return np.array([sample.get(field, default) for sample in self.stored], int)

    def tally(self, field: str, places: Ints) -> Counter[str]:
        """How often each value of a field occurs in these samples, in order of appearance."""
        return Counter(filter(None, (self.stored[at].get(field) for at in places.tolist())))

    @cached_property
    def seconds(self) -> Floats:
        return np.array([sample.get("seconds", 0) for sample in self.stored], float)

    @cached_property
    def durations(self) -> list[Floats | None]:
        """How long each sample took, in output tokens and in seconds. None for what no sample tells."""
        return [column if column.any() else None for column in (self.output.astype(float), self.seconds)]

    @cached_property
    def length(self) -> Ints:
        """`Sample.length`, in characters so as to be whole."""
        return np.where(self.counted, self.output * CHARACTERS_PER_TOKEN, self.counts("characters"))

    @cached_property
    def unscored(self) -> Flags:
        return np.asarray(np.isnan(self.score) & (self.vote != SPOILED))

    @cached_property
    def score_is_verdict(self) -> bool:
        """Whether imported scores are 1 for the right answers and 0 for the wrong ones, and nothing else."""
        sweep, known = self._rows.sweep, ~np.isnan(self.score) & (self.vote != SPOILED)
        scores = self.score[known]
        if not sweep.imported or sweep.scorer or {*np.unique(scores)} != {0, 1}:
            return False
        return bool((scores == self.right[known]).mean() >= VERDICT_AGREEMENT)

    @cached_property
    def accepted(self) -> Flags:
        """Whether a sample passes Countdown's checker."""
        targets = np.array([self._numbers.get(item.reference, 0) for item in self._rows.items])
        trials = np.concatenate([pools.owners for pools in self.pools.values()])
        return np.append(self.vote[:-1] == targets[trials // self._rows.sweep.repeats], False)
