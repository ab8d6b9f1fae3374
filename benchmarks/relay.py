#!/usr/bin/env python3
"""A local chat server whose replies are written by whoever has a shell: a person, or a model.

Each request becomes NUMBER.prompt in a folder. NUMBER.taken says that someone is answering it, NUMBER.reply
holds the answer, and NUMBER.withdrawn says that the caller has gone. Images become PNG files beside them.
See README.md beside this file.
"""

import argparse
import base64
import fcntl
import hashlib
import itertools
import json
import math
import os
import secrets
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter, defaultdict
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

Json = dict[str, Any]

END = "\n=== end of reply ==="  # A reply file without this last line is still being written.
CHARACTERS_PER_TOKEN = 4
USAGE_NOTE = f"relay: not counted by a tokenizer, but taken as {CHARACTERS_PER_TOKEN} characters a token"
PNG_URL = "data:image/png;base64,"
IMAGE_LINE = "\n[An image belongs here. Open this file to see it: {}]\n"
PIXELS_PER_TOKEN = 28 * 28
KEEP_ALIVE_SECONDS = 15.0
POLL_SECONDS = 0.1
OVER, NOTHING_YET = 3, 4  # Exit codes of `take`.
PRODUCER = Path(__file__).resolve().parents[1] / "run"
OPENING = (
    "This is a conversation of {turns} turns. Each begins at a line that holds the code {code}. The turns "
    "marked YOU are yours, even if someone else wrote them. Write only your reply to the last turn."
)
SPEAKERS = {"system": "SYSTEM", "user": "USER", "assistant": "YOU"}
# The columns of `summary`, by the way in which a call's last turn begins.
FOLLOW_UPS = {
    "# Follow-up: one word": "One word",
    "# Follow-up: the form": "Form",
    "# Follow-up: finish": "Finish",
    "# Follow-up: sum up": "Sum up",
    "# Result of your experiment": "Experiment",
    "# Result of your look-up": "Look-up",
    "# Result from Lean": "Lean",
    "# Follow-up: go on": "Go on",
}
UNREADABLE = ("One word", "Form")  # These follow a reply that could not be read.
CONFIG = """[models.relay]
api = "openai-chat"
base_url_env = "RELAY_URL"
efforts = ["high"]
context = 400_000
max_output = 64_000
deadline_seconds = 86_400
free = true
vision = true
"""


def publish(path: Path, content: str | bytes) -> None:
    """Makes the file appear whole. Raises `FileExistsError` if another was there first."""
    with tempfile.NamedTemporaryFile(dir=path.parent, prefix=".") as draft:
        draft.write(content.encode() if isinstance(content, str) else content)
        draft.flush()
        os.link(draft.name, path)


def finished_reply(prompt: Path) -> str | None:
    with suppress(FileNotFoundError):
        text = prompt.with_suffix(".reply").read_text(encoding="utf-8-sig", errors="replace").rstrip()
        if text.endswith(END):
            return text.removesuffix(END)
    return None


def unanswered(folder: Path) -> list[Path]:
    return [
        prompt
        for prompt in sorted(folder.glob("prompts/*.prompt"))
        if not any(prompt.with_suffix(suffix).exists() for suffix in (".reply", ".withdrawn"))
    ]


def tokens(text: str) -> int:
    return math.ceil(len(text) / CHARACTERS_PER_TOKEN)


def images_to_files(messages: list[Json], folder: Path) -> int:
    """Makes each message one text, which names a file for each of its images. Returns the images' tokens."""
    pixels = 0
    for message in messages:
        if isinstance(message["content"], str):
            continue
        texts = []
        for part in message["content"]:
            if part["type"] == "text":
                texts.append(part["text"])
                continue
            png = base64.b64decode(part["image_url"]["url"].removeprefix(PNG_URL), validate=True)
            if not png.startswith(b"\x89PNG"):
                raise ValueError("not a PNG")
            file = folder.resolve() / f"{hashlib.sha256(png).hexdigest()[:16]}.png"
            with suppress(FileExistsError):
                publish(file, png)
            texts.append(IMAGE_LINE.format(file))
            pixels += int.from_bytes(png[16:20]) * int.from_bytes(png[20:24])  # Its width and height.
        message["content"] = "".join(texts)
    return math.ceil(pixels / PIXELS_PER_TOKEN)


def as_text(messages: list[Json]) -> str:
    """A request as an answerer reads it. No turn can know the code in the lines that divide the turns."""
    if all(message["role"] != "assistant" for message in messages):
        return "\n\n".join(
            message["content"] if message["role"] == "user" else "[{role}]\n{content}".format(**message)
            for message in messages
        )
    code = secrets.token_hex(4)
    turns = (
        f"##### {code} TURN {number}: {SPEAKERS[message['role']]} #####\n{message['content']}"
        for number, message in enumerate(messages, 1)
    )
    return "\n\n".join((OPENING.format(turns=len(messages), code=code), *turns))


