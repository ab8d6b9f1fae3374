"""How many programs this machine runs at once."""

import os
import sys

MAX_AT_ONCE = 8  # Keeps the sum of their memory in bounds on a machine with many cores.

# Those that `taskset` or a container's cpuset leaves us. Read at the start, before a thread is confined.
_USABLE = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
CORES = min(_USABLE, MAX_AT_ONCE)
