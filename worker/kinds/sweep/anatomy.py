"""Counts cue phrases in reasoning. It is a heuristic: "wait" is not always a change of mind."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence


class Cues:
    def __init__(self, phrases: Mapping[str, Sequence[str]]) -> None:
        self._kinds = {phrase.lower(): kind for kind, group in phrases.items() for phrase in group}
        longest_first = sorted(self._kinds, key=len, reverse=True)
        # English cues must be whole words. Chinese has no spaces between words.
        english, chinese = (
            "|".join(re.escape(phrase) for phrase in longest_first if phrase.isascii() is ascii_) or "(?!)"
            for ascii_ in (True, False)
        )
        self._pattern = re.compile(rf"\b(?:{english})\b|{chinese}", re.ASCII)

    def count(self, reasoning: str) -> dict[str, int]:
        found = self._pattern.findall(reasoning.lower().replace("’", "'"))
        return dict(Counter(self._kinds[phrase] for phrase in found))
