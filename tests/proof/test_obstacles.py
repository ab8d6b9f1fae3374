"""A counterexample or an objection stands until a finished check finds it wrong."""

from dataclasses import replace

import pytest

from models.exchange import Finish
from models.jobs import Finished
from tests.proof.stage import (
    ANSWERS,
    DISMISSED,
    FATAL,
    INVALID,
    NO_SANDBOX,
    PASS,
    RAN,
    REPAIRABLE,
    VALID,
    attack,
    crash,
    cut,
    directions,
    fail,
    lemma,
    partial,
    prompt,
    proof,
    search,
    solo,
    when,
)
from worker.kinds.search.evidence import result_of
from worker.kinds.search.params import Action, Steer
from worker.kinds.search.state import fold

GONE = Finished(failure="gone")
UNFINISHED = [GONE, "Hmm.", cut(FATAL), cut("", Finish.REFUSAL)]
INTERRUPTED = [
    *(RAN | {"exit_code": None, "limit": limit} for limit in ("time", "memory", "output", "disk", "stopped")),
    RAN | {"exit_code": 137, "stdout": ""},
    crash("MemoryError"),
    crash("OSError: [Errno 27] File too large"),
]
CLAIM = "every odd number is prime"


def with_lemma(job):
    return lemma(job) + proof(job)


def disproof(job):
    return proof(job).replace("PROOF", "DISPROOF")


def of_the_disproof(reply):
    return lambda job: reply if "complete disproof" in prompt(job) else None


def findings(done):
    return [each.finding for each in done.search_state.certificates]


def evidence(done):
    return "\n".join(done.result["evidence_statement"])


def in_the_way(done):
    return [(each["kind"], each["unfinished"]) for each in done.result["in_the_way"]]


@pytest.mark.parametrize("ending", INTERRUPTED)
def test_a_program_that_met_a_limit_is_not_checked_and_retry_gives_it_wider_ones(ending):
    done = solo({"construct": with_lemma, "hunter": attack("A1.1"), "python": ending, "certificate": INVALID})
    assert (done.outcome, findings(done)) == ("unresolved", ["not-checked"])
    assert in_the_way(done) == [("counterexample", True)]
    assert "producer retry" in evidence(done)
    assert findings(done.retry(python=RAN, certificate=VALID)) == ["refuted"]
    assert [job.arguments.get("wide") for job in done.jobs("python")] == [None, True]
    assert len(done.calls("hunter")) == len(done.calls("auditor")) == 1


@pytest.mark.parametrize("ending", [*INTERRUPTED, NO_SANDBOX, GONE, {}, {"stdout": 7}])
def test_no_route_proves_a_statement_against_which_an_unchecked_counterexample_stands(ending):
    replies = {
        "construct": proof,
        "hunter": when(attack("STATEMENT"), route="B"),
        "python": ending,
        "final_auditor": of_the_disproof(fail(kind="missing-step")),
    }
    done = search(replies, explorers=2, rounds=1)
    assert (done.outcome, findings(done)) == ("unresolved", ["not-checked"])
    assert "A counterexample to the statement stands" in evidence(done)


@pytest.mark.parametrize("check", UNFINISHED)
def test_retry_finishes_the_check_of_a_certificate_and_buys_nothing_else(check):
    done = solo({"construct": with_lemma, "hunter": attack("A1.1"), "certificate": check})
    assert (done.outcome, done.retry().outcome) == ("unresolved", "unresolved")
    assert (done.retry(certificate=INVALID).outcome, done.retry().outcome) == ("proved", "proved")
    assert [len(done.jobs(step)) for step in ("hunter", "python", "certificate")] == [1, 1, 3]


def test_a_retry_that_still_finds_no_sandbox_buys_nothing():
    done = solo({"construct": with_lemma, "hunter": attack("A1.1"), "python": NO_SANDBOX})
    done.retry(python=NO_SANDBOX | {"reason": "another worker, and no sandbox"})
    assert (len(done.jobs("python")), len(done.calls("certificate"))) == (2, 1)
    assert done.retry(python=crash("AssertionError")).outcome == "proved"


