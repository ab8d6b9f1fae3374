"""The vendors' SDKs accept our requests, and read our test server's batches as we do.

Opt-in, since they are slow to import: install `openai` and `anthropic`, and set PROOFMILL_TEST_SDKS=1.
"""

import json
import threading
from collections.abc import Iterator
from dataclasses import replace

import pytest
from pydantic import TypeAdapter, ValidationError

from models.delivery import Delivery
from models.exchange import Message
from tests.support.backends import KEY, attempt
from tests.support.batches import Batches
from tests.support.needs import opt_in
from tests.support.pictures import PAGES, in_base64
from worker import providers
from worker.providers import openai_chat
from worker.providers.base import CallFailed

SHARED = "The references. " * 2000
FATES = {"a": "ok", "b": "expired", "c": "invalid", "d": "ok"}


@pytest.fixture
def vendor():
    opt_in("PROOFMILL_TEST_SDKS")
    servers = []

    def start(api):
        servers.append(server := Batches(api))
        server.fate = lambda prompt, tries: FATES[prompt[-1]]
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        return server

    yield start
    for server in servers:
        server.shutdown()
        server.server_close()


def accepted(kind, body):
    """The SDK's own type for a request has every field and value of it. Its lists are checked lazily."""

    def whole(value):
        if isinstance(value, dict):
            return {name: whole(each) for name, each in value.items()}
        return list(map(whole, value)) if isinstance(value, list | Iterator) else value

    adapter = TypeAdapter(kind)
    assert whole(adapter.validate_python(body)) == body  # An unknown field would have been dropped.
    with pytest.raises((AssertionError, ValidationError)):
        assert whole(adapter.validate_python(body | {"unheard_of": 1})) == body | {"unheard_of": 1}


def asking(server, name, task, delivery):
    messages = [
        Message(role="system", content="Be exact."),
        Message(role="user", content=SHARED + task, shared=len(SHARED)),
    ]
    return replace(
        attempt(server.api, server.url, entry={"name": name}, messages=messages), delivery=delivery
    )


def our_reading(server, name):
    """Sends a batch, and returns its id and what we make of each result: a reply, or None."""
    attempts = {f"pm-{task}": asking(server, name, task, Delivery.BATCH) for task in FATES}
    api = providers.backend(attempts["pm-a"]).BATCHES(attempts["pm-a"])
    handle, read = api.send(api.prepare("pm", iter(attempts.items()))), {}
    for key, result in api.results(api.status(handle)):
        try:
            reply = api.reply_in(result, attempts[key])
            read[key] = reply.text, reply.usage.input, reply.usage.output
        except CallFailed:
            read[key] = None
    assert api.find("pm", len(FATES), server.batches[handle].created, ()).handle == handle
    assert sum(map(bool, read.values())) == 2
    return api, handle, read


def test_anthropic(vendor):
    server = vendor("anthropic")
    import anthropic
    from anthropic.types import messages

    api, handle, ours = our_reading(server, "claude-opus-5-5")
    accepted(messages.BatchCreateParams, server.requests[0].body)
    batches, theirs = anthropic.Anthropic(base_url=server.url, api_key=KEY).messages.batches, {}
    assert (
        messages.MessageBatch.model_validate(batches.retrieve(handle).to_dict()).request_counts.succeeded == 2
    )
    for line in batches.results(handle):
        result = messages.MessageBatchIndividualResponse.model_validate(line.to_dict()).result
        theirs[line.custom_id] = None
        if result.type == "succeeded":
            usage = result.message.usage
            read = usage.input_tokens + usage.cache_read_input_tokens + usage.cache_creation_input_tokens
            theirs[line.custom_id] = result.message.content[-1].text, read, usage.output_tokens
    assert ours == theirs and [batch.id for batch in batches.list()] == [handle]
    api.cancel(handle), batches.cancel(handle)
    assert server.requests[-2].path == server.requests[-1].path


@pytest.mark.parametrize("api_name", ["openai-responses", "openai-chat"])
def test_openai(vendor, api_name, monkeypatch):
    server = vendor(api_name)
    import openai
    from openai.types import Batch, BatchCreateParams, chat, responses

    monkeypatch.setattr(openai_chat, "OPENAI", server.url)
    api, handle, ours = our_reading(server, "gpt-6.2-sol")
    accepted(BatchCreateParams, server.requests[1].body)
    kind = responses.response_create_params.ResponseCreateParamsNonStreaming
    if api_name == "openai-chat":
        kind = chat.completion_create_params.CompletionCreateParamsNonStreaming
    for line in server.files["file-0"]:
        accepted(kind, line["body"])
    client = openai.OpenAI(base_url=server.url, api_key=KEY)
    batch, theirs = Batch.model_validate(client.batches.retrieve(handle).to_dict()), {}
    for line in client.files.content(batch.error_file_id).iter_lines():
        theirs[json.loads(line)["custom_id"]] = None
    for line in map(json.loads, client.files.content(batch.output_file_id).iter_lines()):
        if api_name == "openai-chat":
            reply = chat.ChatCompletion.model_validate(line["response"]["body"])
            read = reply.choices[0].message.content, reply.usage.prompt_tokens, reply.usage.completion_tokens
        else:
            reply = responses.Response.model_validate(line["response"]["body"])
            read = reply.output_text, reply.usage.input_tokens, reply.usage.output_tokens
        theirs[line["custom_id"]] = read
    assert ours == theirs and [each.id for each in client.batches.list()] == [handle]
    api.cancel(handle), client.batches.cancel(handle)
    assert server.requests[-2].path == server.requests[-1].path
    client.files.create(
        file=("theirs.jsonl", b'{"a": 1}\n'), purpose="batch"
    )  # The form that ours must match.
    assert server.files["file-1"] == [{"a": 1}]


@pytest.mark.parametrize(
    "delivery", [Delivery.STANDARD, Delivery.FLEX, Delivery.WINDOW_2H, Delivery.WINDOW_8H]
)
def test_openai_background_responses(vendor, delivery):
    server = vendor("openai-responses")
    from openai.types.responses.response_create_params import ResponseCreateParamsNonStreaming

    providers.start(asking(server, "gpt-6.1-terra", "a", delivery))
    accepted(ResponseCreateParamsNonStreaming, server.requests[0].body)


@pytest.mark.parametrize("api_name", ["anthropic", "openai-responses", "openai-chat"])
def test_images_and_their_cache_marks(vendor, api_name, monkeypatch):
    server = vendor(api_name)
    from anthropic.types import message_create_params
    from openai.types import chat, responses

    monkeypatch.setattr(openai_chat, "OPENAI", server.url)
    name, kind = {
        "anthropic": ("claude-opus-5-5", message_create_params.MessageCreateParamsStreaming),
        "openai-responses": (
            "gpt-6.2-sol",
            responses.response_create_params.ResponseCreateParamsNonStreaming,
        ),
        "openai-chat": ("gpt-6.2-sol", chat.completion_create_params.CompletionCreateParamsStreaming),
    }[api_name]
    messages = [Message(role="user", content=f"{SHARED}a", shared=len(SHARED), pictures=PAGES)]
    asked = attempt(
        api_name, server.url, entry={"name": name, "vision": True}, messages=messages, continues=True
    )
    providers.start(replace(asked, picture=in_base64))
    accepted(kind, server.requests[0].body)
