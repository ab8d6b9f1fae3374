"""How a background response ends. tests/engine/test_responses.py has the waiting for it."""

import pytest

from models.exchange import Finish
from tests.support import wire_formats
from tests.support.backends import attempt, failure
from tests.support.wire import ANSWER
from worker.providers import call, openai_responses
from worker.providers.base import Remedy

API = "openai-responses"


@pytest.fixture
def server(wire, monkeypatch):
    monkeypatch.setattr(openai_responses, "POLL_SECONDS", 0.005)
    return wire(API)


def test_a_failed_response_is_booked_with_its_usage(server):
    def fail(handler):
        document = wire_formats.response("resp_1", "failed", server.turns[0])
        handler.whole(200, document | {"error": {"code": "server_error", "message": "Oops"}})

    server.next = [server.respond, fail]
    failed = failure(attempt(API, server.url))
    assert (failed.remedy, failed.partial.usage) == (Remedy.RETRY, server.turns[0].usage)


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
    assert (failed.remedy, failed.unbilled) == (remedy, unbilled)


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
