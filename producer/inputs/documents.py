"""Problems, proofs, papers and references: a file, a LaTeX project in a folder or an archive, or arXiv:ID."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from models.errors import UserError
from models.textfile import read_bytes
from producer.inputs.arxiv import names_arxiv, read_arxiv
from worker.documents import pdf
from worker.documents.archives import ARCHIVE_SUFFIXES, is_archive, members
from worker.documents.documents import (
    MAX_BYTES,
    MAX_FILE_BYTES,
    Document,
    Format,
    of_pdf,
    of_project,
    of_tex,
    of_text,
    refuse_postscript,
)
from worker.documents.projects import TEX_SUFFIXES, Project, suffix


def _open(path: Path, what: str, packages: bool) -> Document:
    name = str(path)
    if path.is_dir():
        return of_project(name, Project(path, what), packages)
    if names_arxiv(path):
        return read_arxiv(name, what, packages)
    # A source that was downloaded from arXiv by hand has its id for a name.
    packed = suffix(name) in (".pdf", ".ps", *ARCHIVE_SUFFIXES) or not suffix(name)[1:].isalpha()
    data = read_bytes(path, what, MAX_FILE_BYTES if packed else MAX_BYTES)
    refuse_postscript(name, data, what)
    if pdf.is_pdf(data):
        return of_pdf(name, name, data, what)
    if is_archive(data):
        with members(data, name) as files:
            return of_project(name, Project(path, what, files), packages)
    if suffix(name) in TEX_SUFFIXES:
        return of_tex(name, Project(path.parent, what), [path.name], packages)
    return of_text(name, name, data, what)


def read_document(path: Path, what: str, *, packages: bool = False, scans: bool = False) -> Document:
    """Reads a document. With `packages`, its text also holds the `.sty` files beside the main one.

    A PDF with no text is an error, unless `scans` are welcome.
    """
    try:
        document = _open(path, what, packages)
    except MemoryError:
        raise UserError(
            f"There is too little memory to read the {what} {path}. Allow more, or give only its text."
        ) from None
    if document.scanned and not scans:
        raise UserError(
            f"The {what} {path} is a PDF with no text, probably a scan. Give its .tex source, or add text "
            "with an OCR program such as ocrmypdf."
        )
    if not (document.scanned or document.text.strip()):
        raise UserError(f"The {what} {path} is empty. Fill it in, or name another file.")
    return document


@dataclass(frozen=True)
class Reading:
    """What the models get of a document, and what the user should know about that."""

    text: str
    warnings: tuple[str, ...]
    in_part: "Callable[[int], Reading] | None" = None  # Gives a shorter one, for this many bytes.
    book: Document | None = None  # If the text has only a part of it, and the rest belongs in the library.

    def fitted(self, room: int) -> "Reading":
        """The same, or a statement with less of its paper if the whole takes over `room` bytes."""
        return self.in_part(room) if self.in_part and len(self.text.encode()) > room else self


def read_problem(path: Path, label: str | None = None) -> Reading:
    document = read_document(path, "problem", packages=label is not None)
    if label is not None and document.format is not Format.TEX:
        raise UserError(f"--label picks a theorem from a .tex file, and {path} is not one. Leave it out.")
    if label is None:
        return Reading(document.framed(document.text), document.warnings)
    from producer.inputs.paper.posing import posing  # It builds on this module.

    return posing(document, label)
