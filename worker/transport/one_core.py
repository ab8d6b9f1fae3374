"""Keeps the threads of a busy worker on one core, on Linux.

Only one of them can run Python at a time. Left alone, the kernel wakes each on whichever core is idle, so the
interpreter changes core many times a call and finds its caches cold. A program that the worker starts is
never confined, and neither is a worker that mostly waits.
"""

import os
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path

from worker.engine.duties import Duty

LOOK_SECONDS = 0.2
BUSY = 0.3  # Of one core. A worker that uses less has nothing to gain.
UNCONTESTED = 0.7  # One that gets less may be sharing its core, so it moves if another is idle.
SPAWN_SECONDS = 1  # For which nothing is confined, once a thread has set out to start a program.


def _this_core() -> int:
    """The core that the calling thread is on: field 39 in proc(5)."""
    return int(Path("/proc/thread-self/stat").read_bytes().rpartition(b")")[2].split()[36])


class OneCore:
    """Places this process's threads. The one that does so stays free, so the kernel finds it an idle core."""

    def __init__(self) -> None:
        self._allowed = os.sched_getaffinity(0)
        self._core: int | None = None
        self._looked = time.monotonic(), time.process_time()
        self._free_until = 0.0
        self._lock = threading.Lock()

    def look(self) -> float:
        """Measures and places. Returns the seconds until the next look."""
        self._allowed = os.sched_getaffinity(0)  # `taskset` may have changed them.
        then, used = self._looked
        self._looked = now, total = time.monotonic(), time.process_time()
        self.place((total - used) / (now - then))
        return LOOK_SECONDS

    def place(self, share: float) -> None:
        """Confines, moves or frees every other thread, given the share of a core that they use together."""
        with self._lock:
            before = self._core
            if share < BUSY or time.monotonic() < self._free_until:
                self._core = None
            elif before is None or share < UNCONTESTED:
                self._core = _this_core()
            if self._core != before:
                for thread in threading.enumerate():
                    if thread.native_id and thread is not threading.current_thread():
                        self._move(thread.native_id, self._core)

    def free_before_spawn(self, event: str, _: object) -> None:
        """An audit hook. A program inherits the cores of the thread that starts it."""
        if event == "subprocess.Popen":
            with self._lock:
                self._free_until = time.monotonic() + SPAWN_SECONDS
                self._move(threading.get_native_id(), None)

    def _move(self, thread: int, core: int | None) -> None:
        """Confines a thread, or frees it. Under SCHED_BATCH it lets the one that is running go on."""
        with suppress(OSError):  # The thread has ended.
            os.sched_setaffinity(thread, self._allowed if core is None else {core})
            os.sched_setscheduler(
                thread, os.SCHED_OTHER if core is None else os.SCHED_BATCH, os.sched_param(0)
            )


def keep_to_one_core() -> None:
    """Starts the duty, unless the user has chosen a core or a scheduling policy for the worker."""
    if (
        sys.platform == "linux"
        and len(os.sched_getaffinity(0)) > 1
        and os.sched_getscheduler(0) == os.SCHED_OTHER
    ):
        one_core = OneCore()
        sys.addaudithook(one_core.free_before_spawn)
        Duty("one core", one_core.look).start()
