"""OpenRouter. It routes among hosts with different prices, so its own figure for a call is booked."""

from decimal import Decimal

from models.exchange import Reply
from models.frozen import Json
from worker.providers import chat, counts
from worker.providers.base import Attempt


class _OpenRouter(chat.OpenChat):
    def cost(self, raw: Json) -> Decimal:
        """With the user's own upstream key, `cost` is only OpenRouter's fee."""
        upstream = raw["cost_details"]["upstream_inference_cost"] if raw.get("is_byok") else 0
        return counts.usd(raw["cost"]) + counts.usd(upstream)


def call(attempt: Attempt) -> Reply:
    effort = chat.effort(attempt.request)
    return _OpenRouter(attempt).ask({"reasoning": effort and {"effort": effort}})
