"""`producer fill` with real Lean."""

import json
import subprocess
from functools import cache
from pathlib import Path

import pytest

from models.errors import UserError
from producer.inputs.lean import project_of
from producer.kinds.fill.files import filled_copy
from producer.simulator.script import ScriptedReply
from tests.lean.light import LIGHT
from tests.lean.toy import Fill, proof
from tests.support.needs import program, wait_for
from tests.support.served import Turnstile
from tests.verify.needs import lean
from worker.proof.lean import automation
from worker.proof.lean.candidates import Candidate
from worker.proof.lean.records import Proof
from worker.stop import Stop
from worker.tools.lean.tool import serve

SHAPES = Path(__file__).parent / "cases" / "Shapes.lean"

# With so little imported, automation is weak.
REACHES = f"""{LIGHT}inductive Reaches : Nat → Prop
  | zero : Reaches 0
  | step {{n : Nat}} : Reaches n → Reaches (Nat.succ n)
"""
SPLIT = f"{REACHES}theorem both : Reaches 20 ∧ Reaches 30 := by\n  sorry\n"
CLIMB = "repeat apply Reaches.step\nexact Reaches.zero"
ASKS = f"""{LIGHT}abbrev p_solution : Nat := sorry
-- 6, the key
theorem p : Nat.succ 5 = p_solution := sorry
theorem q : p_solution = Nat.succ 5 := sorry
"""


@cache
def _answered(asked):
    return serve(json.loads(asked), "test_fill", tuple, Stop())


def real_lean(asked):
    lean()
    return _answered(json.dumps(asked))


def ruling(verdict):
    return f"<reason>It is plain.</reason><verdict>{verdict}</verdict>"


def test_a_proof_of_several_lines_fits_wherever_a_hole_may_stand(monkeypatch):
    def candidates(placement, libraries):
        """A short proof early in a line moves the hole after it."""
        early = placement.site.text[: placement.site.sorry.start].endswith("⟨")
        tactic = "omega" if early else "skip\nfirst\n  | omega\n  | simp <;> omega -- done"
        return [Candidate(placement, Proof(tactic=tactic), by_model=False)]

    monkeypatch.setattr(automation, "candidates", candidates)
    raw = "\ufeff" + SHAPES.read_text().replace("\n", "\r\n")
    fill = Fill(raw, lean=real_lean, cast=None).run()
    found = fill.found
    left = {each.hole.name.removeprefix("Shapes."): each for each in found.remaining}
    assert (list(left), len(found.filled)) == (["secret", "hidden", "wrong"], 23)
    assert (left["secret"].status, left["wrong"].reason) == (
        "definition",
        "The goal is false: it fails for n = 2.",
    )
    assert [each.name for each in found.unproved_without_hole] == ["Shapes.about_secret", "Shapes.rests"]
    copy = filled_copy(fill.state)
    assert copy.count("\n") == copy.count("\r\n") and copy.startswith(raw.partition("  sorry")[0])


def test_automation_uses_no_refuted_lemma_and_an_open_one_only_as_a_last_resort():
    source = """theorem wrong (n : Nat) : n ^ 2 < 2 ^ n := by sorry
theorem right (n : Nat) (h : 5 ≤ n) : n ^ 2 < 2 ^ n := by sorry
opaque secret : Nat
@[simp] theorem hard : secret = 7 := by sorry
theorem needs : secret + 1 = 8 := by sorry
theorem alone (h : secret < 3) : secret ≠ 7 ∨ secret < 9 := by sorry
"""
    fill = Fill(source, lean=real_lean, cast=None).run()
    statuses = {each.hole.name: each.status for each in fill.found.holes}
    assert statuses == dict.fromkeys(statuses, "open") | {
        "wrong": "refuted",
        "needs": "conditional",
        "alone": "filled",
    }
    assert [each.name for _, each in fill.state.verdicts if not each.flaw] == ["alone"]


def test_a_model_is_told_of_cheats_and_of_syntax_that_the_gate_would_refuse(buggy_kernel):
    replies = [
        proof(f"set_option debug.skipKernelTC true in\n{CLIMB}"),
        proof("exact gift", "axiom gift : Reaches 20"),
        "```lean4\ntheorem far (h : False) : Reaches 20 := by\n  exact h.elim\n```",
        proof("exact sorryAx _ false"),
        proof(CLIMB),
    ]
    source = f"{REACHES}theorem far : Reaches 20 := sorry"
    fill = Fill(source, {"Reaches 20": replies}, lean=real_lean).run()
    assert (fill.conclusion.outcome, fill.calls) == ("filled", {"Reaches 20": 5})
    assert "for the option `debug.skipKernelTC`" in fill.prompts["Reaches 20"][1]


def test_only_a_refutation_of_the_very_goal_ends_the_work_and_its_lemma_is_then_barred():
    source = f"""{LIGHT}inductive Never : Nat → Prop
theorem wrong (n : Nat) : Never n := sorry
theorem leans : Never 1 ∨ Never 2 := sorry
"""
    refutations = ["¬ False := id", "¬ ∀ n, Never n := sorry", "¬ ∀ n, Never n := fun h => nomatch h 0"]
    replies = {
        "Never n": [proof(f"theorem refutation : {each}") for each in refutations],
        "Never 1 ∨ Never 2": [proof("exact .inl (wrong 1)")],
    }
    fill = Fill(source, replies, lean=real_lean, attempts=3).run()
    assert (fill.statuses, fill.calls["Never n"]) == (["refuted", "open"], 3)
    assert "wrong 1" not in filled_copy(fill.state)


