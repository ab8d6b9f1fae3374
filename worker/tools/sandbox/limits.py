"""What a sandboxed process may use, and how that is set and watched."""

import os
import re
import resource
from contextlib import suppress
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path

MB = 1024**2
GB = 1024**3
MAX_THREADS = 64  # Lean uses about a dozen.
MAX_FILES = 10_000  # Empty files take no disk, but each takes kernel memory.
MAX_OPEN_FILES = 256  # Each may be a pipe with a full buffer.

# Mapped library files are left out: the kernel can drop those, and Mathlib's come to gigabytes.
_RESIDENT_KB = re.compile(rb"^(?:RssAnon|RssShmem|VmSwap|VmPTE):\s+(\d+)", re.MULTILINE)


class LimitKind(StrEnum):
    TIME = "time"
    MEMORY = "memory"
    THREADS = "threads"
    DISK = "disk"
    OUTPUT = "output"
    STOPPED = "stopped"


@dataclass(frozen=True)
class Limits:
    """The most that a program may use. Sizes are in bytes."""

    seconds: float
    memory: int
    address_space: int  # The kernel's own ceiling, which holds between two looks at `memory`.
    disk: int
    output: int

    def impose(self, pid: int) -> None:
        ceilings = {
            resource.RLIMIT_AS: self.address_space,
            resource.RLIMIT_FSIZE: self.disk,
            resource.RLIMIT_NOFILE: MAX_OPEN_FILES,
            resource.RLIMIT_CORE: 0,
        }
        for kind, wanted in ceilings.items():
            _, inherited = resource.prlimit(pid, kind)
            ceiling = wanted if inherited == resource.RLIM_INFINITY else min(wanted, inherited)
            resource.prlimit(pid, kind, (ceiling, ceiling))

    def passed_by(self, pid: int, scratch: int) -> LimitKind | None:
        """The limit that a process has passed, if any. `scratch` is a descriptor of its writable folder."""
        disk = os.fstatvfs(scratch)
        if disk.f_bavail == 0 or disk.f_files - disk.f_ffree > MAX_FILES:
            return LimitKind.DISK
        with suppress(FileNotFoundError, ProcessLookupError):  # It has just ended.
            threads = list(Path(f"/proc/{pid}/task").iterdir())
            if len(threads) > MAX_THREADS:
                return LimitKind.THREADS
            # The first thread may have ended before the others, and then reports no memory.
            for thread in threads[:2]:
                if 1024 * sum(map(int, _RESIDENT_KB.findall((thread / "status").read_bytes()))) > self.memory:
                    return LimitKind.MEMORY
        return None
