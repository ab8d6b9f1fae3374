"""One HTTP request to a provider, and its reply as JSON values."""

import json
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from http.client import HTTPException
from itertools import chain
from ssl import SSLCertVerificationError
from typing import Any

from pydantic_core import from_json
from urllib3.exceptions import HTTPError

from models.frozen import Json
from worker.providers import failures
from worker.providers.base import Access, CallFailed, Remedy
from worker.providers.http.connections import borrow
from worker.providers.http.pacing import paced
from worker.providers.http.response import Response as Response

HEADERS = {"Content-Type": "application/json", "User-Agent": "proofmill"}
MAX_ERROR_BYTES = 65_536  # The rest of an error page says nothing more.
MAX_EVENT_BYTES = 32_000_000  # One event may hold a whole reply, at six bytes to an escaped character.
# What code raises on meeting JSON of another shape than the vendor documents.
MALFORMED = (ValueError, TypeError, LookupError, AttributeError, ArithmeticError, RecursionError)
DONE: Json = {}  # Stands for the `[DONE]` that ends a chat stream.


def parse(data: bytes | bytearray) -> Any:
    """The value of some JSON.

    The quick parser refuses what streams do hold: half of a character, or a bare control character.
    """
    try:
        return from_json(data, cache_strings="keys")
    except ValueError:
        return json.loads(data.decode(errors="replace"), strict=False)


def bearer(access: Access) -> dict[str, str]:
    return {"Authorization": f"Bearer {access.key}"} if access.key else {}


def versioned(access: Access, path: str) -> str:
    """The path under `/v1`, for servers whose address people write both with and without that."""
    return path if access.base_url.endswith("/v1") else f"/v1{path}"


def _root(error: BaseException) -> BaseException:
    """The plain cause, which requests and urllib3 wrap in two or three layers of their own."""
    while cause := error.__cause__ or error.__context__:
        error = cause
    return error


def _error_body(response: Response) -> Any:
    body = b""
    with suppress(OSError, ValueError, RecursionError):
        while len(body) < MAX_ERROR_BYTES and (block := response.read()):
            body += block
        return parse(body)
    return response.headers.get("location") or body.decode(errors="replace")


def _wire_failure(access: Access, error: Exception, *, sent: bool) -> CallFailed:
    if access.stop.event.is_set():
        return failures.stopped(access.stop, unbilled=not sent)
    cause = _root(error)
    if sent:
        return CallFailed(f"The connection to {access.base_url} broke: {cause}.", Remedy.RETRY)
    if shortage := failures.from_shortage(cause):
        return shortage
    if isinstance(cause, SSLCertVerificationError | FileNotFoundError):
        message = f"Cannot trust {access.base_url}: {cause}. Check the certificates in REQUESTS_CA_BUNDLE."
        return CallFailed(message, Remedy.SET_ASIDE, unbilled=True)
    remedy = Remedy.RETRY
    if isinstance(cause, ValueError):  # A malformed address, which no wait cures.
        remedy = Remedy.PAUSE if access.model.base_url else Remedy.SET_ASIDE
    message = f"Cannot reach {access.base_url}: {cause}. Check the address and the server."
    return CallFailed(message, remedy, unbilled=True)


@contextmanager
def exchange(
    access: Access, method: str, path: str, headers: dict[str, str], body: Json | bytes | None = None
) -> Iterator[Response]:
    """Yields a 2xx response. Trouble on the wire, also within the block, becomes `CallFailed`."""
    data, sent = json.dumps(body).encode() if isinstance(body, dict) else body, False
    try:
        with borrow(access.base_url, access.stop) as connection:
            sent = True
            response = connection.ask(method, path, HEADERS | headers, data)
            if response.status >= 300:
                error = _error_body(response)
                raise failures.from_status(access.model, response.status, response.headers, error)
            yield response
    except (OSError, HTTPError, HTTPException) as error:
        raise _wire_failure(access, error, sent=sent) from None
    except (RuntimeError, MemoryError) as error:  # No thread could start.
        if sent:
            raise
        raise _wire_failure(access, error, sent=False) from None


@contextmanager
def well_formed(access: Access) -> Iterator[None]:
    """Fails the call at an unreadable event: skipping it would leave a hole in a proof."""
    try:
        yield
    except MALFORMED as error:
        message = f"The reply is not in the {access.model.api} format: {error}."
        raise CallFailed(message, Remedy.RETRY) from None


def _extend(held: bytearray, block: bytes) -> None:
    held += block
    if len(held) > MAX_EVENT_BYTES:
        raise CallFailed(f"The reply holds an event of over {MAX_EVENT_BYTES:,} bytes.", Remedy.GIVE_UP)


def _lines_by_block(source: Iterable[bytes]) -> Iterator[list[bytes]]:
    held = bytearray()
    for block in source:
        *whole, rest = block.split(b"\n")
        if held and whole:
            whole[0] = bytes(held) + whole[0]
            held.clear()
        yield whole
        _extend(held, rest)
    yield [bytes(held)]


def lines(source: Iterable[bytes]) -> Iterator[bytes]:
    """The lines of a stream of bytes, without the empty ones."""
    return filter(None, chain.from_iterable(_lines_by_block(source)))


def _blocks(response: Response, before_last: Callable[[], object]) -> Iterator[bytes]:
    for block in paced(response.read):
        if response.complete:
            before_last()
        yield block


def document(response: Response) -> Any:
    held = bytearray()
    for block in paced(response.read):
        _extend(held, block)
    return parse(held)


def fetch(
    access: Access, method: str, path: str, headers: dict[str, str], body: Json | bytes | None = None
) -> Any:
    """The reply to a request that is not streamed."""
    with exchange(access, method, path, headers, body) as response, well_formed(access):
        return document(response)


def _events(lines: list[bytes]) -> Iterator[Any]:
    for line in filter(None, lines):
        if line.startswith((b"data: {", b"{")):
            yield parse(line.removeprefix(b"data:"))
        elif line.startswith(b"data:") and (data := line[5:].strip()):
            yield DONE if data == b"[DONE]" else parse(data)


def events_by_block(response: Response, before_last: Callable[[], object]) -> Iterator[Iterable[Any]]:
    """The events in each block that arrives, which for a keep-alive is none.

    They are server-sent events or JSON lines; or one whole document, from a server that will not stream.
    """
    blocks = _blocks(response, before_last)
    if not response.headers.get("content-type", "").startswith("application/json"):
        yield from map(_events, _lines_by_block(blocks))
        return
    held = bytearray()
    for block in blocks:
        _extend(held, block)
        yield ()
    yield [parse(held)]
