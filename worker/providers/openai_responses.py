"""OpenAI's Responses API in background mode: a response is created once, and any worker collects it."""

import threading
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from decimal import Decimal
from http import HTTPStatus
from urllib.parse import quote

from models.config.extra_body import merged
from models.delivery import WINDOWS, Delivery
from models.exchange import OFF, SERVER_DEFAULT, Finish, Reply, Usage
from models.frozen import Json
from models.sampling import sampling
from models.spec import has_cache_breakpoints
from worker.providers import caching, chat, counts, failures, http, parts, web
from worker.providers.base import Attempt, CallFailed, IdLost, Remedy
from worker.providers.batches.openai import OpenAIBatches
from worker.providers.transcript import Transcript
from worker.stop import Stop

FINAL = ("completed", "incomplete", "failed", "cancelled")
SOURCES = "web_search_call.action.sources"  # The pages that a search found are listed only on request.
POLL_SECONDS = 0.2  # For a probe, which alone waits for its reply on its own thread.
GRACE_SECONDS = 3  # After a stop, for learning the id of a response.
# Settings that a call can do without, by the word in the error that refuses them. An organisation that
# OpenAI has not verified gets no summary of the thinking, and a gateway may not know the cache's fields.
SUMMARY, BREAKPOINTS = "summar", "prompt_cache"
# A gateway's answers, which leave open whether the provider behind it took the request.
GATEWAY_FAULTS = (HTTPStatus.BAD_GATEWAY, HTTPStatus.SERVICE_UNAVAILABLE, HTTPStatus.GATEWAY_TIMEOUT)

_refused: defaultdict[str, set[str]] = defaultdict(set)  # The settings, by the model's address and name.


class _Response(Transcript):
    FINISHES = {
        "completed": Finish.STOP,
        "max_output_tokens": Finish.LENGTH,
        "reasoning_deadline_exceeded": Finish.LENGTH,
        "content_filter": Finish.CONTENT_FILTER,
    }
    _searches: object = None  # As the provider counts them.

    def take(self, event: Json) -> bool:
        status = event["status"]
        if status not in FINAL:
            return False
        self.model, self.raw_usage = event.get("model"), event.get("usage")
        self.tier = event.get("service_tier")
        self._searches = web.field(web.field(event.get("tool_usage"), "web_search"), "num_requests")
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
        elif item["type"] == "web_search_call":
            self.web.append(web.openai_action(item))
        elif item["type"] == "message" and item.get("phase") != "commentary":
            for part in item["content"]:
                self.add(self.text, part.get("text") or part.get("refusal") or "")
                self.web += web.cited(part.get("annotations"))
                if part["type"] == "refusal":
                    self.finish = Finish.REFUSAL

    def count(self, raw: Json) -> Usage:
        searches = web.searches(self.web) if self._searches is None else counts.tokens(self._searches)
        return counts.openai_usage(raw, "input", "output").model_copy(update={"searches": searches})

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
    with http.well_formed(attempt):
        document = http.fetch(attempt, method, path, http.bearer(attempt), body)
        handle = quote(document["id"], safe="")
        try:
            response.take(document)
        except http.MALFORMED:
            if body is None:
                raise
            return handle, _Response(attempt)  # It has been created, and a later look may be readable.
    if response.ended and document.get("store") is not False:
        attempt.stored_at = f"/responses/{handle}"
    return handle, response


def _optional_settings(attempt: Attempt) -> set[str]:
    wanted = {
        SUMMARY: attempt.request.effort not in (OFF, SERVER_DEFAULT),
        BREAKPOINTS: has_cache_breakpoints(attempt.model.name),
    }
    return {setting for setting in wanted if wanted[setting]}


