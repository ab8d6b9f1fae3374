"""Everything a run stores about itself, so that any worker can serve it with no shared files."""

import re
from datetime import datetime
from enum import StrEnum
from operator import not_
from typing import Literal
from urllib.parse import urlsplit

from pydantic import Field, NonNegativeInt, PositiveFloat, PositiveInt

from models.billing.pricing import Tariff
from models.delivery import Delivery
from models.errors import UserError
from models.exchange import OFF
from models.frozen import Frozen, Json

# Only a server of one's own lets a request continue the model's turn, as `Request.forced_thinking` needs.
FORCING_APIS = ("llama.cpp", "vllm")
XAI_HOST = "api.x.ai"

# What of a reply its `max_tokens` limits: all of it, all but the thinking, or nothing.
Limited = Literal["all", "answer", "nothing"]


def is_claude(api: str, name: str) -> bool:
    """Whether a model caches, and is billed for cache writes, in Anthropic's way."""
    return api in ("anthropic", "claude-code") or (api == "openrouter" and "anthropic/" in name)


def has_cache_breakpoints(name: str) -> bool:
    """Whether a model is GPT-5.6 or later. These match a prefix only at a mark, and bill cache writes."""
    version = re.match(r"gpt-([5-9])(?:\.([0-9]))?\b", name)
    return version is not None and (int(version[1]), int(version[2] or 0)) >= (5, 6)


class ModelSpec(Frozen):
    """A model as a worker needs it. It names its key's variable and never holds the key."""

    alias: str
    api: str
    name: str  # As sent on the wire.
    base_url: str | None = None
    base_url_env: str | None = None  # Each worker reads the address from this variable instead.
    key_env: str | None = None
    program: str | None = None  # An agent CLI that must be on the worker's path.
    efforts: tuple[str, ...] = Field(min_length=1)
    default_effort: str
    context: PositiveInt
    max_output: PositiveInt
    tariff: Tariff
    vision: bool = False  # It takes images.
    max_tokens_limits: Limited | None = None  # None: as `limited_by_max_tokens` knows it from the name.
    max_searches: NonNegativeInt = Field(default=0, exclude_if=not_)  # For one call, where it can search.
    web: bool = Field(default=False, exclude_if=not_)  # Some of this run's calls ask it to search.
    pro: bool = Field(default=False, exclude_if=not_)  # OpenAI's pro mode.
    concurrency: PositiveInt | None = None
    requests_per_minute: PositiveFloat | None = None
    deadline_seconds: PositiveFloat = 7200
    idle_seconds: PositiveFloat = 3600  # The longest that a stream may send nothing but keep-alives.
    extra_body: Json = {}  # More fields for each request.
    patience: float = 0  # How many seconds a reply may take, if that makes it cheaper.
    soft_cap: bool = False  # The user lets its calls start although their worst case is not reserved.
    subscription: bool = False  # It is free since an agent CLI's login said so, which each worker checks.
    simulated: bool = False
    one_off: bool = False  # Described on the command line, so a resume does not look it up again.

    @property
    def throttle_key(self) -> str:
        """The name that limits are kept under: endpoint and wire name, whatever alias a run uses."""
        return f"{self.base_url or self.base_url_env or self.program} {self.name}"

    @property
    def has_address(self) -> bool:
        """False for an agent CLI that talks to its own vendor."""
        return bool(self.base_url or self.base_url_env)

    @property
    def can_force_thinking(self) -> bool:
        return self.api in FORCING_APIS

    @property
    def limited_by_max_tokens(self) -> Limited:
        """xAI bills Grok's thinking apart from the cap, whoever passes the call on."""
        if self.max_tokens_limits:
            return self.max_tokens_limits
        grok = "grok-" in self.name.lower() or urlsplit(self.base_url or "").hostname == XAI_HOST
        return "answer" if grok else "all"

    def keeps_to_max_tokens(self, effort: str, *, tools: bool, searches: int = 0) -> bool:
        """Whether such a call is sure to be one request, with no more output than its `max_tokens`."""
        if searches or self.pro:
            return False
        if self.program:
            return self.api == "claude-code" and not tools
        limited = self.limited_by_max_tokens
        return limited == "all" or (limited == "answer" and effort == OFF)

    @property
    def open_ended(self) -> bool:
        """Whether it is billed, and some of its calls can cost more than their `max_tokens`."""
        several_passes = bool(self.program) or self.web or self.pro
        return (several_passes or self.limited_by_max_tokens != "all") and not self.tariff.free

    @property
    def under_soft_cap(self) -> bool:
        return self.soft_cap and self.open_ended

    def delivery(self, moment: datetime) -> Delivery:
        """What a call that starts at this moment asks for."""
        return self.tariff.period(moment).cheapest(self.patience) if self.patience else Delivery.STANDARD

    def check_effort(self, effort: str) -> str:
        if effort not in self.efforts:
            raise UserError(f"{self.alias} has no effort {effort!r}. Use one of: {', '.join(self.efforts)}.")
        return effort


class Kind(StrEnum):
    """The registry of kinds of run. Each has a folder of its name in `producer/kinds` and `worker/kinds`."""

    SEARCH = "search"
    SWEEP = "sweep"
    AUDIT = "audit"
    CALIBRATE = "calibrate"
    LIST = "list"
    FILL = "fill"
    OPTIMIZE = "optimize"
    SOLVE = "solve"


class RunSpec(Frozen):
    """What a run is to do. Every worker holds it in memory, so bulk belongs in `models.store.documents`."""

    kind: Kind
    models: dict[str, ModelSpec]  # By alias.
    prompts: dict[str, str] = {}  # Template sources by name.
    tools: tuple[str, ...] = ()  # Those that the run's jobs may ask for.
    params: Json  # The planner's own settings.

    @property
    def soft_cap(self) -> bool:
        return any(model.soft_cap for model in self.models.values())
