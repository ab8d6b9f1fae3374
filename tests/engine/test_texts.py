import json
import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from models.errors import UserError
from models.store import deletion, texts
from tests.engine.rig import TIGHT

BLOCK = st.tuples(st.text(alphabet='ab\\n\n"\0é', max_size=30), st.sampled_from([1, 700, 3000]))
DICE = random.Random(0)
REFERENCES = {
    "prose": "".join(f"{DICE.randbytes(DICE.randrange(60)).hex()}\n" for _ in range(3000)),
    "one line": DICE.randbytes(100_000).hex() + "\n",
    "one line repeated": "Every bounded sequence has a convergent subsequence.\n" * 4000,
}


def test_any_payload_comes_back_as_it_was(rig):
    run = rig.submit(rig.model(rig.serve()), lanes=0)

    @settings(max_examples=25, derandomize=True, deadline=None, database=None)
    @given(st.lists(BLOCK, max_size=4))
    def check(blocks):
        value = {"text": "".join(text * times for text, times in blocks)}
        with rig.database.write() as tx:
            assert texts.unpack(tx, run, texts.pack(tx, run, value)) == value

    check()


@pytest.mark.parametrize("name", REFERENCES)
def test_a_text_is_stored_once_wherever_it_stands(rig, name):
    run, shared = rig.submit(rig.model(rig.serve()), lanes=0), REFERENCES[name]
    with rig.database.write() as tx:
        for number in range(20):
            texts.pack(tx, run, {"key": "k" * number, "text": f"{'Read.' * number}\n{shared}\nTask {number}"})
    [(stored,)] = rig.sql("SELECT sum(length(body)) FROM texts")
    assert stored < 2.5 * len(json.dumps(shared))


def conversation(turns, size):
    """The call of that turn. Each reply and each output has `size` characters."""
    said = [random.Random(number).randbytes(size // 2).hex() for number in range(2 * turns - 2)]
    messages = [
        {"role": "assistant" if place % 2 else "user", "content": text, "shared": 0}
        for place, text in enumerate([REFERENCES["prose"][:30_000], *said])
    ]
    return {"key": f"turn/{turns}", "request": {"messages": messages, "effort": "high"}, "note": {"n": turns}}


def test_a_conversation_comes_back_as_it_was(rig):
    run = rig.submit(rig.model(rig.serve()), lanes=0)
    calls = [conversation(turns, 10) for turns in (1, 2, 4, 5, 32, 33, 37, 257)]
    calls += [conversation(3, 40_000) | {"note": {"long": REFERENCES["prose"]}}]
    calls += [{"request": {"messages": [{"role": "user", "content": "é\0\n" * 100}] * 64}}]
    with rig.database.write() as tx:
        stored = [texts.pack(tx, run, call) for call in calls]
        assert json.dumps([texts.unpack(tx, run, each) for each in stored]) == json.dumps(calls)


@pytest.mark.parametrize("size", [100, 1000])
def test_a_late_turn_adds_about_as_much_as_an_early_one(rig, size):
    run, whole = rig.submit(rig.model(rig.serve()), lanes=0), conversation(1000, size)

    def added(last, turns=16):
        """The bytes for each of the turns before `last`."""
        sql = "SELECT sum(length(run_id) + length(hash) + length(body)) FROM texts"
        requests = [
            {"messages": whole["request"]["messages"][: 2 * n - 1]} for n in range(last - turns, last + 1)
        ]
        with rig.database.write() as tx:
            texts.pack(tx, run, {"request": requests[0]})
            before = tx.value(sql)
            payloads = [texts.pack(tx, run, whole | {"request": request}) for request in requests[1:]]
            return (tx.value(sql) - before + sum(map(len, payloads))) / turns

    early, late = added(100), added(1000)
    assert late < 1.5 * early and late < 2 * size + 1200


def test_deleting_leaves_the_ledger_and_the_other_runs(rig):
    model, secret = rig.model(server := rig.serve()), REFERENCES["prose"] + REFERENCES["one line"]
    gone = rig.submit(model, {"budget": TIGHT + 1}, lanes=3, name=secret)
    with pytest.raises(UserError, match="still at work"):
        deletion.delete_texts(rig.database, gone)
    rig.node()
    kept = rig.stopped(rig.submit(model, lanes=1, name="mine"))
    rig.stopped(gone)
    prompts = [request["messages"][0]["content"] for request in server.requests]
    assert any(secret in prompt for prompt in prompts), "the shared text was sent whole"
    ledger = rig.sql("SELECT * FROM ledger ORDER BY job")

    deletion.delete_texts(rig.database, gone)
    assert deletion.compact(rig.database)

    assert rig.sql("SELECT * FROM ledger ORDER BY job") == ledger
    assert [reply.text for *_, reply in kept.replies()] == ["echo minelane0 step0"]
    for table in ("texts", "replies", "jobs", "lanes", "run_documents"):
        assert secret[:40] not in str([tuple(row) for row in rig.sql(f"SELECT * FROM {table}")])
    if file := rig.database.file:
        assert file.stat().st_size < len(secret)