@pytest.mark.parametrize("again", [GONE, "NOTHING", cut("<report>"), "<report>Nothing found.</report>"])
@pytest.mark.parametrize(
    "hunt",
    [
        attack("A1.1") + "<counterexample>argument: Also 5.</counterexample>",
        "<counterexample>target: line 2</counterexample>" + attack("A1.1"),
        attack("A1.1").removesuffix("</counterexample>"),
        attack("A1.1").replace("argument:", ""),
        cut(attack("A1.1") + "<counterexample>target: A1"),
        cut(attack("A1.1"), Finish.CONTENT_FILTER),
    ],
)
def test_a_good_counterexample_outlives_a_broken_reply_and_its_follow_up(hunt, again):
    done = solo({"construct": with_lemma, "hunter": hunt, "reformat": again, "wrap_up": again})
    assert done.outcome != "proved"
    assert done.standings() == {"A1.1": "refuted"}


def test_a_counterexample_outlives_the_failure_of_the_call_after_an_experiment():
    def hunter(job):
        return GONE if "continue" in job.key else attack("A1.1") + "<experiment>print(4)</experiment>"

    assert solo({"construct": with_lemma, "hunter": hunter}).standings() == {"A1.1": "refuted"}


def test_a_salvaged_counterexample_is_checked_once_whatever_the_retried_reformat_says():
    done = solo({"construct": with_lemma, "hunter": attack("A1.1") + "<counterexample>", "reformat": GONE})
    assert findings(done.retry(reformat=attack("A1.1"))) == ["refuted"]
    assert len(done.calls("certificate")) == 1


@pytest.mark.parametrize("hunt", ["n = 4 is a counterexample.", "Take n = 4."])
def test_a_counterexample_in_prose_goes_to_a_checker_when_the_reformat_fails(hunt):
    assert solo({"hunter": hunt, "reformat": GONE}).outcome == "disproved"
    assert solo({"hunter": hunt, "reformat": GONE, "certificate": INVALID}).outcome == "proved"


def test_no_checker_is_paid_to_read_the_word_nothing():
    assert solo({"hunter": cut("", reasoning="Try 4."), "wrap_up": "NOTHING"}).calls("certificate") == []


def test_the_check_of_a_hunters_prose_does_not_answer_what_a_retry_brings():
    replies = {"construct": with_lemma, "hunter": "Hmm.", "reformat": GONE, "certificate": INVALID}
    done = solo(replies).retry(reformat=cut(attack("A1.1", "")), certificate=VALID)
    assert (done.outcome, findings(done)) == ("unresolved", ["rejected", "rejected", "not-checked"])


def test_a_counterexample_beyond_the_number_asked_for_is_checked_too():
    hunt = "".join(attack(f"line {number}") for number in range(1, 5))
    done = solo({"hunter": hunt, "certificate": lambda job: None if "-4/" in job.key else INVALID})
    assert (done.outcome, findings(done)) == ("unresolved", [*["rejected"] * 3, "refuted"])


@pytest.mark.parametrize(
    ("replies", "settings", "words"),
    [
        ({"hunter": GONE}, {}, "No hunt for counterexamples was finished"),
        ({"hunter": cut("", Finish.REFUSAL)}, {}, "No hunt for counterexamples was finished"),
        ({}, {"baseline": True}, "No hunt for counterexamples was made"),
        ({"auditor": GONE}, {}, "own audit"),
        ({"statement": GONE}, {}, "The statement was not checked"),
    ],
)
def test_whatever_was_not_checked_is_named(replies, settings, words):
    done = solo(replies, **settings)
    [named] = done.result["not_checked"]
    assert done.outcome == "proved"
    assert words in named and named in evidence(done)
    assert solo().result["not_checked"] == []


@pytest.mark.parametrize("check", UNFINISHED)
@pytest.mark.parametrize(
    ("ruling", "outcome"), [(FATAL, "proved"), (REPAIRABLE, "unresolved"), (DISMISSED, "disproved")]
)
def test_only_a_fatal_error_sets_a_counterexample_aside(check, ruling, outcome):
    def final_auditor(job):
        return of_the_disproof(fail())(job) if job.key.endswith("-1.1") else None

    done = solo({"hunter": attack("STATEMENT"), "final_auditor": final_auditor, "objection": check})
    assert (done.outcome, in_the_way(done)) == ("unresolved", [("counterexample", True)])
    assert done.retry(objection=ruling).outcome == outcome


