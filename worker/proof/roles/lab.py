"""What a run's roles may compute with, and how much of it a prompt shows."""

from collections.abc import Iterable
from typing import TypeVar

from models.frozen import Frozen
from worker.tools.sandbox.libraries import SECONDS

T = TypeVar("T")

EXPERIMENTS = 5  # For each task of each role, unless the user says otherwise.
# Characters of earlier experiments that a prompt repeats. With no bound, n of them would cost n² tokens.
MAX_RECALLED = 16_000


class Lab(Frozen):
    experiments: int = EXPERIMENTS
    seconds: int = SECONDS  # For each program.


def recalled(sized: Iterable[tuple[T, int]]) -> list[T]:
    """The last of these things, and as many before it as fit. Each comes with its size, oldest first."""
    kept: list[T] = []
    room = MAX_RECALLED
    for thing, size in reversed(list(sized)):
        if (room := room - size) < 0 and kept:
            break
        kept.append(thing)
    return kept[::-1]
