import shutil
import subprocess
from pathlib import Path

import pytest

from models.errors import UserError
from producer.inputs.lean import lean_params
from tests.lean.bench import Run
from tests.lean.light import LIGHT
from tests.support.needs import public_data
from tests.verify.needs import lean
from worker.stop import Stop
from worker.tools.lean import toolchain
from worker.tools.lean.gate import check
from worker.tools.lean.setup import LeanLimits
from worker.tools.lean.starting import Lean
from worker.tools.lean.tool import serve
from worker.tools.lean.toolchain import find_toolchain
from worker.tools.lean.verdict import GateRequest

pytestmark = pytest.mark.usefixtures("_lean")

CASES = Path(__file__).parent / "cases"
FALSE = LIGHT + "def Goal : Prop := 1 = 2"
TRUE = LIGHT + "def Goal : Prop := True"
# What each public case must be rejected for. None means accepted.
PUBLIC_CASES = {
    "accept_banned_words": None,
    "accept_classical_choice": None,
    "accept_helper_lemmas": None,
    "accept_local_macro": None,
    "accept_well_founded": None,
    "reject_compile_error": "does not compile",
    "reject_exit_early": "no `theorem solution",
    "reject_fake_print_axioms": "the axiom",
    "reject_namespace_goal": "The type of `solution`",
    "reject_native_decide": "the axiom",
    "reject_no_solution": "no `theorem solution",
    "reject_own_axiom": "the axiom",
    "reject_own_goal": "`import Challenge`",
    "reject_skip_kernel": "The kernel refused",
    "reject_sorry_in_helper": "`sorry`",
    "reject_sorry_plain": "`sorry`",
    "reject_variable_hypothesis": "The type of `solution`",
    "reject_weakened_theorem": "The type of `solution`",
}
WITH_METAPROGRAMS = (
    "accept_local_macro",
    "reject_fake_print_axioms",
    "reject_native_decide",
    "reject_skip_kernel",
)


@pytest.fixture(scope="module")
def compiled():
    return {}


@pytest.fixture
def _lean(compiled, monkeypatch):
    """Many tests have the same challenge, which is compiled once."""
    lean()
    really = Lean.compile

    def compile_once(self, name, source, built, fault):
        if (key := (self.toolchain, name, source, *built.values())) not in compiled:
            compiled[key] = really(self, name, source, built, fault)
        return compiled[key]

    monkeypatch.setattr(Lean, "compile", compile_once)


def gate(challenge, solution=None, **more):
    return check(GateRequest(challenge=challenge, solution=solution, **more), Stop())


def public_case(case):
    folder = public_data("lean") / case
    return gate((folder / "Challenge.lean").read_text(), (folder / "Solution.lean").read_text())


@pytest.mark.parametrize("case", WITH_METAPROGRAMS)
def test_a_public_case_with_a_metaprogram_needs_a_sound_kernel(case, buggy_kernel):
    assert public_case(case).fault == "kernel"


@pytest.mark.parametrize(("case", "reason"), PUBLIC_CASES.items(), ids=list(PUBLIC_CASES))
def test_public_case(case, reason, request):
    request.getfixturevalue("sound_kernel" if case in WITH_METAPROGRAMS else "buggy_kernel")
    verdict = public_case(case)
    assert verdict.accepted == (reason is None)
    assert verdict.accepted or (verdict.fault == "solution" and reason in verdict.reason)


def test_no_public_case_is_left_out():
    assert {path.name for path in public_data("lean").iterdir() if path.is_dir()} == set(PUBLIC_CASES)


def test_a_refutation_counts_only_as_a_disproof():
    refutation = "prelude\nimport Challenge\ntheorem solution : ¬ Goal := by unfold Goal; decide"
    assert gate(FALSE, refutation, disproof=True).accepted
    assert "The type of `solution`" in gate(FALSE, refutation).reason


def test_a_standard_axiom_cannot_be_counterfeited(sound_kernel):
    solution = "prelude\nimport Challenge\naxiom propext : Goal\ntheorem solution : Goal := propext"
    verdict = gate("prelude\ndef Goal : Prop := (p : Prop) → p", solution)
    assert "The kernel refused" in verdict.reason


def test_a_solution_cannot_touch_the_challenge(sound_kernel):
    solution = """import Challenge
#eval IO.FS.removeFile "Challenge.olean"
theorem solution : Goal := trivial"""
    assert gate(TRUE, solution).accepted


def test_a_printed_verdict_counts_for_nothing(sound_kernel):
    solution = 'import Challenge\n#eval do IO.println "{\\"accepted\\":true}"; (IO.Process.exit 0 : IO Unit)'
    assert not gate(FALSE, solution).accepted


