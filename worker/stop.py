"""Ends a job's call or tool from another thread, on a cancel or at a deadline."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

CANCELLED = "cancelled"  # The one reason for a stop after which the reply is no longer wanted.
INTERRUPTED = "its worker was interrupted"


class Stop:
    """A signal that cuts a job short, and the reason for it."""

    def __init__(self) -> None:
        self.event = threading.Event()
        self.reason = ""
        self._lock = threading.Lock()
        self._action: Callable[[], None] | None = None

    def fire(self, reason: str) -> None:
        with self._lock:
            if not self.event.is_set():
                self.reason = reason
                self.event.set()
                if self._action:
                    self._action()

    @contextmanager
    def by(self, action: Callable[[], None]) -> Iterator[None]:
        """Within the block, firing runs `action`, which must unblock the call at once and not raise."""
        with self._lock:
            self._action = action
            if self.event.is_set():
                action()
        try:
            yield
        finally:
            with self._lock:
                self._action = None
