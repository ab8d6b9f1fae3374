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


def test_deleting_leaves_the_ledger_and_the_other_runs(rig):
    model, secret = rig.model(server := rig.serve()), REFERENCES["prose"]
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
