"""Reusable HTTP connections that another thread can cut, and that know whether a request left."""

import socket
import threading
import time
from collections import defaultdict, deque
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from ssl import SSLSocket

from urllib3.util import wait_for_read
from urllib3.util.ssltransport import SSLTransport

from worker.providers.http.dialing import dialer_for
from worker.providers.http.response import Response
from worker.stop import Stop

# Common servers drop an idle connection after 5 s. A request that crosses that drop would be unsettled.
MAX_IDLE_SECONDS = 4
# How long a finished reply may take to close its stream, before we give up reusing the connection.
DRAIN_SECONDS = 0.5
RECORD_BYTES = 16_384  # The most that one TLS record holds.

# Reading a record lets go of the interpreter, so two readers at once would swap it back and forth for each.
_decrypting = threading.Lock()
_preparing = threading.Lock()  # Or each call of the first wave would load the certificates.


class Connection:
    """One connection, used by one call at a time."""

    def __init__(self, base_url: str, stop: Stop) -> None:
        with _preparing:
            self._dialer = dialer_for(base_url)
        self._socket = self._dialer.dial(stop)
        self._response: Response | None = None
        self.idle_since = 0.0

    def _receive(self, limit: int) -> bytes:
        """All that has arrived. TLS gives one record at a time, and a provider sends one a token."""
        arrived = self._socket.recv(limit)
        if not isinstance(self._socket, SSLSocket | SSLTransport):
            return arrived
        records, timeout = bytearray(arrived), self._socket.gettimeout()
        # A real fault is met again by the next read.
        with _decrypting, suppress(OSError):
            self._socket.settimeout(0)
            while len(records) < limit and (record := self._socket.recv(RECORD_BYTES)):
                records += record
        self._socket.settimeout(timeout)
        return bytes(records)

    def ask(self, method: str, path: str, headers: dict[str, str], body: bytes | None) -> Response:
        """Sends a request and waits for the headers of its response. No redirect is followed."""
        with suppress(BrokenPipeError, ConnectionResetError):  # A server may refuse before it has read all.
            self._socket.sendall(self._dialer.encode(method, path, headers, body))
        self._response = Response(self._receive, self._socket.settimeout)
        return self._response

    def drain(self) -> bool:
        """Reads the end of a finished reply. Returns whether the connection is fit for another call."""
        response, self._response = self._response, None
        if response and not response.complete:
            with suppress(OSError):
                self._socket.settimeout(DRAIN_SECONDS)
                response.read()
        if self._socket.gettimeout() is not None:
            self._socket.settimeout(None)
        return bool(response and response.keeps_alive)

    @property
    def dropped(self) -> bool:
        return wait_for_read(self._socket, 0)

    def cut(self) -> None:
        plain = getattr(self._socket, "socket", self._socket)  # TLS within TLS wraps the socket.
        with suppress(OSError):  # The plain method, since the TLS one is not safe beside a reader.
            socket.socket.shutdown(plain, socket.SHUT_RDWR)

    def close(self) -> None:
        self._socket.close()


_idle: defaultdict[str, deque[Connection]] = defaultdict(deque)
_idle_lock = threading.Lock()


def _take_idle(base_url: str) -> Connection | None:
    with _idle_lock:
        idle = _idle[base_url]
        while idle and time.monotonic() - idle[0].idle_since > MAX_IDLE_SECONDS:
            idle.popleft().close()
        return idle.pop() if idle else None


@contextmanager
def borrow(base_url: str, stop: Stop) -> Iterator[Connection]:
    """Lends a connection. It goes back only once `stop` has let go, so a late stop cuts no other call."""
    while (connection := _take_idle(base_url)) and connection.dropped:
        connection.close()
    connection, fit = connection or Connection(base_url, stop), False
    try:
        with stop.by(connection.cut):
            if stop.event.is_set():
                raise ConnectionAbortedError
            yield connection
            fit = connection.drain()
    finally:
        if fit:
            connection.idle_since = time.monotonic()
            with _idle_lock:
                _idle[base_url].append(connection)
        else:
            connection.close()
