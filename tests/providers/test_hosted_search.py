"""Hosted search: what each backend asks for, what it reads of the reply, and what that costs."""

import json
from dataclasses import replace
from datetime import UTC, datetime
from decimal import Decimal

import pytest

from models import bounds
from models.billing.money import UNBOUNDED
from models.config.catalog import Catalog
from models.config.file import Config
from models.delivery import Delivery
from models.errors import UserError
from models.exchange import Finish, Usage, WebAction
from models.jobs import Call
from models.store import ledger
from tests.support import wire_formats as formats
from tests.support.backends import KEY, attempt, failure, install, real_agents
from tests.support.needs import public_data
from tests.support.wire import ANSWER, SEARCHES
from tests.support.wire_formats import FOUND, OPENED, QUERY, Turn
from worker.providers import call

SEARCH = WebAction(kind="search", queries=(QUERY,), pages=(FOUND,))
PRICED = {"price": {"hit": 1, "miss": 10, "cache_write": 12, "output": 50}, "search_price": 10}
NOW = datetime(2027, 1, 1, tzinfo=UTC)


def charged(trying, reply):
    job = Call(key="key", role="direct", model="mine", request=trying.request)
    return ledger.charge(ledger.Entry(1, 1, "run", job, trying.model, 0, NOW.timestamp()), reply)


def answered(wire, document):
    server = wire("openai-responses")
    server.respond = lambda handler: handler.whole(200, document)
    trying = attempt(server.api, server.url, entry=PRICED, searches=20, max_tokens=128_000)
    return trying, call(trying)


@pytest.mark.parametrize("api", ["openai-responses", "anthropic"])
def test_only_a_request_with_searches_offers_the_tool_and_it_names_their_number(wire, api):
    server = wire(api)
    assert not call(attempt(api, server.url)).web and "tools" not in server.requests[0].body
    server.requests.clear()
    reply = call(attempt(api, server.url, searches=7))
    body = server.requests[0].body
    [tool] = body["tools"]
    assert (tool.get("max_uses") or body["max_tool_calls"]) == 7
    assert (reply.text, reply.usage, reply.web[:2]) == (ANSWER.text, server.turns[-1].usage, (SEARCH, SEARCH))
    assert all("action.sources" in seen.path for seen in server.requests[1:])


def test_no_request_has_the_web_beside_a_shell():
    with pytest.raises(ValueError, match="shell"):
        attempt("codex", None, searches=1, tools=True)


@pytest.mark.parametrize(("counted", "searches"), [({"web_search": {"num_requests": 11}}, 11), (None, 2)])
def test_a_response_gives_its_searches_pages_and_fees(wire, counted, searches):
    usage = Usage(hit=4_000, miss=120_000, cache_write=200, output=21_000, reasoning=18_000, searches=2)
    document = formats.response("resp_1", "completed", Turn("A proof.", "", Finish.STOP, usage))
    document["output"][-1]["content"][0]["annotations"] = [{"type": "url_citation", "url": OPENED}]
    remark = {"type": "message", "phase": "commentary", "content": [{"type": "output_text", "text": "Hm."}]}
    odd = [{"type": "find_in_page", "pattern": f"{KEY}\0", "url": OPENED}, None, {"queries": 3, "sources": 4}]
    document["output"][:0] = [remark, *({"type": "web_search_call", "action": each} for each in odd)]
    document["output"].append({"type": "web_search_call", "status": "failed", "action": {"type": "search"}})
    trying, reply = answered(wire, document | {"tool_usage": counted})
    assert (reply.text, reply.usage) == ("A proof.", usage.model_copy(update={"searches": searches}))
    assert reply.web[0].queries == ("[key]\ufffd",)
    assert reply.web[-3:] == (
        WebAction(kind="open_page", pages=(OPENED,)),
        WebAction(kind="cite", pages=(OPENED,)),
        WebAction(kind="search", error="failed"),
    )
    assert charged(trying, reply) == Decimal("2.2564") + searches * Decimal("0.01")


