"""What is asked of a model and what comes back, in no provider's format."""

from decimal import Decimal
from enum import StrEnum
from operator import not_
from typing import Literal, Self

from pydantic import Field, NonNegativeInt, PositiveInt, ValidationInfo, field_validator, model_validator

from models.delivery import Delivery
from models.frozen import Frozen, Json
from models.pictures import Picture
from models.pictures import max_tokens as max_picture_tokens

OFF = "off"  # The effort that means no thinking at all.
SERVER_DEFAULT = "default"  # The effort that sends no setting, for servers that accept none.
CHARACTERS_PER_TOKEN = 4  # A rough guess, for text that no provider has counted.
FRAMING_TOKENS = 256  # Ample room for what a chat template wraps around each message.
IGNORES_MAX_TOKENS = "The server ignores max_tokens"  # How the stored error of a stream cut for that begins.


class Message(Frozen):
    role: Literal["system", "user", "assistant"]
    content: str
    # How many leading characters of `content` other calls share, for providers that need a cache mark.
    shared: int = 0
    pictures: tuple[Picture, ...] = Field(default=(), exclude_if=not_)  # They are sent after the text.

    @field_validator("pictures")
    @classmethod
    def _from_the_user(cls, pictures: tuple[Picture, ...], info: ValidationInfo) -> tuple[Picture, ...]:
        if pictures and info.data.get("role") != "user":
            raise ValueError("vendors take images only in the user's messages")
        return pictures


class Request(Frozen):
    messages: tuple[Message, ...]
    effort: str
    max_tokens: PositiveInt
    # `models.sampling` says which of these four a model is sent.
    temperature: float | None = None
    top_p: float | None = None
    top_k: PositiveInt | None = None
    seed: PositiveInt | None = Field(default=None, exclude_if=not_)
    # Budget forcing: reasoning to hand back as finished, so that the model goes straight to its answer.
    forced_thinking: str | None = None
    # Agent CLIs only: let the program use its tools, under its own sandbox.
    tools: bool = False
    # A later call will probably add turns to this one, so all of it is worth writing to a provider's cache.
    continues: bool = False
    # How often the provider may search the web or open a page for this call.
    searches: NonNegativeInt = Field(default=0, exclude_if=not_)
    paused: str = Field(default="", exclude_if=not_)  # The `Reply.paused` that this call goes on from.

    @model_validator(mode="after")
    def _web_or_tools(self) -> Self:
        if self.tools and self.searches:
            raise ValueError("a page could steer a model that has files or a shell")
        return self

    @property
    def pictures(self) -> list[Picture]:
        return [picture for message in self.messages for picture in message.pictures]

    def max_input_tokens(self) -> int:
        """A true upper bound: no tokenizer makes more than one token of a byte."""
        texts = [message.content for message in self.messages] + [self.forced_thinking or self.paused]
        of_texts = sum(len(text.encode()) + FRAMING_TOKENS for text in texts)
        return of_texts + sum(map(max_picture_tokens, self.pictures))


class Usage(Frozen):
    """A call's tokens: disjoint, but `reasoning` is in `output`, and long writes in `cache_write`."""

    hit: NonNegativeInt = 0
    miss: NonNegativeInt = 0
    cache_write: NonNegativeInt = 0
    cache_write_1h: NonNegativeInt = 0
    cache_write_12h: NonNegativeInt = 0
    output: NonNegativeInt = 0
    reasoning: NonNegativeInt = 0
    searches: NonNegativeInt = Field(default=0, exclude_if=not_)  # Those that the provider charges a fee for.

    @property
    def input(self) -> int:
        return self.hit + self.miss + self.cache_write


class Finish(StrEnum):
    """How a reply ended. Asking again unchanged would buy the same ending, so none is retried."""

    STOP = "stop"
    LENGTH = "length"
    REFUSAL = "refusal"
    CONTENT_FILTER = "content_filter"
    CONTEXT_OVERFLOW = "context_overflow"
    PAUSED = "paused"  # Between two searches. Another call can go on from there.
    OTHER = "other"  # A reason we do not know. Never to be read as a clean stop.


class WebAction(Frozen):
    """One thing that a model did on the web, through its provider."""

    kind: str  # Such as search, open_page, find_in_page or cite.
    queries: tuple[str, ...] = ()
    pages: tuple[str, ...] = ()  # Addresses. What the pages said stays with the provider.
    error: str = ""


class Reply(Frozen):
    text: str = ""
    reasoning: str = ""
    web: tuple[WebAction, ...] = Field(default=(), exclude_if=not_)
    paused: str = Field(default="", exclude_if=not_)  # The turn so far, as JSON in the provider's format.
    finish: Finish = Finish.OTHER
    finish_raw: str | None = None
    model: str | None = None  # As the provider named it.
    usage: Usage | None = None  # None means unknown, never free.
    # With no `usage`: a true bound on the tokens, given when they may be more than were reserved.
    usage_at_most: Usage | None = None
    undercounted: bool = False  # An agent CLI repeated a request that may be billed, and left it out.
    past_allowance: bool = False  # An agent CLI stopped because it had spent what was reserved.
    raw_usage: Json | None = None
    reported_usd: Decimal | None = None  # The provider's own figure, which replaces our price table.
    delivery: Delivery | None = None  # The tier that it names, unless that is the standard one.
    estimated: bool = False  # The dollars are an estimate, not a bill.
    simulated: bool = False

    @property
    def thought(self) -> bool:
        return bool(self.reasoning.strip() or (self.usage and self.usage.reasoning))
