"""The prover's rules and the planner of `fill`, with a stand-in for Lean."""

import random

import pytest

from models.jobs import Finished
from producer.kinds.fill.files import filled_copy
from producer.kinds.fill.findings import FillFindings
from tests.lean.toy import Fill, proof, sketch, theorems, toy_lean
from worker.planning.contract import UNAFFORDABLE

RIGHT = proof("use")


def statuses(fill):
    return [each.status for each in FillFindings(fill.state).holes]


def test_what_automation_fills_costs_no_call():
    fill = Fill(theorems("Easy", "Hard"), {"Hard": [RIGHT]}).run()
    assert (fill.conclusion.outcome, fill.calls) == ("filled", {"proof Hard": 1})
    assert [each.by for each in FillFindings(fill.state).holes] == ["automation", "model"]
    assert "use them freely: t0." in fill.prompts["proof", "Hard"][0]


def test_without_a_model_it_stops_after_automation():
    fill = Fill(theorems("Easy", "Hard"), cast=None).run()
    assert (fill.conclusion.outcome, fill.calls, statuses(fill)) == ("incomplete", {}, ["filled", "open"])


def test_a_false_goal_costs_no_call():
    fill = Fill(theorems("False")).run()
    assert fill.calls == {}
    assert FillFindings(fill.state).holes[0].reason == "The goal is false: it fails for n = 0."


def test_the_model_is_told_what_failed_and_what_its_scratch_printed():
    replies = ["<scratch>#check thing</scratch>", proof("guess"), RIGHT]
    fill = Fill(theorems("Hard"), {"Hard": replies}, attempts=2).run()
    assert fill.conclusion.outcome == "filled"
    last = fill.prompts["proof", "Hard"][2]
    assert "thing : a type" in last and "`guess` fails on Hard" in last


def test_the_proofs_of_one_reply_share_a_start_of_lean():
    fill = Fill(theorems("Hard"), {"Hard": ["<proof>guess</proof><proof>use</proof>"]}).run()
    assert fill.conclusion.outcome == "filled"
    assert sum("/trials-" in job.key for lane, job in fill.inline.asked if lane == "hole/0") == 1


@pytest.mark.parametrize(
    ("reply", "told"),
    [
        (proof("sorry"), "The proof rests on `sorry`"),
        (sketch("Easy"), "A lemma rests on `sorry`"),
        (proof("use\ntheorem more : Easy := by rfl"), "must hold tactics only"),
    ],
)
def test_a_direct_proof_may_leave_nothing_open(reply, told):
    fill = Fill(theorems("Hard"), {"Hard": [reply]}, attempts=2, depth=0).run()
    assert fill.conclusion.outcome == "incomplete"
    assert told in fill.prompts["proof", "Hard"][1]


def test_lemmas_are_proved_side_by_side_and_split_again():
    sketches = {"Hard": [sketch("A", "Easy", "B")], "B": [sketch("C")]}
    fill = Fill(theorems("Hard"), {"A": [RIGHT], "C": [RIGHT]}, sketches, attempts=1).run()
    assert fill.conclusion.outcome == "filled"
    assert set(fill.calls.values()) == {1} and "proof Easy" not in fill.calls
    assert "theorem t0_s0 : A := by sorry" in fill.prompts["proof", "B"][0]
    assert "theorem t0_s0 : A := by use" in fill.prompts["proof", "C"][0]
    assert "sorry" not in filled_copy(fill.state, fill.state.latest)


def test_split_first_asks_for_no_direct_proof_of_the_hole():
    fill = Fill(theorems("Hard"), {"A": [RIGHT]}, {"Hard": [sketch("A")]}, split_first=True).run()
    assert (fill.conclusion.outcome, fill.calls) == ("filled", {"sketch Hard": 1, "proof A": 1})


@pytest.mark.parametrize(
    ("reply", "told"),
    [
        (proof("stumble", "theorem a : A := by sorry"), "`stumble` fails"),
        (sketch("A", "False"), "This lemma is false"),
        (sketch("A", "Hard"), "only restates"),
        (sketch(*"ABCDEF"), "at most 5 lemmas"),
    ],
)
def test_no_lemma_of_a_bad_sketch_is_paid_for(reply, told):
    fill = Fill(theorems("Hard"), {}, {"Hard": [reply]}, split_first=True, sketches=2).run()
    assert fill.calls == {"sketch Hard": 2}
    assert told in fill.prompts["sketch", "Hard"][1]


def test_a_lemma_that_was_proved_outlives_its_split():
    proofs = {"A": [RIGHT], "B": ["<false>Take n = 9.</false>"]}
    sketches = {"Hard": [sketch("A", "B"), sketch("B"), sketch("A", "Easy")]}
    fill = Fill(theorems("Hard"), proofs, sketches, split_first=True).run()
    assert fill.conclusion.outcome == "filled"
    assert fill.calls == {"sketch Hard": 3, "proof A": 1, "proof B": 1}
    assert "Take n = 9." in fill.prompts["sketch", "Hard"][1]
    assert ": B" not in filled_copy(fill.state, fill.state.latest)


