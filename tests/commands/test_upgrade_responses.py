"""Background responses that an earlier release left at a provider are collected, and not bought again.

stored/0002-responses has the rows that the release of schema 0002 wrote for four sweeps of two calls, whose
responses were all in progress. Its polls got a 500 until the jobs `failed`, or a 401, so that the run
`paused`. A third run was then `cancelled` without the key, and the worker of the fourth was `killed`.
"""

import pytest

from tests.commands.test_upgrade import restore
from tests.support.needs import wait_for
from tests.support.wire import wire  # noqa: F401 - a fixture


def upgraded(cli, server, database_url, opened_at=None):
    """Restores the runs, and gives the server their responses. Returns the runs' ids and their responses'."""
    stored = restore("0002-responses", cli, database_url, opened_at)
    calls = stored["tables"]["calls"]
    server.background |= {call["handle"]: server.answer(call["handle"], 0) for call in calls}
    cli.env |= {"MY_URL": server.url, "MY_KEY": "key"}
    cli.configure(
        '[models.mine]\napi = "openai-responses"\nbase_url_env = "MY_URL"\nkey_env = "MY_KEY"\n'
        'price = { hit = "1", miss = "1", output = "1" }'
    )
    runs = stored["names"]
    return runs, {name: {c["handle"] for c in calls if c["run_id"] == run} for name, run in runs.items()}


def created(server):
    return sum(seen.path == "/responses" for seen in server.requests)


@pytest.mark.parametrize(
    ("database_url", "opened_at"), [("sqlite", None), ("postgresql", "0005")], indirect=["database_url"]
)
def test_they_are_collected_or_cancelled(cli, wire, database_url, opened_at):  # noqa: F811
    runs, responses = upgraded(cli, server := wire("openai-responses"), database_url, opened_at)
    for command, name in ("resume", "killed"), ("resume", "paused"), ("retry", "failed"):
        status = cli(command, runs[name], "--json").json
        assert (status["state"], status["calls"], status["unsettled"]["calls"]) == ("done", 2, 0)
        wait_for(lambda name=name: responses[name] <= server.deleted)
    server.hold = True
    assert cli("cancel", runs["cancelled"]).code == 0
    assert (created(server), server.cancelled) == (0, responses["cancelled"])
    assert not cli.sql("SELECT id FROM submissions")
    assert not cli.sql("SELECT id FROM jobs WHERE state NOT IN ('done', 'cancelled')")


def test_those_that_the_provider_has_lost_are_bought_again_only_on_a_retry(cli, wire):  # noqa: F811
    runs, responses = upgraded(cli, server := wire("openai-responses"), cli.settings.database)
    server.deleted |= responses["paused"]
    cli.env["PROOFMILL_RETRY_SECONDS"] = "0.001"
    paused = cli("resume", runs["paused"], "--json").json
    assert (paused["state"], created(server)) == ("paused", 0) and "HTTP 404" in paused["reason"]
    retried = cli("retry", runs["paused"], "--json").json
    assert (retried["state"], retried["unsettled"]["calls"], created(server)) == ("done", 2, 2)
