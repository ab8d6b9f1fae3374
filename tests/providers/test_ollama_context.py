"""Ollama's OpenAI-compatible API drops in silence what its context cannot hold."""

import pytest

from models.exchange import Finish, Usage
from tests.support.backends import attempt, failure
from worker.providers import call
from worker.providers.base import Remedy


def test_the_address_of_that_api_leads_to_the_native_one(wire):
    server = wire("ollama")
    assert call(attempt("ollama", f"{server.url}/v1")).finish == Finish.STOP
    assert (server.requests[0].path, server.requests[0].body["truncate"]) == ("/api/chat", False)


@pytest.mark.parametrize("tokens", [100, 4096])
def test_as_a_plain_chat_server_it_is_believed_only_where_any_context_would_do(wire, tokens):
    server = wire("openai-chat")
    server.usage = Usage(miss=tokens, output=50)

    def as_ollama(handler):
        *events, done = server.events(handler.seen)
        handler.stream([*(event | {"system_fingerprint": "fp_ollama"} for event in events), done])

    server.next.append(as_ollama)
    trying = attempt("openai-chat", server.url, entry={"price": None, "free": True})
    if tokens == 100:
        assert call(trying).finish == Finish.STOP
    else:
        assert (failed := failure(trying)).remedy == Remedy.PAUSE and "--api ollama" in str(failed)
