"""A verdict is about the sources of a project, so a build of other sources is an error."""

import shutil
import subprocess

import pytest

from models.errors import UserError
from tests.lean.bench import Run
from tests.lean.light import LIGHT
from tests.verify.needs import lean
from worker.stop import Stop
from worker.tools.lean.file_gate import check_file
from worker.tools.lean.gate import check
from worker.tools.lean.setup import Setup
from worker.tools.lean.toolchain import find_toolchain
from worker.tools.lean.verdict import FilledFile, GateRequest

FILES = {
    "lakefile.toml": 'name = "p"\ndefaultTargets = ["P"]\n[[require]]\nname = "base"\npath = "base"\n'
    '[[lean_lib]]\nname = "P"\nglobs = ["P.+"]\n',
    "base/lakefile.toml": 'name = "base"\n[[lean_lib]]\nname = "Base"\n',
    "base/Base.lean": LIGHT + "def start : Nat := 0\n",
    "P/Defs.lean": "prelude\nimport Base\ndef next : Nat := start.succ\n",
    "P/Other.lean": LIGHT + "def other : Nat := 0\n",
}
HEADER = "prelude\nimport P.Defs\n"
ORIGINAL = HEADER + "theorem t : next = 1 := sorry"
CHALLENGE = HEADER + "def Goal : Prop := next = 1"
SOLUTION = "prelude\nimport Challenge\n{}theorem solution : Goal := rfl"


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    lean()
    folder = tmp_path_factory.mktemp("built")
    for name, text in FILES.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(text)
    subprocess.run(
        [find_toolchain(None).prefix / "bin/lake", "build"], cwd=folder, check=True, capture_output=True
    )
    return folder


@pytest.fixture
def project(built, tmp_path):
    """As a fresh checkout with a restored build: another folder, and new times on every file."""
    return shutil.copytree(built, tmp_path / "moved", copy_function=shutil.copy)


def filled(project):
    setup = Setup(project=str(project))
    asked = FilledFile(original=ORIGINAL, filled=ORIGINAL.replace("sorry", "rfl"), setup=setup)
    return check_file(asked, Stop())


def solved(project, imports=""):
    return check(
        GateRequest(challenge=CHALLENGE, solution=SOLUTION.format(imports), project=str(project)), Stop()
    )


def test_only_a_change_to_what_is_imported_counts_and_each_check_looks_again(project):
    (project / "P/Defs.lean").touch()
    (project / "P/Other.lean").write_text("changed")
    assert filled(project).accepted
    assert "does not compile" in solved(project, "import P.Missing\n").reason
    with pytest.raises(UserError, match="Run `lake build`"):
        solved(project, "import P.Other\n")
    (project / "P/Defs.lean").write_text(FILES["P/Defs.lean"].replace(".succ", ""))
    with pytest.raises(UserError, match=r"(?s)Run `lake build`.*P\.Defs"):
        filled(project)


def test_a_dependency_counts_on_every_way_to_a_verdict(project):
    (project / "base/Base.lean").write_text(FILES["base/Base.lean"].replace("0", "100"))
    for way in (
        filled,
        solved,
        lambda _: Run(project=str(project)).survey(ORIGINAL),
    ):
        with pytest.raises(UserError, match="Run `lake build`"):
            way(project)


def test_a_module_whose_source_is_gone_is_stale(project):
    (project / "P/Defs.lean").unlink()
    with pytest.raises(UserError, match="Run `lake build`"):
        filled(project)
