"""`producer fill` with real Lean."""

from pathlib import Path

import pytest

from models.errors import UserError
from producer.inputs.lean import project_of
from producer.kinds.fill.files import filled_copy
from producer.kinds.fill.findings import FillFindings
from producer.simulator.script import ScriptedReply
from tests.lean.light import LIGHT
from tests.lean.toy import Fill, proof
from tests.support.needs import wait_for
from tests.support.served import Turnstile
from tests.verify.needs import lean
from worker.proof.lean import automation
from worker.proof.lean.candidates import ProofCandidate
from worker.stop import Stop
from worker.tools.lean.tool import TOOL

SHAPES = Path(__file__).parent / "cases" / "Shapes.lean"

# With so little imported, automation is weak.
SPLIT = f"""{LIGHT}inductive Reaches : Nat → Prop
  | zero : Reaches 0
  | step {{n : Nat}} : Reaches n → Reaches (Nat.succ n)
theorem both : Reaches 20 ∧ Reaches 30 := by
  sorry
"""


def real_lean(asked):
    return TOOL.run(asked, Stop())


def test_a_proof_of_several_lines_fits_wherever_a_hole_may_stand(monkeypatch):
    lean()

    def candidates(site, libraries):
        """A short proof early in a line moves the hole after it."""
        early = site.text[: site.sorry.start].endswith("⟨")
        return [
            ProofCandidate(site, "omega" if early else "skip\nfirst\n  | omega\n  | simp <;> omega -- done")
        ]

    monkeypatch.setattr(automation, "candidates", candidates)
    raw = "\ufeff" + SHAPES.read_text().replace("\n", "\r\n")
    fill = Fill(raw, lean=real_lean, cast=None).run()
    found = FillFindings(fill.state)
    left = {each.hole.name.removeprefix("Shapes."): each for each in found.remaining}
    assert (list(left), len(found.filled)) == (["secret", "hidden", "wrong"], 23)
    assert (left["secret"].status, left["wrong"].reason) == (
        "definition",
        "The goal is false: it fails for n = 2.",
    )
    assert [each.name for each in found.unproved_without_hole] == ["Shapes.about_secret", "Shapes.rests"]
    copy = filled_copy(fill.state, fill.state.latest)
    assert copy.count("\n") == copy.count("\r\n") and copy.startswith(raw.partition("  sorry")[0])


def test_automation_uses_no_refuted_lemma_and_an_open_one_only_as_a_last_resort():
    lean()
    source = """theorem wrong (n : Nat) : n ^ 2 < 2 ^ n := by sorry
theorem right (n : Nat) (h : 5 ≤ n) : n ^ 2 < 2 ^ n := by sorry
opaque secret : Nat
@[simp] theorem hard : secret = 7 := by sorry
theorem needs : secret + 1 = 8 := by sorry
theorem alone (h : secret < 3) : secret ≠ 7 ∨ secret < 9 := by sorry
"""
    fill = Fill(source, lean=real_lean, cast=None).run()
    statuses = {each.hole.name: each.status for each in FillFindings(fill.state).holes}
    assert statuses == dict.fromkeys(statuses, "open") | {"needs": "conditional", "alone": "filled"}
    assert [each.name for each in fill.state.latest.verdict.declarations if not each.flaw] == ["alone"]


def test_a_model_is_told_of_syntax_that_the_gate_would_refuse(buggy_kernel):
    lean()
    climb = "repeat apply Reaches.step\nexact Reaches.zero"
    replies = [proof(f"set_option debug.skipKernelTC true in\n{climb}"), proof(climb)]
    fill = Fill(SPLIT.replace(" ∧ Reaches 30", ""), {"Reaches 20": replies}, lean=real_lean).run()
    assert fill.conclusion.outcome == "filled"
    assert "for the option `debug.skipKernelTC`" in fill.prompts["proof", "Reaches 20"][1]


def test_a_killed_worker_loses_no_proved_lemma(cli, serve):
    lean()
    lemmas = ("theorem low : Reaches 20 := by sorry", "theorem high : Reaches 30 := by sorry")
    climb = ScriptedReply(proof("repeat apply Reaches.step\nexact?"))
    slow = Turnstile(lambda asked: climb)

    def script(asked):
        if "split a goal" in asked.prompt:
            return ScriptedReply(proof("exact ⟨low, high⟩", *lemmas))
        return slow(asked) if "⊢ Reaches 30" in asked.prompt else climb

    server = serve(script)
    (file := cli.folder / "Climb.lean").write_text(SPLIT)
    cli.env["PROOFMILL_LEASE_SECONDS"] = "2"
    assert cli("fill", file, "--model", "mine", "--split-first", "--detach").code == 0
    wait_for(lambda: slow.held and cli.sql("SELECT count(*) FROM jobs WHERE state <> 'done'") == [(1,)], 150)
    cli.kill_stack()
    slow.open()

    result = cli("resume", "--json")
    assert (result.code, result.json["theorems"][0]["proved"]) == (0, True)
    assert [str(server.requests).count(f"⊢ Reaches {n}\\n") for n in (20, 30)] == [1, 2]
    folder = Path(cli.folder, result.json["folder"])
    copy = (folder / result.json["filled_file"]).read_text()
    assert "exact Reaches.zero" in copy and "sorry" not in copy and "?" not in copy
    assert "both_high" in (folder / "report.html").read_text()
    assert file.read_text() == SPLIT


def test_a_file_that_does_not_compile_gets_leans_message_before_any_spend():
    lean()
    fill = Fill(SPLIT.replace("Reaches 30", "Reachs.all 30"), lean=real_lean).run()
    assert (fill.conclusion.state, fill.calls) == ("failed", {})
    assert "6:28: error: Unknown identifier `Reachs.all`" in fill.conclusion.reason


def test_a_lakefile_is_never_run_unasked(tmp_path):
    (tmp_path / "lakefile.lean").touch()
    file = tmp_path / "Maths" / "Paper.lean"
    with pytest.raises(UserError, match=f"add --lean-project {tmp_path}"):
        project_of(file, None)
    assert project_of(file, tmp_path) == str(tmp_path)
