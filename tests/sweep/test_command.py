"""The real command, on the embedded stack, against local servers."""

import csv
import re
import shlex
import sys
from decimal import Decimal

from producer.simulator.provider import Fault
from producer.simulator.script import ScriptedReply
from tests.support.llama import llama  # noqa: F401
from tests.support.needs import ROOT, public_data
from tests.support.served import billed
from tests.sweep.support import arithmetic


def number_in(asked):
    return int(re.search(r"\d+", asked.prompt)[0])


def rows(path):
    with path.open(newline="") as file:
        return list(csv.DictReader(file))


def test_the_simulator_prints_the_eleven_arms(cli):
    result = cli("sweep", "--suite", "countdown6", "--n", 12, "--model", "simulator")
    assert result.code == 0, result.err
    assert len(re.findall(r"^(?:off|low|high|max)x\d\*? +\d+\.\d% ", result.out, re.M)) == 11
    assert "SIMULATED" in result.out and "too few to tell" in result.out
    run = cli("status", "--json").json
    assert 12 * 10 <= run["calls"] <= 12 * 21
    arms = {arm["arm"]: arm for arm in run["arms"]}
    assert arms["offx1"]["accuracy"] < arms["maxx1"]["accuracy"]
    assert (
        arms["offx1"]["tokens"]["output"]
        < arms["lowx1"]["tokens"]["output"]
        < arms["maxx1"]["tokens"]["output"]
    )


def test_agreeing_samples_then_second_thoughts(cli, serve):
    server = serve(lambda asked: ScriptedReply(f"#### {number_in(asked)}.001", "Hm."))
    run = cli("sweep", "--data", arithmetic(cli.folder, 3), "--n", 2, "--model", "mine", "--json").json
    assert run["calls"] == 2 * 10 and billed(run) == {name: server.bill()[name] for name in billed(run)}
    assert {arm["accuracy"] for arm in run["arms"]} == {0}
    assert sum(Decimal(arm["usd"]) for arm in run["arms"]) > Decimal(run["usd"])

    lenient = shlex.join([sys.executable, str(ROOT / "examples/custom_suite.grader.py")])
    again = cli("rescore", "--grader", lenient, "--stop", "decided", "--json").json
    bounds = {arm["arm"]: arm["bounds"] for arm in again["arms"]}
    assert (bounds["lowx4"], bounds["lowx8"]) == ([1, 1], [0, 1])
    assert again["sweeps"][0]["sha256"]["grader"] != run["sweeps"][0]["sha256"]["grader"]
    assert len(server.requests) == 2 * 10

    longer = cli("resume", "--n", 3, "--arms", "maxx2", "--json").json
    assert len(server.requests) == longer["calls"] == 3 * 11
    assert longer["arms"][-1]["arm"] == "maxx2"
    assert cli("status", "--json").json["arms"] == longer["arms"]


def test_thinking_stays_off_through_retries_and_a_failure_is_missing(cli, serve):
    refused = {2}

    def script(asked):
        if number_in(asked) in refused:
            raise Fault("400")
        if asked.repeat == 0:
            raise Fault("500")
        return ScriptedReply(f"#### {number_in(asked)}", "I think anyway.")

    server = serve(script, always_think=True)
    run = cli(
        "sweep", "--data", arithmetic(cli.folder, 2), "--model", "mine", "--arms", "off×1", "--json"
    ).json
    assert len(server.requests) >= 3
    assert all(request["thinking"] == {"type": "disabled"} for request in server.requests)
    (arm,) = run["arms"]
    assert (arm["missing"], arm["bounds"], arm["thought_anyway"]) == (1, [0.5, 1], 1)
    refused.clear()
    assert "offx1*!" in cli("retry").out
    assert cli("status", "--json").json["arms"][0]["bounds"] == [1, 1]


def test_a_batch_shares_one_budget_and_pauses_on_a_common_prefix(cli, serve):
    serve(lambda asked: ScriptedReply(f"#### {number_in(asked)}", "Hm. " * 300))
    flags = [
        "--data",
        arithmetic(cli.folder, 30),
        "--model",
        "mine",
        "--seed",
        "0,1",
        "--arms",
        "lowx1,highx2",
    ]
    result = cli("sweep", *flags, "--max-tokens", 400, "--budget", "0.02", "--json")
    assert result.code == 4 and Decimal(result.json["usd"]) <= Decimal("0.02")
    finished = [sweep["items_finished"] for sweep in result.json["sweeps"]]
    assert all(0 < items < 30 for items in finished)
    assert [(arm["seed"], arm["calls"]) for arm in result.json["arms"]] == [
        (seed, samples * finished[seed]) for seed in (0, 1) for samples in (1, 2)
    ]


def test_nothing_is_sent_by_a_dry_run_a_self_check_or_bad_input(cli, serve):
    server = serve()
    plan = cli("sweep", "--suite", "countdown6", "--n", 165, "--model", "mine", "--dry-run", "--json").json
    assert round(plan["detectable_difference"], 2) == 0.1 < plan["detectable_among_all_arms"]
    assert cli("sweep", "--self-check", "--json").json["passed"]
    refused = cli("sweep", "--suite", "countdown6", "--model", "mine", "--arms", "offx1,mediumx2")
    assert (refused.code, refused.err.count("\n")) == (1, 1) and "mediumx2" in refused.err
    assert server.requests == []


def on_llama(cli, server, *flags):
    cli.configure(server.config("tiny"))
    data = ["--suite", "gsm8k", "--data", public_data("gsm8k/test.jsonl"), "--n", 2]
    run = cli("sweep", *data, "--model", "tiny", "--max-tokens", 16, *flags, "--json").json
    assert (run["state"], run["tokens"]["output"]) == ("done", server.counts()["output"])
    assert len(rows(cli.folder / "results" / run["run"] / "ledger/calls.csv")) == run["calls"]
    return [(arm["arm"], arm["calls"], arm["missing"]) for arm in run["arms"]]


def test_gsm8k_on_the_real_llama_server(cli, llama):  # noqa: F811
    assert on_llama(cli, llama, "--arms", "offx1,offx2") == [("offx1", 2, 0), ("offx2", 4, 0)]


def test_a_ladder_on_the_real_llama_server(cli, llama):  # noqa: F811
    assert on_llama(cli, llama, "--ladder", "4,8") == [("think4x1", 4, 0), ("think8x1", 4, 0)]


def test_the_simulator_is_better_at_more_effort_on_a_custom_suite(cli):
    flags = ["--data", ROOT / "examples/custom_suite.csv", "--arms", "offx1,maxx1", "--repeats", 3]
    run = cli("sweep", *flags, "--model", "simulator", "--json").json
    off, most = (arm["accuracy"] for arm in run["arms"])
    assert 0.2 < off < 0.7 < most
    assert [group["items"] for group in run["sweeps"][0]["groups"]] == [4, 4, 4]
