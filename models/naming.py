"""Names as users read them: told apart, and listed in a message."""

from collections import Counter
from collections.abc import Iterable, Sequence


def listed(names: Sequence[str], limit: int = 30) -> str:
    return ", ".join(names[:limit]) + (", …" if len(names) > limit else "")


def distinct(names: Iterable[str]) -> list[str]:
    """The names, no two the same: one that is taken gets a count, as in "Lemma (2)"."""
    given: dict[str, None] = {}
    counts = Counter[str]()
    for name in names:
        free = name
        while free in given:
            counts[name] += 1
            free = f"{name} ({counts[name] + 1})"
        given[free] = None
    return list(given)