def test_an_error_in_a_counterexample_is_checked_even_behind_a_lesser_objection():
    both = fail(kind="missing-step").replace("<verdict>FAIL</verdict>", fail())
    assert solo({"hunter": attack("STATEMENT"), "final_auditor": of_the_disproof(both)}).outcome == "proved"


@pytest.mark.parametrize("seat", [GONE, cut("", Finish.REFUSAL), "Hmm."])
def test_retry_finishes_the_panel_of_a_counterexample(seat):
    done = solo({"hunter": attack("STATEMENT"), "final_auditor": of_the_disproof(seat)})
    assert (done.outcome, in_the_way(done)) == ("unresolved", [("counterexample", True)])
    assert done.retry(final_auditor=PASS).outcome == "disproved"


def test_retry_finishes_a_check_that_only_a_revived_job_leads_back_to():
    def final_auditor(job):
        return {"1.1": cut(fail()), "1.2": "Hmm."}.get(job.key[-3:])

    replies = {"hunter": attack("STATEMENT"), "final_auditor": final_auditor, "objection": DISMISSED}
    done = solo(replies | {"wrap_up": GONE}).retry(checks=False, wrap_up=fail(), objection=GONE)
    assert in_the_way(done) == [("counterexample", True)]
    assert done.retry(objection=DISMISSED).outcome == "disproved"


def test_closing_a_route_does_not_bury_its_counterexample():
    closed = Steer(action=Action.CLOSE, text="A", round=1)
    replies = {"construct": proof, "hunter": when(attack("STATEMENT"), route="A")}
    assert search(replies, explorers=2, rounds=1, steering=(closed,)).outcome == "disproved"


def test_a_hunters_disproof_may_name_the_lemmas_that_it_attacks():
    hunt = attack("STATEMENT").replace("Take 4.", "Take 4, which A1.1 forgets.")
    assert solo({"construct": with_lemma, "hunter": hunt}).outcome == "disproved"


def lemma_and_proof(job, statement=CLAIM, more=""):
    body = f"name: A{job.round}.1\nstatement: {statement}\nproof: Try 3, 5 and 7."
    return f"<lemma>{body}</lemma><argument>By A{job.round}.1.{more}</argument>{ANSWERS}<claim>PROOF</claim>"


@pytest.mark.parametrize("more", ["", "\nAnd so on."])
@pytest.mark.parametrize("target", ["A1.1", "line 3"])
def test_an_attack_stands_when_its_lemma_comes_back(target, more):
    replies = {
        "construct": lambda job: lemma_and_proof(job, more=more * (job.round - 1)),
        "hunter": when(attack(target), round=1),
        "python": NO_SANDBOX,
    }
    done = solo(replies, rounds=2)
    assert (done.outcome, done.calls("final_auditor")) == ("unresolved", [])
    assert set(done.standings().values()) == {"unproved"}
    assert done.run(rounds=3).outcome == "unresolved"
    assert "changes or drops" in prompt(done.calls("construct", round=3)[0])
    assert done.retry(python=crash("AssertionError")).outcome == "proved"


def test_an_attack_on_a_step_stands_while_its_line_does():
    def work(job):
        line = f"Now {CLAIM}." if job.round < 3 else f"Below 9, {CLAIM}."
        return f"<argument>{line}\nDraft {job.round}.</argument>{ANSWERS}<claim>PROOF</claim>"

    hunt = attack("line 1").replace("argument:", f"claim: {CLAIM}\nargument:")
    done = solo({"construct": work, "hunter": when(hunt, round=1)}, rounds=3)
    assert (done.outcome, done.search_state.winner.candidate.round) == ("proved", 3)


def test_a_changed_lemma_answers_the_attack_once_an_auditor_has_compared_them():
    replies = {
        "construct": lambda job: lemma_and_proof(job, CLAIM if job.round == 1 else f"Below 9, {CLAIM}"),
        "hunter": when(attack("A1.1"), round=1),
        "python": NO_SANDBOX,
    }
    done = solo(replies, rounds=2)
    assert (done.outcome, done.standings()) == ("proved", {"A1.1": "unproved", "A2.1": "audited"})
    assert "Take 4." in prompt(done.calls("auditor", round=2)[0])


