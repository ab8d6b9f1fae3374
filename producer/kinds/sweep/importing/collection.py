"""Sorts a file's samples by sweep, item and pool. Replies wait in a scratch file, since they may be long."""

import pickle
from collections import Counter
from dataclasses import dataclass, field
from itertools import chain, repeat
from typing import IO, NamedTuple

from models.frozen import Json
from producer.inputs.records import FileRow
from producer.kinds.sweep.data_sets.agreement import same_question
from producer.kinds.sweep.importing.drawn import AskedItem, Drawn, Grades
from producer.kinds.sweep.options.choices import MAX_ITEMS, MAX_SWEEPS
from worker.kinds.sweep.design import Item

MAX_SAMPLES = 1_000_000  # Scoring holds them all, without their replies.
MAX_POOLS = 64  # Of one sweep.

ItemKey = tuple[str, str]  # An `AskedItem.key`.


class _Held(NamedTuple):
    """The samples of one row, while they wait in the scratch file."""

    order: int
    start: int
    size: int
    samples: int
    grades: list[Grades]


@dataclass
class Samples:
    """The samples of one sweep."""

    asked: dict[ItemKey, AskedItem] = field(default_factory=dict)
    pools: dict[str, None] = field(default_factory=dict)
    repeats: int = 1
    places: dict[tuple[ItemKey, int, str], list[_Held]] = field(
        default_factory=dict
    )  # By item, repeat, pool.

    def smallest(self, pool: str) -> int:
        return min(sum(each.samples for each in held) for at, held in self.places.items() if at[2] == pool)


class Collection:
    def __init__(self, scratch: IO[bytes]) -> None:
        self.sweeps: dict[str, Samples] = {}
        self.count = self.scored = self.blank = 0
        self._scratch, self._size = scratch, 0
        self._known: dict[AskedItem, AskedItem] = {}  # So that sweeps share one copy of each question.
        self._numbers: dict[ItemKey, int] = {}  # For items that have no id.

    def _admit(self, row: FileRow, drawn: Drawn, samples: Samples) -> None:
        """Checks the first sample of a pool."""
        samples.pools[drawn.pool] = None
        samples.repeats = max(samples.repeats, drawn.repeat + 1)
        for what, count, most in (
            ("models", len(self.sweeps), MAX_SWEEPS),
            ("items", len(samples.asked), MAX_ITEMS),
            ("efforts of one model", len(samples.pools), MAX_POOLS),
        ):
            if count > most:
                raise row.fault(
                    f"an import takes at most {most:,} {what}. Check --columns, or split the file."
                )

    def add(self, row: FileRow, drawn: Drawn) -> None:
        asked = drawn.asked
        if (samples := self.sweeps.get(drawn.sweep)) is None:
            samples = self.sweeps[drawn.sweep] = Samples()
        if (first := samples.asked.get(key := asked.key)) is None:
            first = samples.asked[key] = self._known.setdefault(asked, asked)
            self._numbers.setdefault(key, len(self._numbers) + 1)
        if (first.keys, first.choices) != (asked.keys, asked.choices) and asked.choices:
            raise row.fault(
                f"{key[1][:60]!r} has other choices here than earlier. Import each log by itself."
            )
        if first.keys != asked.keys:
            raise row.fault(
                f"{key[1][:60]!r} has the answer key {asked.keys[0][:60]!r} here, and {first.keys[0][:60]!r} "
                "earlier. `answer` is the key, and `id` and `group` tell items apart: check --columns."
            )
        if first.question != asked.question and not same_question(first.question, asked.question):
            raise row.fault(
                f"{key[1][:60]!r} has another question here than earlier. Tell items apart with --columns "
                "group=NAME, or prompts with setting=NAME; or leave the questions out with ignore=NAME."
            )
        if (places := samples.places.get(place := (key, drawn.repeat, drawn.pool))) is None:
            places = samples.places[place] = []
            self._admit(row, drawn, samples)
        if (count := len(drawn.replies)) + self.count > MAX_SAMPLES:
            raise row.fault(f"an import takes at most {MAX_SAMPLES:,} samples. Split the file.")
        size = self._scratch.write(pickle.dumps((drawn.replies, drawn.samples)))
        places.append(_Held(drawn.order, self._size, size, count, drawn.grades))
        self.count, self._size = self.count + count, self._size + size
        for reply, sample in zip(drawn.replies, drawn.samples, strict=True):
            self.scored += "score" in sample
            self.blank += not reply and sample.keys().isdisjoint(("failure", "finish"))

    def drop(self, orders: set[int]) -> None:
        """Leaves out the samples of each `order`."""
        for samples in self.sweeps.values() if orders else ():
            for places in samples.places.values():
                places[:] = (held for held in places if held.order not in orders)

    def items(self, samples: Samples) -> list[Item]:
        """A sweep's items. An id that several groups use is led by its group."""
        uses = Counter(asked.id for asked in samples.asked.values())
        return [
            Item(
                id=(asked.id if uses[asked.id] == 1 else "/".join(key))
                if asked.id
                else str(self._numbers[key]),
                prompt=asked.question,
                reference=asked.keys[0],
                also=asked.keys[1:],
                group=asked.group,
                choices=asked.choices,
            )
            for key, asked in samples.asked.items()
        ]

    def pool(self, samples: Samples, item: ItemKey, trial: int, name: str) -> list[tuple[str, Json, Grades]]:
        """Each sample's reply, its fields and the grades that came with it, in order."""
        found: list[tuple[str, Json, Grades]] = []
        for held in sorted(samples.places.get((item, trial, name), ())):
            self._scratch.seek(held.start)
            replies, fields = pickle.loads(self._scratch.read(held.size))
            found += zip(replies, fields, chain(held.grades, repeat({})), strict=False)
        return found
