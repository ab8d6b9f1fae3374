"""Sweeps whose formulas were graded by an earlier release.

0002-formulas is what 907d8c7 stored when its cap paused a sweep in the middle of an item, and 0005-formulas
the same sweep after 8c7b22d had bought a few more samples. Each item is a point such as (1, x+1). Every
reply is right, in one of three spellings, and the two releases spell its vote differently.
"""

import json
import re

import pytest

from models.store.database import Database
from producer.simulator.script import ScriptedReply
from tests.commands.test_upgrade import check_statuses, restore

ITEMS, STREAK = 3, 3


def in_a_new_spelling(asked):
    number = re.search(r"\d+", asked.prompt)[0]
    return ScriptedReply(rf"\boxed{{({number}, x+2-1)}}")


@pytest.mark.parametrize(
    ("name", "lacking", "database_url"),
    [("0002-formulas", 5, "sqlite"), ("0005-formulas", 2, "sqlite"), ("0005-formulas", 2, "postgresql")],
    indirect=["database_url"],
)
def test_old_and_new_samples_vote_together_and_none_is_bought_twice(cli, serve, name, lacking, database_url):
    earlier = restore(name, cli, database_url)
    run = earlier["sweep"]["run"]
    (sweep,) = earlier["sweep"]["sweeps"]
    sweep["warnings"] = [each for each in sweep["warnings"] if not each.startswith("The grader changed")]
    check_statuses(cli, earlier)
    assert cli("report", run).code == 0
    assert "offx6" in (cli.folder / "results" / run / "report.html").read_text()

    server = serve(in_a_new_spelling)
    cli.env["DEEPSEEK_API_KEY"] = "key"
    resumed = cli("resume", run, "--budget", 1, "--repeats", 2, "--json")
    assert "graded again" in resumed.err
    assert (resumed.json["state"], resumed.json["arms"][0]["accuracy"]) == ("done", 1)
    assert len(server.requests) == lacking + ITEMS * STREAK, "the rest of the first repeat, and the second"
    exported = cli("export", run, "--table", "samples").out.splitlines()
    assert len({json.loads(line)["vote"] for line in exported}) == ITEMS
    assert "graded again" not in cli("resume", run).err


def test_a_refused_resume_leaves_the_results_whole(cli):
    earlier = restore("0002-formulas", cli, cli.settings.database)["sweep"]
    before = cli("status", earlier["run"], "--json").json
    assert "can only grow" in cli("resume", earlier["run"], "--n", 1).err
    after = cli("status", earlier["run"], "--json").json
    assert after["arms"] == before["arms"] and after["arms"][0]["accuracy"] == 1


def test_a_fleets_sweep_with_old_votes_waits_for_a_resume(cli, database_url):
    run = restore("0002-formulas", cli, database_url)["sweep"]["run"]
    database = Database(cli.settings)
    with database.write() as tx:
        tx.run("UPDATE runs SET state = 'running', stack = NULL")
    database.engine.dispose()
    status = cli("status", run, "--json").json
    assert (status["state"], status["reason"]) == ("paused", "proofmill was upgraded while it ran.")
