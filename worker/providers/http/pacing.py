"""Reads a reply as it arrives, with few thread wake-ups when many long streams are open.

Waking a thread costs ten times what parsing its chunk does. So on a busy worker, a reader that has caught up
with a long stream naps, and then takes a batch. A short reply, or a quiet worker, sees no delay.
"""

import time
from collections.abc import Callable, Iterator

from worker.providers.http.response import READ_BYTES

READS_OF_A_LONG_STREAM = 10
NAP_SECONDS_PER_STREAM = 0.0008  # Holds all readers together to 1,250 naps a second.
MAX_NAP_SECONDS = 0.5  # The most by which the end of a reply, or a stop, is noticed late.

_long_streams: set[object] = set()


def paced(read: Callable[[], bytes]) -> Iterator[bytes]:
    """`read` returns all that has arrived, up to about `READ_BYTES`, waiting only while nothing has."""
    try:
        for reads, block in enumerate(iter(read, b""), 1):
            yield block
            if reads >= READS_OF_A_LONG_STREAM and len(block) < READ_BYTES / 2:
                _long_streams.add(read)
                time.sleep(min((len(_long_streams) - 1) * NAP_SECONDS_PER_STREAM, MAX_NAP_SECONDS))
    finally:
        _long_streams.discard(read)
