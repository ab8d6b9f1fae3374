"""Gathers a reply from its events, and decides whether what arrived is a whole one."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from decimal import Decimal
from typing import Any, ClassVar, TypeVar

from models.exchange import Finish, Reply, Usage
from models.frozen import Json
from worker.providers import failures, http
from worker.providers.base import Attempt, CallFailed, Remedy

T = TypeVar("T")

# What code raises on meeting JSON of another shape than the vendor documents.
MALFORMED = (ValueError, TypeError, LookupError, AttributeError, ArithmeticError, RecursionError)
MAX_CHARACTERS = 8_000_000  # Twenty for each token of the largest output cap that any vendor has.


class Transcript(ABC):
    """A wire format says how to read one event, and how to count its usage."""

    FINISHES: ClassVar[Mapping[str, Finish]] = {}

    def __init__(self, attempt: Attempt) -> None:
        self.attempt = attempt
        self.text: list[str] = []
        self.reasoning: list[str] = []
        self.ended = False  # The provider has said that no more will be generated.
        self.finish: Finish | None = None  # Overrides what `finish_raw` stands for.
        self.finish_raw: str | None = None
        self.failure: CallFailed | None = None  # The provider's own word that this is no reply.
        self.model: Any = None
        self.raw_usage: Any = None
        self.simulated = False

    @abstractmethod
    def take(self, event: Json) -> bool:
        """Returns whether this was the last event."""

    @abstractmethod
    def count(self, raw: Json) -> Usage:
        """May raise any of `MALFORMED`, which leaves the usage unknown."""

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
        """An error that blames the prompt is an ending, since asking again would buy the same."""
        if finish := failures.verdict_on_prompt(str(error)):
            self.finish = finish
            self.end(finish)
        else:
            self.failure = failures.breakdown(self.attempt.model, error)

    def _final(self, read: Callable[[Json], T]) -> T | None:
        """Counts from before the end are running totals, which would understate the bill."""
        try:
            return read(self.raw_usage) if self.ended else None
        except MALFORMED:
            return None

    def reply(self) -> Reply:
        return Reply.model_construct(  # Validation would refuse the lone surrogates that `scrub` mends.
            text="".join(self.text),
            reasoning="".join(self.reasoning),
            finish=self.finish or self.FINISHES.get(self.finish_raw or "", Finish.OTHER),
            finish_raw=self.finish_raw,
            model=self.model if isinstance(self.model, str) else None,
            usage=self._final(self.count),
            reported_usd=self._final(self.cost),
            raw_usage=self.raw_usage if isinstance(self.raw_usage, dict) else None,
            simulated=self.simulated,
        )

    def _broken_off(self) -> CallFailed:
        if self.attempt.stop.event.is_set():
            return failures.stopped(self.attempt.stop)
        return CallFailed("The reply broke off before its end.", Remedy.RETRY)

    def conclude(self, trouble: CallFailed | None = None) -> Reply:
        """Trouble after the provider's last word does not spoil a reply that has been paid for."""
        if self.ended and not self.failure:
            return self.reply()
        failure = self.failure or trouble or self._broken_off()
        if not failure.unbilled:
            failure.partial = self.reply()
        raise failure

    def stream(self, path: str, headers: dict[str, str], body: Json) -> Reply:
        try:
            with (
                http.exchange(self.attempt, "POST", path, headers, body) as response,
                well_formed(self.attempt),
            ):
                for event in http.events(response, self.attempt.arrived):
                    if self.take(event):
                        break
        except CallFailed as trouble:
            return self.conclude(trouble)
        return self.conclude()


@contextmanager
def well_formed(attempt: Attempt) -> Iterator[None]:
    """An unreadable event fails the call: skipping it would leave a hole in a proof."""
    try:
        yield
    except MALFORMED as error:
        message = f"The reply is not in the {attempt.model.api} format: {error}."
        raise CallFailed(message, Remedy.RETRY) from None
