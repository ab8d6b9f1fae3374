"""What the file system can tell of a SQLite database: its presence, room, permissions and lock."""

import os
import re
import shutil
from contextlib import suppress
from pathlib import Path

from models.errors import UserError

MIN_FREE_BYTES = 1_000_000  # Room for a long reply.
WRITE_LOCK_BYTE = 120  # Of the -shm file, as SQLite documents it.


def identity(file: Path) -> tuple[int, int] | None:
    try:
        found = file.stat()
    except OSError:
        return None
    return found.st_dev, found.st_ino


def side_files(file: Path) -> tuple[Path, Path]:
    """The write-ahead log and its index. They exist while the database is open, and after a crash."""
    return Path(f"{file}-wal"), Path(f"{file}-shm")


def _is_denied(path: Path, access: int) -> bool:
    try:
        path.stat()
    except PermissionError:  # Its folder is closed.
        return True
    except OSError:
        return False
    return not os.access(path, access) and path.exists()  # A side file may have gone meanwhile.


def is_protected(file: Path) -> bool:
    """Whether there is a database that this user may not write. Writing needs its folder, too."""
    denied = (_is_denied(each, os.R_OK | os.W_OK) for each in (file, *side_files(file)))
    return any(denied) or (file.exists() and not os.access(file.parent, os.W_OK))


def check_readable(file: Path) -> None:
    for each in (file, *side_files(file)):
        if _is_denied(each, os.R_OK):
            raise UserError(
                f"You may not read {each}. Its owner can allow that with `chmod -R g+rX {file.parent}`, if "
                "you share a group."
            )


def lack_of_room(file: Path) -> str | None:
    with suppress(OSError):
        if shutil.disk_usage(file.parent).free < MIN_FREE_BYTES:
            return f"The disk that holds {file} is full. Free some space."
    return None


def _locker(file: Path) -> str | None:
    """The id of the process that is writing. Only Linux tells."""
    with suppress(OSError):
        lock = (
            rf"POSIX +ADVISORY +WRITE +(\d+) \w+:\w+:{side_files(file)[1].stat().st_ino} {WRITE_LOCK_BYTE} "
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
