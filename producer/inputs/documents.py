"""Problems, proofs, papers and references: a file, a LaTeX project in a folder or an archive, or arXiv:ID."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path

from models.errors import UserError
from models.textfile import decode, read_bytes
from producer.inputs import pdf
from producer.inputs.archives import ARCHIVE_SUFFIXES, LONE_FILE, is_archive, unpack
from producer.inputs.arxiv import arxiv_source, names_arxiv
from producer.inputs.origins import Origins
from producer.inputs.projects import TEX_SUFFIXES, Project, main_file, suffix
from producer.inputs.tex.bibliography import cited_entries, filed_entries, own_entries
from producer.inputs.tex.inputs import Expansion
from producer.inputs.tex.theorems import pick_theorem

MAX_BYTES = 1_000_000  # Of text: a long paper with all its inputs. More would fill any model's context.
MAX_FILE_BYTES = 100_000_000  # Of a PDF or an archive, with its pictures.


class Format(StrEnum):
    TEX = "tex"
    TEXT = "text"  # Markdown or plain.
    PDF = "pdf"


@dataclass(frozen=True)
class Document:
    """A user's document as one text. Only LaTeX is changed: its inputs are put in, its comments left out."""

    name: str  # As the user gave it.
    format: Format
    text: str
    origins: Origins
    bibliography: Mapping[str, str] = field(default_factory=dict)  # From .bbl and .bib files, by key.
    warnings: tuple[str, ...] = ()  # For the user.

    @property
    def caveat(self) -> str:
        """What a model must be told before it reads any part of the text."""
        return pdf.FOR_MODELS if self.format is Format.PDF else ""

    def framed(self, part: str) -> str:
        """A part of the text as models get it: after the caveat, and before the works that it cites."""
        known = own_entries(self.text) | dict(self.bibliography) if self.format is Format.TEX else {}
        cited = cited_entries(part, known)
        works = "\n% Works cited\n" + "\n".join(cited) + "\n" if cited else ""
        return (self.caveat and f"{self.caveat}\n\n") + part + works


def _text(name: str, file: str, data: bytes, what: str) -> Document:
    if len(data) > MAX_BYTES:
        raise UserError(f"The {what} {file} is over the limit of {MAX_BYTES:,} bytes. Use a smaller file.")
    text = decode(data, f"The {what} {file}")
    lines = tuple((file, number) for number in range(1, text.count("\n") + 2))
    return Document(name, Format.TEXT, text, Origins(file=file, lines=lines))


def _pdf(name: str, file: str, data: bytes, what: str) -> Document:
    pages = pdf.pdf_pages(data, f"The {what} {file}", MAX_BYTES)
    lines = tuple(
        (f"{file}#page={number}", line)
        for number, page in enumerate(pages, 1)
        for line in range(1, page.count("\n") + 2)
    )
    warnings = [
        f"{file} is a PDF, so its formulas are unreliable. The models are told so. Prefer its source."
    ]
    if blank := [str(number) for number, page in enumerate(pages, 1) if not pdf.has_text(page)]:
        warnings.append(f"These pages of {file} hold no text, so no model sees them: {', '.join(blank)}.")
    return Document(name, Format.PDF, "\n".join(pages), Origins(file=file, lines=lines), {}, tuple(warnings))


def _tex(name: str, project: Project, main: str, packages: bool) -> Document:
    expansion = Expansion(project, main, MAX_BYTES, packages)
    text = expansion.text()
    origins = Origins(file=project.shown(main), lines=tuple(expansion.origins))
    bibliography = filed_entries(project, main, text)
    return Document(name, Format.TEX, text, origins, bibliography, tuple(expansion.warnings))


def _of_project(name: str, project: Project, packages: bool) -> Document:
    main = main_file(project, MAX_FILE_BYTES)
    data = project.read(main, MAX_FILE_BYTES)
    if pdf.is_pdf(data):
        return _pdf(name, project.shown(main), data, project.what)
    if suffix(main) in TEX_SUFFIXES:
        return _tex(name, project, main, packages)
    return _text(name, project.shown(main), data, project.what)


def _open(path: Path, what: str, packages: bool) -> Document:
    name, remote = str(path), names_arxiv(path)
    if path.is_dir():
        return _of_project(name, Project(path, what), packages)
    file = arxiv_source(name, MAX_FILE_BYTES) if remote else path
    # A source that was downloaded from arXiv by hand has its id for a name.
    packed = remote or suffix(name) in (".pdf", *ARCHIVE_SUFFIXES) or not suffix(name)[1:].isalpha()
    data = read_bytes(file, what, MAX_FILE_BYTES if packed else MAX_BYTES)
    if pdf.is_pdf(data):
        return _pdf(name, name, data, what)
    if remote or is_archive(data):
        files = unpack(data, name) if is_archive(data) else {LONE_FILE: data}
        return _of_project(name, Project(path, what, files), packages)
    if suffix(name) in TEX_SUFFIXES:
        return _tex(name, Project(path.parent, what), path.name, packages)
    return _text(name, name, data, what)


def read_document(path: Path, what: str, *, packages: bool = False) -> Document:
    """Reads a document. With `packages`, its text also holds the `.sty` files beside the main one."""
    document = _open(path, what, packages)
    if not document.text.strip():
        raise UserError(f"The {what} {path} is empty. Fill it in, or name another file.")
    return document


@dataclass(frozen=True)
class Reading:
    """What the models get of a document, and what the user should know about that."""

    text: str
    warnings: tuple[str, ...]


def read_problem(path: Path, label: str | None = None) -> Reading:
    document = read_document(path, "problem", packages=label is not None)
    if label is not None and document.format is not Format.TEX:
        raise UserError(f"--label picks a theorem from a .tex file, and {path} is not one. Leave it out.")
    text = document.text if label is None else pick_theorem(document.text, label.strip(), document.name)
    return Reading(document.framed(text), document.warnings)
