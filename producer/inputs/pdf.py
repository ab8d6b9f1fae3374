"""The text of a PDF, page by page."""

import re
import unicodedata
from collections.abc import Iterator

from models.errors import UserError
from producer.inputs.subprocess_reader import ReaderDied, in_subprocess

MAX_PAGES = 1_000
MIN_LETTERS = 10  # A page with fewer holds a number or a stamp at most.

FOR_MODELS = (
    "[This text was extracted from a PDF, so its formulas are unreliable: exponents, indices, fractions, "
    "bars and negations may be lost or misplaced. Where a formula is ambiguous, say so, and do not guess.]"
)

_POSTSCRIPT = re.compile(rb"\x04?%!(?:PS|\s*[\r\n]%%)")  # Not the "%!TEX" of editors.
_LIGATURE = re.compile("[\ufb00-\ufb06]")
_UNPRINTABLE = re.compile("[\0-\x08\x0b-\x1f\ud800-\udfff\uffff]")


def is_pdf(data: bytes) -> bool:
    return data.startswith(b"%PDF-")


def is_postscript(data: bytes) -> bool:
    return _POSTSCRIPT.match(data) is not None


def has_text(page: str) -> bool:
    return sum(map(str.isalpha, page)) >= MIN_LETTERS


def _cleaned(page: str) -> str:
    # PDFium joins a word that was hyphenated at a line's end, and leaves U+FFFE at the joint.
    page = page.replace("\r\n", "\n").replace("\ufffe", "")
    page = _LIGATURE.sub(lambda found: unicodedata.normalize("NFKC", found[0]), page)
    return _UNPRINTABLE.sub("\ufffd", page)


def _pages(data: bytes, name: str, max_bytes: int) -> Iterator[str]:
    import pypdfium2

    size = 0
    try:
        with pypdfium2.PdfDocument(data) as pdf:
            for page in pdf:
                text = _cleaned(page.get_textpage().get_text_range())
                page.close()
                size += len(text.encode())
                if len(pdf) > MAX_PAGES or size > max_bytes:
                    raise UserError(
                        f"{name} is over the limit of {MAX_PAGES:,} pages or {max_bytes:,} bytes of text. "
                        "Give only the pages that matter."
                    )
                yield text
    except pypdfium2.PdfiumError as error:
        cause = "is locked by a password" if "password" in str(error).lower() else "is damaged"
        raise UserError(f"{name} is a PDF that {cause}. Give its .tex source, or another copy.") from None


def pdf_pages(data: bytes, name: str, max_bytes: int) -> list[str]:
    """The text of each page, with U+FFFD for a glyph that has no character. `name` starts an error."""
    pages: list[str] = []
    try:
        pages.extend(in_subprocess(_pages, data, name, max_bytes))
    except ReaderDied as limits:
        raise UserError(
            f"{name} is a PDF whose page {len(pages) + 1} cannot be read within {limits}. A very detailed "
            "drawing or damage can cause that. Give its .tex source, or a copy without that drawing."
        ) from None
    if not any(map(has_text, pages)):
        raise UserError(
            f"{name} is a PDF with no text, probably a scan. Give its .tex source, or add text with an OCR "
            "program such as ocrmypdf."
        )
    return pages
