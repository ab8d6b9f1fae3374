"""The gate for an ordinary file, with real Lean. A start of Lean is dear, so cases share a file."""

import re
from pathlib import Path

import pytest

from producer.inputs.lean import defines_goal
from tests.lean.light import LIGHT
from tests.verify.needs import lean
from worker.stop import Stop
from worker.tools.lean.file_gate import check_file
from worker.tools.lean.verdict import FilledFile

CASES = Path(__file__).parent / "cases"


def gate(marked):
    """A line that begins with `-` is the original's alone, and one that begins with `+` the copy's."""
    lean()
    original, filled = (
        re.sub(rf"(?m)^[{other}](?![/-]).*\n?|^[{own}](?![/-])", "", marked) for own, other in ("-+", "+-")
    )
    return check_file(FilledFile(original=original, filled=filled), Stop())


def test_every_change_to_a_statement_or_what_it_means_is_named():
    cheats = (CASES / "Cheats.lean").read_text()
    verdict = gate(cheats)
    assert (verdict.accepted, verdict.fault, verdict.declarations) == (False, "solution", ())
    named = re.findall(
        r"^The (?:statement of|definition of|filled file lacks) [^`]*`(?:And )?(\w+)\.", verdict.reason, re.M
    )
    assert set(named) == set(re.findall(r"^namespace (\w+)", cheats, re.M)), verdict.complaint
    assert "LocalInstance.instAddNat" in verdict.reason, "the two statements look alike"


def test_each_statement_gets_its_own_verdict():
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


def test_the_kernel_sees_a_proof_that_the_build_let_through():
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
    assert "Lean.LBool" in verdict.reason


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
