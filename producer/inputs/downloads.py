"""Downloads a file within a limit, and stores it whole or not at all."""

from http import HTTPStatus
from pathlib import Path
from tempfile import NamedTemporaryFile

from models.errors import UserError

DEADLINE_SECONDS = 1_800


def download(url: str, name: str, max_bytes: int, advice: str) -> bytes:
    """The bytes at `url`. An error calls them by `name`, and ends with `advice`."""
    from worker.documents.arxiv import Refused
    from worker.documents.downloads import TOO_LARGE, NoReply, request

    try:
        response = request(url, max_bytes, DEADLINE_SECONDS, as_user=True)
    except NoReply as error:
        raise UserError(f"Cannot download {name} from {url} ({error}). {advice}") from None
    if (status := response.status) == TOO_LARGE:
        raise UserError(f"{name} at {url} is over the limit of {max_bytes:,} bytes. {advice}")
    if status >= HTTPStatus.BAD_REQUEST:
        raise Refused(f"Cannot download {name} from {url} (HTTP {status}). {advice}", status)
    return response.body


def write_whole(path: Path, data: bytes) -> Path:
    """Writes the file in one step, so that no other process reads a part of it."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with NamedTemporaryFile(dir=path.parent, delete=False) as partial:
        partial.write(data)
    return Path(partial.name).replace(path)
