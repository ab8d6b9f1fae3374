"""The user's `proofmill.toml`, validated once."""

from decimal import Decimal
from pathlib import Path
from typing import Annotated, Self

from pydantic import Field, PositiveFloat, PositiveInt, model_validator

from models.frozen import Frozen, Json
from models.money import MAX_BUDGET
from models.pricing import Rates
from models.settings import Settings
from models.textfile import read_toml

Usd = Annotated[Decimal, Field(ge=0, le=MAX_BUDGET)]
# A variable's name. The pattern also keeps a key pasted here by mistake out of the database.
Variable = Annotated[str, Field(pattern=r"^[A-Z_][A-Z0-9_]*$")]


class ModelEntry(Frozen):
    """A `[models.NAME]` table. What it leaves out comes from the shipped model or from its `api`."""

    api: str | None = None
    name: str | None = None
    base_url: str | None = Field(default=None, pattern=r"^https?://[^\s/@?#]+(/[^\s?#]*)?$")
    base_url_env: Variable | None = None
    key_env: Variable | None = None
    program: str | None = None
    efforts: tuple[str, ...] | None = Field(default=None, min_length=1)
    default_effort: str | None = None
    context: PositiveInt | None = None
    max_output: PositiveInt | None = None
    price: Rates | None = None
    prices: str | None = None  # A dated table in prices.toml.
    free: bool | None = None
    concurrency: PositiveInt | None = None
    requests_per_minute: PositiveFloat | None = None
    deadline_seconds: PositiveFloat | None = None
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
