"""Batches cost half, and keep the ledger's promises whatever becomes of them."""

import threading
from decimal import Decimal

import pytest

from models.errors import UserError
from models.store import deletion, ledger, throttles
from producer.runs import control
from producer.runs.patience import DAY, applied
from tests.support.needs import wait_for
from tests.support.wire import drop
from worker.engine import retries
from worker.engine.collecting import batch_builder, batches, collector

VENDORS = ["anthropic", "openai-responses"]
one_database = pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)


@pytest.fixture(autouse=True)
def brisk(monkeypatch, rig):
    monkeypatch.setattr(collector, "IDLE_SECONDS", 0.05)
    monkeypatch.setattr(batch_builder, "CHECK_SECONDS", 0.02)


@pytest.fixture
def short_timeout(monkeypatch):
    monkeypatch.setattr(throttles, "GIVE_UP_FACTOR", 5)


def submit(rig, server, terms=None, **params):
    model = rig.model(server, api=server.api, deliveries={"batch": "0.5"})
    return rig.submit(model.model_copy(update={"patience": DAY}), terms, **{"lanes": 4} | params)


def once(server, stage, answer):
    """`answer` takes the first request at that stage."""
    left = [answer]
    server.at = lambda now, handler: now == stage and bool(left) and (left.pop()(handler), True)[1]


def check(rig, server, run_id, unsettled=0, strangers=0):
    """The run is done, at half price, has bought nothing twice, and leaves nothing at the provider."""
    run = rig.stopped(run_id)
    assert (run.state, run.reason, run.totals().unsettled) == ("done", None, unsettled)
    assert set(server.bought.values()) == {1}
    assert run.spent == rig.standard_price(server) / 2
    assert not rig.sql("SELECT id FROM submissions")
    wait_for(lambda: len(server.stored) == strangers)
    return run


def held_until_a_retry(rig, server, run_id, words):
    """The run pauses, and so does a resume, with nothing bought again or deleted. Then it is retried."""
    run, sizes = rig.stopped(run_id), server.sizes()
    assert run.state == "paused" and words in run.reason and "producer retry" in run.reason
    assert len(sizes) <= 1
    assert (rig.resume(run_id).state, server.sizes(), server.deleted) == ("paused", sizes, set())
    return rig.resume(run_id, retry_failed=True)


def sent(rig, run_id):
    wait_for(lambda: rig.sql("SELECT 1 FROM submissions WHERE stage = 'sent'"))
    return run_id


def test_a_wave_goes_out_together_with_its_rows_and_half_reservations_first(rig):
    server, seen = rig.vendor("openai-chat"), []
    rows = "SELECT count(*), max(at_most) FROM calls WHERE state = 'open'"
    server.at = lambda stage, handler: stage == "upload" and seen.append(rig.sql(rows)[0])
    rig.node(slots=2), rig.node(slots=2)
    run = check(rig, server, submit(rig, server, {"concurrency": 2}, lanes=9, steps=2))
    assert server.sizes() == [9, 9]
    assert [(count, round(most / 1e12, 2)) for count, most in seen] == [(9, 0.5)] * 2
    assert run.result["lane7"] == {"replies": ["echo lane7 step0", "echo lane7 step1"]}
    assert {row.delivery for row in rig.sql("SELECT delivery FROM ledger")} == {"batch"}


@one_database
def test_the_cap_and_the_size_limit_split_a_wave(rig, monkeypatch):
    monkeypatch.setattr(batch_builder, "MAX_REQUESTS", 2)
    server = rig.vendor("anthropic")
    server.hold = True
    rig.node()
    run_id = submit(rig, server, {"budget": Decimal("1.8"), "winds_down": True}, lanes=5)
    wait_for(lambda: server.sizes() == [2, 1])
    rig.waits_because(run_id, "the budget is held")
    server.hold = False
    assert len(server.bought) == 3
    check(rig, server, run_id)
    assert len(server.bought) == 5


@one_database
def test_a_cap_below_one_request_pauses(rig):
    rig.node()
    run = rig.stopped(submit(rig, server := rig.vendor("anthropic"), {"budget": Decimal("0.4")}))
    assert "may cost $0.50" in run.reason and not server.requests


