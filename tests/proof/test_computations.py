"""Programs as part of a proof, and experiments on the way to one."""

import re

import pytest

from tests.proof.stage import (
    NO_SANDBOX,
    PASS,
    PROGRAM,
    RAN,
    attack,
    computation,
    crash,
    direct,
    fail,
    in_turn,
    last_turn,
    prompt,
    when,
    work,
)
from worker.proof.roles.computations import decides_something
from worker.proof.roles.setup import Lab

CHECK = "assert all(n * n % 4 < 2 for n in range(5000))\nprint('done')"
COMPUTED = work("By the table.", computation(CHECK))
SLOW = RAN | {"exit_code": None, "limit": "time"}
EXPERIMENT = "<experiment>print(6 * 7)</experiment>"


def printing(output):
    return RAN | {"stdout": output}


def test_every_judge_reads_the_program_and_its_real_output():
    done = direct({"attempt": COMPUTED, "python": printing("real-output")})
    assert (done.outcome, done.result["evidence"]) == ("proved", ["audited-by-models", "computer-assisted"])
    assert [job.arguments for job in done.jobs("python")] == [{"code": CHECK}]
    judges = done.calls("hunter", "auditor", "final_auditor")
    assert ["real-output" in prompt(job) for job in judges] == [True] * 5
    for said in map(prompt, judges):
        first, last = re.search(r"PROGRAM RUN: lines (\d+) to (\d+)", said).groups()
        assert "{}| {}\n{}| {}\n".format(first, CHECK.split("\n")[0], last, "print('done')") in said
        assert said.count("range(5000)") == 1


@pytest.mark.parametrize(("ending", "outcome"), [(crash("AssertionError"), "proved"), (SLOW, "unresolved")])
def test_a_disproof_whose_program_could_not_end_holds_a_proof_back_until_a_retry(ending, outcome):
    replies = {
        "attempt": COMPUTED.replace("PROOF", "DISPROOF"),
        "python": ending,
        "plan": when("", route="X"),
    }
    done = direct(replies | {"construct": when(work("Thus."), route="A")}, repairs=0)
    assert done.outcome == outcome
    if ending is SLOW:
        assert "could not run to its end" in done.result["in_the_way"][0]["text"]
        heard = done.retry(python=RAN).search_state.panels[0]
        assert (heard.candidate.claim, heard.passed) == ("disproof", True)
        assert (done.outcome, done.jobs("python")[-1].arguments["wide"]) == ("unresolved", True)
        assert done.search_state.docket.contradictory  # These auditors pass the proof as well.


@pytest.mark.parametrize(
    "ending", [crash("AssertionError"), RAN | {"exit_code": None, "limit": "time"}, NO_SANDBOX]
)
def test_a_program_that_fails_sends_the_work_back_unaudited(ending):
    repaired = work("By the table.", computation(CHECK + "\nprint(2)"))
    done = direct({"attempt": COMPUTED, "python": in_turn(ending), "repair": repaired})
    assert 'The computation "the table"' in prompt(done.calls("repair")[0])
    assert (done.outcome, len(done.calls("auditor"))) == ("proved", 1)


@pytest.mark.parametrize(
    "program",
    [
        "print('All 5000 cases hold.')",
        "assert True\nprint('verified')",
        "def check():\n    assert 2**11 % 23 == 2\nprint('verified')",
        "if False:\n    assert 2**11 % 23 == 2\nprint('verified')",
        "import sys\nprint('verified')\nsys.exit(0)\nassert 2**11 % 23 == 2",
        "holds = True\nif holds:\n    print('verified')",
        "def check():\n    return True\nassert check()",
        "def check(n):\n    return True\nfor n in range(5000):\n    assert check(n)",
        "for n in range(5000):\n    pass\nprint('verified')",
        "def main():\n    print('verified')\nif __name__ == '__main__':\n    main()",
    ],
)
def test_a_program_that_only_prints_its_conclusion_never_makes_a_proof_pass(program):
    said = work("By the table.", computation(program))
    done = direct({"attempt": said, "repair": said, "construct": said})
    assert (done.outcome, done.jobs("python"), done.calls("auditor")) == ("unresolved", [], [])


