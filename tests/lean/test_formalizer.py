"""The formalizer's rules, with a stand-in for the gate. test_lean_search.py runs it against real Lean."""

from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from models.exchange import Finish, Reply
from models.jobs import Call, Finished
from tests.lean.toy import proof, toy_lean
from tests.support.inline import InlineRun
from tests.verify.scripts import CAST, DIFFERENT, SAME, TRANSLATION, lean_file, spec
from worker.planning.contract import Conclusion, Lane
from worker.planning.steps import replay
from worker.proof.roles import formalizer, turns
from worker.proof.roles.asker import Askers
from worker.proof.roles.formalizer import DRAFTS, formalize, max_calls, without_comments
from worker.proof.roles.setup import RoleSetup
from worker.proof.state.formalizer_records import PROVER_REPLIES, Formalization, LeanParams
from worker.tools.lean.verdict import LeanVerdict

PROBLEM = "Show the frobnication identity."
STATEMENT = "/-- The frobnication identity. -/\ndef Goal : Prop := 1 = 1"


class Planner:
    digest = staticmethod(turns.digest)

    def __init__(self, lean, disproof):
        self.lean, self.disproof = lean, disproof
        self.askers = Askers(spec("search", setup := RoleSetup(cast=CAST)), setup)

    def review(self, progress):
        return Conclusion(result=closed["lean"]) if (closed := progress.results()) else [Lane("lean", {})]

    def advance(self, lane, done):
        def script(steps):
            asker = self.askers(steps, PROBLEM)
            return formalize(asker, self.lean, "By frobnication.", disproof=self.disproof).stored()

        return replay(script, done)


@pytest.fixture(autouse=True)
def toy_solution(monkeypatch):
    monkeypatch.setattr(formalizer, "_SOLUTION", "-- {sign}Goal\ntheorem solution : Goal := by\n  sorry\n")


def fake_gate(asked):
    for part in ("challenge", "solution"):
        if "broken" in (asked.get(part) or ""):
            return LeanVerdict(
                accepted=False, fault=part, reason="No build.", log="error: unknown name"
            ).stored()
    meaning = without_comments(asked["challenge"])
    return LeanVerdict(accepted=True, meaning=meaning, axioms=("propext",), lean_version="4.0").stored()


def run(lean=None, disproof=False, gate=fake_gate, workbench=toy_lean, **replies):
    """Each kind of call takes its replies in turn, and then the last again."""
    usual = {"draft": [lean_file(STATEMENT)], "translation": [TRANSLATION], "comparison": [SAME]}
    replies = usual | {"prover": [proof("use fine", "theorem fine : Easy := by rfl")]} | replies
    prompts = {kind: [] for kind in replies}

    def answer(job):
        if not isinstance(job, Call):
            return (workbench if job.arguments.get("task") in ("survey", "trials") else gate)(job.arguments)
        kind = next(kind for kind in replies if f"/{kind}" in job.key)
        prompts[kind].append(job.request.messages[-1].content)
        return replies[kind][min(len(prompts[kind]), len(replies[kind])) - 1]

    lean = lean or LeanParams()
    result = InlineRun(Planner(lean, disproof), answer).run().result
    assert sum(map(len, prompts.values())) <= max_calls(lean)
    return Formalization.model_validate(result), prompts


def calls(prompts):
    return +Counter({kind: len(asked) for kind, asked in prompts.items()})


def test_the_back_translation_is_blind():
    result, prompts = run()
    assert (result.status, result.axioms, result.lean_version) == ("checked", ("propext",), "4.0")
    assert "1 = 1" in prompts["translation"][0]
    assert "frobnication" not in prompts["translation"][0]
    assert PROBLEM in prompts["comparison"][0]


def test_the_provers_solution_counts_only_once_the_gate_accepts_it():
    replies = [proof(f"use {lemma}", f"theorem {lemma} : Easy := by rfl") for lemma in ("broken", "fine")]
    result, prompts = run(prover=[proof("guess"), *replies])
    assert (result.status, result.attempts) == ("checked", 3)
    assert result.solution.startswith("theorem solution_fine : Easy")
    assert "By frobnication." in prompts["prover"][0] and "1 = 1" in prompts["prover"][0]
    assert "The gate refused the proof" in prompts["prover"][2]


