"""The works that a LaTeX paper cites, from its own text or from its .bbl or .bib files."""

import posixpath
import re
from collections.abc import Iterator, Mapping
from itertools import pairwise

from worker.documents.projects import Project

MAX_BIB_BYTES = 30_000_000  # A group's shared .bib file. Only the cited entries are sent.
MAX_ENTRY = 1_200  # Characters. What comes later is an abstract or a review.

CITE = re.compile(r"\\[a-zA-Z]{0,8}[cC]ite[a-z]{0,8}\*?\s*(?:\[[^][]*\]\s*){0,2}\{([^{}]*)\}")
_FILES = re.compile(r"\\(?:bibliography|addbibresource(?:\[[^][]*\])?)\s*\{([^{}]*)\}")
# An entry of LaTeX, of amsrefs, of biblatex or of BibTeX, or else what ends the last one.
_ENTRY = re.compile(
    r"\\(?:bibitem\s*(?:\[[^][]*\])?|bib|entry)\s*\{([^{}]*)\}|^[ \t]*@\w+\s*[{(]\s*([^,\s{}]+)\s*,"
    r"|\\end\{(?:thebibliography|biblist)\}|\\endentry|\Z",
    re.MULTILINE,
)
_BOOKKEEPING = re.compile(r"\\strng\{\w+\}\{\w+\}|hash=\w+|%\n|\\newblock")


def _entries(text: str) -> Iterator[tuple[str, str]]:
    for entry, after in pairwise(_ENTRY.finditer(text)):
        if key := entry[1] or entry[2]:
            words = _BOOKKEEPING.sub("", text[entry.end() : after.start()]).split()
            yield key.strip(), " ".join(words)[:MAX_ENTRY]


def filed_entries(project: Project, main: str, text: str) -> dict[str, str]:
    """The entries of the .bib and .bbl files, by key. The .bbl wins, since it is what the paper prints."""
    given = (name.strip().removesuffix(".bib") for names in _FILES.findall(text) for name in names.split(","))
    bibs = (posixpath.normpath(posixpath.join(posixpath.dirname(main), f"{name}.bib")) for name in given)
    files = filter(project.offers, (*bibs, f"{posixpath.splitext(main)[0]}.bbl")) if CITE.search(text) else ()
    # A stray byte in an author's name is no reason to refuse a paper.
    texts = (project.read(name, MAX_BIB_BYTES).decode(errors="replace") for name in files)
    return {key: entry for each in texts for key, entry in _entries(each)}


def own_entries(text: str) -> dict[str, str]:
    return dict(_entries(text))


def cited_entries(text: str, entries: Mapping[str, str]) -> list[str]:
    """One line for each work that `text` cites, that `entries` knows, and that `text` does not print."""
    printed = own_entries(text)
    keys = dict.fromkeys(key.strip() for keys in CITE.findall(text) for key in keys.split(","))
    return [f"[{key}] {entries[key]}" for key in keys if key in entries and key not in printed]
