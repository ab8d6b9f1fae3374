"""Every backend sends a request's images after its text, or refuses the request."""

from dataclasses import replace
from math import ceil

import pytest
from pydantic import ValidationError

from models.config.catalog import Catalog
from models.config.file import Config, ModelEntry
from models.errors import UserError
from models.exchange import Message, Usage
from models.pictures import Picture, max_tokens, usual_tokens
from tests.support.backends import AGENTS, HTTP, attempt, failure
from tests.support.pictures import PAGES, PNGS, in_base64, seen_in
from worker.providers import call, openai_chat
from worker.providers.base import Remedy

FIRST = Message(role="user", content="The paper. The task.", shared=len("The paper. "), pictures=PAGES[:2])
LATER = [FIRST, Message(role="assistant", content="More?"), Message(role="user", content="Here.")]
MARKING = {
    "anthropic": "claude-opus-5-5",
    "openrouter": "anthropic/claude-opus-5-5",
    "openai-responses": "gpt-6.2-sol",
    "openai-chat": "gpt-6.2-sol",
}


def seeing(server, messages, entry=None, **request):
    made = attempt(
        server.api, server.url, entry={"vision": True} | (entry or {}), messages=messages, **request
    )
    return replace(made, picture=in_base64)


@pytest.mark.parametrize("api", HTTP)
def test_each_image_follows_its_caption_in_every_turn_and_its_tokens_are_believed(wire, api):
    server = wire(api)
    server.usage = Usage(miss=2 * max_tokens(PAGES[0]), output=50)
    last = Message(role="user", content="Here.", pictures=PAGES[2:])
    asked = seeing(server, [FIRST.model_copy(update={"shared": 0}), LATER[1], last])
    assert call(asked).usage.input == server.usage.input < asked.request.max_input_tokens()
    assert seen_in(server.requests[0].body) == [
        *(FIRST.content, "Page 1", PNGS[0], "Page 2", PNGS[1]),
        *("More?", "Here.", "Page 3", PNGS[2]),
    ]


@pytest.mark.parametrize("api", MARKING)
@pytest.mark.parametrize(
    ("messages", "continues", "marked"),
    [
        ([FIRST], False, ["The paper."]),
        ([FIRST], True, ["The paper.", PNGS[1]]),
        (LATER, False, ["The paper.", PNGS[1]]),
        (LATER, True, ["The paper.", PNGS[1], "Here."]),
        ([FIRST.model_copy(update={"shared": len(FIRST.content)})], True, [FIRST.content, PNGS[1]]),
        ([Message(role="user", content=" ", pictures=PAGES[:1])], True, [PNGS[0]]),
    ],
    ids=["alone", "first turn", "last turn", "middle turn", "all text shared", "no text"],
)
def test_the_shared_mark_stands_before_the_images_and_a_turns_mark_after_them(
    wire, monkeypatch, api, messages, continues, marked
):
    server = wire(api)
    monkeypatch.setattr(openai_chat, "OPENAI", server.url)
    call(seeing(server, messages, {"name": MARKING[api]}, continues=continues))
    body = server.requests[0].body
    lists = [each["content"] for each in body.get("messages") or body["input"]]
    parts = [part for content in lists if isinstance(content, list) for part in content]
    with_mark = [part for part in parts if part.keys() & {"cache_control", "prompt_cache_breakpoint"}]
    assert seen_in({"messages": [{"content": with_mark}]}) == marked
    assert all(seen_in(body))


@pytest.mark.parametrize("api", [*HTTP, *AGENTS])
def test_a_model_that_cannot_see_is_sent_nothing(wire, api):
    server = wire(api)
    refusal = failure(replace(attempt(api, server.url, messages=[FIRST]), picture=in_base64))
    assert (refusal.remedy, refusal.unbilled, server.requests) == (Remedy.PAUSE, True, [])


@pytest.mark.parametrize("api", ["vllm", "llama.cpp"])
def test_forced_thinking_would_lose_the_images_so_it_is_refused(wire, api):
    server = wire(api)
    assert failure(seeing(server, [FIRST], forced_thinking="So.")).unbilled and not server.requests


def test_only_a_users_message_has_pictures_and_none_leave_no_trace():
    assert Message(role="user", content="a").stored() == {"role": "user", "content": "a", "shared": 0}
    assert Message.model_validate(FIRST.stored()) == FIRST
    with pytest.raises(ValidationError, match="only in the user's"):
        Message(role="system", content="a", pictures=PAGES)


@pytest.mark.parametrize("size", [(1, 1), (256, 256), (900, 1400), (1414, 2000), (2000, 2000), (2000, 256)])
def test_the_bound_covers_the_published_counts(size):
    picture = Picture(id="a", caption="Page 1", width=size[0], height=size[1])

    def patches(side):
        return ceil(size[0] / side) * ceil(size[1] / side)

    claude, gpt, gemini, pixtral = patches(28), 2.46 * patches(32), 2240, patches(16) + ceil(size[1] / 16)
    assert max_tokens(picture) > max(claude, gpt, gemini, pixtral, usual_tokens(picture))


def test_the_catalogue_says_who_can_see_and_a_program_cannot():
    catalog = Catalog(Config())
    blind = {alias for alias in catalog.aliases() if not catalog.resolve(alias).vision}
    assert blind == {"deepseek-v4-pro", "codex", "claude-code", "simulator"}
    assert not catalog.resolve("gpt-6.2-sol", ModelEntry(vision=False)).vision
    assert not catalog.resolve("claude-opus-5-5", ModelEntry(api="claude-code")).vision
    for alias in AGENTS:
        with pytest.raises(UserError, match="given only text"):
            catalog.resolve(alias, ModelEntry(vision=True))
