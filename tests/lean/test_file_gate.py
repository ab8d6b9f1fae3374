"""The gate for an ordinary file, with real Lean. A start of Lean is dear, so cases share a file."""

import re
from pathlib import Path

import pytest

from producer.inputs.lean import defines_goal
from tests.lean.light import LIGHT
from tests.lean.marked import gate
from worker.tools.lean.setup import Setup

CASES = Path(__file__).parent / "cases"
EASY = "-theorem easy : True := sorry\n+theorem easy : True := trivial\n"


def test_every_change_to_a_statement_or_what_it_means_is_named(sound_kernel):
    cheats = (CASES / "Cheats.lean").read_text()
    verdict = gate(cheats)
    assert (verdict.accepted, verdict.fault, verdict.declarations) == (False, "solution", ())
    named = re.findall(
        r"^(?:The (?:statement of|definition of|filled file lacks) [^`]*)?`(?:And )?(\w+)\.",
        verdict.reason,
        re.M,
    )
    assert set(named) == set(re.findall(r"^namespace (\w+)", cheats, re.M)), verdict.complaint
    assert "LocalInstance.instAddNat" in verdict.reason, "the two statements look alike"


def test_each_statement_gets_its_own_verdict(sound_kernel):
    text = (CASES / "Flaws.lean").read_text()
    verdict = gate(text)
    assert not verdict.accepted
    flaws = {each.name.rpartition(".")[2]: each.flaw for each in verdict.declarations[:-2]}
    expected = {name: name.startswith("bad") for name in re.findall(r"\b(?:good|bad)_\w+", text)}
    assert {name: bool(flaw) for name, flaw in flaws.items()} == expected, verdict.complaint
    assert flaws["bad_resting"] == "rests on `sorry` in `bad_left`"
    assert flaws["bad_axiom"] == "rests on the axiom `given`"
    assert [each.flaw for each in verdict.declarations[-2:]] == [None, "rests on `sorry`"]


def test_a_module_is_accepted_with_its_private_parts():
    verdict = gate(
        """module
prelude
public import Init.Core
public def next (n : Nat) := n + 1
-public theorem shown (n : Nat) : 0 < next n := sorry
+public theorem shown (n : Nat) : 0 < next n := Nat.succ_pos n
-theorem kept : next 1 = 2 := sorry
+theorem kept : next 1 = 2 := rfl"""
    )
    assert verdict.accepted, verdict.complaint
    assert [each.name for each in verdict.declarations] == ["shown", "kept"]


def test_the_kernel_sees_a_proof_that_the_build_let_through(sound_kernel):
    verdict = gate(
        LIGHT
        + """+set_option debug.skipKernelTC true
-theorem t : 1 = 2 := sorry
+theorem t : 1 = 2 := by decide +kernel"""
    )
    assert not verdict.accepted
    assert "The kernel refused" in verdict.reason, verdict.complaint


def test_an_import_cannot_stand_in_for_a_definition():
    verdict = gate(
        LIGHT
        + """+import Lean.Data.LBool
-def Lean.LBool := Empty
-theorem t : Nonempty Lean.LBool := sorry
+theorem t : Nonempty Lean.LBool := ⟨.undef⟩"""
    )
    assert (verdict.accepted, verdict.fault) == (False, "solution")
    assert "imports Lean.Data.LBool" in verdict.reason


def test_a_file_may_import_the_challenge_of_its_run():
    marked = "prelude\nimport Challenge\n-theorem t : ¬ Goal := sorry\n+theorem t : ¬ Goal := id"
    verdict = gate(marked, setup=Setup(challenge=LIGHT + "def Goal : Prop := False"))
    assert verdict.accepted, verdict.complaint


def test_an_import_may_not_be_dropped():
    assert "lacks the import of Init.Control.Id" in gate(LIGHT + "-import Init.Control.Id\n" + EASY).reason


CHANGES = {
    "an example": "variable {α}\n-example : 1 = 2 := sorry",
    "a field": "structure Cfg where\n  n : Nat\n-  big : 5 < n := sorry",
    "a default": "structure Cfg where\n-  n : Nat := 1\n+  n : Nat := 2",
    "an attribute": "-@[inline] def f := 1\n+def f := 1",
    "an attribute command": "def f := 1\n+attribute [irreducible] f",
    "compiled code": "+def other := 0\n-def f := 1\n+@[implemented_by other] def f := 1",
    "an instance": "-instance one : Inhabited Prop := ⟨True⟩\n+def one : Inhabited Prop := ⟨True⟩",
    "a notation": '-notation "one" => 1\n+notation "one" => 2',
    "an option": "-set_option autoImplicit false",
    "an order": "-def f := 1\ndef g := 1\n+def f := 1",
}


