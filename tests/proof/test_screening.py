"""A long proof is screened lemma by lemma before its panel."""

import pytest

from models.jobs import Finished
from tests.proof.stage import attack, direct, fail, in_turn, prompt, step, work


def long_proof(third="Step 3.", lemmas=6):
    """Each lemma uses the one before it."""
    proofs = {number: third if number == 3 else f"Step {number}." for number in range(1, lemmas + 1)}
    written = (
        f"<lemma>name: L{number}\nuses: L{number - 1}\nstatement: Fact {number}.\nproof: {proof}</lemma>"
        for number, proof in proofs.items()
    )
    return work("By the last lemma.", "".join(written))


def explored(replies):
    return direct(replies, direct=False)


def alone(job):
    return "BEGIN ENCLOSING" in prompt(job)


def on_step_3(reply):
    return lambda job: reply if alone(job) and "Step 3." in prompt(job) else None


@pytest.mark.parametrize(
    ("proof", "screened"), [(long_proof(lemmas=5), 0), (long_proof("So. " * 3000, 3), 3)]
)
def test_only_a_long_proof_is_screened(proof, screened):
    assert len(explored({"construct": proof}).calls()) == 9 + 2 * screened


@pytest.mark.parametrize("lemmas", [6, 7, 30])
def test_a_long_first_attempt_has_every_lemma_screened_within_ten_calls(lemmas):
    done = direct({"attempt": long_proof(lemmas=lemmas)})
    seen = "".join(prompt(job) for job in done.calls("auditor") if alone(job))
    assert (done.outcome, len(done.calls())) == ("proved", 10)
    assert [seen.count(f"Step {number}.") for number in range(1, lemmas + 1)] == [1] * lemmas


def test_each_lemma_is_judged_with_only_what_it_uses_and_the_panel_then_reads_it_all():
    done = explored({"construct": long_proof()})
    [third] = (prompt(job) for job in done.calls("auditor") if alone(job) and "Step 3." in prompt(job))
    assert [part in third for part in ("Prove P.", "Fact 2.", "Step 2.", "Fact 1.")] == [
        True,
        True,
        False,
        False,
    ]
    assert [step(job) for job in done.calls()[-3:]] == ["final_auditor"] * 3
    assert all("Step 1." in prompt(job) and not alone(job) for job in done.calls("final_auditor"))
    assert "6 of its 6 lemmas passed" in " ".join(done.result["evidence_statement"])


@pytest.mark.parametrize(
    "finding",
    [
        {"auditor": on_step_3(fail(lines="3"))},
        {"auditor": on_step_3(fail(lines=""))},
        {"hunter": on_step_3(attack("STATEMENT"))},
        {"hunter": on_step_3(attack("line 3"))},
    ],
)
def test_a_finding_falls_on_its_lemma_and_disproves_nothing(finding):
    done = explored({"construct": long_proof()} | finding)
    audited = [name for name, standing in done.standings().items() if standing == "audited"]
    assert (done.outcome, done.calls("final_auditor")) == ("unresolved", [])
    assert audited == ["A1.1", "A1.2"]


def test_after_a_repair_only_the_share_that_failed_is_screened_again():
    done = direct(
        {"attempt": long_proof(), "auditor": on_step_3(fail(lines="3")), "repair": long_proof("Repaired.")}
    )
    [objection] = done.search_state.examinations[0].audit.objections
    assert "Step 3." in done.search_state.examinations[0].written.text.split("\n")[objection.lines[0] - 1]
    assert (done.outcome, sum(map(alone, done.calls("auditor")))) == ("proved", 3 + 2)


def test_a_screening_that_fails_is_named_and_a_retry_can_take_the_result_back():
    done = explored({"construct": long_proof(), "auditor": on_step_3(Finished(failure="gone"))})
    assert (done.outcome, "A1.3: the call failed" in done.result["not_checked"][0]) == ("proved", True)
    assert done.retry(auditor=in_turn(fail())).outcome == "unresolved"
