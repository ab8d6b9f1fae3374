"""Statuses, connections, and where a key may go."""

import socket
import ssl
import threading
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime
from multiprocessing.connection import wait
from resource import RLIMIT_NOFILE, getrlimit, setrlimit

import pytest

from models.exchange import Finish, Usage
from tests.support.backends import KEY, attempt, failure, stand_in, stopped
from tests.support.needs import wait_for
from tests.support.services import self_signed
from tests.support.wire import ANSWER, drop, hang
from worker.providers import call
from worker.providers.base import CallFailed, Remedy
from worker.providers.failures import retry_after
from worker.providers.http import connections, dialing
from worker.stop import Stop


@pytest.fixture
def server(wire):
    return wire("deepseek")


@pytest.fixture(autouse=True)
def fresh_environment():
    yield
    dialing.dialer_for.cache_clear()


def answering(server, status, body, headers=None):
    server.next.append(lambda handler: handler.whole(status, body, headers))
    return attempt("deepseek", server.url)


@pytest.mark.parametrize(
    ("status", "error", "remedy"),
    [
        (400, "temperature is out of range", Remedy.GIVE_UP),
        (400, "Model Not Exist", Remedy.PAUSE),
        (400, "Your credit balance is too low", Remedy.SET_ASIDE),
        (400, "Unsupported parameter: 'reasoning_effort'", Remedy.PAUSE),
        (400, "Invalid max_tokens: no token may follow", Remedy.GIVE_UP),
        (400, "API key not valid. Please pass a valid API key.", Remedy.SET_ASIDE),
        (400, "API key expired. Please renew the API key.", Remedy.SET_ASIDE),
        (400, {"details": [{"reason": "API_KEY_INVALID"}]}, Remedy.SET_ASIDE),
        (400, "Missing Authorization header", Remedy.SET_ASIDE),
        (400, "Authentication Fails", Remedy.SET_ASIDE),
        (422, "invalid x-api-key", Remedy.SET_ASIDE),
        (402, "Insufficient Balance", Remedy.SET_ASIDE),
        (402, {"metadata": {"limit_source": "openrouter_in_flight_budget"}}, Remedy.SLOW_DOWN),
        (403, "Forbidden", Remedy.SET_ASIDE),
        (404, "Not found", Remedy.PAUSE),
        (408, "Timeout", Remedy.RETRY),
        (413, "Request too large for model `m` on tokens per minute (TPM): Limit 6000", Remedy.PAUSE),
        (422, "Bad parameter", Remedy.GIVE_UP),
        (429, {"code": "insufficient_quota"}, Remedy.SET_ASIDE),
        (429, {"code": "project_spend_limit_exceeded"}, Remedy.SET_ASIDE),
        (429, {"details": {"error_code": "enforced_spend_limit_reached"}}, Remedy.SET_ASIDE),
        (429, "Your prepayment credits are depleted. Please go to AI Studio.", Remedy.SET_ASIDE),
        (429, "Quota exceeded for metric: free_tier_requests, limit: 0, model: m", Remedy.SET_ASIDE),
        (429, "Check your billing details. Quota exceeded for metric: m, limit: 10", Remedy.SLOW_DOWN),
        (429, "Over the rate limit: 0.5 requests a second", Remedy.SLOW_DOWN),
        (429, "Too many tokens for this context window a minute", Remedy.SLOW_DOWN),
        (429, "Request too large for gpt-6.1-sol on tokens per min (TPM): Limit 30000", Remedy.PAUSE),
        (500, "Unexpected reasoning effort high. Supported types are xhigh, medium, and low.", Remedy.PAUSE),
        (503, "", Remedy.SLOW_DOWN),
        (529, {"type": "overloaded_error"}, Remedy.SLOW_DOWN),
    ],
)
def test_a_request_that_is_turned_away_is_free_and_has_its_remedy(server, status, error, remedy):
    failed = failure(answering(server, status, {"error": error}))
    assert (failed.remedy, failed.unbilled, failed.status) == (remedy, True, status)


@pytest.mark.parametrize(
    ("status", "error"),
    [
        (500, "Oops, in a request with reasoning_effort='high'"),
        (502, "The model is overloaded"),
        (
            503,
            "upstream connect error or disconnect/reset before headers. reset reason: connection termination",
        ),
        (504, "Gateway timeout"),
    ],
)
def test_a_fault_of_the_server_may_be_billed(server, status, error):
    failed = failure(answering(server, status, {"error": error}))
    assert (failed.remedy, failed.unbilled) == (Remedy.RETRY, False)


@pytest.mark.parametrize(
    "body",
    [
        {"error": {"message": "Provider returned error", "metadata": {"raw": "The true cause"}}},
        [{"error": {"code": 400, "message": "The true cause."}}],
    ],
    ids=["OpenRouter", "Gemini"],
)
def test_the_cause_is_quoted_wherever_the_vendor_puts_it(server, body):
    assert str(failure(answering(server, 400, body))).endswith(": The true cause.")


