"""`--label`: one statement of a paper as a problem."""

import re

import pytest

from models.errors import UserError
from producer.inputs.documents import read_problem
from producer.inputs.references import Arranged
from producer.kinds.search.earlier import assumptions_of
from producer.kinds.search.proof_tex import environments
from tests.papers.writing import claim, latex, proof
from tests.proof.test_drafting import drafted
from worker.proof.printing.markdown import without_preamble
from worker.proof.state.records import Candidate, Claim
from worker.tools.library.index import Index

A = claim("a", "Alpha.") + proof("Easy.")
MAIN = claim("main", r"Every $n \in \N$ is good.", "theorem")
REMARK = "\\begin{remark} Throughout, $n$ is even. \\end{remark}\n"


@pytest.fixture
def write(tmp_path):
    def written(body, name="p.tex"):
        (tmp_path / "mine.sty").write_text(r"\newcommand{\N}{\mathbb N}")
        (tmp_path / name).write_text(latex(body, r"\usepackage{mine}"))
        return tmp_path / name

    return written


@pytest.mark.parametrize("label", ["main", " theorem  1"])
def test_models_get_the_paper_and_reports_the_statement(write, label):
    text = read_problem(write(A + MAIN.strip() + proof("OWN PROOF") + REMARK), label).text
    assert text.endswith(MAIN) and "$n$ is even" in text and "not established" in text
    macros, shown = without_preamble(text)
    assert shown == MAIN and macros[r"\N"].body == r"\mathbb N"


def test_a_problem_that_is_no_whole_paper_is_shown_whole():
    assert "Context." in without_preamble(f"% Macros\nContext.\n% The statement to settle\n{MAIN}")[1]


def test_a_wrong_label_says_what_to_do(write):
    with pytest.raises(UserError, match="Use one of: a, main"):
        read_problem(write(A + MAIN), "b")
    with pytest.raises(UserError, match="2 results"):
        read_problem(write(A + A), "a")
    with pytest.raises(UserError, match="is not one"):
        read_problem(write(A, "p.md"), "a")


def test_a_book_gives_its_chapter_and_vouches_for_nothing(write):
    whole = read_problem(
        write("\\chapter{A}\n" + "Far away.\n" * 999 + "\\chapter{B}\n" + MAIN + REMARK), "main"
    )
    assert whole.fitted(10**6) is whole
    part = whole.fitted(5_000)
    assert "Far away" not in part.text and "$n$ is even" in part.text and r"\mathbb N" in part.text
    [items] = Arranged().with_book(part.book).items.values()
    assert "not established" in Index(items).look_up("far away", 1)[0].account
    assert Index(items).around("is good") is None


def test_earlier_results_are_proved_and_do_not_give_the_target_away(write):
    body = (
        A.replace(r"\label", r"\label[lemma]")
        + claim("open", "Open.", "conjecture")
        + claim("shaky", "Shaky.")
        + proof(r"By \ref{open}.")
        + claim("bare", "Bare.")
        + claim("twin", "Target.", "theorem")
        + proof("See below.")
        + claim("reworded", "Target, roughly.", "theorem", r"[Theorem~\ref{target}, informal]")
        + proof("See below.")
        + claim("consequence", "Half the target.")
        + proof(claim("step", "Step.", "claim") + proof(r"By \ref{target}."))
        + claim("outer", "Outer.")
        + proof(claim("inner", "Inner.", "claim") + proof("Easy.") + r"By \ref{inner} and \ref{a}.")
        + claim("target", "Target.", "theorem")
        + proof("Hard.")
        + claim("later", "Later.")
        + proof("Easy.")
    )
    found = [(each.label, each.name, each.statement) for each in assumptions_of(write(body), "target")]
    assert found == [("a", "Lemma 1", "Alpha."), ("outer", "Lemma 5", "Outer.")]


def test_a_search_of_a_long_book_has_it_in_its_library(write):
    book = write("\\chapter{A}\n" + ("Far away. " * 100 + "\n") * 3_000 + "\\chapter{B}\n" + MAIN)
    run = drafted({"problem": book, "label": "main"})
    [shelf] = run.spec.params["shelves"]
    assert shelf["source"] in run.items and "library" in run.spec.tools
    assert "Far away" not in run.spec.params["problem"]


def test_a_searchs_reports_show_the_statement_and_not_the_paper(cli, write):
    paper = write("FAR AWAY.\n" + MAIN)
    cli("submit", paper, "--label", "main", "--model", "simulator", "--json")
    shown = {name: next(paper.parent.rglob(name)).read_text() for name in ("final.md", "report.html")}
    shown["report.html"] = re.sub(r"(?s)<summary>The problem exactly.*?</pre>", "", shown["report.html"])
    macros, problem = without_preamble(read_problem(paper, "main").text)
    shown["proof.tex"] = "".join(environments(problem, Candidate(text="So.", claim=Claim.PROOF), (), macros))
    assert all("is good" in text and "FAR AWAY" not in text for text in shown.values())
