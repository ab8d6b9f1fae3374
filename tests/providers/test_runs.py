"""Whole searches, through the real command, over several wire formats."""

from dataclasses import replace
from decimal import Decimal

from models.exchange import Finish
from producer.simulator.search import script
from tests.support import wire_formats
from tests.support.needs import ROOT, wait_for
from tests.support.wire import COUNTS

STARTER = ROOT / "examples" / "starter_problem.md"
RATES = {"hit": 1, "miss": 10, "cache_write": 20, "output": 100}


def register(cli, wire, alias, api):
    server = wire(api, script)
    price = ", ".join(f"{name} = {rate}" for name, rate in RATES.items())
    cli.configure(f'[models.{alias}]\napi = "{api}"\nbase_url = "{server.url}"\nprice = {{ {price} }}')
    return server


def booked(cli, alias):
    rows = cli.sql("SELECT * FROM ledger WHERE model = :alias", alias=alias)
    return len(rows), {name: sum(getattr(row, name) for row in rows) for name in COUNTS}


def usd(*servers):
    return (
        sum(Decimal(server.bill()[name] * rate) for server in servers for name, rate in RATES.items()) / 10**6
    )


def test_a_hybrid_search_books_exactly_the_three_bills(cli, wire):
    apis = {"cheap": "deepseek", "strict": "anthropic", "slow": "openai-responses"}
    servers = {alias: register(cli, wire, alias, api) for alias, api in apis.items()}
    roles = ["--role", "auditor=strict", "--role", "final-auditor=strict,slow", "--role", "manager=slow"]
    result = cli("submit", STARTER, "--model", "cheap", *roles, "--budget", 500, "--json")
    assert (result.code, result.json["outcome"]) == (0, "proved"), result.err
    for alias, server in servers.items():
        assert server.turns
        assert booked(cli, alias) == (len(server.turns), server.bill())
    assert Decimal(result.json["usd"]) == usd(*servers.values())
    assert result.json["unsettled"]["calls"] == 0
    assert not any("tools" in seen.body for server in servers.values() for seen in server.requests)
    assert any("cache_control" in str(seen.body) for seen in servers["strict"].requests)


def polled_search(cli, wire):
    """Returns once the search's first call has been created and is being polled."""
    server = register(cli, wire, "slow", "openai-responses")
    server.hold = True
    cli.env["PROOFMILL_LEASE_SECONDS"] = "2"
    running = cli.start("submit", STARTER, "--model", "slow", "--baseline", "--budget", 500)
    wait_for(lambda: any(seen.method == "GET" for seen in server.requests))
    return server, running


def test_a_worker_killed_during_a_background_response_causes_one_create(cli, wire):
    server, running = polled_search(cli, wire)
    running.process.kill()
    cli.kill_stack()
    interrupted = server.requests[0].body
    server.hold = False
    result = cli("resume", "--json")
    assert (result.json["state"], result.json["unsettled"]["calls"]) == ("done", 0), result.err
    assert [seen.body for seen in server.requests].count(interrupted) == 1
    assert booked(cli, "slow") == (len(server.turns), server.bill())
    assert Decimal(result.json["usd"]) == usd(server)


def test_with_web_only_authors_search_and_all_of_it_is_booked_and_shown(cli, wire):
    server = register(cli, wire, "mine", "anthropic")
    submit = "submit", STARTER, "--model", "mine", "--web", "--budget", 100
    assert "search_price" in cli(*submit).err
    cli.configure("search_price = 10")
    refused = cli(*submit).err
    assert "searches the web" in refused and "--soft-cap" in refused and not server.requests
    assert "Hosted search: direct on mine, up to 8 a call" in cli(*submit, "--dry-run").out

    def pause_once(handler):
        paused = handler.seen.may_search and not any(turn.usage.searches for turn in server.turns)
        events = server.events(handler.seen)
        if paused:
            events = wire_formats.anthropic(replace(server.turns[-1], text="", finish=Finish.PAUSED))
        handler.stream(events)

    server.respond = pause_once
    result = cli(*submit, "--soft-cap", "--json")
    assert (result.code, result.json["outcome"]) == (0, "proved"), result.err
    rows = cli.sql("SELECT * FROM ledger WHERE searches > 0 ORDER BY job")
    assert {(row.role, row.usd_searches) for row in rows} == {("direct", 0.02), ("explorer", 0.02)}
    assert [(row.role, row.finish) for row in rows[:2]] == [("direct", "paused"), ("direct", "stop")]
    resumed = [seen.body for seen in server.requests if seen.may_search][1]
    assert resumed["messages"][-1]["content"][-1]["type"] == "web_search_tool_result"
    assert Decimal(result.json["usd"]) == usd(server) + len(rows) * Decimal("0.02")
    assert (result.json["searches"], result.json["unsettled"]["calls"]) == (2 * len(rows), 0)
    shown = cli("show", rows[0].job).out
    assert wire_formats.QUERY in shown and wire_formats.FOUND in shown and "Searches: 2" in shown
