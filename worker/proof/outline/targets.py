"""What each reference points at."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Sequence
from operator import attrgetter

from worker.proof.outline.marks import Block, Kind, Marks, Pointer

MAX_RANGE = 100  # Statements in "Lemmas 2-5". A longer range counts as its two ends.

_START = attrgetter("start")


def innermost(blocks: Sequence[Block], positions: Iterable[int]) -> dict[int, Block]:
    """By each position that some block holds, the last such block to start. They are in reading order."""
    waiting, entered, found = list(reversed(blocks)), list[Block](), {}
    for position in sorted(positions):
        while waiting and waiting[-1].start <= position:
            entered.append(waiting.pop())
        while entered and entered[-1].end <= position:
            entered.pop()
        if entered:
            found[position] = entered[-1]
    return found


class Targets:
    def __init__(self, marks: Marks) -> None:
        stated = [each for each in marks.blocks if each.kind not in (Kind.PROOF, Kind.HEADING)]
        self.labels = marks.anchors | dict(reversed(marks.labels))
        self._homes = innermost(stated, self.labels.values()) | {each.start: each for each in stated}
        self._named: dict[str, list[Block]] = defaultdict(list)
        self._alike: dict[str, list[Block]] = defaultdict(list)
        for block in (each for each in stated if not each.repeats):
            self._named[f"{block.word} {block.number}"].append(block)
            self._alike[block.word].append(block)

    def _position(self, key: str, pointer: Pointer) -> int | None:
        if not pointer.typed:
            return self.labels.get(key)
        # Of several with one name, the latest so far. "Lemma 2b" may be a part of Lemma 2.
        found = self._named.get(key) or self._named.get(key.rstrip("abcdefgh"))
        return found[max(0, bisect_right(found, pointer.span.start, key=_START) - 1)].start if found else None

    def positions(self, pointer: Pointer) -> list[int]:
        """Where its label or its statement stands, and for a range each statement on the way."""
        if (last := self._position(pointer.key, pointer)) is None:
            return []
        first = self._position(pointer.range_from, pointer) if pointer.range_from else None
        if first is None or first not in self._homes or last not in self._homes:
            return [last]
        alike = self._alike[self._homes[last].word]
        low, high = (
            bisect_right(alike, first, key=_START),
            bisect_left(alike, self._homes[last].start, key=_START),
        )
        return [*(each.start for each in alike[low:high]), last] if high - low <= MAX_RANGE else [last]

    def statements(self, pointer: Pointer) -> list[Block]:
        return [self._homes[each] for each in self.positions(pointer) if each in self._homes]
