"""A real HTTP server that speaks one vendor's format, keeps its own bill, and misbehaves on request."""

import json
import threading
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from models.exchange import Finish, Usage
from producer.simulator.script import Asked, ScriptedReply
from tests.support import wire_formats as formats

ANSWER = ScriptedReply(text="So $\\frac{1}{2}$ it is, 证毕.", reasoning="Let me think.")
SEARCHES = 2  # In the reply to a request that offers hosted search.
COUNTS = ("hit", "miss", "cache_write", "output", "reasoning")
BILLS_CACHE_WRITES = ("anthropic", "claude-code", "openai-chat", "openai-responses", "codex", "openrouter")


@dataclass(frozen=True)
class Seen:
    method: str
    path: str
    headers: Message
    body: dict
    port: int  # The client's, which tells connections apart.

    @property
    def may_search(self):
        return any(tool.get("type", "").startswith("web_search") for tool in self.body.get("tools") or ())

    @property
    def prompt(self):
        system = [{"content": self.body["system"]}] if "system" in self.body else []
        contents = [
            m.get("content") or "" for m in system + (self.body.get("messages") or self.body["input"])
        ]
        return "\n\n".join(
            c if isinstance(c, str) else "".join(b.get("text", "") for b in c) for c in contents
        )


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *args):
        pass

    def do_POST(self):
        data = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        body = data if self.headers.get_content_maintype() == "multipart" else json.loads(data or "{}")
        self.seen = Seen(self.command, self.path, self.headers, body, self.client_address[1])
        if self.command == "DELETE":  # They come at any time, so they keep out of `requests` and `next`.
            return self.server.delete(self)
        self.server.requests.append(self.seen)
        with suppress(OSError):
            (self.server.next.pop(0) if self.server.next else self.server.respond)(self)

    do_GET = do_DELETE = do_CONNECT = do_POST

    def begin(self, status, headers):
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()

    def whole(self, status, body, headers=None):
        data = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.begin(
            status, {"Content-Type": "application/json", "Content-Length": len(data)} | (headers or {})
        )
        self.wfile.write(data)

    def send_event(self, event):
        data = event if isinstance(event, bytes) else frame(event, lines=self.server.api == "ollama")
        self.wfile.write(b"%x\r\n%b\r\n" % (len(data), data))

    def stream(self, events, then=None):
        """Bytes go as they are. `then` replaces the stream's proper end."""
        kind = "application/x-ndjson" if self.server.api == "ollama" else "text/event-stream"
        self.begin(200, {"Content-Type": kind, "Transfer-Encoding": "chunked"})
        for event in events:
            self.send_event(event)
        if then:
            then(self)
        else:
            self.wfile.write(b"0\r\n\r\n")


def frame(event, *, lines=False):
    data = event if isinstance(event, str) else json.dumps(event)
    name = f"event: {event['type']}\n" if isinstance(event, dict) and "type" in event else ""
    return (f"{data}\n" if lines else f"{name}data: {data}\n\n").encode()


def drop(handler):
    handler.close_connection = True


def hang(handler):
    """Until the client hangs up."""
    handler.rfile.read(1)
    drop(handler)


class Wire(ThreadingHTTPServer):
    """Each function in `next` answers one request in place of the usual reply."""

    request_queue_size = 128

    def __init__(self, api, script=lambda asked: ANSWER):
        super().__init__(("127.0.0.1", 0), Handler)
        self.api, self.script = api, script
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.requests, self.next, self.turns = [], [], []
        self.tries = Counter()  # By prompt.
        self.finish = Finish.STOP
        self.usage = None  # When set, it is reported in place of the true counts.
        self.hold = False  # Background responses stay in progress while this is set.
        self.background, self.cancelled = {}, set()
        self.deleted = set()  # The ids of responses, files and batches, which are unknown from then on.

    def handle_error(self, request, client_address):
        """Clients that are cut or killed reset their connections."""

    def bill(self):
        return {name: sum(getattr(turn.usage, name) for turn in self.turns) for name in COUNTS}

    def turn(self, seen):
        self.tries[seen.prompt] += 1
        return self.answer(seen.prompt, self.tries[seen.prompt] - 1, SEARCHES if seen.may_search else 0)

    def answer(self, prompt, repeat, searches=0):
        said = self.script(Asked(prompt, "high", 100_000, repeat))
        size = len(prompt)
        usage = Usage(
            hit=size // 8 + 3,
            miss=size // 4 + 5,
            cache_write=size // 16 + 7 if self.api in BILLS_CACHE_WRITES else 0,
            output=len(said.text + said.reasoning),
            reasoning=0 if self.api == "ollama" else len(said.reasoning),
            searches=searches,
        )
        self.turns.append(turn := formats.Turn(said.text, said.reasoning, self.finish, self.usage or usage))
        return turn

    def events(self, seen):
        turn = self.turn(seen)
        match self.api:
            case "ollama":
                return formats.ollama(turn)
            case "anthropic":
                return formats.anthropic(turn)
            case "claude-code":
                return formats.anthropic(turn, seen.body["model"])
            case "codex":
                return formats.response_stream(formats.response("resp_1", "completed", turn))
        return formats.chat(turn, self.api)

    def delete(self, handler):
        self.deleted.add(name := handler.path.rpartition("/")[2])
        handler.whole(200, {"id": name, "deleted": True})

    def respond(self, handler):
        seen = handler.seen
        path = seen.path.partition("?")[0]
        if self.deleted.intersection(path.split("/")):
            return handler.whole(404, {"error": {"message": "It has been deleted."}})
        if self.api == "openai-responses" and path.startswith("/responses"):
            return handler.whole(200, self._background(seen))
        anthropic = "/v1/messages"
        paths = {
            "ollama": "/api/chat",
            "anthropic": anthropic,
            "claude-code": anthropic,
            "codex": "/responses",
        }
        if path != paths.get(self.api, "/chat/completions"):
            return handler.whole(404, {"error": {"message": "no such path"}})
        return handler.stream(self.events(seen))

    def _background(self, seen):
        if seen.path == "/responses":
            handle = f"resp_{seen.port}_{len(self.requests)}"
            self.background[handle] = self.turn(seen)
            return formats.response(handle, "queued")
        handle = seen.path.partition("?")[0].split("/")[2]
        if seen.path.endswith("/cancel"):
            self.cancelled.add(handle)
        if handle in self.cancelled:
            return formats.response(handle, "cancelled")
        if self.hold:
            return formats.response(handle, "in_progress")
        return formats.response(handle, "completed", self.background[handle])


@pytest.fixture
def wire():
    """`wire(api)` starts a server that lasts for the test."""
    servers = []

    def start(*args):
        servers.append(server := Wire(*args))
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        return server

    yield start
    for server in servers:
        server.shutdown()
        server.server_close()