def test_a_proof_falls_with_a_shared_lemma_that_is_attacked_elsewhere():
    def work(job):
        if job.round == 2:
            return proof(job).replace("By", "By A1.1 and") if job.route == "B" else partial(job, "A1.1")

    replies = {
        "construct": work,
        "manager": directions(B="share: A1.1"),
        "hunter": when(attack("A1.1"), route="A", round=2),
        "python": NO_SANDBOX,
    }
    done = search(replies, explorers=2)
    assert (done.outcome, in_the_way(done)) == ("unresolved", [("counterexample", True)])


def test_no_proof_rests_on_a_lemma_that_it_does_not_prove():
    def work(job):
        return proof(job).replace("By", "By A1.1 and") if job.round == 2 else None

    done = solo({"construct": work, "auditor": when(fail(), round=1)}, rounds=2)
    assert (done.outcome, in_the_way(done)) == ("unresolved", [("unproved-lemma", False)])
    circle = "<lemma>name: A1.2\nstatement: T.\nproof: By A1.1.</lemma>"
    assert solo({"construct": lambda job: lemma(job, "A1.2") + circle + proof(job)}).outcome == "unresolved"


def test_a_panel_vouches_for_the_lemmas_of_the_text_that_it_passes():
    done = solo({"construct": with_lemma, "auditor": GONE})
    assert (done.outcome, done.standings()) == ("proved", {"A1.1": "audited"})


@pytest.mark.parametrize("role", ["auditor", "final_auditor"])
@pytest.mark.parametrize(
    "reply",
    [
        cut(fail()[:-12]),
        cut(fail(), Finish.OTHER),
        "Line 1 is wrong. FAIL",
        cut("<gap>The case n = 4 is left out"),
    ],
)
def test_an_objection_outlives_the_failure_of_its_follow_up(role, reply):
    done = solo({role: reply, "reformat": GONE, "wrap_up": GONE})
    assert (done.outcome, done.retry(**{role: PASS}).outcome) == ("unresolved", "unresolved")
    assert in_the_way(done)[0] == ("objection", False)


@pytest.mark.parametrize("audit", [GONE, cut("", Finish.REFUSAL), cut(PASS)])
def test_an_objection_is_owed_an_answer_until_an_audit_of_a_revision_finishes(audit):
    replies = {"auditor": lambda job: {1: fail("Why is n even?"), 2: audit}.get(job.round), "wrap_up": PASS}
    done = solo(replies, rounds=2)
    assert (done.outcome, in_the_way(done)) == ("unresolved", [("objection", True)])
    assert done.retry(auditor=PASS).outcome == "proved"
    assert "Why is n even?" in prompt(solo(replies, rounds=3).calls("auditor", round=3)[0])


def opposed(job):
    return disproof(job) if job.route == "B" else proof(job)


def test_if_a_proof_and_a_disproof_both_pass_neither_is_the_outcome():
    done = search({"construct": opposed}, explorers=2, rounds=3)
    assert (done.outcome, done.result["panels_tried"], done.search_state.round) == ("unresolved", 2, 1)
    assert "both passed" in evidence(done)
    assert done.run(rounds=4).outcome == "unresolved"
    replies = {"construct": opposed, "final_auditor": when(fail(), route="A")}
    assert search(replies, explorers=2).outcome == "disproved"


@pytest.mark.parametrize("role", ["auditor", "final_auditor"])
def test_an_explorers_disproof_stands_until_an_objection_to_it_is_fatal(role):
    done = search(
        {"construct": opposed, role: when(fail(), route="B"), "objection": GONE}, explorers=2, rounds=1
    )
    assert (done.outcome, in_the_way(done)[0]) == ("unresolved", ("opposite", True))
    assert done.retry(objection=FATAL).outcome == "proved"
    replies = {"construct": opposed, role: when(fail(), route="B"), "objection": REPAIRABLE}
    assert search(replies, explorers=2, rounds=1).outcome == "unresolved"


def test_nothing_is_proved_while_a_retry_has_a_lane_open():
    done = search({"construct": proof}, explorers=2)
    reopened = replace(done.inline, closed=dict(done.inline.closed))
    del reopened.closed["route/1/B"]
    assert (done.outcome, result_of(fold(done.params, reopened)).outcome) == ("proved", "unresolved")