@one_database
@pytest.mark.parametrize(("api", "unsettled"), [("anthropic", 0), ("openai-responses", 1)])
def test_only_what_is_missing_is_asked_again(rig, api, unsettled):
    server, fates = (
        rig.vendor(api),
        {"lane0 step0": "expired", "lane1 step0": "broken", "lane2 step0": "invalid"},
    )
    server.fate = lambda prompt, tries: "ok" if tries else fates.get(prompt, "ok")
    server.mangle = lambda lines: [b"not json\n", *lines, *lines, b'{"custom_id": "another-7"}\n']
    rig.node()
    run = check(rig, server, submit(rig, server), unsettled)
    assert server.sizes() == [4, 2]
    assert "It is invalid" in run.result["lane2"]["replies"][0]


@one_database
@pytest.mark.parametrize("api", VENDORS)
@pytest.mark.parametrize("stage", ["create done", "poll", "results"])
def test_a_lost_answer_loses_no_batch(rig, api, stage):
    server = rig.vendor(api)
    once(server, stage, drop)
    rig.node()
    check(rig, server, submit(rig, server))
    assert server.sizes() == [4]


@one_database
def test_a_batch_of_the_same_size_is_not_taken_for_ours(rig):
    server = rig.vendor("anthropic")

    def others_follow(handler):
        for name in "abc":
            body = {"messages": [{"content": name}]}
            server._create({"requests": [{"custom_id": f"{name}-{n}", "params": body} for n in range(4)]})
        drop(handler)

    server.hold, server.fate = True, lambda prompt, tries: "ok" if "lane" in prompt else "expired"
    once(server, "create done", others_follow)
    rig.node()
    run_id = submit(rig, server)
    wait_for(lambda: rig.sql("SELECT 1 FROM submissions WHERE error LIKE '%may be the one%'"))
    server.hold = False
    check(rig, server, run_id, strangers=3)


@one_database
@pytest.mark.parametrize("api", VENDORS)
def test_a_batch_that_is_not_listed_is_given_up_only_on_a_retry(rig, short_timeout, api):
    server = rig.vendor(api)
    once(server, "create", drop)
    rig.node()
    run = held_until_a_retry(rig, server, submit(rig, server), "its id was lost")
    check(rig, server, run.id, unsettled=4)


@one_database
def test_after_a_batch_that_mostly_broke_a_probe_goes_first_and_a_second_one_pauses(rig):
    server = rig.vendor("openai-chat")
    server.fate = lambda prompt, tries: "broken"
    rig.node()
    run = rig.stopped(submit(rig, server))
    assert (run.totals_by("role")["probe"].calls, run.totals().unsettled) == (1, 8)
    assert "has an outage" in run.reason


@one_database
def test_a_few_failed_requests_are_held_against_neither_the_model_nor_a_worker(rig):
    server, fates = rig.vendor("openai-chat"), {"lane0": "expired", "lane1": "broken", "lane2": "broken"}
    server.fate = lambda prompt, tries: "ok" if tries else fates.get(prompt.split()[0], "ok")
    rig.node(), rig.node()
    run = check(rig, server, submit(rig, server), unsettled=2)
    assert (server.sizes(), list(run.totals_by("role"))) == ([4, 3], ["link"])
    assert not rig.sql("SELECT * FROM gates") and not rig.sql("SELECT * FROM workers WHERE set_aside <> '[]'")


@one_database
def test_a_request_that_keeps_breaking_gets_the_tries_of_a_plain_call(rig):
    server = rig.vendor("openai-chat")
    server.fate = lambda prompt, tries: "broken" if "lane0" in prompt else "ok"
    rig.node()
    run = check(rig, server, submit(rig, server), unsettled=retries.MAX_FAILURES)
    assert f"tried {retries.MAX_FAILURES} times" in run.result["lane0"]["replies"][0]


@one_database
def test_failed_requests_share_the_queries_that_read_a_whole_run(rig, monkeypatch):
    scans, ever_answered = [], ledger.ever_answered
    monkeypatch.setattr(ledger, "ever_answered", lambda *args: scans.append(1) or ever_answered(*args))
    monkeypatch.setattr(retries.queue, "troubled", lambda *args: scans.append(1) or (0, 0))
    monkeypatch.setattr(batches, "JOBS_PER_TRANSACTION", 20)
    server = rig.vendor("openai-chat")
    server.fate = lambda prompt, tries: "invalid"
    rig.node()
    run = rig.stopped(submit(rig, server, {"budget": Decimal(100)}, lanes=50))
    wait_for(lambda: not rig.sql("SELECT id FROM submissions"))
    assert "answered no call" in run.reason and (run.totals().refused, len(scans)) == (50, 3)


