"""The real command, embedded stack, Celery, broker and HTTP."""

import csv
import io
import json
import os
import shutil
import signal
import tempfile
from collections import Counter
from decimal import Decimal
from pathlib import Path

import pytest
import redis

from producer.simulator.search import script
from producer.stack.home import Home
from tests.support.needs import ROOT, program, wait_for
from tests.support.served import Turnstile, billed

STARTER = ROOT / "examples" / "starter_problem.md"


def in_flight(cli):
    return cli.sql("SELECT count(*) FROM calls WHERE state = 'open'")[0][0]


def held_search(cli, serve, *flags, free=1):
    """A search whose first `free` calls are stored, and whose four explorers are then all in flight."""
    turnstile = Turnstile(script, free)
    server = serve(turnstile)
    running = cli.start("submit", STARTER, "--model", "mine", "--no-direct", "--json", *flags)
    wait_for(lambda: len(turnstile.held) >= 4)
    return running, turnstile, server


def bought_twice(server):
    counts = Counter(json.dumps(request["messages"]) for request in server.requests)
    return sum(count - 1 for count in counts.values())


@pytest.mark.parametrize("broker", ["redis-server", "fakeredis"])
def test_the_ledger_equals_the_bill_and_the_stack_leaves_nothing_behind(cli, serve, broker, tmp_path):
    if broker == "fakeredis":
        cli.env["PATH"] = str(tmp_path)
    else:
        program(broker)
    temporary = Path(tempfile.mkdtemp())
    cli.env["TMPDIR"] = str(temporary)
    for shadow in ("models", "worker", "producer"):
        (cli.folder / shadow).mkdir()
        (cli.folder / shadow / "__init__.py").write_text("raise SystemExit('shadowed')")
    server = serve(key="sk-planted-key", entry='key_env = "MY_KEY"')
    (cli.folder / ".env").write_text("MY_KEY=sk-planted-key\n")

    result = cli("submit", STARTER, "--model", "mine", "--json", "--progress-file", "progress.jsonl")

    summary, bill = result.json, server.bill()
    assert (result.code, summary["state"], summary["outcome"], summary["simulated"]) == (
        0,
        "done",
        "proved",
        True,
    )
    assert billed(summary) == bill and bill["hit"] > 0
    price = bill["hit"] * Decimal("0.022") + bill["miss"] * Decimal("0.66") + bill["output"] * Decimal("1.98")
    assert Decimal(summary["usd"]) == price / 10**6
    assert summary["unsettled"] == {"calls": 0, "usd_at_most": "0"}
    folder = Path(summary["folder"])
    assert {"routes", "counterexamples", "audits", "ledger", "final.md", "report.html"} <= {
        path.name for path in folder.iterdir()
    }
    assert json.loads((cli.folder / "progress.jsonl").read_text().splitlines()[-1])["usd"] == summary["usd"]
    assert cli.stack_is_gone()
    assert [path.name for path in folder.parent.glob("proofmill.db*")] == ["proofmill.db"]
    temporary.rmdir()
    stored = [path for path in (cli.folder / "results").rglob("*") if path.is_file()]
    assert not [path for path in stored if b"sk-planted-key" in path.read_bytes()]


def test_after_kill_9_of_everything_a_resume_buys_no_stored_reply_again(cli, serve):
    running, turnstile, server = held_search(cli, serve, free=3)  # Too few for any route to reach its audit.
    wait_for(lambda: in_flight(cli) == 4)
    sockets = Home.of(cli.settings).sockets.resolve()
    running.send(signal.SIGKILL)
    cli.kill_stack()
    wait_for(lambda: not sockets.exists())
    turnstile.open()

    status = cli("status", "--json").json
    assert (status["state"], status["calls"], status["unsettled"]["calls"]) == ("paused", 7, 4)
    summary = cli("resume", "--json").json

    assert summary["outcome"] == "proved"
    assert bought_twice(server) == summary["unsettled"]["calls"] == 4
    assert summary["calls"] == server.bill()["calls"]


def test_after_kill_9_of_the_producer_the_stack_stores_the_calls_in_flight_and_ends(cli, serve):
    running, turnstile, server = held_search(cli, serve)
    running.send(signal.SIGKILL)
    wait_for(lambda: cli.sql("SELECT 1 FROM runs WHERE state = 'paused'"))
    turnstile.open()
    wait_for(cli.stack_is_gone)
    assert billed(cli("status", "--json").json) == server.bill()
    assert len(server.requests) == 5


def test_a_producer_replaces_a_stack_that_dies(cli, serve):
    running, turnstile, _ = held_search(cli, serve)
    cli.kill_stack()
    turnstile.open()
    assert running.wait().json["outcome"] == "proved"


