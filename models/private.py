"""Makes files and folders that are their owner's alone, since they hold users' unpublished work.

A setgid folder is how a group says that it shares, so there the umask decides. What exists is left as it is.
"""

import stat
from contextlib import suppress
from pathlib import Path


def _mode(path: Path, usual: int) -> int:
    return usual if path.parent.stat().st_mode & stat.S_ISGID else usual & stat.S_IRWXU


def make_folder(folder: Path) -> None:
    """Makes the folder, and those above it that are missing."""
    if not folder.parent.exists():
        make_folder(folder.parent)
    folder.mkdir(_mode(folder, 0o777), exist_ok=True)


def make_file(file: Path) -> None:
    """Makes it empty. One that exists is not even opened, since closing it would drop SQLite's locks."""
    with suppress(FileExistsError):
        file.touch(_mode(file, 0o666), exist_ok=False)
