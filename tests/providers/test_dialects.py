"""What is sent to each vendor, and what only that vendor sends back."""

from decimal import Decimal

import pytest

from models.exchange import Finish, Usage
from producer.simulator.script import ScriptedReply
from tests.support.backends import HTTP, attempt, failure
from tests.support.wire import ANSWER
from worker.providers import anthropic, call
from worker.providers.base import Remedy

THINKING = {"thinking", "reasoning_effort", "reasoning", "output_config", "chat_template_kwargs", "think"}
OFF_SWITCH = {"chat_template_kwargs": {"enable_thinking": False, "thinking": False}}
ON_SWITCH = {"chat_template_kwargs": {"enable_thinking": True, "thinking": True}}
ADAPTIVE = {"type": "adaptive", "display": "summarized"}


@pytest.fixture
def sent(wire):
    def body(api, **request):
        server = wire(api)
        call(attempt(api, server.url, **request))
        return server.requests[0].body

    return body


def test_openrouter_may_use_no_host_that_is_dearer_than_the_reservation(wire):
    server = wire("openrouter")
    entry = {"price": {"miss": "0.30", "output": "2.4"}, "extra_body": {"provider": {"sort": "latency"}}}
    call(attempt("openrouter", server.url, entry=entry))
    ceiling = {"prompt": "0.3", "completion": "2.4"}
    assert server.requests[0].body["provider"] == {"max_price": ceiling, "sort": "latency"}
    refusal = {"error": {"message": "No endpoints found that satisfy the max price for this request."}}
    server.next = [lambda handler: handler.whole(404, refusal)]
    error = failure(attempt("openrouter", server.url))
    assert (error.remedy, "--price" in str(error)) == (Remedy.PAUSE, True)


def thinking(body):
    return {name: value for name, value in body.items() if name in THINKING}


@pytest.mark.parametrize(
    ("api", "off", "high"),
    [
        (
            "deepseek",
            {"thinking": {"type": "disabled"}},
            {"thinking": {"type": "enabled"}, "reasoning_effort": "high"},
        ),
        ("openai-chat", {"reasoning_effort": "none"}, {"reasoning_effort": "high"}),
        (
            "openai-responses",
            {"reasoning": {"effort": "none"}},
            {"reasoning": {"effort": "high", "summary": "auto"}},
        ),
        ("openrouter", {"reasoning": {"effort": "none"}}, {"reasoning": {"effort": "high"}}),
        (
            "anthropic",
            {"thinking": {"type": "disabled"}},
            {"thinking": ADAPTIVE, "output_config": {"effort": "high"}},
        ),
        ("vllm", OFF_SWITCH, ON_SWITCH),
        ("llama.cpp", OFF_SWITCH, ON_SWITCH),
        ("ollama", {"think": False}, {"think": True}),
    ],
)
def test_thinking_is_always_set(sent, api, off, high):
    assert thinking(sent(api, effort="off")) == off
    assert thinking(sent(api, effort="high")) == high


@pytest.mark.parametrize("api", ["vllm", "llama.cpp"])
def test_a_template_gets_an_effort_by_name_only_if_the_model_has_levels(sent, api):
    entry = {"efforts": ["off", "low", "xhigh"]}
    assert sent(api, entry=entry, effort="low")["chat_template_kwargs"]["reasoning_effort"] == "low"
    assert thinking(sent(api, entry=entry, effort="off")) == OFF_SWITCH


@pytest.mark.parametrize("api", HTTP)
def test_the_default_effort_sends_no_setting(sent, api):
    assert thinking(sent(api, effort="default")) == {}


@pytest.mark.parametrize("api", ["deepseek", "openai-chat", "openai-responses"])
def test_temperature_goes_only_where_it_applies(sent, api):
    assert sent(api, effort="off", temperature=0)["temperature"] == 0
    assert "temperature" not in sent(api, effort="high", temperature=0.7)


@pytest.mark.parametrize(
    ("api", "plain", "thinking"),
    [
        ("anthropic", 0, 0),
        ("deepseek", 2, 0),
        ("openai-responses", 2, 0),
        ("openai-chat", 3, 0),
        *((api, 3, 3) for api in ("openrouter", "vllm", "llama.cpp", "ollama")),
    ],
)
def test_each_api_is_sent_the_sampling_settings_that_it_takes(sent, api, plain, thinking):
    asked = {"temperature": 0.6, "top_p": 0.9, "top_k": 20}
    for effort, count in (("off", plain), ("high", thinking)):
        body = sent(api, effort=effort, **asked)
        assert [item for item in body.get("options", body).items() if item[0] in asked] == [*asked.items()][
            :count
        ]


def test_an_address_gets_the_new_name_of_the_cap_once_it_asks_for_it(wire):
    server = wire("openai-chat")
    error = {"message": "'max_tokens' is not supported with this model. Use 'max_completion_tokens' instead."}
    server.next.append(lambda handler: handler.whole(400, {"error": error}))
    for _ in range(2):
        call(attempt("openai-chat", server.url))
    caps = [(seen.body.get("max_tokens"), seen.body.get("max_completion_tokens")) for seen in server.requests]
    assert caps == [(2000, None), (None, 2000), (None, 2000)]


def test_anthropic_takes_no_temperature(sent):
    assert "temperature" not in sent("anthropic", effort="off", temperature=0.7)


