"""A fault of the set-up pauses its run, and a fault of one worker or one run stops no other."""

import pytest

from models.exchange import Finish, Reply, Usage
from models.jobs import ToolRun
from models.store import documents, runs
from producer.simulator.provider import Fault
from tests.engine.rig import Chains, echo
from tests.support.needs import wait_for
from tests.support.served import Turnstile
from worker.planning.contract import Closed
from worker.stop import INTERRUPTED
from worker.tools import Tool


def refusing(words, when=lambda asked: True):
    def script(asked):
        if when(asked):
            raise Fault("400", message=words)
        return echo(asked)

    return script


@pytest.mark.parametrize("lanes", [1, 300])
@pytest.mark.parametrize(
    "words",
    [
        "This model's maximum context length is 4096 tokens",
        "Not available with zero data retention",
        "Nonsense",
    ],
)
def test_a_400_for_every_call_pauses_and_quotes_the_provider(rig, words, lanes):
    broken = [True]
    server = rig.serve(refusing(words, lambda asked: broken))
    rig.node(slots=4)
    run = rig.stopped(rig.submit(rig.model(server), lanes=lanes))
    assert run.state == "paused" and words in run.reason
    assert len({request["messages"][0]["content"] for request in server.requests}) < 60
    assert (rig.status(run.id).failures, run.totals().calls) == ({}, 0)
    if lanes == 1:
        broken.clear()
        assert rig.resume(run.id).result["lane0"]["replies"] == ["echo lane0 step0"]


@pytest.mark.parametrize("concurrency", [1, 8])
def test_a_first_prompt_that_is_too_long_does_not_pause_the_others(rig, concurrency):
    server = rig.serve(refusing("maximum context length", lambda asked: "lane0 " in asked.prompt))
    rig.node()
    run = rig.stopped(rig.submit(rig.model(server), {"concurrency": concurrency}, lanes=6))
    assert (run.state, rig.status(run.id).endings) == ("done", {"context_overflow": 1})


@pytest.mark.parametrize(
    ("reply", "usd", "at_most"),
    [
        (Reply(text="x", finish=Finish.STOP, usage=Usage(output=9000)), 9, 0),
        (Reply(text="x", finish=Finish.STOP, usage_at_most=Usage(output=9000)), 0, 9),
    ],
)
def test_a_call_that_passes_its_reservation_is_booked_in_full_and_pauses(
    rig, monkeypatch, reply, usd, at_most
):
    monkeypatch.setattr("worker.providers.start", lambda attempt: reply)
    rig.node()
    run = rig.stopped(rig.submit(rig.model(rig.serve()), {"concurrency": 1}, lanes=5))
    totals = run.totals()
    assert (run.state, totals.calls, totals.usd, totals.usd_at_most) == ("paused", 1, usd, at_most)
    assert "max_tokens" in run.reason and "$9.00" in run.reason


def test_a_worker_with_a_bad_key_is_named_and_set_aside(rig):
    server = rig.serve(key="good")
    bad, *good = (rig.node(slots=2, KEY=key) for key in ("bad", "good", "good"))
    run = rig.stopped(rig.submit(rig.model(server, key_env="KEY"), lanes=60))
    assert run.state == "done"
    assert {worker for worker, sums in run.totals_by("worker").items() if sums.calls} == {n.id for n in good}
    [aside] = rig.status(run.id).set_aside
    assert (aside.worker, aside.model) == (bad.id, "mine") and "401" in aside.reason
    assert run.totals().refused <= 2


def test_the_run_pauses_once_every_worker_with_a_key_is_set_aside(rig):
    nodes = [rig.node(KEY="bad"), rig.node(KEY="worse")]
    run = rig.stopped(rig.submit(rig.model(rig.serve(key="good"), key_env="KEY"), lanes=4))
    assert run.state == "paused" and "401" in run.reason and all(node.id in run.reason for node in nodes)