def follow_up(messages: list[Json]) -> str | None:
    """Which kind of follow-up the request is, if any."""
    last = messages[-1]["content"] if len(messages) > 1 else ""
    return next((kind for start, kind in FOLLOW_UPS.items() if last.startswith(start)), None)


class Relay(ThreadingHTTPServer):
    request_queue_size = 1024

    def __init__(self, folder: Path, port: int = 0, keep_alive: float = KEEP_ALIVE_SECONDS) -> None:
        super().__init__(("127.0.0.1", port), _Exchange)
        self.folder, self.keep_alive = folder, keep_alive
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        (folder / "prompts").mkdir(parents=True, exist_ok=True)
        for prompt in unanswered(folder):  # Their callers went with an earlier relay.
            prompt.with_suffix(".withdrawn").touch()
        earlier = [int(prompt.stem) for prompt in folder.glob("prompts/*.prompt")]
        self.numbers = itertools.count(max(earlier, default=0) + 1)


class _Exchange(BaseHTTPRequestHandler):
    """One request, held open until its reply is there."""

    server: Relay

    def log_message(self, format: str, *args: Any) -> None:
        """Silent, since the terminal shows the run."""

    def do_POST(self) -> None:
        try:
            request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            messages = request["messages"]
            given = images_to_files(messages, self.server.folder / "prompts")
            text, kind = as_text(messages), follow_up(messages)
            given += tokens("\n\n".join(message["content"] for message in messages))
            if not request["stream"]:
                raise ValueError("not streamed")
        except (AttributeError, KeyError, TypeError, ValueError):
            self.send_error(400, "The relay takes streamed chat completions of text and PNG images")
            return
        prompt = self.server.folder / "prompts" / f"{next(self.server.numbers):04}.prompt"
        publish(prompt, text)
        try:
            self._answer(prompt, given, request.get("max_tokens") or sys.maxsize, kind)
        except OSError:
            prompt.with_suffix(".withdrawn").touch()

    def _answer(self, prompt: Path, given: int, cap: int, kind: str | None) -> None:
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        thinking, due = "", time.monotonic() + self.server.keep_alive
        while (reply := finished_reply(prompt)) is None:
            time.sleep(POLL_SECONDS)
            if time.monotonic() >= due:
                # A dot of thinking: a client may give up on a stream that holds only comments.
                self._send({"reasoning_content": "."})
                thinking, due = thinking + ".", time.monotonic() + self.server.keep_alive
        sent = reply[: max(cap - tokens(thinking), 0) * CHARACTERS_PER_TOKEN]
        made = tokens(thinking) + tokens(sent)
        usage = {"prompt_tokens": given, "completion_tokens": made, "total_tokens": given + made}
        usage_details = {"completion_tokens_details": {"reasoning_tokens": tokens(thinking)}}
        notes = {"note": USAGE_NOTE, "follow_up": kind}  # The ledger keeps them, and `summary` reads that.
        self._send({"role": "assistant", "content": sent})
        self._send({}, "stop" if sent == reply else "length", usage | usage_details | notes)
        self.wfile.write(b"data: [DONE]\n\n")

    def _send(self, delta: Json, finish: str | None = None, usage: Json | None = None) -> None:
        choices = [{"index": 0, "delta": delta, "finish_reason": finish}]
        event = {"object": "chat.completion.chunk", "model": "relay", "choices": choices, "usage": usage}
        self.wfile.write(f"data: {json.dumps(event)}\n\n".encode())


def _settings(folder: Path) -> dict[str, str]:
    own = {"PROOFMILL_CONFIG": folder / "proofmill.toml", "PROOFMILL_RESULTS_DIR": folder / "results"}
    return os.environ | {name: str(path.resolve()) for name, path in own.items()}


def serve(folder: Path, port: int, command: list[str]) -> int:
    """Serve while the command after `--` runs, or with none, until Ctrl-C."""
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / "state").open("a", buffering=1) as state:
        fcntl.flock(state, fcntl.LOCK_EX)  # Held until this process ends, however it ends.
        print("The relay has stopped.", file=state)
        with suppress(FileExistsError):
            publish(folder / "proofmill.toml", CONFIG)
        relay = Relay(folder, port)
        threading.Thread(target=relay.serve_forever, daemon=True).start()
        print(f"The relay is at {relay.url}, with its prompts in {folder / 'prompts'}.", file=sys.stderr)
        if not command:
            with suppress(KeyboardInterrupt):
                threading.Event().wait()
            return 0
        signal.signal(signal.SIGINT, lambda *_: None)  # A pausing run still waits for its calls in flight.
        code = subprocess.call(command, env=_settings(folder) | {"RELAY_URL": relay.url})
        print(f"Its command ended with exit code {code}.", file=state)
        return code


