"""The planner of `fill`, with a stand-in for Lean: money, lemmas that stay open, the gate and benchmarks."""

import random
from decimal import Decimal

import pytest

from models.jobs import Finished
from producer.kinds.fill.files import filled_copy
from tests.lean.toy import Fill, proof, sketch, theorems, toy_lean
from worker.kinds.fill.params import FillFile
from worker.proof.lean.prover import UNAIDED_TURNS
from worker.proof.lean.records import ProverParams
from worker.tools.lean.setup import LeanLimits

RIGHT, WRONG = proof("use"), proof("guess")


def separate(*goals):
    return [FillFile(name=f"p{at}.lean", raw=theorems(goal), group=at) for at, goal in enumerate(goals)]


def test_what_automation_fills_costs_no_call():
    fill = Fill(theorems("Easy", "Hard"), {"Hard": [RIGHT]}).run()
    assert (fill.conclusion.outcome, fill.calls) == ("filled", {"Hard": 1})
    assert [each.by for each in fill.found.holes] == ["automation", "model"]
    assert "use them freely: t0." in fill.prompts["Hard"][0]


def test_without_a_model_it_stops_after_automation():
    fill = Fill(theorems("Easy", "Hard"), cast=None).run()
    assert (fill.conclusion.outcome, fill.calls, fill.statuses) == ("incomplete", {}, ["filled", "open"])


def test_a_false_goal_costs_no_call():
    fill = Fill(theorems("False")).run()
    assert (fill.calls, fill.statuses) == ({}, ["refuted"])
    assert fill.found.holes[0].reason == "The goal is false: it fails for n = 0."


@pytest.mark.parametrize("seed", range(4))
def test_no_hole_starves_the_others_and_what_one_leaves_goes_to_the_rest(seed):
    fill = Fill(
        theorems("A", "B", "C", "D"), {"C": [RIGHT], "D": [WRONG] * 11 + [RIGHT]}, budget=41, seed=seed
    ).run()
    assert fill.calls == {"A": 14, "B": 14, "C": 1, "D": 12}
    assert (fill.conclusion.state, fill.statuses) == ("paused", ["open", "open", "filled", "filled"])


def test_a_larger_budget_goes_on_in_the_same_conversations():
    replies = {"Hard": [sketch("A", "B")], "A": [RIGHT], "B": [WRONG] * 3 + [RIGHT], "Other": [RIGHT]}
    fill = Fill(theorems("Hard", "Other"), replies, budget=5).run()
    assert (fill.conclusion.state, fill.statuses) == ("paused", ["open", "filled"])
    assert fill.add_budget(9).conclusion.outcome == "filled"
    assert fill.calls == {goal: len(each) for goal, each in replies.items()}


def test_no_call_starts_that_could_pass_the_cap_of_its_hole():
    fill = Fill(theorems("A"), {"A": [WRONG] * 5 + [RIGHT]}, budget=99, budget_each=4).run()
    assert (fill.conclusion.outcome, fill.calls) == ("incomplete", {"A": 3})
    assert "--budget-each" in fill.found.holes[0].reason
    assert (fill.run(budget_each=Decimal(9)).statuses, fill.calls) == (["filled"], {"A": 6})


def test_a_free_model_stops_at_its_limit_of_replies_until_that_is_raised():
    fill = Fill(theorems("A"), {"A": [WRONG] * 5 + [RIGHT]}, attempts=3).run()
    assert (fill.conclusion.outcome, fill.calls, fill.run().calls) == ("incomplete", {"A": 3}, {"A": 3})
    assert (fill.run(prover=ProverParams(attempts=9)).statuses, fill.calls) == (["filled"], {"A": 6})


def test_a_proof_that_the_gate_refuses_is_left_out_and_its_conversation_goes_on():
    forged = proof("use forged", "theorem forged : Easy := by rfl")
    fill = Fill(
        theorems("A", "B", "C"), {"A": [forged], "B": [forged, RIGHT], "C": [RIGHT]}, attempts=3
    ).run()
    assert (fill.statuses, fill.calls) == (["open", "filled", "filled"], {"A": 3, "B": 2, "C": 1})
    assert "The gate refused" in fill.found.holes[0].reason and "The gate refused" in fill.prompts["B"][1]
    assert "forged" not in filled_copy(fill.state)


def test_a_proof_in_which_only_the_gate_finds_a_flaw_is_not_filled():
    def lean(asked):
        return toy_lean(
            asked | {"filled": asked["filled"].replace("use", "sorry")} if "filled" in asked else asked
        )

    fill = Fill(theorems("A"), {"A": [RIGHT]}, lean=lean, attempts=2).run()
    assert fill.statuses == ["open"] and "the declaration rests on `sorry`" in fill.prompts["A"][1]


