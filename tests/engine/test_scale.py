"""What keeps large runs and bursts cheap changes no result."""

import threading
from contextlib import ExitStack
from decimal import Decimal

import pytest

from models.store import documents, runs
from tests.engine.rig import Chains
from tests.support.needs import wait_for
from worker.engine import intake, reviews
from worker.engine.abilities import Abilities
from worker.engine.dispatch import Dispatcher
from worker.planning.contract import Lane


@pytest.mark.parametrize("count", [0, 1, documents.PAGE_ITEMS, 2 * documents.PAGE_ITEMS + 1])
def test_items_come_back_in_any_order_across_pages(rig, count):
    run_id = rig.submit(rig.model(rig.serve()), lanes=0)
    items = [{"number": number} for number in range(count)]
    with rig.database.write() as tx:
        documents.store_items(tx, run_id, {"mine": items[: count // 2], "other": [{"number": -1}]})
        documents.store_items(tx, run_id, {"mine": items})
    run = rig.run(run_id)
    assert list(run.items("mine")) == items
    assert [run.item("mine", at) for at in reversed(range(count))] == items[::-1]
    assert run.item("other", 0) == {"number": -1}


def test_calls_start_while_lanes_still_open_and_a_pause_leaves_the_rest_for_later(rig, monkeypatch):
    monkeypatch.setattr(reviews, "LANES_PER_TRANSACTION", 2)
    server, paused, review = rig.serve(), threading.Event(), Chains.review

    def slowly(planner, progress):
        if paused.is_set():
            return review(planner, progress)
        return (Lane(f"lane{n}", {}) for n in range(9) if n < 2 or paused.wait(60))

    monkeypatch.setattr(Chains, "review", slowly)
    rig.node(slots=1)
    run_id = rig.submit(rig.model(server), {"concurrency": 1}, lanes=9)
    wait_for(lambda: rig.status(run_id).jobs == {"done": 2})
    with rig.database.write() as tx:
        runs.stop(tx, run_id, runs.RunState.PAUSED, "Paused.")
    paused.set()
    assert rig.stopped(run_id).lane_counts() == (2, 4)
    assert len(rig.resume(run_id).result) == server.bill()["calls"] == 9


def test_jobs_start_with_no_tick_once_a_worker_finds_that_it_can_do_them(rig, monkeypatch):
    able = threading.Event()
    monkeypatch.setattr(Dispatcher, "tick", lambda _: 3600)
    monkeypatch.setattr(Abilities, "meets", lambda *_: able.is_set())
    node = rig.node(MY_KEY="a key")
    run_id = rig.submit(rig.model(rig.serve(), key_env="MY_KEY"), lanes=3)
    node.look_for_work()
    wait_for(lambda: rig.status(run_id).jobs == {"waiting": 3} and not node.running_jobs.now())
    able.set()
    assert rig.stopped(run_id).state == "done"


def test_a_reply_waits_for_a_place_but_never_for_ever(monkeypatch):
    monkeypatch.setattr(intake, "AT_ONCE", 1)
    monkeypatch.setattr(intake, "TIMEOUT_SECONDS", 0)
    door = intake.Intake()
    with ExitStack() as visits:
        first, second = (visits.enter_context(door.visit()) for _ in range(2))
        assert (first(), second()) == (True, False)
    with pytest.raises(ZeroDivisionError), door.visit() as enter:
        assert enter()
        raise ZeroDivisionError
    with door.visit() as enter, door.visit() as other:
        assert (enter(), other()) == (True, False)


def test_a_burst_through_one_place_is_booked_whole(rig, monkeypatch):
    monkeypatch.setattr(intake, "AT_ONCE", 1)
    server = rig.serve(faults={"cut": 0.2})
    rig.node()
    run = rig.stopped(rig.submit(rig.model(server), {"budget": Decimal(100)}, lanes=30))
    assert (len(run.result), run.totals().calls) == (30, server.bill()["calls"])
