import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from models.errors import UserError
from producer.inputs import documents
from producer.inputs.documents import MAX_BYTES
from producer.inputs.references import read_references
from producer.inputs.tex.inputs import MAX_DEPTH
from producer.inputs.tex.macros import expand, split_macros
from producer.inputs.tex.theorems import pick_theorem
from tests.support.needs import ROOT

PAPER = r"""
\documentclass{article}
\newtheorem{thm}{Theorem}\newtheorem{lem}[thm]{Lemma}\newtheorem{dd}[thm]{Definition}
\newcommand{\R}{\mathbb{R}}
\newcommand{\space}[1]{%
  \R^{#1}}
\def\unused{nothing}
\begin{document}
Throughout, $n$ is even.
\begin{lem}\label{lem:cited} Cited lemma. \end{lem}
\begin{proof} A proof. \end{proof}
\begin{lem}\label{lem:other} Unrelated lemma. \end{lem}
% \begin{thm}\label{thm:old} Withdrawn. \end{thm}
\begin{thm}[Main]\label{thm:main}
Every nice $x \in \space{n}$ as in Lemma~\ref{lem:cited} has \begin{equation}\label{eq:x} x = x \end{equation}
\end{thm}
Later prose.
\begin{dd} A point is nice if it is. \end{dd}
\end{document}
"""


def read_problem(path, label=None):
    return documents.read_problem(path, label).text


def read_reference(path):
    document = read_references([path]).papers[0].document
    return document.framed(document.text)


@pytest.fixture
def write(tmp_path):
    def written(name, content):
        path = tmp_path / "paper" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return written


@pytest.mark.parametrize("read", [read_problem, read_reference])
def test_markdown_passes_unchanged(write, read):
    text = "# 问题\n\n50% of \\input{x} is $a_1$.  \n"
    assert read(write("p.md", text)) == text
    assert read(write("p.md", "\ufeff" + text.replace("\n", "\r\n"))) == text


@pytest.mark.parametrize("read", [read_problem, read_reference])
@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("p.md", " \n", "is empty"),
        ("p.tex", "% only a comment\n", "is empty"),
        ("p.md", b"\x89PNG\r\n\0", "not UTF-8"),
        ("p.md", b"%PDF-1.7 plain ASCII", "is a PDF that is damaged"),
        pytest.param("p.md", "x" * (MAX_BYTES + 1), "over the limit", id="huge"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(write, read, name, content, cause):
    with pytest.raises(UserError, match=cause):
        read(write(name, content))


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(UserError, match=r"Cannot read the problem .*none\.tex"):
        read_problem(tmp_path / "none.tex")


def test_inputs_are_relative_to_the_main_file(write):
    write("parts/a.tex", "A \\input parts/b \n\\endinput\nnotes")
    write("parts/b.tex", "B")
    main = write(
        "main.TEX", "\\include{parts/a}\\input{ parts/b.tex } \\includegraphics{x} \\inputencoding{y}"
    )
    assert read_problem(main) == "A B \nB \\includegraphics{x} \\inputencoding{y}"


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("a\n% \\input{x}\nb", "a\nb"),
        ("a \\\\% \\input{x}\nb", "a \\\\\nb"),
        ("a \\begin{comment}\\input{x}\\end{comment}", "a "),
        ("a\n\\iffalse\n\\input{x} $p \\iff q$\n\\fi", "a\n"),
        ("5\\% \\verb|\\input{x}| \\url{a%20b}", None),
        ("\\begin{verbatim}\n% \\input{x}\n\\end{verbatim}", None),
    ],
)
def test_what_tex_would_not_input_is_not_read(write, source, expected):
    assert read_problem(write("main.tex", source)) == (expected or source)


def test_inputs_stay_in_the_folder(write, tmp_path):
    secret = tmp_path / "secret.tex"
    secret.write_text("secret")
    write(".env", "KEY=1").with_name("link.tex").symlink_to(secret)
    causes = {"../secret": "outside", secret: "outside", "link": "outside", ".env": "hidden", "no": "not in"}
    for name, cause in causes.items():
        with pytest.raises(UserError, match=cause):
            read_problem(write("main.tex", f"\\input{{{name}}}"))


def test_cycles_depth_and_size_are_limited(write):
    write("b.tex", "\\input{a}")
    with pytest.raises(UserError, match="inputs itself"):
        read_problem(write("a.tex", "\\input{b}"))
    chain = [write(f"{n}.tex", f"\\input{{{n + 1}}}" * 9) for n in range(MAX_DEPTH + 1)]
    write(f"{MAX_DEPTH + 1}.tex", "")
    with pytest.raises(UserError, match="deep"):
        read_problem(chain[0])
    with pytest.raises(UserError, match="over the limit"):
        read_problem(chain[2])


