"""OpenRouter. It routes among hosts with different prices, so its own figure for a call is booked."""

from contextlib import suppress
from decimal import Decimal

from models.exchange import Reply
from models.frozen import Json
from worker.providers import chat, counts
from worker.providers.base import Attempt
from worker.providers.transcript import MALFORMED


def _cost(raw: Json) -> Decimal:
    """With the user's own upstream key, `cost` is only OpenRouter's fee."""
    upstream = raw["cost_details"]["upstream_inference_cost"] if raw.get("is_byok") else 0
    return counts.usd(raw["cost"]) + counts.usd(upstream)


class _OpenRouter(chat.OpenChat):
    def reply(self) -> Reply:
        reply = super().reply()
        if self.ended:
            with suppress(*MALFORMED):
                return reply.model_copy(update={"reported_usd": _cost(self.raw_usage)})
        return reply


def call(attempt: Attempt) -> Reply:
    effort = chat.effort(attempt.request)
    return _OpenRouter(attempt).ask({"reasoning": effort and {"effort": effort}})
