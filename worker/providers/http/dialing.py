"""Opens a socket to a provider. requests and urllib3 see to proxies and certificates."""

import os
import socket
import ssl
import threading
from functools import cache
from http.client import HTTPConnection
from pathlib import Path
from queue import SimpleQueue
from typing import Any, cast

from requests import PreparedRequest
from requests.adapters import HTTPAdapter
from requests.utils import DEFAULT_CA_BUNDLE_PATH, get_environ_proxies
from urllib3.util import parse_url

from worker.stop import Stop

CONNECT_SECONDS = 30
CA_VARIABLES = ("REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "SSL_CERT_FILE")
# A model may be silent for an hour. Probes tell that from a connection that a router has forgotten.
PROBE_AFTER_SECONDS = 60
SOCKET_OPTIONS = [
    (socket.IPPROTO_TCP, socket.TCP_NODELAY, 1),
    (socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1),
    *(
        (socket.IPPROTO_TCP, getattr(socket, name), PROBE_AFTER_SECONDS)
        for name in ("TCP_KEEPIDLE", "TCP_KEEPALIVE")  # Its names on Linux and on macOS.
        if hasattr(socket, name)
    ),
]


def _tls() -> ssl.SSLContext:
    bundle = next(filter(None, map(os.environ.get, CA_VARIABLES)), DEFAULT_CA_BUNDLE_PATH)
    if Path(bundle).is_dir():
        return ssl.create_default_context(capath=bundle)
    return ssl.create_default_context(cafile=bundle)


class _Adapter(HTTPAdapter):
    def build_connection_pool_key_attributes(self, request: Any, verify: Any, cert: Any = None) -> Any:
        """One context for every connection, since loading the certificates costs far more than a call."""
        address, _ = super().build_connection_pool_key_attributes(request, verify, cert)
        return address, {"ssl_context": _tls()} if address["scheme"] == "https" else {}

    def proxy_manager_for(self, proxy: str, **options: Any) -> Any:
        if proxy.lower().startswith("https:"):
            options["proxy_ssl_context"] = _tls()
        return super().proxy_manager_for(proxy, **options)


class _Encoder(HTTPConnection):
    """Has the standard library check and format a request, which then leaves in one write."""

    formatted = b""

    def send(self, data: Any) -> None:
        self.formatted += data


class Dialer:
    """Reaches one address: directly, through a tunnel, or by a proxy that forwards each request."""

    def __init__(self, base_url: str) -> None:
        request, adapter, proxies = PreparedRequest(), _Adapter(), get_environ_proxies(base_url)
        request.prepare_url(f"{base_url}/", None)
        url = parse_url(request.url or "")
        self._pool = cast(Any, adapter.get_connection_with_tls_context(request, True, proxies))
        self._tunnelled = bool(self._pool.proxy) and url.scheme == "https"
        self._prefix = adapter.request_url(request, proxies).removesuffix("/")  # Of each request's target.
        # A proxy's password goes into the request that opens a tunnel, and never through it.
        self._headers = {"Host": url.netloc, **({} if self._tunnelled else self._pool.proxy_headers)}

    def encode(self, method: str, path: str, headers: dict[str, str], body: bytes | None) -> bytes:
        encoder = _Encoder(self._pool.host, self._pool.port)
        encoder.request(method, self._prefix + path, body, self._headers | headers)
        return encoder.formatted

    def _connect(self) -> socket.socket:
        pool, options = self._pool, {"timeout": CONNECT_SECONDS, "socket_options": SOCKET_OPTIONS}
        first_hop = pool.proxy or pool
        connection = pool.ConnectionCls(first_hop.host, first_hop.port, **pool.conn_kw | options)
        if self._tunnelled:
            connection.set_tunnel(pool.host, pool.port, pool.proxy_headers, pool.proxy.scheme)
        connection.connect()
        connection.sock.settimeout(None)
        return cast(socket.socket, connection.sock)

    def dial(self, stop: Stop) -> socket.socket:
        """Connects, on a thread of its own, because a name lookup cannot be interrupted, only abandoned."""
        outcome: SimpleQueue[socket.socket | Exception] = SimpleQueue()

        def connect() -> None:
            try:
                outcome.put(self._connect())
            except Exception as error:
                outcome.put(error)

        threading.Thread(target=connect, daemon=True).start()
        with stop.by(lambda: outcome.put(ConnectionAbortedError())):
            if isinstance(connected := outcome.get(), Exception):
                raise connected
        return connected


dialer_for = cache(Dialer)
