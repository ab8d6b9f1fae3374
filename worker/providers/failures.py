"""What a provider's error means for the run. Vendors agree on little but the status, so words count too."""

import math
import re
from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from typing import Any

from models.exchange import SERVER_DEFAULT, Finish
from models.spec import ModelSpec
from worker.providers.base import CallFailed, Declined, Remedy
from worker.stop import Stop

MAX_RETRY_AFTER = 3600  # A wait beyond this is more likely a bad clock than a real limit.


def _any_of(*phrases: str) -> re.Pattern[str]:
    return re.compile("|".join(phrases), re.IGNORECASE)


NO_FUNDS = _any_of(
    "insufficient.(quota|balance|credits)", "credit.balance", "billing_", "spend.limit", "usage.limit",
    "quota exceeded. check", r"hit your (?!rate)\w* ?limit",
)  # fmt: skip
NO_MODEL = _any_of(
    "model.not.(exist|found)", "not a valid model", "invalid model", "supported (api )?model names"
)
NO_EFFORT = _any_of("reasoning.effort", "not support thinking")
OVERFLOW = _any_of("context.(length|size|window)", "(prompt|input) is too long", "maximum model length")
FILTERED = _any_of("content.(filter|policy|exists risk)", "invalid_prompt", "bio_policy", "was flagged")

# An error inside a 200 reply has no status of its own; its type or code stands for one.
STATUS_OF_KIND = {
    "invalid_request_error": 400,
    "invalid_prompt": 400,
    "context_length_exceeded": 400,
    "authentication_error": 401,
    "billing_error": 402,
    "insufficient_quota": 402,
    "permission_error": 403,
    "not_found_error": 404,
    "rate_limit_error": 429,
    "rate_limit_exceeded": 429,
}


def retry_after(headers: Mapping[str, str]) -> float | None:
    seconds = math.nan
    with suppress(KeyError, ValueError, TypeError, OverflowError):
        if "retry-after-ms" in headers:
            seconds = float(headers["retry-after-ms"]) / 1000
        elif "," in headers["retry-after"]:
            seconds = (parsedate_to_datetime(headers["retry-after"]) - datetime.now(UTC)).total_seconds()
        else:
            seconds = float(headers["retry-after"])
    return None if math.isnan(seconds) else min(max(seconds, 0), MAX_RETRY_AFTER)


def _how_to_get_in(model: ModelSpec) -> str:
    if model.key_env:
        return f"Check the key in {model.key_env}."
    return f"Log in to {model.program}." if model.program else "No key was sent; name one with --key-env."


def diagnose(model: ModelSpec, status: int, words: str) -> tuple[Remedy, str]:
    """The remedy, and the cure to tell the user."""
    if status == 402 or NO_FUNDS.search(words):
        return Remedy.PAUSE, "Add funds, or wait for the quota to renew."
    if status >= 500 or status in (408, 409):
        return Remedy.RETRY, ""
    if status == 429:
        return Remedy.SLOW_DOWN, ""
    if status in (401, 403):
        return Remedy.PAUSE, _how_to_get_in(model)
    if status < 400:
        return Remedy.PAUSE, "Redirects are not followed; give the final address."
    if status in (404, 405, 407, 410) or NO_MODEL.search(words):
        return Remedy.PAUSE, "Check the model's name and its address."
    if NO_EFFORT.search(words):
        way_out = f"; --effort {SERVER_DEFAULT} sends none" if SERVER_DEFAULT in model.efforts else ""
        return Remedy.PAUSE, f"Choose another effort{way_out}."
    return Remedy.GIVE_UP, ""


def verdict_on_prompt(words: str) -> Finish | None:
    """The ending that an error stands for, when it blames the prompt."""
    if OVERFLOW.search(words):
        return Finish.CONTEXT_OVERFLOW
    return Finish.CONTENT_FILTER if FILTERED.search(words) else None


def _message(error: Any) -> str:
    if isinstance(error, dict):
        return _message(error.get("error") or error.get("message") or error.get("detail") or str(error))
    return str(error).strip().rstrip(".")


def refusal(model: ModelSpec, status: int, headers: Mapping[str, str], error: Any) -> CallFailed:
    """For a reply whose status is not 2xx. `error` is its body, parsed if it was JSON."""
    words = str(error)
    if status in (400, 403, 413, 422):
        finish = Finish.CONTEXT_OVERFLOW if status == 413 else verdict_on_prompt(words)
        if finish:
            return Declined(finish, _message(error) or f"HTTP {status}")
    remedy, cure = diagnose(model, status, words)
    match headers.get("x-should-retry"), remedy:
        case "true", Remedy.GIVE_UP:
            remedy = Remedy.RETRY
        case "false", Remedy.RETRY | Remedy.SLOW_DOWN:
            remedy = Remedy.GIVE_UP
    message = f"HTTP {status}: {_message(error) or 'no reason given'}. {cure}"
    return CallFailed(message, remedy, unbilled=status < 500, retry_after=retry_after(headers), status=status)


def breakdown(model: ModelSpec, error: Any) -> CallFailed:
    """For an error reported after the call was accepted, which may well be billed."""
    kinds = [error.get("code"), error.get("type")] if isinstance(error, dict) else []
    statuses = (kind if isinstance(kind, int) else STATUS_OF_KIND.get(str(kind), 0) for kind in kinds)
    remedy, cure = diagnose(model, next((status for status in statuses if status >= 400), 500), str(error))
    return CallFailed(f"The call ended in an error: {_message(error)}. {cure}", remedy)


def stopped(stop: Stop, *, unbilled: bool = False) -> CallFailed:
    return CallFailed(f"The call was stopped: {stop.reason}.", Remedy.RETRY, unbilled=unbilled)