@pytest.mark.parametrize("number", range(1, 11))
def test_the_recorded_responses_of_first_proof(wire, number):
    """The folder is a copy of the repository 1stproof/batch-3."""
    path = public_data("first-proof-batch-3") / f"batch-3-raw-outputs/astra/prob-{number:03}_response.json"
    document = json.loads(path.read_text())
    trying, reply = answered(wire, document)
    raw, used, output = document["usage"], reply.usage, document["output"]
    assert reply.text == "".join(part["text"] for part in output[-1]["content"])
    assert (used.input, used.output) == (raw["input_tokens"], raw["output_tokens"])
    assert used.searches == document["tool_usage"]["web_search"]["num_requests"]
    calls = (item for item in output if item["type"] == "web_search_call")
    actions = [item["action"]["type"] if item["action"] else "unknown" for item in calls]
    assert [each.kind for each in reply.web if each.kind != "cite"] == actions
    tokens = used.hit + 10 * used.miss + 12 * used.cache_write + 50 * used.output
    assert charged(trying, reply) == Decimal(tokens) / 10**6 + Decimal(used.searches) / 100


def test_claudes_text_is_joined_across_citations_and_a_failed_search_is_free(streaming):
    blocks = [
        {"type": "text", "text": "I will look."},
        *formats.anthropic_search(0),
        *formats.anthropic_search(1, "max_uses_exceeded"),
        {"type": "text", "text": "<proof>By "},
        {"type": "text", "text": "Fermat", "citations": [{"url": FOUND}]},
        {"type": "text", "text": ", done.</proof>"},
    ]
    events = formats.anthropic(Turn("", "", Finish.STOP, Usage(miss=900, output=50)), blocks=blocks)
    reply = call(streaming(*events, api="anthropic", searches=1))
    assert reply.text.split("\n\n")[::2] == ["I will look.", "<proof>By Fermat, done.</proof>"]
    failed = WebAction(kind="search", queries=(QUERY,), error="max_uses_exceeded")
    assert (reply.web, reply.usage.searches) == ((SEARCH, failed, WebAction(kind="cite", pages=(FOUND,))), 1)


def test_a_paused_turn_goes_back_as_it_came(wire):
    server, (asked, result) = wire("anthropic"), formats.anthropic_search(1)
    blocks = [
        {"type": "thinking", "thinking": "Hm.", "signature": "abc"},
        *formats.anthropic_search(0),
        asked,
    ]
    usage = Usage(miss=900, output=50, searches=1)
    rest = [result, {"type": "text", "text": "Done."}]
    server.next = [
        lambda handler: handler.stream(formats.anthropic(Turn("", "", Finish.PAUSED, usage), blocks=blocks)),
        lambda handler: handler.stream(formats.anthropic(Turn("", "", Finish.STOP, usage), blocks=rest)),
    ]
    first = call(attempt("anthropic", server.url, searches=8))
    second = call(attempt("anthropic", server.url, searches=8, paused=first.paused))
    assert (first.finish, first.usage, second.web, second.paused) == (Finish.PAUSED, usage, (SEARCH,), "")
    assert server.requests[1].body["messages"][1:] == [{"role": "assistant", "content": blocks}]


def test_a_stream_that_breaks_after_a_search_is_not_free_and_keeps_the_query(streaming):
    events = formats.anthropic_blocks(formats.anthropic_search(0))
    overloaded = {"type": "error", "error": {"type": "overloaded_error", "message": "Overloaded"}}
    error = failure(streaming(*events, overloaded, api="anthropic", searches=3))
    assert (error.unbilled, error.partial.usage, error.partial.web) == (False, None, (SEARCH,))


def test_the_worst_case_covers_a_full_context_after_every_search():
    model = Catalog(Config()).resolve("claude-opus-5-6")
    size = bounds.CallSize(5_000, 10_000, "high", searches=12)
    passes = Usage(cache_write=12 * model.context, cache_write_1h=12 * model.context, output=130_000)
    for delivery in (Delivery.STANDARD, Delivery.BATCH):
        price = model.tariff.price(NOW, passes.input, delivery)
        most = price.cost(passes.model_copy(update={"searches": 12}))
        assert most - price.cost(passes) == Decimal("0.12")
        assert most < bounds.worst_case(model, NOW, size, delivery) < most + 1


