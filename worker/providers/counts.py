"""Reading token counts. Each function raises on what cannot be a count, so that it is never booked."""

from decimal import Decimal
from typing import Any

from models.exchange import Usage
from models.frozen import Json

MAX_TOKENS = 100_000_000  # Far above any real call, and low enough for its price to fit the ledger.
MAX_USD = 100_000
TICKS_PER_USD = 10**10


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
    """The usage from an input total that includes the cached parts. Its writes may overlap its hits."""
    cache_write = min(cache_write, total - hit)
    return Usage(
        hit=hit, miss=total - hit - cache_write, cache_write=cache_write, output=output, reasoning=reasoning
    )


def openai_usage(raw: Json, given: str, made: str) -> Usage:
    """The usage in OpenAI's format. Chat and Responses differ only in their words for input and output.

    Where two counts disagree the larger stands: Gemini and Grok count their thinking only in the total.
    """
    details = f"{given}_tokens_details"
    hit = optional(raw, "prompt_cache_hit_tokens") or optional(raw, details, "cached_tokens")
    prompt = optional(raw, f"{given}_tokens")
    if "prompt_cache_miss_tokens" in raw:  # DeepSeek.
        prompt = max(prompt, hit + tokens(raw["prompt_cache_miss_tokens"]))
    visible = optional(raw, f"{made}_tokens")
    output = max(visible, optional(raw, "total_tokens") - prompt)
    reasoning = optional(raw, f"{made}_tokens_details", "reasoning_tokens") or output - visible
    written = optional(raw, details, "cache_write_tokens")
    usage = split_input(prompt, hit, written, output, reasoning)
    if long := optional(raw, details, "cache_write_tokens_details", "ttl_12h_tokens"):
        return usage.model_copy(update={"cache_write_12h": min(long, usage.cache_write)})
    return usage


def xai_cost(raw: Json) -> Decimal | None:
    """The cost that xAI puts beside OpenAI's counts."""
    ticks = raw.get("cost_in_usd_ticks")
    return None if ticks is None else usd(Decimal(ticks) / TICKS_PER_USD)
