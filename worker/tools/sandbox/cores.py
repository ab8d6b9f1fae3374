"""How many programs this machine runs at once."""

import os
import sys
import threading
from contextlib import suppress

MAX_AT_ONCE = 8  # Keeps the sum of their memory in bounds on a machine with many cores.


def _usable() -> int:
    """Those that any thread may use. A busy worker confines all its threads but one, and never a program."""
    if sys.platform != "linux":
        return 1
    allowed = os.sched_getaffinity(0)
    for thread in threading.enumerate():
        with suppress(OSError):  # It has ended.
            allowed |= os.sched_getaffinity(thread.native_id or 0)
    return len(allowed)


CORES = min(_usable(), MAX_AT_ONCE)
