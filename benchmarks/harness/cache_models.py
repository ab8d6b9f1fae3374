"""Servers that bill their input by a model of one vendor's prompt cache."""

import hashlib
import threading
import time
from collections import Counter
from dataclasses import dataclass, replace
from typing import Any

from models.exchange import CHARACTERS_PER_TOKEN, Usage
from models.frozen import Json
from producer.simulator.cache import PrefixCache, output_prefix, tokens
from producer.simulator.script import Script
from tests.support.wire import Wire

LIFETIMES = {"5m": 300, "30m": 1800, "1h": 3600, "12h": 43_200}
CALL_SECONDS = 600  # On the server's own clock, which moves only when a reply ends.
MAX_WRITES = 4  # Marks of one request. Claude refuses more, and OpenAI writes the latest.
CLAUDE_LOOKBACK = 20  # Parts that Claude tries, from each mark back.
OPENAI_READS = 80  # OpenAI tries that many of the latest marks, and nothing between them.
CLAUDE_SHORTEST, OPENAI_SHORTEST = 512, 1024  # Tokens. A shorter prefix is not cached.


class _Billing(Wire):
    def __init__(self, api: str, script: Script) -> None:
        super().__init__(api, script)
        self.inputs: list[tuple[str, Usage]] = []  # Each call's prompt, and its input tokens.
        self._lock = threading.Lock()

    def _billed(self, seen: Any, turn: Any, usage: Usage) -> Any:
        self.inputs.append((seen.prompt, usage))
        return replace(turn, usage=usage.model_copy(update={"output": turn.usage.output}))


class AutomaticCache(_Billing):
    """DeepSeek's cache, as the simulator models it."""

    def __init__(self, api: str, script: Script) -> None:
        super().__init__(api, script)
        self._cache = PrefixCache()

    def turn(self, seen: Any) -> Any:
        model, turns = seen.body["model"], [(each["role"], each["content"]) for each in seen.body["messages"]]
        with self._lock:
            hit, prefixes = self._cache.look_up(model, turns)
            turn = super().turn(seen)
            self._cache.store(prefixes + output_prefix(model, turns, turn.reasoning, turn.text))
        return self._billed(seen, turn, Usage(hit=hit, miss=tokens(seen.prompt) - hit))


@dataclass(frozen=True)
class _Prefix:
    """A prompt up to the end of one of its parts."""

    name: bytes
    tokens: int
    lifetime: str | None  # None unless the part is marked.


def _prefixes(body: Json) -> list[_Prefix]:
    options = body.get("prompt_cache_options") or {}
    turns = [
        {"role": "system", "content": body.get("system") or []},
        *(body.get("messages") or body["input"]),
    ]
    parts = [
        (turn["role"], part)
        for turn in turns
        for part in ([{"text": turn["content"]}] if isinstance(turn["content"], str) else turn["content"])
    ]
    # Calls with different keys may reach different machines.
    running = hashlib.sha256(ascii(body.get("prompt_cache_key") or body.get("session_id")).encode())
    size, found = 0, []
    for count, (role, part) in enumerate(parts, 1):
        running.update(f"\0{role}\0{part['text']}".encode())
        size += len(part["text"])
        implicit = "input" in body and options.get("mode") != "explicit" and count == len(parts)
        lifetime = None
        if mark := part.get("cache_control"):
            lifetime = mark.get("ttl", "5m")
        elif implicit or "prompt_cache_breakpoint" in part:
            lifetime = options.get("ttl", "30m")
        found.append(_Prefix(running.digest(), size // CHARACTERS_PER_TOKEN, lifetime))
    return found


def _usage(hit: int, written: list[_Prefix], total: int) -> Usage:
    """What lies between the hit and the last mark is written, each stretch for the life of its own mark."""
    writes, reach = Counter[str | None](), hit
    for prefix in written:
        writes[prefix.lifetime] += max(0, prefix.tokens - reach)
        reach = max(reach, prefix.tokens)
    return Usage(
        hit=hit,
        miss=total - reach,
        cache_write=reach - hit,
        cache_write_1h=writes["1h"],
        cache_write_12h=writes["12h"],
    )


class MarkedCache(_Billing):
    """Claude's cache, or OpenAI's from GPT-5.6 on.

    A prefix is written at a mark, once the reply has begun. Its life counts from the request's start.
    """

    def __init__(self, api: str, script: Script, first_token_seconds: float = 0) -> None:
        super().__init__(api, script)
        self._first_token_seconds = first_token_seconds
        self._clock, self._expiry = 0, Counter[bytes]()

    def _readable_and_written(self, prefixes: list[_Prefix]) -> tuple[list[_Prefix], list[_Prefix]]:
        marks = [place for place, prefix in enumerate(prefixes) if prefix.lifetime]
        if self.api.startswith("openai"):
            shortest, tried = OPENAI_SHORTEST, marks[-OPENAI_READS:]
        elif len(marks) > MAX_WRITES:
            raise ValueError(f"Claude refuses a request with {len(marks)} marks.")
        else:
            shortest = CLAUDE_SHORTEST
            tried = [mark - back for mark in marks for back in range(min(mark + 1, CLAUDE_LOOKBACK))]
        written = [prefixes[place] for place in marks[-MAX_WRITES:] if prefixes[place].tokens >= shortest]
        return [prefixes[place] for place in tried], written

    def turn(self, seen: Any) -> Any:
        prefixes = _prefixes(seen.body)
        readable, written = self._readable_and_written(prefixes)
        with self._lock:
            start = self._clock
            hit = max((each.tokens for each in readable if self._expiry[each.name] > start), default=0)
        time.sleep(self._first_token_seconds)
        with self._lock:
            self._expiry |= Counter({each.name: start + LIFETIMES[str(each.lifetime)] for each in written})
            self._clock = max(self._clock, start + CALL_SECONDS)
            turn = super().turn(seen)
        return self._billed(seen, turn, _usage(hit, written, prefixes[-1].tokens))


def cache_model(api: str, script: Script) -> AutomaticCache | MarkedCache:
    return AutomaticCache(api, script) if api == "deepseek" else MarkedCache(api, script)
