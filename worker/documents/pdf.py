"""The pages of a PDF, as text and as images."""

import re
import unicodedata
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeVar

from models.errors import UserError
from models.pictures import Picture
from worker.documents.subprocess_reader import ReaderDied, in_subprocess

if TYPE_CHECKING:
    from PIL.Image import Image

MAX_PAGES = 1_000
MIN_LETTERS = 10  # A page with fewer holds a number or a stamp at most.
IMAGE_SIDE = 2000  # Pixels: the most that Claude takes in a request of many images, and 171 an inch on A4.
GLANCE_SIDE = 500  # Pixels, for seeing whether a page has ink.
MAX_IMAGE_BYTES = 250_000_000  # Of all pages together.

T = TypeVar("T")

FOR_MODELS = (
    "[This text was extracted from a PDF, so its formulas are unreliable: exponents, indices, fractions, "
    "bars and negations may be lost or misplaced. Where a formula is ambiguous, say so, and do not guess.]"
)

_FEWER_PAGES = "Give only the pages that matter."
_POSTSCRIPT = re.compile(rb"\x04?%!(?:PS|\s*[\r\n]%%)")  # Not the "%!TEX" of editors.
_LIGATURE = re.compile("[\ufb00-\ufb06]")
_UNPRINTABLE = re.compile("[\0-\x08\x0b-\x1f\ud800-\udfff\uffff]")


@dataclass(frozen=True)
class PageImage:
    """One page as a model is shown it."""

    png: bytes
    picture: Picture
    blank: bool  # It has no ink at all.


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


def _opened(data: bytes, name: str) -> Iterator[Any]:
    """Each of PDFium's pages, which is closed when the next is asked for."""
    import pypdfium2

    with pypdfium2.PdfDocument(data) as pdf:
        if len(pdf) > MAX_PAGES:
            raise UserError(f"{name} is over the limit of {MAX_PAGES:,} pages. {_FEWER_PAGES}")
        for page in pdf:
            yield page
            page.close()


def _read(reader: Callable[..., Iterator[T]], data: bytes, name: str, *arguments: object) -> Iterator[T]:
    import pypdfium2

    try:
        yield from reader(_opened(data, name), name, *arguments)
    except pypdfium2.PdfiumError as error:
        cause = "is locked by a password" if "password" in str(error).lower() else "is damaged"
        raise UserError(f"{name} is a PDF that {cause}. Give its .tex source, or another copy.") from None


def _each_page(reader: Callable[..., Iterator[T]], data: bytes, name: str, *arguments: object) -> Iterator[T]:
    """What `reader` makes of each page, in the limited subprocess."""
    done = 0
    try:
        for item in in_subprocess(_read, reader, data, name, *arguments):
            yield item
            done += 1
    except ReaderDied as limits:
        raise UserError(
            f"{name} is a PDF whose page {done + 1} cannot be read within {limits}. A very detailed "
            "drawing or damage can cause that. Give its .tex source, or a copy without that drawing."
        ) from None


def _texts(pages: Iterator[Any], name: str, max_bytes: int) -> Iterator[str]:
    size = 0
    for page in pages:
        text = _cleaned(page.get_textpage().get_text_range())
        if (size := size + len(text.encode())) > max_bytes:
            raise UserError(f"{name} is over the limit of {max_bytes:,} bytes of text. {_FEWER_PAGES}")
        yield text


def pdf_pages(data: bytes, name: str, max_bytes: int) -> list[str]:
    """The text of each page, with U+FFFD for a glyph that has no character. `name` starts an error."""
    return list(_each_page(_texts, data, name, max_bytes))


def _drawn(page: Any, side: int) -> "Image":
    """The page on white, with its longer side of that many pixels."""
    image: Image = page.render(scale=(side - 0.5) / max(page.get_size())).to_pil()  # Sizes round up.
    return image


def _images(pages: Iterator[Any], name: str, max_bytes: int) -> Iterator[PageImage]:
    from worker.documents.png import as_png, ink_box

    size = 0
    for number, page in enumerate(pages, 1):
        png = as_png(drawn := _drawn(page, IMAGE_SIDE))
        if (size := size + len(png)) > max_bytes:
            raise UserError(f"{name} is over the limit of {max_bytes:,} bytes of page images. {_FEWER_PAGES}")
        yield PageImage(png, Picture.of(png, f"Page {number}"), ink_box(drawn) is None)


def page_images(data: bytes, name: str) -> Iterator[PageImage]:
    """An image of each page, whose bytes depend on that page alone. `name` starts an error."""
    return _each_page(_images, data, name, MAX_IMAGE_BYTES)


def _ink(pages: Iterator[Any], name: str, numbers: Collection[int]) -> Iterator[bool]:
    from worker.documents.png import ink_box

    for number, page in enumerate(pages, 1):
        yield number in numbers and ink_box(_drawn(page, GLANCE_SIDE)) is not None


def inked_pages(data: bytes, name: str, numbers: Collection[int]) -> list[int]:
    """Which of those pages, counted from 1, have anything drawn on them, be it only their number."""
    inked = _each_page(_ink, data, name, frozenset(numbers)) if numbers else ()
    return [number for number, has_ink in enumerate(inked, 1) if has_ink]