def test_a_first_ctrl_c_lets_paid_calls_finish(cli, serve):
    running, turnstile, server = held_search(cli, serve)
    running.send(signal.SIGINT)
    wait_for(lambda: "4 calls in flight" in running.err and "producer resume" in running.err)
    assert running.process.poll() is None
    turnstile.open()
    result = running.wait()
    assert (result.code, result.json["state"], result.json["calls"]) == (130, "paused", 5)
    assert billed(result.json) == server.bill()


def test_a_second_ctrl_c_does_not_wait_and_cancel_stops_the_calls(cli, serve):
    running, turnstile, _ = held_search(cli, serve)
    running.send(signal.SIGINT)
    wait_for(lambda: "Ctrl-C again" in running.err)
    running.send(signal.SIGINT)
    assert running.wait().code == 130
    cancelled = cli("cancel", "--json").json
    assert (cancelled["state"], cancelled["in_flight"], cancelled["unsettled"]["calls"]) == (
        "cancelled",
        [],
        4,
    )
    wait_for(cli.stack_is_gone)
    turnstile.open()
    assert "cancelled" in cli("resume").err


def test_a_detached_run_outlives_its_producer_and_shares_its_stack(cli, serve):
    running, turnstile, _ = held_search(cli, serve, "--detach")
    run = running.wait().json["run"]
    pid = Home.of(cli.settings).pid_file.read_text()
    serve(alias="keyed", key="second-key", entry='key_env = "SECOND_KEY"')
    second = cli(
        "submit", STARTER, "--model", "keyed", "--baseline", "--json", env={"SECOND_KEY": "second-key"}
    )
    assert second.json["state"] == "done"
    assert Home.of(cli.settings).pid_file.read_text() == pid

    assert len(cli("pause", run, "--json").json["in_flight"]) == 4
    assert cli("resume", run[-4:], "--detach", "--json").json["state"] == "running"
    turnstile.open()
    watched = cli("watch", run, "--json")
    assert (watched.code, watched.json["outcome"]) == (0, "proved")
    wait_for(cli.stack_is_gone)
    assert [listed["run"] for listed in cli("runs", "--json").json["runs"]] == [second.json["run"], run]


def test_a_run_pauses_for_a_key_then_for_its_budget_and_its_ledger_reads_back(cli, serve):
    server = serve(key="right", entry='key_env = "MY_KEY"')
    refused = cli("submit", STARTER, "--model", "mine", "--budget", "0.2", env={"MY_KEY": "wrong"})
    assert refused.code == 4 and "401" in refused.out and "producer resume" in refused.out
    cli.env["MY_KEY"] = "right"
    short = cli("resume", "--json")
    assert short.code == 4 and "short" in short.json["reason"]
    done = cli("resume", "--budget", "10", "--json")
    assert (done.code, bought_twice(server)) == (0, 0)

    rows = list(csv.DictReader(io.StringIO(cli("ledger", "--format", "csv").out)))
    assert sum(Decimal(row["usd"]) for row in rows) == Decimal(done.json["usd"])
    assert (rows[0]["state"], rows[1]["model_returned"]) == ("refused", "deepseek-v4-pro")
    assert json.loads(rows[1]["raw_usage"])["completion_tokens"] == int(rows[1]["output"])
    groups = cli("ledger", "--by", "role", "--by", "day", "--json").json["groups"]
    exported = map(
        json.loads, cli("ledger", "--by", "role", "--by", "day", "--format", "jsonl").out.splitlines()
    )
    assert [row["usd"] for row in exported] == [group["usd"] for group in groups]
    assert sum(group["calls"] for group in groups) == server.bill()["calls"]
    shown = cli("show", rows[1]["job"]).out
    assert all(part in shown for part in ("numerical radius", "Reply", "SIMULATED", "Cost of attempt 2"))
    assert "SIMULATED" in cli("ledger").out and "SIMULATED" in cli("runs").out


def test_the_stack_replaces_a_broker_that_dies(cli, serve):
    program("redis-server")
    cli.env["PROOFMILL_LEASE_SECONDS"] = "12"
    running, turnstile, _ = held_search(cli, serve)
    with redis.Redis(unix_socket_path=str(Home.of(cli.settings).sockets.resolve() / "broker")) as broker:
        os.kill(broker.info()["process_id"], signal.SIGKILL)
    turnstile.open()
    assert running.wait().json["outcome"] == "proved"


def test_odd_file_names_and_terminals_are_no_error(cli):
    problem = shutil.copy(STARTER, cli.folder / os.fsdecode("问题".encode() + b"\xe9.md"))
    result = cli("submit", problem, "--model", "simulator", "--baseline", env={"PYTHONIOENCODING": "latin-1"})
    assert "Traceback" not in result.err and "\\u95ee" in result.out


def test_a_detached_run_ends_by_writing_its_report(cli):
    run = cli("submit", STARTER, "--model", "simulator", "--baseline", "--detach", "--json").json["run"]
    wait_for(cli.stack_is_gone)
    assert json.loads((cli.folder / "results" / run / "run.json").read_text())["state"] == "done"
    assert (cli.folder / "results" / run / "report.html").exists()
