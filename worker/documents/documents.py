"""A document as one text, from a text file, a PDF or a LaTeX project."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from enum import StrEnum

from models.errors import UserError
from models.textfile import decode
from worker.documents import pdf
from worker.documents.origins import Origins
from worker.documents.projects import TEX_SUFFIXES, Project, suffix
from worker.documents.tex.bibliography import cited_entries, filed_entries, own_entries
from worker.documents.tex.inputs import Expansion
from worker.documents.tex.joining import Traced, joined
from worker.documents.top_level import top_level_files

MAX_BYTES = 10_000_000  # Of text: a long book with all its inputs.
MAX_FILE_BYTES = 100_000_000  # Of a PDF or an archive, with its pictures.


class Format(StrEnum):
    TEX = "tex"
    TEXT = "text"  # Markdown or plain.
    PDF = "pdf"


@dataclass(frozen=True)
class Document:
    """A user's document as one text. Only LaTeX is changed: it has its inputs, and only what it prints."""

    name: str  # As the user gave it.
    format: Format
    text: str
    origins: Origins
    bibliography: Mapping[str, str] = field(default_factory=dict)  # From .bbl and .bib files, by key.
    warnings: tuple[str, ...] = ()  # For the user.
    # Each text or LaTeX file that has lines in the text, as it was read, by its name in `origins`.
    sources: Mapping[str, bytes] = field(default_factory=dict)
    unread: tuple[str, ...] = ()  # The warnings about printed things that are not in the text.
    pdf: bytes = b""  # The file, if it is one.
    of_its_text: tuple[str, ...] = ()  # The warnings that do not hold for the images of its pages.
    scanned: bool = False  # It is a PDF with no text.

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


def of_text(name: str, file: str, data: bytes, what: str) -> Document:
    if len(data) > MAX_BYTES:
        raise UserError(f"The {what} {file} is over the limit of {MAX_BYTES:,} bytes. Use a smaller file.")
    text = decode(data, f"The {what} {file}")
    lines = tuple((file, number) for number in range(1, text.count("\n") + 2))
    return Document(name, Format.TEXT, text, Origins(file=file, lines=lines), sources={file: data})


def of_pdf(name: str, file: str, data: bytes, what: str) -> Document:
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
    document = Document(
        name, Format.PDF, "\n".join(pages), Origins(file=file, lines=lines), {}, tuple(warnings)
    )
    return replace(document, pdf=data, of_its_text=tuple(warnings), scanned=len(blank) == len(pages))


def of_tex(name: str, project: Project, mains: list[str], packages: bool) -> Document:
    parts: dict[str, Traced] = {}
    bibliography, sources, warnings, unread, size = dict[str, str](), dict[str, bytes](), [], [], 0
    for main in mains:
        expansion = Expansion(project, main, MAX_BYTES, packages)
        text, _ = parts[project.shown(main)] = expansion.text()
        if (size := size + len(text)) > MAX_BYTES:
            raise UserError(f"{name} is over the limit of {MAX_BYTES:,} bytes. Give one of its files.")
        bibliography |= filed_entries(project, main, text)
        sources |= expansion.sources
        warnings += expansion.warnings
        unread += expansion.unread
    inputs = {file for main, (_, lines) in parts.items() for file, _ in lines if file != main}
    files = [file for file in parts if file not in inputs] or list(parts)
    text, lines = joined([parts[file] for file in files]) if len(files) > 1 else parts[files[0]]
    origins, unseen = Origins(file=files[0], lines=tuple(lines)), tuple(dict.fromkeys(unread))
    sources = {file: sources[file] for file in dict.fromkeys(file for file, _ in lines)}
    return Document(name, Format.TEX, text, origins, bibliography, (*warnings, *unseen), sources, unseen)


def refuse_postscript(file: str, data: bytes, what: str) -> None:
    if pdf.is_postscript(data):
        raise UserError(f"The {what} {file} is PostScript. Give its source, or make a PDF of it with ps2pdf.")


def _of_files(name: str, project: Project, mains: list[str], packages: bool) -> Document:
    for main in mains:
        file, data = project.shown(main), project.read(main, MAX_FILE_BYTES)
        refuse_postscript(name if len(project.members or ()) == 1 else file, data, project.what)
        if pdf.is_pdf(data) or suffix(main) not in TEX_SUFFIXES:
            if len(mains) > 1:
                raise UserError(
                    f"{name} is several files joined, and {main} is not TeX. Give the PDF of the whole, "
                    "or name one file."
                )
            return (of_pdf if pdf.is_pdf(data) else of_text)(name, file, data, project.what)
    return of_tex(name, project, mains, packages)


def of_project(name: str, project: Project, packages: bool, *, from_arxiv: bool = False) -> Document:
    mains, warnings = top_level_files(project, MAX_FILE_BYTES, from_arxiv=from_arxiv)
    document = _of_files(name, project, mains, packages)
    return replace(document, warnings=(*document.warnings, *warnings))
