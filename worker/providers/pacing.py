"""Reads a reply as it arrives, with few thread wake-ups when many long streams are open.

Waking a thread costs ten times what parsing its chunk does. So on a busy worker, a reader that has caught up
with a long stream naps, and then takes a batch. A short reply, or a quiet worker, sees no delay.
"""

import time
from collections.abc import Callable, Iterator

CAUGHT_UP_SECONDS = 0.002  # A read that took longer had to wait for the server.
WAITS_OF_A_LONG_STREAM = 10
NAP_SECONDS_PER_STREAM = 0.0008  # Holds all readers together to 1,250 naps a second.
MAX_NAP_SECONDS = 0.5  # The most by which the end of a reply, or a stop, is noticed late.

_long_streams: set[object] = set()


def paced(read: Callable[[], bytes]) -> Iterator[bytes]:
    """`read` returns whatever has arrived, waiting only while nothing has."""
    waits = 0
    try:
        while True:
            asked = time.monotonic()
            if not (block := read()):
                return
            waited = time.monotonic() - asked > CAUGHT_UP_SECONDS
            yield block
            waits += waited
            if waited and waits >= WAITS_OF_A_LONG_STREAM:
                _long_streams.add(read)
                time.sleep(min((len(_long_streams) - 1) * NAP_SECONDS_PER_STREAM, MAX_NAP_SECONDS))
    finally:
        _long_streams.discard(read)
