import pytest

from tests.fleet.fleet import Fleet


@pytest.fixture
def fleet(cli, broker, postgres):
    return Fleet(cli, broker.url, postgres.new_database())
