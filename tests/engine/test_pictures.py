"""A run stores each image once, and every way of sending a call carries it and reserves for it."""

from dataclasses import replace
from decimal import Decimal

import pytest

from models.pictures import max_tokens, usual_tokens
from models.spec import Kind, RunSpec
from models.store import deletion
from producer.cli.views import job as job_view
from producer.kinds.contract import Draft, Estimate
from producer.report.calls import call_texts
from producer.runs import launch
from producer.runs.patience import DAY
from producer.simulator.provider import Fault
from producer.simulator.script import ScriptedReply
from tests.engine.rig import TERMS, Chains, echo
from tests.engine.test_pay_once import lose_leases
from tests.support.needs import wait_for
from tests.support.pictures import BY_ID, PAGES, PNGS, in_base64, seen_in
from tests.support.served import Turnstile, billed
from worker.engine.collecting import batch_builder, collector

SENT = ["Page 1", PNGS[0], "Page 2", PNGS[1]]
BATCHED = ["anthropic", "openai-chat", "openai-responses"]
one_database = pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)


class Illustrated(Chains):
    def message(self, text):
        return super().message(text).model_copy(update={"pictures": PAGES[:2]})


@pytest.fixture(autouse=True)
def illustrated(rig, monkeypatch):
    monkeypatch.setattr("worker.engine.plans.planner_for", Illustrated)
    monkeypatch.setattr(collector, "IDLE_SECONDS", 0.05)
    monkeypatch.setattr(batch_builder, "CHECK_SECONDS", 0.02)


def start(rig, server, *, lanes=1, pngs=BY_ID, batch=False, budget=10, **entry):
    entry = {"vision": True, "api": getattr(server, "api", "deepseek")} | entry
    model = rig.model(server, **entry | ({"deliveries": {"batch": "0.5"}} if batch else {}))
    model = model.model_copy(update={"patience": DAY if batch else 0})
    spec = RunSpec(kind=Kind.SWEEP, models={model.alias: model}, params={"lanes": lanes})
    draft = Draft("toy", spec, Estimate({}, (0, 0), {}), pictures=pngs)
    with rig.database.write() as tx:
        launch._store(tx, "toy", draft, replace(TERMS, budget=Decimal(budget)))
    rig.node()
    return "toy"


def test_images_are_stored_once_sent_with_each_call_shown_and_deleted(rig, capsys):
    server = rig.serve(lambda asked: ScriptedReply(str(asked.pictures == tuple(PNGS[:2]))))
    run = rig.stopped(start(rig, server, lanes=3))
    assert [lane["replies"] for lane in run.result.values()] == [["True"]] * 3
    assert [seen_in(body)[1:] for body in server.requests] == [SENT] * 3
    assert billed(run.totals().fields()) == server.bill()
    assert server.bill()["hit"] + server.bill()["miss"] > 6 * usual_tokens(PAGES[0])
    assert run.picture(PAGES[0].id) == PNGS[0]
    holds = {"png": f"%{in_base64(PAGES[0].id)}%"}
    assert len(rig.sql("SELECT 1 FROM run_documents WHERE body LIKE :png", **holds)) == 1
    assert not rig.sql("SELECT 1 FROM jobs WHERE payload LIKE :png", **holds)

    exchange, *_ = run.transcript()
    job_view.print_details(job_view.details(rig.database, exchange.job.id))
    line = "[Image: Page 2, 300 by 400 pixels]"
    assert line in capsys.readouterr().out and line in call_texts(exchange)[0][1]

    deletion.delete_texts(rig.database, run.id)
    with pytest.raises(LookupError):
        run.picture(PAGES[0].id)


@one_database
def test_a_call_that_failed_or_lost_its_worker_is_sent_again_with_its_images(rig):
    held = Turnstile(echo)

    def script(asked):
        if not asked.repeat:
            raise Fault("500")
        return held(asked) if asked.repeat == 1 else echo(asked)

    run_id = start(rig, server := rig.serve(script))
    wait_for(lambda: held.held)
    assert rig.run(run_id).totals().usd_at_most > 2 * (1 + Decimal(2 * max_tokens(PAGES[0])) / 10**6)
    lose_leases(rig)
    wait_for(lambda: rig.run(run_id).state == "done")
    held.open()
    assert [seen_in(body)[1:] for body in server.requests] == [SENT] * 3


@one_database
def test_a_cap_that_pays_for_the_text_alone_starts_no_call(rig):
    run = rig.stopped(start(rig, server := rig.serve(), budget="1.01"))
    assert (run.state, server.requests) == ("paused", [])
    assert rig.resume(run.id, budget=Decimal("1.02")).state == "done"


@one_database
def test_a_background_response_carries_them(rig):
    run = rig.stopped(start(rig, server := rig.vendor("openai-responses")))
    assert (run.state, run.spent) == ("done", rig.standard_price(server))
    assert seen_in(server.requests[0].body)[1:] == SENT


@pytest.mark.parametrize("api", BATCHED)
def test_batches_carry_them_and_are_split_by_their_bytes(rig, monkeypatch, api):
    tokens, sent = 2 * max_tokens(PAGES[0]), sum(len(in_base64(page.id)) for page in PAGES[:2])
    monkeypatch.setattr(batch_builder, "MAX_PROMPT_BYTES", 2 * (tokens + sent))
    run = rig.stopped(start(rig, server := rig.vendor(api), lanes=4, batch=True))
    assert (run.state, run.spent, server.sizes()) == ("done", rig.standard_price(server) / 2, [2, 2])
    bodies = [body for batch in server.batches.values() for body in batch.requests.values()]
    assert [seen_in(body)[1:] for body in bodies] == [SENT] * 4


@one_database
@pytest.mark.parametrize("batch", [False, True])
def test_a_model_that_cannot_see_pauses_the_run_for_free(rig, batch):
    run = rig.stopped(start(rig, server := rig.vendor("anthropic"), batch=batch, vision=False))
    assert run.state == "paused" and "vision = true" in run.reason
    assert (server.requests, run.spent, run.totals().unsettled) == ([], 0, 0)


@one_database
@pytest.mark.parametrize("batch", [False, True])
def test_a_call_whose_image_is_not_stored_is_never_sent(rig, batch):
    run = rig.stopped(start(rig, server := rig.vendor("anthropic"), batch=batch, pngs={}))
    assert "does not hold the image" in f"{run.reason} {run.result}"
    assert (server.requests, run.spent, run.totals().unsettled) == ([], 0, 0)