def test_a_label_keeps_what_the_theorem_needs(write):
    picked = read_problem(write("main.tex", PAPER), "thm:main")
    context, statement = picked.split("% The statement to settle\n")
    assert statement.startswith(r"\begin{thm}[Main]") and statement.endswith("\\end{thm}\n")
    for needed in (r"\newcommand{\R}", r"\R^{#1}}", "$n$ is even", "Cited lemma", "A point is nice"):
        assert needed in context
    for dropped in ("unused", "A proof", "Unrelated", "Withdrawn", "Later prose"):
        assert dropped not in picked


@pytest.mark.parametrize(
    ("following", "kept"),
    [
        (r"Here $n$ is called \emph{good} if $6 \mid n$.", ["is called"]),
        (
            "We write\n\\begin{equation} f = \\half \\end{equation}\n\nwhere $g$ is odd.",
            ["f = ", "odd", "1/2"],
        ),
        ("Call $n$ good if it is even.\n\nHistory.\n\nLet dropped be.", ["is even"]),
        ("\\section{More}\nLet dropped be.", []),
        (r"\begin{proof} Let dropped be. \end{proof} Let dropped be.", []),
    ],
)
def test_a_label_keeps_the_definitions_that_directly_follow(following, kept):
    paper = (
        r"\def\half{1/2} \begin{conjecture}\label{c} Every $n$ is good. \end{conjecture}" + f"\n{following}"
    )
    picked = pick_theorem(paper, "c", "main.tex")
    assert all(part in picked for part in kept)
    assert "dropped" not in picked and "History" not in picked


def test_a_label_finds_macros_in_a_local_package(write):
    write("mine.sty", r"\newcommand{\eps}{\varepsilon}")
    main = write("main.tex", r"\usepackage{amsmath, mine}\begin{theorem}\label{t} $\eps > 0$\end{theorem}")
    assert r"\newcommand{\eps}{\varepsilon}" in read_problem(main, "t")


def test_a_wrong_label_says_what_to_do(write):
    with pytest.raises(UserError, match=re.escape("one of: lem:cited, lem:other, thm:main.")):
        read_problem(write("main.tex", PAPER), "thm:old")
    with pytest.raises(UserError, match="2 theorems"):
        read_problem(write("main.tex", PAPER.replace("lem:other", "thm:main")), "thm:main")
    with pytest.raises(UserError, match="is not one"):
        read_problem(write("main.md", PAPER), "thm:main")


def test_the_example_holds_two_problems():
    trace = read_problem(ROOT / "examples/tex_problem/main.tex", "thm:trace")
    assert r"\DeclareMathOperator{\tr}" in trace and "numerical radius" in trace
    assert "improved" not in trace


@pytest.mark.parametrize(
    ("definitions", "formula", "expected"),
    [
        (r"\newcommand\R{\mathbb R}\def\v#1#2{\R^#1_#2}", r"\v n{i+1}\Re", r"\mathbbR^n_{i+1}\Re"),
        (r"\DeclareMathOperator{\tr}{tr}\let\e\epsilon", r"\tr\e", r"\operatorname{tr}\epsilon"),
        (r"\DeclarePairedDelimiter{\abs}{|}{|}", r"\abs*{x}", r"\left|{x}\right|"),
        (r"\def\a{\a\a}", r"\a", r"\a"),
    ],
)
def test_macros_expand(definitions, formula, expected):
    assert expand(formula, split_macros(definitions)[0]).replace(" ", "") == expected


PIECES = [r"\begin{theorem}", r"\end{theorem}", r"\label{t}", r"\ref{t}", r"\def\a", r"\newcommand", r"\a"]


@settings(derandomize=True, deadline=None)
@given(st.lists(st.sampled_from([*PIECES, "{", "}", "[", "]", "#2", "\\", "\n"])).map("".join))
def test_broken_latex_gives_the_theorem_or_a_message(text):
    try:
        assert r"\label{t}" in pick_theorem(text, "t", "main.tex")
    except UserError as error:
        assert str(error).startswith("main.tex has ")


def test_a_label_may_name_its_type_as_cleveref_allows():
    theorem = r"\begin{lemma}\label[lemma]{t} All is well. \end{lemma}"
    assert pick_theorem(theorem, "t", "main.tex") == f"% The statement to settle\n{theorem}\n"
