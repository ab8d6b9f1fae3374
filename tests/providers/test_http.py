"""Statuses, connections, and where a key may go."""

import select
import socket
import ssl
import threading
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime

import pytest

from models.exchange import Finish, Usage
from tests.support.backends import KEY, attempt, failure, stopped
from tests.support.needs import wait_for
from tests.support.services import self_signed
from tests.support.wire import ANSWER, drop, hang
from worker.providers import call, connections, dialing
from worker.providers.base import Remedy
from worker.providers.failures import retry_after
from worker.stop import Stop


@pytest.fixture
def server(wire):
    return wire("deepseek")


@pytest.fixture(autouse=True)
def fresh_environment():
    yield
    dialing._ways.clear()


def answering(server, status, body, headers=None):
    server.next.append(lambda handler: handler.whole(status, body, headers))
    return attempt("deepseek", server.url)


@pytest.mark.parametrize(
    ("status", "error", "remedy"),
    [
        (400, "temperature is out of range", Remedy.GIVE_UP),
        (400, "Model Not Exist", Remedy.PAUSE),
        (400, "Your credit balance is too low", Remedy.PAUSE),
        (400, "Unsupported parameter: 'reasoning_effort'", Remedy.PAUSE),
        (402, "Insufficient Balance", Remedy.PAUSE),
        (403, "Forbidden", Remedy.PAUSE),
        (404, "Not found", Remedy.PAUSE),
        (408, "Timeout", Remedy.RETRY),
        (422, "Bad parameter", Remedy.GIVE_UP),
        (429, {"code": "insufficient_quota"}, Remedy.PAUSE),
        (429, {"code": "project_spend_limit_exceeded"}, Remedy.PAUSE),
        (429, {"details": {"error_code": "enforced_spend_limit_reached"}}, Remedy.PAUSE),
        (429, "Too many tokens for this context window a minute", Remedy.SLOW_DOWN),
        (500, "Oops", Remedy.RETRY),
        (529, {"type": "overloaded_error"}, Remedy.RETRY),
    ],
)
def test_each_status_has_its_remedy_and_only_a_4xx_is_free(server, status, error, remedy):
    failed = failure(answering(server, status, {"error": error}))
    assert (failed.remedy, failed.unbilled) == (remedy, status < 500)


@pytest.mark.parametrize(
    ("message", "finish"),
    [
        ("This model's maximum context length is 4096 tokens", Finish.CONTEXT_OVERFLOW),
        ("request (8922 tokens) exceeds the available context size", Finish.CONTEXT_OVERFLOW),
        ("Content Exists Risk", Finish.CONTENT_FILTER),
    ],
)
def test_a_prompt_turned_away_is_a_free_reply(server, message, finish):
    reply = call(answering(server, 400, {"error": {"message": message}}))
    assert (reply.finish, reply.usage, reply.finish_raw) == (finish, Usage(), message)


def test_the_provider_may_say_whether_and_when_to_retry(server):
    assert failure(answering(server, 429, {}, {"Retry-After": "1.5"})).retry_after == 1.5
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
    assert (failed.remedy, failed.unbilled, server.requests) == (Remedy.PAUSE, True, [])

    monkeypatch.setenv("REQUESTS_CA_BUNDLE", certificate)
    dialing._ways.clear()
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
            while data := (end := select.select(other, [], [])[0][0]).recv(65536):
                other[end].sendall(data)

    url, proxy = secured(server, certificate), wire("deepseek")
    address = secured(proxy, certificate) if proxy_has_tls else proxy.url
    proxy.respond = tunnel
    monkeypatch.setenv("REQUESTS_CA_BUNDLE", certificate)
    monkeypatch.setenv("https_proxy", address.replace("//", "//me:secret@"))
    monkeypatch.setenv("no_proxy", "nothing.invalid")
    monkeypatch.setattr(connections.Line, "drain", lambda line: False)  # So that the tunnel ends.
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
