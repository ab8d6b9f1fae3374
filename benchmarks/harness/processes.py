"""Meters and ends every process that the benchmark has started, through Linux's /proc."""

import ctypes
import os
import signal
import threading
import time
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Self

PR_SET_CHILD_SUBREAPER = 36
SAMPLE_SECONDS = 0.1
MAX_KILL_ROUNDS = 500  # A process may fork while it is being killed.
TICK_SECONDS = 1 / os.sysconf("SC_CLK_TCK")
PAGE_MB = os.sysconf("SC_PAGE_SIZE") / 1e6


@dataclass(frozen=True)
class Process:
    pid: int
    parent: int
    cpu: float  # With that of the children it has waited for.
    megabytes: float  # Resident.

    def command(self) -> str:
        with suppress(OSError):
            return Path(f"/proc/{self.pid}/cmdline").read_text().replace("\0", " ")
        return ""


def adopt_orphans() -> None:
    """Keeps a daemon, such as the embedded stack, among our descendants after its parent has ended."""
    if ctypes.CDLL(None, use_errno=True).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0):
        raise OSError(ctypes.get_errno(), "prctl failed")


def _read(pid: int) -> Process | None:
    try:
        fields = Path(f"/proc/{pid}/stat").read_bytes().rpartition(b")")[2].split()
    except OSError:
        return None
    return Process(
        pid, int(fields[1]), sum(map(int, fields[11:15])) * TICK_SECONDS, int(fields[21]) * PAGE_MB
    )


def _pids() -> set[int]:
    return {int(entry.name) for entry in os.scandir("/proc") if entry.name.isdecimal()}


def _descendants(pids: set[int]) -> list[Process]:
    """Those among `pids`. Parents come before their children."""
    everyone = list(filter(None, map(_read, pids)))
    found = [process for process in everyone if process.parent == os.getpid()]
    for parent in found:
        found += [process for process in everyone if process.parent == parent.pid]
    return found


def kill_descendants() -> None:
    for _ in range(MAX_KILL_ROUNDS):
        if not (left := _descendants(_pids())):
            return
        for process in left:
            with suppress(ProcessLookupError):
                os.kill(process.pid, signal.SIGKILL)
        for process in left:
            with suppress(ChildProcessError):
                os.waitpid(process.pid, 0)


class Meter:
    """Processor time and memory of all descendants together, during a `with` block."""

    def __init__(self) -> None:
        self.peak_megabytes = 0.0
        self._peaks: Counter[str] = Counter()  # Megabytes by command line.
        self._samples: list[tuple[float, float]] = []  # The time, and processor seconds so far.
        present = _pids()
        self._strangers = present - {process.pid for process in _descendants(present)}  # Not worth reading.
        self._over = threading.Event()
        self._thread = threading.Thread(target=self._watch, name="meter", daemon=True)

    def __enter__(self) -> Self:
        self._sample()
        self._thread.start()
        self.started = time.monotonic()
        return self

    def __exit__(self, *_: object) -> None:
        self.seconds = time.monotonic() - self.started
        self._over.set()
        self._thread.join()
        self._sample()

    def _watch(self) -> None:
        while not self._over.wait(SAMPLE_SECONDS):
            self._sample()

    def _sample(self) -> None:
        present = _pids()
        self._strangers &= present  # A number may be given out again.
        waited, alive = os.times(), _descendants(present - self._strangers)
        cpu = waited.children_user + waited.children_system + sum(process.cpu for process in alive)
        self._samples.append((time.monotonic(), cpu))
        self.peak_megabytes = max(self.peak_megabytes, sum(process.megabytes for process in alive))
        self._peaks |= Counter({process.command(): round(process.megabytes) for process in alive})

    @property
    def cpu(self) -> float:
        return self._samples[-1][1] - self._samples[0][1]

    def cores(self, start: float, end: float) -> float:
        """How many were busy on average between these two times."""
        (first, before), *_, (last, after) = (each for each in self._samples if start <= each[0] <= end)
        return (after - before) / (last - first)

    def peak_of(self, program: str) -> int:
        """The peak megabytes of the largest process with this in its command line; 0 if there was none."""
        return max((peak for command, peak in self._peaks.items() if program in command), default=0)
