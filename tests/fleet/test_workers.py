"""Runs on real worker processes, over Redis, Celery and HTTP."""

import signal
from decimal import Decimal

import pytest

from models.store.tables import SQLModel
from tests.fleet.fleet import Fleet, answer
from tests.support.needs import wait_for
from tests.support.served import Turnstile, billed
from worker.engine.reaper import MAX_CRASHES

KEY = "sk-0123456789abcdef0123456789abcdef"


def test_two_workers_share_a_run_within_its_limit_and_cap(cli, serve, broker, database_url):
    fleet, gate = Fleet(cli, broker.url, database_url), Turnstile(answer)
    server = serve(gate, entry="concurrency = 6")
    fleet.workers({}, {})
    run = fleet.sweep(40, "--budget", "0.008")
    wait_for(lambda: len(gate.held) == 6)
    status = cli("status", "--json").json
    assert status["waiting"] == ["mine allows 6 calls at once"]
    assert len({call["worker"] for call in status["in_flight"]}) == 2
    assert len(gate.held) == 6
    gate.open()
    paused = run.wait()
    assert paused.code == 4
    assert 0 < Decimal(paused.json["usd"]) <= Decimal("0.008")
    done = cli("resume", "--budget", 1, "--json").json
    assert (done["state"], done["calls"]) == ("done", 40)
    assert billed(done) == server.bill()


def test_a_job_waits_for_a_worker_with_its_key_which_is_kept_nowhere(fleet, cli, serve, broker):
    serve(answer, key=KEY, entry='key_env = "MY_KEY"')
    [keyless] = fleet.workers()
    with broker.client().monitor() as monitor:
        run = fleet.sweep(3)
        wait_for(lambda: "no worker has the variable MY_KEY" in run.err)
        assert cli("status", "--json").json["waiting"] == ["no worker has the variable MY_KEY"]
        doctor = cli("doctor")
        assert doctor.code == 1
        assert "no worker has the variable MY_KEY" in " ".join(doctor.out.split())
        [keyed] = fleet.workers({"MY_KEY": KEY})
        assert run.wait().json["calls"] == 3
        broker.client().echo("the-end")
        traffic = list(iter(lambda: monitor.next_command()["command"], "ECHO the-end"))
    assert all(call.worker in keyed.err for call in cli.sql("SELECT worker FROM calls"))
    assert any("proofmill.job" in command for command in traffic)
    rows = [cli.sql(f"SELECT * FROM {table}") for table in SQLModel.metadata.tables]
    stored = [tuple(row) for table in rows for row in table]
    files = [file.read_bytes() for file in (cli.folder / "results").rglob("*") if file.is_file()]
    assert KEY not in str([traffic, stored, files, run.out, run.err, keyless.err, keyed.err])


@pytest.mark.parametrize("redis_down", [False, True])
def test_sigterm_finishes_paid_calls_and_takes_no_new_one(fleet, cli, serve, broker, redis_down):
    server = serve(gate := Turnstile(answer))
    [worker] = fleet.workers(slots=3)
    fleet.sweep(10, "--detach")
    wait_for(lambda: len(gate.held) == 3)
    if redis_down:
        broker.stop()
    worker.send(signal.SIGTERM)
    wait_for(lambda: "Jobs to finish first" in worker.err)
    gate.open()
    ended = worker.wait()
    assert ended.code == 0
    assert fleet.call_states() == ["settled"] * 3
    assert len(server.requests) == 3
    assert not cli.sql("SELECT id FROM workers")
    assert "Traceback" not in ended.err and "Warning:" not in ended.err


def test_cancel_and_a_second_ctrl_c_cut_calls_short_and_book_them(fleet, cli, serve):
    serve(gate := Turnstile(answer))
    [worker] = fleet.workers(slots=2)
    run = fleet.sweep(10)
    wait_for(lambda: len(gate.held) == 2)
    cli("cancel")
    cancelled = run.wait().json
    assert (cancelled["state"], cancelled["unsettled"]["calls"]) == ("cancelled", 2)
    fleet.sweep(10, "--detach")
    wait_for(lambda: len(gate.held) == 4)
    worker.send(signal.SIGINT)
    wait_for(lambda: "Jobs to finish first" in worker.err)
    worker.send(signal.SIGINT)
    assert worker.wait().code == 0
    assert fleet.call_states() == ["unsettled"] * 4
    gate.open()


def test_a_job_that_keeps_killing_its_worker_fails_and_retry_revives_it(fleet, cli, serve):
    cli.env["PROOFMILL_LEASE_SECONDS"] = "1.5"
    serve(gate := Turnstile(answer))
    fleet.sweep(1, "--detach").wait()
    for crashes in range(MAX_CRASHES):
        [worker] = fleet.workers()
        wait_for(lambda crashes=crashes: len(gate.held) > crashes)
        worker.process.kill()
    fleet.workers()
    failed = cli("watch", "--json").json
    assert failed["failures"] == {f"its worker died or lost its lease, {MAX_CRASHES} times": 1}
    gate.open()
    revived = cli("retry", "--json").json
    assert (revived["state"], revived["failures"]) == ("done", {})
    assert fleet.call_states() == ["settled"] + ["unsettled"] * MAX_CRASHES
