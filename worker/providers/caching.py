"""Prompt caching, for the vendors that cache only the text that a request marks."""

import hashlib
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from models.exchange import Message, Request
from models.frozen import Json
from models.spec import ModelSpec
from worker.providers.base import Attempt

MAX_MARKS = 4  # In one request, at Anthropic and at OpenAI.
SHORTEST_CACHED = 1024  # Characters. Claude caches no prefix of under 512 tokens.
MAX_WAIT_SECONDS = 30  # For the first call of a wave to begin its reply.
LONG_TEXT = 20_000  # Characters. Sharing less is not worth a dearer write.
OPENAI_LIFETIME = 1800  # Seconds, unless a request asks for longer.
SLOW_TOKENS_PER_SECOND = 50  # An assumption, for how long a reply may take.
OPENAI_MARK = {"prompt_cache_breakpoint": {"mode": "explicit"}}

_followers: dict[tuple[str, ...], list[threading.Event]] = {}  # By the prefix that a leading call writes.
_followers_lock = threading.Lock()


def claude_mark(model: ModelSpec) -> Json:
    """Claude's cache mark. Five minutes would run out during one long call, so it asks for an hour.

    It does so only when the price covers the hour, or the write would cost more than is booked.
    """
    priced = model.tariff.periods[-1].rates.cache_write_1h is not None
    return {"cache_control": {"type": "ephemeral"} | ({"ttl": "1h"} if priced else {})}


def _parts(message: Message, kind: str, mark: Json) -> list[Json]:
    """A message's text, split after its shared start. Claude refuses a part that is only white space."""
    shared, rest = message.content[: message.shared], message.content[message.shared :]
    if not rest.strip():
        return [{"type": kind, "text": message.content} | mark]
    return [{"type": kind, "text": shared} | mark, {"type": kind, "text": rest}]


def _is_markable(message: Message) -> bool:
    return message.role != "assistant" and bool(message.content[: message.shared].strip())


def marked_messages(request: Request, mark: Json, kind: str = "text") -> list[Json]:
    """The request's messages, with shared text as a part of the type `kind` that carries `mark`."""
    marked = [place for place, message in enumerate(request.messages) if _is_markable(message)][-MAX_MARKS:]
    return [
        {"role": message.role, "content": _parts(message, kind, mark) if place in marked else message.content}
        for place, message in enumerate(request.messages)
    ]


def prefix_key(request: Request) -> str | None:
    """A name for the text that the request shares with others, by which a vendor sends them to one cache."""
    shared = "".join(message.content[: message.shared] for message in request.messages)
    return hashlib.sha256(shared.encode(errors="replace")).hexdigest()[:32] if shared else None


def needs_twelve_hours(attempt: Attempt) -> bool:
    """Whether a round may outlast OpenAI's usual half hour, with enough shared text for that to matter.

    The long write costs as much as two short ones, so it pays from the first expiry on.
    """
    request = attempt.request
    priced = attempt.model.tariff.periods[-1].rates.cache_write_12h is not None
    seconds = attempt.delivery.wait + request.max_tokens / SLOW_TOKENS_PER_SECOND
    return priced and seconds > OPENAI_LIFETIME and shared_length(request) >= LONG_TEXT


def openai_options(request: Request, *, long: bool = False) -> Json:
    """The fields that keep OpenAI from charging a write for the text that no other call shares."""
    options = {"mode": "explicit"} | ({"ttl": "12h"} if long else {})
    return {"prompt_cache_options": options, "prompt_cache_key": prefix_key(request)}


def shared_length(request: Request) -> int:
    return sum(message.shared for message in request.messages)


@contextmanager
def one_writer(attempt: Attempt) -> Iterator[Callable[[], None]]:
    """Lets one call of a wave write the shared text to the cache, while the others wait to read it.

    An entry exists only once a reply has begun. Yields the function to call at that moment.
    """
    request, turn = attempt.request, threading.Event()
    if shared_length(request) < SHORTEST_CACHED:
        yield lambda: None
        return
    prefix = (attempt.model.throttle_key, request.effort, prefix_key(request) or "")
    mine: list[threading.Event] = []

    def begun() -> None:
        with _followers_lock:
            if _followers.get(prefix) is mine:
                for follower in _followers.pop(prefix):
                    follower.set()

    with _followers_lock:
        if (wave := _followers.setdefault(prefix, mine)) is not mine:
            wave.append(turn)
    if wave is not mine:
        with attempt.stop.by(turn.set):
            turn.wait(MAX_WAIT_SECONDS)
    try:
        yield begun
    finally:
        begun()