def _ending(folder: Path) -> str | None:
    """How the relay ended. None while it serves, and before it starts."""
    with suppress(FileNotFoundError, BlockingIOError), (folder / "state").open() as state:
        fcntl.flock(state, fcntl.LOCK_SH | fcntl.LOCK_NB)
        return next(reversed(state.read().splitlines()), None)
    return None


def take(folder: Path, wait: float) -> int:
    """Wait for a prompt that nobody has taken, and print it."""
    deadline = time.monotonic() + wait
    while not (ending := _ending(folder)):
        waiting = unanswered(folder)
        for prompt in waiting:
            with suppress(FileExistsError):
                prompt.with_suffix(".taken").touch(exist_ok=False)
                text = prompt.read_text(encoding="utf-8")
                print(f"Prompt {int(prompt.stem)}: {len(text):,} characters, also in {prompt}\n\n{text}")
                return 0
        if time.monotonic() >= deadline:
            held = ", ".join(str(int(prompt.stem)) for prompt in waiting) or "none"
            print(f"No prompt yet; ask again. Taken and not answered: {held}.")
            return NOTHING_YET
        time.sleep(POLL_SECONDS)
    print(f"The run is over. {ending}")
    return OVER


def reply(folder: Path, number: int, file: Path | None) -> int:
    """Answer a prompt with a file, or with standard input."""
    prompt = folder / "prompts" / f"{number:04}.prompt"
    text = (file.read_bytes() if file else sys.stdin.buffer.read()).decode("utf-8-sig")
    if not prompt.exists():
        sys.exit(f"There is no prompt {number} in {folder}.")
    if not text.strip():
        sys.exit("The reply is empty, and was not sent.")
    try:
        publish(prompt.with_suffix(".reply"), f"{text.rstrip()}{END}\n")
    except FileExistsError:
        sys.exit(f"Prompt {number} already has a reply. Yours was not sent.")
    if prompt.with_suffix(".withdrawn").exists() or _ending(folder):
        sys.exit(f"Nobody waits for prompt {number} any more. Your reply is kept beside it.")
    print(f"Sent the reply to prompt {number}.")
    return 0


def summary(folder: Path, run: str | None) -> int:
    """Show a run's calls by role, and how many were follow-ups of each kind."""

    def producer(*arguments: str) -> str:
        ended = subprocess.run([PRODUCER, *arguments], env=_settings(folder), capture_output=True, text=True)
        if ended.returncode:
            sys.exit(ended.stderr or ended.stdout)
        return ended.stdout

    status = json.loads(producer("status", *filter(None, [run]), "--json"))
    calls = map(json.loads, producer("ledger", status["run"], "--format", "jsonl").splitlines())
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    hints = []
    for call in calls:
        kind = (call["raw_usage"] or {}).get("follow_up")
        counts[call["role"]].update(["Calls", kind] if kind else ["Calls"])
        if kind in UNREADABLE:
            hints.append(
                f"`producer show {call['job']}` has the {call['role']}'s reply that could not be read."
            )
    columns = ["Calls", *FOLLOW_UPS.values()]
    print(f"{status['run']}: {status.get('outcome') or status['state']}\n")
    print(f"{'Role':16}", *(f"{column:>10}" for column in columns))
    for role, count in [*sorted(counts.items()), ("all", sum(counts.values(), Counter()))]:
        print(f"{role:16}", *(f"{count[column]:10}" for column in columns))
    print(*hints, sep="\n")
    return 0


def main(arguments: list[str]) -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(required=True)
    parsers = {}
    for action in (serve, take, reply, summary):
        parsers[action] = commands.add_parser(
            action.__name__, help=action.__doc__, description=action.__doc__
        )
        parsers[action].set_defaults(action=action)
        parsers[action].add_argument("folder", type=Path)
    split = arguments.index("--") if "--" in arguments else len(arguments)
    parsers[serve].set_defaults(command=arguments[split + 1 :])
    parsers[serve].add_argument("--port", type=int, default=0, help="by default, any that is free")
    parsers[take].add_argument("--wait", type=float, default=300, metavar="SECONDS", help="default: 300")
    parsers[reply].add_argument("number", type=int)
    parsers[reply].add_argument("file", type=Path, nargs="?")
    parsers[summary].add_argument("run", nargs="?", help="by default, the latest")
    given = vars(parser.parse_args(arguments[:split]))
    try:
        return int(given.pop("action")(**given))
    except (OSError, UnicodeError) as error:
        sys.exit(str(error))


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
