"""Which files a fill takes from what the user names."""

import json

import pytest

from models.errors import UserError
from producer.inputs.lean_tables import read_statements
from producer.kinds.fill.gathering import gather

LAKEFILE = 'name = "p"\n[[lean_lib]]\nname = "P"\nglobs = ["P.+"]\n'
MODULES = {
    "A": "import P.Z\ntheorem a : T := sorry",
    "B": "theorem b : T := sorry",
    "C": "import P.A",
    "Z": "",
}
WHOLE = "import Mathlib\n\n/-- Show it. -/\ntheorem t : 1 = 1 := by\n  sorry\n"


@pytest.fixture
def project(tmp_path):
    (tmp_path / "P").mkdir()
    (tmp_path / "lakefile.toml").write_text(LAKEFILE)
    for name, text in MODULES.items():
        (tmp_path / "P" / f"{name}.lean").write_text(text)
    return tmp_path


def names(found):
    return [each.module for each in found.files], sorted(each.name for each in found.modules)


def test_a_project_goes_by_its_imports_and_modules_that_none_connect_are_gated_apart(project):
    found = gather(project, None, (), project / "results")
    groups = {}
    for each in found.files:
        groups.setdefault(each.group, []).append(each.module)
    assert sorted(groups.values()) == [["P.B"], ["P.Z", "P.A", "P.C"]]


@pytest.mark.parametrize("only", ["P.A", "P/A.lean", "P/A"])
def test_only_takes_a_module_with_what_it_imports(project, only):
    assert names(gather(project, None, [only], project / "results")) == (["P.A"], ["P.A", "P.Z"])


def test_a_file_of_the_named_project_is_read_as_its_module(project):
    assert names(gather(project / "P" / "A.lean", project, (), project / "results")) == (
        ["P.A"],
        ["P.A", "P.Z"],
    )


def test_the_copies_of_an_earlier_run_are_no_statements(tmp_path):
    (tmp_path / "results").mkdir()
    for name in ("p.lean", "results/p.lean"):
        (tmp_path / name).write_text(WHOLE)
    assert [each.name for each in gather(tmp_path, None, (), tmp_path / "results").files] == ["p.lean"]


def table(folder, *rows):
    (path := folder / "set.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    return read_statements(path)


@pytest.mark.parametrize(
    "row",
    [
        {
            "header": "import Mathlib\n\n",
            "informal_prefix": "/-- Show it. -/\n",
            "formal_statement": "theorem t : 1 = 1 := by\n",
        },
        {"Lean4 Code": WHOLE.replace("\n", "\r\n"), "formal_statement": "theorem t : 1 = 1 := by"},
        {"lean4_statement": WHOLE, "informal_solution": "The answer is 7."},
    ],
)
def test_a_row_is_the_same_file_in_each_usual_form(tmp_path, row):
    (found,) = table(tmp_path, {"name": "t", "split": "test"} | row)
    assert (found.path, found.raw) == ("test/t.lean", WHOLE)


def test_a_name_is_never_a_path_and_never_used_twice(tmp_path):
    assert table(tmp_path, {"id": "../a b", "lean4_code": WHOLE})[0].path == "___a_b.lean"
    with pytest.raises(UserError, match="line 2: an earlier row is also named 'T'"):
        table(tmp_path, *({"name": name, "lean4_code": WHOLE} for name in "tT"))


def test_a_name_that_the_locale_cannot_spell_is_an_error_in_words(cli):
    (cli.folder / "rows.jsonl").write_text('{"name": "Zo\\u00eb", "formal_statement": "example : True :="}')
    ascii_only = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    done = cli("fill", "rows.jsonl", "--no-model", "--dry-run", env=ascii_only)
    assert done.code == 1 and "PYTHONUTF8=1" in done.err and "Traceback" not in done.err
