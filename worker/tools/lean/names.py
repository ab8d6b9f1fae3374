"""The names that a file imports, to search by their words and by their likeness to an unknown one."""

import heapq
import re
from collections import Counter
from collections.abc import Collection, Sequence
from difflib import SequenceMatcher

NEAR, MAX_OWN = 5, 2
SHORTLIST = 400  # Comparing a name closely is a thousand times dearer than looking for a word in it.
MAX_PARTS = 12
OWN_WEIGHT = 2.1  # A part that is shared with one of the user's own names counts for more than two others.
LEAST_LIKENESS = 0.6  # Of a name that shares no whole part.

_PART = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[^\W_A-Z]+")


def parts_of(name: str) -> list[str]:
    """`List.getLast_append` has `list`, `get`, `last` and `append`."""
    return list(dict.fromkeys(part.lower() for part in _PART.findall(name)))[:MAX_PARTS]


class Names:
    def __init__(self, imported: Sequence[tuple[str, Sequence[str]]], own: Collection[str]) -> None:
        self.modules = [module for module, _ in imported]
        self._own = {name for module, names in imported if module in own for name in names}
        # Shortest first, which then settles every tie.
        self._names = sorted(dict.fromkeys(name for _, names in imported for name in names), key=len)
        self._lowered = [name.lower() for name in self._names]

    def _holding(self, word: str) -> list[int]:
        return [index for index, name in enumerate(self._lowered) if word in name]

    def with_words(self, text: str, of_file: Sequence[str]) -> list[str]:
        """The names with every word, in any case: whole words first, then the user's own and the shortest."""
        if not (words := text.lower().split()):
            return []
        imported = [self._names[index] for index in self._holding(max(words, key=len))]
        own = sorted([*of_file, *filter(self._own.__contains__, imported)], key=len)
        found = (name for name in dict.fromkeys(own + imported) if all(map(name.lower().__contains__, words)))
        parts = set(parts_of(text))
        return sorted(found, key=lambda name: not parts.issubset(parts_of(name)))

    def like(self, unknown: str, of_file: Sequence[str]) -> list[str]:
        """The names that share most parts with this one, and among equals those that are spelt most alike."""
        parts = parts_of(unknown)
        # A slip of the pen spoils a part, but seldom both of its halves.
        halves = [
            half
            for part in parts
            if len(part) > 5
            for half in (part[: len(part) // 2], part[len(part) // 2 :])
        ]
        held: Counter[int] = Counter()
        for word in (*parts, *halves, unknown.rpartition(".")[2].lower()):
            held.update(self._holding(word))
        likely = heapq.nsmallest(SHORTLIST, held, key=lambda index: (-held[index], index))
        own = {*of_file, *(self._own if len(self._own) <= SHORTLIST else ())}
        spelling = SequenceMatcher(b=unknown.lower(), autojunk=False)

        def rank(name: str) -> tuple[float, float, bool, str]:
            # An open namespace may be left out of a name.
            tail = ".".join(name.split(".")[-1 - unknown.count(".") :])
            spelling.set_seq1(tail.lower())
            return (
                len(set(parts).intersection(parts_of(name))) * (OWN_WEIGHT if name in own else 1),
                spelling.ratio() - len(name) / 1000,
                name in own,
                name,
            )

        ranks = sorted(map(rank, own.union(self._names[index] for index in likely)), reverse=True)
        # The user's own names leave room for the libraries'.
        crowding = {*[each for each in ranks if each[2]][MAX_OWN:]}
        ranks.sort(key=crowding.__contains__)
        # The best spelling keeps a place, since a misspelt part is shared with nothing.
        best = [*ranks[: NEAR - 1], *heapq.nlargest(1, ranks[NEAR - 1 :], key=lambda each: each[1:])]
        return [name for shared, likeness, _, name in best if shared or likeness > LEAST_LIKENESS]
