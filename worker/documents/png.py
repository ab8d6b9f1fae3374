"""Turns a drawn page into a small PNG: without its white margins, and in grey unless it has colour."""

from functools import reduce
from io import BytesIO

from PIL import Image, ImageChops, ImageOps

MARGIN = 24  # Pixels that are kept around the ink.
SHORTEST_SIDE = 256  # Pixels. Vendors refuse or misread a sliver.
MAX_COLOUR_BYTES = 1_000_000  # A larger image is a scan or a photograph, and is sent in grey.
# Sixteen shades keep the edges of letters smooth, and halve the file.
_SHADES = [round(value / 17) * 17 for value in range(256)]


def ink_box(page: Image.Image) -> tuple[int, int, int, int] | None:
    return ImageOps.invert(page).getbbox()


def _around(start: int, end: int, size: int) -> tuple[int, int]:
    """That stretch with its margins, within an image of that size."""
    length = min(size, max(end - start + 2 * MARGIN, SHORTEST_SIDE))
    first = min(max(0, (start + end - length) // 2), size - length)
    return first, first + length


def _encoded(image: Image.Image) -> bytes:
    image.point(_SHADES * len(image.getbands())).save(file := BytesIO(), "PNG")
    return file.getvalue()


def as_png(page: Image.Image) -> bytes:
    left, top, right, bottom = ink_box(page) or (0, 0, 0, 0)
    (left, right), (top, bottom) = _around(left, right, page.width), _around(top, bottom, page.height)
    image = page.crop((left, top, right, bottom))
    grey = reduce(ImageChops.darker, image.split())  # So that ink of no colour fades.
    coloured = ImageChops.difference(image, grey.convert(image.mode)).getbbox()
    return png if coloured and len(png := _encoded(image)) <= MAX_COLOUR_BYTES else _encoded(grey)