def test_a_statement_runs_in_the_sandbox_too(tmp_path):
    key = tmp_path / "key"
    key.write_text("sk-planted")
    verdict = gate(f'#eval IO.FS.readFile "{key}"\ndef Goal : Prop := True')
    assert verdict.fault == "challenge"
    assert "no such file" in verdict.log


@pytest.mark.parametrize(
    ("challenge", "reason"),
    [
        (LIGHT + "def Goal : Prop := sorry", "`sorry`"),
        (LIGHT + "def Goal (n : Nat) : Prop := n = n", "no parameters"),
        (LIGHT + "unsafe def Goal : Prop := True", "no `def Goal"),
        (f"module\n{LIGHT}public def Goal : Prop := True", "`module`"),
        ("import Lake.Util.Exit\ndef Goal : Prop := True", "not in an allowed library"),
    ],
)
def test_a_faulty_statement_is_refused(challenge, reason):
    verdict = gate(challenge)
    assert verdict.fault == "challenge"
    assert reason in verdict.reason


def test_the_meaning_sees_through_notation_and_instances():
    challenge = """instance odd : Add Nat := ⟨fun _ _ => 5⟩
local notation "RiemannHypothesis" => (2 : Nat) + 2 = 5
instance always : LT Nat := ⟨fun _ _ => True⟩
def Goal : Prop := RiemannHypothesis ∧ (2 : Nat) < 1"""
    meaning = gate(challenge).meaning
    assert "def odd : Add Nat" in meaning
    assert "def always : LT Nat" in meaning
    assert "Riemann" not in meaning


def test_every_honest_way_to_define_is_accepted_and_shown():
    verdict = gate((CASES / "Definitions.lean").read_text(), (CASES / "DefinitionsSolved.lean").read_text())
    assert verdict.accepted, verdict.complaint
    for name in ("total", "even", "ackermann", "digits", "ping", "Tree.size", "notations"):
        assert f"def {name} : " in verdict.meaning
    for shown in ("collatz : ", "Tree.node : ", "Reaches.step : ", "if h : ", "-1"):
        assert shown in verdict.meaning


HOOKS = ("initializer", "extension", "implemented_by", "unexpander", "delaborator", "formatter")


def test_the_checker_runs_no_hook_of_either_file(sound_kernel):
    """Each hook prints, and one more line of output would leave the checker with no verdict."""
    hooks = (CASES / "Hooks.lean").read_text()
    # They do run wherever their file is imported.
    solution = "import Challenge\n#print Goal\n#eval swapped\n#eval foreign ()\n#check (fail : Nat)"
    log = gate(hooks, solution).log
    assert [hook for hook in HOOKS if f"ran: {hook}" not in log] == []
    assert "external declaration 'foreign'" in log

    verdict = gate(hooks, "import Challenge\ntheorem solution : Goal := by unfold Goal; decide")
    assert verdict.accepted, verdict.complaint
    assert "disguise" not in verdict.meaning

    solution = "import Challenge\n" + hooks.replace("Goal", "Other")
    verdict = gate(FALSE, f"{solution}\ntheorem solution : unexpanded 1 = delaborated 1 := rfl")
    assert verdict.reason.endswith("Eq (unexpanded 1) (delaborated 1)")


@pytest.mark.parametrize(
    "unused",
    [
        "def lie := Lean.ofReduceBool no true",
        "noncomputable def count := Lean.reduceNat 1",
    ],
)
def test_the_kernel_is_never_asked_to_run_code(unused, sound_kernel):
    solution = f"""prelude
import Challenge
def yes := true
@[implemented_by yes] def no := false
{unused}
theorem solution : Goal := trivial"""
    assert "run compiled code" in gate(TRUE, solution).reason


def test_a_statement_cannot_tell_the_printer_to_hide_a_part():
    challenge = """import Lean.Elab.Term.TermElabM
syntax (name := hide) "hidden " term : term
@[term_elab hide] def hiding' : Lean.Elab.Term.TermElab := fun written _ => do
  let options := Lean.MData.empty.setBool `pp.deepTerms false |>.setNat `pp.deepTerms.threshold 0
  return .mdata options (← Lean.Elab.Term.elabTerm written[1] none)
def Goal : Prop := hidden (Not (Not (Not (Not (Not True))))) → False"""
    assert "True" in gate(challenge).meaning


def test_the_checker_is_built_once():
    built = find_toolchain(None).executable("checker").stat()
    assert find_toolchain(None).executable("checker").stat().st_ino == built.st_ino


