"""Sorts a file's samples by sweep, item and pool. Replies wait in a scratch file, since they may be long."""

import json
from collections import Counter
from dataclasses import dataclass, field
from typing import IO

from models.frozen import Json
from producer.inputs.records import FileRow
from producer.kinds.sweep.data_sets.agreement import same_question
from producer.kinds.sweep.importing.drawn import AskedItem, Drawn
from producer.kinds.sweep.options.choices import MAX_ITEMS, MAX_SWEEPS
from worker.kinds.sweep.design import Item

MAX_SAMPLES = 1_000_000  # Scoring holds them all, without their replies.
MAX_POOLS = 64  # Of one sweep.

ItemKey = tuple[str, str]  # An `AskedItem.key`.


@dataclass
class Samples:
    """The samples of one sweep."""

    asked: dict[ItemKey, AskedItem] = field(default_factory=dict)
    pools: dict[str, None] = field(default_factory=dict)
    repeats: int = 1
    # By item, repeat and pool: each sample's `order`, and where it stands in the scratch file.
    places: dict[tuple[ItemKey, int, str], list[tuple[int, int]]] = field(default_factory=dict)

    def smallest(self, pool: str) -> int:
        return min(len(places) for (_, _, name), places in self.places.items() if name == pool)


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
        if self.count == MAX_SAMPLES:
            raise row.fault(f"an import takes at most {MAX_SAMPLES:,} samples. Split the file.")
        places.append((drawn.order, self._size))
        self.count, self.scored = self.count + 1, self.scored + ("score" in drawn.sample)
        self.blank += not drawn.reply
        self._size += self._scratch.write(json.dumps([drawn.reply, drawn.sample]).encode() + b"\n")

    def drop(self, orders: set[int]) -> None:
        """Leaves out the samples of each `order`."""
        for samples in self.sweeps.values() if orders else ():
            for places in samples.places.values():
                places[:] = (place for place in places if place[0] not in orders)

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
            )
            for key, asked in samples.asked.items()
        ]

    def pool(self, samples: Samples, item: ItemKey, repeat: int, name: str) -> list[tuple[str, Json]]:
        """Each sample's reply and fields, in order."""
        found = []
        for _, start in sorted(samples.places.get((item, repeat, name), ())):
            self._scratch.seek(start)
            reply, sample = json.loads(self._scratch.readline())
            found.append((reply, sample))
        return found