@pytest.mark.parametrize(
    ("message", "finish"),
    [
        ("This model's maximum context length is 4096 tokens", Finish.CONTEXT_OVERFLOW),
        ("request (8922 tokens) exceeds the available context size", Finish.CONTEXT_OVERFLOW),
        ("The token count exceeds the maximum number of tokens allowed (8)", Finish.CONTEXT_OVERFLOW),
        ("Content Exists Risk", Finish.CONTENT_FILTER),
    ],
)
def test_a_prompt_turned_away_is_a_free_reply(server, message, finish):
    reply = call(answering(server, 400, {"error": {"message": message}}))
    assert (reply.finish, reply.usage, reply.finish_raw) == (finish, Usage(), message)


def test_the_provider_may_say_whether_and_when_to_retry(server):
    assert failure(answering(server, 429, {}, {"Retry-After": "1.5"})).retry_after == 1.5
    assert failure(answering(server, 429, [{"error": {"details": [{"retryDelay": "7s"}]}}])).retry_after == 7
    assert failure(answering(server, 500, {}, {"x-should-retry": "false"})).remedy == Remedy.GIVE_UP


def test_retry_after_in_all_its_forms():
    soon = format_datetime(datetime.now(UTC) + timedelta(minutes=10), usegmt=True)
    assert retry_after({"retry-after": soon}) == pytest.approx(600, abs=60)
    assert retry_after({"retry-after": "9", "retry-after-ms": "250"}) == 0.25
    odd = ["-3", "inf", "nan", "soon", "Monday, then"]
    assert [retry_after({"retry-after": value}) for value in odd] == [0, 3600, None, None, None]


@pytest.mark.parametrize("padding", ["x" * 560, " " * 3990], ids=["letters", "spaces"])
def test_an_error_page_is_shortened_without_leaving_half_a_key(server, padding):
    message = str(failure(answering(server, 502, f"x{padding}{KEY * 9999}".encode())))
    assert len(message) <= 600
    assert KEY[:5] not in message


def test_a_redirect_is_not_followed(server, wire):
    elsewhere = wire("deepseek")
    failed = failure(answering(server, 307, b"", {"Location": f"{elsewhere.url}/chat/completions"}))
    assert failed.remedy == Remedy.PAUSE
    assert elsewhere.url in str(failed)
    assert elsewhere.requests == []


def test_netrc_does_not_replace_the_key(server, tmp_path, monkeypatch):
    (tmp_path / "netrc").write_text("default login me password mine\n")
    monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
    call(attempt("deepseek", server.url))
    assert server.requests[0].headers["Authorization"] == f"Bearer {KEY}"


def test_a_proxy_variable_is_honoured(server, wire, monkeypatch):
    proxy = wire("deepseek")
    proxy.respond = lambda handler: handler.stream(proxy.events(handler.seen))
    monkeypatch.setenv("http_proxy", proxy.url)
    monkeypatch.setenv("no_proxy", "nothing.invalid")
    assert call(attempt("deepseek", server.url)).text == ANSWER.text
    assert [seen.path for seen in proxy.requests] == [f"{server.url}/chat/completions"]


def test_a_server_that_is_down_costs_nothing():
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        failed = failure(attempt("deepseek", f"http://127.0.0.1:{closed.getsockname()[1]}"))
    assert (failed.remedy, failed.unbilled) == (Remedy.RETRY, True)
    assert "Connection refused" in str(failed)


@pytest.mark.parametrize("api", ["deepseek", "openai-responses", "codex"])
def test_a_worker_out_of_files_sends_nothing_and_says_why(api, wire, tmp_path):
    server = wire(api)
    trying, limits = attempt(api, server.url, stand_in(tmp_path, "codex")), getrlimit(RLIMIT_NOFILE)
    setrlimit(RLIMIT_NOFILE, (1, limits[1]))
    try:
        with pytest.raises(CallFailed, match=r"Too many open files.*ulimit -n") as raised:
            call(trying)
    finally:
        setrlimit(RLIMIT_NOFILE, limits)
    assert (raised.value.remedy, raised.value.unbilled, server.requests) == (Remedy.RETRY, True, [])


def test_a_worker_out_of_threads_sends_nothing(server, monkeypatch):
    def refuse(thread):
        raise RuntimeError("can't start new thread")

    monkeypatch.setattr(threading.Thread, "start", refuse)
    failed = failure(attempt("deepseek", server.url))
    assert (failed.remedy, failed.unbilled, server.requests) == (Remedy.RETRY, True, [])


@pytest.mark.parametrize("variables", [{}, {"URL": "nothing"}])
def test_a_missing_or_malformed_address_variable_sets_the_worker_aside(variables):
    failed = failure(attempt("deepseek", None, variables, {"base_url_env": "URL"}))
    assert (failed.remedy, failed.unbilled) == (Remedy.SET_ASIDE, True)


def test_a_request_that_left_and_got_no_answer_is_unsettled(server):
    server.next.append(drop)
    assert not failure(attempt("deepseek", server.url)).unbilled
    assert len(server.requests) == 1


