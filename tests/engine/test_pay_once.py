"""Duplicates, dead workers and zombies never buy a stored reply again, and never hide a call."""

import threading

from models.jobs import JobState
from models.store import fleet, ledger, queue
from producer.simulator.provider import Fault
from producer.simulator.script import ScriptedReply
from tests.engine.rig import TIGHT, Chains, echo
from tests.support.needs import wait_for
from tests.support.served import Turnstile, billed
from worker.engine.plans import Plans
from worker.engine.reaper import MAX_CRASHES, reap
from worker.engine.restart import restart


def lose_leases(rig):
    """As the dispatcher would, had every worker been silent for a whole lease."""
    with rig.database.write() as tx:
        tx.run("UPDATE jobs SET lease_until = 0 WHERE state = 'running' AND gate IS NOT NULL")
        reap(tx, Plans(), queue.overdue(tx, JobState.RUNNING), lease=0)


def test_the_ledger_equals_the_bill_when_every_job_is_delivered_three_times(rig):
    server = rig.serve()
    rig.deliveries = 3
    rig.node(slots=4), rig.node(slots=4)
    run = rig.stopped(rig.submit(rig.model(server), lanes=20, steps=3))
    assert run.state == "done"
    assert run.result["lane7"] == {"replies": [f"echo lane7 step{step}" for step in range(3)]}
    assert len(server.requests) == 60
    assert billed(run.totals().fields()) == server.bill()
    assert len(run.totals_by("worker")) == 2
    assert run.spent * 1_000_000 == server.bill()["miss"] + 1000 * server.bill()["output"]


def test_the_row_and_its_reservation_exist_before_the_request_is_answered(rig):
    turnstile = Turnstile(echo)
    rig.node()
    run_id = rig.submit(rig.model(rig.serve(turnstile)), lanes=1)
    wait_for(lambda: turnstile.held)
    totals = rig.run(run_id).totals()
    assert (totals.calls, totals.unsettled, totals.usd) == (1, 1, 0)
    assert 1 < totals.usd_at_most < 1.001
    turnstile.open()
    assert rig.stopped(run_id).totals().usd_at_most == 0


def test_a_reply_stored_before_its_worker_died_is_adopted(rig, monkeypatch):
    died, wake = threading.Event(), threading.Event()
    digest = Chains.digest

    def hang_once(self, call, reply):
        if not died.is_set():
            died.set()
            wake.wait(60)
        return digest(self, call, reply)

    monkeypatch.setattr(Chains, "digest", hang_once)
    server = rig.serve()
    rig.node()
    run_id = rig.submit(rig.model(server), lanes=1)
    assert died.wait(60)
    lose_leases(rig)
    run = rig.stopped(run_id)
    wake.set()
    assert run.result == {"lane0": {"replies": ["echo lane0 step0"]}}
    assert len(server.requests) == run.totals().calls == 1


def test_a_worker_that_lost_its_lease_books_its_call_but_does_not_end_the_job(rig):
    first = Turnstile(lambda asked: ScriptedReply("late"))
    server = rig.serve(lambda asked: echo(asked) if asked.repeat else first(asked))
    rig.node()
    run_id = rig.submit(rig.model(server), lanes=1)
    wait_for(lambda: first.held)
    lose_leases(rig)
    assert rig.stopped(run_id).totals().unsettled == 1
    first.open()
    wait_for(lambda: not rig.run(run_id).totals().unsettled)
    run = rig.run(run_id)
    assert billed(run.totals().fields()) == server.bill()
    assert [reply.text for _, _, reply in run.replies()] == ["echo lane0 step0"]


def test_booking_a_call_twice_counts_it_once(rig, monkeypatch):
    settle = ledger.settle
    monkeypatch.setattr(ledger, "settle", lambda tx, items: [settle(tx, [*items, *items]), settle(tx, items)])
    server = rig.serve()
    rig.node()
    run = rig.stopped(rig.submit(rig.model(server), lanes=3))
    assert run.spent == run.totals().usd > 0
    assert billed(run.totals().fields()) == server.bill()


def test_a_job_that_keeps_losing_its_worker_fails_and_can_be_retried(rig):
    turnstile = Turnstile(echo)
    server = rig.serve(turnstile)
    rig.node()
    run_id = rig.submit(rig.model(server), lanes=1)
    for calls in range(1, MAX_CRASHES + 1):
        wait_for(lambda calls=calls: len(turnstile.held) == calls)
        lose_leases(rig)
    assert "worker died" in rig.stopped(run_id).result["lane0"]["replies"][0]
    turnstile.open()
    wait_for(lambda: not rig.run(run_id).totals().unsettled)
    assert rig.resume(run_id, retry_failed=True).result["lane0"]["replies"] == ["echo lane0 step0"]
    assert len(server.requests) == MAX_CRASHES


