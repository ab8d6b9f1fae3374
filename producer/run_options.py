"""What a caller may choose for a run of any kind. It imports nothing heavy, to keep `--help` quick."""

from dataclasses import dataclass
from decimal import Decimal

MAX_CONCURRENCY = 10_000


@dataclass(frozen=True)
class RunOptions:
    """How a run is paid for, whatever its kind. None means the configured default."""

    budget: Decimal | None = None
    daily_budget: Decimal | None = None
    concurrency: int | None = None
    off_peak: bool | None = None
    detach: bool = False
    dry_run: bool = False
    release_unsettled: Decimal | None = None


@dataclass(frozen=True)
class Endpoint:
    """A one-off server for the model that `--model` names."""

    base_url: str | None = None
    api: str | None = None
    key_env: str | None = None
    price: str | None = None
    free: bool = False
