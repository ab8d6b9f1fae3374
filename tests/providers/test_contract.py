"""What every backend promises the engine."""

import json
from functools import partial
from types import SimpleNamespace

import pytest

from models.exchange import Finish, Usage
from producer.simulator.script import ScriptedReply
from tests.support import backends
from tests.support.backends import AGENTS, HTTP, KEY, PROMPT, failure, stopped
from tests.support.wire import ANSWER, hang
from worker.providers import call
from worker.providers.base import Remedy


@pytest.fixture(params=[*HTTP, *AGENTS, *(f"real {api}" for api in AGENTS)])
def backend(request, wire, tmp_path):
    api = request.param.removeprefix("real ")
    environment = {}
    if api in AGENTS:
        environment = (
            backends.stand_in(tmp_path, api) if api == request.param else backends.real_agents(tmp_path)
        )
    server = wire(api)
    return SimpleNamespace(
        api=api, server=server, attempt=partial(backends.attempt, api, server.url, environment)
    )


def refuse(backend, status, **error):
    backend.server.respond = lambda handler: handler.whole(status, {"error": error})


def free(failed):
    return failed.unbilled or failed.partial.usage == Usage()


def test_a_reply_carries_the_text_and_the_counts_that_the_server_billed(backend):
    attempt = backend.attempt()
    reply = call(attempt)
    assert (reply.text, reply.reasoning, reply.finish) == (ANSWER.text, ANSWER.reasoning, Finish.STOP)
    assert [turn.usage for turn in backend.server.turns] == [reply.usage]
    assert reply.raw_usage
    assert reply.estimated == (backend.api in AGENTS)
    assert not reply.simulated
    assert attempt.received == len(ANSWER.text + ANSWER.reasoning)


def test_the_prompt_model_and_key_arrive_unchanged(backend):
    call(backend.attempt())
    seen = backend.server.requests[0]
    assert PROMPT in seen.prompt
    assert seen.body["model"] == "mine"
    assert KEY in (seen.headers["x-api-key"], seen.headers.get("Authorization", "").removeprefix("Bearer "))
    assert KEY not in json.dumps(seen.body)


def test_a_reply_can_be_stored_whatever_the_model_said(backend):
    backend.server.script = lambda asked: ScriptedReply(f"a\0b {KEY}", "c\0")
    reply = call(backend.attempt())
    assert (reply.text, reply.reasoning) == ("a\ufffdb [key]", "c\ufffd")


@pytest.mark.parametrize("status", [401, 400])
def test_a_bad_key_sets_the_worker_aside_and_is_not_repeated(backend, status):
    refuse(backend, status, message=f"Incorrect API key: {KEY}")
    failed = failure(backend.attempt())
    assert failed.remedy == Remedy.SET_ASIDE
    assert free(failed)
    assert KEY not in str(failed)
    assert "Check the key in KEY" in str(failed)


def test_a_used_up_quota_sets_the_worker_aside(backend):
    refuse(backend, 429, type="usage_limit_reached", message="The usage limit has been reached")
    failed = failure(backend.attempt())
    assert failed.remedy == Remedy.SET_ASIDE
    assert free(failed)


def test_a_rate_limit_slows_down(backend):
    refuse(backend, 429, type="rate_limit_error", message="You have hit your rate limit")
    failed = failure(backend.attempt())
    assert failed.remedy == Remedy.SLOW_DOWN
    assert free(failed)


@pytest.mark.parametrize("status", [503, 529])
def test_an_overload_is_free_and_slows_down(backend, status):
    refuse(backend, status, type="overloaded_error", message="Overloaded")
    failed = failure(backend.attempt())
    assert (failed.remedy, failed.unbilled) == (Remedy.SLOW_DOWN, True)


def test_a_server_error_may_be_billed(backend):
    refuse(backend, 502, message="Bad gateway")
    failed = failure(backend.attempt())
    assert (failed.remedy, failed.unbilled) == (Remedy.RETRY, False)
    assert not (failed.partial and failed.partial.usage)


def test_any_other_400_quotes_the_provider(backend):
    refuse(backend, 400, type="invalid_request_error", message="This model needs data retention")
    failed = failure(backend.attempt())
    assert (failed.remedy, failed.unbilled, failed.status) == (Remedy.GIVE_UP, True, 400)
    assert "This model needs data retention" in str(failed)


@pytest.mark.parametrize("usage", [Usage(), Usage(output=900), Usage(miss=20), Usage(miss=20, output=9)])
def test_counts_that_cannot_fit_the_reply_are_not_believed(backend, usage):
    backend.server.script, backend.server.usage = lambda asked: ScriptedReply("So it holds. " * 200), usage
    reply = call(backend.attempt())
    assert (reply.finish, reply.usage) == (Finish.STOP, None)
    assert reply.raw_usage


def test_the_smallest_request_can_be_sent(backend):
    effort = backend.attempt().model.efforts[0]
    assert call(backend.attempt(effort=effort, max_tokens=16)).usage == backend.server.turns[0].usage


def test_a_prompt_that_is_too_long_is_an_ending_not_a_failure(backend):
    refuse(
        backend,
        400,
        type="invalid_request_error",
        code="context_length_exceeded",
        message="prompt is too long",
    )
    reply = call(backend.attempt())
    assert (reply.finish, reply.text) == (Finish.CONTEXT_OVERFLOW, "")


def test_a_stop_ends_the_wait_for_a_reply_and_leaves_the_cost_unknown(backend, monkeypatch):
    monkeypatch.setattr("worker.providers.openai_responses.GRACE_SECONDS", 0.01)
    backend.server.respond = hang
    failed = stopped(backend.attempt(), lambda: backend.server.requests)
    assert (failed.remedy, failed.unbilled) == (Remedy.RETRY, False)
    assert "cancelled" in str(failed)
    assert not (failed.partial and failed.partial.usage)


def test_a_call_stopped_beforehand_sends_nothing(backend):
    attempt = backend.attempt()
    attempt.stop.fire("cancelled")
    assert failure(attempt).unbilled
    assert backend.server.requests == []


def test_a_worker_without_the_key_sends_nothing(backend):
    failed = failure(backend.attempt(entry={"key_env": "ABSENT"}))
    assert (failed.remedy, failed.unbilled) == (Remedy.SET_ASIDE, True)
    assert backend.server.requests == []
