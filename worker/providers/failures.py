"""What a provider's error means for the run. Vendors agree on little but the status, so words count too."""

import errno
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


_KEY = r"(api.?key|(access|auth|api|bearer).token|credentials|authorization.header)"
BAD_KEY = _any_of(
    rf"\b(invalid|incorrect|wrong|bad|missing|expired|revoked|no|a valid)[ _-](x-)?{_KEY}",
    rf"{_KEY}[^.,]{{0,40}}(invalid|incorrect|missing|expired|revoked|disabled|required|not (valid|found))",
    "authentication.(error|fail)", "unauthenticated", "unauthorized", "not logged in",
)  # fmt: skip
NO_FUNDS = _any_of(
    "insufficient.(quota|balance|credits|funds)", "credit.balance", "billing_", "spend(ing)?.limit",
    "usage.limit", "quota exceeded. check", r"hit your (?!rate)\w* ?limit", "arrearage", "out of credits",
    "credits (are|is) depleted",
)  # fmt: skip
NO_MODEL = _any_of(
    "model.not.(exist|found)", "not a valid model", "invalid model", "supported (api )?model names"
)
NO_EFFORT = _any_of("reasoning.effort", "not support thinking")
TEMPLATE_LACKS_EFFORT = _any_of("unexpected reasoning.effort", "reasoning.effort must be")  # Often a 500.
NO_QUOTA = _any_of(r"\blimit: 0(?![.,]?\d)")  # Gemini's 429 for a model that the key's plan leaves out.
OVERFLOW = _any_of(
    "context.(length|size|window)", "(prompt|input) is too long", "maximum model length",
    "exceeds the maximum number of tokens allowed",
)  # fmt: skip
# llama-server's slots may share one context. When they fill it together, it ends all their calls.
CROWDED = _any_of("context size has been exceeded")
FILTERED = _any_of(
    "content.(filter|policy|exists risk)",
    "invalid_prompt",
    "bio_policy",
    "misalignment_policy",
    "was flagged",
)
QUEUE_FULL = _any_of("enqueued (token|request)")  # The account's queue for batches and completion windows.
OVER_RATE_LIMIT = _any_of("request too large for")  # By itself, so no wait is long enough.
# A gateway's 503, for a request that it had already passed on to the model.
LOST_UPSTREAM = _any_of("connection.(termination|reset)", "timed?.?out")
RETRY_DELAY = re.compile(r"retryDelay\W+(\d+(?:\.\d+)?)s")  # Gemini gives the wait in the body.

# An error inside a 200 reply has no status of its own; its type or code stands for one.
STATUS_OF_KIND = {
    "invalid_request_error": 400,
    "invalid_prompt": 400,
    "context_length_exceeded": 400,
    "data_residency_mismatch": 400,
    "authentication_error": 401,
    "invalid_api_key": 401,
    "billing_error": 402,
    "insufficient_quota": 402,
    "permission_error": 403,
    "not_found_error": 404,
    "rate_limit_error": 429,
    "rate_limit_exceeded": 429,
    "slow_down": 429,
    "token_limit_exceeded": 429,
    "request_limit_exceeded": 429,
}
STATUS_OF_WORDS = (
    (_any_of("overloaded"), 529),
    (QUEUE_FULL, 429),
    (NO_FUNDS, 402),
    (NO_QUOTA, 429),
    (BAD_KEY, 401),
)


def retry_after(headers: Mapping[str, str], words: str = "") -> float | None:
    """The seconds that the provider asks us to wait, if it says."""
    seconds = float(delay[1]) if (delay := RETRY_DELAY.search(words)) else math.nan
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
    """The remedy for an error, and the cure to tell the user."""
    if status == 402 and "openrouter_in_flight_budget" in words:  # The balance is only held by other calls.
        return Remedy.SLOW_DOWN, ""
    if QUEUE_FULL.search(words):
        return Remedy.SLOW_DOWN, ""
    if CROWDED.search(words):
        return Remedy.SLOW_DOWN, "The server's slots share it: start it with a larger -c, or with -np 1."
    if status == 402 or NO_FUNDS.search(words):
        return Remedy.SET_ASIDE, "Add funds, or wait for the quota to renew."
    if status == 429 and NO_QUOTA.search(words):
        return Remedy.SET_ASIDE, "The key has no quota for this model. Turn on billing, or choose another."
    if status in (413, 429) and OVER_RATE_LIMIT.search(words):
        return Remedy.PAUSE, "Waiting cannot help: lower --max-tokens, or have the account's limit raised."
    if status in (429, 529) or (status == 503 and not LOST_UPSTREAM.search(words)):
        return Remedy.SLOW_DOWN, ""
    if (status in (400, 422) and NO_EFFORT.search(words)) or TEMPLATE_LACKS_EFFORT.search(words):
        way_out = f"; --effort {SERVER_DEFAULT} sends none" if SERVER_DEFAULT in model.efforts else ""
        return Remedy.PAUSE, f"Choose another effort{way_out}."
    if status >= 500 or status in (408, 409):
        return Remedy.RETRY, ""
    if "data_residency_mismatch" in words:
        return Remedy.PAUSE, "Give the address of your project's region with --base-url."
    if status == 407:
        return Remedy.SET_ASIDE, "Check the proxy's password."
    if status in (401, 403) or BAD_KEY.search(words):
        return Remedy.SET_ASIDE, _how_to_get_in(model)
    if status < 400:
        return Remedy.PAUSE, "Redirects are not followed; give the final address."
    if status == 404 and "max price" in words:  # OpenRouter's.
        return Remedy.PAUSE, "No host is as cheap as the model's price. Give a higher one with --price."
    if status in (404, 405, 410) or NO_MODEL.search(words):
        return Remedy.PAUSE, "Check the model's name and its address."
    return Remedy.GIVE_UP, ""


