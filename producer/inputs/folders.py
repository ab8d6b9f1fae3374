"""Tells a folder that is one LaTeX project from one that holds several documents, and finds those."""

import re
from pathlib import Path, PurePosixPath

from producer.inputs.projects import TEX_SUFFIXES, Project, suffix, whole_documents

MAX_SOURCE_BYTES = 100_000_000

_TEXT_SUFFIXES = (".md", ".markdown", ".txt")
_ARCHIVE_SUFFIXES = (".zip", ".tar", ".gz", ".tgz")
_MAIN_NAMES = ("main", "ms", "paper")
_ABOUT_THE_FOLDER = re.compile(r"(00)?readme|licen[cs]e|copying|changelog", re.IGNORECASE)
_TAKES_IN = re.compile(
    rb"\\(?:input|include|subfile|includegraphics|includepdf|(?:sub)?import\*?\s*\{[^{}]*\})"
    rb"\*?\s*(?:\[[^][]*\])?(?:\s*\{([^{}]+)\}|\s+([\w./-]+))"
)


def _stem(name: str) -> str:
    return PurePosixPath(name).stem


def _folder(name: str) -> str:
    return name.rpartition("/")[0]


def _within(name: str, folder: str) -> bool:
    return not folder or name.startswith(f"{folder}/")


def _parts(project: Project, sources: list[str]) -> list[tuple[str, str]]:
    """The folder of each source, with the bare name of each file that it takes in."""
    return [
        (_folder(source), _stem((braced or bare).decode(errors="replace").strip()))
        for source in sources
        for braced, bare in _TAKES_IN.findall(project.read(source, MAX_SOURCE_BYTES))
    ]


def _names_its_main_file(folder: str, names: list[str], whole: set[str]) -> bool:
    here = [name for name in names if _folder(name) == folder]
    sources = [name for name in here if suffix(name) in TEX_SUFFIXES]
    documents = [name for name in sources if name in whole] or sources
    return any(_stem(name).lower() in _MAIN_NAMES for name in documents) or (
        bool(sources) and any(PurePosixPath(name).name.startswith("00README") for name in here)
    )


def documents_in(path: Path, what: str, *, every: bool = False) -> list[Path]:
    """The documents in a folder at any depth, in the order of their names. Anything else is one document.

    So is a folder with a main.tex or the like, whatever else it holds, unless `every` is asked for. A file
    that a LaTeX source takes in, or a PDF beside its source, is not a document of its own.
    """
    if not path.is_dir():
        return [path]
    project = Project(path, what)
    names = project.names()
    whole = set(whole_documents(project, MAX_SOURCE_BYTES))
    sources = [name for name in names if suffix(name) in TEX_SUFFIXES]
    takers: dict[str, set[str]] = {}
    for folder, stem in _parts(project, sources):
        takers.setdefault(stem, set()).add(folder)
    compiled = {name.rpartition(".")[0] for name in sources}

    def stands_alone(name: str) -> bool:
        if name in whole:
            return True
        taken = any(_within(name, folder) for folder in takers.get(_stem(name), ()))
        if suffix(name) == ".pdf":
            return not taken and name.rpartition(".")[0] not in compiled
        if suffix(name) in TEX_SUFFIXES:
            return not taken and not any(_within(name, _folder(other)) for other in whole)
        if suffix(name) in _TEXT_SUFFIXES:
            return not _ABOUT_THE_FOLDER.match(_stem(name))
        return suffix(name) in _ARCHIVE_SUFFIXES and not name.lower().endswith(".synctex.gz")

    folders = [] if every else sorted({_folder(name) for name in sources}, key=len)
    projects = [folder for folder in folders if _names_its_main_file(folder, names, whole)]
    found = {
        next((folder for folder in projects if _within(name, folder)), name)
        for name in names
        if stands_alone(name)
    }
    if len(found) < 2 and found <= whole:  # Its inputs may lie anywhere in the folder.
        return [path]
    return [path / name for name in sorted(found, key=_in_counting_order)]


def _in_counting_order(name: str) -> list[str]:
    """So that p2 comes before p10."""
    return [part.zfill(20) if part.isdecimal() else part for part in re.split(r"(\d+)", name.casefold())]
