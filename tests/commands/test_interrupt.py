"""What a command says when Ctrl-C pauses its run."""

from models.store.stored_run import StoredRun
from producer.cli.running import _pause
from tests.engine.rig import echo


def test_a_review_under_way_is_no_paid_call(rig):
    run_id = rig.submit(rig.model(rig.serve(echo)), lanes=1)
    with rig.database.write() as tx:
        assert tx.run("UPDATE jobs SET state = 'running', lease_until = :later", later=tx.now + 600) == 1
    assert "with 0 calls in flight" in _pause(StoredRun.load(rig.database, run_id), leaving=False)
