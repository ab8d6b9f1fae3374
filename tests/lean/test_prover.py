"""The prover's conversation, with a stand-in for Lean."""

import random

import pytest

from models.exchange import Finish, Reply
from producer.kinds.fill.files import filled_copy
from tests.lean.toy import Fill, proof, sketch, theorems
from worker.proof.lean.prover import LEMMA_TURNS

RIGHT = proof("use")


def test_the_model_hears_what_each_tool_says_and_what_failed():
    asks = "<search>gcd\nlcm</search><read>Nat.gcd</read><check>#check thing</check>"
    fill = Fill(theorems("Hard"), {"Hard": [asks, proof("guess"), RIGHT]}).run()
    _, tools, failed = fill.prompts["Hard"]
    assert all(each in tools for each in ("all on gcd", "all on lcm", "all on Nat.gcd", "thing : a type"))
    assert "`guess` fails on Hard" in failed and fill.conclusion.outcome == "filled"


def test_each_turn_repeats_the_last_exactly():
    fill = Fill(theorems("Hard"), attempts=3).run()
    first, second, third = (
        job.request.messages for _, job in fill.asked if job.key.startswith("lean/prover")
    )
    assert (second[:1], third[:3]) == (first, second)


@pytest.mark.parametrize("reply", ["I give up. The goal is false.", Reply(text="Hm", finish=Finish.LENGTH)])
def test_a_model_that_stops_is_told_to_go_on(reply):
    fill = Fill(theorems("Hard"), {"Hard": [reply, RIGHT]}).run()
    assert fill.prompts["Hard"][1].startswith("# Follow-up: go on") and fill.statuses == ["filled"]


def test_a_refusal_ends_the_conversation():
    fill = Fill(theorems("Hard"), {"Hard": [Reply(text="", finish=Finish.REFUSAL)]}).run()
    assert fill.calls == {"Hard": 1} and "the model refused" in fill.found.holes[0].reason


def test_the_first_of_several_proofs_that_works_is_taken():
    fill = Fill(theorems("Hard"), {"Hard": ["<proof>guess</proof><proof>use</proof>"]}).run()
    assert (fill.statuses, fill.calls) == (["filled"], {"Hard": 1})


def test_a_lemma_that_lean_accepts_is_kept_and_only_those_in_use_are_written():
    check = "<check>theorem a : Easy := by rfl\ntheorem b : Easy := by rfl\ntheorem c : C := by guess</check>"
    fill = Fill(theorems("Hard"), {"Hard": [check, proof("use a")]}).run()
    assert "Helpers that are kept: a, b." in fill.prompts["Hard"][1]
    assert (
        filled_copy(fill.state) == "theorem t0_a : Easy := by rfl\n\ntheorem t0 : Hard := by\n  use t0_a\n\n"
    )


@pytest.mark.parametrize(
    ("reply", "told"),
    [(proof("sorry"), "The proof rests on `sorry`"), (sketch("Easy"), "A lemma rests on `sorry`")],
)
def test_without_splits_a_proof_may_leave_nothing_open(reply, told):
    fill = Fill(theorems("Hard"), {"Hard": [reply]}, attempts=2, depth=0).run()
    assert fill.conclusion.outcome == "incomplete" and told in fill.prompts["Hard"][1]


def test_lemmas_are_proved_side_by_side_and_split_again():
    replies = {
        "Hard": [sketch("A", "Easy", "B")],
        "A": [RIGHT],
        "B": [sketch("C").replace("s0", "c")],
        "C": [RIGHT],
    }
    fill = Fill(theorems("Hard"), replies).run()
    assert (fill.conclusion.outcome, fill.calls) == ("filled", dict.fromkeys(replies, 1))
    assert "theorem s0 : A := by sorry" in fill.prompts["B"][0]
    assert "hand work on" in fill.prompts["B"][0] and "hand work on" not in fill.prompts["C"][0]
    assert "sorry" not in filled_copy(fill.state)


def test_split_first_is_asked_of_the_hole_alone():
    fill = Fill(theorems("Hard"), {"Hard": [sketch("A")], "A": [RIGHT]}, split_first=True).run()
    assert ["Begin by handing on" in fill.prompts[goal][0] for goal in ("Hard", "A")] == [True, False]


@pytest.mark.parametrize(
    ("reply", "told"),
    [
        (proof("stumble", "theorem a : A := by sorry"), "`stumble` fails"),
        (sketch("A", "False"), "This lemma is false"),
        (sketch("A", "Hard"), "only restates"),
        (sketch(*"ABCDEF"), "At most 5 lemmas"),
    ],
)
def test_no_lemma_of_a_bad_split_is_paid_for(reply, told):
    fill = Fill(theorems("Hard"), {"Hard": [reply]}, attempts=2).run()
    assert fill.calls == {"Hard": 2} and told in fill.prompts["Hard"][1]


def test_a_lemma_that_was_proved_outlives_its_split():
    fill = Fill(
        theorems("Hard"), {"Hard": [sketch("A", "B"), proof("use s0")], "A": [RIGHT]}, attempts=40
    ).run()
    assert fill.calls == {"Hard": 2, "A": 1, "B": LEMMA_TURNS}
    assert "`s1` has no proof" in fill.prompts["Hard"][1]
    assert fill.statuses == ["filled"] and ": B" not in filled_copy(fill.state)


def test_a_lemma_that_is_stated_again_goes_on_where_it_was():
    replies = {"Hard": [sketch("A", "B")] * 2, "A": [RIGHT], "B": [proof("guess")] * LEMMA_TURNS + [RIGHT]}
    fill = Fill(theorems("Hard"), replies, attempts=40).run()
    assert (fill.statuses, fill.calls) == (["filled"], {"Hard": 2, "A": 1, "B": LEMMA_TURNS + 1})


def test_two_branches_cannot_prove_each_other():
    replies = {"Hard": [sketch("A", "B")], "A": [proof("use s1")], "B": [proof("use s0")]}
    assert Fill(theorems("Hard"), replies, attempts=30).run().statuses == ["open"]


@pytest.mark.parametrize("seed", range(8))
def test_any_replies_end_within_the_limit_and_are_never_bought_twice(seed):
    chance, goals = random.Random(seed), ["Hard", "A", "B", "C", "Easy"]

    def reply():
        split = sketch(*chance.sample(goals[1:], 2)).replace("s0", f"n{chance.randrange(99)}")
        return chance.choice([RIGHT, proof("guess"), "No.", sketch("A", "C"), split, proof("use s0")])

    fill = Fill(
        theorems("Hard"), {goal: [reply() for _ in range(6)] for goal in goals}, seed=seed, attempts=20
    ).run()
    assert sum(fill.calls.values()) <= 20 and not fill.state.objections[0]
    assert fill.state.latest[0].verdict.accepted == bool(fill.state.results[0].proof)
    before = fill.calls
    assert fill.run().calls == before
