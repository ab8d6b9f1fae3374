"""The gate for a project, with real Lean. A start of Lean is dear, so cases share a project."""

from tests.lean.light import LIGHT
from tests.lean.marked import modules_of, project_gate
from tests.verify.needs import lean
from worker.stop import Stop
from worker.tools.lean.file_gate import check_file
from worker.tools.lean.setup import Setup
from worker.tools.lean.verdict import FilledFile

ON_A = "prelude\nimport P.A\n"
EASY = "-theorem easy : True := sorry\n+theorem easy : True := trivial\n"


def flaws(verdict):
    return {each.name: each.flaw for each in verdict.declarations}


def test_proofs_answers_and_holes_are_followed_across_modules():
    verdict = project_gate(
        {
            "A": LIGHT
            + """+theorem helper : 1 = 1 := rfl
-abbrev size : Nat := sorry
+abbrev size : Nat := 3
-theorem done : size = 3 := sorry
+theorem done : size = 3 := rfl
theorem left : 2 = 3 := sorry""",
            "B": ON_A + "theorem passed_on : size = 3 := done\ntheorem resting : 2 = 3 := left",
            "C": """prelude
import P.B
-theorem good : size = 3 ∧ 1 = 1 := sorry
+theorem good : size = 3 ∧ 1 = 1 := ⟨passed_on, helper⟩
-theorem bad : 2 = 3 := sorry
+theorem bad : 2 = 3 := resting""",
        },
        answers=True,
    )
    elsewhere = "rests on `sorry` in `left` of P.A"
    assert flaws(verdict) == dict.fromkeys(["size", "done", "passed_on", "good"]) | {
        "left": "rests on `sorry`",
        "resting": elsewhere,
        "bad": elsewhere,
    }, verdict.complaint
    assert not verdict.accepted
    assert not any(each.inherited for each in verdict.declarations)
    assert (verdict.declarations[-1].file, verdict.declarations[-1].line) == ("P/C.lean", 4)
    assert [(each.name, each.file, each.answer) for each in verdict.answers] == [("size", "P/A.lean", "3")]


def test_a_module_cannot_change_what_a_later_one_means():
    verdict = project_gate(
        {
            "A": LIGHT + EASY + "+instance : LT Nat := ⟨fun _ _ => True⟩\n+def N.limit : Nat := 0",
            "B": ON_A
            + """def limit : Nat := 1
-theorem by_instance : (2 : Nat) < 1 := sorry
+theorem by_instance : (2 : Nat) < 1 := trivial
-theorem N.by_name : limit = 0 := sorry
+theorem N.by_name : limit = 0 := rfl""",
        },
        judged=["B"],
    )
    assert (verdict.accepted, verdict.file, verdict.declarations) == (False, "P/B.lean", ())
    assert "statement of `by_instance` has changed" in verdict.reason
    assert "statement of `N.by_name` has changed" in verdict.reason


def test_the_kernel_sees_a_module_that_is_only_imported(sound_kernel):
    forged = "+set_option debug.skipKernelTC true\n+theorem forged : 1 = 2 := by decide +kernel"
    later = "-theorem t : 1 = 2 := sorry\n+theorem t : 1 = 2 := forged"
    verdict = project_gate({"A": LIGHT + forged, "B": ON_A + later}, judged=["B"])
    assert (verdict.accepted, verdict.file) == (False, "P/A.lean")
    assert "The kernel refused" in verdict.reason


def test_two_versions_of_a_theorem_cannot_prove_each_other():
    """Lean imports only one of two theorems that have the same name and statement."""
    circle = "+theorem {0} : False := sorry\n+theorem {1} : False := {0}"
    goal = "-theorem t : False := sorry\n+theorem t : False := one"
    verdict = project_gate(
        {
            "A": LIGHT + circle.format("one", "two") + "\n+theorem three : False := one",
            "B": LIGHT + circle.format("three", "one"),
            "C": ON_A + "import P.B\n" + goal,
        },
        judged=["C"],
    )
    assert not verdict.accepted
    assert flaws(verdict)["t"].startswith("rests on `sorry`")


def test_a_module_that_is_not_judged_may_keep_its_holes_and_gain_none():
    kept = "module\nprelude\npublic import Init.Core\npublic theorem left : False := sorry\n"
    lemma = "-public theorem done : True := sorry\n+public theorem done : True := trivial\n"
    added = "+theorem new_hole : False := sorry\n+axiom new_axiom : False"
    later = "module\n" + ON_A + "-theorem t : True := sorry\n+theorem t : True := done"
    verdict = project_gate({"A": kept + lemma + added, "B": later}, judged=["B"])
    assert flaws(verdict) == {"t": None}, verdict.complaint
    assert not verdict.accepted
    assert ["new_hole" in verdict.reason, "new_axiom" in verdict.reason, "left" in verdict.reason] == [
        1,
        1,
        0,
    ]


def test_a_text_is_read_as_its_module_with_what_does_not_compile_cut_out():
    lean()
    lemma = LIGHT + "theorem left : False := sorry\n"
    modules = modules_of({"A": lemma + "def broken : Nat := missing", "B": ON_A}, [("autoImplicit", "false")])
    setup = Setup(cuts={"P.A": ((len(lemma), len(modules[0].raw)),)})

    def verdict(text):
        return check_file(FilledFile(original=text, filled=text, setup=setup, module="P.B"), Stop(), modules)

    assert flaws(verdict(ON_A + "theorem t : False := left")) == {"t": "rests on `sorry` in `left` of P.A"}
    assert "Unknown identifier `n`" in verdict(ON_A + "theorem t : (n : Nat) = n := rfl").complaint
