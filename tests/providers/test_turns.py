"""A conversation is sent as real turns, and all but its newest turn is read from the vendor's cache."""

import re
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from benchmarks.harness.cache_models import cache_model
from models.exchange import Message
from tests.support.backends import AGENTS, HTTP, attempt, stand_in, stopped
from tests.support.needs import wait_for
from tests.support.wire import ANSWER, hang
from worker.providers import anthropic, caching, call, openai_chat, openai_responses
from worker.providers.one_text import as_one_text

PROBLEM, TASK = "The problem. " * 100, "Audit it. " * 500  # As long as an auditor's.
NAMES = {
    "deepseek": "deepseek-flash",
    "anthropic": "claude-next",
    "openrouter": "anthropic/claude-next",
    "openai-chat": "gpt-6.2-sol",
    "openai-responses": "gpt-6.2-sol",
}
MARKING = [api for api in NAMES if api != "deepseek"]


@pytest.fixture
def vendor(monkeypatch):
    """`vendor(api)` starts a server with a model of that vendor's cache."""
    servers = []

    def start(api):
        servers.append(server := cache_model(api, lambda asked: ANSWER))
        monkeypatch.setattr(openai_chat, "OPENAI", server.url)
        monkeypatch.setattr(openai_responses, "POLL_SECONDS", 0)
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        return server

    yield start
    for server in servers:
        server.shutdown()
        server.server_close()


def messages(turns, shared=PROBLEM):
    found = [Message(role="user", content=shared + TASK, shared=len(shared))]
    for turn in range(1, turns):
        found.append(Message(role="assistant", content=f"<experiment>print({turn})</experiment>"))
        found.append(Message(role="user", content=f"It printed {turn}. " * 20))
    return found


def turn(server, said, **request):
    return attempt(server.api, server.url, entry={"name": NAMES[server.api]}, messages=said, **request)


def talk(server, continues, shared=PROBLEM):
    """The input tokens of each turn, as they are booked."""
    calls = [turn(server, messages(n, shared), continues=more) for n, more in enumerate(continues, 1)]
    return [call(each).usage for each in calls]


def text_of(content):
    return content if isinstance(content, str) else "".join(part["text"] for part in content)


@pytest.mark.parametrize("api", HTTP)
def test_each_turn_arrives_as_a_message_with_its_role(wire, api):
    server, said = wire(api), messages(3)
    call(attempt(api, server.url, entry={"name": NAMES.get(api)}, messages=said, continues=True))
    body = server.requests[0].body
    sent = [(each["role"], text_of(each["content"])) for each in body.get("messages") or body["input"]]
    assert sent == [(each.role, each.content) for each in said]


@pytest.mark.parametrize("api", NAMES)
@pytest.mark.parametrize("shared", ["", "The references. " * 3000], ids=["alone", "with references"])
def test_nine_tenths_of_twenty_turns_are_read_from_the_cache(vendor, api, shared):
    usages = talk(vendor(api), [True] * 19 + [False], shared)
    assert sum(usage.hit for usage in usages) >= 0.9 * sum(usage.input for usage in usages)


@pytest.mark.parametrize("api", MARKING)
def test_a_turn_is_written_only_if_another_is_expected(vendor, api):
    first, second, last, unexpected = talk(vendor(api), [True, True, False, False])
    assert (first.miss, second.miss, second.hit) == (0, 0, first.input)
    assert (last.hit, last.cache_write) == (second.input, 0)
    assert unexpected.hit == second.input and unexpected.miss > 0


@pytest.mark.parametrize("api", MARKING)
def test_a_conversation_that_starts_again_reads_the_shared_text(vendor, api):
    server, shared = vendor(api), PROBLEM * 4
    talk(server, [True] * 12, shared)  # Long enough for the first turn's own entry to expire.
    again = [*messages(1, shared), Message(role="assistant", content="So far..."), *messages(2)[-1:]]
    assert call(turn(server, again, continues=True)).usage.hit == len(shared) // 4


