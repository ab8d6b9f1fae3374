"""Fixtures for tests that need real servers."""

import shutil

import pytest

from models.config.settings import Settings
from models.store.schema import open_database
from tests.engine.rig import Chains, Rig
from tests.support.services import PostgresServer, RedisServer


@pytest.fixture(scope="session")
def postgres():
    with PostgresServer(fsync="off") as server:
        yield server


def _migrated(url):
    open_database(Settings(database_url=url)).engine.dispose()
    return url


@pytest.fixture(scope="session")
def sqlite_template(tmp_path_factory):
    _migrated(f"sqlite:///{(file := tmp_path_factory.mktemp('template') / 'proofmill.db')}")
    return file


@pytest.fixture(scope="session")
def postgres_template(postgres):
    return _migrated(postgres.new_database()).rpartition("/")[2]


@pytest.fixture(params=["sqlite", "postgresql"])
def database_url(request, tmp_path):
    """An empty database of each kind. For a `rig` it has its tables, copied from a template."""
    copied, fixture = "rig" in request.fixturenames, request.getfixturevalue
    if request.param == "postgresql":
        return fixture("postgres").new_database(fixture("postgres_template") if copied else "template1")
    file = tmp_path / "results" / "proofmill.db"
    if copied:
        file.parent.mkdir(exist_ok=True)
        shutil.copy(fixture("sqlite_template"), file)
    return f"sqlite:///{file}"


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
           FROM runs LEFT JOIN calls
               ON runs.id IN (run_id, (SELECT parent FROM runs AS maker WHERE maker.id = run_id))
           GROUP BY runs.id"""
    )
    rig.close()
    for run in counters:
        assert (run.spent, run.held) == (run.cost, run.at_most), "the cap's counters parted from the ledger"
