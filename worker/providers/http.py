"""One HTTP request to a provider, and its reply as JSON values."""

import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

import requests
import urllib3

from models.frozen import Json
from worker.providers import failures
from worker.providers.base import Attempt, CallFailed, Remedy
from worker.providers.connections import borrow
from worker.providers.pacing import blocks

HEADERS = {"Content-Type": "application/json", "Accept-Encoding": "identity", "User-Agent": "proofmill"}
MAX_ERROR_BYTES = 65_536  # The rest of an error page says nothing more.
MAX_EVENT_BYTES = 32_000_000  # One event may hold a whole reply, at six bytes to an escaped character.
DONE: Json = {}  # Stands for the `[DONE]` that ends a chat stream.

_parse = json.JSONDecoder(strict=False).decode


def parse(data: bytes | bytearray) -> Any:
    return _parse(data.decode(errors="replace"))


def bearer(attempt: Attempt) -> dict[str, str]:
    return {"Authorization": f"Bearer {attempt.key}"} if attempt.key else {}


def versioned(attempt: Attempt, path: str) -> str:
    """For servers whose address people write both with and without `/v1`."""
    return path if attempt.base_url.endswith("/v1") else f"/v1{path}"


def _root(error: BaseException) -> BaseException:
    """requests and urllib3 wrap a plain cause in two or three layers of their own."""
    while cause := error.__cause__ or error.__context__:
        error = cause
    return error


def _error_body(response: requests.Response) -> Any:
    body = b""
    with suppress(urllib3.exceptions.HTTPError, ValueError, RecursionError):
        body = response.raw.read(MAX_ERROR_BYTES)
        return parse(body)
    return response.headers.get("location") or body.decode(errors="replace")


@contextmanager
def exchange(
    attempt: Attempt, method: str, path: str, headers: dict[str, str], body: Json | None = None
) -> Iterator[requests.Response]:
    """Yields a 2xx response. Trouble on the wire, also within the block, becomes `CallFailed`."""
    data = None if body is None else json.dumps(body).encode()
    with borrow(attempt.base_url, attempt.stop) as line:
        try:
            response = line.ask(method, path, HEADERS | headers, data)
            if response.status_code >= 300:
                error = _error_body(response)
                raise failures.refusal(attempt.model, response.status_code, response.headers, error)
            yield response
        except (OSError, urllib3.exceptions.HTTPError) as error:
            if attempt.stop.event.is_set():
                raise failures.stopped(attempt.stop, unbilled=not line.sent) from None
            if line.sent:
                raise CallFailed(
                    f"The connection to {attempt.base_url} broke: {_root(error)}.", Remedy.RETRY
                ) from None
            # A bad certificate or a malformed address is a ValueError at its root; waiting cures neither.
            remedy = Remedy.PAUSE if isinstance(_root(error), ValueError) else Remedy.RETRY
            message = f"Cannot reach {attempt.base_url}: {_root(error)}. Check the address and the server."
            raise CallFailed(message, remedy, unbilled=True) from None
        line.drain(response)


def _extend(held: bytearray, block: bytes) -> None:
    held += block
    if len(held) > MAX_EVENT_BYTES:
        raise CallFailed(f"The reply holds an event of over {MAX_EVENT_BYTES:,} bytes.", Remedy.GIVE_UP)


def lines(source: Iterable[bytes]) -> Iterator[bytes | bytearray]:
    held = bytearray()
    for block in source:
        *whole, rest = block.split(b"\n")
        if held and whole:
            yield held + whole.pop(0)
            held.clear()
        yield from whole
        if rest:
            _extend(held, rest)
    yield held


def document(response: requests.Response) -> Any:
    held = bytearray()
    for block in blocks(response.raw.read1):
        _extend(held, block)
    return parse(held)


def events(response: requests.Response) -> Iterator[Any]:
    """Server-sent events or JSON lines; or one whole document, from a server that will not stream."""
    if response.headers.get("content-type", "").startswith("application/json"):
        yield document(response)
        return
    for line in lines(blocks(response.raw.read1)):
        if line.startswith(b"data:"):
            data = line[5:].strip()
            if data:
                yield DONE if data == b"[DONE]" else parse(data)
        elif line.startswith(b"{"):
            yield parse(line)
