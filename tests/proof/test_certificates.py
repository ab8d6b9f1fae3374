"""Counterexamples, experiments and the lemma bank."""

import pytest

from models.jobs import Finished
from tests.proof.stage import (
    FAMILIES,
    INVALID,
    NO_SANDBOX,
    PASS,
    RAN,
    attack,
    crash,
    cut,
    directions,
    fail,
    last_turn,
    lemma,
    partial,
    prompt,
    proof,
    says,
    search,
    secret,
    solo,
    when,
)
from worker.kinds.search.accounts import verdict_of
from worker.kinds.search.params import Inheritance
from worker.kinds.search.records import DeadRoute
from worker.kinds.search.state import lean_key
from worker.planning.contract import Lane
from worker.proof.roles.setup import Lab
from worker.proof.state.records import Lemma

EXPERIMENT = "<experiment>print(6 * 7)</experiment>"


def test_a_false_statement_is_disproved_by_certificate_and_panel():
    done = solo({"hunter": attack("STATEMENT")})
    assert (done.outcome, done.result["evidence"]) == (
        "disproved",
        ["audited-by-models", "certificate-executed"],
    )
    assert [panel.candidate.claim for panel in done.search_state.panels] == ["disproof"]


@pytest.mark.parametrize("replies", [{"python": NO_SANDBOX}, {"hunter": attack("STATEMENT", "")}])
def test_a_certificate_that_did_not_run_is_not_claimed(replies):
    done = solo({"hunter": attack("STATEMENT")} | replies)
    assert (done.outcome, done.result["evidence"]) == ("disproved", ["audited-by-models"])
    assert any("not checked" in line for line in done.result["evidence_statement"])


@pytest.mark.parametrize(
    ("replies", "finding"),
    [
        ({}, "refuted"),
        ({"hunter": attack("A1.1", "print('REFUTED')")}, "not-checked"),
        ({"hunter": attack("A1.1", "assert True\nprint('REFUTED')")}, "not-checked"),
        ({"hunter": attack("A1.1", "assert (")}, "not-checked"),
        ({"hunter": attack("A1.1", "assert ("), "certificate": INVALID}, "rejected"),
        ({"python": RAN | {"exit_code": 1}}, "rejected"),
        ({"python": crash("AssertionError: n is odd")}, "rejected"),
        ({"python": crash("NameError: name 'm' is not defined")}, "not-checked"),
        ({"python": crash("NameError: name 'm' is not defined"), "certificate": INVALID}, "rejected"),
        ({"python": RAN | {"stdout": "REFUTED: n = 4\n"}}, "not-checked"),
        ({"python": RAN | {"limit": "time"}}, "not-checked"),
        ({"python": RAN | {"stdout": "NOT REFUTED\n"}}, "rejected"),
        ({"certificate": INVALID}, "rejected"),
        ({"certificate": cut("<reason>Yes.</reason><ruling>VALID</ruling>")}, "not-checked"),
        ({"python": NO_SANDBOX}, "not-checked"),
    ],
)
def test_only_a_certificate_that_ran_and_was_checked_refutes(replies, finding):
    done = solo({"construct": lambda job: lemma(job) + proof(job), "hunter": attack("Lemma A1.1")} | replies)
    assert [each.finding for each in done.search_state.certificates] == [finding]
    standing = {"refuted": "refuted", "rejected": "audited", "not-checked": "unproved"}[finding]
    assert done.standings() == {"A1.1": standing}
    assert (done.outcome == "proved") == (finding == "rejected")


def test_the_checker_sees_the_lemma_as_stated_and_not_as_paraphrased():
    hunt = attack("A1.1").replace("argument:", "claim: A weaker thing.\nargument:")
    [check] = solo({"construct": partial, "hunter": hunt}).calls("certificate")
    assert "A weaker thing" not in prompt(check)


