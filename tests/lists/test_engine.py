"""A list's cap and its shares hold over several workers, and its members stop and go on with it."""

from decimal import Decimal

import pytest

from models.config.file import Config
from models.errors import UserError
from models.spec import Kind, RunSpec
from models.store import lists, runs
from models.store.stored_run import StoredRun
from producer.context import Context
from producer.kinds.contract import Draft, Estimate, Revision
from producer.kinds.list.drafting import list_spec
from producer.run_options import RunOptions
from producer.runs import control, launch
from producer.simulator.script import ScriptedReply
from tests.engine.rig import Chains, echo
from tests.support.needs import wait_for
from tests.support.served import Turnstile
from worker.kinds.list.planner import ListPlanner

one_database = pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)


def dear(asked):
    """About $0.50, of the $1 that a toy call reserves."""
    return ScriptedReply("word " * 400)


@pytest.fixture
def context(rig, monkeypatch):
    planner = lambda spec: (ListPlanner if spec.kind is Kind.LIST else Chains)(spec)  # noqa: E731
    monkeypatch.setattr("worker.engine.plans.planner_for", planner)
    return Context(rig.settings, Config())


def start(context, model, steps, *, lanes=1, each=None, **options):
    """A member for each number of steps."""
    specs = [
        RunSpec(kind=Kind.SWEEP, models={model.alias: model}, params={"lanes": lanes, "steps": n, "name": at})
        for at, n in enumerate(steps)
    ]
    estimate = Estimate({}, (Decimal(0), Decimal(0)), {})
    members = [Draft(f"p{at}", spec, estimate) for at, spec in enumerate(specs)]
    draft = Draft("toys", list_spec(specs, each), estimate, members=members)
    return launch.start(context, draft, RunOptions(detach=True, **options)).id


def resume(context, rig, run_id, revision=None, **options):
    launch.resume(context, rig.run(run_id), revision, RunOptions(detach=True, **options))
    return rig.stopped(lists.root(rig.run(run_id).row))


def states(run):
    return [member.state for member in run.members()]


@one_database
def test_the_batches_of_all_members_keep_to_one_cap(rig, context):
    server = rig.vendor("anthropic")
    server.hold = True
    model = rig.model(server, api="anthropic", deliveries={"batch": "0.5"})
    rig.node()
    run_id = start(context, model, [1, 1], lanes=2, budget=Decimal("1.7"), patience=86_400)
    wait_for(lambda: sum(server.sizes()) == 3)
    rig.waits_because(run_id, "the budget is held")
    assert rig.status(run_id).deferred == 3
    server.hold = False
    run = rig.stopped(run_id)
    assert (states(run), run.spent) == (["done"] * 2, rig.standard_price(server) / 2)


@one_database
def test_a_retry_of_one_member_gives_up_its_lost_batch(rig, context):
    server = rig.vendor("anthropic")
    server.at = lambda stage, handler: "batch_0" in handler.path and not handler.whole(403, {})
    model = rig.model(server, api="anthropic", deliveries={"batch": "0.5"})
    rig.node()
    [member] = rig.stopped(start(context, model, [1], patience=86_400)).members()
    assert "cannot be collected" in member.reason
    launch.resume(context, member, None, RunOptions(detach=True), retry_failed=True)
    assert (states(rig.stopped(member.row.parent)), server.sizes()) == (["done"], [1, 1])


def test_a_hard_problem_gets_only_what_the_others_leave_and_a_raised_cap_goes_on(rig, context, monkeypatch):
    monkeypatch.setattr(lists, "WINDOW", 2)
    server = rig.serve(dear)
    for _ in range(3):
        rig.node(slots=2)
    # One call at a time, so that the first problem would use up the cap before the others began.
    run = rig.stopped(start(context, rig.model(server), [16, 2, 2, 2], budget=Decimal(8), concurrency=1))

    assert states(run) == ["paused", "done", "done", "done"]
    assert 7 < run.spent <= 8 and run.spent == run.totals().usd == sum(each.spent for each in run.members())
    assert run.state == "paused" and run.reason.startswith("The budget is")

    run = resume(context, rig, run.id, budget=Decimal(20))
    assert (run.state, states(run)) == ("done", ["done"] * 4)
    assert run.totals().calls == len(server.requests) == 22
    assert [member.row.revision for member in run.members()] == [1, 0, 0, 0], "those that were done stay so"


