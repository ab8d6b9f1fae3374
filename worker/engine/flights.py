"""The jobs that this worker is doing now."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from worker.providers.base import Attempt
from worker.stop import Stop

DEADLINE_POLL_SECONDS = 0.25


@dataclass(eq=False)
class Flight:
    job_id: int
    run_id: str | None = None  # Known once it is claimed.
    stop: Stop = field(default_factory=Stop)
    attempt: Attempt | None = None  # Set while a call is under way.
    since: float = field(default_factory=time.monotonic)


class Flights:
    def __init__(self) -> None:
        self._flights: set[Flight] = set()
        self._lock = threading.Lock()

    @contextmanager
    def track(self, job_id: int) -> Iterator[Flight]:
        """The job's lease is renewed for as long as the block runs, and no longer."""
        flight = Flight(job_id)
        with self._lock:
            self._flights.add(flight)
        try:
            yield flight
        finally:
            with self._lock:
                self._flights.remove(flight)

    def now(self) -> list[Flight]:
        with self._lock:
            return list(self._flights)

    def enforce_deadlines(self) -> float:
        """Keep-alive bytes defeat a read time-out, so calls are ended by the wall clock."""
        now = time.monotonic()
        for flight in self.now():
            if (attempt := flight.attempt) and now - flight.since > attempt.model.deadline_seconds:
                flight.stop.fire(f"it passed its deadline of {attempt.model.deadline_seconds:g} s")
        return DEADLINE_POLL_SECONDS
