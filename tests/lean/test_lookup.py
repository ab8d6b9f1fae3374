"""What a model may search and read from one place of a project, and what it may not."""

import pytest

from tests.lean.bench import Run
from tests.lean.light import LIGHT
from tests.verify.needs import lean
from worker.tools.lean.shelf import Shelf
from worker.tools.sandbox.runner import SLOTS

ANSWERED = "abbrev p_solution : Nat := sorry\n-- 1729\n"
PROJECT = {
    "P.Defs": f"\ufeff{LIGHT}/-- Twice. -/\r\ndef Tri.double (n : Nat) :=\r\n  n + n\r\n{ANSWERED}",
    "P.Other": f"{LIGHT}def double_elsewhere := 1\n",
    "P.Main": """prelude
import P.Defs
open Tri
private theorem double_before : double 0 = 0 := rfl
theorem Shut.earlier : 1 = 1 := rfl
theorem hole : double 1 = 2 := sorry
theorem double_after : double 2 = 4 := rfl
""",
}


@pytest.fixture(scope="module")
def ask():
    lean()
    run = Run(PROJECT)
    yield lambda **questions: run.look_up("P.Main", "theorem hole", **questions)
    SLOTS.end_idle()


def test_a_search_covers_the_imports_and_the_file_before_the_place(ask):
    double, library, text = ask(searches=["DOUBLE", "symm iff", "n + n"]).searches
    assert "Tri.double (n : Nat) : Nat" in double and "double_before : double 0 = 0" in double
    assert "P.Defs:4: def Tri.double" in double
    assert "double_after" not in double and "elsewhere" not in double
    assert "Iff.symm" in library and "Init.Core:" in library
    assert text.split("Source lines:\n")[1].startswith("P.Defs:5: n + n    [in: def Tri.double (n")


def test_the_parser_of_a_notation_is_not_offered(ask):
    assert ask(searches=["term_+_"]).searches[0].startswith("Declarations: none.")


def test_a_declaration_is_read_as_it_is_meant_at_the_place(ask):
    double, own, library = ask(reads=["double", "`double_before`", "@Iff.symm"]).reads
    assert double.endswith("In P.Defs:\n3: /-- Twice. -/\n4: def Tri.double (n : Nat) :=\n5:   n + n")
    assert own.endswith("In P.Main:\n4: private theorem double_before : double 0 = 0 := rfl")
    assert "theorem Iff.symm" in library


def test_a_name_whose_namespace_is_not_open_is_read_too(ask):
    imported, own = ask(reads=["comm", "earlier"]).reads
    assert "theorem Or.comm" in imported and own.endswith("5: theorem Shut.earlier : 1 = 1 := rfl")


def test_a_module_is_read_by_name_or_path_in_parts(ask):
    for text in ask(reads=["P.Defs", "P/Defs.lean", "src/P/Defs.lean:4"]).reads:
        assert "4: def Tri.double" in text
    (text,) = ask(reads=["Init.Core:100"], characters=1000).reads
    assert (
        len(text) <= 1000 and text.startswith("Init.Core:\n97: ") and "more lines, from `Init.Core:" in text
    )


def test_nothing_else_can_be_read(ask):
    (own,) = ask(reads=["P.Main"]).reads
    assert "double_before" in own and "double_after" not in own
    names = ["P.Other", "Init.Data.List.Basic", "double_after", "../P/Other.lean", "", "«", 'a\0b\n"c']
    for text in ask(reads=names).reads:
        assert "is no declaration here" in text


def test_no_answer_key_shows(ask, tmp_path):
    found = ask(searches=["1729", "p_solution"], reads=["p_solution", "P.Defs"])
    assert found.searches[0] == "Declarations: none.\n\nSource lines: none."
    assert all("p_solution" in text and "1729" not in text for text in (found.searches[1], *found.reads))
    (tmp_path / "Library.lean").write_text(ANSWERED)
    shelf = Shelf("File", {}, ["Library"], [tmp_path])
    assert shelf.lines_with("1729") == [] and shelf.source("Library").split() == ANSWERED.split()[:-2]
