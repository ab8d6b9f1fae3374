"""Checks a provider's usage and cost against the reply that arrived.

The figures are loose enough for any tokenizer. They catch a count that cannot be true, not a small error.
"""

import re
from datetime import UTC, datetime

from models.exchange import CHARACTERS_PER_TOKEN, Finish, Reply, Usage
from worker.providers.base import Attempt

WORD = re.compile(r"[^\W_]{1,16}")  # Rules and white space are left out: one token may hold a hundred dashes.
TOKENS_PER_WORD = 2 / 3  # Real text takes at least one.
TEXT_ALLOWANCE = 16  # Tokens. A few words say little about the tokenizer.
SUMMARY_ALLOWANCE = 256  # A vendor's summary of a short thought may be longer than the thought.
LONGEST_TOKEN = 200  # Characters.
DEEPEST_DISCOUNT = 100  # Cheap hosts and caches explain a cost below our price, but not this many times.
REASONING_COUNT_ERROR = 1.25  # Gateways estimate the reasoning, and may put it a little above the output.


def fewest_tokens(text: str, reasoning: str) -> int:
    """A lower bound on the output tokens that a reply took."""
    return sum(
        max(0, int(WORD.subn("", part)[1] * TOKENS_PER_WORD) - allowance)
        for part, allowance in ((text, TEXT_ALLOWANCE), (reasoning, SUMMARY_ALLOWANCE))
    )


def _with_reasoning_inside(usage: Usage) -> Usage:
    """The usage with its reasoning as a part of its output, since some servers count the two apart."""
    if usage.reasoning > usage.output * REASONING_COUNT_ERROR:
        return usage.model_copy(update={"output": usage.output + usage.reasoning})
    return usage.model_copy(update={"reasoning": usage.output}) if usage.reasoning > usage.output else usage


def _least_usage(attempt: Attempt, reply: Reply, *, failed: bool) -> Usage:
    """The least that the call can have used. Only a call that was turned away can have used nothing."""
    wrote = bool(reply.text or reply.reasoning or reply.finish is Finish.LENGTH)
    if not wrote and (failed or reply.finish not in (Finish.STOP, Finish.OTHER)):
        return Usage()
    prompt = sum(len(message.content) for message in attempt.request.messages)
    output = max(int(wrote), fewest_tokens(reply.text, reply.reasoning))
    return Usage(hit=max(1, prompt // LONGEST_TOKEN), output=output)


def _upper_bound(attempt: Attempt, reply: Reply, least: Usage, *, ended: bool) -> Usage | None:
    """A true bound on a call of unknown usage, or None while the one in its ledger row holds."""
    cap, size = attempt.request.max_tokens, len((reply.text + reply.reasoning).encode(errors="replace"))
    claimed = reply.usage.output if reply.usage else 0
    long = ended and reply.finish is not Finish.LENGTH and size > cap * CHARACTERS_PER_TOKEN
    if not attempt.held_to_max_tokens or (not long and max(least.output, claimed) <= cap):
        return None
    # No token is shorter than a byte. A server may write on after we hang up, until its context is full.
    output = max(claimed, size + cap, 0 if ended else attempt.model.context)
    return Usage(miss=attempt.request.max_input_tokens(), output=output)


def _cost_is_too_low(attempt: Attempt, reply: Reply, usage: Usage) -> bool:
    if reply.reported_usd is None or attempt.model.name.endswith(":free"):  # OpenRouter's free variants.
        return False
    listed = attempt.model.tariff.price(datetime.now(UTC), usage.input).rates.cost(usage)
    return bool(usage.output) and reply.reported_usd * DEEPEST_DISCOUNT < listed


def checked(attempt: Attempt, reply: Reply, *, ended: bool, failed: bool) -> Reply:
    """The reply without the figures that cannot be true. `raw_usage` still holds what the provider said."""
    least = _least_usage(attempt, reply, failed=failed)
    usage = reply.usage and _with_reasoning_inside(reply.usage)
    if usage and (usage.input < least.input or usage.output < least.output):
        usage = None
    unfounded = usage is None and not reply.reported_usd
    cost = None if unfounded or _cost_is_too_low(attempt, reply, usage or least) else reply.reported_usd
    bound = None if usage or cost else _upper_bound(attempt, reply, least, ended=ended)
    return reply.model_copy(update={"usage": usage, "reported_usd": cost, "usage_at_most": bound})
