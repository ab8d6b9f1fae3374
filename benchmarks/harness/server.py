"""The one provider that every client calls. It notes when each request arrives and each reply ends."""

import asyncio
import json
import math
import random
import re
import socket
import ssl
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache, partial
from typing import cast

from models.frozen import Json
from producer.simulator.provider import Behaviour, Body, Completion, Provider

BACKLOG = 4096  # A whole wave of calls connects at once.
TICK_SECONDS = 0.002  # The most by which a paced token is late.
PROMPT_TOKENS = 80  # What every fixed reply bills for its input, so that all calls cost the same.
_LENGTH = re.compile(rb"(?i)\r\ncontent-length: *(\d+)")
_OK = b"HTTP/1.1 200 OK\r\nContent-Type: %b\r\n%b\r\n\r\n"
_STREAM_HEAD = _OK % (b"text/event-stream", b"Transfer-Encoding: chunked")
_ENVELOPE = {"id": "simulated", "created": 0, "model": "bench", "system_fingerprint": "simulated"}


@dataclass(frozen=True)
class Pace:
    latency: float  # Seconds before the first token.
    spread: float = 0  # Each latency is drawn from within this share of it, either way.
    tokens: int = 100  # The length of the fixed reply, which is usual for GSM8K.
    tokens_per_second: float | None = None  # None sends them all at once.
    scripted: bool = False  # The simulator writes and bills the replies.


@dataclass
class Call:
    prompt: int  # Its hash.
    arrived: float
    ended: float = float("inf")


@dataclass
class Traffic:
    """The calls of one measurement, in order of arrival, on the clock of `time.monotonic`."""

    pace: Pace
    calls: list[Call] = field(default_factory=list)
    simulator: Provider = field(default_factory=lambda: Provider(Behaviour(), None))
    draw: random.Random = field(default_factory=lambda: random.Random(0))

    @property
    def span(self) -> float:
        """From the first request to the last reply, which leaves out a client's start and its report."""
        return max(call.ended for call in self.calls) - self.calls[0].arrived

    @property
    def prompts(self) -> int:
        return len({call.prompt for call in self.calls})

    @property
    def tokens(self) -> int:
        """A call is billed when it arrives, whether or not anyone reads the reply."""
        if self.pace.scripted:
            return sum(self.simulator.bill()[name] for name in ("hit", "miss", "output"))
        return len(self.calls) * (PROMPT_TOKENS + self.pace.tokens)

    @property
    def most_at_once(self) -> int:
        steps = sorted(step for call in self.calls for step in ((call.arrived, 1), (call.ended, -1)))
        now = most = 0
        for _, change in steps:
            now += change
            most = max(most, now)
        return most


def _chunk(data: str) -> bytes:
    event = f"data: {data}\n\n".encode()
    return b"%x\r\n%b\r\n" % (len(event), event)


def _event(delta: Json, finish: str | None = None, usage: Json | None = None) -> bytes:
    choice = {"index": 0, "delta": delta, "finish_reason": finish}
    body = {"object": "chat.completion.chunk", "choices": [choice], "usage": usage}
    return _chunk(json.dumps(_ENVELOPE | body))


def _streamed(deltas: list[Json], finish: str, usage: Json) -> list[bytes]:
    """The reply's bytes, cut after each delta."""
    pieces = [_event(delta) for delta in deltas]
    pieces[0] = _STREAM_HEAD + pieces[0]
    pieces[-1] += _event({"content": ""}, finish, usage) + _chunk("[DONE]") + b"0\r\n\r\n"
    return pieces


@cache
def _fixed(tokens: int, stream: bool) -> list[bytes]:
    """A stream has one event a token, as real ones do."""
    words = [" step"] * (tokens - 2) + ["\n####", " 18"]
    usage = {
        "prompt_tokens": PROMPT_TOKENS,
        "prompt_cache_hit_tokens": 0,
        "prompt_cache_miss_tokens": PROMPT_TOKENS,
        "completion_tokens": tokens,
        "total_tokens": PROMPT_TOKENS + tokens,
    }
    if stream:
        return _streamed([{"content": word} for word in words], "stop", usage)
    message = {"role": "assistant", "content": "".join(words)}
    choice = {"index": 0, "message": message, "finish_reason": "stop"}
    body = json.dumps(_ENVELOPE | {"object": "chat.completion", "choices": [choice], "usage": usage}).encode()
    return [_OK % (b"application/json", b"Content-Length: %d" % len(body)) + body]


