"""A background response holds no slot, and is created once whatever happens to its worker."""

import threading
from dataclasses import replace
from decimal import Decimal

import pytest

from models.errors import UserError
from models.store import submissions, throttles
from producer.runs import control
from tests.support import wire_formats
from tests.support.needs import wait_for
from tests.support.wire import drop
from worker.engine import reaper, retries
from worker.engine.plans import Plans

pytestmark = pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)
DELIVERIES = {"flex": "0.5", "2h": "0.4"}


def held(rig, patience=0, terms=None, lanes=1, expected=None):
    """A run whose responses have all been created, and stay in progress."""
    server = rig.vendor("openai-responses")
    server.hold = True
    model = rig.model(server, api="openai-responses", deliveries=DELIVERIES)
    run_id = rig.submit(model.model_copy(update={"patience": patience}), terms, lanes=lanes)
    wait_for(lambda: rig.status(run_id).jobs.get("submitted") == (expected or lanes))
    return server, run_id


def finished(rig, server, run_id):
    server.hold = False
    run = rig.stopped(run_id)
    assert (run.state, run.totals().unsettled) == ("done", 0)
    assert run.totals().calls == len(server.background) == len(run.result)
    wait_for(lambda: not server.stored)
    return run


def test_they_hold_no_slot_but_count_as_calls_at_once(rig):
    node = rig.node(slots=1)
    server, run_id = held(rig, terms={"concurrency": 3}, lanes=4, expected=3)
    rig.waits_because(run_id, "--concurrency is 3")
    wait_for(lambda: not node.running_jobs.now())
    assert len(rig.status(run_id).in_flight) == 3 and not node.idle
    finished(rig, server, run_id)


def test_a_window_is_outside_that_limit_reserves_in_full_and_is_charged_less(rig):
    rig.node(slots=1)
    server, run_id = held(rig, patience=7200, terms={"concurrency": 1}, lanes=3)
    assert rig.run(run_id).totals().usd_at_most > 3 and not rig.status(run_id).in_flight
    assert server.requests[0].body["background_options"] == {"completion_window": "2h"}
    assert finished(rig, server, run_id).spent == rig.standard_price(server) * Decimal("0.4")


@pytest.mark.parametrize(("named", "share"), [("flex", "0.5"), ("default", "1")])
def test_flex_is_charged_by_the_tier_that_the_reply_names(rig, monkeypatch, named, share):
    response = wire_formats.response
    monkeypatch.setattr(wire_formats, "response", lambda *args: response(*args) | {"service_tier": named})
    rig.node()
    server, run_id = held(rig, patience=3600)
    assert server.requests[0].body["service_tier"] == "flex"
    assert finished(rig, server, run_id).spent == rig.standard_price(server) * Decimal(share)


def test_a_job_that_flex_keeps_turning_away_asks_for_standard_delivery(rig, monkeypatch):
    monkeypatch.setattr("worker.engine.claims.FLEX_TRIES", 2)
    server = rig.vendor("openai-chat")
    server.next = [lambda handler: handler.whole(429, {"error": {"code": "resource_unavailable"}})] * 2
    model = rig.model(server, api="openai-chat", deliveries={"flex": "0.5"})
    rig.node()
    run = rig.stopped(rig.submit(model.model_copy(update={"patience": 3600}), lanes=1))
    assert [seen.body.get("service_tier") for seen in server.requests] == ["flex", "flex", None]
    assert run.spent == rig.standard_price(server)


def test_another_worker_collects_through_failing_looks(rig):
    first = rig.node()
    server, run_id = held(rig)
    first.stop()
    server.next = [drop, *(lambda h, s=s: h.whole(s, b"<html>") for s in (200, 404, 500, 429, 400))]
    rig.node()
    finished(rig, server, run_id)


def test_cancel_reaches_the_provider_and_keeps_a_response_that_had_ended(rig):
    rig.node()
    server, run_id = held(rig, patience=7200, lanes=2)
    ended, respond = next(iter(server.background)), server.respond

    def too_late(handler):
        if ended not in handler.path or rig.run(run_id).state != "cancelled":
            return respond(handler)
        if handler.path.endswith("/cancel"):
            return handler.whole(400, {"error": "Cannot cancel a completed response"})
        return handler.whole(200, wire_formats.response(ended, "completed", server.background[ended]))

    server.respond = too_late
    totals = control.cancel(rig.run(run_id)).totals()
    assert server.cancelled == set(server.background) - {ended}
    assert totals.unsettled == 1 and totals.usd > 0


