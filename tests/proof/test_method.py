"""The rules by which routes are isolated, redirected, blocked and steered."""

import re
from decimal import Decimal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from models.exchange import Finish
from models.jobs import Finished
from producer.cli.commands.submit import MAX_EXPLORERS
from tests.proof.stage import (
    FAMILIES,
    attack,
    cast,
    cut,
    directions,
    exploring,
    fail,
    last_turn,
    lemma,
    partial,
    prompt,
    proof,
    search,
    secret,
    solo,
    step,
    when,
)
from worker.kinds.search.params import Action, Steer
from worker.planning.contract import UNAFFORDABLE

EXPLORING = ("plan", "construct", "review")


def routes_heard_of(job):
    return set(re.findall(r"secret-([A-Z]+)", prompt(job))) - {job.route}


def test_the_statement_comes_first_and_picks_distinct_families():
    check = "<restatement>R</restatement><soundness>suspect</soundness>"
    check += "<family>name: Own idea\nidea: I</family><family>name: **own idea**</family>"
    done = search({"statement": check}, explorers=MAX_EXPLORERS, rounds=1)
    families = [each.family.name for each in done.seated(1).values()]
    assert step(done.jobs()[0]) == "statement"
    assert (families[:2], len(set(families))) == (["Own idea", FAMILIES[0].name], MAX_EXPLORERS)


def test_confirm_pauses_after_the_statement():
    waiting = solo(awaits_approval=True)
    assert (waiting.end.state, len(waiting.calls())) == ("paused", 1)
    assert waiting.run(awaits_approval=False).outcome == "proved"
    assert len(waiting.calls("statement")) == 1


def test_no_explorer_hears_of_another_route_until_it_is_passed_on():
    done = search({"manager": when(directions(B="share: A1.1"), round=2)}, rounds=3)
    heard = {(job.route, job.round): routes_heard_of(job) for job in done.calls(*EXPLORING)}
    assert {who: routes for who, routes in heard.items() if routes} == {("B", 3): {"A"}}
    assert not any(routes_heard_of(job) for job in done.calls(*EXPLORING) if job.round < 3)


@pytest.mark.parametrize(("explorers", "uninformed"), [(2, 1), (4, 1), (8, 2)])
def test_some_explorers_stay_uninformed_whatever_the_manager_says(explorers, uninformed):
    tell_all = directions(**dict.fromkeys("ABCDEFGH", f"share: A1.1, B1.1\nnote: Follow {secret('Z', 1)}."))
    done = search({"manager": tell_all}, explorers=explorers, rounds=3)
    informed = {job.route for job in done.calls(*EXPLORING) if routes_heard_of(job)}
    assert len(informed) == explorers - uninformed


def test_only_audited_lemmas_are_passed_on():
    done = search({"auditor": when(fail(), route="A"), "manager": directions(B="share: A1.1, C1.1, X9.9")})
    assert done.seated(2)["B"].shared == ("C1.1",)


def test_a_crowded_family_keeps_its_best_route():
    review = directions(**dict.fromkeys("ABC", "family: Induction")) + "<family>name: Fresh\nidea: I</family>"
    done = search({"auditor": when(fail(), route="A"), "manager": review})
    families = {name: each.family.name for name, each in done.seated(2).items()}
    assert families == {"B": FAMILIES[1].name, "D": FAMILIES[3].name, "E": "Fresh", "F": FAMILIES[4].name}
    assert [done.search_state.routes[name].status for name in "AC"] == ["retired", "retired"]


@pytest.mark.parametrize(
    "replies",
    [{"auditor": when(fail(kind="circular"), route="A")}, {"manager": directions(A="status: BLOCKED")}],
)
def test_a_gap_as_strong_as_the_theorem_blocks_the_route(replies):
    done = search(replies, explorers=2, rounds=3)
    assert done.search_state.routes["A"].status == "blocked"
    assert "A" not in done.seated(2) | done.seated(3)


def test_a_blocked_route_reopens_only_for_a_new_mechanism():
    def review(job):
        return directions(A="status: BLOCKED\nmechanism: Use a flow." if job.round > 1 else "status: BLOCKED")

    done = solo({"construct": partial, "auditor": fail(), "manager": review}, rounds=6)
    assert [played.assignment.round for played in done.search_state.routes["A"].rounds] == [1, 3]
    assert "Use a flow." in prompt(done.calls("plan", round=3)[0])


