"""No call starts unless its reply can be stored, and `status`, `doctor` and the log name each stall."""

import shutil
import subprocess
import sys
import threading
from collections import namedtuple

import pytest
from celery import Celery

from models.store import fleet as workers
from models.store import sqlite_file
from producer.stack.home import Home
from tests.fleet.fleet import SWEEP, answer
from tests.support.needs import wait_for
from tests.support.served import Turnstile, billed
from worker.transport.serve import _pool

HOLD_THE_LOCK = """
import sqlite3, sys
connection = sqlite3.connect(sys.argv[1], timeout=60)
connection.execute("BEGIN IMMEDIATE")
print(flush=True)
input()
"""


def unwell(cli):
    return " ".join(c["detail"] for c in cli("doctor", "--json").json["checks"] if c["health"] != "ok")


def alive(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, text=True).stdout
    return state.strip()[:1] not in ("", "Z")


def test_no_call_starts_once_the_results_are_deleted_and_a_new_stack_is_left_alone(cli, serve):
    old, _ = serve(held := Turnstile(answer)), serve(new := Turnstile(answer), alias="other")
    cli(*SWEEP, "--n", 50, "--concurrency", 2, "--detach")
    wait_for(lambda: len(held.held) == 2)
    home = Home.of(cli.settings)
    first = int(home.pid_file.read_text())
    shutil.rmtree(cli.folder / "results")
    second = cli.start(*("other" if word == "mine" else word for word in SWEEP), "--n", 2)
    wait_for(lambda: new.held)
    held.open()
    wait_for(lambda: not alive(first))
    assert len(old.requests) == 2
    assert home.control.exists()
    new.open()
    assert second.wait().json["calls"] == 2


@pytest.mark.parametrize(("ulimit", "cure"), [("-n 160", "ulimit -n"), ("-v 1500000", "ulimit -v")])
def test_a_limit_of_the_process_means_fewer_calls_at_once_and_none_lost(cli, serve, ulimit, cure):
    server = serve(held := Turnstile(answer))
    run = cli.start(*SWEEP, "--n", 200, "--concurrency", 200, ulimit=ulimit)
    wait_for(lambda: held.held or run.process.poll() is not None)
    assert cure in "".join(cli("status", "--json").json["waiting"])
    held.open()
    done = run.wait().json
    assert (done["state"], done["unsettled"]["calls"], done["calls"]) == ("done", 0, 200)
    assert billed(done) == server.bill()


def test_a_task_that_gets_no_thread_books_nothing_and_the_worker_says_so(rig, monkeypatch):
    def cannot_start(thread):
        raise RuntimeError("can't start new thread")

    node, ran = rig.node(), []
    pool = _pool(node)(limit=4, app=Celery())
    with monkeypatch.context() as patch:
        patch.setattr(threading.Thread, "start", cannot_start)
        pool.apply_async(ran.append, ["job"], callback=lambda result: None)
    run_id = rig.submit(rig.model(rig.serve()), lanes=2)
    assert node.id in rig.waits_because(run_id, "cannot start another thread")
    assert (ran, rig.run(run_id).totals().calls) == ([], 0)


def test_a_full_disk_stops_admission_and_is_named(rig, monkeypatch):
    if not rig.database.file:
        pytest.skip("the chaos run fills PostgreSQL's disk")
    with monkeypatch.context() as patch:
        patch.setattr(sqlite_file.shutil, "disk_usage", lambda path: namedtuple("Usage", "free")(4096))
        rig.node()
        run_id = rig.submit(rig.model(rig.serve()), lanes=2)
        rig.waits_because(run_id, "is full")
        assert "is full" in workers.write_fault(rig.database)
        assert rig.run(run_id).totals().calls == 0
    assert rig.stopped(run_id).state == "done"


def test_redis_at_maxmemory_and_a_bad_key_are_named(fleet, cli, serve, broker):
    serve(held := Turnstile(answer), key="good", entry='key_env = "MY_KEY"')
    bad, good = fleet.workers({"MY_KEY": "bad"}, {"MY_KEY": "good"}, slots=1)
    run = fleet.sweep(4)
    wait_for(lambda: "is set aside for mine" in bad.err and held.held)
    [aside] = cli("status", "--json").json["set_aside"]
    assert aside["worker"] in bad.err
    broker.client().config_set("maxmemory", 1)
    held.open()
    wait_for(lambda: "maxmemory" in "".join(cli("status", "--json").json["waiting"]))
    assert "maxmemory" in bad.err + good.err
    assert "maxmemory" in unwell(cli)
    broker.client().config_set("maxmemory", 0)
    assert run.wait().json["state"] == "done"
    assert f"{aside['worker']} is set aside for mine: HTTP 401" in unwell(cli)


def test_a_frozen_process_that_holds_sqlites_lock_is_named(cli, serve):
    cli.env["PROOFMILL_LEASE_SECONDS"] = "3"
    serve(held := Turnstile(answer))
    cli(*SWEEP, "--n", 3, "--concurrency", 1, "--detach")
    wait_for(lambda: held.held)
    command = [sys.executable, "-c", HOLD_THE_LOCK, cli.folder / "results" / "proofmill.db"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as frozen:
        frozen.stdout.readline()
        culprit = f"Process {frozen.pid} holds its lock" if sys.platform == "linux" else "holds its lock"
        doctor = cli.start("doctor", "--json")
        wait_for(lambda: culprit in "".join(cli("status", "--json").json["waiting"]))
        wait_for(lambda: culprit in Home.of(cli.settings).log.read_text())
        assert doctor.wait().code == 1 and culprit in doctor.out
        frozen.kill()


def test_the_log_keeps_a_dead_stacks_words_and_each_failed_call(cli, serve):
    serve(held := Turnstile(answer), faults={"429": 0.5}, seed=1)
    run = cli.start(*SWEEP, "--n", 4)
    log = Home.of(cli.settings).log
    wait_for(lambda: held.held and "HTTP 429" in log.read_text())
    before = log.read_text()
    cli.kill_stack()
    held.open()
    assert run.wait().json["state"] == "done"
    assert log.read_text().startswith(before) and "died" in log.read_text()
    released = cli("resume", "--release-unsettled", "0", "--json").json
    assert released["unsettled"]["calls"] and released["unsettled"]["usd_at_most"] == "0"
    assert "You released" in cli("ledger").out


def test_a_file_past_the_limit_of_items_is_refused(cli):
    (cli.folder / "many.csv").write_text("question,answer\n" + "q,1\n" * 100_001)
    refused = cli("sweep", "--data", "many.csv", "--model", "simulator", "--dry-run")
    assert refused.code == 1 and "100,001 items" in refused.err and "--n" in refused.err
