"""Shares out the machine's places for sandboxed programs, of which some stay on between requests.

A worker has hundreds of threads. With more programs than cores, honest ones would run out of time.
"""

import threading
import time
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Protocol

from worker.stop import Stop

LOOK_SECONDS = 0.05
IDLE_SECONDS = 600  # A model may think for minutes between two checks.
LEAST_PATIENCE, MOST_PATIENCE = 1.0, 60.0


class Tenant(Protocol):
    """A program that stays in its slot after a request."""

    start_seconds: float

    def close(self) -> None: ...


@dataclass(eq=False)
class Slot:
    key: Hashable = None  # Says which requests its tenant can serve.
    tenant: Tenant | None = None
    busy: bool = False
    expiry: threading.Timer | None = None
    used: float = 0

    @property
    def patience(self) -> float:
        """How long it pays to wait for its tenant: as long as another would take to start."""
        seconds = self.tenant.start_seconds if self.tenant else MOST_PATIENCE
        return min(max(seconds, LEAST_PATIENCE), MOST_PATIENCE)

    def vacate(self) -> None:
        tenant, self.tenant = self.tenant, None
        if tenant:
            tenant.close()


@dataclass(eq=False)
class _Waiter:
    key: Hashable
    since: float
    given: threading.Event = field(default_factory=threading.Event)
    slot: Slot | None = None
    evicts: bool = False


class Slots:
    """First come, first served, except that those whom a tenant can serve may go ahead for a while."""

    def __init__(self, count: int, clock: Callable[[], float] = time.monotonic) -> None:
        self._slots = [Slot() for _ in range(count)]
        self._waiting: list[_Waiter] = []
        self._first_since = 0.0  # When the first in line became that.
        self._clock = clock
        self._lock = threading.Lock()

    @property
    def waiting(self) -> int:
        return len(self._waiting)

    @contextmanager
    def taken(self, stop: Stop, key: Hashable = None) -> Iterator[Slot | None]:
        """A slot, or None after a stop. Its tenant, if it has one, was left there under the same key."""
        waiter = self._wait(stop, key)
        if (slot := waiter.slot) is None:
            yield None
            return
        try:
            if waiter.evicts:
                slot.vacate()
            yield slot
        finally:
            self._give_back(slot)

    def end_idle(self, wanted: Callable[[Slot], bool] = lambda _: True) -> None:
        with self._lock:
            ending = [slot for slot in self._slots if slot.tenant and not slot.busy and wanted(slot)]
            for slot in ending:
                self._occupy(slot, None)
        for slot in ending:
            try:
                slot.vacate()
            finally:
                self._give_back(slot)

    def _wait(self, stop: Stop, key: Hashable) -> _Waiter:
        waiter = _Waiter(key, self._clock())
        with self._lock:
            if not self._waiting:
                self._first_since = waiter.since
            self._waiting.append(waiter)
            self._share()
        try:
            while not waiter.given.wait(LOOK_SECONDS) and not stop.event.is_set():
                with self._lock:
                    if self._waiting[:1] == [waiter]:  # One look serves the whole line.
                        self._share()
        finally:
            with self._lock:
                if waiter.slot is None:
                    self._leave(waiter)
        return waiter

    def _leave(self, waiter: _Waiter) -> None:
        if waiter is self._waiting[0]:
            self._first_since = self._clock()
        self._waiting.remove(waiter)

    def _occupy(self, slot: Slot, key: Hashable) -> None:
        slot.busy, slot.key = True, key
        if slot.expiry:
            slot.expiry.cancel()

    def _give_back(self, slot: Slot) -> None:
        with self._lock:
            slot.busy, slot.used = False, self._clock()
            if slot.tenant:
                slot.expiry = threading.Timer(IDLE_SECONDS, self.end_idle, [lambda each: each is slot])
                slot.expiry.daemon = True
                slot.expiry.start()
            else:
                slot.key = None
            self._share()

    def _share(self) -> None:
        wanted = {waiter.key for waiter in self._waiting}
        for waiter in list(self._waiting):
            if all(slot.busy for slot in self._slots):
                return
            if slot := self._choice(waiter, wanted):
                waiter.slot, waiter.evicts = slot, slot.key != waiter.key
                self._occupy(slot, waiter.key)
                self._leave(waiter)
                waiter.given.set()

    def _choice(self, waiter: _Waiter, wanted: set[Hashable]) -> Slot | None:
        now = self._clock()
        fitting = [slot for slot in self._slots if waiter.key is not None and slot.key == waiter.key]
        if ready := [slot for slot in fitting if not slot.busy]:
            return ready[0]
        if any(now - waiter.since < slot.patience for slot in fitting):
            return None
        passed_over = now - self._first_since if waiter is self._waiting[0] else 0
        open_ = (
            slot
            for slot in self._slots
            if not slot.busy and (slot.key is None or slot.key not in wanted or passed_over > slot.patience)
        )
        return min(
            open_, key=lambda slot: (slot.key is not None, slot.key in wanted, slot.used), default=None
        )
