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
class RunningJob:
    job_id: int
    run_id: str | None = None  # Known once it is claimed.
    stop: Stop = field(default_factory=Stop)
    attempt: Attempt | None = None  # Set while a call is under way.
    since: float = field(default_factory=time.monotonic)


class RunningJobs:
    def __init__(self) -> None:
        self._running_jobs: set[RunningJob] = set()
        self._lock = threading.Lock()

    @contextmanager
    def track(self, job_id: int) -> Iterator[RunningJob]:
        """Lists a job as running, and so has its lease renewed, for as long as the block runs."""
        running = RunningJob(job_id)
        with self._lock:
            self._running_jobs.add(running)
        try:
            yield running
        finally:
            with self._lock:
                self._running_jobs.remove(running)

    def now(self) -> list[RunningJob]:
        with self._lock:
            return list(self._running_jobs)

    def enforce_deadlines(self) -> float:
        """Stops the calls that are past their deadline. Keep-alive bytes would defeat a read time-out."""
        now = time.monotonic()
        for running in self.now():
            if (attempt := running.attempt) and now - running.since > attempt.model.deadline_seconds:
                running.stop.fire(f"it passed its deadline of {attempt.model.deadline_seconds:g} s")
        return DEADLINE_POLL_SECONDS