@pytest.mark.parametrize(
    ("category", "said", "free"),
    [
        *((category, "", True) for category in (None, "cyber", "cryptanalysis", "general_harms")),
        *((category, "", False) for category in ("bio", "frontier_llm", "brand_new")),
        ("cryptanalysis", "To factor", False),
    ],
)
def test_anthropic_bills_a_refusal_by_its_category_and_by_what_was_written(wire, category, said, free):
    def refuse(handler):
        *events, end, stop = server.events(handler.seen)
        end["delta"] = {"stop_reason": "refusal", "stop_details": {"type": "refusal", "category": category}}
        handler.stream([*events, end, stop])

    server = wire("anthropic", lambda asked: ScriptedReply(said))
    server.respond = refuse
    reply = call(attempt("anthropic", server.url))
    assert (reply.finish, reply.usage) == (Finish.REFUSAL, Usage() if free else server.turns[0].usage)
    assert reply.finish_raw == (f"refusal: {category}" if category else "refusal")


def test_anthropics_hour_long_writes_are_counted_apart():
    raw = {
        "input_tokens": 1,
        "output_tokens": 2,
        "cache_read_input_tokens": None,
        "cache_creation_input_tokens": 9,
    }
    raw["cache_creation"] = {"ephemeral_5m_input_tokens": 5, "ephemeral_1h_input_tokens": 4}
    assert anthropic.usage(raw) == Usage(miss=1, output=2, cache_write=9, cache_write_1h=4)


@pytest.mark.parametrize(
    ("fields", "usd"),
    [
        ({"cost": 0.00123, "cost_details": {"upstream_inference_cost": 5}}, Decimal("0.00123")),
        ({"cost": 0.1, "is_byok": True, "cost_details": {"upstream_inference_cost": 0.2}}, Decimal("0.3")),
        ({"cost": 0.1, "is_byok": True}, None),
        ({"cost": -1}, None),
        ({}, None),
    ],
)
def test_openrouter_reports_its_own_cost(wire, fields, usd):
    server = wire("openrouter")
    last = {
        "choices": [{"finish_reason": "stop"}],
        "usage": {"prompt_tokens": 1, "completion_tokens": 1} | fields,
    }
    server.respond = lambda handler: handler.stream([last])
    assert call(attempt("openrouter", server.url)).reported_usd == usd


def test_ollama_is_told_the_context_and_not_to_trim_the_prompt(sent):
    body = sent("ollama", entry={"context": 9000, "efforts": ["low", "high"]}, effort="low")
    assert body["options"] == {"num_ctx": 9000, "num_predict": 2000}
    assert (body["truncate"], body["shift"], body["think"]) == (False, False, "low")


@pytest.mark.parametrize(
    ("rendered", "added"),
    [
        ("<|im_start|>assistant\n", "<think>\n{x}.\n</think>\n\n"),
        ("<｜Assistant｜><think>\n", "{x}.\n</think>\n\n"),
        ("<|assistant|><think>", "{x}.</think>"),
        ("<|turn>model\n", "<|channel>thought\n{x}.\n<channel|>"),
        ("[/INST]", "[THINK]{x}.[/THINK]"),
        (
            "<|start|>assistant",
            "<|channel|>analysis<|message|>{x}.<|end|><|start|>assistant<|channel|>final<|message|>",
        ),
    ],
    ids=["Qwen3", "R1-Distill", "GLM", "Gemma 4", "Mistral", "gpt-oss"],
)
def test_vllm_continues_the_rendered_prompt_in_the_models_own_format(wire, rendered, added):
    server = wire("vllm")
    server.next = [
        lambda handler: handler.whole(200, {"tokens": [7, 8]}),
        lambda handler: handler.whole(200, {"prompt": rendered}),
        lambda handler: handler.whole(200, {"tokens": [7] * 900}),
        lambda handler: handler.stream([{"choices": [{"text": ANSWER.text, "finish_reason": "stop"}]}]),
    ]
    trying = attempt("vllm", f"{server.url}/v1", entry={"context": 2400}, forced_thinking="{x}.")
    assert call(trying).text == ANSWER.text
    assert [seen.path for seen in server.requests] == [
        "/tokenize",
        "/detokenize",
        "/tokenize",
        "/v1/completions",
    ]
    turns, tokens, _, completion = (seen.body for seen in server.requests)
    assert completion["max_tokens"] == 2400 - 900
    assert (thinking(turns), tokens["tokens"]) == (ON_SWITCH, [7, 8])
    assert (completion["prompt"], completion["add_special_tokens"]) == (rendered + added, False)


@pytest.mark.parametrize("opening", ["", "<think>\n"])
def test_llama_cpp_gets_exactly_one_block_of_forced_thinking(wire, opening):
    server = wire("llama.cpp")
    server.next = [
        lambda handler: handler.whole(200, {"prompt": f"<assistant>{opening}"}),
        lambda handler: handler.stream([{"choices": [{"text": ANSWER.text, "finish_reason": "stop"}]}]),
    ]
    assert call(attempt("llama.cpp", f"{server.url}/v1", forced_thinking="So far.")).text == ANSWER.text
    assert [seen.path for seen in server.requests] == ["/apply-template", "/v1/completions"]
    assert server.requests[1].body["prompt"] == "<assistant><think>\nSo far.\n</think>\n\n"


def test_forced_thinking_is_never_silently_dropped(wire):
    server = wire("deepseek")
    assert failure(attempt("deepseek", server.url, forced_thinking="So far.")).remedy == Remedy.GIVE_UP
    assert server.requests == []
