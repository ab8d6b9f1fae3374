"""How a search ends that settles nothing: an honest nothing, each lemma once, and a partial result."""

import pytest

from models.jobs import Finished
from producer.kinds.search.stored import accepted
from tests.proof.stage import (
    ANSWERS,
    PASS,
    attack,
    cast,
    direct,
    directions,
    fail,
    partial,
    prompt,
    proof,
    search,
    solo,
    steps,
    when,
)
from worker.kinds.search.accounts import verdict_of
from worker.kinds.search.repeats import renamed, repeats
from worker.proof.state.records import Lemma, OutsideResult

NOTHING = "<open>Induction breaks at cycles.</open><claim>NOTHING</claim>"
REST = f"<open>The rest.</open>{ANSWERS}<claim>PARTIAL</claim>"
TREES = "Every tree is good."


def stating(statement, proof="Clear.", uses=""):
    return f"<lemma>uses: {uses}\nstatement: {statement}\nproof: {proof}</lemma>"


def advice(said):
    return directions(A="") + said


def test_one_nothing_ends_each_turn():
    done = direct({"attempt": NOTHING, "construct": NOTHING})
    assert sorted(steps(done)) == sorted(["statement", "attempt", *["plan", "construct"] * 2, "manager"])
    state = done.search_state
    assert {verdict_of(state, played) for played in state.drafts} == {"nothing"}
    assert (done.outcome, done.result["partial"], accepted(state)) == ("unresolved", None, None)
    assert "Induction breaks at cycles." in prompt(done.calls("manager")[0])


@pytest.mark.parametrize("draft", [proof, partial, "<argument>Going well.</argument><claim>PARTIAL</claim>"])
@pytest.mark.parametrize("review", [NOTHING, "<claim>**Nothing**</claim>"])
def test_a_review_may_come_to_nothing(draft, review):
    done = solo({"construct": draft, "review": review})
    assert steps(done) == ["statement", "plan", "construct", "review", "manager"]


def test_a_repair_that_comes_to_nothing_leaves_its_objection_standing():
    done = direct({"auditor": when(fail("my-objection"), round=0), "repair": NOTHING})
    assert len(done.calls("repair")) == len(done.calls("auditor", round=0)) == 1
    assert "my-objection" in prompt(done.calls("plan", route="X")[0])


def test_a_lemma_is_audited_even_if_its_author_calls_it_nothing():
    assert solo({"construct": stating(TREES) + NOTHING}).standings() == {"A1.1": "audited"}


def test_a_lemma_that_every_route_proves_in_every_round_stands_once():
    done = search({"construct": stating(TREES) + REST}, explorers=2, rounds=4)
    state = done.search_state
    assert (list(state.distinct), state.repeats) == (["A1.1"], {"B1.1": "A1.1"})
    assert {job.round for job in done.calls("auditor", "hunter")} == {1}
    assert {verdict_of(state, played) for played in state.drafts[2:]} == {"only repeats"}
    assert [prompt(job).count(TREES) for job in done.calls("partial_auditor")] == [1] * 3


def test_a_route_may_cite_what_it_found_again():
    def construct(job):
        if (job.route, job.round) in (("A", 1), ("B", 2)):
            return stating(TREES) + REST
        return partial(job)

    done = search({"construct": construct}, explorers=2, rounds=3)
    assert not done.calls("auditor", route="B", round=2)
    assert f"**Lemma A1.1.** {TREES}" in prompt(done.calls("construct", route="B", round=3)[0])


def test_a_proof_that_restates_a_lemma_which_it_cites_holds_it_once():
    first = stating(TREES) + stating("Forests are good.", "By A1.1.") + REST
    second = stating("Paths are good.") + stating(TREES) + stating("Stars are good.")
    second += "<argument>By A1.2 and A2.1–A2.3.</argument><claim>PROOF</claim>"
    done = solo({"construct": lambda job: first if job.round == 1 else second}, rounds=2)
    text = done.search_state.winner.candidate.text
    assert text.count(TREES) == 1 and text.endswith("By A1.2 and A2.1, A1.1, A2.3.")


def test_the_manager_tells_the_same_meaning_by_ids_alone():
    def construct(job):
        if job.route == "A":
            return stating(TREES) + REST
        return stating("Acyclic connected graphs are good.") + stating("Forests are good.", "By B1.1.") + REST

    def ended(same):
        return search({"construct": construct, "manager": advice(same)}, explorers=2, rounds=1)

    done = ended("<same>B1.1, A1.1, Z9.9</same>")
    assert {name: each.proof for name, each in done.search_state.distinct.items()} == {
        "A1.1": "Clear.",
        "B1.2": "By A1.1.",
    }
    assert "(Also proved as B1.1.)" in prompt(done.calls("writer")[0])
    assert ended("<same>B1.1 is not A1.1</same>").search_state.repeats == {}


