"""Reading token counts. Each function raises on what cannot be a count, so that it is never booked."""

from decimal import Decimal
from typing import Any

from models.exchange import Usage
from models.frozen import Json

MAX_TOKENS = 100_000_000  # Far above any real call, and low enough for its price to fit the ledger.
MAX_USD = 100_000


def tokens(value: Any) -> int:
    if isinstance(value, bool) or not 0 <= value <= MAX_TOKENS or value != int(value):
        raise ValueError(f"{value!r} is not a count of tokens")
    return int(value)


def optional(raw: Json, *path: str) -> int:
    """The count at `path`, which is zero when absent or null."""
    for name in path[:-1]:
        raw = raw.get(name) or {}
    value = raw.get(path[-1])
    return 0 if value is None else tokens(value)


def usd(value: Any) -> Decimal:
    if not 0 <= value <= MAX_USD:
        raise ValueError(f"{value!r} is not a sum of dollars")
    return Decimal(str(round(value, 12)))  # Below a picodollar lies only the noise of their floats.


def split_input(total: int, hit: int, cache_write: int, output: int, reasoning: int) -> Usage:
    """For vendors whose input total includes the cached parts. Their count of writes may overlap the hits."""
    cache_write = min(cache_write, total - hit)
    return Usage(
        hit=hit, miss=total - hit - cache_write, cache_write=cache_write, output=output, reasoning=reasoning
    )


def openai_usage(raw: Json, given: str, made: str) -> Usage:
    """Chat and Responses differ only in their words for the input and the output."""
    return split_input(
        tokens(raw[f"{given}_tokens"]),
        optional(raw, f"{given}_tokens_details", "cached_tokens") or optional(raw, "prompt_cache_hit_tokens"),
        optional(raw, f"{given}_tokens_details", "cache_write_tokens"),
        tokens(raw[f"{made}_tokens"]),
        optional(raw, f"{made}_tokens_details", "reasoning_tokens"),
    )
