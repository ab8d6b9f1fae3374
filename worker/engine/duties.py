"""A background duty: one thread that does one thing, over and over."""

import logging
import threading
from collections.abc import Callable

from models.errors import UserError

log = logging.getLogger(__name__)

AFTER_ERROR_SECONDS = 0.5


class Duty:
    """A thread that repeats `step`, which returns the seconds until it is due again.

    An error is logged once, and never ends the duty.
    """

    def __init__(self, name: str, step: Callable[[], float]) -> None:
        self._step = step
        self._due = threading.Event()
        self._ended = False
        self._thread = threading.Thread(target=self._loop, name=name, daemon=True)

    def start(self) -> None:
        try:
            self._thread.start()
        except RuntimeError:
            raise UserError("This worker cannot start a thread. Raise `ulimit -u` or `ulimit -v`.") from None

    def hurry(self) -> None:
        self._due.set()

    def end(self) -> None:
        self._ended = True
        self._due.set()
        self._thread.join()

    def _loop(self) -> None:
        last_error = None
        while not self._ended:
            self._due.clear()
            try:
                wait, last_error = self._step(), None
            except Exception as error:
                if str(error) != last_error:
                    log.error("%s: %s", self._thread.name, error, exc_info=not isinstance(error, UserError))
                wait, last_error = AFTER_ERROR_SECONDS, str(error)
            if not self._ended:
                self._due.wait(wait)