def answering(*rulings):
    replies = {
        "Nat.succ 5 = p_solution": [
            f"<answer>{each}</answer>{proof('exact Eq.refl _')}" for each in ("Nat.succ 5", 6)
        ],
        "p_solution = Nat.succ 5": [proof("exact Eq.refl _")],
        "judge": rulings,
    }
    return Fill(ASKS, replies, lean=real_lean, answers=True, attempts=2).run()


def test_an_answer_counts_once_a_model_has_judged_it_real_and_no_prompt_shows_the_key():
    fill = answering(ruling("RESTATEMENT"), ruling("ANSWER"))
    assert (fill.conclusion.outcome, fill.statuses) == (
        "filled-with-answers",
        ["answered", "filled", "filled"],
    )
    assert "judged to restate" in fill.prompts["Nat.succ 5 = p_solution"][1]
    assert [(each["name"], each["verdict"]) for each in fill.found.fields()["answers"]] == [
        ("p_solution", "answer")
    ]
    assert "abbrev p_solution : Nat := 6\n-- 6, the key" in filled_copy(fill.state)
    assert "the key" not in str(fill.asked)


@pytest.mark.parametrize("rulings", [["It looks fine."], [ruling("RESTATEMENT")] * 2])
def test_an_answer_that_was_not_judged_real_fills_nothing(rulings):
    fill = answering(*rulings)
    assert fill.conclusion.outcome == "incomplete" and not fill.found.filled


def test_what_does_not_compile_is_reported_and_the_rest_is_filled():
    broken = "theorem bad : Reachs.all 30 := sorry\ntheorem after : True := (fun _ => sorry) bad\n"
    fill = Fill(f"{REACHES}{broken}theorem near : Reaches 0 := sorry\n", lean=real_lean, cast=None).run()
    bad, after = fill.found.fields()["errors"]
    assert (bad["name"], bad["line"], after["blocked"]) == ("bad", 6, True) and "Reachs.all" in bad["message"]
    assert (fill.conclusion.outcome, fill.statuses) == ("incomplete", ["filled"])
    assert broken in filled_copy(fill.state)


def test_a_file_with_nothing_that_compiles_gets_leans_message_before_any_spend():
    fill = Fill(SPLIT.replace("Reaches 30", "Reachs.all 30"), lean=real_lean).run()
    assert (fill.conclusion.state, fill.calls) == ("failed", {})
    assert "File.lean:6" in fill.conclusion.reason and "Reachs.all" in fill.conclusion.reason


def test_a_project_is_filled_as_one_diff_and_a_killed_worker_loses_no_turn(cli, serve):
    lean()
    files = {
        "lakefile.toml": 'name = "p"\n[[lean_lib]]\nname = "P"\nglobs = ["P.+"]\n',
        "P/Defs.lean": f"{REACHES}def far : Nat := 20\n",
        "P/Low.lean": "prelude\nimport P.Defs\ntheorem low : Reaches far := sorry\n",
        "P/Main.lean": "prelude\nimport P.Low\ntheorem both : Reaches 20 ∧ Reaches 30 := by\n  sorry\n",
    }
    (project := cli.folder / "p" / "P").mkdir(parents=True)
    for name, text in files.items():
        (project.parent / name).write_text(text)
    climb = ScriptedReply(proof("repeat apply Reaches.step\nexact?"))
    slow = Turnstile(lambda asked: climb)

    def script(asked):
        if "⊢ Reaches 20 ∧" in asked.prompt:
            return ScriptedReply(proof("exact ⟨low, high⟩", "theorem high : Reaches 30 := by sorry"))
        if "# Result from Lean" not in asked.prompt:
            return ScriptedReply("<read>Reaches</read>")
        assert "| step" in asked.prompt and ("⊢ Reaches far" in asked.prompt) == ("def far" in asked.prompt)
        return slow(asked) if "⊢ Reaches 30" in asked.prompt else climb

    server = serve(script)
    cli.env["PROOFMILL_LEASE_SECONDS"] = "2"
    assert cli("fill", "p", "--model", "mine", "--detach").code == 0
    wait_for(lambda: slow.held and cli.sql("SELECT count(*) FROM jobs WHERE state <> 'done'") == [(1,)], 150)
    cli.kill_stack()
    slow.open()

    result = cli("resume", "--json")
    assert [(each["file"], each["status"]) for each in result.json["holes"]] == [
        ("P/Low.lean", "filled"),
        ("P/Main.lean", "filled"),
    ]
    assert (result.code, len(server.requests)) == (0, 6)  # Only the call that was cut off is made again.
    folder = Path(cli.folder, result.json["folder"])
    assert "both_high" in (folder / "report.html").read_text()
    assert (project / "Main.lean").read_text() == files["P/Main.lean"]
    subprocess.run(
        [program("git"), "apply", folder / result.json["diff_file"]], cwd=project.parent, check=True
    )
    copy = (project / "Main.lean").read_text()
    assert copy == (folder / "filled/P/Main.lean").read_text() and "sorry" not in copy and "?" not in copy


def test_a_lakefile_is_never_run_unasked(tmp_path):
    (tmp_path / "lakefile.lean").touch()
    file = tmp_path / "Maths" / "Paper.lean"
    with pytest.raises(UserError, match=f"add --lean-project {tmp_path}"):
        project_of(file, None)
    assert project_of(file, tmp_path) == str(tmp_path)
