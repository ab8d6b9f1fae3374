"""Reads a .zip, .tar, .tar.gz or .gz file into memory. Nothing is written, so no name can lead anywhere."""

import gzip
import io
import posixpath
import stat
import tarfile
import zipfile
import zlib
from collections.abc import Iterator
from typing import IO

from models.errors import UserError

MAX_UNPACKED_BYTES = 200_000_000  # arXiv takes 50 MB of compressed source, most of it figures.
MAX_ENTRIES = 5_000
LONE_FILE = "main.tex"  # arXiv sends a paper of one file gzipped, with no name.
ARCHIVE_SUFFIXES = (".zip", ".tar", ".gz", ".tgz")

_ZIP, _GZIP = b"PK\x03\x04", b"\x1f\x8b"
_DAMAGED = (tarfile.TarError, zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, ValueError)

# A name, the size that the archive gives for it, and its content. Folders and links have none.
_Entry = tuple[str, int, IO[bytes] | None]


def _is_tar(data: bytes) -> bool:
    return data[257:263] in (b"ustar\0", b"ustar ")


def is_archive(data: bytes) -> bool:
    """Whether its first 512 bytes are an archive's. A download from arXiv has no suffix to go by."""
    return data.startswith((_ZIP, _GZIP)) or _is_tar(data)


def _too_large(name: str) -> UserError:
    return UserError(
        f"{name} unpacks to more than the limit of {MAX_UNPACKED_BYTES:,} bytes or {MAX_ENTRIES:,} files. "
        "Pack it again without its figures and data."
    )


def _entries(data: bytes, name: str) -> Iterator[_Entry]:
    if data.startswith(_ZIP):
        with zipfile.ZipFile(io.BytesIO(data)) as zipped:
            for info in zipped.infolist():
                if info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                    raise zipfile.BadZipFile("its compression is unusual")  # And unpacks with no bound.
                plain = not info.is_dir() and not stat.S_ISLNK(info.external_attr >> 16)
                yield info.filename.replace("\\", "/"), info.file_size, zipped.open(info) if plain else None
        return
    if data.startswith(_GZIP):
        data = gzip.GzipFile(fileobj=io.BytesIO(data)).read(MAX_UNPACKED_BYTES + 1)
        if len(data) > MAX_UNPACKED_BYTES:
            raise _too_large(name)
    if not _is_tar(data):
        yield LONE_FILE, len(data), io.BytesIO(data)
        return
    with tarfile.open(fileobj=io.BytesIO(data), mode="r:") as tar:
        for member in tar:
            yield member.name, member.size, tar.extractfile(member) if member.isfile() else None


def unpack(data: bytes, name: str) -> dict[str, bytes]:
    """Each regular file by its path in the archive. Links are left out."""
    files, total = {}, 0
    try:
        for count, (entry, size, content) in enumerate(_entries(data, name), 1):
            total += size
            if total > MAX_UNPACKED_BYTES or count > MAX_ENTRIES:
                raise _too_large(name)
            path = posixpath.normpath(entry)
            if path.partition("/")[0] in ("", ".."):
                raise UserError(f"{name} holds {entry!r}, which is outside its folder. Pack it again.")
            if content:
                files[path] = content.read(size)
    except _DAMAGED as error:
        raise UserError(
            f"The archive {name} cannot be unpacked: {error}. Unpack it yourself, and give the folder."
        ) from None
    return files
