"""A conversation of many turns through the command: across a kill, and in a provider's batches."""

import json
import signal
import threading

import pytest

from producer.simulator.script import ScriptedReply
from tests.support.batches import Batches
from tests.support.needs import wait_for
from tests.support.served import Turnstile
from tests.verify.needs import sandbox
from tests.verify.scripts import PASS

EXPERIMENTS = 3


def curious(asked):
    """An auditor that passes the proof once it has seen the output of each of its experiments."""
    seen = sum(f"\n{number * 111}\n" in asked.prompt for number in range(1, EXPERIMENTS + 1))
    return ScriptedReply(PASS if seen == EXPERIMENTS else f"<experiment>print({seen + 1} * 111)</experiment>")


@pytest.fixture
def command(cli):
    sandbox()
    (cli.folder / "g.jsonl").write_text(json.dumps({"question": "P", "proof": "Q", "rating": 7}))
    return "calibrate", "g.jsonl", "--passes", 1, "--json", "--model"


def accepted(summary):
    false_rejects = summary["passes"][0]["false_rejects"]
    return (false_rejects["count"], false_rejects["of"]) == (0, 1)


def test_a_kill_loses_only_the_turn_in_flight(cli, serve, command):
    server = serve(turnstile := Turnstile(curious, free=2))
    running = cli.start(*command, "mine")
    wait_for(lambda: turnstile.held)
    running.send(signal.SIGKILL)
    cli.kill_stack()
    turnstile.open()
    summary = cli("resume", "--json").json
    assert accepted(summary) and summary["unsettled"]["calls"] == 1
    assert [len(request["messages"]) for request in server.requests] == [1, 3, 5, 5, 7]


def test_each_turn_goes_in_a_batch_of_its_own(cli, command):
    server = Batches("anthropic", curious)
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    cli.env["ANTHROPIC_API_KEY"] = "key"
    summary = cli(*command, "claude-opus-5-5", "--base-url", server.url, "--patience", "24h").json
    server.shutdown()
    server.server_close()
    assert accepted(summary) and server.sizes() == [1] * (EXPERIMENTS + 1)
