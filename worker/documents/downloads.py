"""One HTTP request, within limits of size and time."""

import socket
import threading
from collections.abc import Mapping
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from http import HTTPStatus
from importlib.metadata import version
from typing import Any

import requests
from requests.adapters import HTTPAdapter
from urllib3.exceptions import HTTPError

from models.frozen import Json
from models.textfile import CHUNK_BYTES
from worker.stop import Stop

SILENCE_SECONDS = (15, 60)  # To connect, and then between two bytes.
TOO_LARGE = HTTPStatus.REQUEST_ENTITY_TOO_LARGE  # Also stands for a reply that is over our own limit.


class NoReply(Exception):
    """A request got no whole reply. The message is the cause in a few words, without the address."""


@dataclass(frozen=True)
class Response:
    status: int
    body: bytes = b""
    headers: Mapping[str, str] = field(default_factory=dict)


class _Line(HTTPAdapter):
    """Connections that another thread can cut. No time-out ends a reply that trickles in."""

    def __init__(self) -> None:
        super().__init__()
        self.was_cut = False
        self._sockets: list[socket.socket] = []

    def cut(self) -> None:
        self.was_cut = True
        for each in self._sockets:
            with suppress(OSError):
                each.shutdown(socket.SHUT_RDWR)

    def _watch(self, opened: socket.socket) -> socket.socket:
        self._sockets.append(opened.dup())  # TLS takes the original's descriptor away.
        if self.was_cut:
            self.cut()
        return opened

    def get_connection_with_tls_context(self, *arguments: Any, **options: Any) -> Any:
        pool: Any = super().get_connection_with_tls_context(*arguments, **options)
        plain = type(pool).ConnectionCls
        watched = {"_new_conn": lambda connection: self._watch(plain._new_conn(connection))}
        pool.ConnectionCls = type(plain.__name__, (plain,), watched)
        return pool

    def close(self) -> None:
        super().close()
        for each in self._sockets:
            each.close()


class _Session(requests.Session):
    def get_redirect_target(self, resp: requests.Response) -> None:
        """Names none. Even to a redirect that it does not follow, requests would read all the body."""


def _read(response: requests.Response, max_bytes: int) -> Response:
    body = bytearray()
    for chunk in response.iter_content(CHUNK_BYTES):
        body += chunk
        if len(body) > max_bytes:
            return Response(TOO_LARGE if response.ok else response.status_code, b"", response.headers)
    return Response(response.status_code, bytes(body), response.headers)


def request(
    url: str,
    max_bytes: int,
    seconds: float,
    *,
    post: Json | None = None,
    stop: Stop | None = None,
    as_user: bool = False,
) -> Response:
    """The reply, whatever its status. Only `as_user` are redirects followed, and logins sent."""
    line, stop = _Line(), stop or Stop()
    with ExitStack() as stack:
        session = stack.enter_context(requests.Session() if as_user else _Session())
        session.headers["User-Agent"] = f"proofmill/{version('proofmill')}"
        session.auth = None if as_user else lambda unchanged: unchanged  # Or .netrc would be read.
        for scheme in ("http://", "https://"):
            session.mount(scheme, line)
        stack.enter_context(stop.by(line.cut))
        deadline = threading.Timer(seconds, line.cut)
        stack.callback(deadline.cancel)
        deadline.start()
        try:
            method = "GET" if post is None else "POST"
            with session.request(method, url, json=post, timeout=SILENCE_SECONDS, stream=True) as response:
                reply = _read(response, max_bytes)
        except (OSError, HTTPError) as error:
            if not line.was_cut:
                raise NoReply(type(error).__name__) from None
        if line.was_cut:  # A reply that states no length then seems whole.
            raise NoReply("it took too long")
        return reply
