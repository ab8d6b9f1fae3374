"""The dollar cap, through the real command, on models whose `max_tokens` bounds nothing."""

import json
from decimal import Decimal

import pytest

from models.exchange import Usage
from tests.support.backends import AGENTS, install
from tests.support.needs import ROOT

STARTER = ROOT / "examples" / "starter_problem.md"
SWEEP = ["sweep", "--suite", "countdown5", "--n", 12, "--max-tokens", 2000, "--json"]
THINKS_LONG = Usage(miss=100, output=30_050, reasoning=30_000)  # $0.1805 on grok-4.7.


@pytest.fixture
def grok(cli, wire):
    server = wire("openai-chat")
    server.usage = THINKS_LONG
    for name in "grok-4.7", "grok-4.3":
        cli.configure(f'[models."{name}"]\nbase_url = "{server.url}"')
    return server


def test_grok_does_not_start_under_a_cap_that_one_call_can_pass(cli, grok):
    sweep = [*SWEEP, "--model", "grok-4.7", "--arms", "highx1"]
    refused = cli(*sweep, "--budget", 1)
    assert (refused.code, grok.requests) == (1, [])
    assert "--budget 3.01" in refused.json["error"] and "--soft-cap" in refused.json["error"]
    planned = cli(*sweep, "--budget", 1, "--dry-run").json
    assert planned["estimate"]["affordable_at_once"] == 0 and "--soft-cap" in planned["notes"][-1]

    held = cli(*sweep, "--budget", 4)
    assert (held.code, held.json["calls"], held.json["usd"]) == (4, 6, "1.083")


def test_under_a_soft_cap_grok_pauses_at_its_first_overrun_and_then_at_the_cap(cli, grok):
    first = cli(*SWEEP, "--model", "grok-4.7", "--arms", "highx1", "--budget", 1, "--soft-cap")
    assert (first.code, first.json["calls"], first.json["soft_cap"]) == (4, 1, True)
    second = cli("resume", "--json").json
    assert second["reason"].startswith("The budget") and Decimal("0.6") < Decimal(second["usd"]) <= 1
    hard = cli("resume", "--hard-cap", "--budget", 2, "--json").json
    assert (hard["calls"], hard["soft_cap"]) == (second["calls"], False) and "--soft-cap" in hard["reason"]
    assert cli("resume", "--soft-cap", "--budget", 3, "--json").json["state"] == "done"
    assert len(grok.turns) == 12


def test_with_thinking_off_grok_needs_no_flag(cli, grok):
    grok.usage = None
    assert cli(*SWEEP, "--model", "grok-4.3", "--arms", "offx1", "--budget", 1).code == 0


@pytest.mark.parametrize(
    ("arguments", "flag"),
    [
        ([STARTER, "--model", "simulator", "--role", "final-auditor=grok-4.7", "--budget", 1], "--budget"),
        ([STARTER, "--model", "grok-4.7", "--daily-budget", 1], "--daily-budget"),
        (
            [STARTER, STARTER.with_name("false_statement.md"), "--model", "grok-4.7", "--budget-each", 1],
            "-each",
        ),
    ],
)
def test_any_role_and_any_cap_is_checked_before_the_first_call(cli, grok, arguments, flag):
    error = cli("submit", *arguments, "--json").json["error"]
    assert error.startswith("Nothing was started") and f"{flag} 3." in error
    assert not (cli.folder / "results" / "proofmill.db").exists()


def test_a_server_that_has_passed_max_tokens_is_not_trusted_again(cli, wire):
    server = wire("openai-chat")
    server.usage = THINKS_LONG
    mine = ["--model", "mine", "--base-url", server.url, "--price", "1,1,6", "--arms", "highx1"]
    assert cli(*SWEEP, *mine, "--budget", "0.9", "--concurrency", 1).json["calls"] == 1
    resumed = cli("resume", "--concurrency", 64, "--json").json
    assert resumed["calls"] == 1 and "--soft-cap" in resumed["reason"]


LOGINS = {
    ("codex", True): "echo Logged in using ChatGPT >&2",
    ("codex", False): "echo API key configured >&2",
    ("claude-code", True): """echo '{"loggedIn": true, "authMethod": "claude.ai"}'""",
    ("claude-code", False): """echo '{"authMethod": "claude.ai", "apiKeySource": "/login managed key"}'""",
}
ANSWERS = {
    "codex": [
        {"type": "item.completed", "item": {"type": "agent_message", "text": "1"}},
        {"type": "turn.completed", "usage": {"input_tokens": 9000, "output_tokens": 90_000}},
    ],
    "claude-code": [
        {
            "type": "result",
            "result": "1",
            "usage": {"input_tokens": 90, "output_tokens": 90},
            "total_cost_usd": 1,
        }
    ],
}


def agent(cli, api, *, subscription, events=None):
    answer = "; ".join(f"echo '{json.dumps(event)}'" for event in events or ANSWERS[api])
    script = f'if [ "$2" = status ]; then {LOGINS[api, subscription]}; else {answer}; fi'
    cli.env |= install(cli.folder, AGENTS[api], script)
    return [*SWEEP, "--model", api, "--arms", "highx1"]


@pytest.mark.parametrize("api", AGENTS)
def test_a_subscription_is_free_and_a_billed_agent_needs_a_cap_that_covers_it(cli, api):
    refused = cli(*agent(cli, api, subscription=False), "--budget", "0.1")
    assert refused.code == 1 and "--soft-cap" in refused.json["error"]
    assert ("--budget" in refused.json["error"]) == (api == "claude-code"), "no cap covers Codex"
    done = cli(*agent(cli, api, subscription=True), "--budget", "0.1").json
    assert (done["state"], done["calls"], done["usd"]) == ("done", 12, "0")


def test_a_key_goes_over_codexs_subscription_and_free_goes_over_its_login(cli):
    sweep = agent(cli, "codex", subscription=True)
    assert "--soft-cap" in cli(*sweep, env={"CODEX_API_KEY": "key"}).json["error"]
    cli.configure("[models.codex]\nfree = true")
    assert cli(*agent(cli, "codex", subscription=False)).json["state"] == "done"


def test_codex_that_stops_at_its_allowance_pauses_and_is_shown_as_unbounded(cli):
    events = [ANSWERS["codex"][0], {"type": "turn.failed", "error": {"message": "budget reached"}}]
    sweep = agent(cli, "codex", subscription=False, events=events)
    paused = cli(*sweep, "--soft-cap").json
    assert (paused["state"], paused["unsettled"]) == ("paused", {"calls": 1, "usd_at_most": "Infinity"})
    job = cli("ledger", "--format", "jsonl").json["job"]
    for command in ["status"], ["ledger"], ["show", job]:
        assert "an unbounded sum" in cli(*command).out
    assert "an unbounded sum" in (cli.folder / "results" / paused["run"] / "report.html").read_text()
    cli("resume")
    first, second = (row.at_most for row in cli.sql("SELECT at_most FROM calls ORDER BY started_at"))
    assert second == 2 * first
