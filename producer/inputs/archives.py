"""The JSON files inside a zip archive, read one at a time and never past a limit."""

import sys
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from lzma import LZMAError
from pathlib import Path

from models.errors import UserError
from producer.inputs.records import FileRow, parse_object
from producer.inputs.streams import MAX_LINE, too_large

if sys.version_info >= (3, 14):
    import zipfile

    from compression.zstd import ZstdError
else:
    from backports.zstd import ZstdError, zipfile

_DAMAGED = (zipfile.BadZipFile, ZstdError, LZMAError, zlib.error, EOFError, OSError, RuntimeError, ValueError)


@contextmanager
def _whole(path: Path) -> Iterator[None]:
    try:
        yield
    except _DAMAGED:
        raise UserError(f"{path} is a damaged or unfinished zip archive. Copy it again.") from None


class Archive:
    def __init__(self, path: Path, max_bytes: int) -> None:
        self.path = path
        with _whole(path):
            self._zip = zipfile.ZipFile(path)
        # A later member replaces an earlier one of its name.
        self.sizes = {member.filename: member.file_size for member in self._zip.infolist()}
        if sum(self.sizes.values()) > max_bytes:
            self.close()
            raise too_large(str(path), max_bytes)

    def close(self) -> None:
        self._zip.close()

    def object_in(self, name: str) -> FileRow:
        source = f"{self.path}, {name[:200]!r}"
        if self.sizes[name] > MAX_LINE:
            raise too_large(source, MAX_LINE)
        with _whole(self.path), self._zip.open(name) as member:
            text = member.read(self.sizes[name] + 1).decode()  # No more, whatever it unpacks to.
        return parse_object(text, source)