def _scripted(completion: Completion) -> list[bytes]:
    deltas = [{"reasoning_content": completion.said.reasoning}, {"content": completion.said.text}]
    return _streamed(deltas, completion.finish, completion.usage)


class _Connection(asyncio.Protocol):
    def __init__(self, server: "Server") -> None:
        self._server = server
        self._loop = server.loop
        self._buffer = b""

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.Transport, transport)
        transport.get_extra_info("socket").setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)

    def data_received(self, data: bytes) -> None:
        self._buffer += data
        head, blank, body = self._buffer.partition(b"\r\n\r\n")
        if blank and (length := _LENGTH.search(head)) and len(body) >= int(length[1]):
            self._buffer = b""
            self._answer(json.loads(body))

    def _answer(self, request: Json) -> None:
        self._traffic = traffic = self._server.traffic
        self._call = Call(hash(str(request["messages"])), time.monotonic())
        traffic.calls.append(self._call)
        pace = traffic.pace
        self._completion = traffic.simulator.complete(Body(**request)) if pace.scripted else None
        if self._completion:
            pieces = _scripted(self._completion)
        else:
            pieces = _fixed(pace.tokens, bool(request.get("stream")))
        due = self._call.arrived + pace.latency * (1 + pace.spread * traffic.draw.uniform(-1, 1))
        self._loop.call_at(due, self._send, pieces, 0, due)

    def _send(self, pieces: list[bytes], start: int, due: float) -> None:
        rate = self._traffic.pace.tokens_per_second
        stop = start + 1 if rate else len(pieces)
        if self._transport.is_closing():
            self._call.ended = time.monotonic()
            return
        if rate and stop < len(pieces):
            self._server.on_tick(due + 1 / rate, partial(self._send, pieces, stop, due + 1 / rate))
        else:
            self._call.ended = time.monotonic()
            if self._completion:
                self._traffic.simulator.ended(self._completion)
        self._write(b"".join(pieces[start:stop]))

    def _write(self, data: bytes) -> None:
        self._transport.write(data)


class _SecureConnection(_Connection):
    """With asyncio's own TLS, one core could not send 25,000 tokens a second."""

    def __init__(self, server: "Server", context: ssl.SSLContext) -> None:
        super().__init__(server)
        self._incoming, self._outgoing = ssl.MemoryBIO(), ssl.MemoryBIO()
        self._tls = context.wrap_bio(self._incoming, self._outgoing, server_side=True)

    def data_received(self, data: bytes) -> None:
        self._incoming.write(data)
        with suppress(ssl.SSLWantReadError):
            while plain := self._tls.read(len(data)):  # The first reads also shake hands.
                super().data_received(plain)
        self._transport.write(self._outgoing.read())

    def _write(self, data: bytes) -> None:
        self._tls.write(data)
        self._transport.write(self._outgoing.read())


class Server:
    """Runs on a thread of the benchmark's own process, so no client is charged for its processor time."""

    def __init__(self) -> None:
        self.traffic = Traffic(Pace(0))
        self.loop = asyncio.new_event_loop()
        self._ticks: dict[int, list[Callable[[], None]]] = {}
        thread = threading.Thread(target=self.loop.run_forever, name="server", daemon=True)
        thread.start()
        self._clock = time.pthread_getcpuclockid(cast(int, thread.ident))
        self.url = self.listen()

    def listen(self, certificate: str | None = None) -> str:
        """Returns a new address, which speaks TLS if a certificate is given."""
        connection = partial(_Connection, self)
        if certificate:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(certificate)
            connection = partial(_SecureConnection, self, context)
        opening = self.loop.create_server(connection, "127.0.0.1", 0, backlog=BACKLOG)
        port = asyncio.run_coroutine_threadsafe(opening, self.loop).result().sockets[0].getsockname()[1]
        return f"{'https' if certificate else 'http'}://127.0.0.1:{port}"

    def on_tick(self, due: float, action: Callable[[], None]) -> None:
        """Tokens share timers, since one for each would cost more than sending it."""
        tick = math.ceil(due / TICK_SECONDS)
        if tick not in self._ticks:
            self.loop.call_at(tick * TICK_SECONDS, lambda: [each() for each in self._ticks.pop(tick)])
        self._ticks.setdefault(tick, []).append(action)

    def begin(self, pace: Pace) -> Traffic:
        self.traffic = Traffic(pace)
        return self.traffic

    def cpu(self) -> float:
        return time.clock_gettime(self._clock)
