"""What a caller may choose for a run of any kind. It imports nothing heavy, to keep `--help` quick."""

import re
from dataclasses import dataclass
from decimal import Decimal

from models.errors import UserError

MAX_CONCURRENCY = 10_000
_UNITS = {"s|secs?|seconds?": 1, "m|mins?|minutes?": 60, "h|hrs?|hours?": 3600, "d|days?": 86_400}
_PARTS = (rf"(?:([0-9]{{1,6}}(?:\.[0-9]+)?) *(?:{unit}) *)?" for unit in reversed(_UNITS))
_DURATION = re.compile("".join(_PARTS))


def seconds_in(duration: str) -> float:
    """Reads a duration such as 24h, 90 min or 1h30m. Only 0 needs no unit."""
    text = duration.strip().lower()
    if not text or not (found := _DURATION.fullmatch("" if text == "0" else text)):
        raise UserError(f"{duration!r} is not a duration with its unit, such as 30m, 2h or 1d")
    return sum(
        float(n or 0) * unit for n, unit in zip(found.groups(), reversed(_UNITS.values()), strict=True)
    )


@dataclass(frozen=True)
class RunOptions:
    """How a run is paid for, whatever its kind. None means the configured default."""

    budget: Decimal | None = None
    daily_budget: Decimal | None = None
    soft_cap: bool | None = None  # Whether calls may start whose worst case the cap does not cover.
    concurrency: int | None = None
    off_peak: bool | None = None
    patience: float | None = None  # Seconds that each reply may take, if that makes it cheaper.
    detach: bool = False
    dry_run: bool = False
    name: str | None = None  # For a new run: its title, by which commands can find it.
    release_unsettled: Decimal | None = None


@dataclass(frozen=True)
class Endpoint:
    """A one-off server for the model that `--model` names."""

    base_url: str | None = None
    api: str | None = None
    key_env: str | None = None
    price: str | None = None
    free: bool = False
