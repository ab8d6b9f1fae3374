"""The outline of a document in any format. Asking twice about the same text reads it once."""

from functools import lru_cache

from models.errors import UserError
from worker.documents.documents import Document, Format
from worker.documents.spans import MarkupError
from worker.documents.tex.macros import split_macros
from worker.proof.outline import markdown
from worker.proof.outline.assembling import Outlined
from worker.proof.outline.records import Marked, Outline
from worker.proof.outline.tex import latex


@lru_cache(maxsize=1)
def _of_text(text: str, form: Format, pages: tuple[int, ...]) -> Outlined:
    if form is Format.TEX:
        return latex.outlined(text)
    found = markdown.outlined(text, pages)
    macros = {name: macro.source for name, macro in split_macros(text)[0].items()}
    return Outlined(found.outline.model_copy(update={"macros": macros}), found.spans, found.faults)


def _place(document: Document, line: int) -> str:
    return str(document.origins.places((line, line))[0])


def _outlined(document: Document) -> Outlined:
    origins = document.origins.lines if document.format is Format.PDF else ()
    pages = tuple(index for index, (_, line) in enumerate(origins, 1) if line == 1)
    try:
        return _of_text(document.text, document.format, pages)
    except MarkupError as error:
        line = document.text.count("\n", 0, error.position) + 1
        raise UserError(f"{_place(document, line)}: {error}") from None


def outline_of(document: Document) -> Outline:
    """Read LaTeX with `packages=True`, for what its `.sty` files declare."""
    return _outlined(document).outline


def outline_warnings(document: Document) -> list[str]:
    """Each broken reference, repeated label and unclosed statement or proof, with its place."""
    return [f"{_place(document, line)}: {fault}" for line, fault in _outlined(document).faults]


def wordings(document: Document) -> dict[Marked, str]:
    """The text of each statement, without anything else that stands on its lines."""
    found = _outlined(document)
    return {
        each: span.of(document.text) for each, span in zip(found.outline.statements, found.spans, strict=True)
    }
