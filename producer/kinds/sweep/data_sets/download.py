"""Public suites are downloaded once, and used only if their checksum holds."""

import hashlib
from pathlib import Path
from tempfile import NamedTemporaryFile

from models.config.settings import cache_folder
from models.errors import UserError

MAX_BYTES = 5_000_000  # Both suites are under 1 MB.
TIMEOUT_SECONDS = 30


def _fetch(url: str) -> bytes:
    import requests

    data = b""
    try:
        with requests.get(url, timeout=TIMEOUT_SECONDS, stream=True) as response:
            response.raise_for_status()
            for chunk in response.iter_content(MAX_BYTES):
                if len(data := data + chunk) > MAX_BYTES:
                    break
    except requests.RequestException as error:
        cause = f"HTTP {error.response.status_code}" if error.response is not None else type(error).__name__
        raise UserError(f"Cannot download {url} ({cause}). Fetch it yourself and pass --data FILE.") from None
    return data


def cached_download(name: str, url: str, sha256: str) -> Path:
    path = cache_folder() / name
    if path.is_file() and hashlib.sha256(path.read_bytes()).hexdigest() == sha256:
        return path
    data = _fetch(url)
    if hashlib.sha256(data).hexdigest() != sha256:
        raise UserError(
            f"The file at {url} does not have the expected checksum. Pass a copy with --data FILE."
        )
    path.parent.mkdir(parents=True, exist_ok=True)
    with NamedTemporaryFile(dir=path.parent, delete=False) as partial:
        partial.write(data)
    return Path(partial.name).replace(path)
