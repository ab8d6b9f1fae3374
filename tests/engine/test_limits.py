"""Caps, limits and fairness hold across workers."""

from dataclasses import replace
from datetime import UTC, datetime, timedelta
from decimal import Decimal

import pytest

from models.billing.pricing import PeakHours, Period, Rates, Tariff
from models.store import accounts, runs
from producer.runs.patience import applied
from tests.engine.rig import TIGHT, echo
from tests.support.needs import wait_for
from tests.support.served import Turnstile
from worker.engine.restart import restart
from worker.planning.contract import UNAFFORDABLE


@pytest.mark.parametrize(
    ("terms", "entry", "at_once", "reason"),
    [
        ({"concurrency": 3}, {}, 3, "--concurrency is 3"),
        ({}, {"concurrency": 2}, 2, "allows 2 calls at once"),
        ({"budget": Decimal("4.5")}, {}, 4, "budget is held"),
        ({"daily_budget": Decimal("5.5")}, {}, 5, "daily cap of $5.50"),
        ({}, {}, 8, "slot is busy"),
    ],
)
def test_a_limit_holds_over_two_workers_and_is_named(rig, terms, entry, at_once, reason):
    turnstile = Turnstile(echo)
    rig.node(slots=4), rig.node(slots=4)
    run_id = rig.submit(rig.model(rig.serve(turnstile), **entry), terms, lanes=12)
    wait_for(lambda: len(turnstile.held) >= at_once)
    rig.waits_because(run_id, reason)
    assert rig.run(run_id).totals().calls == at_once
    turnstile.open()
    assert rig.stopped(run_id).totals().calls == 12


def test_a_models_limit_and_the_daily_cap_span_runs(rig):
    turnstile = Turnstile(echo)
    server = rig.serve(turnstile)
    rig.node()
    rig.submit(rig.model(server, concurrency=2), lanes=2)
    wait_for(lambda: len(turnstile.held) == 2)
    same_model = rig.submit(rig.model(server, "alias", name="mine", concurrency=2), lanes=1)
    same_day = rig.submit(rig.model(server, "another"), {"daily_budget": Decimal("2.5")}, lanes=1)
    rig.waits_because(same_model, "allows 2 calls")
    rig.waits_because(same_day, "daily cap")
    turnstile.open()
    assert rig.stopped(same_model).state == rig.stopped(same_day).state == "done"


def test_a_rate_limit_spaces_calls(rig):
    rig.node(), rig.node()
    run_id = rig.submit(rig.model(rig.serve(), requests_per_minute=0.5), lanes=3)
    wait_for(lambda: rig.status(run_id).jobs.get("done"))
    rig.waits_because(run_id, "0.5 requests a minute")
    assert rig.run(run_id).totals().calls == 1
    rig.sql("UPDATE gates SET next_at = next_at - 120 RETURNING name")
    wait_for(lambda: rig.status(run_id).jobs["done"] == 2)
    assert rig.run(run_id).totals().calls == 2


def test_the_cap_pauses_with_nothing_in_flight_and_names_the_shortfall(rig):
    server = rig.serve()
    rig.node()
    run = rig.stopped(rig.submit(rig.model(server), {"budget": TIGHT}, lanes=3))
    assert run.state == "paused"
    assert run.reason.startswith("The budget is $0.0025 short: the next link call may cost $1.0005")
    assert run.totals().unsettled == 0
    assert rig.resume(run.id, budget=Decimal(2)).state == "done"
    assert len(server.requests) == 3


def test_a_run_that_winds_down_pays_its_write_up_from_the_reserve(rig):
    server = rig.serve()
    rig.node()
    terms = {"budget": Decimal("1.2"), "reserve": Decimal("0.198"), "winds_down": True}
    run = rig.stopped(rig.submit(rig.model(server), terms, lanes=2, write_up=True))
    replies = [lane["replies"][0] for lane in run.result.values()]
    assert replies == ["echo lane0 step0", UNAFFORDABLE, "echo write-up step0"]
    assert rig.resume(run.id, budget=Decimal(5)).result["lane1"]["replies"] == ["echo lane1 step0"]


def test_a_call_dearer_than_the_daily_cap_pauses_instead_of_waiting_for_ever(rig):
    rig.node()
    run = rig.stopped(rig.submit(rig.model(rig.serve()), {"daily_budget": Decimal("0.5")}, lanes=1))
    assert run.state == "paused" and "--daily-budget" in run.reason


def test_a_small_run_gets_the_first_slots_that_a_large_one_frees(rig):
    turnstile = Turnstile(echo)
    server = rig.serve(turnstile)
    rig.node(slots=4)
    large = rig.submit(rig.model(server), lanes=200, name="large ")
    wait_for(lambda: len(turnstile.held) == 4)
    small = rig.submit(rig.model(server), lanes=2, name="small ")
    turnstile.open()
    assert rig.stopped(small).row.stopped_at < rig.stopped(large).row.stopped_at
    order = [request["messages"][0]["content"].split()[0] for request in server.requests]
    assert order[:120].count("small") == 2


def test_off_peak_holds_calls_and_says_until_when(rig):
    server = rig.serve()
    rig.node()
    cheap = (datetime.now(UTC) + timedelta(hours=3)).hour
    rates = Rates(miss=Decimal(1), output=Decimal(1))
    period = Period(rates=rates, peak_rates=rates, peak=PeakHours(hours=((0, cheap), (cheap + 1, 24))))
    model = rig.model(server).model_copy(update={"tariff": Tariff(periods=(period,))})
    run_id = rig.submit(model, {"off_peak": True}, lanes=1)
    assert rig.waits_because(run_id, "off-peak from").endswith(f"{cheap:02}:00 UTC")
    assert not server.requests
    patient = applied(rig.run(run_id).spec, 3 * 3600)
    restart(rig.database, run_id, replace(rig.run(run_id).terms, off_peak=False), patient)
    rig.waits_because(run_id, "off-peak from")
    run = rig.resume(run_id, applied(patient, 3600))  # The peak ends too late for that.
    assert accounts.exported(next(run.transcript()).call)["price"]["peak"] is True


def test_only_a_worker_with_the_key_gets_the_job(rig):
    server = rig.serve(key="secret")
    rig.node()
    run_id = rig.submit(rig.model(server, key_env="MY_KEY"), lanes=5)
    rig.waits_because(run_id, "no worker has the variable MY_KEY")
    keyed = rig.node(MY_KEY="secret")
    assert list(rig.stopped(run_id).totals_by("worker")) == [keyed.id]


def test_cancel_stops_calls_in_flight_and_books_them_as_unsettled(rig):
    turnstile = Turnstile(echo)
    rig.node(slots=2)
    run_id = rig.submit(rig.model(rig.serve(turnstile)), lanes=5)
    wait_for(lambda: len(turnstile.held) == 2)
    with rig.database.write() as tx:
        runs.cancel(tx, run_id)
    run = rig.stopped(run_id)
    turnstile.open()
    assert rig.status(run.id).jobs == {"cancelled": 5}
    assert [exchange.call.state for exchange in run.transcript()] == ["unsettled"] * 2
