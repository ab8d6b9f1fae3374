"""`producer lean-check` on folders."""

import pytest

from models.errors import UserError
from producer.inputs.filled import Pair
from tests.lean.light import LIGHT
from tests.lean.marked import sides
from tests.verify.needs import lean
from worker.stop import Stop
from worker.tools.lean.setup import LeanLimits
from worker.tools.lean.starting import Lean
from worker.tools.sandbox.limits import GB

EASY = "-theorem {0} : True := sorry\n+theorem {0} : True := trivial\n"
LAKEFILE = 'name = "p"\n[[lean_lib]]\nname = "P"\nglobs = ["P.+"]\n'


def write(folder, files):
    """Writes the folders `old` and `new`, as Windows would save them."""
    lean()
    for name, marked in files.items():
        for side, text in zip(("old", "new"), sides(marked), strict=True):
            (folder / side / name).parent.mkdir(parents=True, exist_ok=True)
            bom = "\ufeff" * name.endswith(".lean")
            (folder / side / name).write_bytes((bom + text.replace("\n", "\r\n")).encode())


def verdict(folder, *only):
    return Pair(folder / "old", folder / "new", None, LeanLimits(), only).verdict(Stop())


def test_a_project_is_built_with_the_settings_of_the_original_alone(cli):
    write(
        cli.folder,
        {
            "lakefile.toml": LAKEFILE + "-leanOptions = { autoImplicit = false }\n+not TOML",
            ".lake/build/lib/lean/P/A.olean.hash": "+forged",
            "P/A.lean": LIGHT + "-abbrev size : Nat := sorry\n+abbrev size : Nat := 3\n" + EASY.format("t"),
            "P/B.lean": LIGHT + EASY.format("u") + "+theorem helper : (n : Nat) = n := rfl",
        },
    )
    result = cli("lean-check", "old", "new", "--answers", "--only", "P.A")
    assert result.code == 0, result.out + result.err
    assert result.out.startswith("Accepted, with 1 unjudged answer: ")
    assert result.out.endswith("`size`, on line 3 of P/A.lean:\n  3\n")
    assert "Unknown identifier `n`" in verdict(cli.folder, "P/B.lean").complaint


def test_separate_files_get_one_verdict(tmp_path):
    write(tmp_path, {"a.lean": LIGHT + EASY.format("N.done") + "theorem left : False := sorry"})
    write(tmp_path, {"deep/b 1.lean": LIGHT + EASY.format("other")})
    assert verdict(tmp_path).reason == "a.lean: `left` rests on `sorry`."
    only = verdict(tmp_path, "done")
    assert (only.accepted, [each.name for each in only.declarations]) == (True, ["N.done"])
    with pytest.raises(UserError, match="no module, file or declaration `missing`"):
        verdict(tmp_path, "deep,missing")
    (tmp_path / "new/deep/b 1.lean").unlink()
    assert verdict(tmp_path, "deep").reason == "The filled folder lacks deep/b 1.lean."


def test_a_proof_that_lean_reads_as_a_comment_is_none(tmp_path):
    lean()
    (tmp_path / "old").write_text(LIGHT + "theorem t : True := sorry")
    (tmp_path / "new").write_bytes(f"{LIGHT}-- \rtheorem t : True := trivial".encode())
    assert not verdict(tmp_path).accepted


@pytest.mark.parametrize(("kernel", "allowed"), [("buggy_kernel", 8), ("sound_kernel", 32)])
def test_the_checker_gets_more_memory_only_on_a_sound_kernel(request, monkeypatch, kernel, allowed):
    lean()
    request.getfixturevalue(kernel)
    monkeypatch.setattr("worker.tools.lean.starting.run", lambda program, *_: program)
    roomy = Lean.of(None, Stop(), LeanLimits(seconds=900, gigabytes=32))
    limits = roomy.checker("filled", {}).limits
    assert (limits.seconds, limits.memory) == (900, allowed * GB)
    assert roomy.workbench_program().limits.memory == 32 * GB