def test_calls_share_a_connection_and_a_late_stop_cuts_no_other_call(server):
    first = attempt("deepseek", server.url)
    call(first)

    def stop_the_first(handler):
        first.stop.fire("deadline")
        server.respond(handler)

    server.next.append(stop_the_first)
    assert call(attempt("deepseek", server.url)).text == ANSWER.text
    assert len({seen.port for seen in server.requests}) == 1


def test_a_connection_that_the_server_dropped_is_replaced(server):
    handlers = []
    server.next.append(lambda handler: (handlers.append(handler), server.respond(handler), drop(handler)))
    call(attempt("deepseek", server.url))
    wait_for(lambda: handlers[0].connection.fileno() == -1)
    assert call(attempt("deepseek", server.url)).text == ANSWER.text


def test_a_connection_that_has_been_idle_is_not_trusted(server, monkeypatch):
    monkeypatch.setattr(connections, "MAX_IDLE_SECONDS", -1)
    for _ in range(2):
        call(attempt("deepseek", server.url))
    assert len({seen.port for seen in server.requests}) == 2


def test_a_stop_ends_a_handshake_that_never_finishes():
    with socket.create_server(("127.0.0.1", 0)) as silent:
        accepted = []
        trying = attempt("deepseek", f"https://127.0.0.1:{silent.getsockname()[1]}")
        assert stopped(trying, lambda: not accepted.append(silent.accept()[0])).unbilled
        accepted[0].close()


@pytest.fixture
def certificate(tmp_path):
    return self_signed(tmp_path)


def secured(server, certificate):
    """Makes the server speak TLS, and returns its address."""
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate)
    server.get_request = lambda: (
        context.wrap_socket((pair := server.socket.accept())[0], server_side=True),
        pair[1],
    )
    return server.url.replace("http", "https")


def test_tls_is_verified_against_the_users_certificates(server, certificate, monkeypatch):
    url = secured(server, certificate)
    failed = failure(attempt("deepseek", url))
    assert (failed.remedy, failed.unbilled, server.requests) == (Remedy.SET_ASIDE, True, [])

    monkeypatch.setenv("REQUESTS_CA_BUNDLE", certificate)
    dialing.dialer_for.cache_clear()
    assert call(attempt("deepseek", url)).text == ANSWER.text
    server.next.append(hang)
    assert not stopped(attempt("deepseek", url), lambda: server.requests[1:]).unbilled


@pytest.mark.parametrize("then", [None, drop])
def test_tls_records_that_have_arrived_come_in_one_read(server, certificate, monkeypatch, then):
    monkeypatch.setenv("REQUESTS_CA_BUNDLE", certificate)
    asked, sent = threading.Event(), threading.Event()

    def tokens():
        asked.wait(60)
        yield from [b"token"] * 50
        sent.set()

    server.respond = lambda handler: handler.stream(tokens(), then)
    with connections.borrow(secured(server, certificate), Stop()) as line:
        response = line.ask("POST", "/", {}, b"")
        asked.set()
        sent.wait(60)
        assert response.read() == b"token" * 50


@pytest.mark.parametrize("proxy_has_tls", [False, True])
def test_a_tunnel_keeps_the_key_from_the_proxy_and_its_password_from_the_provider(
    server, certificate, wire, monkeypatch, proxy_has_tls
):
    def tunnel(handler):
        handler.begin(200, {})
        with socket.create_connection(server.server_address) as onward:
            other = {handler.connection: onward, onward: handler.connection}
            while data := (end := wait(other)[0]).recv(65536):
                other[end].sendall(data)

    url, proxy = secured(server, certificate), wire("deepseek")
    address = secured(proxy, certificate) if proxy_has_tls else proxy.url
    proxy.respond = tunnel
    monkeypatch.setenv("REQUESTS_CA_BUNDLE", certificate)
    monkeypatch.setenv("https_proxy", address.replace("//", "//me:secret@"))
    monkeypatch.setenv("no_proxy", "nothing.invalid")
    monkeypatch.setattr(connections.Connection, "drain", lambda line: False)  # So that the tunnel ends.
    assert call(attempt("deepseek", url)).text == ANSWER.text
    [opening], [seen] = proxy.requests, server.requests
    assert (opening.method, opening.headers["Authorization"]) == ("CONNECT", None)
    assert opening.headers["Proxy-Authorization"] == "Basic bWU6c2VjcmV0"
    assert (seen.path, seen.headers["Proxy-Authorization"]) == ("/chat/completions", None)


@pytest.mark.parametrize("address", ["nothing", "ftp://127.0.0.1", "http://127.0.0.1:port", "http://a b\r\n"])
def test_a_malformed_address_pauses_the_run_at_no_cost(address):
    trying = attempt("deepseek", "http://127.0.0.1")
    trying.model = trying.model.model_copy(update={"base_url": address})
    failed = failure(trying)
    assert (failed.remedy, failed.unbilled) == (Remedy.PAUSE, True)
