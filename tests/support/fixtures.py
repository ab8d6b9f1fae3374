"""Fixtures for tests that need real servers."""

import pytest

from tests.support.services import PostgresServer, RedisServer


@pytest.fixture(scope="session")
def postgres():
    with PostgresServer(fsync="off") as server:
        yield server


@pytest.fixture(params=["sqlite", "postgresql"])
def database_url(request, tmp_path):
    """An empty database of each kind."""
    if request.param == "sqlite":
        return f"sqlite:///{tmp_path / 'results' / 'proofmill.db'}"
    return request.getfixturevalue("postgres").new_database()


@pytest.fixture
def broker():
    with RedisServer() as server:
        yield server