def test_where_the_workbench_fails_no_proof_is_bought():
    result, prompts = run(workbench=lambda asked: Finished(failure="`lake build workbench` failed"))
    assert (result.status, prompts["prover"]) == ("unavailable", []) and "lake build" in result.reason


def test_the_loop_is_bounded():
    result, prompts = run(prover=[proof("guess")])
    assert result.status == "not-proved" and len(prompts["prover"]) == PROVER_REPLIES
    assert result.statement.strip() == STATEMENT


def test_a_rejected_statement_gets_no_second_hearing():
    reworded = [lean_file(f"-- try {number}\n{STATEMENT}") for number in range(DRAFTS)]
    result, prompts = run(draft=reworded, comparison=[DIFFERENT, SAME])
    assert result.status == "statement-rejected"
    assert calls(prompts) == {"draft": DRAFTS, "translation": 1, "comparison": 1}


def test_a_corrected_statement_answers_the_earlier_difference():
    drafts = [lean_file("broken"), lean_file("def Goal := n < 0"), lean_file(STATEMENT)]
    result, prompts = run(draft=drafts, comparison=[DIFFERENT, SAME])
    assert result.checked
    assert "error: unknown name" in prompts["draft"][1]
    assert "vacuous" in prompts["draft"][2]
    assert "vacuous" in prompts["comparison"][1]


@pytest.mark.parametrize(
    "reply", ["SAME", SAME + DIFFERENT, Reply(text=SAME, finish=Finish.LENGTH), Finished(failure="timed out")]
)
def test_an_unreadable_comparison_freezes_nothing(reply):
    result, prompts = run(comparison=[reply, SAME])
    assert (result.status, prompts["prover"]) == ("statement-rejected", [])


def test_a_models_statement_is_written_again_for_a_kernel_with_bugs():
    def gate(asked):
        refusal = LeanVerdict(accepted=False, fault="kernel", reason="It has a new type.").stored()
        drafted = asked.get("task") == "drafted"
        return refusal if drafted and "inductive" in asked["challenge"] else fake_gate(asked)

    result, prompts = run(gate=gate, draft=[lean_file("inductive T"), lean_file(STATEMENT)])
    assert result.checked and "inductive" not in result.statement
    assert "refuses a new inductive type" in prompts["draft"][0]
    assert "It has a new type." in prompts["draft"][1]


def test_a_supplied_statement_is_used_as_it_is():
    result, prompts = run(LeanParams(statement=STATEMENT))
    assert (result.checked, result.supplied, result.statement) == (True, True, STATEMENT)
    assert calls(prompts) == {"prover": 1}


def test_a_disproof_must_prove_the_negation():
    asked = []
    result, _ = run(disproof=True, gate=lambda arguments: asked.append(arguments) or fake_gate(arguments))
    assert result.disproof and asked[-1]["disproof"]
    assert "¬ Goal" in asked[-1]["solution"]


def test_a_statement_that_changes_between_builds_is_refused():
    result, _ = run(
        gate=lambda asked: fake_gate(asked) | ({"meaning": "True"} if asked.get("solution") else {})
    )
    assert result.status == "statement-rejected"


@pytest.mark.parametrize(
    "ending",
    [Finished(failure="no worker"), LeanVerdict(accepted=False, fault="setup", reason="No Lean.").stored()],
)
def test_without_lean_nothing_is_spent(ending):
    result, prompts = run(gate=lambda asked: ending)
    assert (result.status, calls(prompts)) == ("unavailable", {})


@settings(derandomize=True)
@given(
    st.lists(
        st.sampled_from(["x ", "a - b ", "\n", "-- secret /- \n", "/- secret /- secret -/ -- secret -/"])
    )
)
def test_comments_go_and_code_stays(pieces):
    code = [piece for piece in pieces if "secret" not in piece]
    assert without_comments("".join(pieces)).split() == "".join(code).split()
