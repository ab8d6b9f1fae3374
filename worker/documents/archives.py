"""Opens a .zip, .tar, .tar.gz or .gz file. No file is written under its name, so none can lead anywhere."""

import gzip
import io
import posixpath
import stat
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from tempfile import SpooledTemporaryFile
from typing import IO

from models.errors import UserError
from models.textfile import CHUNK_BYTES

MAX_UNPACKED_BYTES = 200_000_000  # arXiv takes 50 MB of compressed source, most of it figures.
MAX_IN_MEMORY = 20_000_000  # A gzip that holds more is unpacked into a temporary file.
MAX_ENTRIES = 5_000
LONE_FILE = "main.tex"  # arXiv sends a paper of one file gzipped, with no name.
ARCHIVE_SUFFIXES = (".zip", ".tar", ".gz", ".tgz")
HEAD_BYTES = 512  # Enough to tell a file's format.

_ZIP, _GZIP = b"PK\x03\x04", b"\x1f\x8b"
_DAMAGED = (tarfile.TarError, zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, ValueError)

_Opener = Callable[[], IO[bytes] | None]
# A name, the size that the archive gives for it, and what opens its content. Folders and links have none.
_Entry = tuple[str, int, _Opener | None]


@contextmanager
def _explaining_damage(name: str) -> Iterator[None]:
    try:
        yield
    except _DAMAGED as error:
        raise UserError(
            f"The archive {name} cannot be unpacked: {error}. Unpack it yourself, and give the folder."
        ) from None


@dataclass(frozen=True)
class Member:
    """A file in an archive. It is unpacked when it is read, so figures take no memory."""

    archive: str
    size: int
    open: _Opener

    def read(self) -> bytes:
        with _explaining_damage(self.archive):
            content = self.open()
            return content.read(self.size) if content else b""


def _is_tar(data: bytes) -> bool:
    return data[257:263] in (b"ustar\0", b"ustar ")


def is_archive(data: bytes) -> bool:
    """Whether its first bytes are an archive's. A download from arXiv has no suffix to go by."""
    return data.startswith((_ZIP, _GZIP)) or _is_tar(data)


def _too_large(name: str) -> UserError:
    return UserError(
        f"{name} unpacks to more than the limit of {MAX_UNPACKED_BYTES:,} bytes or {MAX_ENTRIES:,} files. "
        "Pack it again without its figures and data."
    )


def _rewound(file: IO[bytes]) -> IO[bytes]:
    file.seek(0)
    return file


def _entries(data: bytes, name: str, spool: IO[bytes]) -> Iterator[_Entry]:
    file: IO[bytes] = io.BytesIO(data)
    if data.startswith(_ZIP):
        zipped = zipfile.ZipFile(file)
        for info in zipped.infolist():
            if info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                raise zipfile.BadZipFile("its compression is unusual")  # And unpacks with no bound.
            plain = not info.is_dir() and not stat.S_ISLNK(info.external_attr >> 16)
            opener = partial(zipped.open, info) if plain else None
            yield info.filename.replace("\\", "/"), info.file_size, opener
        return
    size = len(data)
    if data.startswith(_GZIP):
        gzipped, file, size = gzip.GzipFile(fileobj=file), spool, 0
        while chunk := gzipped.read(CHUNK_BYTES):
            if (size := size + spool.write(chunk)) > MAX_UNPACKED_BYTES:
                raise _too_large(name)
    if not _is_tar(_rewound(file).read(HEAD_BYTES)):
        yield LONE_FILE, size, partial(_rewound, file)
        return
    tar = tarfile.TarFile(fileobj=_rewound(file))
    for member in tar:
        yield member.name, member.size, partial(tar.extractfile, member) if member.isfile() else None


@contextmanager
def members(data: bytes, name: str) -> Iterator[Mapping[str, Member]]:
    """Each regular file by its path in the archive. Links are left out. Other data is one `LONE_FILE`."""
    files, total = {}, 0
    with SpooledTemporaryFile(MAX_IN_MEMORY) as spool:
        with _explaining_damage(name):
            for count, (entry, size, opener) in enumerate(_entries(data, name, spool), 1):
                total += size
                # Older Pythons let a negative size through.
                if size < 0 or total > MAX_UNPACKED_BYTES or count > MAX_ENTRIES:
                    raise _too_large(name)
                path = posixpath.normpath(entry)
                if path.partition("/")[0] in ("", ".."):
                    raise UserError(f"{name} holds {entry!r}, which is outside its folder. Pack it again.")
                if opener:
                    files[path] = Member(name, size, opener)
        yield files
