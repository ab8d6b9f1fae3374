"""OpenAI's Responses API in background mode: created once, then collected by whichever worker has the job."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from decimal import Decimal
from http import HTTPStatus
from urllib.parse import quote

from models.config.extra_body import merged
from models.exchange import OFF, SERVER_DEFAULT, Finish, Reply, Usage
from models.frozen import Json
from models.sampling import sampling
from models.spec import has_cache_breakpoints
from worker.providers import caching, chat, counts, failures, http
from worker.providers.base import Attempt, CallFailed, Remedy
from worker.providers.transcript import Transcript, well_formed
from worker.stop import CANCELLED, Stop

FINAL = ("completed", "incomplete", "failed", "cancelled")
# A short call is collected soon after it ends, and an hour-long one costs a few hundred polls.
FIRST_POLL_SECONDS, POLL_GROWTH, MAX_POLL_SECONDS = 0.1, 1.3, 10
POLL_TRIES = 3  # In a row. Among hundreds of polls a few will fail, and should not use up the job's attempts.
GRACE_SECONDS = 3  # After a stop, for learning the id of a response and for cancelling it.
# Settings that a call can do without, by the word in the error that refuses them. An organisation that
# OpenAI has not verified gets no summary of the thinking, and a gateway may not know the cache's fields.
SUMMARY, BREAKPOINTS = "summar", "prompt_cache"

_refused: set[tuple[str, str]] = set()  # The model's address and name, and the setting.


class _Response(Transcript):
    FINISHES = {
        "completed": Finish.STOP,
        "max_output_tokens": Finish.LENGTH,
        "reasoning_deadline_exceeded": Finish.LENGTH,
        "content_filter": Finish.CONTENT_FILTER,
    }

    def take(self, event: Json) -> bool:
        status = event["status"]
        if status not in FINAL:
            return False
        self.model, self.raw_usage = event.get("model"), event.get("usage")
        for item in event.get("output") or ():
            self._read(item)
        self.end((event.get("incomplete_details") or {}).get("reason") or status)
        if status == "failed":
            self.fail(event.get("error") or "no reason given")
        elif status == "cancelled":
            self.failure = CallFailed("The response was cancelled at the provider.", Remedy.RETRY)
        return True

    def _read(self, item: Json) -> None:
        if item["type"] == "reasoning":
            for part in item.get("content") or item.get("summary") or ():
                self.add(self.reasoning, ("\n\n" if self.reasoning else "") + part["text"])
        elif item["type"] == "message" and item.get("phase") != "commentary":
            for part in item["content"]:
                self.add(self.text, part.get("text") or part.get("refusal") or "")
                if part["type"] == "refusal":
                    self.finish = Finish.REFUSAL

    def count(self, raw: Json) -> Usage:
        return counts.openai_usage(raw, "input", "output")

    def cost(self, raw: Json) -> Decimal | None:
        return counts.xai_cost(raw)


@contextmanager
def _with_grace(attempt: Attempt) -> Iterator[Attempt]:
    """The same attempt, stopped a little later."""
    late = Stop()
    timer = threading.Timer(GRACE_SECONDS, lambda: late.fire(attempt.stop.reason))
    try:
        with attempt.stop.by(timer.start):
            yield replace(attempt, stop=late)
    finally:
        timer.cancel()


def _ask(attempt: Attempt, method: str, path: str, body: Json | None = None) -> tuple[str, _Response]:
    """The response's id, and the response as it now stands."""
    response = _Response(attempt)
    with http.exchange(attempt, method, path, http.bearer(attempt), body) as reply, well_formed(attempt):
        document = http.document(reply)
        response.take(document)
        return quote(document["id"], safe=""), response


def _body(attempt: Attempt, settings: set[str]) -> Json:
    request = attempt.request
    reasoning: Json = {"effort": chat.effort(request), "summary": "auto" if SUMMARY in settings else None}
    body = {
        "model": attempt.model.name,
        "input": chat.messages(request),
        "max_output_tokens": request.max_tokens,
        "reasoning": chat.given(reasoning) or None,
        **sampling(attempt.model, request),
        "background": True,
        "store": True,
        "service_tier": "default",  # A project's own default may be a dearer tier than we price.
    }
    if BREAKPOINTS in settings:
        body["input"] = caching.marked_messages(request, caching.OPENAI_MARK, "input_text")
        body |= caching.openai_options(request)
    return merged(chat.given(body), attempt.model.extra_body)


def _create(attempt: Attempt) -> tuple[str, _Response]:
    """Creates the response. A setting that is refused is left out, now and from then on."""
    model = attempt.model
    wanted = {
        SUMMARY: attempt.request.effort not in (OFF, SERVER_DEFAULT),
        BREAKPOINTS: has_cache_breakpoints(model.name),
    }
    settings = {
        setting for setting in wanted if wanted[setting] and (model.throttle_key, setting) not in _refused
    }
    if attempt.stop.event.is_set():
        raise failures.stopped(attempt.stop, unbilled=True)
    try:
        with _with_grace(attempt) as patient:
            return _ask(patient, "POST", "/responses", _body(attempt, settings))
    except CallFailed as failure:
        named = {(model.throttle_key, setting) for setting in settings if setting in str(failure)}
        if failure.status != HTTPStatus.BAD_REQUEST or not named:
            raise
        _refused.update(named)
    return _create(attempt)


def _cancel(attempt: Attempt, path: str) -> _Response:
    """A response that has just ended refuses the cancel, and is fetched for its usage instead."""
    with _with_grace(attempt) as patient:
        for method, target in ("POST", f"{path}/cancel"), ("GET", path):
            with suppress(CallFailed):
                if (response := _ask(patient, method, target)[1]).ended:
                    return response
    raise CallFailed("The provider did not confirm the cancel; the response may run on.", Remedy.RETRY)


def _uncollected(failure: CallFailed) -> CallFailed:
    """A refused poll is free, but the response is not."""
    if failure.status == HTTPStatus.NOT_FOUND:
        return CallFailed("The provider no longer has the response.", Remedy.RETRY)
    return CallFailed(str(failure), failure.remedy, retry_after=failure.retry_after, collectable=True)


def _poll(attempt: Attempt, path: str) -> _Response:
    wait, failed = FIRST_POLL_SECONDS, 0
    while not attempt.stop.event.wait(wait):
        wait = min(wait * POLL_GROWTH, MAX_POLL_SECONDS)
        try:
            if (response := _ask(attempt, "GET", path)[1]).ended:
                return response
            failed = 0
        except CallFailed as failure:
            failed += 1
            if failed == POLL_TRIES and not attempt.stop.event.is_set():
                raise _uncollected(failure) from None
    if attempt.stop.reason == CANCELLED:
        return _cancel(attempt, path)
    raise _uncollected(failures.stopped(attempt.stop))


def call(attempt: Attempt) -> Reply:
    handle = attempt.handle
    if handle is None:
        handle, response = _create(attempt)
        attempt.save_handle(handle)
        if response.ended:
            return response.conclude()
    return _poll(attempt, f"/responses/{handle}").conclude()
