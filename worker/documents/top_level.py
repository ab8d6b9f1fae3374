"""Which files of a folder or an archive make up its document. arXiv calls them the top-level files."""

import json
import posixpath
from collections.abc import Iterator
from pathlib import PurePosixPath

from models.errors import UserError
from models.naming import listed
from models.textfile import decode
from worker.documents.projects import (
    MAIN_NAMES,
    TEX_SUFFIXES,
    TEXT_SUFFIXES,
    Project,
    suffix,
    whole_documents,
)

MAX_LISTED = 8  # Files named in one line.
MAX_README_BYTES = 200_000  # Room for a thousand figures. YAML is slow to parse.
IGNORE_MARK = b"%auto-ignore"  # Starts a file that arXiv does not compile, such as a notice of withdrawal.
_DOCUMENT_SUFFIXES = (*TEX_SUFFIXES, ".pdf", ".ps")


def _entries(project: Project, readme: str) -> Iterator[tuple[str, str]]:
    """The files that a 00README names, each with its usage, which may be empty."""
    data = project.read(readme, MAX_README_BYTES)
    if suffix(readme) not in (".json", ".yaml", ".yml"):
        for line in data.decode("utf-8-sig", errors="replace").splitlines():
            match line.split():
                case [name, "toplevelfile" | "ignore" as usage]:
                    yield name, usage.removesuffix("file")
        return
    import yaml

    text = decode(data, project.shown(readme))
    try:
        table = json.loads(text) if suffix(readme) == ".json" else yaml.safe_load(text)
        for source in (table or {}).get("sources") or ():
            yield source["filename"].strip(), (source.get("usage") or "").lower()
    except (ValueError, yaml.YAMLError, RecursionError, AttributeError, KeyError, TypeError):
        raise UserError(
            f"{project.shown(readme)} does not list its sources as arXiv's format has them. Fix or remove it."
        ) from None


def _usages(project: Project, names: list[str]) -> dict[str, str]:
    """What the uppermost 00README files say of each file, in their order."""
    readmes = _uppermost([name for name in names if PurePosixPath(name).stem == "00README"])
    return {
        posixpath.normpath(posixpath.join(posixpath.dirname(readme), name)): usage
        for readme in readmes
        for name, usage in _entries(project, readme)
    }


def _is_printed(name: str, usage: str) -> bool:
    """An entry with no usage may also only set options for a .dvi file. An appended picture has no text."""
    return usage == "toplevel" or (usage in ("", "append") and suffix(name) in _DOCUMENT_SUFFIXES)


def _uppermost(names: list[str]) -> list[str]:
    depth = min((name.count("/") for name in names), default=0)
    return [name for name in names if name.count("/") == depth]


def _main_file(project: Project, found: list[str]) -> str:
    """Among several documents, only a plain sign picks one."""
    uppermost = _uppermost(found)
    for chosen in (
        uppermost,
        [name for name in uppermost if PurePosixPath(name).stem.lower() in MAIN_NAMES],
        [name for name in uppermost if project.has(f"{posixpath.splitext(name)[0]}.bbl")],
    ):
        if len(chosen) == 1:
            return chosen[0]
    advice = "Name" if project.members is None else "Unpack it, and name"
    several = listed(found, MAX_LISTED)
    raise UserError(f"{project.root} holds several documents: {several}. {advice} the one that you mean.")


def _compiled_by_arxiv(project: Project, names: list[str], whole: list[str], max_bytes: int) -> list[str]:
    """With no file declared, arXiv has joined all that compile, in the order of their names."""
    found = _uppermost(whole) or [name for name in names if suffix(name) in TEX_SUFFIXES]
    found = [name for name in found if not project.read(name, max_bytes).startswith(IGNORE_MARK)]
    if not found and [suffix(name) for name in names] not in ([".pdf"], [".ps"]):
        raise UserError(f"{project.root} has no TeX source. It may have been withdrawn.")
    return found if whole and found else [_main_file(project, found or names)]


def top_level_files(project: Project, max_bytes: int, *, from_arxiv: bool) -> tuple[list[str], list[str]]:
    """The files of the document in order, and warnings about the others that may belong to it."""
    names = project.names()
    usages = _usages(project, names)
    if declared := [name for name, usage in usages.items() if _is_printed(name, usage)]:
        if missing := [name for name in declared if name not in names]:
            raise UserError(f"The 00README of {project.root} names {missing[0]}, which is not there. Add it.")
        if any(usages[name] != "append" for name in declared):
            return declared, []
    names = [
        name for name in names if usages.get(name) != "ignore" and PurePosixPath(name).stem != "00README"
    ]
    whole = [name for name in whole_documents(project, max_bytes) if usages.get(name) != "ignore"]
    if from_arxiv:
        return _compiled_by_arxiv(project, names, whole, max_bytes) + declared, []
    found = (
        whole
        or [name for name in names if suffix(name) in TEX_SUFFIXES]
        or [name for name in names if suffix(name) in (*TEXT_SUFFIXES, ".pdf")]
        or [name for name in names if suffix(name) == ".ps"]
    )
    if not found:
        raise UserError(f"The {project.what} {project.root} holds no .tex, Markdown or PDF file.")
    main = _main_file(project, found)
    others = listed([name for name in _uppermost(whole) if name != main], MAX_LISTED)
    left_out = f"{project.shown(main)} is read without the other documents beside it: {others}."
    return [main, *declared], [left_out] if others else []
