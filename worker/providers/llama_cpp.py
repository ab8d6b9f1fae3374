"""llama.cpp's `llama-server`."""

from models.exchange import Reply
from models.frozen import Json
from worker.providers.base import Attempt
from worker.providers.local import LocalChat


class _Llama(LocalChat):
    def take(self, event: Json) -> bool:
        if event.get("usage") and "cache_n" in event.get("timings", {}):  # Older builds say it only here.
            event["usage"].setdefault("prompt_tokens_details", {"cached_tokens": event["timings"]["cache_n"]})
        return super().take(event)


def call(attempt: Attempt) -> Reply:
    return _Llama(attempt).ask({})