@one_database
def test_a_problem_whose_calls_are_slow_keeps_its_share(rig, context):
    slow = Turnstile(dear)
    server = rig.serve(lambda asked: slow(asked) if "1lane" in asked.prompt else dear(asked))
    rig.node()
    run_id = start(context, rig.model(server), [30, 5], budget=Decimal(8))
    rig.waits_because(run_id, "has had its share")
    slow.open()
    assert states(rig.stopped(run_id)) == ["paused", "done"]


@pytest.mark.parametrize(
    ("options", "at_once", "reason"),
    [({"budget": Decimal("4.5")}, 4, "budget is held"), ({"concurrency": 3}, 3, "--concurrency is 3")],
)
def test_a_limit_is_for_all_problems_together(rig, context, options, at_once, reason):
    turnstile = Turnstile(echo)
    rig.deliveries = 2
    for _ in range(3):
        rig.node(slots=4)
    run_id = start(context, rig.model(rig.serve(turnstile)), [1] * 6, lanes=2, **options)
    wait_for(lambda: len(turnstile.held) >= at_once)
    rig.waits_because(run_id, reason)
    assert rig.run(run_id).totals().calls == at_once
    turnstile.open()
    assert rig.stopped(run_id).totals().calls == 12


@one_database
def test_budget_each_stops_one_problem_and_can_be_raised(rig, context):
    rig.node()
    run = rig.stopped(start(context, rig.model(rig.serve(dear)), [6, 1], each=Decimal(2)))
    assert states(run) == ["paused", "done"] and run.members()[0].spent <= 2
    assert "--budget-each cannot pay for the next call of 1 problem" in run.reason
    assert states(resume(context, rig, run.id, budget=Decimal(50))) == ["paused", "done"]
    assert resume(context, rig, run.id, Revision(list_spec([run.spec], Decimal(5)))).state == "done"


@one_database
def test_pause_and_cancel_reach_every_problem_and_one_can_go_on_alone(rig, context):
    turnstile = Turnstile(echo)
    rig.node()
    run_id = start(context, rig.model(rig.serve(turnstile)), [2, 2, 2])
    wait_for(lambda: len(turnstile.held) == 3)
    assert states(control.pause(rig.run(run_id))) == ["paused"] * 3
    turnstile.open()
    assert rig.stopped(run_id).totals().calls == 3

    run = resume(context, rig, f"{run_id}.2")
    assert (run.state, states(run), run.totals().calls) == ("paused", ["paused", "done", "paused"], 4)

    assert states(control.cancel(run)) == ["cancelled", "done", "cancelled"]
    with pytest.raises(UserError, match="cancelled"):
        resume(context, rig, f"{run_id}.2")
    assert rig.run(f"{run_id}.2").state == "done"


@one_database
def test_a_long_list_has_only_a_few_reviews_at_once(rig, context):
    run_id = start(context, rig.model(rig.serve()), [1] * 30)
    rig.deliveries = 0  # So that they stay queued.
    node = rig.node(slots=64)
    rig.waits_because(run_id, "wait for their turn")
    wait_for(lambda: rig.sql("SELECT id FROM jobs WHERE worker = :node", node=node.id))
    assert len(rig.sql("SELECT id FROM jobs WHERE state = 'queued'")) <= lists.REVIEWS


@one_database
def test_a_bad_key_pauses_the_list_in_the_providers_words(rig, context, monkeypatch):
    monkeypatch.setenv("KEY", "wrong")
    rig.node(KEY="wrong")
    run = rig.stopped(start(context, rig.model(rig.serve(key="right"), key_env="KEY"), [1] * 3))
    assert (run.state, run.spent, run.row.held) == ("paused", 0, 0) and "401" in run.reason


@one_database
def test_a_list_stands_for_its_members_unless_one_is_named(rig, context):
    run_id = start(context, rig.model(rig.serve()), [1] * 10)
    short = run_id.rpartition("-")[2]
    names = (None, run_id, run_id[:12], short, f"{short}.07", f"{run_id}.10")
    found = [StoredRun.find(rig.database, name).id for name in names]
    assert found == [*[run_id] * 4, f"{run_id}.07", f"{run_id}.10"]
    with rig.database.read() as tx:
        assert [run.id for run in runs.newest_first(tx)] == [run_id]
