"""A list's members are those that name it as their parent, and what they share is stored once."""

import random

from models.spec import Kind, RunSpec
from models.store import deletion, runs
from producer.kinds.list.drafting import list_spec
from tests.engine.rig import TERMS, Chains
from worker.kinds.list.planner import ListPlanner

DICE = random.Random(0)
REFERENCE, ANOTHER = ("".join(f"{DICE.randbytes(40).hex()}\n" for _ in range(2500)) for _ in range(2))


def store_list(rig, model, params_by_id):
    """Stores the list "all", and returns the spec of each of its members."""
    specs = {
        run_id: RunSpec(kind=Kind.SWEEP, models={model.alias: model}, params=params)
        for run_id, params in params_by_id.items()
    }
    with rig.database.write() as tx:
        runs.create(tx, "all", "toys", list_spec([*specs.values()], None), TERMS)
        for run_id, spec in specs.items():
            runs.create(tx, run_id, "toy", spec, TERMS, parent="all")
    return specs


def stored_characters(rig):
    sql = "SELECT coalesce(sum(length(body)), 0) AS size FROM {}"
    return sum(rig.sql(sql.format(table))[0].size for table in ("texts", "run_documents"))


def test_the_parent_column_decides_whatever_the_ids_look_like(rig, monkeypatch):
    planner = lambda spec: (ListPlanner if spec.kind is Kind.LIST else Chains)(spec)  # noqa: E731
    monkeypatch.setattr("worker.engine.plans.planner_for", planner)
    params = {"lanes": 1, "steps": 1}
    specs = store_list(rig, rig.model(rig.serve()), {"one": params, "a-list-too": params})
    with rig.database.write() as tx:
        runs.create(tx, "all.1", "a stranger", specs["one"], TERMS)
    rig.node()
    run, stranger = rig.stopped("all"), rig.stopped("all.1")

    assert [member.id for member in run.members()] == ["a-list-too", "one"]
    assert (run.state, run.totals().calls, stranger.totals().calls) == ("done", 2, 1)
    assert run.spent == run.totals().usd == sum(member.spent for member in run.members()) > 0
    with rig.database.write() as tx:
        assert {each.id for each in runs.newest_first(tx)} == {"all", "all.1"}
        tx.run("UPDATE calls SET unreserved = NULL")
    assert sorted(rig.sql("SELECT run, parent, unbounded_calls FROM run_costs")) == [
        ("a-list-too", "all", 1),
        ("all", None, 2),
        ("all.1", None, 1),
        ("one", "all", 1),
    ]


def test_members_share_one_copy_until_the_list_is_deleted_and_each_can_be_revised(rig):
    params = {f"p{at}": {"problem": f"Prove {at}.", "references": REFERENCE} for at in range(20)}
    specs = store_list(rig, rig.model(rig.serve()), params)
    assert stored_characters(rig) < 4 * len(REFERENCE)

    specs["p3"] = specs["p3"].model_copy(update={"models": {}, "params": {"references": ANOTHER}})
    with rig.database.write() as tx:
        runs.revise(tx, "p3", specs["p3"])
        runs.cancel(tx, "all")
    assert {member.id: member.spec for member in rig.run("all").members()} == specs

    for run_id in (*specs, "all"):
        deletion.delete_texts(rig.database, run_id)
    assert rig.sql("SELECT hash FROM texts") == []
    assert {run_id: rig.run(run_id).spec.models for run_id in specs} == {
        run_id: spec.models for run_id, spec in specs.items()
    }