def test_a_stuck_route_revises_the_proof_then_the_plan_then_starts_anew():
    done = solo({"auditor": fail(), "manager": directions(A="next: EXTEND")}, rounds=4)
    moves = [(played.assignment.route, played.assignment.move) for played in done.search_state.rounds]
    assert moves == [("A", "start"), ("A", "mend-proof"), ("A", "mend-plan"), ("B", "start")]
    assert [job.round for job in done.calls("plan")] == [1, 3, 4]


@pytest.mark.parametrize(
    "replies", [{"hunter": when(attack("A1.1"), round=1)}, {"manager": directions(A="next: mend plan")}]
)
def test_a_refuted_lemma_or_the_manager_skips_a_step(replies):
    assert search(replies, explorers=1).seated(2)["A"].move == "mend-plan"


@pytest.mark.parametrize(
    "work",
    [
        "<argument>This problem is open, but I am hopeful.</argument><claim>PARTIAL</claim>",
        "<argument>Done.</argument><open>Case 2.</open><claim>PROOF</claim>",
    ],
)
def test_work_that_breaks_the_contract_is_sent_back(work):
    done = solo({"construct": work, "review": lambda job: proof(job) if job.key == "review-2" else None})
    assert ["sent back" in prompt(job) for job in done.calls("review")] == [True, True]
    assert secret("A", 1) in done.search_state.winner.candidate.text


def test_a_status_report_is_not_audited_and_an_admitted_gap_is_no_proof():
    assert (
        solo({"construct": "<argument>Going well.</argument><claim>PARTIAL</claim>"}).calls("auditor") == []
    )
    admitted = solo({"construct": lambda job: "<open>Case 2.</open>" + proof(job)})
    assert (admitted.outcome, admitted.calls("final_auditor")) == ("unresolved", [])


@pytest.mark.parametrize("finish", [Finish.LENGTH, Finish.STOP])
def test_an_explorer_that_only_thought_gets_one_wrap_up(finish):
    done = solo({"construct": cut("", finish, reasoning="my long notes"), "wrap_up": proof})
    [wrap_up] = done.calls("wrap_up")
    assert (done.outcome, "my long notes" in last_turn(wrap_up)) == ("proved", True)


@pytest.mark.parametrize(
    ("review", "outcome"),
    [
        (Finished(failure="gone"), "proved"),
        (cut("", reasoning="Half a review."), "proved"),
        ("<unchanged>yes</unchanged><claim>PROOF</claim>", "proved"),
        ("<argument>More carefully, by A1.1.</argument><claim>PROOF</claim>", "proved"),
        ("<critique>Case 2 is missing.</critique><open>Case 2.</open><claim>PARTIAL</claim>", "unresolved"),
    ],
)
def test_a_review_that_leaves_out_the_work_does_not_lose_it(review, outcome):
    done = solo({"construct": lambda job: lemma(job) + proof(job), "review": review})
    assert (done.outcome, done.standings()) == (outcome, {"A1.1": "audited"})
    assert done.calls("reformat", "wrap_up") == []


def test_a_plan_is_taken_whole_whatever_its_form():
    [construct] = solo({"plan": "<plan>my-plan</lemma>"}).calls("construct")
    assert "my-plan" in prompt(construct)


@pytest.mark.parametrize("stage", ["plan", "construct"])
@pytest.mark.parametrize("finish", list(Finish))
def test_a_reply_with_no_answer_is_never_asked_for_again_unchanged(stage, finish):
    done = solo({stage: cut("", finish), "wrap_up": cut("", finish)}, rounds=3)
    requests = [job.request for job in done.calls()]
    assert (done.outcome, len(set(requests))) == ("unresolved", len(requests))
    assert not done.calls("wrap_up")  # There are no notes to wrap up.


def test_an_unresolved_search_is_written_up_from_the_reserve_once():
    done = search()
    assert [step(job) for job in done.calls() if job.from_reserve] == [*["partial_auditor"] * 3, "writer"]
    assert len(done.calls()) == len(done.run().calls())


