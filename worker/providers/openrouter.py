"""The backend for OpenRouter. Its hosts have different prices, so its own figure for a call is booked."""

from datetime import UTC, datetime
from decimal import Decimal

from models.billing.money import exact
from models.exchange import Reply
from models.frozen import Json
from models.spec import is_claude
from worker.providers import caching, chat, counts
from worker.providers.base import Attempt


class _OpenRouter(chat.OpenChat):
    def cost(self, raw: Json) -> Decimal:
        """With the user's own upstream key, `cost` is only OpenRouter's fee."""
        upstream = raw["cost_details"]["upstream_inference_cost"] if raw.get("is_byok") else 0
        return counts.usd(raw["cost"]) + counts.usd(upstream)


def _routing(attempt: Attempt) -> Json:
    """Rules out the hosts that charge more than the call has reserved for."""
    period = attempt.model.tariff.period(datetime.now(UTC))
    rates = period.rates_for(attempt.model.context, peak=True)
    return {"max_price": {"prompt": exact(rates.miss), "completion": exact(rates.output)}}


def call(attempt: Attempt) -> Reply:
    model, request, transcript = attempt.model, attempt.request, _OpenRouter(attempt)
    effort = chat.effort(request)
    # Calls of one session go to one host, and so to one cache.
    fields: Json = {"reasoning": effort and {"effort": effort}, "session_id": caching.prefix_key(request)}
    fields["provider"] = _routing(attempt)
    if not is_claude(model.api, model.name):
        return transcript.ask(fields)
    fields["messages"] = caching.marked_messages(attempt, caching.claude_marks(model))
    with caching.one_writer(attempt) as transcript.on_begun:
        return transcript.ask(fields)
