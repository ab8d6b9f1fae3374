"""When two texts count as the same: they differ only in their spacing, and in the numbers of their lemmas."""

import hashlib
import re
from collections import Counter
from functools import lru_cache

LEMMA_ID = r"\b[A-Z]{1,3}\d{1,3}\.\d{1,3}\b"  # A1.2 is the second lemma of route A's first round.
CACHED = 4096  # Gists. Each text is compared with every other that was attacked.

Names = tuple[tuple[str, str], ...]  # The id and the alias of each lemma.

_FENCED = re.compile(r"^(`{3,})\w*\n.*?^\1$", re.MULTILINE | re.DOTALL)
# A space matters where it keeps two words or two numbers apart, as in `\in t` and `1 2/3`.
_IDLE_SPACE = re.compile(r"(?!(?<=[A-Za-z]) [A-Za-z]|(?<=[0-9]) [0-9]) ")
_ALIAS_IN_HEADING = re.compile(r"(\0\d+\0) (?:\(\1\)|(\()\1: )")


def _renumbered(text: str, names: Names) -> str:
    """The text with these lemmas numbered as they first appear. A name that is not just one's stays."""
    owners = [(name, lemma_id) for lemma_id, alias in names for name in {lemma_id, alias}]
    shared = Counter(name for name, _ in owners)
    ids = {name: lemma_id for name, lemma_id in owners if shared[name] == 1}
    numbers: dict[str, int] = {}

    def number(name: re.Match[str]) -> str:
        return f"\0{numbers.setdefault(ids[name[0]], len(numbers))}\0" if name[0] in ids else name[0]

    return _ALIAS_IN_HEADING.sub(lambda found: f"{found[1]} {found[2] or ''}", re.sub(LEMMA_ID, number, text))


@lru_cache(maxsize=CACHED)
def gist(text: str, names: Names = ()) -> str:
    """A hash of what the text says. Which of its lemmas it cites counts, and so does a program's layout."""
    text = _renumbered(text, names)
    programs = [each[0] for each in _FENCED.finditer(text)]
    words = _IDLE_SPACE.sub("", " ".join(text.split()))
    return hashlib.blake2b(ascii((words, programs)).encode(), digest_size=10).hexdigest()