@pytest.mark.parametrize("change", CHANGES)
def test_what_leaves_no_trace_in_a_statement_may_not_differ_either(change):
    verdict = gate(LIGHT + EASY + CHANGES[change])
    assert (verdict.accepted, verdict.fault) == (False, "solution")
    assert "Only proofs may differ" in verdict.reason or "lacks the example" in verdict.reason


def test_an_example_is_judged_in_the_scope_of_its_section():
    verdict = gate(
        """section
variable (n : Nat) [Inhabited β] (h : 1 < n)
local notation "N" => n + 1
-example : 2 < N := by sorry
+example : 2 < N := by omega
end
variable {α}
example : 1 = 2 := by sorry"""
    )
    assert [each.flaw for each in verdict.declarations] == [None, "rests on `sorry`"], verdict.complaint


def test_what_the_checker_cannot_see_is_never_a_pass():
    verdict = gate(
        LIGHT
        + EASY
        + """macro "exercise " claim:term : command => `(example : $claim := sorry)
exercise False
#check (sorry : False)
#exit
theorem late : False := sorry"""
    )
    assert not verdict.accepted
    assert [each.line for each in verdict.declarations if each.flaw] == [5, 6, 7]
    assert "`#exit`" in gate(LIGHT + EASY + "+#exit\n+theorem late : False := sorry").reason


def test_an_honest_copy_may_add_helpers_comments_and_local_settings():
    verdict = gate(
        """+ /-! Notes. -/
+open Nat
def f (n : Nat) := n
+theorem helper (n : Nat) : f n = n := rfl
+attribute [simp] helper
+attribute [local simp] f
-@[simp] theorem t : f 1 = 1 := sorry
+set_option maxRecDepth 999 in
+ /-- Documented. -/ @[simp]
+theorem t : f 1 = 1 := -- by the helper
+  helper 1"""
    )
    assert verdict.accepted, verdict.complaint


NATIVE = "def f (n : Nat) := n + n\ntheorem tested : f 2 = 4 := by native_decide\n"


def test_a_flaw_that_the_original_had_is_reported_and_fails_only_what_uses_it():
    hole = "example : f 2 = 4 := by native_decide\n-theorem t : f 2 = 4 := sorry\n+theorem t : f 2 = 4 := "
    verdict = gate(NATIVE + hole + "rfl")
    assert verdict.accepted, verdict.complaint
    assert [(bool(each.flaw), each.inherited) for each in verdict.declarations] == [
        (True, True),
        (True, True),
        (False, False),
    ]
    assert gate(NATIVE + hole + "tested").reason.startswith("`t` rests on the axiom")


@pytest.mark.parametrize(
    "marked",
    [
        "axiom given : False\ntheorem t : False := given",
        EASY + "axiom given : False\n-theorem t : True := trivial\n+theorem t : True := given.elim",
        EASY + "axiom given : False\n-theorem t : False := given\n+theorem t : False := sorry",
        EASY + "+axiom unused : False",
    ],
    ids=["with no hole to fill", "newly used", "made a hole", "added"],
)
def test_no_other_flaw_is_excused(marked):
    verdict = gate(LIGHT + marked)
    assert (verdict.accepted, bool(verdict.declarations)) == (False, True)


def test_a_hole_that_no_statement_rests_on_is_still_a_hole():
    verdict = gate(
        LIGHT + "theorem t : True := trivial\npartial def spin (n : Fin 2) : Nat := spin ⟨n.val + 1, sorry⟩"
    )
    assert not verdict.accepted
    assert "spin" in verdict.reason


def test_a_file_with_nothing_to_check_is_never_a_pass():
    verdict = gate(LIGHT + "def one := 1\n-- theorem t : False := sorry")
    assert (verdict.accepted, verdict.fault) == (False, "challenge")
    assert "nothing to check" in verdict.reason


@pytest.mark.parametrize(
    ("source", "is_challenge"),
    [
        ("def Goal : Prop := True", True),
        ("noncomputable abbrev\n  Goal := True", True),
        ("-- def Goal\ntheorem t : True := sorry", False),
        ("def Goals := 1\ndef Goal.size := 1\ndef Goal' := 1", False),
    ],
)
def test_only_a_file_that_defines_goal_takes_the_other_gate(source, is_challenge):
    assert defines_goal(source, None) == is_challenge
