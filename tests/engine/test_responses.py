"""A background response holds no slot, and is created once whatever happens to its worker."""

from decimal import Decimal

import pytest

from models.store import runs
from producer.runs import control
from tests.support import wire_formats
from tests.support.needs import wait_for
from tests.support.wire import drop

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
    server.next = [drop, *(lambda h, s=s: h.whole(s, b"<html>") for s in (200, 500, 429))]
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


def test_one_that_the_provider_has_lost_is_unsettled_and_asked_again(rig):
    rig.node()
    server, run_id = held(rig)
    server.next = [lambda handler: handler.whole(404, {})]
    wait_for(lambda: len(server.background) == 2)
    server.hold = False
    run = rig.stopped(run_id)
    assert (run.state, run.totals().calls, run.totals().unsettled) == ("done", 2, 1)


def as_an_earlier_release_left_it(rig):
    node = rig.node()
    server, run_id = held(rig)
    node.stop()
    with rig.database.write() as tx:
        runs.stop(tx, run_id, runs.RunState.PAUSED, "Its worker stopped.")
        tx.run("DELETE FROM submissions")
        tx.run("UPDATE calls SET submission = NULL, state = 'unsettled'")
        tx.run("UPDATE jobs SET state = 'waiting', worker = NULL WHERE state = 'submitted'")
    return server, run_id


def test_one_from_before_submissions_is_collected(rig):
    server, run_id = as_an_earlier_release_left_it(rig)
    rig.node()
    server.hold = False
    rig.resume(run_id)
    finished(rig, server, run_id)


def test_one_from_before_submissions_is_cancelled_without_a_worker(rig):
    server, run_id = as_an_earlier_release_left_it(rig)
    assert control.cancel(rig.run(run_id)).totals().unsettled == 1
    assert server.cancelled == set(server.background)
    assert rig.status(run_id).jobs == {"cancelled": 1}