def test_a_lost_message_is_sent_again(rig):
    rig.deliveries = 0
    rig.node()
    run_id = rig.submit(rig.model(rig.serve()), lanes=2)
    wait_for(lambda: rig.sql("SELECT 1 FROM jobs WHERE state = 'queued'"))
    rig.deliveries = 1
    assert rig.stopped(run_id).state == "done"


def test_nothing_is_reaped_for_one_lease_after_the_database_was_silent(rig):
    rig.node()

    def leader():
        with rig.database.read() as tx:
            return fleet.dispatcher(tx)

    wait_for(lambda: leader().dispatcher)
    (before,) = rig.sql(
        "UPDATE fleet SET reap_after = 0, dispatched_at = dispatched_at - 100 RETURNING dispatched_at"
    )
    wait_for(lambda: leader().reap_after)
    assert leader().reap_after >= before.dispatched_at + 100 + rig.settings.lease_seconds


def test_a_planner_error_fails_the_run_and_a_resume_goes_on_from_the_stored_replies(rig, monkeypatch):
    server = rig.serve()
    rig.node()
    advance = Chains.advance
    with monkeypatch.context() as patch:
        patch.setattr(
            Chains, "advance", lambda self, lane, done: 1 / 0 if done else advance(self, lane, done)
        )
        run = rig.stopped(rig.submit(rig.model(server), lanes=1, steps=2))
    assert run.state == "failed" and "ZeroDivisionError" in run.reason
    assert rig.resume(run.id).state == "done"
    assert len(server.requests) == 2


def test_a_resume_sends_waiting_jobs_to_the_new_model_and_keeps_what_is_done(rig):
    old, new = rig.serve(), rig.serve()
    rig.node()
    run = rig.stopped(rig.submit(rig.model(old), {"budget": TIGHT}, lanes=1, steps=3))
    assert (run.state, len(old.requests)) == ("paused", 1)
    spec = run.spec.model_copy(update={"models": {"other": rig.model(new, "other")}})
    run = rig.resume(run.id, spec, budget=run.terms.budget * 10)
    assert (run.state, len(old.requests), len(new.requests)) == ("done", 1, 2)
    assert {model: totals.calls for model, totals in run.totals_by("model").items()} == {
        "mine": 1,
        "other": 2,
    }


def test_a_job_in_flight_during_a_resume_is_retried_on_the_new_model(rig):
    def overloaded(asked):
        raise Fault("503")

    turnstile, new = Turnstile(overloaded), rig.serve()
    old = rig.serve(turnstile)
    rig.node()
    run = rig.run(rig.submit(rig.model(old), lanes=1))
    wait_for(lambda: turnstile.held)
    spec = run.spec.model_copy(update={"models": {"other": rig.model(new, "other")}})
    restart(rig.database, run.id, run.terms, spec)
    turnstile.open()
    assert rig.stopped(run.id).result["lane0"]["replies"] == ["echo lane0 step0"]
    assert (len(old.requests), len(new.requests)) == (1, 1)


def test_a_failed_job_adopts_its_stored_reply_after_its_model_was_replaced(rig, monkeypatch):
    old, new = rig.serve(), rig.serve()
    rig.node()
    with monkeypatch.context() as patch:
        patch.setattr(Chains, "digest", lambda *_: 1 / 0)
        run = rig.stopped(rig.submit(rig.model(old), lanes=1))
    rig.resume(run.id, run.spec.model_copy(update={"models": {"other": rig.model(new, "other")}}))
    assert rig.resume(run.id, retry_failed=True).result["lane0"]["replies"] == ["echo lane0 step0"]
    assert (len(old.requests), len(new.requests)) == (1, 0)


def test_a_worker_whose_leases_ran_out_in_its_sleep_is_not_idle(rig):
    turnstile = Turnstile(echo)
    node = rig.node()
    rig.submit(rig.model(rig.serve(turnstile)), lanes=1)
    wait_for(lambda: turnstile.held)
    rig.sql("UPDATE fleet SET reap_after = reap_after + 1000 RETURNING id")
    rig.sql("UPDATE jobs SET lease_until = 0 RETURNING id")
    assert not node.idle
    turnstile.open()
