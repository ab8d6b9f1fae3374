"""A reply is not bought again because the database refused to store it."""

import pytest

from models.store import throttles
from tests.engine.rig import Chains, Rig
from tests.support.needs import wait_for
from tests.support.services import PgBouncer


def test_a_run_behind_pgbouncer_buys_each_call_once(postgres, monkeypatch, caplog):
    monkeypatch.setattr("worker.engine.plans.planner_for", Chains)
    with PgBouncer(postgres) as pooler:
        rig = Rig(pooler.before(postgres.new_database()))
        try:
            rig.node()
            server = rig.serve()
            run = rig.stopped(rig.submit(rig.model(server), lanes=3, steps=8))
            assert (run.state, run.totals().calls, len(server.requests)) == ("done", 24, 24)
        finally:
            rig.close()
    assert not caplog.records


def refuse(rig, table):
    """Makes each insert into the table fail, and returns what ends that."""
    with rig.database.write() as tx:
        if rig.database.file:
            tx.run(f"CREATE TRIGGER no BEFORE INSERT ON {table} BEGIN SELECT RAISE(ABORT, 'refused'); END")
        else:
            tx.run(f"ALTER TABLE {table} ADD CONSTRAINT refused CHECK (FALSE) NOT VALID")

    def allow():
        with rig.database.write() as tx:
            tx.run("DROP TRIGGER no" if rig.database.file else f"ALTER TABLE {table} DROP CONSTRAINT refused")

    return allow


@pytest.mark.parametrize(("api", "table"), [("deepseek", "replies"), ("openai-responses", "submissions")])
def test_a_refused_write_is_tried_again_and_no_call_starts_meanwhile(rig, api, table):
    rig.settings = rig.settings.model_copy(update={"retry_seconds": 0.1})
    server, allow = rig.vendor(api), refuse(rig, table)
    node = rig.node(slots=2)
    run_id = rig.submit(rig.model(server, api=api), lanes=4)
    assert "refused" in wait_for(lambda: node.capacity.now()[1])
    allow()
    run = rig.stopped(run_id)
    assert (run.state, run.totals().unsettled, len(server.turns)) == ("done", 0, 4)


def test_a_reply_that_can_never_be_stored_is_bought_again_only_on_a_retry(rig, monkeypatch):
    monkeypatch.setattr(throttles, "GIVE_UP_FACTOR", 10)
    server, allow = rig.serve(), refuse(rig, "replies")
    rig.node()
    run = rig.stopped(rig.submit(rig.model(server), lanes=2))
    assert (run.state, run.totals().unsettled) == ("paused", 2)
    assert "could not be stored" in run.reason and "refused" in run.reason
    allow()
    assert (rig.resume(run.id).state, len(server.requests)) == ("done", 2)
    run = rig.resume(run.id, retry_failed=True)
    assert (run.result["lane1"], len(server.requests)) == ({"replies": ["echo lane1 step0"]}, 4)
