"""The simulated provider behind the HTTP server: it picks faults, asks the scripts and keeps the bill."""

import random
import threading
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from pydantic import BaseModel, Field

from models.frozen import Json
from producer.simulator import lean, optimize, paper, search, sweep, writing
from producer.simulator.cache import BYTES_PER_TOKEN, PrefixCache, output_prefix, tokens
from producer.simulator.messages import ChatMessage
from producer.simulator.script import Asked, Script, ScriptedReply

MAX_TOKENS = 393_216
EFFORTS = {"none": "off", "minimal": "low", "medium": "high", "xhigh": "high", "ultra": "max"}
BROKEN_STREAMS = ("cut", "stall")
ODD_USAGE = ("zero-usage", "total-only")  # All counts are zero; or half the output shows only in the total.
UNSCRIPTED = ScriptedReply("This is a simulated reply. The simulator has no script for this prompt.")


class Fault(Exception):
    """A failure: an HTTP status such as "429", or "cut", "stall" or "empty". A script may raise one too."""

    def __init__(self, kind: str, retry_after: float | None = None, message: str | None = None) -> None:
        super().__init__(kind)
        self.kind = kind
        self.retry_after = retry_after
        self.message = message


@dataclass(frozen=True)
class Behaviour:
    latency: float = 0  # Seconds before the first token.
    tokens_per_second: float | None = None
    faults: Mapping[str, float] = field(default_factory=dict)  # The chance of each kind of `Fault`.
    seed: int = 0
    key: str | None = None  # When set, any other gets a 401.
    always_think: bool = False  # Ignores a request not to.


class _Thinking(BaseModel):
    type: Literal["enabled", "disabled"] = "enabled"


class Body(BaseModel):
    model: str
    messages: list[ChatMessage] = Field(min_length=1)
    max_tokens: int = Field(default=65_536, ge=1, le=MAX_TOKENS)
    thinking: _Thinking = _Thinking()
    reasoning_effort: Literal["none", "minimal", "low", "medium", "high", "xhigh", "max", "ultra"] = "high"
    stream: bool = False
    n: Literal[1] = 1

    @property
    def effort(self) -> str:
        if self.thinking.type == "disabled":
            return "off"
        return EFFORTS.get(self.reasoning_effort, self.reasoning_effort)


@dataclass(frozen=True)
class Completion:
    said: ScriptedReply
    finish: str
    usage: Json
    prefixes: list[bytes]
    fault: str | None  # "cut" or "stall": the reply breaks off half-way, and is billed all the same.


def _head(text: str, limit: int) -> str:
    return text.encode(errors="replace")[: limit * BYTES_PER_TOKEN].decode(errors="ignore")


class Provider:
    def __init__(self, behaviour: Behaviour, scripts: Sequence[Script] | None) -> None:
        self.behaviour = behaviour
        self._scripts = scripts or [each.script for each in (optimize, lean, paper, writing, search, sweep)]
        self._lock = threading.Lock()
        self._random = random.Random(behaviour.seed)
        self._cache = PrefixCache()
        self._asked: Counter[int] = Counter()
        self._bill = Counter(dict.fromkeys(("calls", "hit", "miss", "output", "reasoning"), 0))

    def bill(self) -> dict[str, int]:
        with self._lock:
            return dict(self._bill)

    def complete(self, body: Body) -> Completion:
        """Answers and bills a request. Raises `Fault` for one that is turned away unbilled."""
        prompt = "\n\n".join(message.text for message in body.messages)
        turns = [(message.role, message.billed) for message in body.messages]
        pngs = tuple(png for message in body.messages for png in message.pngs)
        billed = "\n\n".join(text for _, text in turns) if pngs else prompt
        question = hash((billed, body.effort))
        with self._lock:
            fault = next(
                (k for k, chance in self.behaviour.faults.items() if self._random.random() < chance), None
            )
            if fault not in (None, *BROKEN_STREAMS, *ODD_USAGE):
                raise Fault(fault)
            asked = Asked(prompt, body.effort, body.max_tokens, self._asked[question], pngs)
            self._asked[question] += 1
            hit, prefixes = self._cache.look_up(body.model, turns)
        whole = next((said for script in self._scripts if (said := script(asked))), UNSCRIPTED)
        thinking = whole.reasoning if body.effort != "off" else ""
        if self.behaviour.always_think:
            thinking = whole.reasoning or "Thinking, although asked not to."
        reasoning = _head(thinking, body.max_tokens)
        text = _head(whole.text, body.max_tokens - tokens(reasoning))
        prefixes += output_prefix(body.model, turns, reasoning, text)
        miss, output = tokens(billed) - hit, tokens(reasoning) + tokens(text)
        with self._lock:
            self._bill.update(calls=1, hit=hit, miss=miss, output=output, reasoning=tokens(reasoning))
        usage: Json = {
            "prompt_tokens": hit + miss,
            "prompt_cache_hit_tokens": hit,
            "prompt_cache_miss_tokens": miss,
            "completion_tokens": output,
            "completion_tokens_details": {"reasoning_tokens": tokens(reasoning)},
            "total_tokens": hit + miss + output,
        }
        if fault == "zero-usage":
            usage = dict.fromkeys(("prompt_tokens", "completion_tokens", "total_tokens"), 0)
        elif fault == "total-only":
            usage |= {"completion_tokens": output // 2, "completion_tokens_details": None}
        fault = fault if fault in BROKEN_STREAMS else None
        cut_short = tokens(thinking) + tokens(whole.text) > body.max_tokens
        return Completion(
            ScriptedReply(text, reasoning), "length" if cut_short else "stop", usage, prefixes, fault
        )

    def ended(self, completion: Completion) -> None:
        with self._lock:
            self._cache.store(completion.prefixes)
