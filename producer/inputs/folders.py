"""Tells a folder that is one LaTeX project from one that holds several documents, and finds those."""

import re
from collections import Counter, defaultdict
from pathlib import Path, PurePosixPath

from worker.documents.archives import ARCHIVE_SUFFIXES
from worker.documents.projects import (
    MAIN_NAMES,
    TEX_SUFFIXES,
    TEXT_SUFFIXES,
    Project,
    suffix,
    whole_documents,
)

MAX_FILES = 50_000  # A thousand papers with their figures.
MAX_SOURCE_BYTES = 100_000_000

_UNREAD_SUFFIXES = (".djvu", ".doc", ".docx", ".epub", ".htm", ".html", ".odt", ".rtf")
_OUR_OWN = ("run.json", "proofmill.db")  # A folder with one of these holds results.
_ABOUT_THE_FOLDER = re.compile(r"(00)?readme|licen[cs]e|copying|changelog", re.IGNORECASE)
_TAKES_IN = re.compile(
    rb"\\(?:input|include|subfile|includegraphics|includepdf|(?:sub)?import\*?\s*\{[^{}]*\})"
    rb"\*?\s*(?:\[[^][]{0,500}\])?(?:\s*\{([^{}]+)\}|\s+([\w./-]+))"
)


def _stem(name: str) -> str:
    return PurePosixPath(name).stem


def _folders(name: str) -> list[str]:
    """The folders that hold a file, from the outermost, which is "", to its own."""
    parts = name.split("/")
    return ["/".join(parts[:depth]) for depth in range(len(parts))]


def _names(project: Project) -> list[str]:
    names = project.names()
    results = {_folders(name)[-1] for name in names if PurePosixPath(name).name in _OUR_OWN} - {""}
    return [name for name in names if results.isdisjoint(_folders(name))]


def _takers(project: Project, sources: list[str]) -> dict[str, set[str]]:
    """The folders of the sources that take a file in, by the bare name of that file."""
    takers = defaultdict(set)
    for source in sources:
        for braced, bare in _TAKES_IN.findall(project.read(source, MAX_SOURCE_BYTES)):
            name = PurePosixPath((braced or bare).decode(errors="replace").strip())
            for spelling in {name.name, name.stem} - {_stem(source)}:
                takers[spelling].add(_folders(source)[-1])
    return takers


def _projects(names: list[str], sources: list[str]) -> set[str]:
    """The folders that name their main file."""
    declared = {_folders(name)[-1] for name in names if _stem(name) == "00README"}
    homes = ((name, _folders(name)[-1]) for name in sources)
    return {folder for name, folder in homes if folder in declared or _stem(name).lower() in MAIN_NAMES}


def _in_counting_order(name: str) -> tuple[list[str], str]:
    """A sort key by which p2 comes before p10. The name itself decides between p1 and p01."""
    parts = re.split(r"(\d+)", name.casefold())
    return [part.zfill(20) if part.isdecimal() else part for part in parts], name


def documents_in(path: Path, what: str, *, every: bool = False) -> list[Path]:
    """The documents in a folder at any depth, in the order of their names. Anything else is one document.

    A file that a LaTeX source takes in, or a PDF beside its source, is no document of its own. Unless `every`
    is asked for, neither is a loose piece of LaTeX near one whole document, nor anything near a main.tex.
    """
    if not path.is_dir():
        return [path]
    project = Project(path, what, max_files=MAX_FILES)
    names = _names(project)
    sources = [name for name in names if suffix(name) in TEX_SUFFIXES]
    whole = set(whole_documents(project, MAX_SOURCE_BYTES)).intersection(sources)
    alone = {folder for folder, n in Counter(_folders(name)[-1] for name in whole).items() if n == 1}
    takers, compiled = _takers(project, sources), {name.rpartition(".")[0] for name in sources}

    def stands_alone(name: str) -> bool:
        taken = not takers.get(_stem(name), set()).isdisjoint(_folders(name))
        if suffix(name) in TEX_SUFFIXES:
            return name in whole or (not taken and (every or alone.isdisjoint(_folders(name))))
        if suffix(name) == ".pdf":
            return not taken and name.rpartition(".")[0] not in compiled
        if suffix(name) in TEXT_SUFFIXES:
            return not _ABOUT_THE_FOLDER.match(_stem(name))
        return suffix(name) in ARCHIVE_SUFFIXES and not name.lower().endswith(".synctex.gz")

    projects = set() if every else _projects(names, sources)
    found = {
        next((folder for folder in _folders(name) if folder in projects), name)
        for name in filter(stands_alone, names)
    }
    if len(found) < 2 and found <= whole:  # Its inputs may lie anywhere in the folder.
        return [path]
    return [path / name for name in sorted(found, key=_in_counting_order)]


def unread_in(path: Path) -> list[Path]:
    """The files of a folder that look like papers, in a format that cannot be read."""
    names = _names(Project(path, "folder", max_files=MAX_FILES)) if path.is_dir() else []
    return [path / name for name in names if suffix(name) in _UNREAD_SUFFIXES]
