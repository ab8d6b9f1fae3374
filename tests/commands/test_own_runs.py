"""A command that names no run changes only what this user started in this folder."""

import os
from concurrent.futures import ThreadPoolExecutor
from contextlib import chdir
from pathlib import Path

import pytest

import proofmill
from models.config.settings import Settings
from models.store import runs, starters
from models.store.schema import open_database
from producer.context import Context
from producer.runs.opening import open_own_run
from tests.engine.rig import echo
from tests.support.cli import Cli

PROBLEM = "Prove that 2 is prime."


@pytest.fixture
def fleet(cli, here, broker, database_url):
    """A fleet with no worker, so that its runs stay as they are."""
    for variables in (cli.env, os.environ):
        variables |= {"PROOFMILL_BROKER_URL": broker.url, "PROOFMILL_DATABASE_URL": database_url}


def states(cli):
    return dict(cli.sql("SELECT id, state FROM runs WHERE deleted_at IS NULL"))


def sweep(**flags):
    return proofmill.sweep(**{"suite": "countdown5", "n": 1, "arms": "offx1", "model": "simulator"} | flags)


@pytest.mark.parametrize("database_url", ["postgresql"], indirect=True)
def test_a_colleagues_newer_run_is_left_alone(fleet, cli):
    mine = sweep().id
    (elsewhere := Cli(cli.folder / "elsewhere")).folder.mkdir()
    elsewhere.env = cli.env
    with chdir(elsewhere.folder):
        latest = proofmill.open()
        for change in (latest.cancel, latest.pause, latest.resume, latest.retry):
            with pytest.raises(proofmill.Error, match="not on record as started by you"):
                change()
        for command in ("cancel", "pause", "resume", "retry"):
            refused = elsewhere(command)
            assert refused.code == 1 and mine in refused.err, command
        theirs = sweep().pause().id
    assert cli("status", "--json").json["run"] == theirs
    assert proofmill.open().id == cli("cancel", "--json").json["run"] == mine
    assert cli("delete", "--older-than", 0, "--yes", "--json").json["deleted"] == [mine]
    assert states(cli) == {theirs: "paused"}
    assert proofmill.open(theirs).cancel().state == "cancelled"


def own(database, **settings):
    with database.read() as tx:
        return [run.id for run in starters.own_runs(tx, database, Settings(**settings))]


def started(rig, *, on_record=True):
    run_id = rig.submit(rig.model(rig.serve(echo)), lanes=1)
    if on_record:
        with rig.database.write() as tx:
            starters.record(tx, rig.database, run_id)
    return run_id


def test_another_user_in_the_same_folder_is_told_apart(rig, monkeypatch):
    mine = started(rig)
    others = [("os.getuid", 4321), ("getpass.getuser", "colleague")]
    others += [] if rig.database.file else [("socket.gethostname", "their-laptop")]
    for function, value in others:
        with monkeypatch.context() as patch:
            patch.setattr(function, lambda value=value: value)
            assert own(rig.database) == []
            started(rig)
    assert own(rig.database) == [mine]


def test_a_run_of_an_earlier_release_counts_only_in_a_personal_database(rig, monkeypatch):
    earlier = started(rig, on_record=False)
    assert own(rig.database) == ([earlier] if rig.database.file else [])
    assert own(rig.database, broker_url="redis://fleet") == []
    if file := rig.database.file:
        file.chmod(0o660)
        assert own(rig.database) == []
        file.chmod(0o600)
        with monkeypatch.context() as patch:
            patch.setattr("getpass.getuser", lambda: "colleague")
            started(rig)
        assert own(rig.database) == []


@pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)
@pytest.mark.parametrize("on_record", [True, False])
def test_a_folder_that_was_moved_keeps_its_runs(rig, tmp_path, tmp_path_factory, monkeypatch, on_record):
    monkeypatch.chdir(tmp_path)
    run_id = started(rig, on_record=on_record)
    with rig.database.write() as tx:
        runs.stop(tx, run_id, runs.RunState.PAUSED, None)
    rig.database.engine.dispose()
    moved = tmp_path.rename(tmp_path_factory.mktemp("moved") / "project")
    try:
        monkeypatch.setattr("socket.gethostname", lambda: "renamed")
        assert open_own_run(Context.load(), None).id == run_id
    finally:
        moved.rename(tmp_path)


def again(start):
    with pytest.warns(proofmill.ProofmillWarning, match="same options and input"):
        return start()


@pytest.mark.filterwarnings("ignore::proofmill.ProofmillWarning")
def test_cells_that_race_get_one_run(fleet, cli):
    open_database(cli.settings)
    with ThreadPoolExecutor() as cells:
        found = set(cells.map(lambda _: sweep().id, range(3)))
    assert len(found) == 1 and found == set(states(cli))


@pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)
def test_a_cell_that_is_run_again_gets_its_unfinished_run(fleet, cli):
    def submit(**flags):
        return proofmill.submit("problem.md", model="simulator", **{"budget": 5} | flags)

    def set_state(state):
        with open_database(cli.settings).write() as tx:
            tx.run("UPDATE runs SET state = :state", state=state)

    Path("problem.md").write_text(PROBLEM)
    first = submit()
    assert again(lambda: proofmill.submit(PROBLEM, model="simulator", budget="5.00")).id == first.id
    assert isinstance(submit(dry_run=True), proofmill.DryRun)
    set_state("failed")
    assert again(submit).state == "failed"

    command_line = cli("submit", "problem.md", "--model=simulator", "--budget=5", "--detach", "--json")
    others = [command_line.json["run"], submit(fresh=True).id, submit(budget=6).id, submit(name="a").id]
    set_state("done")
    assert again(lambda: submit(name="a")).id == others[-1]
    others.append(submit().id)
    Path("problem.md").write_text("Prove that 3 is prime.")
    others.append(submit(name="a").id)
    set_state("cancelled")
    others.append(submit(name="a").id)
    assert len({first.id, *others}) == 8


@pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)
@pytest.mark.parametrize(
    "start",
    [
        lambda text: proofmill.audit(f"**Theorem 1.** {text}\n\n*Proof.* Clear. ∎", model="simulator"),
        lambda text: proofmill.submit([text, "Prove that 5 is prime."], model="simulator"),
        lambda text: sweep(suite="custom", data=[{"question": text, "answer": 2}]),
    ],
    ids=["paper", "list", "rows"],
)
def test_input_held_in_memory_is_known_by_its_content(fleet, start):
    first = start(PROBLEM).id
    assert start("Prove that 3 is prime.").id != first == again(lambda: start(PROBLEM)).id