def test_claude_is_not_paid_for_an_hour_that_no_turn_will_use(vendor):
    server = vendor("anthropic")
    talk(server, [False, False], PROBLEM * 2)
    _, follow_up = server.inputs[-1]
    assert follow_up.hit > 0 and follow_up.cache_write > follow_up.cache_write_1h == 0


@pytest.mark.parametrize(
    ("api", "field"), [("openrouter", "session_id"), ("openai-responses", "prompt_cache_key")]
)
@pytest.mark.parametrize("shared", ["", PROBLEM], ids=["alone", "shared"])
def test_a_conversation_stays_on_one_cache(vendor, api, field, shared):
    talk(server := vendor(api), [True, True, False], shared)
    (key,) = {seen.body.get(field) for seen in server.requests if seen.body}
    assert key


@pytest.mark.parametrize("backend", [anthropic, openai_chat, openai_responses])
def test_a_batch_holds_the_same_turns_and_marks(vendor, backend):
    server = vendor(backend.__name__.rpartition(".")[2].replace("_", "-"))
    call(trying := turn(server, messages(6), continues=True))
    batched, field = (
        backend.BATCHES(trying).body(trying),
        "input" if backend is openai_responses else "messages",
    )
    assert batched[field] == server.requests[0].body[field]
    assert len(re.findall("cache_control|prompt_cache_breakpoint", str(batched))) == caching.MAX_MARKS


def test_a_long_conversation_that_may_outlast_half_an_hour_is_kept_for_twelve(vendor):
    server = vendor("openai-responses")
    for continues in (True, False):
        call(turn(server, messages(60), continues=continues, max_tokens=100_000))
    options = [seen.body["prompt_cache_options"] for seen in server.requests if seen.body]
    assert [each.get("ttl") for each in options] == ["12h", None]


def test_a_sweeps_worked_examples_and_given_turns_get_no_more_marks(vendor):
    server, shots = vendor("anthropic"), [("user", "1 + 1?"), ("assistant", "2")]
    shared = [Message(role=role, content=text, shared=len(text)) for role, text in shots]
    call(turn(server, [*shared, *messages(2, "")]))
    assert str(server.requests[0].body).count("cache_control") == 1


def test_a_later_turn_does_not_wait_for_another_conversations_first(wire, monkeypatch):
    monkeypatch.setattr(caching, "MAX_WAIT_SECONDS", 3600)
    server, release = wire("anthropic"), threading.Event()
    server.next = [hang]
    with ThreadPoolExecutor(2) as pool:
        pool.submit(stopped, turn(server, messages(1), continues=True), release.is_set)
        try:
            wait_for(lambda: server.requests)
            later = pool.submit(call, turn(server, messages(2), continues=True))
            wait_for(lambda: later.done() or any(caching._followers.values()))
            assert later.done() and later.result().text == ANSWER.text
        finally:
            release.set()


def turns_in(text):
    """The turns, as a reader finds them by the code that the text's opening names."""
    code = re.search(r"the code (\w+)", text)[1]
    _, *parts = re.split(rf"\n\n===== {code} (\w+) =====\n", text)
    return list(zip(map(str.lower, parts[::2]), parts[1::2], strict=True))


@pytest.mark.parametrize("api", AGENTS)
def test_an_agent_gets_the_turns_as_one_text(wire, api, tmp_path):
    server, said = wire(api), messages(3)
    call(attempt(api, server.url, stand_in(tmp_path, api), messages=said))
    assert turns_in(server.requests[0].prompt) == [(each.role, each.content) for each in said]


def test_a_turn_that_copies_the_dividing_lines_stays_one_turn():
    said = messages(2)
    assert as_one_text(messages(3)).startswith(as_one_text(said))
    for role in ("assistant", "user"):
        said.append(Message(role=role, content=as_one_text(said)))
        assert turns_in(as_one_text(said)) == [(each.role, each.content) for each in said]
