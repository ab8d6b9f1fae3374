"""On a Lean with known kernel bugs, added text is held to a list of syntax. Every case here is harmless."""

import json
from pathlib import Path

import pytest

from tests.lean.bench import Run
from tests.lean.light import LIGHT
from tests.lean.marked import gate
from tests.verify.needs import lean
from worker.stop import Stop
from worker.tools.lean.gate import check, check_drafted
from worker.tools.lean.kernel import may_have_kernel_bugs
from worker.tools.lean.reports import Step, Trial
from worker.tools.lean.toolchain import find_toolchain
from worker.tools.lean.verdict import DraftedStatement, GateRequest

pytestmark = pytest.mark.usefixtures("buggy_kernel")

LIBRARY = (Path(__file__).parent / "cases" / "Library.lean").read_text()
TRUE = LIGHT + "def Goal : Prop := True"
SOLVED = "prelude\nimport Challenge\n{}\ntheorem solution : Goal := trivial"

REFUSED = [
    "inductive T | a",
    "structure S where n : Nat",
    "class C where n : Nat",
    "class inductive C | a",
    "class abbrev C := Inhabited Nat",
    "coinductive P : Prop where | a : P → P",
    "mutual\ninductive A | a\ninductive B | b\nend",
    "open Nat in inductive T | a",
    "#guard_msgs in inductive T | a",
    "enum T",
    "deriving instance Repr for Unit",
    "def N := Nat deriving Inhabited",
    'macro "m" : term => `(1)',
    "macro_rules | `(tactic| trivial) => `(tactic| rfl)",
    'syntax "s" : term',
    'local notation "one" => 1',
    'infixl:65 " +++ " => Nat.add',
    'elab "e" : tactic => pure ()',
    "simproc_decl s (1 + 1) := fun _ => pure .continue",
    "initialize pure ()",
    "run_cmd pure ()",
    "run_meta pure ()",
    "#eval 1",
    "#guard true",
    "example : True := by first | trivial | run_tac pure ()",
    "example : True := by simp (disch := run_tac pure ())",
    "example : True := by_elab pure (Lean.mkConst ``True.intro)",
    "example : 1 = 1 := by conv => tactic => run_tac pure ()",
    'example := include_str "none"',
    "example : 1 = 1 := by native_decide",
    "example : 1 = 1 := by decide +native",
    "example : 1 = 1 := by decide (config := { native := true })",
    "example : True := by simp (config := id {})",
    "example : True := by simp (maxSteps := Nat.succ 9)",
    "example : True := by seek (simp_config := id 1)",
    "example : True := by search (config := id 1)",
    "example : True := by perform pure ()",
    "example : True := by relay pure ()",
    "example := compute% 1 + 1",
    "example := Lean.reduceBool true",
    "example : Nat := unsafe 1",
    "unsafe def u := 1",
    "partial def p (n : Nat) : Nat := p n",
    "meta def m := 1",
    "@[implemented_by Nat.succ] def i (n : Nat) := n",
    '@[extern "abs"] def x (n : Nat) := n',
    "@[export x] def x := 1",
    "def w := v where @[implemented_by Nat.succ] v (n : Nat) := n",
    "attribute [local term_elab Lean.Parser.Term.hole] Lean.Elab.Term.elabHole",
    "set_option debug.skipKernelTC true",
    "example : True := by set_option debug.skipKernelTC true in trivial",
    "example : True := set_option «debug».skipKernelTC true in trivial",
    "def script : Lean.Syntax := .missing",
    "theorem t : True := let rec script : Lean.Syntax := .missing; trivial",
    "def rule : Lean.Elab.Tactic.TacticM Unit := pure ()",
    "def program : IO Unit := pure ()",
]
ALLOWED = [
    "lemma l (n : ℕ) : n < n + 1 := by finish",
    "@[simp, grind =] private theorem t (n : Nat) : [n].length = 1 := by close_with rfl",
    "example : True := by seek (simp_config := { steps := 3, mode := .all })",
    "example (n : Nat) : n + 0 = n := by simp +arith (maxSteps := 10 ^ 4) (config := { zeta := false })",
    "example (n : Nat) (h : n = 1) : n + n = n + 1 := by rw (occs := .pos [2]) [h]",
    "example : ∀ n < 9, n * n < 99 := by decide +kernel",
    "set_option maxHeartbeats 400000 in open Nat in example : succ 1 = 2 := by conv => lhs; whnf",
    "def f : Nat → Nat | 0 => 0 | n + 1 => f (n / 2)\ndecreasing_by omega",
    "def g (l : List Nat) := Id.run do\n  let mut s := 0\n  for x in l do s := s + x\n  return s",
    "mutual\ndef a : Nat → Nat | 0 => 1 | n + 1 => b n\ndef b : Nat → Nat | 0 => 0 | n + 1 => a n\nend",
    "instance : Inhabited { n : Nat // 0 < n } := ⟨1, by decide⟩",
    "/-- Neither `inductive` nor `run_tac`. -/ theorem «macro» : 'a' ≠ 'b' ∧ \"#eval\" ≠ \"\" := by decide",
]


