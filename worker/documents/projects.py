"""The files of one document, in a folder or an archive."""

import os
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import islice
from pathlib import Path, PurePosixPath

from models.errors import UserError
from models.textfile import read_bytes
from worker.documents.archives import MAX_ENTRIES, Member

TEX_SUFFIXES = (".tex", ".ltx", ".latex")
TEXT_SUFFIXES = (".md", ".markdown", ".txt")
MAIN_NAMES = ("main", "ms", "paper")

_CLASS = re.compile(rb"^[^%\n]*?\\document(?:class|style)\s*(?:\[[^][]*\])?\s*\{([^{}]*)\}", re.MULTILINE)


def is_hidden(name: str) -> bool:
    return any(part.startswith(".") or part == "__MACOSX" for part in name.split("/"))


def suffix(name: str) -> str:
    return PurePosixPath(name).suffix.lower()


@dataclass(frozen=True)
class Project:
    """The files of a folder or an archive. Their names are relative to `root`, with forward slashes."""

    root: Path  # As the user wrote it.
    what: str  # The document's part in the command, such as "problem".
    members: Mapping[str, Member] | None = None  # None for a folder on disk.
    max_files: int = MAX_ENTRIES

    @property
    def title(self) -> str:
        return str(self.root.resolve() if self.members is None else self.root)

    def shown(self, name: str) -> str:
        return str(self.root / name)

    def has(self, name: str) -> bool:
        if self.members is not None:
            return name in self.members
        return os.path.isfile(self.root / name)  # noqa: PTH113 (Path.is_file raises for a name too long.)

    def real_name(self, name: str) -> str | None:
        """Where a file lies once links are followed. None if that is outside the project."""
        if self.members is not None:
            return name
        path, root = (self.root / name).resolve(), self.root.resolve()
        return path.relative_to(root).as_posix() if path.is_relative_to(root) else None

    def offers(self, name: str) -> bool:
        """Whether a file is there and may be read. What is read is sent to a provider, hence the fence."""
        real = self.real_name(name) if self.has(name) else None
        return real is not None and not is_hidden(real)

    def read(self, name: str, max_bytes: int) -> bytes:
        if self.members is None:
            return read_bytes(self.root / name, self.what, max_bytes)
        if self.members[name].size > max_bytes:
            raise UserError(
                f"The {self.what} {self.shown(name)} is over the limit of {max_bytes:,} bytes. "
                "Use a smaller file."
            )
        return self.members[name].read()

    def names(self) -> list[str]:
        found = list(islice(self._walk() if self.members is None else self.members, self.max_files + 1))
        if len(found) > self.max_files:
            raise UserError(
                f"{self.root} holds more than {self.max_files:,} files. Name the main file itself."
            )
        return sorted(filter(self.offers, found))

    def _walk(self) -> Iterator[str]:
        for folder, folders, files in os.walk(self.root):
            folders[:] = [name for name in folders if not is_hidden(name)]
            yield from (Path(folder, name).relative_to(self.root).as_posix() for name in files)


def whole_documents(project: Project, max_bytes: int) -> list[str]:
    """The LaTeX files that compile by themselves, other than subfiles and figures."""
    sources = (name for name in project.names() if suffix(name) in TEX_SUFFIXES)
    classes = ((name, _CLASS.search(project.read(name, max_bytes))) for name in sources)
    return [name for name, found in classes if found and found[1].strip() not in (b"subfiles", b"standalone")]
