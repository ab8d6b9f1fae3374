"""Calls that `max_tokens` does not bound: what they reserve, and how they start under a soft cap."""

import random
import threading
from decimal import Decimal

import pytest

from models.billing.money import UNBOUNDED, from_pico
from models.store import accounts, ledger
from tests.engine.rig import echo
from tests.support.needs import wait_for
from tests.support.served import Turnstile
from worker.planning.contract import UNAFFORDABLE

# A toy call may write 1,000 tokens at $0.001, so with this context its worst case is just over $8.
OPEN_ENDED = {"max_tokens_limits": "nothing", "context": 8000}


def soft(model):
    return model.model_copy(update={"soft_cap": True})


def test_a_hard_cap_reserves_the_whole_context(rig):
    turnstile = Turnstile(echo)
    rig.node()
    run_id = rig.submit(rig.model(rig.serve(turnstile), **OPEN_ENDED), {"budget": Decimal(20)}, lanes=5)
    wait_for(lambda: len(turnstile.held) == 2)
    rig.waits_because(run_id, "the budget is held")
    assert 16 < from_pico(rig.run(run_id).row.held) == rig.run(run_id).totals().usd_at_most < 17
    turnstile.open()
    assert rig.stopped(run_id).state == "done"


@pytest.mark.parametrize("winds_down", [False, True])
def test_a_call_that_the_cap_cannot_cover_starts_only_once_the_cap_is_soft(rig, winds_down):
    server = rig.serve()
    rig.node()
    model = rig.model(server, **OPEN_ENDED)
    run = rig.stopped(rig.submit(model, {"budget": Decimal(5), "winds_down": winds_down}, lanes=1))
    if winds_down:
        assert run.result["lane0"]["replies"] == [UNAFFORDABLE]
    else:
        assert "larger --budget" in run.reason and "--soft-cap" in run.reason
    assert not server.requests
    run = rig.resume(run.id, run.spec.model_copy(update={"models": {"mine": soft(model)}}))
    assert run.result["lane0"]["replies"] == ["echo lane0 step0"]


def test_a_call_with_no_bound_pauses_even_a_run_that_winds_down(rig):
    rig.node()
    model = rig.model(rig.serve(), api="codex", program="sh", efforts=["off"])
    run = rig.stopped(rig.submit(model, {"budget": Decimal(10**6), "winds_down": True}, lanes=1))
    assert (run.state, run.totals().calls) == ("paused", 0)
    assert "Nothing bounds" in run.reason and "--soft-cap" in run.reason


def test_calls_start_one_at_a_time_and_at_most_double_up_to_eight(rig):
    arrived, permits = [], threading.Semaphore(0)

    def when_let(asked):
        arrived.append(asked)
        permits.acquire(timeout=60)
        return echo(asked)

    rig.node(slots=64)
    model = soft(rig.model(rig.serve(when_let), **OPEN_ENDED))
    run_id, started = rig.submit(model, {"budget": Decimal(100)}, lanes=31), 0
    for wave in 1, 2, 4, 8, 8, 8:
        started += wave
        wait_for(lambda started=started: len(arrived) >= started)
        if started < 31:
            rig.waits_because(run_id, f"gets {wave} link call")
        assert len(arrived) == started
        permits.release(wave)
        wait_for(lambda started=started: rig.status(run_id).jobs.get("done", 0) >= started)
    assert rig.stopped(run_id).state == "done"


def thinking(vendor, tokens):
    """Makes the server bill that many tokens of thinking that it does not show."""
    answer = vendor.answer

    def with_thinking(*asked):
        turn = answer(*asked)
        vendor.turns.remove(turn)
        usage = turn.usage.model_copy(update={"output": turn.usage.output + tokens()})
        vendor.turns.append(turn := type(turn)(turn.text, turn.reasoning, turn.finish, usage))
        return turn

    vendor.answer = with_thinking
    return vendor


def test_an_overrun_pauses_and_the_next_call_reserves_twice_as_much(rig):
    turnstile = Turnstile(echo, free=1)
    server = thinking(rig.vendor("openai-chat", turnstile), lambda: 3000)
    rig.node()
    model = soft(rig.model(server, api="openai-chat", **OPEN_ENDED))
    run = rig.stopped(rig.submit(model, {"budget": Decimal(100)}, lanes=3))
    assert (run.state, len(server.turns), run.spent) == ("paused", 1, rig.standard_price(server))
    assert "under the soft cap" in run.reason

    resuming = threading.Thread(target=rig.resume, args=(run.id,))
    resuming.start()
    wait_for(lambda: turnstile.held)
    rig.waits_because(run.id, "gets 1 link call")
    now = rig.run(run.id)
    assert from_pico(now.row.held) == 2 * run.spent
    assert 8 < now.totals().usd_at_most < Decimal("8.01"), "what is shown is the true bound"
    turnstile.open()
    resuming.join()
    assert rig.run(run.id).state == "done"


@pytest.mark.parametrize("seed", range(3))
def test_however_long_the_model_thinks_a_hard_cap_holds(rig, seed):
    chance = random.Random(seed)
    server = thinking(rig.vendor("openai-chat"), lambda: chance.choice([0, 900, 7900]))
    rig.node()
    cap = Decimal(chance.randint(9, 40))
    run = rig.stopped(
        rig.submit(rig.model(server, api="openai-chat", **OPEN_ENDED), {"budget": cap}, lanes=40)
    )
    assert run.reason.startswith("The budget")
    assert 0 < run.spent == rig.standard_price(server) <= cap


@pytest.mark.parametrize("unbounded", [False, True])
def test_a_lost_call_shows_its_true_bound_until_it_is_released(rig, unbounded):
    late = Turnstile(echo)
    rig.node()
    run_id = rig.submit(soft(rig.model(rig.serve(late), **OPEN_ENDED)), {"budget": Decimal(2)}, lanes=1)
    wait_for(lambda: late.held)
    with rig.database.write() as tx:
        ledger.abandon(tx, tx.value("SELECT job_id FROM calls"), "lost")
        if unbounded:
            tx.run("UPDATE calls SET unreserved = NULL")
        [row] = accounts.rows(tx, run_id)
    bound = rig.run(run_id).totals().usd_at_most
    assert Decimal(row["usd_at_most"]) == bound and (bound == UNBOUNDED if unbounded else 8 < bound < 9)
    [call], [run] = rig.sql("SELECT * FROM ledger"), rig.sql("SELECT * FROM run_costs")
    assert (bool(call.unbounded), run.unbounded_calls) == (unbounded, int(unbounded))
    assert unbounded or from_pico(call.picodollars_at_most) == from_pico(run.picodollars_at_most) == bound

    billed = Decimal(50 if unbounded else 7)  # More than it held.
    with rig.database.write() as tx:
        ledger.release(tx, run_id, billed, ())
    assert rig.run(run_id).totals().usd_at_most == from_pico(rig.run(run_id).row.held) == billed
    late.open()
    assert rig.stopped(run_id).totals().usd_at_most == 0