def hide(server, **fields):
    """An ended batch is described with these fields."""
    server.at = lambda stage, handler: stage == "poll done" and handler.answer.update(fields)


def spoil(server, change):
    server.mangle = lambda lines: [change(lines[0]), *lines[1:]]


def answer(server, at, status):
    server.at = lambda stage, handler: stage == at and not handler.whole(status, {})


TROUBLES = {
    "no file yet": ("openai-chat", lambda s: hide(s, output_file_id=None)),
    "no file and no counts yet": (
        "openai-chat",
        lambda s: hide(s, output_file_id=None, request_counts={"total": 4, "completed": 0, "failed": 0}),
    ),
    "a short download": ("anthropic", lambda s: spoil(s, lambda line: b"")),
    "a cut line": ("openai-responses", lambda s: spoil(s, lambda line: line[:-30] + b"\n")),
    "a garbled reply": ("anthropic", lambda s: spoil(s, lambda line: line.replace(b'"message":', b'"m":'))),
    "an unfinished reply": (
        "openai-responses",
        lambda s: spoil(s, lambda line: line.replace(b"completed", b"in_progress")),
    ),
    "404 for the file": ("openai-chat", lambda s: answer(s, "results", 404)),
    "404": ("anthropic", lambda s: answer(s, "poll", 404)),
    "403": ("anthropic", lambda s: answer(s, "poll", 403)),
    "500": ("anthropic", lambda s: answer(s, "poll", 500)),
}


def recover(server):
    server.at, server.mangle = lambda stage, handler: False, lambda lines: lines


@one_database
@pytest.mark.parametrize("trouble", TROUBLES)
def test_a_batch_that_cannot_be_read_pauses_and_is_collected_by_a_later_resume(rig, short_timeout, trouble):
    api, begin = TROUBLES[trouble]
    begin(server := rig.vendor(api))
    rig.node()
    run = rig.stopped(submit(rig, server))
    assert "cannot be collected" in run.reason and not server.deleted
    recover(server)
    check(rig, server, rig.resume(run.id).id)


@one_database
def test_late_results_are_waited_for_however_many_polls_failed_before(rig):
    answer(server := rig.vendor("openai-chat"), "poll", 500)
    rig.node()
    run_id = submit(rig, server)
    wait_for(lambda: rig.sql("SELECT 1 FROM submissions WHERE failures >= 5"))
    hide(server, output_file_id=None)
    wait_for(lambda: rig.sql("SELECT 1 FROM submissions WHERE stage = 'reading' AND failures >= 6"))
    recover(server)
    check(rig, server, run_id)


def test_a_retry_gives_up_only_the_results_that_are_missing(rig, short_timeout):
    server = rig.vendor("anthropic")
    server.mangle = lambda lines: lines[: max(1, len(lines) - 1)]
    rig.node()
    run = held_until_a_retry(rig, server, submit(rig, server), "1 of its 4 results")
    assert (run.state, run.totals().unsettled, server.sizes()) == ("done", 1, [4, 1])


@one_database
def test_a_rate_limit_adds_no_ledger_rows_and_a_full_queue_makes_batches_smaller(rig):
    server = rig.vendor("openai-responses")
    server.queue_limit = 2
    once(server, "create", lambda handler: handler.whole(429, {}))
    rig.node()
    run = check(rig, server, submit(rig, server))
    assert (server.sizes(), run.totals().refused) == ([4, 2, 2], 4)


@one_database
@pytest.mark.parametrize(("status", "words"), [(404, "--patience 0"), (401, "HTTP 401")])
def test_a_server_that_takes_no_batch_pauses_for_free_and_a_resume_can_do_without(rig, status, words):
    server = rig.vendor("anthropic")
    once(server, "create", lambda handler: handler.whole(status, {}))
    rig.node()
    run = rig.stopped(submit(rig, server))
    assert (run.state, run.row.held, run.totals().refused) == ("paused", 0, 4) and words in run.reason
    assert rig.resume(run.id, applied(run.spec, 0)).spent == rig.standard_price(server) > 0


@one_database
@pytest.mark.parametrize(
    ("fate", "words", "tries"), [("invalid", "answered no call", 1), ("expired", "in 3 batches", 3)]
)
def test_batches_that_bring_nothing_pause_the_run(rig, fate, words, tries):
    server = rig.vendor("anthropic")
    server.fate = lambda prompt, tries: fate
    rig.node()
    assert words in rig.stopped(submit(rig, server)).reason
    assert len(server.batches) == tries


