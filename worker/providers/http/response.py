"""An HTTP response, read by llhttp.

Providers send one chunk for each token. With the standard library's reader, a streamed call takes up to twice
the processor time.
"""

from collections.abc import Callable

from httptools import HttpParserError, HttpParserUpgrade, HttpResponseParser

READ_BYTES = 65_536
MAX_FRAMING_BYTES = 1_000_000  # Of headers and the like, with no byte of the body among them.


class Response:
    """A response whose headers are here. Any fault is an `OSError`. The parser calls the `on_` methods."""

    def __init__(self, receive: Callable[[int], bytes], set_timeout: Callable[[float], None]) -> None:
        self.set_timeout = set_timeout
        self.status = 0
        self.headers: dict[str, str] = {}  # Names are in lower case.
        self.complete = False
        self.keeps_alive = False
        self._receive = receive
        self._fault: str | None = None
        self._framing = 0
        self._body: list[bytes] = []
        self.on_body = self._body.append
        self._parser = HttpResponseParser(self)
        # The dangers are those of a server or a proxy. A client that is strict only loses a paid reply.
        self._parser.set_dangerous_leniencies(
            lenient_chunked_length=True,
            lenient_optional_cr_before_lf=True,
            lenient_spaces_after_chunk_size=True,
        )
        while not self.status:
            self._advance()

    def on_header(self, name: bytes, value: bytes) -> None:
        if not self.status:
            self.headers[name.decode("latin-1").lower()] = value.decode("latin-1").strip()

    def on_headers_complete(self) -> None:
        if (status := self._parser.get_status_code()) >= 200:  # An interim response has another after it.
            self.status = status

    def on_message_complete(self) -> None:
        if self.status:
            self.complete, self.keeps_alive = True, self._parser.should_keep_alive()

    def _advance(self) -> None:
        """Reads and parses what comes next. A fault is raised only once the body before it has been read."""
        if self._fault:
            raise ConnectionError(self._fault)
        data = self._receive(READ_BYTES)
        self._framing += len(data)
        if self._framing > MAX_FRAMING_BYTES:
            self._fault = "the headers never end"
        elif data:
            try:
                self._parser.feed_data(data)
            except (HttpParserError, HttpParserUpgrade) as error:
                self._fault, self.keeps_alive = f"the reply is not HTTP ({error})", False
        elif self.status and not self.headers.keys() & {"content-length", "transfer-encoding"}:
            self.complete = True
        else:
            self._fault = "the server closed it"
        if self.complete:
            del self._parser  # It refers back to us, which would keep both until a garbage collection.

    def read(self) -> bytes:
        """What has arrived of the body, waiting only while nothing has. Empty at its end."""
        while not self._body and not self.complete:
            self._advance()
        arrived, self._framing = b"".join(self._body), 0
        self._body.clear()
        return arrived
