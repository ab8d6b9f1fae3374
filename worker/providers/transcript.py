"""Gathers a reply from its events, and decides whether what arrived is a whole one."""

import math
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from decimal import Decimal
from typing import Any, ClassVar, TypeVar

from models.config.extra_body import merged
from models.delivery import Delivery
from models.exchange import IGNORES_MAX_TOKENS, Finish, Reply, Usage, WebAction
from models.frozen import Json
from worker.providers import failures, http, plausibility
from worker.providers.base import Attempt, CallFailed, Remedy

T = TypeVar("T")

# By OpenAI's names.
TIERS = {"flex": Delivery.FLEX, "priority": Delivery.PRIORITY, "fast": Delivery.PRIORITY}
MAX_CHARACTERS = 8_000_000  # Twenty for each token of the largest output cap that any vendor has.
# How long a stream may stay open after its finish: once its usage has come, and while that is still missing.
LINGER_SECONDS, USAGE_WAIT_SECONDS = 0.5, 30


class Transcript(ABC):
    """A reply as it arrives. Each wire format's subclass says how to read an event and count its usage."""

    FINISHES: ClassVar[Mapping[str, Finish]] = {}

    def __init__(self, attempt: Attempt) -> None:
        self.attempt = attempt
        self.text: list[str] = []
        self.reasoning: list[str] = []
        self.web: list[WebAction] = []
        self.ended = False  # The provider has said that no more will be generated.
        self.finish: Finish | None = None  # Overrides what `finish_raw` stands for.
        self.finish_raw: str | None = None
        self.failure: CallFailed | None = None  # The provider's own word that this is no reply.
        self.model: Any = None
        self.raw_usage: Any = None
        self.tier: Any = None  # The `service_tier` that the reply names.
        self.simulated = False
        self.on_begun: Callable[[], None] = lambda: None  # Called, perhaps often, once the reply has begun.
        self._check_cap_at = 0  # Characters.
        self._progress = (0, math.inf)  # The characters so far, and when the last of them came.
        self._ended_at = math.inf

    @property
    def generated(self) -> bool:
        """Whether the model is known to have run, after which no failure is free."""
        return self.attempt.received > 0 or bool(self.web)

    @abstractmethod
    def take(self, event: Json) -> bool:
        """Reads one event, and returns whether it was the last."""

    @abstractmethod
    def count(self, raw: Json) -> Usage:
        """The tokens in a raw usage. It may raise any of `http.MALFORMED`, which leaves them unknown."""

    def cost(self, raw: Json) -> Decimal | None:
        """The provider's own figure for the call, if it gives one. May raise as `count` does."""
        return None

    def add(self, parts: list[str], piece: str) -> None:
        if not isinstance(piece, str):
            raise TypeError("text that is not a string")
        parts.append(piece)
        self.attempt.received += len(piece)
        if self.attempt.received > MAX_CHARACTERS:
            raise CallFailed(f"The reply ran past {MAX_CHARACTERS:,} characters.", Remedy.GIVE_UP)

    def end(self, reason: object) -> None:
        self.ended, self.finish_raw = True, str(reason)

    def fail(self, error: Any) -> None:
        """Records a provider's error. One that blames the prompt is an ending: asking again buys the same."""
        if finish := failures.verdict_on_prompt(str(error)):
            self.finish = finish
            self.end(failures.message_of(error))
        else:
            self.failure = failures.from_event(self.attempt.model, error, generated=self.generated)

    def _final(self, read: Callable[[Json], T]) -> T | None:
        """What `read` makes of the usage. None before the end, when running totals understate the bill."""
        try:
            return read(self.raw_usage) if self.ended else None
        except http.MALFORMED:
            return None

    def reply(self) -> Reply:
        reply = Reply.model_construct(  # Validation would refuse the lone surrogates that `scrub` fixes.
            text="".join(self.text),
            reasoning="".join(self.reasoning),
            web=tuple(self.web),
            finish=self.finish or self.FINISHES.get(self.finish_raw or "", Finish.OTHER),
            finish_raw=self.finish_raw,
            model=self.model if isinstance(self.model, str) else None,
            usage=self._final(self.count),
            reported_usd=self._final(self.cost),
            raw_usage=self.raw_usage if isinstance(self.raw_usage, dict) else None,
            delivery=TIERS.get(str(self.tier)),
            simulated=self.simulated,
        )
        return plausibility.checked(self.attempt, reply, ended=self.ended, failed=bool(self.failure))

    def _broken_off(self) -> CallFailed:
        if self.attempt.stop.event.is_set():
            return failures.stopped(self.attempt.stop)
        return CallFailed("The reply broke off before its end.", Remedy.RETRY)

    def conclude(self, trouble: CallFailed | None = None) -> Reply:
        """The reply, or raises why there is none. Trouble after the provider's last word spoils nothing."""
        if self.ended and not self.failure:
            return self.reply()
        failure = self.failure or trouble or self._broken_off()
        partial = self.reply()
        if self.generated or partial.reported_usd or partial.usage not in (None, Usage()):
            failure.unbilled = False
        if not failure.unbilled:
            failure.partial = partial
        raise failure

    def _check_cap(self) -> None:
        """Cuts a stream that has certainly passed its output cap, and with it the dollars reserved for it."""
        attempt, cap = self.attempt, self.attempt.request.max_tokens
        if attempt.received <= self._check_cap_at:
            return
        tokens = plausibility.fewest_tokens("".join(self.text), "".join(self.reasoning))
        # The bound grows by at most a token for three characters, so most blocks need no check.
        self._check_cap_at = attempt.received + max(3 * (cap - tokens), attempt.received // 20)
        if tokens > cap and attempt.held_to_max_tokens and not attempt.model.tariff.free:
            raise CallFailed(
                f"{IGNORES_MAX_TOKENS}: it wrote at least {tokens:,} tokens, thinking included, "
                f"under a cap of {cap:,}, so the stream was cut. After a resume, each call reserves "
                "the model's whole context.",
                Remedy.PAUSE,
            )

    def _check_idle(self) -> None:
        """Cuts a stream that has long sent nothing but keep-alives."""
        now, (received, since), limit = time.monotonic(), self._progress, self.attempt.model.idle_seconds
        if self.attempt.received > received or since > now:
            self._progress = (self.attempt.received, now)
        elif now - since > limit:
            message = f"The server sent only keep-alives for {limit:g} s, the model's idle_seconds."
            raise CallFailed(message, Remedy.RETRY)

    def _time_left(self) -> float:
        """The seconds for which a finished reply's stream is still worth reading."""
        self._ended_at = min(self._ended_at, time.monotonic())
        timeout = LINGER_SECONDS if self.reply().usage else USAGE_WAIT_SECONDS
        return self._ended_at + timeout - time.monotonic()

    def _follow(self, response: http.Response) -> None:
        """Takes events up to the last. Limits apply between blocks, so a reply that is all here is kept."""
        for events in http.events_by_block(response, self.attempt.arrived):
            for event in events:
                if self.take(event):
                    return
            if self.raw_usage or self.generated:
                self.on_begun()
            if not self.ended:
                self._check_cap()
                self._check_idle()
            elif (seconds := self._time_left()) > 0:
                response.set_timeout(seconds)
            else:
                return

    def stream(self, path: str, headers: dict[str, str], body: Json) -> Reply:
        try:
            with (
                http.exchange(
                    self.attempt, "POST", path, headers, merged(body, self.attempt.model.extra_body)
                ) as response,
                http.well_formed(self.attempt),
            ):
                self._follow(response)
        except CallFailed as trouble:
            return self.conclude(trouble)
        return self.conclude()
