"""Reusable HTTP connections that another thread can cut, and that know whether a request left."""

import os
import socket
import ssl
import threading
import time
from collections import defaultdict, deque
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from pathlib import Path
from queue import SimpleQueue
from typing import Any

import requests
from requests.adapters import HTTPAdapter
from requests.utils import DEFAULT_CA_BUNDLE_PATH, get_environ_proxies
from urllib3.connection import HTTPConnection

from worker.providers.base import Stop
from worker.providers.chunks import EagerResponse

CONNECT_SECONDS = 30
# Common servers drop an idle connection after 5 s. A request that crosses that drop would be unsettled.
MAX_IDLE_SECONDS = 4
# How long a finished reply may take to close its stream, before we give up reusing the connection.
DRAIN_SECONDS = 0.5
DRAIN_BYTES = 4096
CA_VARIABLES = ("REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "SSL_CERT_FILE")
# A model may be silent for an hour. Probes tell that from a connection that a router has forgotten.
PROBE_AFTER_SECONDS = 60
SOCKET_OPTIONS: list[tuple[int, int, int | bytes]] = [
    (socket.IPPROTO_TCP, socket.TCP_NODELAY, 1),
    (socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1),
    *(
        (socket.IPPROTO_TCP, getattr(socket, name), PROBE_AFTER_SECONDS)
        for name in ("TCP_KEEPIDLE", "TCP_KEEPALIVE")  # Its names on Linux and on macOS.
        if hasattr(socket, name)
    ),
]


@cache
def _tls() -> ssl.SSLContext:
    """Shared, because loading the certificates costs far more than a call."""
    bundle = next(filter(None, map(os.environ.get, CA_VARIABLES)), DEFAULT_CA_BUNDLE_PATH)
    if Path(bundle).is_dir():
        return ssl.create_default_context(capath=bundle)
    return ssl.create_default_context(cafile=bundle)


@cache
def _proxies(base_url: str) -> dict[str, str]:
    return get_environ_proxies(base_url)


class _Cuttable(HTTPConnection):
    line: "Line"
    response_class = EagerResponse

    def connect(self) -> None:
        """On a thread of its own, because a name lookup cannot be interrupted, only abandoned."""
        outcome: SimpleQueue[Exception | None] = SimpleQueue()
        self.socket_options = SOCKET_OPTIONS
        connect = super().connect

        def dial() -> None:
            try:
                connect()
                outcome.put(None)
            except Exception as error:
                outcome.put(error)

        threading.Thread(target=dial, daemon=True).start()
        with self.line.stop.by(lambda: outcome.put(ConnectionAbortedError())):
            if error := outcome.get():
                raise error

    def request(self, *args: Any, **options: Any) -> None:
        if self.is_closed:
            self.connect()
        self.line.begin(getattr(self.sock, "socket", self.sock))  # TLS within TLS wraps the socket.
        super().request(*args, **options)


class Line(HTTPAdapter):
    """One connection, used by one call at a time. With no `Session`, no redirect or .netrc applies."""

    def __init__(self, base_url: str) -> None:
        super().__init__(pool_connections=1, pool_maxsize=1)
        self.base_url = base_url
        self.stop = Stop()
        self.sent = False
        self.idle_since = 0.0
        self.held = ExitStack()
        self._pool: Any = None

    def build_connection_pool_key_attributes(self, request: Any, verify: Any, cert: Any = None) -> Any:
        address, _ = super().build_connection_pool_key_attributes(request, verify, cert)
        return address, {"ssl_context": _tls()} if address["scheme"] == "https" else {}

    def cert_verify(self, conn: Any, url: Any, verify: Any, cert: Any) -> None:
        """The shared context verifies; the inherited method would load its certificates again."""

    def get_connection_with_tls_context(self, *args: Any, **options: Any) -> Any:
        if self._pool is None:
            self._pool = super().get_connection_with_tls_context(*args, **options)
            self._pool.ConnectionCls = type(
                "Connection", (_Cuttable, self._pool.ConnectionCls), {"line": self}
            )
        return self._pool

    def begin(self, sock: Any) -> None:
        """Called just before a request's first byte is written to `sock`."""
        self._socket = sock
        self.held.enter_context(self.stop.by(self._cut))
        if self.stop.event.is_set():
            raise ConnectionAbortedError
        self.sent = True

    def _cut(self) -> None:
        with suppress(OSError):  # The plain method, since the TLS one is not safe beside a reader.
            socket.socket.shutdown(self._socket, socket.SHUT_RDWR)

    def ask(self, method: str, path: str, headers: dict[str, str], body: bytes | None) -> requests.Response:
        request = requests.PreparedRequest()
        request.prepare_method(method)
        request.prepare_url(self.base_url + path, None)
        request.prepare_headers(headers)
        request.body = body
        request.prepare_content_length(body)
        response = self.send(
            request, stream=True, timeout=(CONNECT_SECONDS, None), proxies=_proxies(self.base_url)
        )
        self.held.callback(response.close)
        return response

    def drain(self, response: requests.Response) -> None:
        """Reads the end of a finished reply, which frees the connection for the next call."""
        with suppress(Exception):
            self._socket.settimeout(DRAIN_SECONDS)
            response.raw.read(DRAIN_BYTES)

    def close(self) -> None:
        if self._pool:
            self._pool.close()


_idle: defaultdict[str, deque[Line]] = defaultdict(deque)
_idle_lock = threading.Lock()


def _take(base_url: str) -> Line:
    with _idle_lock:
        lines = _idle[base_url]
        while lines and time.monotonic() - lines[0].idle_since > MAX_IDLE_SECONDS:
            lines.popleft().close()
        if lines:
            return lines.pop()
    return Line(base_url)


@contextmanager
def borrow(base_url: str, stop: Stop) -> Iterator[Line]:
    """A line goes back only once `stop` has let go of it, so a late stop cannot cut another call."""
    line = _take(base_url)
    line.stop, line.sent = stop, False
    try:
        with line.held:
            yield line
    except BaseException:
        line.close()
        raise
    line.idle_since = time.monotonic()
    with _idle_lock:
        _idle[base_url].append(line)
