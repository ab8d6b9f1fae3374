"""Replies that are cut, malformed, oversized or oddly framed."""

import io
from multiprocessing.connection import wait
from types import SimpleNamespace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from models.exchange import Finish, Usage
from producer.simulator.script import ScriptedReply
from tests.support.backends import CHAT, HTTP, STREAMED, attempt, failure, stopped
from tests.support.needs import wait_for
from tests.support.wire import ANSWER, drop, frame, hang
from tests.support.wire_formats import chunk
from worker.providers import call, http, transcript
from worker.providers.base import Remedy
from worker.providers.http import connections, pacing

USAGE = {"prompt_tokens": 9, "completion_tokens": 4}


def half_way(server, then):
    def respond(handler):
        events = server.events(handler.seen)
        handler.stream(events[: len(events) // 2], then)

    server.respond = respond


@pytest.mark.parametrize("then", [drop, None])
@pytest.mark.parametrize("api", STREAMED)
def test_a_cut_stream_is_unsettled_and_keeps_what_came(wire, api, then):
    half_way(server := wire(api), then)
    failed = failure(attempt(api, server.url))
    assert (failed.remedy, failed.unbilled, failed.partial.usage) == (Remedy.RETRY, False, None)
    assert failed.partial.reasoning == ANSWER.reasoning


@pytest.mark.parametrize("api", STREAMED)
def test_text_is_counted_as_it_comes_and_a_stop_ends_the_stream(wire, api):
    half_way(server := wire(api), hang)
    trying = attempt(api, server.url)
    failed = stopped(trying, lambda: trying.received >= len(ANSWER.reasoning), "deadline")
    assert "deadline" in str(failed)
    assert failed.partial.reasoning == ANSWER.reasoning


@pytest.mark.parametrize("api", HTTP)
def test_a_reply_of_nothing_but_reasoning_is_booked(wire, api):
    server = wire(api, lambda asked: ScriptedReply("", "On and on"))
    server.finish = Finish.LENGTH
    reply = call(attempt(api, server.url, max_tokens=9))
    whole = server.turns[0].usage.model_copy(update={"reasoning": 9})
    assert (reply.text, reply.finish, reply.usage) == ("", Finish.LENGTH, whole)


@pytest.mark.parametrize(
    ("api", "finish"),
    [(api, Finish.CONTENT_FILTER) for api in [*CHAT, "openai-responses"]] + [("anthropic", Finish.REFUSAL)],
)
def test_a_filtered_or_refused_reply_is_named(wire, api, finish):
    server = wire(api)
    server.finish = finish
    assert call(attempt(api, server.url)).finish == finish


@pytest.mark.parametrize("reason", ["tool_calls", "brand_new", 7, None])
def test_an_unknown_ending_is_never_a_clean_stop(streaming, reason):
    assert call(streaming(chunk("PASS", reason, usage=USAGE), "[DONE]")).finish == Finish.OTHER


@pytest.mark.parametrize("then", [drop, None])
def test_a_finished_reply_without_usage_is_kept_at_unknown_cost(streaming, then):
    reply = call(streaming(chunk("done", "stop"), then=then))
    assert (reply.text, reply.finish, reply.usage) == ("done", Finish.STOP, None)


def test_anthropics_opening_count_is_not_taken_for_the_total(streaming):
    start = {"type": "message_start", "message": {"usage": {"input_tokens": 5, "output_tokens": 1}}}
    end = {"type": "message_delta", "delta": {"stop_reason": "end_turn"}}
    assert call(streaming(start, end, api="anthropic")).usage is None


def test_a_running_total_on_a_cut_stream_settles_nothing(streaming):
    assert failure(streaming(chunk("so", usage=USAGE), then=drop)).partial.usage is None


@pytest.mark.parametrize(
    "usage",
    [
        *(USAGE | {"completion_tokens": n} for n in (-1, None, "4", 1.5, True, 10**30, float("nan"), [4])),
        USAGE | {"prompt_tokens_details": {"cached_tokens": 10}},
        USAGE | {"prompt_tokens_details": "none"},
        {"total_tokens": 13},
        "many",
    ],
)
def test_impossible_usage_is_unknown(streaming, usage):
    reply = call(streaming(chunk("done", "stop", usage=usage), "[DONE]"))
    assert (reply.text, reply.usage) == ("done", None)
    assert "NaN" not in reply.model_dump_json()


@pytest.mark.parametrize("reason", ["insufficient_system_resource", "aborted"])
def test_a_reply_that_the_server_cut_short_is_booked_and_retried(streaming, reason):
    failed = failure(streaming(chunk("so", reason, usage=USAGE), "[DONE]", api="deepseek"))
    assert (failed.remedy, failed.partial.usage) == (Remedy.RETRY, Usage(miss=9, output=4))


ERRORS = [
    ("anthropic", {"type": "error", "error": {"type": "overloaded_error"}}, Remedy.SLOW_DOWN),
    ("anthropic", {"type": "error", "error": {"type": "rate_limit_error"}}, Remedy.SLOW_DOWN),
    ("anthropic", {"type": "error", "error": {"type": "invalid_request_error"}}, Remedy.GIVE_UP),
    ("anthropic", {"type": "error", "error": {"type": "api_error"}}, Remedy.RETRY),
    ("openrouter", chunk(finish="error", error={"code": 402, "message": "no credit"}), Remedy.SET_ASIDE),
    ("openrouter", {"error": {"code": 502, "message": "The host broke off"}}, Remedy.RETRY),
    ("openai-chat", {"error": {"code": "503", "message": "Busy"}}, Remedy.SLOW_DOWN),
    ("ollama", {"error": "the runner crashed"}, Remedy.RETRY),
]


@pytest.mark.parametrize(("api", "event", "remedy"), ERRORS)
def test_an_error_before_any_output_is_free_unless_the_server_broke(wire, api, event, remedy):
    server = wire(api)
    opening = [] if api == "ollama" else [0]
    server.respond = lambda handler: handler.stream(
        [*(server.events(handler.seen)[n] for n in opening), event]
    )
    failed = failure(attempt(api, server.url))
    assert (failed.remedy, failed.unbilled) == (remedy, remedy != Remedy.RETRY)


@pytest.mark.parametrize(("api", "event", "remedy"), ERRORS)
def test_an_error_after_output_is_never_free(wire, api, event, remedy):
    server = wire(api)
    server.respond = lambda handler: handler.stream([*server.events(handler.seen)[:4], event])
    failed = failure(attempt(api, server.url))
    assert (failed.remedy, failed.unbilled) == (Remedy.RETRY if remedy == Remedy.SLOW_DOWN else remedy, False)


def test_an_error_that_only_repeats_a_length_ending_is_that_ending(streaming):
    error = chunk("", error={"code": 400, "message": "Token limit reached"}, usage=USAGE)
    reply = call(streaming(chunk("so", "length"), error, "[DONE]", api="openrouter"))
    assert (reply.text, reply.finish, reply.usage) == ("so", Finish.LENGTH, Usage(miss=9, output=4))


def test_mistrals_parts_are_sorted_into_thinking_and_answer(streaming):
    thought = {"type": "thinking", "thinking": [{"type": "text", "text": "Hm."}]}
    parts = chunk([thought]), chunk([thought, {"type": "text", "text": "4"}]), chunk("2", "stop")
    reply = call(streaming(*parts))
    assert (reply.reasoning, reply.text) == ("Hm.Hm.", "42")


def keep_alive(event):
    """An end for a stream that sends `event` until the client hangs up."""

    def send(handler):
        drop(handler)
        while not wait([handler.connection], 0.002):
            handler.send_event(event)

    return send


@pytest.mark.parametrize("then", [hang, keep_alive(b": keep-alive\n\n")], ids=["silent", "keep-alives"])
@pytest.mark.parametrize("api", [*CHAT, "anthropic"])
def test_a_reply_with_its_finish_and_usage_does_not_wait_for_the_stream(wire, api, then, monkeypatch):
    monkeypatch.setattr(transcript, "LINGER_SECONDS", 0.01)
    monkeypatch.setattr(transcript, "USAGE_WAIT_SECONDS", 3600)
    monkeypatch.setattr(connections, "DRAIN_SECONDS", 0.01)
    server = wire(api)
    server.respond = lambda handler: handler.stream(server.events(handler.seen)[:-1], then)
    reply = call(attempt(api, server.url))
    assert (reply.text, reply.usage) == (ANSWER.text, server.turns[0].usage)


def test_a_finished_reply_whose_usage_never_comes_is_kept(streaming, monkeypatch):
    monkeypatch.setattr(transcript, "USAGE_WAIT_SECONDS", 0.01)
    reply = call(streaming(chunk("done", "stop"), then=hang))
    assert (reply.text, reply.usage) == ("done", None)


@pytest.mark.parametrize(
    ("api", "event"),
    [("deepseek", b": keep-alive\n\n"), ("openrouter", chunk("")), ("anthropic", {"type": "ping"})],
)
def test_a_stream_of_only_keep_alives_is_given_up(wire, api, event):
    server = wire(api)
    server.respond = lambda handler: handler.stream([], keep_alive(event))
    failed = failure(attempt(api, server.url, entry={"idle_seconds": 0.02}))
    assert (failed.remedy, failed.unbilled) == (Remedy.RETRY, False)
    assert "only keep-alives" in str(failed)


def test_a_stream_that_keeps_writing_is_never_idle(wire):
    def tokens():
        for sent in range(5):
            wait_for(lambda: trying.received == sent)  # noqa: B023
            yield chunk("x")
        yield chunk("", "stop")

    server = wire("deepseek")
    server.respond = lambda handler: handler.stream(tokens())
    trying = attempt("deepseek", server.url, entry={"idle_seconds": 1e-9})
    assert call(trying).text == "xxxxx"


@pytest.mark.parametrize(
    "junk", ['{"choices": [', "[1]", chunk(5), {"choices": "x"}, "[" * 100_000], ids=range(5)
)
def test_an_unreadable_event_fails_the_call_rather_than_leave_a_hole(streaming, junk):
    failed = failure(streaming(chunk("x "), junk, chunk("0", "stop", usage=USAGE), "[DONE]"))
    assert (failed.remedy, failed.partial.text) == (Remedy.RETRY, "x ")


@pytest.mark.parametrize("events", [[b": keep-alive\n\n"], ["[DONE]"], [b"<html>Welcome</html>"]])
def test_a_200_with_no_reply_in_it_fails(streaming, events):
    assert failure(streaming(*events)).remedy == Remedy.RETRY


def test_framing_may_split_anywhere(streaming):
    whole = b": keep-alive\r\n\r\n" + 'data:{"choices":[{"delta":{"content":"证\u2028"}}]}\r\n\r\n'.encode()
    whole += frame(chunk("\ud835")) + frame(chunk("\udd38\ud800", "stop", usage=USAGE)).rstrip()
    assert call(streaming(*(bytes([byte]) for byte in whole))).text == "证\u2028𝔸\ufffd"


@settings(derandomize=True)
@given(st.lists(st.text("a\n").map(str.encode)))
def test_lines_do_not_depend_on_the_blocks(blocks):
    assert list(http.lines(blocks)) == b"".join(blocks).split()


def test_a_server_that_will_not_stream_is_understood(wire):
    server = wire("openai-chat")
    whole = {"choices": [{"message": {"content": "done"}, "finish_reason": "stop"}], "usage": USAGE}
    server.respond = lambda handler: handler.whole(200, whole)
    reply = call(attempt("openai-chat", server.url))
    assert (reply.text, reply.usage) == ("done", Usage(miss=9, output=4))


def test_a_server_that_never_closes_a_finished_stream_is_left(streaming):
    assert call(streaming(chunk("done", "stop", usage=USAGE), "[DONE]", then=hang)).text == "done"


@pytest.mark.parametrize("event", [b"x" * 1_000_000, chunk("x" * 1_000_000)], ids=["line", "text"])
def test_an_endless_reply_is_given_up(streaming, event):
    failed = failure(streaming(*[event] * 40, then=hang, entry={"price": None, "free": True}))
    assert (failed.remedy, failed.unbilled) == (Remedy.GIVE_UP, False)


def test_a_server_can_mark_its_reply_as_simulated(streaming):
    assert call(streaming(chunk("x", "stop", system_fingerprint="simulated"))).simulated


@pytest.mark.parametrize(
    ("content", "reasoning", "text"),
    [
        ("<think>\nhm\n</think>\n\n42", "hm", "42"),
        ("hm</think>42", "hm", "42"),
        ("<think>the verdict may be PASS", "the verdict may be PASS", ""),
        ("The tag <think> is text.", "", "The tag <think> is text."),
    ],
)
def test_inline_thinking_is_no_part_of_the_answer(streaming, content, reasoning, text):
    reply = call(streaming(chunk(content, "stop"), api="vllm"))
    assert (reply.reasoning, reply.text) == (reasoning, text)


def test_an_answer_may_quote_the_tag_when_the_thinking_came_apart(wire):
    server = wire("openrouter", lambda asked: ScriptedReply("It says </think> here.", "Hm."))
    assert call(attempt("openrouter", server.url)).text == "It says </think> here."


def test_naps_on_a_busy_worker_lose_nothing_and_leave_no_trace(monkeypatch):
    naps = []
    monkeypatch.setattr(pacing, "_long_streams", set())  # Another test may have left a stream open.
    monkeypatch.setattr(pacing, "time", SimpleNamespace(sleep=naps.append))
    short, first, second = (pacing.paced(io.BytesIO(b"x\n" * n).readline) for n in (3, 20, 20))
    assert (len(list(short)), naps) == (3, [])
    assert len(list(zip(first, second, strict=True))) == 20
    assert max(naps) == pacing.NAP_SECONDS_PER_STREAM
    assert not pacing._long_streams


def test_a_reader_that_is_behind_never_naps(monkeypatch):
    monkeypatch.setattr(pacing, "time", None)
    backlog = [b"x" * pacing.READ_BYTES] * 20
    assert list(pacing.paced(iter([*backlog, b""]).__next__)) == backlog