@pytest.mark.parametrize(
    ("rounds", "funds", "may"), [(None, "0.01", True), (None, "0", False), (1, "1", False)]
)
def test_under_auto_a_panel_may_use_a_reserve_that_is_untouched(rounds, funds, may):
    running = exploring({"construct": proof}, explorers=1, rounds=rounds)
    running.inline.funds = Decimal(funds)
    assert [job.from_reserve for job in running.run().calls("final_auditor")] == [may] * 3


def test_auto_stops_at_a_stall():
    done = search({"auditor": lambda job: fail() if job.round > 3 else None}, explorers=1, rounds=None)
    assert (done.search_state.round, "no audited lemma" in done.end.reason) == (5, True)


def test_auto_winds_down_at_the_budget_and_goes_on_with_more():
    def broke(job):
        if job.round == 2:
            running.inline.funds = Decimal(0)
            return Finished(failure=UNAFFORDABLE)

    running = exploring({"construct": broke}, explorers=1, rounds=None, least_funds=Decimal(1))
    assert (running.run().search_state.round, "budget" in running.end.reason) == (2, True)
    assert running.search_state.write_up.text == "Unresolved."
    running.inline.funds, running.replies = Decimal(5), {"construct": proof}
    assert running.run().outcome == "proved"


def test_steering_takes_effect_in_the_next_round_and_buys_nothing_again():
    done = search({"manager": when(directions(A="status: BLOCKED"), round=1)}, explorers=2)
    before = len(done.calls())
    steering = [(Action.REOPEN, "A"), (Action.CLOSE, "B"), (Action.HINT, "my-hint")]
    done.run(steering=tuple(Steer(action=action, text=text, round=3) for action, text in steering))
    assert set(done.seated(3)) == {"A", "C"}
    assert {job.round for job in done.calls()[before:]} == {3, None}
    assert all("my-hint" in prompt(job) for job in done.calls(*EXPLORING, round=3))


def test_closing_a_route_buys_no_further_round():
    assert search().run(steering=(Steer(action=Action.CLOSE, text="A", round=3),)).search_state.round == 2


def test_explorers_are_spread_over_models_and_one_goes_deep():
    done = search(cast=cast(deep=True, explorer=["x", "y"], deep_explorer=["agent"]))
    assert {(job.route, job.model) for job in done.calls(*EXPLORING)} == set(
        zip("ABCD", ["agent", *"yxy"], strict=True)
    )
    assert [(job.route, job.key) for job in done.calls() if job.request.tools] == [("A", "construct")] * 2
    assert len(done.calls("hunter", "auditor", route="A")) == 4


def test_every_prompt_starts_with_the_same_text():
    done = search({"auditor": when(fail(), route="A"), "hunter": when(attack("B1.1"), route="B")})
    messages = [job.request.messages[0] for job in done.calls()]
    [shared] = {message.content[: message.shared] for message in messages}
    assert "Prove P." in shared
    stages = {prompt(job).partition("## Stage")[0] for job in done.calls(*EXPLORING, route="C", round=2)}
    assert len(stages) == 1


def test_a_small_context_loses_background_but_never_the_problem_the_references_or_the_text():
    def wordy(job):
        return partial(job).replace("holds.", "holds. " + "字" * 1200)

    done = search({"construct": wordy}, cast=cast(context=11_000), references="Paper. " * 2000, rounds=3)
    assert all(len(prompt(job).encode()) <= 30_000 and "Prove P." in prompt(job) for job in done.calls())
    assert "left out for lack of room" in prompt(done.calls("manager")[-1])
    assert all(prompt(job).count("Paper.") == 2000 for job in done.calls("plan", "auditor"))
    assert [prompt(job).count("字") for job in done.calls("auditor")] == [1200] * 12


@settings(derandomize=True, max_examples=6, deadline=None)
@given(st.integers(1, 1000))
def test_the_order_in_which_jobs_end_changes_nothing(seed):
    replies = {
        "construct": when(proof, round=2),
        "hunter": when(attack("B1.1"), route="B", round=1),
        "final_auditor": when(fail(), route="A"),
        "manager": directions(A="share: C1.1", C=f"family: {FAMILIES[3].name}"),
    }
    one, other = search(replies), search(replies, seed=seed)
    assert one.jobs() != other.jobs()
    assert (one.end, one.inline.results()) == (other.end, other.inline.results())
    assert sorted(map(repr, one.jobs())) == sorted(map(repr, other.jobs()))