def test_a_refused_key_pauses_the_run_and_keeps_the_response(rig):
    rig.node()
    server, run_id = held(rig)
    server.next = [lambda handler: handler.whole(401, {})]
    assert "cannot be collected. HTTP 401" in rig.stopped(run_id).reason
    server.hold = False
    rig.resume(run_id)
    finished(rig, server, run_id)


@pytest.fixture
def short_timeout(monkeypatch):
    monkeypatch.setattr(throttles, "GIVE_UP_FACTOR", 5)


def refuse_looks(server, status):
    """Those at the responses that it has now."""
    known, respond = set(server.background), server.respond
    server.respond = lambda h: h.whole(status, {}) if known & set(h.path.split("/")) else respond(h)


def bought_again_only_on_a_retry(rig, server, run_id, words, calls=1):
    run = rig.stopped(run_id)
    assert run.state == "paused" and words in run.reason and "producer retry" in run.reason
    assert (rig.resume(run_id).state, len(server.background), server.deleted) == ("paused", calls, set())
    server.hold = False
    run = rig.resume(run_id, retry_failed=True)
    assert (run.state, run.totals().unsettled, len(server.background)) == ("done", calls, 2 * calls)


@pytest.mark.parametrize(("status", "calls"), [(404, 3), (502, 1), (401, 20)])
def test_those_that_cannot_be_looked_at_are_given_up_only_on_a_retry(rig, short_timeout, status, calls):
    rig.node()
    server, run_id = held(rig, lanes=calls, terms={"budget": Decimal(100)})
    refuse_looks(server, status)
    bought_again_only_on_a_retry(rig, server, run_id, f"HTTP {status}", calls)


def test_a_poll_that_began_before_a_retry_and_failed_does_not_undo_it(rig):
    node = rig.node()
    _, run_id = held(rig)
    node.stop()
    rig.sql("UPDATE submissions SET error = 'HTTP 401', worker = 'one' RETURNING id")
    with rig.database.write() as tx:
        before = submissions.get(tx, tx.value("SELECT id FROM submissions"))
        submissions.hurry(tx, run_id, last_try=True)
        submissions.save(tx, [replace(before, failures=1)])
        assert submissions.get(tx, before.id).last_try
        submissions.save(tx, [replace(before, failures=0, error=None)])
        assert not submissions.get(tx, before.id).last_try


def test_one_that_is_overdue_is_cancelled_only_on_a_retry(rig, short_timeout):
    node = rig.node()
    server, run_id = held(rig)
    node.stop()
    rig.sql("UPDATE submissions SET since = since - 1000000 RETURNING id")
    rig.node()
    assert "overdue" in rig.stopped(run_id).reason and not server.cancelled
    bought_again_only_on_a_retry(rig, server, run_id, "overdue")
    assert len(server.cancelled) == 1


@pytest.mark.parametrize("lose", [drop, lambda handler: handler.whole(504, {})], ids=["dropped", "504"])
def test_one_whose_id_never_arrived_is_given_up_only_on_a_retry(rig, short_timeout, lose):
    server = rig.vendor("openai-responses")
    server.next = [lambda handler: server._background(handler.seen) and lose(handler)]
    rig.node()
    run_id = rig.submit(rig.model(server, api=server.api), lanes=1)
    bought_again_only_on_a_retry(rig, server, run_id, "id never arrived")


def reap_running_calls(rig):
    with rig.database.write() as tx:
        jobs = tx.rows(tuple, "SELECT * FROM jobs WHERE state = 'running' AND channel = 'mine'")
        reaper.reap(tx, Plans(), jobs, lease=0)


@pytest.mark.parametrize("worker_returns", [False, True])
def test_one_whose_worker_died_while_creating_it_is_asked_again_on_a_retry(
    rig, short_timeout, worker_returns
):
    server, over = rig.vendor("openai-responses"), threading.Event()

    def reaped_meanwhile(handler):
        reap_running_calls(rig)
        over.wait(0 if worker_returns else 60)
        drop(handler)

    server.next = [reaped_meanwhile]
    node = rig.node()
    run_id = rig.submit(rig.model(server, api=server.api), lanes=1)
    assert "id never arrived" in rig.stopped(run_id).reason
    wait_for(lambda: not (worker_returns and node.running_jobs.now()))
    run = rig.resume(run_id, retry_failed=True)
    over.set()
    assert (run.state, run.totals().unsettled, len(server.background)) == ("done", 1, 1)


