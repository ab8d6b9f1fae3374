"""Downloads a file within a limit, and stores it whole or not at all."""

from pathlib import Path
from tempfile import NamedTemporaryFile

from models.errors import UserError
from models.textfile import CHUNK_BYTES

TIMEOUT_SECONDS = 60


class Refused(UserError):
    """The server answered a download with an error status."""

    def __init__(self, message: str, status: int) -> None:
        super().__init__(message)
        self.status = status


def download(url: str, name: str, max_bytes: int, advice: str) -> bytes:
    """The bytes at `url`. An error calls them by `name`, and ends with `advice`."""
    from importlib.metadata import version

    import requests

    headers = {"User-Agent": f"proofmill/{version('proofmill')}"}
    data = bytearray()
    try:
        with requests.get(url, headers=headers, timeout=TIMEOUT_SECONDS, stream=True) as response:
            if not response.ok:
                status = response.status_code
                raise Refused(f"Cannot download {name} from {url} (HTTP {status}). {advice}", status)
            for chunk in response.iter_content(CHUNK_BYTES):
                data += chunk
                if len(data) > max_bytes:
                    raise UserError(f"{name} at {url} is over the limit of {max_bytes:,} bytes. {advice}")
    except requests.RequestException as error:
        raise UserError(f"Cannot download {name} from {url} ({type(error).__name__}). {advice}") from None
    return bytes(data)


def write_whole(path: Path, data: bytes) -> Path:
    """Writes the file in one step, so that no other process reads a part of it."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with NamedTemporaryFile(dir=path.parent, delete=False) as partial:
        partial.write(data)
    return Path(partial.name).replace(path)