@pytest.mark.parametrize(("kind", "outcome"), [("missing-step", "unresolved"), ("error", "proved")])
def test_no_proof_passes_beside_an_executed_counterexample_that_was_not_shown_wrong(kind, outcome):
    replies = {
        "construct": proof,
        "hunter": when(attack("STATEMENT"), route="B"),
        "final_auditor": when(fail(kind=kind), route="B"),
    }
    done = search(replies, explorers=2, rounds=1)
    assert done.outcome == outcome
    assert any(line.startswith("Warning") for line in done.result["evidence_statement"])


@pytest.mark.parametrize("sandbox", [RAN, NO_SANDBOX])
@pytest.mark.parametrize(("kind", "outcome"), [("missing-step", "unresolved"), ("error", "proved")])
def test_a_proof_gets_its_panel_once_its_hunters_counterexample_is_shown_wrong(sandbox, kind, outcome):
    def final_auditor(job):
        return fail(kind=kind) if "complete disproof" in prompt(job) else None

    replies = {"hunter": attack("STATEMENT"), "python": sandbox, "final_auditor": final_auditor}
    assert solo(replies).outcome == outcome


@pytest.mark.parametrize("word", [says("STATEMENT"), "I cannot say."])
@pytest.mark.parametrize("target", ["**Statement**", "the problem itself", "STATEMENT (of the problem)"])
def test_the_problem_is_a_target_by_any_of_its_names(target, word):
    assert solo({"hunter": attack(target), "word": word}).outcome == "disproved"


def test_a_certificate_that_a_panel_found_wrong_is_no_evidence_for_another_disproof():
    replies = {
        "construct": when(lambda job: proof(job).replace("PROOF", "DISPROOF"), route="B"),
        "hunter": when(attack("STATEMENT"), route="A"),
        "final_auditor": when(fail(), route="A"),
    }
    done = search(replies, explorers=2, rounds=1)
    assert (done.outcome, done.result["evidence"]) == ("disproved", ["audited-by-models"])


@pytest.mark.parametrize(
    ("late", "reply", "outcome"),
    [
        ("hunter", "<report>Nothing.</report>", "proved"),
        ("hunter", attack("A1.1"), "unresolved"),
        ("hunter", attack("line 3"), "unresolved"),
        ("hunter", attack("STATEMENT"), "unresolved"),
        ("auditor", fail(), "unresolved"),
    ],
)
def test_what_a_retry_finds_after_the_panel_still_counts(late, reply, outcome):
    done = solo({"construct": lambda job: lemma(job) + proof(job), late: Finished(failure="gone")})
    assert done.outcome == "proved"
    assert done.retry(**{late: reply}).outcome == outcome
    assert (verdict_of(done.search_state, done.search_state.rounds[0]) == "proved") == (outcome == "proved")


def test_a_lean_check_stays_with_the_text_that_it_checked():
    done = solo({"hunter": Finished(failure="gone")})
    key = lean_key(done.search_state.winner.candidate)
    done.inline.lanes[key], done.inline.closed[key] = Lane(key, {}), {"status": "checked"}
    assert "checked-by-lean" in done.run().result["evidence"]
    assert "checked-by-lean" not in done.retry(hunter=attack("STATEMENT")).result["evidence"]


def test_experiments_are_bounded_and_their_output_is_shown():
    replies = {
        "construct": lambda job: proof(job) if "No experiment is left" in last_turn(job) else EXPERIMENT
    }
    done = solo(replies | {"python": RAN | {"stdout": "forty-two"}}, lab=Lab(experiments=3))
    assert (done.outcome, len(done.jobs("python"))) == ("proved", 3)
    assert ["forty-two" in last_turn(job) for job in done.calls("construct")] == [False, True, True, True]
    assert len(solo({"hunter": EXPERIMENT}).jobs("python")) == Lab().experiments
    assert len(solo({"hunter": EXPERIMENT, "python": NO_SANDBOX}).jobs("python")) == 1
    assert solo({"hunter": EXPERIMENT}, lab=Lab(experiments=0)).jobs("python") == []


