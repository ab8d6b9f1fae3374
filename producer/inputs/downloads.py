"""Downloads a file within a limit, and stores it whole or not at all."""

from pathlib import Path
from tempfile import NamedTemporaryFile

from models.errors import UserError

TIMEOUT_SECONDS = 60
CHUNK_BYTES = 1 << 20


def download(url: str, name: str, max_bytes: int, advice: str) -> bytes:
    """The bytes at `url`. An error calls them by `name`, and ends with `advice`."""
    from importlib.metadata import version

    import requests

    headers = {"User-Agent": f"proofmill/{version('proofmill')}"}
    data = bytearray()
    try:
        with requests.get(url, headers=headers, timeout=TIMEOUT_SECONDS, stream=True) as response:
            response.raise_for_status()
            for chunk in response.iter_content(CHUNK_BYTES):
                data += chunk
                if len(data) > max_bytes:
                    raise UserError(f"{name} at {url} is over the limit of {max_bytes:,} bytes. {advice}")
    except requests.RequestException as error:
        cause = f"HTTP {error.response.status_code}" if error.response is not None else type(error).__name__
        raise UserError(f"Cannot download {name} from {url} ({cause}). {advice}") from None
    return bytes(data)


def write_whole(path: Path, data: bytes) -> Path:
    """Writes the file in one step, so that no other process reads a part of it."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with NamedTemporaryFile(dir=path.parent, delete=False) as partial:
        partial.write(data)
    return Path(partial.name).replace(path)
