"""Who gets a sandbox slot, and what becomes of a program that has stayed in one."""

import random
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import pytest

from tests.support.needs import wait_for
from worker.stop import Stop
from worker.tools.sandbox import slots
from worker.tools.sandbox.slots import Slots


@dataclass
class Tenant:
    key: str
    start_seconds: float = 30
    closed: bool = False

    def close(self):
        self.closed = True


def visit(place, key, stop=None):
    """The tenant that served the request. With a key, one is left behind."""
    with place.taken(stop or Stop(), key) as slot:
        if slot and key:
            slot.tenant = slot.tenant or Tenant(key)
        return slot and slot.tenant


@pytest.fixture
def pool():
    with ThreadPoolExecutor(8) as pool:
        yield pool


def test_an_idle_tenant_yields_only_when_no_slot_is_empty():
    place = Slots(2)
    first = visit(place, "a")
    assert visit(place, None) is None and visit(place, "a") is first
    second = visit(place, "b")
    visit(place, "a")
    assert visit(place, None) is None
    assert second.closed and not first.closed


def test_an_idle_tenant_ends_in_time(monkeypatch):
    monkeypatch.setattr(slots, "IDLE_SECONDS", 0)
    tenant = visit(Slots(1), "a")
    wait_for(lambda: tenant.closed)


def test_a_busy_tenant_is_waited_for_as_long_as_a_start_takes(pool):
    now = [0]
    place = Slots(2, lambda: now[0])
    tenant = visit(place, "a")
    with place.taken(Stop(), "a"):
        patient = pool.submit(visit, place, "a")
        wait_for(lambda: place.waiting)
    assert patient.result() is tenant
    with place.taken(Stop(), "a"):
        impatient = pool.submit(visit, place, "a")
        wait_for(lambda: place.waiting)
        now[0] = 31
        assert impatient.result() is not tenant


@pytest.mark.parametrize(("waited", "goes_ahead"), [(29, True), (31, False)])
def test_those_whom_the_tenant_serves_go_ahead_only_for_a_while(pool, waited, goes_ahead):
    now = [0]
    place = Slots(1, lambda: now[0])
    tenant = visit(place, "a")
    with place.taken(Stop(), "a"):
        pool.submit(visit, place, None)
        wait_for(lambda: place.waiting == 1)
        later = pool.submit(visit, place, "a")
        wait_for(lambda: place.waiting == 2)
        now[0] = waited
    assert (later.result() is tenant) == goes_ahead


def test_a_stop_leaves_the_line(pool):
    place, stop = Slots(1), Stop()
    with place.taken(Stop()):
        waiting = pool.submit(visit, place, "a", stop)
        stop.fire("enough")
        assert waiting.result() is None and not place.waiting


def test_in_any_order_all_are_served_by_their_own_and_within_the_count(pool):
    place, room, tenants = Slots(3), threading.Semaphore(3), []

    def ask(key):
        with place.taken(Stop(), key) as slot:
            assert room.acquire(blocking=False)
            if key and not slot.tenant:
                tenants.append(tenant := Tenant(key))
                slot.tenant = tenant
            assert (slot.tenant and slot.tenant.key) == key and not (slot.tenant and slot.tenant.closed)
            room.release()

    list(pool.map(ask, random.Random(27).choices([None, *"abcde"], k=400)))
    assert sum(not each.closed for each in tenants) <= 3
    place.end_idle()
    assert all(each.closed for each in tenants)