def test_a_worker_that_cannot_reach_the_model_leaves_its_calls_to_the_others(rig):
    server, gone = rig.serve(), rig.serve()
    gone.shutdown()
    gone.server_close()
    model = rig.model(server).model_copy(update={"base_url": None, "base_url_env": "WHERE"})
    cut_off, _ = rig.node(slots=2, WHERE=gone.url), rig.node(slots=2, WHERE=server.url)
    run = rig.stopped(rig.submit(model, lanes=40))
    assert run.state == "done" and run.totals_by("worker")[cut_off.id].calls == 0


@pytest.mark.parametrize(
    ("change", "why"), [({"tools": ["novel"]}, "the tool novel"), ({"novelty": 1}, "newer release")]
)
def test_a_run_that_no_worker_can_read_waits_says_why_and_holds_up_no_other(rig, change, why):
    model = rig.model(rig.serve())
    newer = rig.submit(model, lanes=1)
    with rig.database.write() as tx:
        documents.store(tx, newer, "spec", documents.load(tx, newer, "spec") | change)
        tx.run("UPDATE jobs SET state = 'running', worker = 'dead', lease_until = 0")
    node = rig.node()
    rig.sql("UPDATE fleet SET reap_after = 0 RETURNING id")
    assert rig.stopped(rig.submit(model, lanes=2)).state == "done"
    assert "Upgrade" in rig.waits_because(newer, why)
    assert wait_for(lambda: rig.status(newer).set_aside)[0].worker == node.id
    assert rig.run(newer).state == "running"


def test_a_run_that_only_the_dispatcher_cannot_read_goes_to_another_worker(rig, monkeypatch):
    older = rig.node()
    wait_for(lambda: rig.sql("SELECT dispatcher FROM fleet")[0].dispatcher == older.id)

    def too_new(tx, run):
        raise runs.TooNew("It is too new.")

    monkeypatch.setattr(older._plans, "of", too_new)
    newer = rig.node()
    run = rig.stopped(rig.submit(rig.model(rig.serve()), lanes=5))
    assert (run.state, list(run.totals_by("worker"))) == ("done", [newer.id])


def test_a_stopped_program_is_run_again_whatever_it_returned(rig, monkeypatch):
    started = []

    def program(arguments, stop):
        started.append(stop)
        if len(started) == 1:
            stop.event.wait(60)
        return {"stopped": stop.event.is_set()}

    def advance(self, lane, done):
        return (
            Closed(done["run"].value)
            if done
            else [ToolRun(key="run", role="check", tool="python", arguments={})]
        )

    for module in ("work", "plans", "abilities"):
        monkeypatch.setattr(f"worker.engine.{module}.tool", lambda name: Tool(lambda: None, program))
    monkeypatch.setattr(Chains, "advance", advance)
    rig.node()
    run_id = rig.submit(rig.model(rig.serve()), lanes=1, tools=["python"])
    wait_for(lambda: started)[0].fire(INTERRUPTED)
    assert rig.stopped(run_id).result == {"lane0": {"stopped": False}}


def test_a_lease_is_renewed_from_the_claim_on(rig, monkeypatch):
    """However long the job's thread then takes to get going."""
    slow, node = Turnstile(lambda work: work()), rig.node()
    do = node._work.do
    monkeypatch.setattr(node._work, "do", lambda c, f: slow(lambda: do(c, f)) if c.entry else do(c, f))
    server = rig.serve()
    run_id = rig.submit(rig.model(server), lanes=1)
    wait_for(lambda: slow.held)
    rig.sql("UPDATE fleet SET reap_after = 0 RETURNING id")
    rig.sql("UPDATE jobs SET lease_until = 0 RETURNING id")
    wait_for(lambda: rig.status(run_id).in_flight)
    slow.open()
    assert (rig.stopped(run_id).totals().calls, len(server.requests)) == (1, 1)
