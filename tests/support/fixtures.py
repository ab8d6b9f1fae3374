"""Fixtures for tests that need real servers."""

import pytest

from tests.engine.rig import Chains, Rig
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


@pytest.fixture
def rig(database_url, monkeypatch):
    monkeypatch.setattr("worker.engine.plans.planner_for", Chains)
    rig = Rig(database_url)
    yield rig
    counters = rig.sql(
        """SELECT spent, held, coalesce(sum(cost), 0) AS cost, coalesce(sum(at_most), 0) AS at_most
           FROM runs LEFT JOIN calls ON substr(run_id, 1, length(runs.id)) = runs.id GROUP BY runs.id"""
    )
    rig.close()
    for run in counters:
        assert (run.spent, run.held) == (run.cost, run.at_most), "the cap's counters parted from the ledger"
