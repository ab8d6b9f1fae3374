"""A survey goes on after a command that does not compile, and blocks whatever may need it."""

import random

import pytest

from tests.lean.bench import Run, trial
from tests.lean.light import LIGHT
from tests.verify.needs import lean
from worker.tools.lean.running import RunningLean
from worker.tools.lean.sources import blanked
from worker.tools.sandbox.runner import SLOTS

FIRST, LAST = "theorem first : 1 = 1 := sorry\n", "theorem last : 2 = 2 := by sorry\n"
# What fails, and leaves `last` alone.
CONTAINED = [
    "theorem bad : Nat.renamed 2 = 2 := by sorry",
    "/-- Said well. -/\n@[simp] theorem bad : 1 = 2 := rfl",
    "theorem bad : 1 = := by sorry",
    "theorem bad (n : Nat : n = n := by\n  sorry",
    "theorem bad : 1 = 1 := by\n  no_such_tactic\n  rfl",
    "theorem bad : 1 = 1 := by\n  exact )\n  open Nat in rfl",
    "theorem bad : ∑ i in range 3, i = 3 := by sorry",
    "theorem bad : 1 = 1 := rfl )",
    "theorem bad : 1 = 1 := by",
    "def bad : Nat := true",
    "open Nat in\ntheorem bad : Nat.gone = 1 := sorry",
    "example : Nat.gone = 1 := sorry",
    "structure Bad where\n  field : Gone 1",
    "theorem first : 3 = 3 := sorry",
    "#check gone",
]
# What fails, and could have changed the meaning of `last`.
BLOCKING = [
    "instance : Add Bool := gone",
    "instance named : Add Bool := gone",
    "@[instance] def named : Add Bool := gone",
    'notation "two" => gone',
    "open Gone",
    "open scoped Gone",
    "variable (x : Gone 1)",
    "attribute [local simp] gone",
    "set_option gone true",
    "structure Bad where\n  field : Gone 1\n  deriving Inhabited",
    "unknown_command something",
    "theorem bad : 1 = := sorry\nunknown_command something",
]


@pytest.fixture(scope="module")
def run():
    lean()
    yield Run()
    SLOTS.end_idle()


def survey(run, source):
    """Checks too that the file compiles without its faults, and has the same holes then."""
    (found,) = run.survey(source).values()
    assert found.complaint is None
    (again,) = run.survey(blanked(source, [(each.start, each.stop) for each in found.faults])).values()
    assert again.faults == () and names(again) == names(found)
    return found


def names(found):
    return [each.declared[0] for each in found.commands]


@pytest.mark.parametrize("bad", CONTAINED)
def test_a_bad_declaration_leaves_the_others_alone(run, bad):
    source = f"{LIGHT}{FIRST}{bad}\n{LAST}"
    found = survey(run, source)
    assert names(found) == ["first", "last"]
    (fault,) = found.faults
    assert source[fault.start : fault.stop].strip() == bad
    assert "error" in fault.message and not fault.blocked


@pytest.mark.parametrize("bad", BLOCKING)
def test_what_could_change_a_meaning_blocks_all_that_follows(run, bad):
    found = survey(run, f"{LIGHT}{FIRST}{bad}\n{LAST}")
    assert "last" not in names(found)
    assert "error" in found.faults[0].message
    assert found.faults[-1].blocked and found.faults[-1].name == "last"


def test_whatever_names_a_failed_declaration_is_blocked(run):
    """Without `N.two`, Lean would read `two` as the other one, or as a variable."""
    source = f"""{LIGHT}def two := 3
namespace N
def two : Nat := gone
def four := two + two
theorem t : four = 4 := sorry
end N
{LAST}"""
    found = survey(run, source)
    assert [(each.name, each.blocked) for each in found.faults] == [
        ("N.two", False),
        ("N.four", True),
        ("N.t", True),
    ]
    assert "`four`" in found.faults[2].message and names(found) == ["last"]


def test_any_damage_leaves_a_file_that_compiles_without_its_faults(run):
    body = f"""namespace N
/-- Twice ∀ -/
def d (n : Nat) : Nat := n + n
{FIRST}theorem mid (a : Nat) (h : a = 1) : d a = 2 := by
  have k : a = a := by sorry
  · rw [h]; rfl
end N
{LAST}"""
    chance = random.Random(27)
    for _ in range(60):
        at = chance.randrange(len(body))
        put = chance.choice(["", ")", "(", "\n", " by ", '"', "/-", " end ", "λ", "\ntheorem "])
        survey(run, LIGHT + body[:at] + put + body[at + chance.randrange(6) :])


def test_a_missing_import_is_a_complaint(run):
    (found,) = run.survey("import Gone\n" + LAST).values()
    assert "Gone" in found.complaint and "--lean-project" in found.complaint


def test_a_file_that_runs_out_of_time_leaves_the_next_alone(run, monkeypatch):
    ask = RunningLean._ask

    def hurried(self, kind, seconds=None, **fields):
        return ask(self, kind, 0.2 if kind == "survey" and "sleep" in fields["text"] else seconds, **fields)

    monkeypatch.setattr(RunningLean, "_ask", hurried)
    slow, quick = run.survey(f"{LIGHT}example : True := by sleep 100000", LIGHT + LAST).values()
    assert "--lean-seconds" in slow.complaint and names(quick) == ["last"]


PROJECT = {
    "P.Defs": LIGHT + "def double (n : Nat) := n + n\ndef broken : Nat := gone\n",
    "P.Lemmas": "prelude\nimport P.Defs\ntheorem open_ (n : Nat) : double n = n + n := sorry\n",
    "P.Unused": "import Gone\n",
    "P.Main": """prelude
import P.Lemmas
theorem false_ (n : Nat) : double n = n := sorry
theorem needs : broken = broken := sorry
theorem main : double 1 = 2 ∧ True := ⟨open_ 1, sorry⟩
""",
}


def test_a_project_is_surveyed_and_tried_with_its_own_definitions():
    lean()
    found = Run(PROJECT).survey("P.Main")
    assert list(found) == ["P.Main", "P/Defs.lean"]
    assert [(each.name, each.blocked) for each in found["P.Main"].faults] == [("needs", True)]
    false, main = found["P.Main"].commands
    (goal,) = false.holes[0].goals
    assert goal.definitions == ("double",) and goal.counterexample == "it fails for n = 1"
    assert main.rests_on == ("open_",) and main.axioms == ()

    (broken,) = found["P/Defs.lean"].faults
    run = Run(PROJECT, cuts={"P.Defs": [(broken.start, broken.stop)]})
    (tried,) = run.try_("P.Main", trial("theorem t : double 2 = 4 := open_ 2"), before="theorem needs")
    assert tried.steps[0][0].rests_on == ("open_",) and not tried.steps[0][0].errors
    SLOTS.end_idle()
