import gc

import pytest

from tests.support.cli import Cli
from tests.support.served import Served

pytest_plugins = ["tests.support.fixtures"]


def pytest_collection_finish():
    """Searching the collected tests for garbage, again and again, would take an eighth of their time."""
    gc.freeze()
    gc.set_threshold(20_000)


@pytest.fixture
def cli(tmp_path):
    command = Cli(tmp_path)
    yield command
    command.close()


@pytest.fixture
def serve(cli):
    """Starts a simulator, with a script of the test's own or the shipped ones, as the model `mine`."""
    servers = []

    def start(script=None, *, alias="mine", entry="", **behaviour):
        servers.append(server := Served(script, **behaviour).start())
        cli.configure(server.entry(alias, entry))
        return server

    yield start
    for server in servers:
        server.shutdown()
        server.server_close()
