"""Makes what a provider said fit to store: no key, and nothing that UTF-8 or PostgreSQL cannot hold."""

import math
from typing import Any

from models.exchange import Reply, WebAction

HIDDEN = "[key]"
MAX_MESSAGE = 600  # A proxy's error page can run to megabytes.
MAX_LABEL = 200  # Of a model's name or a finish reason.
MAX_DEPTH = 6  # Twice as deep as any vendor's usage object.
# Shorter keys are placeholders, such as "EMPTY" or "ollama", which a proof may well contain as words.
MIN_SECRET_IN_REPLY = 12
MIN_SECRET_IN_MESSAGE = 4


def _text(text: str, key: str | None, shortest: int = MIN_SECRET_IN_REPLY) -> str:
    # The round trip also joins the two halves of a character that came in two chunks.
    text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace").replace("\0", "\ufffd")
    return text.replace(key, HIDDEN) if key and len(key) >= shortest else text


def _value(value: Any, key: str | None, depth: int = 0) -> Any:
    if depth > MAX_DEPTH or (isinstance(value, float) and not math.isfinite(value)):
        return None
    if isinstance(value, dict):
        return {_text(name, key): _value(item, key, depth + 1) for name, item in value.items()}
    if isinstance(value, list):
        return [_value(item, key, depth + 1) for item in value]
    return _text(value, key) if isinstance(value, str) else value


def scrub_message(message: str, key: str | None) -> str:
    return " ".join(_text(message, key, MIN_SECRET_IN_MESSAGE).split())[:MAX_MESSAGE]


def scrub_reply(reply: Reply, key: str | None) -> Reply:
    return reply.model_copy(
        update={
            "text": _text(reply.text, key),
            "reasoning": _text(reply.reasoning, key),
            "web": tuple(WebAction(**_value(each.stored(), key)) for each in reply.web),
            "paused": _text(reply.paused, key),
            "finish_raw": reply.finish_raw and _text(reply.finish_raw, key)[:MAX_LABEL],
            "model": reply.model and _text(reply.model, key)[:MAX_LABEL],
            "raw_usage": _value(reply.raw_usage, key),
        }
    )