def test_pro_mode_is_asked_for_and_has_no_bound(wire):
    server = wire("openai-responses")
    call(trying := attempt(server.api, server.url, entry={"pro": True}))
    assert server.requests[0].body["reasoning"]["mode"] == "pro"
    assert bounds.worst_case(trying.model, NOW, bounds.CallSize.of(trying.request)) == UNBOUNDED


@pytest.mark.parametrize("entry", [{"pro": True}, {"max_searches": 3}])
def test_a_backend_that_lacks_it_is_refused(entry):
    with pytest.raises(UserError, match="has the api deepseek"):
        attempt("deepseek", None, entry=entry)


def test_codex_is_stopped_past_its_searches(tmp_path):
    event = {"type": "item.completed", "item": {"type": "web_search", "action": {"type": "search"}}}
    variables = install(tmp_path, "codex", f"for _ in 1 2 3 4; do echo '{json.dumps(event)}'; done")
    reply = call(attempt("codex", None, variables, searches=2))
    assert (reply.finish, len(reply.web), reply.usage) == (Finish.LENGTH, 3, None)


@pytest.mark.parametrize(("api", "name"), [("codex", "gpt-6.2-sol"), ("claude-code", "claude-opus-5-5")])
def test_the_real_program_has_no_web_unless_asked(wire, api, name, tmp_path):
    server = wire(api)
    call(attempt(api, server.url, real_agents(tmp_path), {"name": name}))
    assert not any(tool in str(server.requests[0].body) for tool in ("web__run", "'web_search", "WebSearch"))


def test_the_real_codex_searches_and_reaches_no_file(wire, tmp_path):
    server, note = wire("codex"), tmp_path / "note"
    note.write_text("hello\n")
    patch = f"*** Begin Patch\n*** Update File: {note}\n@@\n-other\n+x\n*** End Patch"
    code = f"await tools.web__run({{search_query: [{{q: '{QUERY}'}}]}}); await tools.apply_patch(`{patch}`)"
    document = formats.response("resp_1", "completed", Turn("", "", Finish.STOP, Usage(miss=900, output=9)))
    document["output"] = [{"type": "custom_tool_call", "call_id": "c1", "name": "exec", "input": code}]
    server.next = [
        lambda handler: handler.stream(formats.response_stream(document)),
        lambda handler: handler.whole(200, {"output": "Found.", "results": [{"url": FOUND}]}),
    ]
    reply = call(attempt("codex", server.url, real_agents(tmp_path), {"name": "gpt-6.2-sol"}, searches=2))
    assert (reply.text, reply.web, reply.usage.searches) == (ANSWER.text, (SEARCH,), 1)
    assert "No execution environment" in str(server.requests[-1].body["input"][-1])


def test_the_real_claude_code_searches_up_to_its_limit_and_has_no_other_tool(wire, tmp_path):
    server, name = wire("claude-code"), "claude-opus-5-5"

    def search(handler):
        use = {"type": "tool_use", "id": f"toolu_{len(server.requests)}", "name": "WebSearch"}
        turn = Turn("", "", "tool_use", Usage(miss=900, output=9))
        handler.stream(formats.anthropic(turn, name, [use | {"input": {"query": QUERY}}]))

    server.next = [search, server.respond, search]
    trying = attempt(server.api, server.url, real_agents(tmp_path), {"name": name}, searches=1)
    reply = call(replace(trying, at_most=Decimal(1)))
    assert (reply.text, reply.web[0], reply.usage.searches) == (ANSWER.text, SEARCH, SEARCHES)
    assert sum(seen.may_search for seen in server.requests) == 1
    offered = {tool["name"] for tool in server.requests[0].body["tools"]}
    assert offered - {"DeferredToolPlaceholder"} == {"WebSearch"}