def _body(attempt: Attempt, without: set[str]) -> Json:
    request, settings = attempt.request, _optional_settings(attempt) - without
    reasoning: Json = {"effort": chat.effort(request), "summary": "auto" if SUMMARY in settings else None}
    reasoning["mode"] = "pro" if attempt.model.pro else None
    body = {
        "model": attempt.model.name,
        "max_output_tokens": request.max_tokens,
        "reasoning": chat.given(reasoning) or None,
        **sampling(attempt.model, request),
    }
    if request.searches:
        body |= {"tools": [{"type": "web_search"}], "max_tool_calls": request.searches, "include": [SOURCES]}
    if BREAKPOINTS in settings:
        body["input"] = caching.marked_messages(attempt, caching.OPENAI_MARKS, parts.RESPONSES)
        body |= caching.openai_options(request, long=caching.needs_twelve_hours(attempt))
    else:
        body["input"] = chat.messages(attempt, parts.RESPONSES)
    return chat.given(body)


def _learn(attempt: Attempt, failure: CallFailed) -> set[str]:
    """The settings that the failure refuses. They are left out from now on."""
    if failure.status != HTTPStatus.BAD_REQUEST:
        return set()
    named = {setting for setting in _optional_settings(attempt) if setting in str(failure)}
    _refused[attempt.model.throttle_key] |= named
    return named


def _create(attempt: Attempt) -> tuple[str, _Response]:
    if attempt.stop.event.is_set():
        raise failures.stopped(attempt.stop, unbilled=True)
    without = set(_refused[attempt.model.throttle_key])
    # A tier is always named, since a project's own default may be a dearer one than we price.
    tier = "flex" if attempt.delivery is Delivery.FLEX else "default"
    body = _body(attempt, without) | {"background": True, "store": True, "service_tier": tier}
    if attempt.delivery in WINDOWS:
        body["background_options"] = {"completion_window": attempt.delivery}
    try:
        with _with_grace(attempt) as with_grace:
            created = _ask(with_grace, "POST", "/responses", merged(body, attempt.model.extra_body))
            attempt.stored_at = with_grace.stored_at
            return created
    except CallFailed as failure:
        if not failure.unbilled and failure.status in (None, *GATEWAY_FAULTS):
            raise IdLost(str(failure), failure.remedy, status=failure.status) from None
        if not _learn(attempt, failure) - without:
            raise
    return _create(attempt)


def _poll(attempt: Attempt, handle: str) -> _Response:
    query = f"?include%5B%5D={SOURCES}" if attempt.request.searches else ""
    return _ask(attempt, "GET", f"/responses/{handle}{query}")[1]


def submit(attempt: Attempt) -> Reply | str:
    """Creates a response, and returns its id unless it has ended already."""
    handle, response = _create(attempt)
    return response.conclude() if response.ended else handle


def look(attempt: Attempt, handle: str, *, cancel: bool = False) -> Transcript:
    """The response as it now stands. A failure raised here says nothing of the response itself."""
    refusal = None
    if cancel:
        try:
            return _ask(attempt, "POST", f"/responses/{handle}/cancel")[1]
        except CallFailed as failure:  # One that has just ended refuses, and is fetched for its usage.
            refusal = failure
    response = _poll(attempt, handle)
    if refusal and not response.ended:
        raise refusal
    return response


def call(attempt: Attempt) -> Reply:
    handle, response = _create(attempt)
    while not response.ended:
        if attempt.stop.event.wait(POLL_SECONDS):
            raise failures.stopped(attempt.stop)
        try:
            response = _poll(attempt, handle)
        except CallFailed as failure:  # A refused poll is free, but the response is not.
            raise CallFailed(str(failure), failure.remedy) from None
    return response.conclude()


class ResponseBatches(OpenAIBatches):
    ENDPOINT = "/v1/responses"
    TRANSCRIPT = _Response

    def body(self, attempt: Attempt) -> Json:
        return _body(attempt, _refused[attempt.model.throttle_key])

    def learn(self, attempt: Attempt, failure: CallFailed) -> bool:
        return bool(_learn(attempt, failure))


BATCHES = ResponseBatches
