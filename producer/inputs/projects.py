"""The files of one document, in a folder or an archive, and which of them is the main one."""

import os
import posixpath
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import islice
from pathlib import Path, PurePosixPath

from models.errors import UserError
from models.textfile import read_bytes
from producer.inputs.archives import MAX_ENTRIES
from producer.inputs.naming import listed

MAX_LISTED = 8  # Files named in one error line.
TEX_SUFFIXES = (".tex", ".ltx", ".latex")
TEXT_SUFFIXES = (".md", ".markdown", ".txt")
MAIN_NAMES = ("main", "ms", "paper")

_CLASS = re.compile(rb"^[^%\n]*?\\document(?:class|style)\s*(?:\[[^][]*\])?\s*\{([^{}]*)\}", re.MULTILINE)
# How arXiv's 00README.XXX and 00README.json name the main file.
_TOP_LEVEL = re.compile(
    rb'^(\S+)\s+toplevelfile|"filename"\s*:\s*"([^"]+)"\s*,\s*"usage"\s*:\s*"toplevel"'
    rb'|"usage"\s*:\s*"toplevel"\s*,\s*"filename"\s*:\s*"([^"]+)"',
    re.MULTILINE,
)


def is_hidden(name: str) -> bool:
    return any(part.startswith(".") or part == "__MACOSX" for part in name.split("/"))


def suffix(name: str) -> str:
    return PurePosixPath(name).suffix.lower()


@dataclass(frozen=True)
class Project:
    """The files of a folder or an archive. Their names are relative to `root`, with forward slashes."""

    root: Path  # As the user wrote it.
    what: str  # The document's part in the command, such as "problem".
    unpacked: Mapping[str, bytes] | None = None  # None for a folder on disk.
    max_files: int = MAX_ENTRIES

    @property
    def title(self) -> str:
        return str(self.root.resolve() if self.unpacked is None else self.root)

    def shown(self, name: str) -> str:
        return str(self.root / name)

    def has(self, name: str) -> bool:
        if self.unpacked is not None:
            return name in self.unpacked
        return os.path.isfile(self.root / name)  # noqa: PTH113 (Path.is_file raises for a name too long.)

    def real_name(self, name: str) -> str | None:
        """Where a file lies once links are followed. None if that is outside the project."""
        if self.unpacked is not None:
            return name
        path, root = (self.root / name).resolve(), self.root.resolve()
        return path.relative_to(root).as_posix() if path.is_relative_to(root) else None

    def offers(self, name: str) -> bool:
        """Whether a file is there and may be read. What is read is sent to a provider, hence the fence."""
        real = self.real_name(name) if self.has(name) else None
        return real is not None and not is_hidden(real)

    def read(self, name: str, max_bytes: int) -> bytes:
        if self.unpacked is None:
            return read_bytes(self.root / name, self.what, max_bytes)
        if len(self.unpacked[name]) > max_bytes:
            raise UserError(
                f"The {self.what} {self.shown(name)} is over the limit of {max_bytes:,} bytes. "
                "Use a smaller file."
            )
        return self.unpacked[name]

    def names(self) -> list[str]:
        found = list(islice(self._walk() if self.unpacked is None else self.unpacked, self.max_files + 1))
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


def main_file(project: Project, max_bytes: int) -> str:
    """The one document that the project holds. Among several, only a plain sign picks one."""
    names = project.names()
    found = (
        whole_documents(project, max_bytes)
        or [name for name in names if suffix(name) in TEX_SUFFIXES]
        or [name for name in names if suffix(name) in (*TEXT_SUFFIXES, ".pdf")]
    )
    if not found:
        raise UserError(f"The {project.what} {project.root} holds no .tex, Markdown or PDF file.")
    readmes = b"\n".join(project.read(name, max_bytes) for name in names if name.startswith("00README"))
    declared = {b"".join(groups).decode(errors="replace") for groups in _TOP_LEVEL.findall(readmes)}
    depth = min(name.count("/") for name in found)
    uppermost = [name for name in found if name.count("/") == depth]
    for chosen in (
        [name for name in found if name in declared],
        uppermost,
        [name for name in uppermost if PurePosixPath(name).stem.lower() in MAIN_NAMES],
        [name for name in uppermost if project.has(f"{posixpath.splitext(name)[0]}.bbl")],
    ):
        if len(chosen) == 1:
            return chosen[0]
    several = listed(found, MAX_LISTED)
    advice = "Name" if project.unpacked is None else "Unpack it, and name"
    raise UserError(f"{project.root} holds several documents: {several}. {advice} the one that you mean.")
