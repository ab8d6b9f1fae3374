"""DeepSeek's chat API. It thinks unless told not to, so the switch is always sent."""

from models.exchange import OFF, SERVER_DEFAULT, Reply, Usage
from models.frozen import Json
from worker.providers import chat, counts
from worker.providers.base import Attempt


class _DeepSeek(chat.Chat):
    def count(self, raw: Json) -> Usage:
        if "prompt_cache_miss_tokens" not in raw:  # A reseller's gateway.
            return super().count(raw)
        return Usage(
            hit=counts.tokens(raw["prompt_cache_hit_tokens"]),
            miss=counts.tokens(raw["prompt_cache_miss_tokens"]),
            output=counts.tokens(raw["completion_tokens"]),
            reasoning=counts.optional(raw, "completion_tokens_details", "reasoning_tokens"),
        )


def call(attempt: Attempt) -> Reply:
    request = attempt.request
    thinks = request.effort != OFF
    switch = {"type": "enabled" if thinks else "disabled"}
    return _DeepSeek(attempt).ask(
        {
            "thinking": None if request.effort == SERVER_DEFAULT else switch,
            "reasoning_effort": chat.effort(request) if thinks else None,
            "temperature": chat.plain_temperature(request),
        }
    )