def test_a_proof_that_ran_out_of_time_is_gated_again_under_a_higher_limit():
    def lean(asked):
        slow = "use" in asked.get("filled", "") and asked["setup"]["limits"]["seconds"] < 1000
        return toy_lean(asked | {"filled": "forged"} if slow else asked)

    fill = Fill(theorems("A"), {"A": [RIGHT]}, lean=lean, attempts=2).run()
    assert fill.statuses == ["open"]
    assert (fill.run(limits=LeanLimits(seconds=1000)).statuses, fill.calls) == (["filled"], {"A": 2})


def test_a_proof_that_rests_on_an_open_hole_is_kept_for_want_of_another_and_is_not_filled():
    fill = Fill(theorems("A", "B"), {"B": [proof("use t0")]}).run()
    assert (fill.statuses, fill.found.headline) == (["open", "conditional"], "Filled 0 of 2 holes.")
    assert [each["proved"] for each in fill.found.fields()["theorems"]] == [False, False]
    assert "use t0" in filled_copy(fill.state) and fill.calls["B"] == 1 + UNAIDED_TURNS


def test_another_proof_is_sought_only_where_a_lemma_stays_open():
    fill = Fill(
        theorems("A", "B", "C"), {"B": [proof("use t0"), RIGHT], "C": [proof("use t1")]}, attempts=2
    ).run()
    assert (fill.statuses, fill.calls) == (["open", "filled", "filled"], {"A": 2, "B": 2, "C": 1})


def test_a_proof_counts_once_its_lemma_does():
    fill = Fill(theorems("A", "B"), {"A": [WRONG] * 5 + [RIGHT], "B": [proof("use t0")]}, budget=4).run()
    assert fill.statuses == ["open", "conditional"]
    assert (fill.add_budget(9).statuses, fill.calls) == (["filled", "filled"], {"A": 6, "B": 1})


@pytest.mark.parametrize("reply", [proof("use t0"), proof("use step", "theorem step : B := by use t0")])
def test_a_refuted_lemma_is_never_used(reply):
    fill = Fill(theorems("False", "B"), {"B": [reply]}, attempts=2).run()
    assert fill.statuses == ["refuted", "open"] and "use t0" not in filled_copy(fill.state)
    assert "The proof rests on `t0`" in fill.prompts["B"][1]


def test_in_a_benchmark_no_statement_uses_another():
    fill = Fill(theorems("Easy", "B"), {"B": [proof("use t0")]}, benchmark=True, attempts=2).run()
    assert [each.status for each in fill.found.statements] == ["proved", "open"]
    assert fill.found.headline == "Proved 1 of 2 statements (50.0%)."


def test_a_benchmark_gates_only_the_files_that_have_a_proof_and_one_before_any_spend():
    fill = Fill(separate("A", "B", "C", "Easy"), {"C": [RIGHT]}, benchmark=True, layout="statements").run()
    assert [key.partition("-")[0] for key in fill.lanes if key.startswith("gate")] == [
        "gate/0",
        "gate/3",
        "gate/2",
    ]
    assert [(each["file"], each["by"]) for each in fill.found.fields()["statements"]] == [
        ("p0.lean", None),
        ("p1.lean", None),
        ("p2.lean", "model"),
        ("p3.lean", "automation"),
    ]


def test_only_the_named_declarations_are_worked_on():
    files = [FillFile(name="File.lean", raw=theorems("A", "B", "Easy"), whole=False)]
    fill = Fill(files, {"B": [RIGHT]}, only=["t1"]).run()
    assert (fill.conclusion.outcome, fill.calls, fill.found.unproved_without_hole) == ("filled", {"B": 1}, [])
    assert "no declaration with a hole" in Fill(files, only=["t9"]).run().conclusion.reason


@pytest.mark.parametrize("task", ["survey", "trials", "filled"])
def test_where_lean_fails_nothing_is_spent(task):
    def lean(asked):
        return Finished(failure="No Lean.") if asked["task"] == task else toy_lean(asked)

    fill = Fill(theorems("Hard"), lean=lean).run()
    assert (fill.conclusion.state, fill.calls) == ("failed", {})


@pytest.mark.parametrize("seed", range(12))
def test_whatever_is_called_filled_the_gate_has_accepted_and_the_cap_holds(seed):
    chance, goals = random.Random(seed), ["A", "B", "C", "D", "False", "Easy"]
    choices = [RIGHT, WRONG, WRONG, sketch("E"), proof("use forged", "theorem forged : Easy := by rfl")]
    choices += [proof(f"use t{number}") for number in range(4)]
    replies = {goal: chance.choices(choices, k=6) for goal in (*goals, "E")}
    source = theorems(*chance.sample(goals, 6))
    fill = Fill(source, replies, seed=seed, budget=10, budget_each=8).run().add_budget(chance.randrange(30))
    proved = [each["proved"] for each in fill.found.fields()["theorems"]]
    assert proved == [each == "filled" for each in fill.statuses]
    assert all(each.usd <= 8 for each in fill.state.results.values())
