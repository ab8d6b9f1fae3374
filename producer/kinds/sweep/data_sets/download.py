"""Public suites are downloaded once, and used only if their checksum holds."""

import hashlib
from pathlib import Path

from models.config.settings import cache_folder
from models.errors import UserError
from producer.inputs.downloads import download, write_whole

MAX_BYTES = 5_000_000  # Both suites are under 1 MB.


def cached_download(name: str, url: str, sha256: str) -> Path:
    path = cache_folder() / name
    if path.is_file() and hashlib.sha256(path.read_bytes()).hexdigest() == sha256:
        return path
    data = download(url, name, MAX_BYTES, "Fetch it yourself and pass --data FILE.")
    if hashlib.sha256(data).hexdigest() != sha256:
        raise UserError(
            f"The file at {url} does not have the expected checksum. Pass a copy with --data FILE."
        )
    return write_whole(path, data)
