"""What `submit` takes as a list of problems, and what of it reaches a model."""

import json

import pytest
from click.testing import CliRunner

from models.errors import UserError
from producer.cli.main import producer
from producer.inputs import problem_lists
from producer.inputs.folders import documents_in
from producer.inputs.problem_lists import read_problems

WHOLE = "\\documentclass{article}\\begin{document}%s\\end{document}"


def filled(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text.encode())
    return folder


@pytest.mark.parametrize(
    ("files", "found"),
    [
        ({"p10.md": "", "p2.txt": "", "README.md": "", ".draft.md": "", "x.png": ""}, ["p2.txt", "p10.md"]),
        ({"main.tex": WHOLE % "", "reply.tex": WHOLE % "", "notes.md": "", "cited.pdf": ""}, ["."]),
        ({"mine.tex": WHOLE % "\\includegraphics{f/a}", "f/a.pdf": "", "mine.pdf": "", "old.tex": ""}, ["."]),
        (
            {"a.tex": WHOLE % "\\input defs", "b.tex": WHOLE % "", "c.tex": "", "defs.tex": ""},
            ["a.tex", "b.tex", "c.tex"],
        ),
        ({"a.tex": WHOLE % "", "b.md": ""}, ["a.tex", "b.md"]),
        ({"one/main.tex": "\\input{s}", "one/s.tex": "", "two/deep/p.md": ""}, ["one", "two/deep/p.md"]),
        ({"p.md": "", "README.md": "", "results/r/run.json": "", "results/r/final.md": ""}, ["p.md"]),
    ],
)
def test_a_folder_is_one_project_or_several_problems(tmp_path, files, found):
    documents = documents_in(filled(tmp_path, files), "problem")
    assert [path.relative_to(tmp_path).as_posix() for path in documents] == found


def test_a_folder_of_references_keeps_what_lies_near_a_main_file(tmp_path):
    filled(tmp_path, {"paper.tex": WHOLE % "", "other.pdf": "", "loose.tex": ""})
    assert len(documents_in(tmp_path, "reference", every=True)) == 3


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("t.csv", 'Problem ID,Solution,Problem\na,SECRET,"Prove\nP."\nb,SECRET,Prove Q.\n'),
        (
            "t.CSV",
            '\ufeffList\r\n\r\nid;Statement;Answer\r\na;"Prove\r\nP.";SECRET\r\n;;\r\nb;Prove Q.;SECRET\r\n',
        ),
        ("t.jsonl", '{"id":"a","question":"Prove\\nP.","proof":"SECRET"}\n{"id":"b","question":"Prove Q."}'),
    ],
)
def test_only_the_problem_of_a_row_is_read(tmp_path, name, text):
    found = read_problems([filled(tmp_path, {name: text}) / name], None, None)
    assert [(each.name, each.reading.text) for each in found] == [("a", "Prove\nP."), ("b", "Prove Q.")]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("problem,statement\nP,x\n,SECRET\n", "line 3: 'problem' is missing"),
        ("task,solution\nP,x\n", "no column is named problem.*--column"),
        ("problem\n1\n2\n3\n4\n", "up to 3 problems"),
    ],
)
def test_a_faulty_table_is_refused(tmp_path, monkeypatch, text, message):
    monkeypatch.setattr(problem_lists, "MAX_PROBLEMS", 3)
    with pytest.raises(UserError, match=message):
        read_problems([filled(tmp_path, {"t.csv": text}) / "t.csv"], None, None)


@pytest.fixture
def dry_run(tmp_path, monkeypatch):
    monkeypatch.chdir(filled(tmp_path, {"t.csv": "id,task\na,P\na,Q\nb,P\n", "r.md": "R"}))
    words = ["submit", "--model", "simulator", "--dry-run", "--json"]
    return lambda *more: CliRunner().invoke(producer, [*words, *more])


def test_a_dry_run_shows_each_problem_once_under_a_name_of_its_own(dry_run):
    plan = json.loads(dry_run("t.csv", "r.md", "--column", "Task").stdout)
    assert [tuple(each.values()) for each in plan["problems"]] == [("a", "P"), ("a (2)", "Q"), ("r.md", "R")]
    assert any("b repeats a" in note for note in plan["notes"])
    alone = json.loads(dry_run("r.md").stdout)
    assert (alone["kind"], plan["estimate"]["calls"]["low"]) == (
        "search",
        3 * alone["estimate"]["calls"]["low"],
    )


@pytest.mark.parametrize(
    "words",
    ["t.csv --confirm", "t.csv --draft r.md", "t.csv --from x", "r.md --budget-each 1", "r.md --column x"],
)
def test_an_option_that_would_be_ignored_is_refused(dry_run, words):
    result = dry_run(*words.split())
    assert result.exit_code == 2 and f"{words.split()[1]} is for" in result.output


def test_a_counted_name_is_not_given_twice(tmp_path):
    table = filled(tmp_path, {"t.csv": "id,problem\na,P\na (2),Q\na,R\n"}) / "t.csv"
    assert [each.name for each in read_problems([table], None, None)] == ["a", "a (2)", "a (3)"]


def test_names_that_count_alike_have_one_order(tmp_path):
    names = [f"p{'0' * zeros}1.md" for zeros in range(6, -1, -1)]
    found = documents_in(filled(tmp_path, dict.fromkeys(names, "")), "reference", every=True)
    assert [path.name for path in found] == names
