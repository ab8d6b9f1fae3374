"""What the `literature` tool is asked, and what it answers."""

import re
from enum import StrEnum

from models.frozen import Frozen

ARXIV_ID = re.compile(r"(?:\d{4}\.\d{4,5}|[a-z-]{2,20}(?:\.[A-Z]{2})?/\d{7})(?:v\d{1,3})?", re.ASCII)


def without_version(paper: str) -> str:
    return re.sub(r"v\d+$", "", paper)


class Search(Frozen):
    """A request for the papers and the theorems that fit some words."""

    query: str
    limit: int  # For each service.


class Hit(Frozen):
    service: str
    paper: str = ""  # Its arXiv id. Empty if it is from elsewhere, and cannot be opened.
    title: str = ""
    authors: tuple[str, ...] = ()
    year: int | None = None
    name: str = ""  # Of a theorem.
    text: str = ""  # The abstract, or the theorem.


class Searched(Frozen):
    query: str
    hits: tuple[Hit, ...] = ()
    down: tuple[str, ...] = ()  # A sentence on each service that gave no answer.


class Reading(Frozen):
    """A request to open a paper, and for passages of it."""

    paper: str  # An arXiv id. With no version, the latest is meant.
    query: str = ""  # Words, or "#12" for the passages from that one on. With none, no passage is shown.
    limit: int = 1
    quotations: tuple[str, ...] = ()  # Each is sought word for word, however its lines are broken.


class Access(StrEnum):
    OPEN = "open"
    MISSING = "missing"  # arXiv says that it has no such paper, or no such version.
    WITHDRAWN = "withdrawn"  # Its latest version is, whichever one was asked for.
    UNREADABLE = "unreadable"
    DOWN = "down"  # Nothing is known, since the service gave no answer.


class Work(Frozen):
    """One version of a paper."""

    paper: str  # With its version, if it exists.
    access: Access
    latest: str = ""  # The id of its latest version.
    title: str = ""
    authors: tuple[str, ...] = ()
    year: int | None = None
    note: str = ""  # Why it is not open; or a warning about its text, as for a PDF.
    sha256: str = ""  # Of the file that was read.
    passages: int = 0


class Excerpt(Frozen):
    number: int  # Of its first passage, from 1.
    text: str


class Read(Frozen):
    work: Work
    found: tuple[Excerpt, ...] = ()
    places: tuple[Excerpt | None, ...] = ()  # The text around each quotation. Empty unless the work is open.

    @property
    def down(self) -> tuple[str, ...]:
        """As in `Searched`."""
        work = self.work
        return (
            (f"arXiv:{work.paper} could not be fetched. {work.note}",) if work.access is Access.DOWN else ()
        )
