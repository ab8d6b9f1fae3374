"""Lets processes on one machine take turns at a folder."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from models.private import make_folder


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Holds a folder's lock for the block, and makes it, as a private one, if need be."""
    make_folder(folder)
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        os.close(descriptor)