@pytest.mark.parametrize(
    "program",
    [
        "assert 641 * 6700417 == 2**32 + 1",
        "from sympy import isprime\nassert not isprime(271441)",
        "bad = [n for n in range(9) if n * n % 4 > 1]\nprint(bad)",
        "for n in range(9):\n    if n * n % 4 > 1:\n        raise SystemExit(1)",
        "def holds(n):\n    return n * n % 4 < 2\nfor n in range(9):\n    assert holds(n)",
        "def holds(n):\n    if n * n % 4 > 1:\n        return False\n    return True\nassert holds(3)",
        "def one():\n    assert 2**11 % 23 == 1\ndef main():\n    one()\nwhile True:\n    main()\n    break",
        "seen = set()\nseen.add(4)\nassert seen",
        "count = 0\nfor n in range(9):\n    if n % 2:\n        count += 1\nprint(count)",
    ],
)
def test_a_program_that_tests_something_is_left_to_the_auditors(program):
    assert decides_something(program)


def test_a_lemmas_program_goes_wherever_the_lemma_is_cited():
    lemma = "<lemma>name: X0.1\nstatement: Small cases hold.\nproof: By the table.</lemma>"
    replies = {
        "attempt": work("By X0.1.", lemma + computation(CHECK)),
        "auditor": in_turn(fail(lines="", more="<sound>X0.1</sound>")),
        "repair": work("By X0.1, and induction."),
        "python": printing("real-output"),
    }
    done = direct(replies)
    assert ("computer-assisted" in done.result["evidence"], len(done.jobs("python"))) == (True, 1)
    assert all("real-output" in prompt(job) for job in done.calls("final_auditor"))


def test_a_panel_sees_a_counterexamples_certificate_and_its_output():
    done = direct({"hunter": attack("STATEMENT"), "python": printing("n = 4\nREFUTED\n")})
    assert (done.outcome, "certificate-executed" in done.result["evidence"]) == ("disproved", True)
    seen = [
        PROGRAM.split("\n")[1] in prompt(job) and "n = 4\nREFUTED" in prompt(job)
        for job in done.calls("final_auditor")
    ]
    assert seen == [True] * 3


def test_what_the_plan_found_reaches_the_later_stages():
    done = direct({"plan": in_turn(EXPERIMENT), "python": printing("found-42")}, direct=False)
    seen = ["found-42" in last_turn(job) for job in done.calls("plan", "construct", "review")]
    assert seen == [False, True, True, True]


@pytest.mark.parametrize("judge", ["auditor", "objection", "final_auditor"])
def test_judges_run_experiments_under_the_users_time_limit(judge):
    replies = {"auditor": in_turn(fail()), "repair": work("Repaired.")} | {judge: in_turn(EXPERIMENT)}
    done = direct(replies | {"python": printing("found-42")}, lab=Lab(seconds=7))
    assert [job.arguments["seconds"] for job in done.jobs("python")] == [7]
    assert sum("found-42" in last_turn(job) for job in done.calls(judge)) == 1


def test_an_auditor_who_only_experiments_is_stopped_and_passes_nothing():
    done = direct({"final_auditor": when(EXPERIMENT, round=0), "auditor": PASS}, final_auditors=1)
    assert (done.outcome, len(done.jobs("python"))) == ("unresolved", Lab().experiments)


@pytest.mark.parametrize(
    ("survey", "offered"),
    [(printing("sympy\nz3"), {"sympy", "z3"}), (printing("sympy"), {"sympy"}), (NO_SANDBOX, set())],
)
def test_a_prompt_lists_what_the_worker_has(survey, offered):
    [attempt] = direct({"survey": survey}).calls("attempt")
    assert {name for name in ("sympy", "z3", "networkx") if name in prompt(attempt)} == offered
    assert ("<computation>" in prompt(attempt)) == bool(offered)
