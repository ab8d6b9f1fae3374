"""Turns a drawn page into a small PNG: without its white margins, and in grey unless it has colour."""

import struct
import zlib
from dataclasses import dataclass

from models.pictures import PNG_START

WHITE = b"\xff"
MARGIN = 24  # Pixels that are kept around the ink.
SHORTEST_SIDE = 256  # Pixels. Vendors refuse or misread a sliver.
MAX_COLOUR_BYTES = 1_000_000  # A larger image is a scan or a photograph, and is sent in grey.
# Sixteen shades keep the edges of letters smooth, and halve the file.
_SHADES = bytes(round(value / 17) * 17 for value in range(256))
_GREY, _RGB = 0, 2  # PNG's colour types.


@dataclass(frozen=True)
class Pixels:
    """An image as rows of bytes, with one byte for a grey pixel or three for red, green and blue."""

    rows: list[bytes]
    channels: int

    @property
    def width(self) -> int:
        return len(self.rows[0]) // self.channels

    @property
    def blank(self) -> bool:
        white = WHITE * len(self.rows[0])
        return all(row == white for row in self.rows)


def _around(start: int, end: int, size: int) -> tuple[int, int]:
    """That stretch with its margins, within an image of that size."""
    length = min(size, max(end - start + 2 * MARGIN, SHORTEST_SIDE))
    first = min(max(0, (start + end - length) // 2), size - length)
    return first, first + length


def _trimmed(image: Pixels) -> Pixels:
    if image.blank:
        return Pixels([WHITE * SHORTEST_SIDE] * SHORTEST_SIDE, 1)
    step, white = image.channels, WHITE * len(image.rows[0])
    inked = {number: row for number, row in enumerate(image.rows) if row != white}
    first = (len(white) - max(len(row.lstrip(WHITE)) for row in inked.values())) // step
    last = (max(len(row.rstrip(WHITE)) for row in inked.values()) - 1) // step
    left, right = _around(first, last + 1, image.width)
    top, bottom = _around(min(inked), max(inked) + 1, len(image.rows))
    return Pixels([row[left * step : right * step] for row in image.rows[top:bottom]], step)


def _has_colour(image: Pixels) -> bool:
    return image.channels == 3 and not all(row[0::3] == row[1::3] == row[2::3] for row in image.rows)


def _in_grey(image: Pixels) -> Pixels:
    """The image by each pixel's darkest channel, so that ink of no colour fades."""
    if image.channels == 1:
        return image
    channels = ((row[0::3], row[1::3], row[2::3]) for row in image.rows)
    return Pixels([r if r == g == b else bytes(map(min, r, g, b)) for r, g, b in channels], 1)


def _chunk(kind: bytes, body: bytes) -> bytes:
    return struct.pack(">I", len(body)) + kind + body + struct.pack(">I", zlib.crc32(kind + body))


def _encoded(image: Pixels) -> bytes:
    kind = _GREY if image.channels == 1 else _RGB
    header = struct.pack(">IIBBBBB", image.width, len(image.rows), 8, kind, 0, 0, 0)
    data = zlib.compress(b"".join(b"\0" + row for row in image.rows).translate(_SHADES))
    return PNG_START[:8] + _chunk(b"IHDR", header) + _chunk(b"IDAT", data) + _chunk(b"IEND", b"")


def as_png(page: Pixels) -> bytes:
    image = _trimmed(page)
    if _has_colour(image) and len(png := _encoded(image)) <= MAX_COLOUR_BYTES:
        return png
    return _encoded(_in_grey(image))
