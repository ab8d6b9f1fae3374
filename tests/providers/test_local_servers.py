"""What a local server is asked about its model, when it is free, and what its replies leave out."""

import socket
from copy import deepcopy
from dataclasses import replace

import pytest

from models.config import catalog
from models.config.file import Config
from models.config.settings import Settings
from models.errors import UserError
from models.exchange import Finish, Usage
from models.spec import LOCAL_APIS
from producer.context import Context
from producer.kinds.roles.casting import build_cast
from tests.support.backends import HTTP, attempt, failure
from tests.support.local_servers import CONTEXT, FILE, SLOTS, local_server, streamed, switched
from tests.support.wire import hang
from tests.support.wire_formats import chunk
from worker.proof.roles.cast import Role
from worker.proof.roles.choices import Choices
from worker.providers import call, discovery
from worker.providers.base import Remedy


def refuse(server):
    """The server refuses connections from now on."""
    server.shutdown()
    server.socket.shutdown(socket.SHUT_RDWR)


def found(server, alias=None, config=None, settings=None, **flags):
    context = Context(settings or Settings(), Config.model_validate(config or {}))
    return context.model(alias, replace(server.endpoint, **flags))


@pytest.mark.parametrize("api", LOCAL_APIS)
@pytest.mark.parametrize("alias", [None, "Smol-Q4_0"])
def test_the_api_alone_finds_a_free_model(wire, api, alias):
    model = found(server := local_server(wire, api), alias)
    assert (model.alias, model.context, model.max_output) == ("Smol-Q4_0", CONTEXT, CONTEXT * 2 // 3)
    assert (model.efforts, model.default_effort) == (("default", "off", "high"), "high")
    assert model.tariff.free and not server.turns
    assert (model.name, model.concurrency, model.server_sampling) == {
        "llama.cpp": (FILE, SLOTS, {"temperature": 0.8, "top_k": 40, "top_p": 0.95}),
        "vllm": ("Smol-Q4_0", None, {}),
        "ollama": ("Smol-Q4_0:latest", None, {"top_k": 40}),
    }[api]


def levels(*known):
    return lambda settings: {None: "xhigh", **{name: name for name in known}}[
        settings.get("reasoning_effort")
    ]


@pytest.mark.parametrize("api", ["llama.cpp", "vllm"])
@pytest.mark.parametrize(
    ("template", "efforts"),
    [
        (lambda _: "<assistant>", "off"),
        (lambda _: "<assistant><think>\n\n</think>\n", "off"),
        (lambda _: "<assistant><think>\n", "high"),
        (lambda settings: f"Reasoning: {settings.get('reasoning_effort')}", "low medium high"),
        (
            lambda settings: levels("low", "medium", "xhigh")(settings) + switched(settings),
            "off low medium xhigh",
        ),
        (
            lambda settings: str(settings.get("reasoning_effort") == "max") + switched(settings),
            "off high max",
        ),
    ],
)
def test_efforts_are_those_that_change_the_prompt(wire, api, template, efforts):
    assert found(local_server(wire, api, template)).efforts == ("default", *efforts.split())


@pytest.mark.parametrize(
    ("api", "answers"),
    [
        *(
            (api, {"/v1/models": {"data": [{"id": "m", "owned_by": "openai"}]}})
            for api in ("llama.cpp", "vllm")
        ),
        ("vllm", {"/tokenize": None}),
        ("ollama", {"/api/tags": {"models": [{"name": "m:latest", "remote_host": "https://example.com"}]}}),
        ("ollama", {"/api/tags": {"models": [{"name": "m:120b-cloud"}]}}),
        ("ollama", {"/api/show": {"capabilities": ["completion"], "model_info": {"a": 1}}}),
    ],
)
def test_a_proxy_or_a_cloud_model_needs_a_price(wire, api, answers):
    server = local_server(wire, api)
    server.answers |= answers
    with pytest.raises(UserError, match=r"not taken to be free.*--price"):
        found(server)
    assert not found(server, price="1,2,3").tariff.free and found(server, free=True).tariff.free


@pytest.mark.parametrize("api", LOCAL_APIS)
def test_a_name_that_the_server_lacks_is_never_free(wire, api):
    server = local_server(wire, api)
    with pytest.raises(UserError, match=r"Smol-Q4_0.*--price"):
        found(server, "other")
    assert not found(server, "deepseek-v4-pro").tariff.free
    assert found(server, "other", free=True).name == "other"


def test_only_a_server_on_this_machine_is_free(wire, monkeypatch):
    server = local_server(wire, "llama.cpp")
    with pytest.raises(UserError, match="fleet"):
        found(server, settings=Settings(broker_url="unused"))
    monkeypatch.setattr(discovery, "on_this_machine", lambda url: False)
    with pytest.raises(UserError, match="loopback"):
        found(server)


def test_what_counts_as_this_machine(monkeypatch):
    for name in ("no_proxy", "NO_PROXY", "http_proxy", "HTTP_PROXY"):
        monkeypatch.delenv(name, raising=False)
    hosts = ["localhost", "127.0.0.1", "[::1]", "192.0.2.1", "localhost.example.com", "127.0.0.1.example.com"]
    assert [discovery.on_this_machine(f"http://{host}:1") for host in hosts] == [True] * 3 + [False] * 3
    monkeypatch.setenv("http_proxy", "http://proxy.example.com")
    assert not discovery.on_this_machine("http://127.0.0.1:1")


def test_a_redirect_is_not_followed(wire):
    real, front = local_server(wire, "llama.cpp"), local_server(wire, "llama.cpp")
    front.next = [lambda handler: handler.whole(307, b"", {"Location": f"{real.url}/v1/models"})]
    with pytest.raises(UserError, match="Redirects are not followed"):
        found(front)
    assert not real.requests


def test_a_table_wins_over_the_server_but_cannot_move_a_free_model_elsewhere(wire):
    server, other = local_server(wire, "llama.cpp"), wire("llama.cpp")
    table = {"name": "dear", "base_url": other.url, "context": 1000, "efforts": ["high"]}
    model = found(server, config={"models": {"Smol-Q4_0": table}})
    assert (model.name, model.base_url, model.context, model.efforts) == (FILE, server.url, 1000, ("high",))


@pytest.mark.parametrize(
    ("models", "words"),
    [
        ({"data": [{"id": "a"}, {"id": "b"}]}, "one of: a, b"),
        ({"data": []}, "no model"),
        ({"data": 7}, "format"),
    ],
)
def test_no_single_model_is_a_clear_error(wire, models, words):
    server = local_server(wire, "llama.cpp")
    server.answers["/v1/models"] = models
    with pytest.raises(UserError, match=words):
        found(server)


def test_a_silent_or_absent_server_is_a_clear_error_unless_all_was_said(wire, monkeypatch):
    monkeypatch.setattr(discovery, "ANSWER_SECONDS", 0.05)
    server = local_server(wire, "llama.cpp")
    server.next = [hang]
    with pytest.raises(UserError, match=r"no answer in|server answers"):
        found(server)
    monkeypatch.undo()
    refuse(server)
    with pytest.raises(UserError, match=f"No llama.cpp server answers at {server.url}"):
        found(server)
    assert found(server, "mine", free=True).alias == "mine"


def test_the_usual_addresses_are_tried_in_turn(wire, monkeypatch):
    gone, server = wire("llama.cpp"), local_server(wire, "llama.cpp")
    shipped = deepcopy(catalog._shipped("models"))
    shipped["apis"]["llama.cpp"]["base_url"], shipped["newer_addresses"]["llama.cpp"] = server.url, [gone.url]
    monkeypatch.setattr(catalog, "_shipped", lambda name: shipped)
    refuse(gone)
    assert found(server, base_url=None).base_url == server.url
    shipped["newer_addresses"]["llama.cpp"] = [(newer := local_server(wire, "llama.cpp")).url]
    assert found(server, base_url=None).base_url == newer.url


def test_every_role_gets_the_servers_model_also_after_a_resume(wire):
    context, server = Context(Settings(), Config()), local_server(wire, "llama.cpp")
    roles = [Role.EXPLORER, Role.AUDITOR]
    _, models = build_cast(context, Choices(), roles, server.endpoint)
    _, resumed = build_cast(context, Choices(effort="off"), roles, known=models)
    assert list(models) == list(resumed) == ["Smol-Q4_0"]


@pytest.mark.parametrize("api", ["llama.cpp", "vllm"])
@pytest.mark.parametrize(
    ("text", "tokenizer", "reasoning"),
    [
        ("<think> a b c", False, 4),
        ("<think> a b c </think> d e", True, 3),
        ("<think> a </think> d", False, 0),
    ],
)
def test_reasoning_is_counted_within_the_output(wire, api, text, tokenizer, reasoning):
    server = local_server(wire, api)
    server.answers |= {"/chat/completions": streamed(text)} | ({} if tokenizer else {"/tokenize": None})
    assert call(attempt(api, server.url)).usage == Usage(
        miss=50, output=len(text.split()), reasoning=reasoning
    )


@pytest.mark.parametrize("api", LOCAL_APIS)
@pytest.mark.parametrize(("cap", "finish"), [(90, Finish.LENGTH), (91, Finish.CONTEXT_OVERFLOW)])
def test_a_reply_that_is_cut_below_its_cap_has_filled_the_context(wire, api, cap, finish):
    server = wire(api)
    server.finish, server.usage = Finish.LENGTH, Usage(miss=10, output=90)
    reply = call(attempt(api, server.url, max_tokens=cap))
    assert (reply.finish, reply.usage.input, reply.usage.output) == (finish, 10, 90)


def test_slots_that_fill_a_shared_context_spoil_no_sample(wire):
    server = wire("llama.cpp")
    error = {"error": {"code": 500, "message": "Context size has been exceeded.", "type": "server_error"}}
    server.next = [lambda handler: handler.stream([chunk("So"), error])]
    assert (
        failure(attempt("llama.cpp", server.url, entry={"price": None, "free": True})).remedy
        == Remedy.SLOW_DOWN
    )


@pytest.mark.parametrize("api", HTTP)
def test_a_seed_goes_only_to_local_servers(wire, api):
    server = wire(api)
    call(attempt(api, server.url, seed=7))
    body = server.requests[0].body
    assert body.get("options", body).get("seed") == (7 if api in LOCAL_APIS else None)