@one_database
def test_a_batch_that_turns_up_after_it_was_given_up_is_still_booked(rig):
    server, woken = rig.vendor("anthropic"), threading.Event()
    stuck = []

    def freeze(stage, handler):
        if stage == "create" and not stuck:
            stuck.append(handler)
            woken.wait(60)

    server.at = freeze
    rig.node()
    run_id = submit(rig, server)
    wait_for(lambda: stuck)
    other = rig.node()
    rig.sql("UPDATE submissions SET worker = :other, last_try = TRUE RETURNING id", other=other.id)
    assert rig.stopped(run_id).totals().unsettled == 4
    woken.set()
    wait_for(lambda: not rig.run(run_id).totals().unsettled)
    assert rig.run(run_id).spent == rig.standard_price(server) / 2


def test_a_resume_on_another_worker_and_model_collects_what_was_sent(rig):
    server, first = rig.vendor("anthropic"), rig.node()
    server.hold = True
    run = control.pause(rig.run(sent(rig, submit(rig, server, steps=2))))
    wait_for(lambda: first.idle)
    first.stop()
    rig.node()
    server.hold, other = False, rig.serve()
    run = rig.resume(run.id, run.spec.model_copy(update={"models": {"mine": rig.model(other)}}))
    assert (run.state, server.sizes(), len(other.requests)) == ("done", [4], 4)
    assert run.totals().unsettled == 0


@one_database
def test_a_batch_that_the_provider_does_not_know_is_given_up_only_on_a_retry(rig, short_timeout):
    server = rig.vendor("anthropic")
    server.at = lambda stage, handler: "batch_0" in handler.path and not handler.whole(404, {})
    rig.node()
    run = held_until_a_retry(rig, server, submit(rig, server), "does not know batch_0")
    assert (run.state, run.totals().unsettled) == ("done", 4)


@pytest.mark.parametrize(("api", "with_worker"), [("anthropic", True), ("openai-responses", False)])
def test_cancel_reaches_the_provider_and_books_what_had_finished(rig, api, with_worker):
    server, node = rig.vendor(api), rig.node()
    server.hold, server.fate = True, lambda prompt, tries: "ok" if "lane0" in prompt else "slow"
    run_id = sent(rig, submit(rig, server))
    if not with_worker:
        node.stop()
    run = control.cancel(rig.run(run_id))
    assert server.batches["batch_0"].cancelled
    assert (run.spent, run.row.held, run.totals().refused) == (rig.standard_price(server) / 2, 0, 3)
    assert rig.status(run_id).jobs == {"cancelled": 4}


@one_database
def test_a_run_is_not_deleted_while_its_cancel_is_under_way(rig, monkeypatch):
    monkeypatch.setattr(control, "CANCEL_SECONDS", 0)
    server, node = rig.vendor("anthropic"), rig.node()
    server.hold = True
    run_id = sent(rig, submit(rig, server))
    node.stop()
    server.at = lambda stage, handler: stage == "cancel" and not handler.whole(200, {})
    control.cancel(rig.run(run_id))
    with pytest.raises(UserError, match="not booked yet"):
        deletion.delete_texts(rig.database, run_id)
    server.hold = False
    monkeypatch.setattr(control, "CANCEL_SECONDS", 10)
    assert control.cancel(rig.run(run_id)).spent == rig.standard_price(server) / 2
    deletion.delete_texts(rig.database, run_id)


@one_database
def test_a_cancel_that_the_provider_does_not_take_is_an_error(rig, monkeypatch):
    server, node = rig.vendor("anthropic"), rig.node()
    server.hold = True
    run_id = sent(rig, submit(rig, server))
    node.stop()
    monkeypatch.setenv("PROOFMILL_RETRY_SECONDS", "0.01")
    answer(server, "poll", 404)
    for deleting in (False, True):
        with pytest.raises(UserError, match=r"4 calls could not be cancelled.*404"):
            control.wind_up(rig.run(run_id), deleting=deleting)
    rig.sql("UPDATE submissions SET since = since - 2 * :day RETURNING id", day=DAY)
    control.wind_up(rig.run(run_id), deleting=True)
    deletion.delete_texts(rig.database, run_id)
    assert rig.run(run_id).totals().unsettled == 4
