"""Prompt caching, for the vendors that cache only the text that a request marks.

A mark both reads and writes: the vendor reads the longest marked prefix that it has, and writes the rest,
up to the last mark. A request marks the end of its shared text and, in a conversation, its latest user turns.
"""

import hashlib
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from models.exchange import CHARACTERS_PER_TOKEN, Message, Request
from models.frozen import Json
from models.pictures import usual_tokens
from models.spec import ModelSpec
from worker.providers.base import Attempt
from worker.providers.parts import CHAT, Parts

MAX_MARKS = 4  # In one request, at Anthropic and at OpenAI.
SHORTEST_CACHED = 1024  # Characters. Claude caches no prefix of under 512 tokens.
MAX_WAIT_SECONDS = 30  # For the first call of a wave to begin its reply.
LONG_TEXT = 20_000  # Characters. Reusing less is not worth a dearer write.
OPENAI_LIFETIME = 1800  # Seconds, unless a request asks for longer.
SLOW_TOKENS_PER_SECOND = 50  # An assumption, for how long a reply may take.


@dataclass(frozen=True)
class Marks:
    """A vendor's cache marks, as the fields to add to a part of a message."""

    lasting: Json  # For text that later calls will read.
    brief: Json  # For a conversation's last call, which marks earlier turns only to read them.


_BREAKPOINT = {"prompt_cache_breakpoint": {"mode": "explicit"}}
OPENAI_MARKS = Marks(_BREAKPOINT, _BREAKPOINT)

_followers: dict[tuple[str, ...], list[threading.Event]] = {}  # By the prefix that a leading call writes.
_followers_lock = threading.Lock()


def claude_marks(model: ModelSpec) -> Marks:
    """Claude's marks. Five minutes would run out during one long call, so the lasting one asks for an hour.

    It does so only when the price covers the hour, or the write would cost more than is booked.
    """
    priced = model.tariff.periods[-1].rates.cache_write_1h is not None
    brief = {"type": "ephemeral"}
    return Marks({"cache_control": brief | ({"ttl": "1h"} if priced else {})}, {"cache_control": brief})


def _is_later_turn(request: Request) -> bool:
    """Whether the request goes on from a reply to its first message. A sweep's worked example is no reply."""
    return any(message.role == "assistant" and not message.shared for message in request.messages[1:2])


def _in_conversation(request: Request) -> bool:
    return request.continues or _is_later_turn(request)


def _turns_to_mark(request: Request) -> list[int]:
    """The places of the latest user turns, at which earlier calls ended or the next will go on.

    OpenAI reads only at a mark, and the previous call may have written nothing, so older turns get one too.
    """
    if not _in_conversation(request):
        return []
    turns = request.messages if request.continues else request.messages[:-1]
    places = [
        place
        for place, message in enumerate(turns)
        if message.role == "user" and (message.content[message.shared :].strip() or message.pictures)
    ]
    return places[-(MAX_MARKS - 1) :]  # One mark is left for the shared text.


def _content(
    attempt: Attempt, message: Message, parts: Parts, after_shared: Json, at_end: Json
) -> str | list[Json]:
    """A message's parts with those marks, if any. Claude refuses a part that is only white space."""
    if not (after_shared or at_end):
        return parts.content(attempt, message)
    shared, rest = message.content[: message.shared], message.content[message.shared :]
    texts = [shared, rest] if after_shared and rest.strip() else [message.content]
    found = [parts.text(text) for text in texts if text.strip()]
    if message.pictures:
        found += parts.pictures(attempt, message)
    found[-1] |= at_end
    found[0] |= after_shared
    return found


def _has_shared_text(message: Message) -> bool:
    return message.role != "assistant" and bool(message.content[: message.shared].strip())


def marked_messages(attempt: Attempt, marks: Marks, parts: Parts = CHAT) -> list[Json]:
    """The request's messages, with each mark on the last part that it covers."""
    request = attempt.request
    turns = _turns_to_mark(request)
    shared = [place for place, message in enumerate(request.messages) if _has_shared_text(message)]
    after_shared = dict.fromkeys(shared[-(MAX_MARKS - len(turns)) :], marks.lasting)
    at_end = dict.fromkeys(turns, marks.lasting if request.continues else marks.brief)
    return [
        {
            "role": message.role,
            "content": _content(attempt, message, parts, after_shared.get(place, {}), at_end.get(place, {})),
        }
        for place, message in enumerate(request.messages)
    ]


def prefix_key(request: Request) -> str | None:
    """A name for the text that the request shares with others, by which a vendor sends them to one cache.

    A conversation that shares nothing is named by its first message, which all its calls repeat.
    """
    shared = "".join(message.content[: message.shared] for message in request.messages)
    if not shared and _in_conversation(request):
        shared = request.messages[0].content
    return hashlib.sha256(shared.encode(errors="replace")).hexdigest()[:32] if shared else None


def needs_twelve_hours(attempt: Attempt) -> bool:
    """Whether a round may outlast OpenAI's usual half hour, with enough reused text for that to matter.

    The long write costs as much as two short ones, so it pays from the first expiry on.
    """
    request = attempt.request
    priced = attempt.model.tariff.periods[-1].rates.cache_write_12h is not None
    seconds = attempt.delivery.wait + request.max_tokens / SLOW_TOKENS_PER_SECOND
    return priced and seconds > OPENAI_LIFETIME and reused_length(request) >= LONG_TEXT


def openai_options(request: Request, *, long: bool = False) -> Json:
    """The fields that keep OpenAI from charging a write for the text that no other call will read."""
    options = {"mode": "explicit"} | ({"ttl": "12h"} if long else {})
    return {"prompt_cache_options": options, "prompt_cache_key": prefix_key(request)}


def _shared_length(request: Request) -> int:
    return sum(message.shared for message in request.messages)


def reused_length(request: Request) -> int:
    """How many of the request's characters other calls are expected to read from the cache."""
    if request.continues:
        as_text = sum(map(usual_tokens, request.pictures)) * CHARACTERS_PER_TOKEN
        return as_text + sum(len(message.content) for message in request.messages)
    return _shared_length(request)


@contextmanager
def one_writer(attempt: Attempt) -> Iterator[Callable[[], None]]:
    """Lets one call of a wave write the shared text to the cache, while the others wait to read it.

    An entry exists only once a reply has begun. Yields the function to call at that moment.
    A conversation's later turns do not wait, since its first has written the shared text.
    """
    request, turn = attempt.request, threading.Event()
    if _shared_length(request) < SHORTEST_CACHED or _is_later_turn(request):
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