@pytest.mark.parametrize(
    ("other", "same"),
    [
        ({"statement": "Every  tree\nis good."}, True),
        ({"setting": ("Good means planar.",)}, False),
        ({"outside": (OutsideResult(name="Zed", statement="Z holds."),)}, False),
    ],
)
def test_the_same_words_are_the_same_lemma_only_under_the_same_terms(other, same):
    first = Lemma(id="A1.1", statement=TREES, proof="Clear.")
    assert bool(repeats([first, first.model_copy(update={"id": "B1.1"} | other)], ())) == same


def test_no_lemma_stands_in_for_one_that_it_needs():
    first = Lemma(id="A1.1", statement=TREES, proof="By A1.2.", uses=("A1.2",))
    assert repeats([first, Lemma(id="A1.2", statement=TREES, proof="Clear.")], ()) == {}
    assert renamed("By A1.1–A1.3.", {"B1.1": "A1.1"}) == "By A1.1–A1.3."


@pytest.mark.parametrize(
    ("manager", "lemma"),
    [
        (advice("<strongest>A1.1</strongest>"), "A1.1"),
        (advice("<strongest>Z9.9</strongest>"), "B2.1"),
        (advice("<strongest>Anything but A1.1</strongest>"), "B2.1"),
        (Finished(failure="gone"), "B2.1"),
    ],
)
def test_the_strongest_partial_result_gets_a_panel_and_settles_nothing(manager, lemma):
    def construct(job):
        return partial(job, uses="B1.1" if (job.route, job.round) == ("B", 2) else "")

    done = search({"construct": construct, "manager": manager}, explorers=3)
    result, text = done.result, accepted(done.search_state).candidate
    assert (result["partial"]["lemma"], result["partial"]["verdict"]) == (lemma, "passed")
    assert [each.id for each in text.lemmas] == {"A1.1": ["A1.1"], "B2.1": ["B1.1", "B2.1"]}[lemma]
    assert (done.outcome, result["evidence"], result["conditional"]) == ("unresolved", [], [])
    assert ["claims only partial results" in prompt(job) for job in done.calls("partial_auditor")] == [
        True
    ] * 3


def test_a_rejected_partial_result_leaves_the_bank_and_no_other_is_tried():
    done = search({"partial_auditor": fail("my-objection")}, explorers=2, rounds=1)
    assert (done.result["partial"]["verdict"], accepted(done.search_state)) == ("rejected", None)
    assert done.standings() == {"A1.1": "audited", "B1.1": "unproved"}
    assert len(done.calls("partial_auditor")) == 3 and "my-objection" in prompt(done.calls("writer")[0])
    assert len(done.calls()) == len(done.run().calls())


def test_more_rounds_judge_no_text_again_and_may_still_find_a_proof():
    done = solo({"construct": partial, "manager": advice("<strongest>A1.1</strongest>")})
    assert done.run(rounds=2).result["partial"]["lemma"] == "A1.1"
    assert len(done.calls("partial_auditor")) == 3
    done.replies = {"construct": proof}
    assert (done.run(rounds=3).outcome, done.result["partial"]) == ("proved", None)
    assert len({(lane, job.key) for lane, job in done.inline.asked}) == len(done.inline.asked)


def test_a_result_that_passed_stays_when_a_later_one_is_rejected():
    done = solo({"construct": partial, "partial_auditor": when(fail(), round=2)}).run(rounds=2)
    assert (done.result["partial"]["lemma"], done.result["partial"]["verdict"]) == ("A1.1", "passed")
    assert any("A2.1, was rejected" in each for each in done.result["evidence_statement"])


def test_a_later_counterexample_takes_a_partial_result_back():
    done = solo({"construct": partial})
    done.replies = {"construct": lambda job: partial(job, uses="A1.1"), "hunter": attack("A1.1")}
    assert (done.run(rounds=2).result["partial"]["verdict"], accepted(done.search_state)) == (
        "challenged",
        None,
    )


@pytest.mark.parametrize("cure", ["retry", "another model"])
def test_an_unfinished_panel_passes_nothing_until_its_seat_is_filled(cure):
    done = solo({"construct": partial, "partial_auditor": lambda job: "Hm." if "-2." in job.key else None})
    assert (done.result["partial"]["verdict"], accepted(done.search_state)) == ("unfinished", None)
    done.replies["partial_auditor"] = PASS
    done = done.retry() if cure == "retry" else done.run(cast=cast(final_auditor=["other"]))
    assert (done.result["partial"]["verdict"], len(done.calls("partial_auditor"))) == ("passed", 4)


def test_a_partial_result_on_an_unconfirmed_result_is_no_conditional_proof():
    outside = "<outside>name: Zed's theorem\nstatement: Z holds.\nsource: UNVERIFIED</outside>"
    done = solo({"construct": outside + stating(TREES, "By Zed's theorem.") + REST})
    assert (done.result["partial"]["verdict"], done.result["conditional"]) == ("conditional", [])
    assert "only given these unconfirmed results: Zed's theorem" in done.result["evidence_statement"][1]
