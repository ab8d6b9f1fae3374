"""The user's `proofmill.toml`, validated once."""

import re
from decimal import Decimal
from pathlib import Path
from typing import Annotated, Self
from urllib.parse import urlsplit

from pydantic import AfterValidator, Field, PositiveFloat, PositiveInt, model_validator

from models.billing.money import MAX_BUDGET
from models.billing.pricing import Rate, Rates, Share
from models.config import extra_body
from models.config.settings import Settings
from models.delivery import Delivery
from models.frozen import Frozen, Json
from models.spec import Limited
from models.textfile import read_toml

MAX_SEARCHES = 200
Usd = Annotated[Decimal, Field(ge=0, le=MAX_BUDGET)]
# What vendors' examples put after the address, and people paste with it.
ENDPOINT_PATH = re.compile(r"/(chat/completions|responses|messages|api/chat)$")


def _variable(name: str) -> str:
    """Checks a variable's name. A key pasted here by mistake is neither stored nor repeated in the error."""
    if not re.fullmatch(r"[A-Z_][A-Z0-9_]*", name):
        raise ValueError("give the name of a variable in capitals, such as MY_KEY, not its value")
    return name


def _address(url: str) -> str:
    url = url.strip()
    parts = urlsplit(url)
    if (
        parts.scheme not in ("http", "https")
        or not parts.hostname
        or parts.port == 0
        or re.search(r"\s", url)
    ):
        raise ValueError("give an address such as https://api.example.com/v1")
    if "@" in parts.netloc or parts.query or parts.fragment:
        raise ValueError("an address is stored, so it takes no password or query; name a key with key_env")
    return f"{parts.scheme}://{parts.netloc.lower()}{ENDPOINT_PATH.sub('', parts.path.rstrip('/'))}"


Variable = Annotated[str, AfterValidator(_variable)]
ExtraBody = Annotated[Json, AfterValidator(extra_body.checked)]


class ModelEntry(Frozen):
    """A `[models.NAME]` table. What it leaves out comes from the shipped model or from its `api`."""

    api: str | None = None
    name: str | None = None
    base_url: Annotated[str, AfterValidator(_address)] | None = None
    base_url_env: Variable | None = None
    key_env: Variable | None = None
    program: str | None = None
    efforts: tuple[str, ...] | None = Field(default=None, min_length=1)
    default_effort: str | None = None
    context: PositiveInt | None = None
    max_output: PositiveInt | None = None
    vision: bool | None = None
    max_tokens_limits: Limited | None = None
    price: Rates | None = None
    prices: str | None = None  # A dated table in prices.toml.
    free: bool | None = None
    search_price: Rate | None = None  # USD per thousand hosted searches.
    max_searches: int | None = Field(default=None, ge=0, le=MAX_SEARCHES)
    pro: bool | None = None
    deliveries: dict[Delivery, Share] | None = None
    extra_body: ExtraBody | None = None
    concurrency: PositiveInt | None = None
    requests_per_minute: PositiveFloat | None = None
    deadline_seconds: PositiveFloat | None = None
    idle_seconds: PositiveFloat | None = None
    simulated: bool | None = None

    @model_validator(mode="after")
    def _one_price(self) -> Self:
        if sum(map(bool, (self.price, self.prices, self.free))) > 1:
            raise ValueError("give only one of price, prices and free")
        return self


class Defaults(Frozen):
    model: str = "deepseek-v4-pro"
    budget: Usd = Decimal(10)
    daily_budget: Usd | None = None
    concurrency: PositiveInt = 64
    off_peak: bool = False


class Config(Frozen):
    defaults: Defaults = Defaults()
    models: dict[str, ModelEntry] = {}
    profiles: dict[str, Json] = {}  # Each is validated by the command that uses it.

    @classmethod
    def load(cls, settings: Settings) -> "Config":
        path = settings.config or Path("proofmill.toml")
        if settings.config is None and not path.exists():
            return cls()
        return cls.from_user(read_toml(path.expanduser(), "config file"), str(path))