def test_two_branches_pay_once_for_the_same_lemma():
    sketches = {"Hard": [sketch("A", "B")], "A": [sketch("C")], "B": [sketch("C")]}
    fill = Fill(theorems("Hard"), {"C": [RIGHT]}, sketches, attempts=1).run()
    assert (fill.conclusion.outcome, fill.calls["proof C"]) == ("filled", 1)


def test_two_branches_cannot_prove_each_other():
    sketches = {"Hard": [sketch("A", "B")], "A": [sketch("B")], "B": [sketch("A")]}
    assert Fill(theorems("Hard"), {}, sketches, attempts=1).run().conclusion.outcome == "incomplete"


@pytest.mark.parametrize("seed", range(5))
def test_any_replies_end_within_the_bound_and_whatever_the_order_of_jobs(seed):
    chance, goals = random.Random(seed), ["Hard", "A", "B", "C", "D", "Easy"]
    proofs = {goal: [chance.choice([RIGHT, proof("guess"), "<false>No.</false>"])] for goal in goals[2:]}
    sketches = {goal: [sketch(*chance.sample(goals[1:], 2)) for _ in range(3)] for goal in goals}
    one, other = (
        Fill(theorems("Hard"), proofs, sketches, seed=order, attempts=1, lemmas=8).run() for order in (0, 1)
    )
    assert (one.prompts.keys(), one.state.results) == (other.prompts.keys(), other.state.results)
    assert sum(one.calls.values()) <= one.params.prover.max_calls
    assert one.state.refused == {}
    assert one.state.latest.verdict.accepted == bool(one.state.results[0].proof)


def test_a_proof_that_the_gate_refuses_is_left_out_and_the_rest_stay():
    forged = proof("use forged", "theorem forged : Easy := by rfl")
    fill = Fill(theorems("A", "B", "Easy"), {"A": [forged], "B": [RIGHT]}).run()
    assert (fill.conclusion.outcome, statuses(fill)) == ("incomplete", ["open", "filled", "filled"])
    assert "The gate refused" in FillFindings(fill.state).holes[0].reason
    assert "forged" not in filled_copy(fill.state, fill.state.latest)


def test_a_proof_that_rests_on_an_open_hole_is_kept_for_want_of_another_and_is_not_filled():
    fill = Fill(theorems("A", "B"), {"B": [proof("use t0")]}, depth=0, attempts=1).run()
    found = FillFindings(fill.state)
    assert (statuses(fill), found.headline) == (["open", "conditional"], "Filled 0 of 2 holes.")
    assert [each["proved"] for each in found.fields()["theorems"]] == [False, False]
    assert "use t0" in filled_copy(fill.state, fill.state.latest) and fill.calls["proof B"] == 2


def test_another_proof_is_sought_only_where_a_lemma_stays_open():
    proofs = {"B": [proof("use t0")], "B unaided": [RIGHT], "C": [proof("use t1")]}
    fill = Fill(theorems("A", "B", "C"), proofs, depth=0, attempts=1).run()
    assert statuses(fill) == ["open", "filled", "filled"]
    assert fill.calls == {"proof A": 1, "proof B": 2, "proof C": 1}


@pytest.mark.parametrize("goal", ["False", "Disputed"])
@pytest.mark.parametrize("reply", [proof("use t0"), proof("use step", "theorem step : B := by use t0")])
def test_a_refuted_lemma_is_never_used(goal, reply):
    fill = Fill(theorems(goal, "B"), {"Disputed": ["<false>Take 9.</false>"], "B": [reply]}, depth=0).run()
    assert statuses(fill) == ["open", "open"]
    assert "use t0" not in filled_copy(fill.state, fill.state.latest)
    assert "The proof rests on `t0`" in fill.prompts["proof", "B"][-1]


def test_at_the_cap_the_paid_proofs_are_gated_and_a_resume_keeps_the_lemmas():
    proofs = {"A": [RIGHT], "B": [Finished(failure=UNAFFORDABLE)], "Other": [RIGHT]}
    fill = Fill(theorems("Hard", "Other"), proofs, {"Hard": [sketch("A", "B")]}, attempts=1).run()
    assert (fill.conclusion.state, statuses(fill)) == ("paused", ["open", "filled"])

    proofs["B"], inline = [RIGHT], fill.inline
    inline.done["hole/0"] = {key: job for key, job in inline.done["hole/0"].items() if not job.failure}
    inline.play([inline.lanes["hole/0"]])
    assert fill.run().conclusion.outcome == "filled"
    assert fill.calls == {"proof Hard": 1, "sketch Hard": 1, "proof Other": 1, "proof A": 1, "proof B": 2}


@pytest.mark.parametrize("task", ["survey", "trials", "filled"])
def test_where_lean_fails_nothing_is_spent(task):
    def lean(asked):
        return Finished(failure="No Lean.") if asked["task"] == task else toy_lean(asked)

    fill = Fill(theorems("Hard"), lean=lean).run()
    assert (fill.conclusion.state, fill.calls) == ("failed", {})
