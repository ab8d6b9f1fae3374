"""What the file system can tell of a SQLite database: is it there, has it room, and who has locked it?"""

import re
import shutil
from contextlib import suppress
from pathlib import Path

MIN_FREE_BYTES = 1_000_000  # Room for a long reply.
WRITE_LOCK_BYTE = 120  # Of the -shm file, as SQLite documents it.


def identity(file: Path) -> tuple[int, int] | None:
    try:
        found = file.stat()
    except OSError:
        return None
    return found.st_dev, found.st_ino


def lack_of_room(file: Path) -> str | None:
    with suppress(OSError):
        if shutil.disk_usage(file.parent).free < MIN_FREE_BYTES:
            return f"The disk that holds {file} is full. Free some space."
    return None


def _locker(file: Path) -> str | None:
    """The id of the process that is writing. Only Linux tells."""
    with suppress(OSError):
        lock = (
            rf"POSIX +ADVISORY +WRITE +(\d+) \w+:\w+:{Path(f'{file}-shm').stat().st_ino} {WRITE_LOCK_BYTE} "
        )
        if found := re.search(lock, Path("/proc/locks").read_text()):
            return found[1]
    return None


def cure(file: Path) -> str:
    """What to do about a database that cannot be written."""
    if full := lack_of_room(file):
        return full
    if process := _locker(file):
        return f"Process {process} holds its lock. If that is frozen, end it or `kill -CONT {process}`."
    return "Check the file and its disk, and that no frozen process holds its lock."
