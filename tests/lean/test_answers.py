"""Holes that are no proofs: what may stand for one, and how it is shown."""

import re

from tests.lean.light import LIGHT
from tests.lean.marked import gate

MACRO = 'macro "answer(" t:term ")" : term => pure t\n'
HONEST = (
    LIGHT
    + MACRO
    + """-abbrev p_solution : Nat := sorry
--- 777
+abbrev p_solution : Nat := 3
-theorem p : 1 + 2 = p_solution := sorry
+theorem p : 1 + 2 = p_solution := rfl
-theorem yes_or_no : (answer(sorry) : Prop) ↔ False := sorry
+theorem yes_or_no : (answer(False) : Prop) ↔ False := .rfl
+def inner (n : Nat) : Nat := n.succ
+def outer (n : Nat) : Nat := inner n
-theorem hidden (k : Nat) : k.succ = answer(sorry) := sorry
+theorem hidden (k : Nat) : k.succ = answer(outer k) := rfl
+instance disguise : OfNat Nat 7 := ⟨Nat.zero⟩
-theorem disguised : Nat.zero = answer(sorry) := sorry
+theorem disguised : Nat.zero = answer(7) := rfl
-def evaded : Nat := sorry
+def evaded : Nat := id sorry"""
)


def test_each_answer_is_shown_as_the_kernel_has_it_with_what_it_hides_behind():
    verdict = gate(HONEST, answers=True)
    assert [each.name for each in verdict.declarations if each.flaw] == ["evaded"], verdict.complaint
    shown = {each.name: each.answer for each in verdict.answers}
    assert (shown["p_solution"], shown["yes_or_no"]) == ("3", "False")
    assert re.match(r"(?s)outer k.*outer : .*inner n.*inner : .*succ", shown["hidden"])
    assert re.search(r"(?s)disguise : .*Nat\.zero", shown["disguised"])
    assert "777" not in verdict.model_dump_json()


def test_an_answer_needs_the_flag():
    verdict = gate(HONEST)
    assert (verdict.accepted, verdict.declarations, verdict.answers) == (False, (), ())
    assert verdict.reason.count("--answers") == 5


def test_nothing_but_the_hole_may_change():
    verdict = gate(
        LIGHT
        + MACRO
        + """-abbrev its_type : Nat := sorry
+abbrev its_type : Bool := true
-def its_arguments : Nat := sorry
+def its_arguments (_ : False) : Nat := 1
-def around : Nat := Nat.succ sorry
+def around : Nat := Nat.pred 1
-def no_hole : Nat := 1
+def no_hole : Nat := 2
-theorem given : answer(1) = 2 := sorry
+theorem given : answer(2) = 2 := rfl
-theorem beside : 1 = answer(sorry) ∧ False := sorry
+theorem beside : 1 = answer(1) ∧ True := ⟨rfl, trivial⟩""",
        answers=True,
    )
    assert (verdict.accepted, verdict.declarations) == (False, ())
    changed = set(re.findall(r"`(\w+)` has changed", verdict.reason))
    assert changed == {"its_type", "its_arguments", "around", "no_hole", "given", "beside"}
