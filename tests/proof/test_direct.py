"""The first attempt, the user's draft, and the short loops of repair."""

import pytest

from models.jobs import Finished
from producer.kinds.search.stored import draft_changes
from tests.proof.stage import (
    GIVES_UP,
    PASS,
    UPHELD,
    attack,
    direct,
    directions,
    fail,
    in_turn,
    prompt,
    proof,
    steps,
    when,
    work,
)

LEMMA = "<lemma>name: L\nstatement: {} x has x^2 > 0.\nproof: It is a square.</lemma>"
FIRST, REPAIRED = (work("By L.", LEMMA.format(which)) for which in ("Every", "Every nonzero"))


def drafts():
    return in_turn(*(work(f"Draft {number}.") for number in range(99)))


def objections():
    return in_turn(*(fail(f"Objection {number}.") for number in range(99)))


def test_a_first_attempt_that_passes_ends_the_search_in_seven_calls():
    done = direct(explorers=4, rounds=2)
    assert (done.outcome, done.result["route"]) == ("proved", "X")
    assert sorted(steps(done)) == sorted(
        ["statement", "attempt", "hunter", "auditor", *["final_auditor"] * 3]
    )
    assert "YOUR FAMILY" not in prompt(done.calls("attempt")[0])


def test_a_first_attempt_that_fails_goes_on_beside_the_explorers_who_never_hear_of_it():
    done = direct({"auditor": when(fail(), round=0)}, explorers=2)
    assert {name: each.move for name, each in done.seated(1).items()} == {
        "A": "start",
        "B": "start",
        "X": "mend-proof",
    }
    assert {job.route for job in done.calls("plan") if "secret-X" in prompt(job)} == {"X"}


@pytest.mark.parametrize(("aim", "refuters"), [("either", "D"), ("prove", ""), ("disprove", "ABCD")])
def test_explorers_take_sides_if_the_user_takes_none(aim, refuters):
    plans = direct(direct=False, explorers=4, aim=aim).calls("plan")
    assert {job.route for job in plans if "the statement is false and" in prompt(job)} == set(refuters)
    assert sum("the statement is true and" in prompt(job) for job in plans) == 4 - len(refuters)


def test_a_sound_draft_passes_as_it_is():
    done = direct(draft="My proof.")
    assert (done.outcome, len(done.calls()), draft_changes(done.search_state)) == ("proved", 6, "")
    assert "This is your draft, unchanged." in done.result["evidence_statement"]


def test_a_draft_is_repaired_and_the_result_shows_what_changed():
    replies = {"auditor": in_turn(fail("x may be 0.")), "repair": work("Let x > 0.\nDivide by x.")}
    done = direct(replies, draft="Let x be real.\nDivide by x.")
    assert draft_changes(done.search_state).split("\n")[3:] == [
        "-Let x be real.",
        "+Let x > 0.",
        " Divide by x.",
    ]
    assert "1| Let x be real." in prompt(done.calls("repair")[0])


def test_a_repair_is_an_author_and_an_auditor_then_a_new_hunt_and_a_fresh_panel():
    done = direct({"auditor": in_turn(fail("Why 7?"), fail("Why 8?")), "repair": drafts()})
    turns = ["repair", "auditor", "objection", "repair", "auditor", "hunter"]
    assert steps(done)[5:] == [*turns, *["final_auditor"] * 3]
    assert (done.outcome, done.result["drafts_tried"], done.result["panels_tried"]) == ("proved", 3, 1)
    assert [prompt(job).count("Why 7?") for job in done.calls("repair")] == [1, 0]
    assert not any("Why" in prompt(job) for job in done.calls("final_auditor"))


def test_a_text_that_the_panel_rejects_goes_back_too():
    done = direct({"final_auditor": in_turn(fail()), "repair": drafts()})
    assert (done.outcome, done.result["panels_tried"], done.calls("manager")) == ("proved", 2, [])
    assert len(done.calls("final_auditor")) == 6


@pytest.mark.parametrize(
    ("replies", "turns"),
    [
        ({}, 3),
        ({"repair": GIVES_UP}, 1),
        ({"repair": proof}, 1),  # The same text again.
        ({"repair": Finished(failure="gone")}, 1),
        ({"repair": "<argument>Reworded.</argument><claim>PROOF</claim>"}, 1),  # With no answers.
        ({"auditor": fail()}, 1),
        (
            {
                "auditor": in_turn(
                    fail("One."), fail("Two.").replace("objection:", "repeats: yes\nobjection:")
                )
            },
            1,
        ),
    ],
)
def test_every_loop_of_repair_ends(replies, turns):
    done = direct({"auditor": objections(), "repair": drafts()} | replies)
    assert (len(done.calls("repair", round=0)), done.calls("final_auditor")) == (turns, [])


@pytest.mark.parametrize(
    ("repair", "recheck", "outcome"),
    [
        (REPAIRED, None, "proved"),
        (REPAIRED, UPHELD, "unresolved"),
        (REPAIRED, "I cannot tell.", "unresolved"),
        (REPAIRED, Finished(failure="gone"), "unresolved"),
        (work("Again by L.", LEMMA.format("Every")), None, "unresolved"),
    ],
)
def test_a_counterexample_stands_until_it_is_checked_against_the_new_text(repair, recheck, outcome):
    done = direct({"attempt": FIRST, "hunter": in_turn(attack("L")), "repair": repair, "recheck": recheck})
    assert (done.outcome, bool(done.calls("final_auditor"))) == (outcome, outcome == "proved")
    assert all("Take 4." in prompt(job) for job in done.calls("recheck"))


def test_a_repair_that_turns_into_a_disproof_is_heard_without_answers():
    done = direct(
        {"auditor": in_turn(fail()), "repair": "<argument>Take 4.</argument><claim>DISPROOF</claim>"}
    )
    assert (done.outcome, done.result["route"]) == ("disproved", "X")


def test_the_managers_advice_to_keep_the_plan_holds_after_a_refuted_lemma():
    replies = {"hunter": when(attack("A1.1"), round=1), "manager": directions(A="next: MEND-PROOF")}
    done = direct(replies, direct=False, rounds=2)
    [construct] = done.calls("construct", round=2)
    assert (done.calls("plan", round=2), "Keep the plan" in prompt(construct)) == ([], True)
    assert prompt(construct).count("Take 4.") == 1
    assert "The same." in prompt(construct)  # The restatement.


def test_each_seat_has_its_own_emphasis_and_the_result_lists_minor_gaps_and_remarks():
    minor = "<gap>lines: 1\nseverity: minor\nobjection: A sign slipped.</gap>"
    done = direct(
        {"attempt": "<think>My first thought.</think>" + work("Thus."), "final_auditor": minor + PASS}
    )
    assert len({prompt(job) for job in done.calls("final_auditor")}) == 3
    assert [gap["text"] for gap in done.result["minor_gaps"]] == ["A sign slipped."]
    assert done.result["remarks"] == ["My first thought."]
    assert "Minor gap (line 1): A sign slipped." in done.result["evidence_statement"]
    assert not any("My first thought." in prompt(job) for job in done.calls())
