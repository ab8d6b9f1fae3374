"""Adding a model, raising the cap, best of n, and importing our own export."""

import csv
import re
import shlex
import sys
from decimal import Decimal
from pathlib import Path

import pytest

from models.errors import UserError
from producer.kinds.sweep.results.labels import titles
from producer.kinds.sweep.revising.extending import revise
from producer.simulator.script import ScriptedReply
from tests.sweep.support import CONTEXT, Swept, arithmetic, drafted, solved
from worker.kinds.sweep.design import Batch


def test_a_model_joins_a_sweep_and_only_its_calls_are_bought(tmp_path):
    swept = Swept(solved, data=arithmetic(tmp_path, 3), arms="offx1,highx2", seed="0,1")
    new = swept.extend(model="deepseek-v4-pro")
    assert ({call.model for call in new}, len(new)) == ({"deepseek-v4-pro"}, 2 * 3 * 3)
    assert swept.extend(model="deepseek-v4-pro") == []
    (joint,) = swept.analysis.comparisons
    assert joint.standings[-1].label == "deepseek-v4-pro, seed 1 highx2"
    assert {call.key for call in swept.extend(model="deepseek-flash", arms="maxx1")} == {"max/0"}


def test_sweeps_of_a_batch_are_told_apart_by_what_differs(tmp_path):
    tables = ["temperature = 0.2", "temperature = 1.0", "name = 'short'\nmax-tokens = 99"]
    text = "model = 'simulator'\nsuite = 'countdown5'\nn = 1\n" + "".join(f"[[sweep]]\n{t}\n" for t in tables)
    (tmp_path / "batch.toml").write_text(text)
    found = titles(Batch.of(drafted(tmp_path / "batch.toml").spec).sweeps)
    tails = [title.removeprefix("countdown5 on simulator, seed 0, ") for title in found]
    assert tails == ["temperature 0.2, cap 100,000", "temperature 1.0, cap 100,000", "short"]


def test_best_of_n_goes_by_the_scorer_and_reads_every_sample(tmp_path):
    flags = {"data": arithmetic(tmp_path, 1), "arms": "lowx4"}
    scorer = shlex.join([sys.executable, "-Sc", "print(len(input()))"])
    swept = Swept(
        lambda call: "At length. #### 1" if call.key == "low/3" else "#### 0", scorer=scorer, **flags
    )
    assert (len(swept.calls), swept.arms["lowx4"].accuracy) == (4, 1)
    assert {rule.gain for rule in swept.result.rules if not rule.own} == {-1}
    for more, words in (({"select": "score"}, "--scorer"), ({"scorer": scorer, "stop": "lead"}, "--stop")):
        with pytest.raises(UserError, match=words):
            drafted(**flags, **more)


def test_a_cap_that_cuts_is_raised_for_whole_pools_and_the_export_imports_again(cli, serve):
    def script(asked):
        number = int(re.search(r"\d+", asked.prompt)[0])
        return ScriptedReply(
            f"- So:\n#### {number - asked.repeat % 3 * 2}", "Hm. " * (300 if number < 3 else 9)
        )

    server = serve(script)
    flags = ["--data", arithmetic(cli.folder, 4), "--model", "mine", "--arms", "offx1,offx6,lowx2"]
    first = cli("sweep", *flags, "--max-tokens", 100, "--repeats", 2, "--name", "mine")
    assert "the cap of 100 tokens is cutting off replies of mine" in first.err
    before = len(server.requests)

    run = cli("resume", "mine", "--max-tokens", 2000, "--json").json
    again = server.requests[before:]
    assert ({request["max_tokens"] for request in again}, len(again)) == ({2000}, 4 * 2 * 2), (
        "all of low, and no off"
    )
    assert (run["title"], run["arms"][2]["truncation_rate"]) == ("mine", 0)
    with (export := Path(run["folder"]) / "samples.csv").open(newline="") as file:
        rows = list(csv.DictReader(file))
    assert {(row["pool"], row["max_tokens"]) for row in rows} == {("off", "100"), ("low@2000", "2000")}
    assert 0 < sum(Decimal(row["usd"]) for row in rows) < Decimal(run["usd"])
    with export.with_name("ledger").joinpath("calls.csv").open(newline="") as file:
        ledger = {call["job"]: (call["usd"], call["output"]) for call in csv.DictReader(file)}
    for row in rows:
        assert ledger[row["job"]] == (row["usd"], row["output_tokens"])
        assert row["prompt"].startswith(f"What is {row['item']} + 0?")
        assert row["reply"] == f"'- So:\n#### {row['vote']}"

    copy = cli("import", export, "--json").json
    assert (copy["arms"], copy["simulated"], copy["usd"]) == (run["arms"], True, "0")
    assert copy["comparisons"][0]["arms"] == run["comparisons"][0]["arms"]
    assert [copy["sweeps"][0][name] for name in ("at_k", "rules")] == [
        run["sweeps"][0][n] for n in ("at_k", "rules")
    ]


def test_asking_for_more_items_than_there_are_is_a_warning(tmp_path, capsys):
    data, warning = arithmetic(tmp_path, 3), "The custom suite has only 3 items; using all of them."
    assert drafted(suite="custom", data=data, n=5, arms="offx1", seed="0,1").warnings == [warning]
    assert drafted(suite="custom", data=data, n=3, arms="offx1").warnings == []
    assert revise(CONTEXT, Swept(solved, data=data, n=2, arms="offx1"), {"n": 5}).warnings == [warning]
    assert capsys.readouterr().err == ""