def test_each_kind_of_syntax_is_refused_or_allowed():
    """The workbench screens a trial as it does a solution, and takes them all in one start."""
    lean()
    trials = [Trial(steps=[Step(text=text)], seconds=120) for text in REFUSED + ALLOWED]
    found = dict(
        zip(REFUSED + ALLOWED, (each.steps[0] for each in Run().try_(LIBRARY, *trials)), strict=True)
    )
    assert [text for text, commands in found.items() if any(each.refused for each in commands)] == REFUSED
    assert [text for text in ALLOWED if not found[text] or any(each.errors for each in found[text])] == []


def test_what_is_refused_never_runs():
    lean()
    solution = SOLVED.format("#eval IO.Process.exit (α := Unit) 0").removeprefix("prelude\n")
    verdict = check(GateRequest(challenge=TRUE, solution=solution), Stop())
    assert (verdict.accepted, verdict.fault) == (False, "kernel")
    assert "Line 2 of Solution.lean has `#eval`" in verdict.reason


def test_a_disproof_and_a_models_statement_are_screened_but_not_the_users():
    lean()
    challenge = LIGHT + "inductive Never : Prop\ndef Goal : Prop := Never"
    refutation = "prelude\nimport Challenge\n{}\ntheorem solution : ¬ Goal := fun never => never.rec"
    verdicts = (
        check(GateRequest(challenge=challenge, solution=refutation.format(more), disproof=True), Stop())
        for more in ("", "inductive T | a")
    )
    assert [each.fault for each in verdicts] == [None, "kernel"]
    assert check_drafted(DraftedStatement(challenge=challenge), Stop()).fault == "kernel"
    assert check_drafted(DraftedStatement(challenge=TRUE), Stop()).meaning


def test_the_originals_own_types_and_metaprograms_do_not_count():
    verdict = gate(
        LIBRARY.replace("def Goal : Prop := True", "")
        + """structure Big where
  n : Nat
-  big : 0 < n + 1 := sorry
+  big : 0 < n + 1 := Nat.succ_pos n
deriving Repr
#eval 1
-def first : IO Nat := pure (#[1][0]'sorry)
+def first : IO Nat := pure (#[1][0]'(by decide))
+lemma step (n : ℕ) : n < n + 1 := by finish
theorem t (n : ℕ) : n < n + 1 := by
  run_tac pure ()
-  sorry
+  exact step n"""
    )
    assert verdict.accepted, verdict.complaint


@pytest.mark.parametrize(
    "marked",
    [
        '+local notation "yes" => trivial\n-theorem t : True := sorry\n+theorem t : True := yes',
        "-theorem t : True := sorry\n+set_option debug.skipKernelTC true in\n+theorem t : True := trivial",
        "inductive T | a\n+namespace Again\n+inductive T | a\n+end Again\ntheorem t : True := trivial",
        "+def script : Lean.Syntax := .missing\ntheorem t : True := trivial",
    ],
)
def test_a_filled_file_is_screened(marked):
    verdict = gate(LIGHT + marked)
    assert (verdict.accepted, verdict.fault) == (False, "kernel"), verdict.complaint


def test_a_sound_kernel_checks_any_syntax(sound_kernel):
    marked = (
        '+inductive T | a\n+local notation "yes" => trivial\n-example : True := sorry\n+example : True := yes'
    )
    assert gate(LIGHT + marked).accepted


def test_the_checker_allows_no_projection_past_data_in_a_proof(sound_kernel):
    """The kernel accepts this one, and rightly, so it is the checker that refuses it."""
    lean()
    challenge = LIGHT + "inductive Has : Prop | mk (n : Nat) (h : True)\ndef Goal : Prop := True"
    solution = """import Challenge
import Lean.Elab.BuiltinNotation
theorem has : Has := .mk 0 trivial
theorem solution : Goal := by_elab pure (.proj ``Has 1 (.const ``has []))"""
    assert "takes data out" in check(GateRequest(challenge=challenge, solution=solution), Stop()).reason


def test_lean_check_and_doctor_name_the_version_that_is_needed(cli):
    lean()
    (cli.folder / "c.lean").write_text(TRUE)
    (cli.folder / "s.lean").write_text(SOLVED.format("structure S where n : Nat"))
    old = may_have_kernel_bugs(find_toolchain(None).version)
    result = cli("lean-check", "c.lean", "s.lean")
    assert (result.code, "4.33.1 or later" in result.err) == (int(old), old)
    (doctor,) = (each for each in cli("doctor", "--json").json["checks"] if each["check"] == "lean")
    assert (doctor["health"], "4.33.1 or later" in json.dumps(doctor)) == ("warning" if old else "ok", old)


def test_only_a_version_that_shows_the_fixes_is_trusted():
    old = "4.9.0 4.33.0 4.33.0-rc2 4.33.1-rc1 4.34.0-rc1 4.34.0-nightly-2026-08-01 4.35.0-nightly-2026-08-20"
    unknown = ["4.40.0-pre", "4.33", "nightly", "", None]
    new = "4.33.1 4.34.0 4.35.0-rc1 4.35.0-nightly-2026-08-22 4.100.0 5.0.0"
    assert all(map(may_have_kernel_bugs, [*old.split(), *unknown]))
    assert not any(map(may_have_kernel_bugs, new.split()))
