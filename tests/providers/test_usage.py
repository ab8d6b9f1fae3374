"""Usage is believed only if it fits the reply, and a call of unknown usage keeps a true bound."""

from decimal import Decimal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from models.exchange import Finish, Usage
from producer.simulator.script import ScriptedReply
from tests.support.backends import STREAMED, attempt, failure
from tests.support.wire import hang
from tests.support.wire_formats import chunk
from worker.providers import call
from worker.providers.base import Remedy
from worker.providers.plausibility import fewest_tokens

COUNTS = {"prompt_tokens": 20, "completion_tokens": 10}
ZEROS = {"prompt_tokens": 0, "completion_tokens": 0, "total_tokens": 0}


def reasoning(count):
    return {"completion_tokens_details": {"reasoning_tokens": count}}


@pytest.mark.parametrize("api", ["openai-chat", "deepseek"])
@pytest.mark.parametrize(
    ("raw", "output", "thought"),
    [
        (COUNTS | {"total_tokens": 930}, 910, 900),
        (COUNTS | {"total_tokens": 930} | reasoning(900), 910, 900),
        (COUNTS | reasoning(900), 910, 900),
        (COUNTS | {"total_tokens": 30} | reasoning(11), 10, 10),
        (COUNTS | {"total_tokens": 0}, 10, 0),
        ({"prompt_tokens": 20, "total_tokens": 920}, 900, 900),
    ],
    ids=["Gemini", "Grok", "no total", "OpenRouter's estimate", "a total of zero", "only a total"],
)
def test_thinking_is_booked_wherever_it_is_counted(streaming, api, raw, output, thought):
    reply = call(streaming(chunk("42", "stop", usage=raw), api=api))
    assert reply.usage == Usage(miss=20, output=output, reasoning=thought)


def test_the_larger_of_deepseeks_two_input_counts_stands(streaming):
    raw = COUNTS | {"prompt_cache_hit_tokens": 0, "prompt_cache_miss_tokens": 0}
    assert call(streaming(chunk("42", "stop", usage=raw), api="deepseek")).usage.miss == 20


def test_groqs_usage_is_found(streaming):
    events = chunk("4", x_groq={"id": "req_1"}), chunk("2", "stop", x_groq={"usage": COUNTS})
    assert call(streaming(*events)).usage == Usage(miss=20, output=10)


@pytest.mark.parametrize(("text", "finish"), [("42", "stop"), ("", "stop"), ("", "length")])
def test_zeros_never_make_a_reply_free(streaming, text, finish):
    reply = call(streaming(chunk(text, finish, usage=ZEROS | {"cost": 0}), api="openrouter"))
    assert (reply.usage, reply.reported_usd, reply.raw_usage["total_tokens"]) == (None, None, 0)


def test_a_count_from_before_the_last_text_is_not_the_total(streaming):
    assert call(streaming(chunk("4", usage=COUNTS), chunk("2", "stop"))).usage is None


def test_an_input_count_far_too_small_for_the_prompt_is_not_believed(streaming):
    messages = [{"role": "user", "content": "Prove it. " * 5000}]
    assert call(streaming(chunk("42", "stop", usage=COUNTS), messages=messages)).usage is None


@pytest.mark.parametrize(
    ("api", "cost", "entry", "usd"),
    [
        ("openai-chat", {"cost_in_usd_ticks": 1_155_118_500}, {}, Decimal("0.11551185")),
        ("openai-chat", {"cost_in_usd_ticks": 0}, {}, None),
        ("openrouter", {"cost": 0}, {}, None),
        ("openrouter", {"cost": 1e-9}, {}, None),
        ("openrouter", {"cost": 0.000004}, {}, Decimal("0.000004")),
        ("openrouter", {"cost": 0}, {"name": "maker/model:free"}, 0),
        ("openrouter", {"cost": 0}, {"price": None, "free": True}, 0),
    ],
)
def test_a_reported_cost_stands_unless_it_is_next_to_nothing(streaming, api, cost, entry, usd):
    reply = call(streaming(chunk("42", "stop", usage=COUNTS | cost), api=api, entry=entry))
    assert (reply.reported_usd, reply.usage) == (usd, Usage(miss=20, output=10))


@pytest.mark.parametrize(
    "said", [ScriptedReply("so " * 9000), ScriptedReply("", "证毕，" * 9000)], ids=["answer", "thinking"]
)
@pytest.mark.parametrize("api", STREAMED)
def test_a_stream_that_passes_its_cap_is_cut_and_keeps_a_true_bound(wire, api, said):
    server = wire(api, lambda asked: said)
    unfinished = {"ollama": 1, "deepseek": 2}.get(api, 3)
    server.respond = lambda handler: handler.stream(server.events(handler.seen)[:-unfinished], hang)
    trying = attempt(api, server.url)
    failed = failure(trying)
    assert (failed.remedy, failed.unbilled, failed.partial.usage) == (Remedy.PAUSE, False, None)
    assert "ignores max_tokens" in str(failed)
    bound, billed = failed.partial.usage_at_most, server.turns[0].usage
    assert bound.input >= billed.input
    assert bound.output >= max(billed.output, trying.model.context)


@pytest.mark.parametrize(
    ("text", "finish", "raw", "at_least"),
    [
        ("so " * 9000, "stop", None, 27_000),
        ("so " * 9000, "length", ZEROS, 27_000),
        ("42", "stop", {"prompt_tokens": 0, "completion_tokens": 50_000}, 50_000),
        ("42", "stop", ZEROS, None),
        ("hence " * 2000, "length", None, None),
    ],
    ids=range(5),
)
def test_a_whole_reply_of_unknown_usage_is_bounded_if_it_passed_its_cap(wire, text, finish, raw, at_least):
    server = wire("openai-chat")
    server.respond = lambda handler: handler.whole(200, chunk(text, finish, usage=raw))
    reply = call(attempt("openai-chat", server.url))
    assert (reply.text, reply.usage) == (text, None)
    assert reply.usage_at_most.output >= at_least if at_least else reply.usage_at_most is None


@pytest.mark.parametrize("token", [" characterization", "-" * 96, " " * 128, "\n\n", " x", "因此我们得到"])
def test_an_honest_reply_of_long_tokens_is_neither_cut_nor_doubted(streaming, token):
    usage = {"prompt_tokens": 20, "completion_tokens": 2000}
    reply = call(streaming(*[chunk(token * 20)] * 100, chunk("", "length", usage=usage), "[DONE]"))
    assert (reply.finish, reply.usage.output) == (Finish.LENGTH, 2000)


@settings(derandomize=True, max_examples=30)
@given(st.lists(st.from_regex(r" ?[a-z]{1,16}| ?[0-9]{1,3}|[ -/]{1,99}|\s+", fullmatch=True), max_size=30))
def test_the_bound_is_never_above_the_tokens(tokens):
    text = "".join(tokens * 100)
    assert max(fewest_tokens(text, ""), fewest_tokens("", text)) <= len(tokens) * 100
