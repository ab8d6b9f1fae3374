"""A background response is created once, whatever happens to the worker that waits for it."""

import pytest

from models.exchange import Finish
from tests.support import wire_formats
from tests.support.backends import attempt, failure, stopped
from tests.support.wire import ANSWER, drop
from worker.providers import call, openai_responses
from worker.providers.base import Remedy

API = "openai-responses"


@pytest.fixture
def server(wire, monkeypatch):
    monkeypatch.setattr(openai_responses, "FIRST_POLL_SECONDS", 0.005)
    return wire(API)


def collecting(server):
    trying = attempt(API, server.url)
    [trying.handle] = server.background
    return trying


def test_the_id_is_saved_before_the_first_poll(server):
    saved = []
    trying = attempt(API, server.url)
    trying.save_handle = lambda handle: saved.append((handle, len(server.requests)))
    call(trying)
    assert saved == [(*server.background, 1)]
    assert (server.requests[0].body["background"], server.requests[0].body["store"]) == (True, True)


def test_a_deadline_leaves_the_response_for_the_next_attempt(server):
    server.hold = True
    assert stopped(attempt(API, server.url), lambda: server.requests[2:], "deadline").collectable
    server.hold = False
    assert call(collecting(server)).text == ANSWER.text
    assert [seen.method for seen in server.requests].count("POST") == 1


def test_a_cancel_reaches_the_provider(server):
    server.hold = True
    failed = stopped(attempt(API, server.url), lambda: server.requests[1:])
    assert server.cancelled == set(server.background)
    assert (failed.collectable, failed.unbilled) == (False, False)


def test_a_cancel_during_the_create_still_reaches_the_provider(server):
    trying = attempt(API, server.url)
    server.next.append(lambda handler: (trying.stop.fire("cancelled"), server.respond(handler)))
    failure(trying)
    assert len(server.cancelled) == 1


def test_a_response_that_ended_before_the_cancel_is_kept(server):
    trying = attempt(API, server.url)
    trying.save_handle = lambda handle: trying.stop.fire("cancelled")
    server.next = [server.respond, lambda handler: handler.whole(400, {"error": "Cannot cancel it now"})]
    assert call(trying).usage == server.turns[0].usage


def test_a_few_failed_polls_pass_unnoticed(server):
    server.next = [server.respond, drop, lambda handler: handler.whole(200, b"<html>")]
    assert call(attempt(API, server.url)).text == ANSWER.text


@pytest.mark.parametrize(
    ("status", "remedy", "collectable"),
    [
        (500, Remedy.RETRY, True),
        (429, Remedy.SLOW_DOWN, True),
        (401, Remedy.SET_ASIDE, True),
        (404, Remedy.RETRY, False),
    ],
)
def test_lasting_trouble_with_polls_never_makes_the_response_free(server, status, remedy, collectable):
    server.next = [server.respond, *[lambda handler: handler.whole(status, {})] * 3]
    failed = failure(attempt(API, server.url))
    assert (failed.remedy, failed.collectable, failed.unbilled) == (remedy, collectable, False)


def test_a_failed_response_is_booked_with_its_usage(server):
    def fail(handler):
        document = wire_formats.response("resp_1", "failed", server.turns[0])
        handler.whole(200, document | {"error": {"code": "server_error", "message": "Oops"}})

    server.next = [server.respond, fail]
    failed = failure(attempt(API, server.url))
    assert (failed.remedy, failed.collectable, failed.partial.usage) == (
        Remedy.RETRY,
        False,
        server.turns[0].usage,
    )


def failing(server, code):
    document = wire_formats.response("resp_1", "failed") | {"error": {"code": code, "message": "No."}}
    server.next = [server.respond, lambda handler: handler.whole(200, document)]
    return attempt(API, server.url)


@pytest.mark.parametrize(
    ("code", "remedy", "unbilled"),
    [
        ("rate_limit_exceeded", Remedy.SLOW_DOWN, True),
        ("server_is_overloaded", Remedy.SLOW_DOWN, True),
        ("insufficient_quota", Remedy.SET_ASIDE, True),
        ("credit_balance_exhausted", Remedy.SET_ASIDE, True),
        ("data_residency_mismatch", Remedy.PAUSE, True),
        ("server_error", Remedy.RETRY, False),
    ],
)
def test_a_response_that_was_turned_away_after_the_200_is_free(server, code, remedy, unbilled):
    failed = failure(failing(server, code))
    assert (failed.remedy, failed.unbilled, failed.collectable) == (remedy, unbilled, False)


def test_a_misalignment_block_is_a_content_filter(server):
    assert call(failing(server, "misalignment_policy_violation")).finish == Finish.CONTENT_FILTER


@pytest.mark.parametrize(
    "message", ["Your organization must be verified to generate reasoning summaries", "No"]
)
def test_an_organisation_that_gets_no_summaries_is_asked_once(server, message):
    error = {"message": message, "param": "reasoning.summary", "code": "unsupported_value"}
    server.next = [lambda handler: handler.whole(400, {"error": error})]
    for _ in range(2):
        assert call(attempt(API, server.url)).text == ANSWER.text
    asked = [seen.body["reasoning"] for seen in server.requests if seen.method == "POST"]
    assert asked == [{"effort": "high", "summary": "auto"}, {"effort": "high"}, {"effort": "high"}]


def test_a_worker_without_the_key_leaves_the_response_for_another(server):
    trying = attempt(API, server.url, entry={"key_env": "ABSENT"})
    trying.handle = "resp_1"
    failed = failure(trying)
    assert (failed.collectable, failed.unbilled) == (True, False)
