"""How many jobs this worker can take: as many as it was asked to, unless its machine allows fewer."""

import logging
import math
import resource
import time
from dataclasses import dataclass

log = logging.getLogger(__name__)

FILES_PER_SLOT = 4  # An agent CLI's pipes, or a call's socket and the simulator's end of it.
OTHER_FILES = 128  # The database, the broker, graders, and modules that are still to be imported.
# A thread's stack, and the heap that glibc may map for it. Half of the address space is left for replies.
ADDRESS_SPACE_PER_SLOT = 2 * (8 + 64) * 2**20


@dataclass(frozen=True)
class _Limit:
    slots: int
    reason: str | None
    until: float = math.inf


class Capacity:
    """How many jobs this worker can take at once: the lowest of its limits."""

    def __init__(self, slots: int) -> None:
        self.wanted = slots
        self._limits = {"wanted": _Limit(slots, None)}

    def restrict(self, cause: str, slots: int, reason: str | None, seconds: float = math.inf) -> None:
        """Replaces any earlier limit of the same cause. A limit that stops the worker is logged."""
        before = self.now()
        self._limits = self._limits | {cause: _Limit(slots, reason, time.monotonic() + seconds)}
        if reason and self.now() != before and self.now()[1] == reason:
            log.warning("This worker takes %s: %s", f"{slots:,} jobs at once" if slots else "no jobs", reason)

    def now(self) -> tuple[int, str | None]:
        """The slots, and the reason if they are fewer than were asked for."""
        moment = time.monotonic()
        binding = min(
            (limit for limit in self._limits.values() if limit.until > moment), key=lambda x: x.slots
        )
        return binding.slots, binding.reason

    @property
    def slots(self) -> int:
        return self.now()[0]

    def fit_process_limits(self) -> None:
        """Takes all the open files that the system allows, and keeps within those and its address space."""
        files, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        wanted = OTHER_FILES + self.wanted * FILES_PER_SLOT
        if files != resource.RLIM_INFINITY and files < wanted:
            files = wanted if hard == resource.RLIM_INFINITY else min(wanted, hard)
            resource.setrlimit(resource.RLIMIT_NOFILE, (files, hard))
            slots = max(1, (files - OTHER_FILES) // FILES_PER_SLOT)
            self.restrict("files", slots, f"It may open only {files:,} files. Raise `ulimit -n`.")
        if (space := resource.getrlimit(resource.RLIMIT_AS)[0]) != resource.RLIM_INFINITY:
            reason = f"Its {space // 2**20:,} MB of address space hold no more threads. Raise `ulimit -v`."
            self.restrict("memory", max(1, space // ADDRESS_SPACE_PER_SLOT), reason)
