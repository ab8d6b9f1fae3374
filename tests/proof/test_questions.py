"""Problems that ask whether something holds, or ask to find something."""

import pytest

from models.spec import Kind, RunSpec
from producer.kinds.search.proof_tex import environments
from tests.proof.stage import (
    INVALID,
    PROMPTS,
    UPHELD,
    USUAL,
    VALID,
    attack,
    cast,
    direct,
    in_turn,
    prompt,
    says,
    step,
    work,
)
from tests.support.inline import InlineRun
from worker.kinds.audit.single import AuditParams, AuditPlanner
from worker.proof.state.bank import answer_of
from worker.proof.state.records import Candidate

ONE, BOTH = work("Answer: only $n = 1$.\nBy size."), work("Answer: $n = 1$ and $n = 4$.\nBy size.")


def asking(word, replies=None, **settings):
    return direct({"statement": f"{USUAL['statement']}<asks>{word}</asks>"} | (replies or {}), **settings)


@pytest.mark.parametrize("word", ["WHAT", "**What** (all n)", "WHETHER"])
def test_nobody_is_told_to_assume_that_a_question_is_true(word):
    plans = asking(word, {"word": says("WHAT")}, direct=False, explorers=4).calls("plan")
    assert [job for job in plans if "the statement is" in prompt(job)] == []
    assert len({prompt(job).count("the answer is no") for job in plans}) == 1 + (word == "WHETHER")


def test_the_result_gives_the_answer_and_calls_no_question_a_theorem():
    done = asking("WHAT", {"attempt": BOTH})
    assert (done.outcome, done.result["answer"]) == ("proved", "$n = 1$ and $n = 4$.")
    assert done.result["evidence_statement"][0] == "Answer: $n = 1$ and $n = 4$."
    assert "theorem" not in "".join(environments("Find all n.", done.search_state.winner.candidate, (), {}))


@pytest.mark.parametrize(
    ("text", "answer"),
    [
        ("**Answer:** No. Take 4.\nIt is even.", "No. Take 4."),
        ("Let n > 0.\n**Answer.** All\n$$n = 2^k$$\n\nProof.", "All $$n = 2^k$$"),
        ("The answer: see below.", None),
    ],
)
def test_an_answer_is_read_from_the_audited_text(text, answer):
    assert answer_of(Candidate(text=text)) == answer


def test_a_missed_solution_sends_the_answer_back_and_disproves_nothing():
    done = asking("WHAT", {"attempt": ONE, "hunter": in_turn(attack("STATEMENT")), "repair": BOTH})
    assert (done.outcome, done.result["answer"]) == ("proved", "$n = 1$ and $n = 4$.")
    assert [panel.candidate.claim for panel in done.search_state.panels] == ["proof"]
    assert ["only $n = 1$" in prompt(job) for job in done.calls("certificate", "recheck")] == [True, True]


def test_a_missed_solution_stands_against_the_answer_of_every_route():
    other = work("Answer: just 1.\nBy parity.")
    replies = {"attempt": ONE, "hunter": in_turn(attack("STATEMENT")), "construct": other, "recheck": UPHELD}
    done = asking("WHAT", replies)
    assert (done.outcome, done.calls("final_auditor")) == ("unresolved", [])
    assert done.calls("recheck", route="A")


@pytest.mark.parametrize("claim", ["PROOF", "DISPROOF"])
def test_a_no_is_a_disproof_and_a_hunter_who_agrees_is_not_in_its_way(claim):
    no = work("Answer: No.\nTake 4.").replace("PROOF", claim)
    done = asking("WHETHER", {"attempt": no, "hunter": attack("STATEMENT")})
    assert (done.outcome, done.result["answer"]) == ("disproved", "No.")


@pytest.mark.parametrize(("answer", "outcome"), [("No: take 4.", "passed"), ("Yes, always.", "rejected")])
def test_in_an_audit_a_counterexample_is_held_against_the_texts_own_answer(answer, outcome):
    def reply(job):
        if step(job) == "certificate":
            return INVALID if "No: take 4." in prompt(job) else VALID
        return attack("STATEMENT") if step(job) == "hunter" else USUAL[step(job)]

    text = Candidate(text=answer, own_conclusion=True)
    params = AuditParams(cast=cast(), final_auditors=1, problem="Is it odd?", candidate=text)
    planner = AuditPlanner(RunSpec(kind=Kind.AUDIT, models={}, prompts=PROMPTS, params=params.stored()))
    assert InlineRun(planner, reply).run().outcome == outcome