def _was_turned_away(status: int, remedy: Remedy) -> bool:
    """Whether an error means that the model never ran. Only a fault of the server leaves that open."""
    return status < 500 or remedy in (Remedy.SLOW_DOWN, Remedy.PAUSE)


def verdict_on_prompt(words: str) -> Finish | None:
    """The ending that an error stands for, when it blames the prompt."""
    if OVERFLOW.search(words) and not CROWDED.search(words):
        return Finish.CONTEXT_OVERFLOW
    return Finish.CONTENT_FILTER if FILTERED.search(words) else None


def message_of(error: Any) -> str:
    """The provider's own words in an error's body. OpenRouter puts those of its host in `metadata.raw`."""
    match error:
        case [first, *_]:
            return message_of(first)
        case {"message": message, "metadata": {"raw": raw}} if raw:
            return f"{message_of(message)}: {message_of(raw)}"
        case {"message": str(message), "param": str(field)} if field not in message:
            return f"{message_of(message)} (in {field})"
        case dict():
            return message_of(error.get("error") or error.get("message") or error.get("detail") or str(error))
    return str(error).strip().rstrip(".")


def from_status(model: ModelSpec, status: int, headers: Mapping[str, str], error: Any) -> CallFailed:
    """The failure for a reply whose status is not 2xx. `error` is its body, parsed if it was JSON."""
    words = str(error)
    remedy, cure = diagnose(model, status, words)
    if status in (400, 403, 422) and (finish := verdict_on_prompt(words)):
        return Declined(finish, message_of(error))
    if status == 413 and remedy is Remedy.GIVE_UP:
        return Declined(Finish.CONTEXT_OVERFLOW, message_of(error) or "HTTP 413")
    unbilled = _was_turned_away(status, remedy)
    match headers.get("x-should-retry"), remedy:
        case "true", Remedy.GIVE_UP:
            remedy = Remedy.RETRY
        case "false", Remedy.RETRY | Remedy.SLOW_DOWN if status not in (503, 529):
            remedy = Remedy.GIVE_UP
    message = f"HTTP {status}: {message_of(error) or 'no reason given'}. {cure}"
    wait = retry_after(headers, words)
    return CallFailed(message, remedy, unbilled=unbilled, retry_after=wait, status=status)


def _implied_status(error: Any) -> int:
    for kind in (error.get("code"), error.get("type")) if isinstance(error, dict) else ():
        name = str(kind)
        if status := int(name) if re.fullmatch("[45][0-9][0-9]", name) else STATUS_OF_KIND.get(name):
            return status
    words = str(error)
    return next((status for pattern, status in STATUS_OF_WORDS if pattern.search(words)), 500)


def from_event(model: ModelSpec, error: Any, *, generated: bool) -> CallFailed:
    """The failure for an error that comes after a 200. Once the model has `generated`, none is free."""
    status = _implied_status(error)
    remedy, cure = diagnose(model, status, str(error))
    if generated and remedy is Remedy.SLOW_DOWN and not model.tariff.free:
        remedy = Remedy.RETRY  # Another try may be billed too, so there are to be few.
    return CallFailed(
        f"The call ended in an error: {message_of(error)}. {cure}",
        remedy,
        unbilled=not generated and _was_turned_away(status, remedy),
        status=status,
    )


def from_shortage(error: BaseException) -> CallFailed | None:
    """The failure for a call that could not start for want of files, threads or memory, if that was so."""
    code = getattr(error, "errno", None)
    if code in (errno.EMFILE, errno.ENFILE):
        cure = "Raise `ulimit -n`, or lower --concurrency."
    elif code in (errno.EAGAIN, errno.ENOMEM, errno.ENOSPC) or isinstance(error, RuntimeError | MemoryError):
        cure = "Check this worker's disk, memory and limits, or lower --concurrency."
    else:
        return None
    return CallFailed(f"The call was not sent: {error}. {cure}", Remedy.RETRY, unbilled=True)


def stopped(stop: Stop, *, unbilled: bool = False) -> CallFailed:
    return CallFailed(f"The call was stopped: {stop.reason}.", Remedy.RETRY, unbilled=unbilled)
