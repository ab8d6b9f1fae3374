import pytest

from tests.support.backends import attempt
from tests.support.llama import llama
from tests.support.wire import wire

__all__ = ["llama", "wire"]


@pytest.fixture
def streaming(wire):
    """`streaming(*events)` is an attempt at a server that answers with those events."""

    def prepare(*events, api="openai-chat", then=None, **settings):
        server = wire(api)
        server.respond = lambda handler: handler.stream(events, then)
        return attempt(api, server.url, **settings)

    return prepare