def test_one_whose_worker_lost_its_lease_while_creating_it_waits_for_that_worker(rig):
    server = rig.vendor("openai-responses")

    def reaped_meanwhile(handler):
        reap_running_calls(rig)
        wait_for(lambda: rig.sql("SELECT 1 FROM submissions WHERE failures > 0"))
        server.respond(handler)

    server.next = [reaped_meanwhile]
    rig.node()
    finished(rig, server, rig.submit(rig.model(server, api=server.api), lanes=1))


def test_a_cancel_that_the_provider_refuses_is_an_error(rig, monkeypatch):
    node = rig.node()
    server, run_id = held(rig)
    node.stop()
    monkeypatch.setenv("PROOFMILL_RETRY_SECONDS", "0.01")
    respond = server.respond
    server.respond = lambda handler: handler.whole(500, {}) if "cancel" in handler.path else respond(handler)
    with pytest.raises(UserError, match=r"1 call could not be cancelled.*HTTP 500"):
        control.cancel(rig.run(run_id))
    server.respond = respond
    control.cancel(rig.run(run_id))
    assert server.cancelled == server.deleted == set(server.background)


def failed_with(code):
    return 200, wire_formats.response("resp_full", "failed") | {"error": {"code": code, "message": "Full."}}


@pytest.mark.parametrize(
    "refusal", [(429, {}), (400, {"error": "Full."}), failed_with("token_limit_exceeded")]
)
def test_a_window_that_our_own_calls_fill_is_waited_for(rig, monkeypatch, refusal):
    monkeypatch.setattr(retries, "MAX_REFUSALS", 2)
    monkeypatch.setattr(throttles, "MAX_WAIT_FACTOR", 1)
    rig.node()
    server, first = held(rig, patience=7200)
    respond = server.respond
    server.respond = lambda h: h.whole(*refusal) if server.hold and h.path == "/responses" else respond(h)
    run_id = rig.submit(rig.run(first).spec.models["mine"], lanes=1)
    wait_for(lambda: rig.run(run_id).totals().refused > 3 or rig.run(run_id).state != "running")
    server.hold = False
    run = rig.stopped(run_id)
    assert (run.result, run.totals().unsettled) == ({"lane0": {"replies": ["echo lane0 step0"]}}, 0)


def test_a_window_that_is_refused_with_none_of_ours_in_it_pauses(rig, monkeypatch):
    monkeypatch.setattr(retries, "MAX_REFUSALS", 2)
    server = rig.vendor("openai-responses")
    server.respond = lambda handler: handler.whole(429, {})
    rig.node()
    model = rig.model(server, api=server.api, deliveries=DELIVERIES).model_copy(update={"patience": 7200})
    assert "tried 2 times" in rig.stopped(rig.submit(model, lanes=1)).reason


@pytest.mark.parametrize(("minutes", "created"), [(1, 2), (60, 1)])
def test_one_that_is_ended_after_an_hour_is_not_sent_again(rig, minutes, created):
    node = rig.node()
    server, run_id = held(rig)
    node.stop()
    rig.sql("UPDATE submissions SET since = since - :age RETURNING id", age=60 * minutes)
    error = {"code": "server_error", "message": "An error occurred."}
    ended = wire_formats.response(*server.background, "failed") | {"error": error}
    server.next, server.hold = [lambda handler: handler.whole(200, ended)], False
    rig.node()
    run = rig.stopped(run_id)
    assert (len(server.background), run.totals().unsettled) == (created, 1)
    assert run.totals().usd_at_most > 1 and ("Lower --effort" in str(run.result)) == (created == 1)


@pytest.mark.parametrize("api", ["openai-responses", "anthropic"])
def test_a_batch_takes_no_discount_off_the_fees_of_searches(rig, api):
    server = rig.vendor(api)
    model = rig.model(server, api=api, deliveries={"batch": "0.5"}, search_price=10)
    rig.node()
    patient = model.model_copy(update={"patience": 86_400})
    run = rig.stopped(rig.submit(patient, {"budget": Decimal(50)}, lanes=1, searches=3))
    assert server.batches and (run.totals().searches, run.totals().usd_searches) == (2, Decimal("0.02"))
    assert run.spent == rig.standard_price(server) / 2 + Decimal("0.02")
