"""Reading the files that users bring."""

import io
import tomllib
from pathlib import Path
from typing import IO, Any

from models.errors import UserError

MAX_TOML_BYTES = 1_000_000  # Far above any hand-written config.
CHUNK_BYTES = 1 << 20


def read_past(file: IO[bytes], max_bytes: int) -> bytes:
    """A file's bytes, up to one past the limit. A single `read` would take that much memory for any file."""
    data = io.BytesIO()
    while chunk := file.read(min(CHUNK_BYTES, max_bytes + 1 - data.tell())):
        data.write(chunk)
    return data.getvalue()


def read_bytes(path: Path, what: str, max_bytes: int) -> bytes:
    """A file's bytes. It never reads past the limit, so a huge file or an endless pipe is refused at once."""
    try:
        with path.open("rb") as file:
            data = read_past(file, max_bytes)
    except OSError as error:
        raise UserError(f"Cannot read the {what} {path}: {error.strerror}. Check the path.") from None
    if len(data) > max_bytes:
        raise UserError(f"The {what} {path} is over the limit of {max_bytes:,} bytes. Use a smaller file.")
    return data


def decode(data: bytes, name: str) -> str:
    """The text of UTF-8 with or without a BOM, and any line ends. `name` starts the error message."""
    not_text = UserError(f"{name} is not UTF-8 text. Save it as plain text with the UTF-8 encoding.")
    try:
        text = io.TextIOWrapper(io.BytesIO(data), encoding="utf-8-sig").read()
    except UnicodeDecodeError:
        raise not_text from None
    if "\0" in text:
        raise not_text
    return text


def read_text(path: Path, what: str, max_bytes: int, *, allow_empty: bool = False) -> str:
    text = decode(read_bytes(path, what, max_bytes), f"The {what} {path}")
    if not allow_empty and not text.strip():
        raise UserError(f"The {what} {path} is empty. Fill it in, or name another file.")
    return text


class TomlFloat(str):
    """A float as it was written."""


def read_toml(path: Path, what: str) -> dict[str, Any]:
    """A TOML file's values. Floats stay text, so that a price written as 0.1 is exactly 0.1."""
    try:
        return tomllib.loads(read_text(path, what, MAX_TOML_BYTES, allow_empty=True), parse_float=TomlFloat)
    except tomllib.TOMLDecodeError as error:
        raise UserError(
            f"The {what} {path} is not valid TOML: {error}. Fix the syntax on that line."
        ) from None
    except RecursionError:
        raise UserError(f"The {what} {path} is nested too deeply. Flatten it.") from None
