"""Text that calls share is marked for each vendor's cache, and written to it once."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from models.billing.pricing import Rates, Tariff
from models.exchange import Message
from tests.support.backends import attempt, stopped
from tests.support.needs import wait_for
from tests.support.wire import ANSWER, hang
from worker.providers import caching, call, openai_chat

SHARED = "The references. " * 100
HOUR = {"cache_control": {"type": "ephemeral", "ttl": "1h"}}
BREAKPOINT = {"prompt_cache_breakpoint": {"mode": "explicit"}}
CLAUDE = {"anthropic": "claude-next", "openrouter": "anthropic/claude-next"}


def asking(server, name, task="Audit.", shared=SHARED):
    messages = [Message(role="user", content=shared + task, shared=len(shared))]
    return attempt(server.api, server.url, entry={"name": name}, messages=messages)


def sent(trying, server):
    call(trying)
    return next(seen.body for seen in reversed(server.requests) if seen.body)


def parts(mark, kind="text"):
    content = [{"type": kind, "text": SHARED} | mark, {"type": kind, "text": "Audit."}]
    return [{"role": "user", "content": content}]


@pytest.mark.parametrize("api", CLAUDE)
def test_claude_keeps_the_shared_text_for_an_hour(wire, api):
    server = wire(api)
    assert sent(asking(server, CLAUDE[api]), server)["messages"] == parts(HOUR)


def test_a_stored_price_with_no_rate_for_the_hour_gets_five_minutes(wire):
    trying = asking(server := wire("anthropic"), "claude-next")
    tariff = Tariff.flat(Rates(miss=4, cache_write=5, output=20))
    trying.model = trying.model.model_copy(update={"tariff": tariff})
    assert sent(trying, server)["messages"] == parts({"cache_control": {"type": "ephemeral"}})


def test_a_write_of_unstated_length_is_booked_as_the_hour_that_was_asked_for(wire):
    usage = call(asking(wire("anthropic"), "claude-next")).usage
    assert usage.cache_write_1h == usage.cache_write > 0


def test_anthropic_gets_at_most_four_marks_and_no_blank_part(wire):
    server = wire("anthropic")
    rules = Message(role="system", content="Rules.\n", shared=6)
    body = sent(
        attempt("anthropic", server.url, messages=[*[rules] * 6, Message(role="user", content="Go.")]), server
    )
    plain = {"type": "text", "text": "Rules.\n"}
    assert body["system"] == [plain] * 2 + [plain | HOUR] * 4


@pytest.mark.parametrize(
    ("api", "name", "field"),
    [("openrouter", "qwen/qwen3", "session_id"), ("openai-responses", "gpt-6-luna", "prompt_cache_key")],
)
def test_calls_that_share_text_go_to_one_cache(wire, api, name, field):
    server = wire(api)
    prompts = ("Audit.", SHARED), ("Hunt.", SHARED), ("Audit.", "Other references.")
    first, second, other = (sent(asking(server, name, *prompt), server)[field] for prompt in prompts)
    assert first == second != other


@pytest.mark.parametrize("name", ["gpt-5.6", "gpt-6-luna", "gpt-6.2-sol"])
def test_newer_gpts_get_a_breakpoint_after_the_shared_text(wire, name):
    server = wire("openai-responses")
    body = sent(asking(server, name), server)
    assert body["input"] == parts(BREAKPOINT, "input_text")
    assert body["prompt_cache_options"] == {"mode": "explicit"}


def test_chat_gets_a_breakpoint_at_openais_own_address(wire, monkeypatch):
    server = wire("openai-chat")
    monkeypatch.setattr(openai_chat, "OPENAI", server.url)
    assert sent(asking(server, "gpt-6.1-sol"), server)["messages"] == parts(BREAKPOINT)


@pytest.mark.parametrize(
    ("api", "name"),
    [
        ("openai-responses", "gpt-5.5-pro"),
        ("openai-responses", "gpt-oss-120b"),
        ("openai-chat", "gpt-6.1-sol"),
        ("openrouter", "qwen/qwen3"),
    ],
)
def test_older_models_and_unknown_servers_get_no_marks(wire, api, name):
    server = wire(api)
    assert "cache" not in str(sent(asking(server, name), server))


def test_a_gateway_that_refuses_the_cache_fields_gets_the_call_without_them(wire):
    server = wire("openai-responses")
    server.next = [lambda handler: handler.whole(400, {"error": "Unknown field prompt_cache_options"})]
    assert "cache" not in str(sent(asking(server, "gpt-6-luna"), server))


def followers():
    return sum(map(len, list(caching._followers.values())))


@pytest.mark.parametrize("api", CLAUDE)
def test_a_wave_waits_until_its_first_reply_has_begun_and_no_longer(wire, api):
    def first_reply(handler):
        wait_for(lambda: followers() == 3)
        alone.append(len(server.requests))
        *begun, end, last = server.events(handler.seen)
        yield from begun
        wait_for(lambda: len(server.requests) == 4)
        yield from (end, last)

    server, alone = wire(api), []
    server.next = [lambda handler: handler.stream(first_reply(handler))]
    with ThreadPoolExecutor(4) as pool:
        replies = list(pool.map(call, [asking(server, CLAUDE[api], f"Task {n}.") for n in range(4)]))
    assert (alone, {reply.text for reply in replies}, caching._followers) == ([1], {ANSWER.text}, {})


def test_a_call_that_waits_for_the_cache_can_be_stopped_for_free(wire):
    server = wire("anthropic")
    server.respond = hang
    first, release = asking(server, "claude-next"), threading.Event()
    with ThreadPoolExecutor(1) as pool:
        pool.submit(stopped, first, release.is_set)
        wait_for(lambda: server.requests)
        failed = stopped(asking(server, "claude-next"), followers)
        release.set()
    assert (failed.unbilled, len(server.requests), caching._followers) == (True, 1, {})
