"""A paper of arXiv: its source, or else its PDF. The caller does the downloading."""

import re
from collections.abc import Callable
from dataclasses import replace
from enum import StrEnum
from http import HTTPStatus
from pathlib import Path

from models.errors import UserError
from worker.documents.archives import is_archive, members
from worker.documents.documents import Document, Format, of_pdf, of_project
from worker.documents.pdf import is_pdf, is_postscript
from worker.documents.projects import Project

_TEX = re.compile(rb"\\document[cs]|\\(?:bye|end)\s*$|\A%auto-ignore", re.MULTILINE)
# What it means when arXiv has no file to give.
NO_FILE: dict[int, str] = {
    HTTPStatus.FORBIDDEN: "Its authors keep the source private, or arXiv blocks this machine.",
    HTTPStatus.NOT_FOUND: "The paper was withdrawn, or the id is wrong. Check it, or try an earlier version.",
    HTTPStatus.REQUEST_ENTITY_TOO_LARGE: "It is too large.",
}


class Refused(UserError):
    """The server answered a download with an error status."""

    def __init__(self, message: str, status: int) -> None:
        super().__init__(message)
        self.status = status


class Form(StrEnum):
    """A file that arXiv has of each version, by the folder that it is in."""

    SOURCE = "src"
    PDF = "pdf"

    def fault(self, data: bytes) -> str | None:
        """What is wrong with a download. A page that asks robots to wait comes with status 200."""
        if is_pdf(data):
            return None
        if self is Form.PDF:
            return "something other than a PDF"
        if is_archive(data) or is_postscript(data) or _TEX.search(data):
            return None
        return "something other than a paper's source"


def source_or_pdf(name: str, fetch: Callable[[Form], bytes]) -> bytes:
    """An archive, one file, or the PDF if arXiv gives no more. `fetch` may raise `Refused`."""
    statuses = []
    for form in Form:
        try:
            return fetch(form)
        except Refused as refusal:
            if refusal.status not in NO_FILE:
                raise
            statuses.append(refusal.status)
    source, printed = statuses
    raise UserError(
        f"arXiv gives neither the source of {name} (HTTP {source}) nor its PDF (HTTP {printed}). "
        f"{NO_FILE[source]}"
    )


def of_arxiv(name: str, what: str, data: bytes, pdf: Callable[[], bytes], packages: bool) -> Document:
    """The paper from what `source_or_pdf` gave. If that cannot give the whole paper, from its PDF."""
    if is_pdf(data):
        return of_pdf(name, name, data, what)
    try:
        with members(data, name) as files:
            document = of_project(name, Project(Path(name), what, files), packages, from_arxiv=True)
        if document.format is not Format.TEXT and not document.unread:
            return document
        fault = f"The source of {name} is not all TeX."
    except UserError as error:
        fault = str(error)
    try:
        document = of_pdf(name, name, pdf(), what)
    except UserError as error:
        raise UserError(f"{fault} Its PDF does not serve either. {error}") from None
    return replace(document, warnings=(*document.warnings, f"arXiv's PDF stands in for the source. {fault}"))
