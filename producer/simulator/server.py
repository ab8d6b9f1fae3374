"""The simulator's HTTP face: `POST /chat/completions` as DeepSeek serves it, batches, and `GET /bill`."""

import json
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from http.client import responses
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from multiprocessing.connection import wait
from typing import Self

from pydantic import ValidationError

from models.frozen import Json
from producer.simulator.batches import BatchStore
from producer.simulator.cache import BYTES_PER_TOKEN, tokens
from producer.simulator.provider import Behaviour, Body, Completion, Fault, Provider
from producer.simulator.script import Script

MAX_BODY_BYTES = 32_000_000
CHUNK_SECONDS = 0.05  # How often a paced reply sends text.
UNPACED_CHUNK_CHARACTERS = 2048
KEEP_ALIVE_SECONDS = 0.2


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: "Simulator"

    def log_message(self, format: str, *args: object) -> None:
        pass

    def handle(self) -> None:
        with suppress(ConnectionError):
            super().handle()

    def do_GET(self) -> None:
        if self.path == "/bill":
            self._json(200, self.server.provider.bill() | {"simulated": True})
        elif self._admitted():
            self._batches(b"")

    def _admitted(self) -> bool:
        key = self.server.provider.behaviour.key
        if refused := key and self.headers["Authorization"] != f"Bearer {key}":
            self._error(401)
        return not refused

    def _batches(self, raw: bytes) -> None:
        batches = self.server.batches
        try:
            match self.command, self.path.partition("?")[0].removeprefix("/v1").split("/")[1:]:
                case "POST", ["files"]:
                    self._json(200, batches.upload(self.headers.get("Content-Type", ""), raw))
                case "POST", ["batches"]:
                    self._json(200, batches.create(json.loads(raw)))
                case "POST", ["batches", name, "cancel"]:
                    self._json(200, batches.cancel(name))
                case "GET", ["batches"]:
                    self._json(200, batches.listing())
                case "GET", ["batches", name]:
                    self._json(200, batches.describe(name))
                case "GET", ["files", name, "content"]:
                    self._send(200, "application/jsonl", batches.results(name))
                case _:
                    self._error(404)
        except LookupError:
            self._error(404)
        except (ValueError, TypeError) as error:
            self._error(400, str(error))

    def do_POST(self) -> None:
        length = self.headers.get("Content-Length", "")
        if not length.isdecimal() or int(length) > MAX_BODY_BYTES:
            self.close_connection = True
            return self._error(413 if length.isdecimal() else 411)
        raw = self.rfile.read(int(length))
        provider = self.server.provider
        if not self._admitted():
            return None
        if not self.path.endswith("/chat/completions"):
            return self._batches(raw)
        try:
            body = Body.model_validate_json(raw)
        except ValidationError as error:
            return self._error(400, f"{error.errors()[0]['loc']}: {error.errors()[0]['msg']}")
        self.server.received(raw)
        try:
            completion = provider.complete(body)
        except Fault as fault:
            if fault.kind == "empty":
                return self._send(200, "text/event-stream", b": keep-alive\n\n")
            return self._error(int(fault.kind), fault.message, fault.retry_after)
        time.sleep(provider.behaviour.latency)
        (self._stream if body.stream else self._whole)(body, completion)

    def _send(self, status: int, kind: str, data: bytes | None, retry_after: float | None = None) -> None:
        """Sends a response. With no data, only its head, and chunks follow."""
        self.send_response(status)
        self.send_header("Content-Type", kind)
        framing = ("Transfer-Encoding", "chunked") if data is None else ("Content-Length", str(len(data)))
        self.send_header(*framing)
        if retry_after is not None:
            self.send_header("Retry-After", f"{retry_after:g}")
        self.end_headers()
        self.wfile.write(data or b"")

    def _json(self, status: int, body: Json, retry_after: float | None = None) -> None:
        self._send(status, "application/json", json.dumps(body).encode(), retry_after)

    def _error(self, status: int, message: str | None = None, retry_after: float | None = None) -> None:
        message = f"Simulated: {message or responses.get(status, 'Overloaded')}"
        self._json(status, {"error": {"message": message, "type": "error", "code": None}}, retry_after)

    def _whole(self, body: Body, completion: Completion) -> None:
        self.server.provider.ended(completion)
        self._json(200, _document(body, completion))

    def _chunk(self, text: str) -> None:
        data = text.encode()
        self.wfile.write(b"%x\r\n%b\r\n" % (len(data), data))

    def _event(self, body: Body, delta: Json, finish: str | None = None, usage: Json | None = None) -> None:
        choice = {"index": 0, "delta": delta, "finish_reason": finish}
        self._chunk(
            f"data: {json.dumps(_envelope(body, 'chat.completion.chunk', choice) | {'usage': usage})}\n\n"
        )

    def _stream(self, body: Body, completion: Completion) -> None:
        self._send(200, "text/event-stream", None)
        pace = self.server.provider.behaviour.tokens_per_second
        size = max(1, round(pace * CHUNK_SECONDS)) * BYTES_PER_TOKEN if pace else UNPACED_CHUNK_CHARACTERS
        deltas = list(_deltas(completion, size))
        for name, piece in deltas[: len(deltas) // 2] if completion.fault else deltas:
            self._event(body, {name: piece})
            if pace:
                time.sleep(tokens(piece) / pace)
        if completion.fault:
            while completion.fault == "stall" and not wait([self.connection], KEEP_ALIVE_SECONDS):
                self._chunk(": keep-alive\n\n")
            self.close_connection = True
            return
        self.server.provider.ended(completion)
        self._event(body, {"content": ""}, completion.finish, completion.usage)
        self._chunk("data: [DONE]\n\n")
        self._chunk("")


def _deltas(completion: Completion, size: int) -> Iterator[tuple[str, str]]:
    for name, text in (("reasoning_content", completion.said.reasoning), ("content", completion.said.text)):
        yield from ((name, text[start : start + size]) for start in range(0, len(text), size))


def _envelope(body: Body, kind: str, choice: Json) -> Json:
    return {
        "id": "simulated",
        "object": kind,
        "created": int(time.time()),
        "model": body.model,
        "system_fingerprint": "simulated",
        "choices": [choice],
    }


def _document(body: Body, completion: Completion) -> Json:
    said = completion.said
    message = {"role": "assistant", "content": said.text, "reasoning_content": said.reasoning or None}
    choice = {"index": 0, "message": message, "finish_reason": completion.finish}
    # DeepSeek gives the hits in OpenAI's words too, and other tools read only those.
    cached = {"prompt_tokens_details": {"cached_tokens": completion.usage.get("prompt_cache_hit_tokens", 0)}}
    return _envelope(body, "chat.completion", choice) | {"usage": completion.usage | cached}


class Simulator(ThreadingHTTPServer):
    request_queue_size = 4096  # A whole wave of calls connects at once.

    def __init__(
        self,
        behaviour: Behaviour | None = None,
        scripts: Sequence[Script] | None = None,
        *,
        host: str = "127.0.0.1",
        port: int = 0,
    ) -> None:
        super().__init__((host, port), _Handler)
        self.provider = Provider(behaviour or Behaviour(), scripts)
        self.batches = BatchStore(self._answer_in_batch)
        self.url = f"http://{host}:{self.server_port}"

    def _answer_in_batch(self, request: Json) -> tuple[int, Json]:
        try:
            completion = self.provider.complete(body := Body.model_validate(request))
        except ValidationError as error:
            return 400, {"error": {"message": f"Simulated: {error.errors()[0]['msg']}"}}
        except Fault as fault:
            status = int(fault.kind) if fault.kind.isdecimal() else 500
            return status, {"error": {"message": "Simulated: a fault"}}
        self.provider.ended(completion)
        return 200, _document(body, completion)

    def received(self, body: bytes) -> None:
        """A hook that is called with each valid request, for subclasses that keep a record."""

    def start(self) -> Self:
        threading.Thread(
            target=self.serve_forever, args=(CHUNK_SECONDS,), name="simulator", daemon=True
        ).start()
        return self
