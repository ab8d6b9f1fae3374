"""A data file's bytes and lines, gzipped or not, read bit by bit and never past a limit."""

import gzip
import io
from collections.abc import Iterator
from typing import Any, BinaryIO

from models.errors import UserError

MAX_LINES = 20_000_000  # Blank lines cost time as well, and a small gzip holds billions.
MAX_LINE = 200_000_000  # Characters. A whole JSON array may stand on one line.
_GZIP = b"\x1f\x8b"


def too_large(source: str, max_bytes: int) -> UserError:
    return UserError(f"{source} is over the limit of {max_bytes:,} bytes, unpacked. Use a smaller file.")


class _Limited(io.RawIOBase):
    def __init__(self, file: io.BufferedIOBase, source: str, max_bytes: int) -> None:
        self._file, self._room, self._error = file, max_bytes, too_large(source, max_bytes)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        count = self._file.readinto(buffer)
        self._room -= count
        if self._room < 0:
            raise self._error
        return count


def unzipped(file: io.BufferedReader, source: str, max_bytes: int) -> io.BufferedReader:
    """The file's content up to a limit. A gzip is known by its first bytes, since a `.gz` is often wrong."""
    content = gzip.GzipFile(fileobj=file) if file.peek(2).startswith(_GZIP) else file
    return io.BufferedReader(_Limited(content, source, max_bytes), 1 << 16)


def text_lines(content: BinaryIO, source: str) -> Iterator[str]:
    """The lines of UTF-8 text, with or without a BOM, and with any line ends."""
    not_text = UserError(f"{source} is not UTF-8 text. Save it as CSV or JSONL with the UTF-8 encoding.")
    text = io.TextIOWrapper(content, encoding="utf-8-sig")
    try:
        for _ in range(MAX_LINES):
            if not (line := text.readline(MAX_LINE)):
                return
            if "\0" in line:
                raise not_text
            if len(line) == MAX_LINE:
                raise UserError(f"{source} has a line of {MAX_LINE:,} characters or more. Save it as JSONL.")
            yield line
    except UnicodeDecodeError:
        raise not_text from None
    raise UserError(f"{source} has {MAX_LINES:,} lines or more. Use a smaller file.")
