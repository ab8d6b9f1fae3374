"""Lets a burst of replies through a few at a time, each from its last byte until it is booked.

Threads get the interpreter in turn. If a thousand parse their replies at once, the writer waits behind them
all: nothing is booked, and no slot is filled again, until the whole burst has been parsed.
"""

import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

AT_ONCE = 24  # Fewer would share a transaction too poorly, and more would leave slots empty for longer.
TIMEOUT_SECONDS = 3  # Behind a slow database, the rest then go on and are booked together.


class Intake:
    def __init__(self) -> None:
        self._places = threading.Semaphore(AT_ONCE)

    @contextmanager
    def visit(self) -> Iterator[Callable[[], bool]]:
        """Yields a function that waits for a place, and says if it got one. It is held to the block's end."""

        def enter() -> bool:
            if placed := self._places.acquire(timeout=TIMEOUT_SECONDS):
                held.callback(self._places.release)
            return placed

        with ExitStack() as held:
            yield enter