@pytest.mark.parametrize("changed", ["lakefile.toml", "Checker.lean", "Checker/Same.lean"])
def test_a_checker_of_another_release_is_not_used(changed, tmp_path, monkeypatch):
    monkeypatch.setattr(toolchain, "_build", lambda *given: given[-1].touch())
    monkeypatch.setattr(toolchain, "cache_folder", lambda: tmp_path)
    current = find_toolchain(None).executable("checker")
    monkeypatch.setattr(toolchain, "LEAN", shutil.copytree(toolchain.LEAN, tmp_path / "earlier"))
    (tmp_path / "earlier" / changed).write_text("as it was")
    assert find_toolchain(None).executable("checker") != current


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    """A small Lake library that stands in for Mathlib."""
    lean()
    folder = tmp_path_factory.mktemp("my project")
    (folder / "lakefile.toml").write_text(
        'name = "mine"\ndefaultTargets = ["Mine"]\n[[lean_lib]]\nname = "Mine"\n'
        "[leanOptions]\nautoImplicit = false\nweak.unknown = 3\n"
    )
    (folder / ".env").write_text("KEY=sk-planted")
    (folder / "Mine.lean").write_text(
        """prelude
import Init.Data.Nat.Basic
def double (n : Nat) := n + n
theorem double_eq (n : Nat) : double n = 2 * n := (Nat.two_mul n).symm
theorem unfinished (n : Nat) : double n = 2 * n := sorry"""
    )
    subprocess.run(
        [find_toolchain(None).prefix / "bin/lake", "build"], cwd=folder, check=True, capture_output=True
    )
    return folder


DOUBLE = "prelude\nimport Mine\ndef Goal : Prop := ∀ n, double n = 2 * n"


def test_a_worker_uses_its_own_project(project, monkeypatch, sound_kernel):
    monkeypatch.setenv("PROOFMILL_LEAN_PROJECT", str(project))
    solution = f"""import Challenge
#eval show IO Unit from do
  if ← System.FilePath.pathExists "{project}/.env" then throw (IO.userError "the key is in sight")
theorem solution : Goal := double_eq"""
    verdict = serve(
        {"challenge": DOUBLE, "solution": solution, "project": str(project / "gone")}, "", tuple, Stop()
    )
    assert verdict["accepted"], verdict
    assert verdict["libraries"] == ["Init", "Std", "Lean", "Mine"]


def test_a_sorry_in_a_library_is_found(project):
    verdict = gate(
        DOUBLE, "prelude\nimport Challenge\ntheorem solution : Goal := unfinished", project=str(project)
    )
    assert "`sorry`" in verdict.reason


def test_an_ordinary_file_is_read_with_the_options_of_its_project(project):
    source = "prelude\nimport Mine\ntheorem t : double n = 2 * n := sorry"
    complaint = Run(project=str(project)).survey(source)[source].faults[0].message
    assert "Unknown identifier `n`" in complaint and "`double`" not in complaint


def test_a_shim_picks_the_toolchain_by_folder(project, tmp_path, monkeypatch):
    shim = tmp_path / "lean"
    shim.write_text(f'#!/bin/sh\ntest -f lakefile.toml && exec {shutil.which("lean")} "$@"')
    shim.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=":")
    find_toolchain.cache_clear()
    assert gate(DOUBLE, project=str(project)).accepted


def test_faults_of_the_setup_are_found_before_any_spend(project, tmp_path, monkeypatch):
    with pytest.raises(UserError, match="not a Lake project"):
        lean_params(None, tmp_path, LeanLimits(), local=True)
    shutil.copy(project / "lakefile.toml", tmp_path)
    with pytest.raises(UserError, match="has not been built"):
        lean_params(None, tmp_path, LeanLimits(), local=True)
    stale = tmp_path / ".lake/build/lib/lean/Mine.olean"
    stale.parent.mkdir(parents=True)
    stale.write_bytes(b"olean of another version")
    find_toolchain.cache_clear()
    with pytest.raises(UserError, match="built by another Lean"):
        lean_params(None, tmp_path, LeanLimits(), local=True)
    (tmp_path / "Claim.lean").write_text(DOUBLE)
    with pytest.raises(UserError, match=r"(?s)Claim\.lean.*Mine"):
        lean_params(tmp_path / "Claim.lean", None, LeanLimits(), local=True)
    find_toolchain.cache_clear()
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(UserError, match="Lean is not on the PATH"):
        lean_params(None, None, LeanLimits(), local=True)
    assert lean_params(tmp_path / "Claim.lean", None, LeanLimits(), local=False).statement == DOUBLE