def builds_on_last_round(job):
    return partial(job, uses=f"A{job.round - 1}.1" if job.round > 1 else "")


def test_a_refuted_lemma_takes_its_dependants_with_it():
    replies = {"construct": builds_on_last_round, "hunter": when(attack("A1.1"), round=3)}
    done = solo(replies, rounds=4)
    assert list(done.standings().values()) == ["refuted", "revoked", "revoked", "revoked"]
    assert "THAT YOU MAY CITE" not in prompt(done.calls("construct", round=4)[0])


def test_a_finalist_falls_with_a_lemma_that_another_route_refuted():
    def work(job):
        if job.round == 2:
            return proof(job).replace("By", "By A1.1 and") if job.route == "B" else partial(job, "A1.1")

    replies = {
        "construct": work,
        "manager": directions(B="share: A1.1"),
        "hunter": when(attack("A1.1"), route="A", round=2),
    }
    done = search(replies, explorers=2)
    assert done.search_state.routes["B"].last.examination.finalists
    assert (done.outcome, done.calls("final_auditor")) == ("unresolved", [])


def test_the_final_text_holds_every_lemma_that_it_rests_on():
    def work(job):
        return builds_on_last_round(job) if job.round < 3 else proof(job).replace("By", "By A2.1 and")

    text = solo({"construct": work}, rounds=3).search_state.winner.candidate.text
    assert (
        text.index(f"By {secret('A', 1)}") < text.index(f"By {secret('A', 2)}") < text.index("Main argument")
    )


@pytest.mark.parametrize(
    ("audit", "standings"),
    [
        (PASS, ["audited", "audited"]),
        (fail(lines="7", more="<sound>A1.1, A1.2</sound>"), ["audited", "unproved"]),
        (fail(lines="3", more="<sound>A1.1, A1.2</sound>"), ["unproved", "unproved"]),
        (fail(lines="7"), ["unproved", "unproved"]),
        ("All fine.", ["unproved", "unproved"]),
    ],
)
def test_a_lemma_is_banked_only_if_vouched_for_with_all_that_it_uses(audit, standings):
    second = "<lemma>name: A1.2\nstatement: T.\nproof: By A1.1.</lemma>"
    replies = {
        "construct": lambda job: partial(job) + second,
        "auditor": audit,
        "reformat": "<sound>A1.1</sound>" + PASS,
    }
    assert list(solo(replies).standings().values()) == standings


def test_lemmas_that_lean_on_each_other_are_not_banked():
    second = "<lemma>name: A1.2\nstatement: T.\nproof: By A1.1.</lemma>"
    done = solo({"construct": lambda job: partial(job, "A1.2") + second})
    assert set(done.standings().values()) == {"unproved"}


def test_what_an_earlier_run_left_is_checked_again():
    inheritance = Inheritance(
        run="earlier",
        lemmas=(
            Lemma(id="A1.1", statement="kept", proof="P"),
            Lemma(id="A1.2", statement="now false", proof="P"),
        ),
        dead_routes=tuple(
            DeadRoute(route=name, family=FAMILIES[number], obstacle=f"obstacle-{name}")
            for number, name in enumerate("AB")
        ),
        routes=2,
    )
    statement = "<restatement>R</restatement><soundness>clear</soundness>"
    statement += "<obstacle>route: A\nholds: yes</obstacle><obstacle>route: B\nholds: no</obstacle>"
    replies = {"statement": statement, "hunter": when(attack("A1.2"), route=None)}
    done = search(replies, inheritance=inheritance, explorers=2, rounds=1)
    assert {name: each.family.name for name, each in done.seated(1).items()} == {
        "C": FAMILIES[1].name,
        "D": FAMILIES[2].name,
    }
    told, untold = (prompt(done.calls("plan", route=name)[0]) for name in "CD")
    assert [word in told for word in ("A1.1", "obstacle-A", "now false", "obstacle-B")] == [
        True,
        True,
        False,
        False,
    ]
    assert "A1.1" not in untold
