"""Every failed call is booked, and retried only when that can help."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from models.jobs import ToolRun
from models.store.throttles import Throttle
from producer.cli.views.run import _remarks
from producer.simulator.provider import Fault
from tests.engine.rig import TERMS, TIGHT, Chains, echo
from tests.support.needs import wait_for
from tests.support.served import Turnstile
from worker.engine.retries import MAX_FAILURES
from worker.planning.contract import Closed
from worker.tools import Tool


def failing(kind, times, retry_after=None):
    def script(asked):
        if asked.repeat < times:
            raise Fault(kind, retry_after)
        return echo(asked)

    return script


def states(run):
    return [exchange.call.state for exchange in run.transcript()]


@pytest.mark.parametrize(
    ("kind", "booked_as"), [("429", "refused"), ("500", "unsettled"), ("empty", "unsettled")]
)
def test_a_passing_fault_is_booked_and_retried(rig, kind, booked_as):
    rig.node()
    run = rig.stopped(rig.submit(rig.model(rig.serve(failing(kind, 1))), lanes=1))
    assert run.result["lane0"]["replies"] == ["echo lane0 step0"]
    assert states(run) == [booked_as, "settled"]


def test_the_bill_lies_between_the_ledgers_bounds_when_streams_are_cut(rig):
    server = rig.serve(faults={"cut": 0.2}, seed=1)
    rig.node()
    totals = rig.stopped(rig.submit(rig.model(server), {"budget": TERMS.budget * 10}, lanes=30)).totals()
    bill = server.bill()
    assert totals.calls == bill["calls"] > 30
    assert (
        totals.usd * 10**6 < bill["miss"] + 1000 * bill["output"] <= (totals.usd + totals.usd_at_most) * 10**6
    )


def test_a_stream_that_only_keeps_alive_ends_at_the_deadline(rig):
    rig.node()
    model = rig.model(rig.serve(faults={"stall": 1}), deadline_seconds=0.3)
    run = rig.stopped(rig.submit(model, {"budget": TIGHT}, lanes=1))
    assert "deadline of 0.3 s" in next(run.transcript()).call.error


@pytest.mark.parametrize(("kind", "attempts"), [("400", 1), ("500", MAX_FAILURES)])
def test_a_fault_of_one_prompt_fails_its_job_and_the_run_goes_on(rig, kind, attempts):
    faulty = failing(kind, attempts)
    server = rig.serve(lambda asked: faulty(asked) if "step1" in asked.prompt else echo(asked))
    rig.node()
    run = rig.stopped(rig.submit(rig.model(server), lanes=1, steps=2))
    assert (run.state, run.totals_by("role")["link"].unsettled) == ("done", attempts * (kind == "500"))
    assert kind in next(iter(rig.status(run.id).failures))
    assert rig.resume(run.id, retry_failed=True).result["lane0"]["replies"][1] == "echo lane0 step1"


@pytest.mark.parametrize("kind", ["401", "402"])
def test_a_bad_key_or_empty_balance_pauses_at_once_and_loses_nothing(rig, kind):
    rig.node()
    run = rig.stopped(rig.submit(rig.model(rig.serve(failing(kind, 1))), lanes=1))
    assert (run.state, states(run), run.totals().usd_at_most) == ("paused", ["refused"], 0)
    assert kind in run.reason
    assert rig.resume(run.id).state == "done"


def test_an_address_that_never_answered_pauses_the_run_at_no_cost(rig):
    server = rig.serve()
    server.shutdown()
    server.server_close()
    rig.node()
    run = rig.stopped(rig.submit(rig.model(server), lanes=2))
    assert run.state == "paused"
    assert set(states(run)) == {"refused"}


def test_retry_after_holds_every_workers_calls_to_that_model(rig):
    refusal = Turnstile(failing("429", 1, retry_after=1000), free=1)
    server = rig.serve(refusal)
    rig.node(), rig.node()
    first = rig.submit(rig.model(server), lanes=1)
    rig.waits_because(first, "backing off")
    second = rig.submit(rig.model(server), lanes=3, name="second ")
    wait_for(lambda: rig.status(second).jobs.get("waiting") == 3)
    rig.waits_because(second, "backing off")
    assert len(server.requests) == 1


@settings(derandomize=True)
@given(
    st.lists(st.tuples(st.floats(0, 100), st.integers(1, 500), st.none() | st.floats(0, 3600)), min_size=1)
)
def test_a_throttle_never_reopens_early_or_shuts_for_good(strikes):
    throttle, now = Throttle("model"), 0.0
    for later, in_flight, retry_after in strikes:
        now += later
        before, throttle = throttle, throttle.struck(now, now - 1, in_flight, 1, retry_after)
        assert max(before.closed_until, now + (retry_after or 0)) <= throttle.closed_until <= now + 3600
        assert throttle.limit(now, 1) != 0


def test_a_burst_of_refusals_is_one_strike():
    throttle = Throttle("model")
    for in_flight in range(100, 0, -1):
        throttle = throttle.struck(10, 9, in_flight, 1, None)
    assert (throttle.strikes, throttle.allowed, throttle.closed_until) == (1, 50, 11)


def test_a_lost_call_is_not_taken_for_a_program_in_flight(rig, monkeypatch):
    program, chain = Turnstile(lambda arguments: {}), Chains.advance

    def call_then_program(self, lane, done):
        if "run" in done:
            return Closed({})
        run = ToolRun(key="run", role="check", tool="python", arguments={})
        return [run] if done else chain(self, lane, done)

    tool = Tool(lambda: None, lambda arguments, stop: program(arguments))
    for module in ("work", "plans", "abilities"):
        monkeypatch.setattr(f"worker.engine.{module}.tool", lambda name: tool)
    monkeypatch.setattr(Chains, "advance", call_then_program)
    rig.node()
    calls = Turnstile(failing("500", 1))
    run_id = rig.submit(rig.model(rig.serve(calls)), lanes=1, tools=["python"])
    wait_for(lambda: calls.held)
    during_call = rig.status(run_id)
    calls.open()
    wait_for(lambda: program.held)
    during_program = rig.status(run_id)
    program.open()
    assert _remarks(during_call)[0].plain.startswith("Reserved for the calls in flight: $1.")
    assert _remarks(during_program)[0].plain.startswith("Not yet settled: 1 call, at most $1.")
    (job,) = during_program.fields()["in_flight"]
    assert list(job) == ["job", "role", "route", "arm", "worker", "seconds", "tokens_about"]
