"""An overload costs nothing, and an outage little. Neither uses up a cap, and a pause says which it was."""

import threading
from decimal import Decimal
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from models.errors import UserError
from models.jobs import PROBE
from models.store import ledger
from producer.simulator.provider import Fault
from tests.engine.rig import TERMS, TIGHT, echo
from tests.support.needs import wait_for
from tests.support.served import Turnstile
from worker.engine import probes, retries


class Outage:
    """A script that fails with `kind` until it is told to `end`, or has failed so many times."""

    def __init__(self, kind, times=10**6, spares_probes=False):
        self._kind, self._left, self._spares_probes = kind, times, spares_probes
        self._lock = threading.Lock()

    def end(self):
        self._left = 0

    def __call__(self, asked):
        with self._lock:
            if self._left > 0 and not (self._spares_probes and asked.max_tokens == probes.MAX_TOKENS):
                self._left -= 1
                raise Fault(self._kind)
        return echo(asked)


@pytest.fixture(autouse=True)
def few_probes(monkeypatch):
    monkeypatch.setattr(retries, "MAX_PROBES", 5)


def rows(rig, role):
    return rig.sql("SELECT * FROM calls WHERE role = :role ORDER BY started_at", role=role)


@pytest.mark.parametrize("kind", ["503", "529"])
def test_an_overload_holds_nothing_and_the_run_finishes(rig, kind):
    rig.node(), rig.node()
    run = rig.stopped(rig.submit(rig.model(rig.serve(Outage(kind, times=11))), lanes=30))
    totals = run.totals()
    assert (run.state, totals.calls, totals.refused, totals.usd_at_most) == ("done", 30, 11, 0)


@pytest.mark.parametrize("kind", ["500", "502", "504", "empty"])
def test_in_an_outage_only_one_small_probe_goes_at_a_time_and_the_pause_names_it(rig, kind):
    server = rig.serve(outage := Outage(kind))
    rig.node(), rig.node()
    run = rig.stopped(rig.submit(rig.model(server), {"concurrency": 3}, lanes=40))
    assert run.state == "paused" and "outage" in run.reason and "budget" not in run.reason
    calls, sent = rows(rig, "link"), rows(rig, PROBE)
    assert len(calls) <= 4, "the first wave, and one more in the slot of the first to fail"
    assert [(probe.state, probe.max_tokens) for probe in sent] == [("unsettled", 16)] * 5
    assert all(earlier.ended_at <= later.started_at for earlier, later in pairwise(sent))
    assert len(server.requests) == len(calls) + 5

    assert "outage" in rig.resume(run.id).reason
    assert len(rows(rig, "link")) == len(calls), "a resume asks with probes too"
    outage.end()
    run = rig.resume(run.id)
    assert run.state == "done" and not rig.status(run.id).endings
    assert all(lane["replies"] == [f"echo {key} step0"] for key, lane in run.result.items())


def test_cut_streams_are_an_outage_too(rig):
    rig.node()
    run = rig.stopped(rig.submit(rig.model(rig.serve(faults={"cut": 1})), {"concurrency": 2}, lanes=9))
    assert "outage" in run.reason and len(rows(rig, "link")) <= 3


def test_a_short_outage_is_ridden_out_and_named_meanwhile(rig):
    failing = Turnstile(Outage("502", times=3), free=2)
    rig.node()
    run_id = rig.submit(rig.model(rig.serve(failing)), {"concurrency": 1}, lanes=5)
    wait_for(lambda: failing.held)
    rig.sql("UPDATE runs SET concurrency = 5 RETURNING id")
    assert "502" in rig.waits_because(run_id, "has an outage")
    failing.open()
    run = rig.stopped(run_id)
    assert (run.state, [probe.state for probe in rows(rig, PROBE)]) == ("done", ["unsettled", "settled"])
    assert [e.request.max_tokens for e in run.transcript() if e.call.role == PROBE] == [16, 16]


def test_a_server_that_answers_only_probes_pauses_the_run_after_a_few_calls(rig):
    rig.node()
    model = rig.model(rig.serve(Outage("504", spares_probes=True)))
    run = rig.stopped(rig.submit(model, {"concurrency": 2, "budget": TERMS.budget * 10}, lanes=90))
    assert "outage" in run.reason and len(rows(rig, "link")) <= 7


@pytest.fixture
def drained(rig):
    """A run that would wind down, whose first wave failed and holds its whole cap."""
    wave = Turnstile(Outage("500", times=3))
    rig.node()
    terms = {"budget": TIGHT * 3 + Decimal("0.1"), "winds_down": True}
    run_id = rig.submit(rig.model(rig.serve(wave)), terms, lanes=5)
    wait_for(lambda: len(wave.held) == 3)
    wave.open()
    return rig.stopped(run_id)


def test_a_cap_lost_to_an_outage_is_given_back_by_the_user_alone(rig, drained):
    assert drained.state == "paused" and drained.reason.startswith("An outage")
    assert "HTTP 500" in drained.reason and "--release-unsettled" in drained.reason
    held = drained.totals().usd_at_most
    assert rig.resume(drained.id).state == "paused"
    with pytest.raises(UserError, match="at most"):
        rig.resume(drained.id, unsettled_usd=Decimal(4))
    run = rig.resume(drained.id, unsettled_usd=Decimal("0.25"))
    totals = run.totals()
    assert (run.state, totals.unsettled, totals.usd_at_most) == ("done", 3, Decimal("0.25"))
    assert totals.usd_released == held - Decimal("0.25")
    assert rig.sql("SELECT committed FROM days")[0].committed == run.row.spent + run.row.held


def test_any_series_of_releases_leaves_exactly_the_last_amount_held(rig, drained):
    first = drained.totals().usd_at_most

    @settings(derandomize=True, max_examples=25, deadline=None)
    @given(st.decimals(0, first, places=12))
    def release(usd):
        with rig.database.write() as tx:
            ledger.release(tx, drained.id, usd, ())
        totals = drained.totals()
        assert (totals.usd_at_most, totals.usd_released) == (usd, first - usd)

    release()


def test_a_released_call_that_is_settled_after_all_counts_once(rig):
    late = Turnstile(echo)
    rig.node()
    run_id = rig.submit(rig.model(rig.serve(late)), lanes=1)
    wait_for(lambda: late.held)
    with rig.database.write() as tx:
        ledger.abandon(tx, tx.value("SELECT job_id FROM calls"), "lost")
        ledger.release(tx, run_id, Decimal("0.5"), ())
    late.open()
    run = rig.stopped(run_id)
    assert (run.row.held, run.totals().usd_released, run.totals().unsettled) == (0, 0, 0)
