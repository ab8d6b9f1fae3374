"""What a LaTeX paper's text keeps, and where each of its lines comes from."""

import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from models.errors import UserError
from producer.inputs.documents import read_document
from producer.inputs.paper.outline import outline_of, outline_warnings
from tests.support.needs import ROOT


def read(folder, text, **others):
    for name, content in {"main_tex": text, **others}.items():
        (folder / name.replace("_", ".")).write_bytes(content.encode())
    return read_document(folder / "main.tex", "paper")


@pytest.mark.parametrize(
    "text",
    [
        "% GONE\nKEPT",
        "a %\nKEPT % GONE {\n",
        "a % GONE\rKEPT",
        r"\iffalse GONE \iffalse GONE \else GONE \fi GONE \else KEPT \fi",
        r"\iftrue KEPT \ifx ab \else KEPT \fi \else GONE \fi",
        "\\iffalse GONE % \\fi\n $a \\iff b$ GONE \\fi KEPT",
        "\\if0\nGONE\n\\fi KEPT",
        r"\newif\iflong \iflong GONE \fi \longtrue \iflong KEPT \else GONE \fi \longfalse \iflong GONE \fi",
        r"\let\ifdraft\iffalse \ifdraft GONE \fi KEPT",
        r"\iffalse GONE \fi中文 KEPT",
        r"\excludecomment{old} \begin{old} GONE { \end{old} KEPT",
        r"\newenvironment{old}{\comment}{\endcomment} \begin{old} GONE \end{old} KEPT",
        r"\newcommand{\ignore}[1]{} \ignore{GONE {GONE}} KEPT",
        "\\long\\def\\ignore#1{%\n} \\ignore{GONE % }\n GONE} KEPT",
        r"\newcommand{\swap}[2]{#2} \swap{GONE}{KEPT}",
        r"\newcommand{\note}[1]{#1} \note{KEPT} \renewcommand{\note}[1]{} \note{GONE}",
        r"\usepackage[disable]{todonotes} \todo[inline]{GONE} KEPT",
        r"\begin{document} KEPT \end{document} GONE \input{missing}",
        "\\endinput KEPT\nGONE",
        r"\def\be{\begin{equation}} \newif\ifa \ifa GONE \fi KEPT",
    ],
)
def test_what_is_not_printed_is_left_out(tmp_path, text):
    kept = read(tmp_path, text).text
    assert "GONE" not in kept and kept.count("KEPT") == text.count("KEPT")


@pytest.mark.parametrize(
    "text",
    [
        r"\iffalse never closed",
        r"\iftrue \ifunknown a \else b \fi c \fi",
        r"\let\otherwise\else \iffalse a \otherwise b \fi",
        r"\newcommand{\hide}{\iffalse} a \newcommand{\stop}{\fi}",
        r"\newif\ifa \newcommand{\on}{\atrue} \on \ifa b \fi",
        r"\newif\ifa \atrue {\afalse} \ifa b \else c \fi",
        r"\newif\ifa \atrue \begin{quote}\afalse\end{quote} \ifa b \fi",
        r"\newif\ifa \ifx\b\c \atrue \else \afalse \fi \ifa b \fi",
        r"\newif\ifa \csname atrue\endcsname \ifa b \fi",
        r"\newif\ifa \setboolean{a}{true} \ifa b \fi",
        r"\newif\ifa \ifx\ifa\iffalse b \fi",
        r"\unless\iffalse a \fi",
        r"\providecommand{\note}[1]{} \note{a}",
        r"{\def\note#1{}} \note{a}",
        r"\ifx\a\b \def\note#1{#1} \else \def\note#1{} \fi \note{a}",
        r"\def\note#1{} \def\on{\def\note##1{##1}} \on \note{a}",
        r"\def\note#1{} \let\note\textbf \note{a}",
        r"\def\note#1{} \note{never closed",
        r"\newif\ifa \AtBeginDocument{\atrue} \afalse \ifa b \fi",
        r"\usepackage{todonotes} \todo{a}",
        r"\usepackage[disable]{todonotes} \setuptodonotes{disable=false} \todo{a}",
        r"\includecomment{comment} \begin{comment} a \end{comment}",
        r"\newtheorem{comment}{Comment} \begin{comment} a \end{comment}",
        r"\begin{comment} never closed",
        "\\ifx\\a\\b \\endinput \\fi\na",
        "\\def\\stop{\\end{document}}\na",
        "\\url{a%b} c \\lstinline|%| d\n\\begin{minted}{c}\n% e\n\\end{minted}",
        "\\catcode`\\%=12 50% of a",
        "\\MakeShortVerb{\\|} |%| a",
    ],
)
def test_what_may_be_printed_stays(tmp_path, text):
    assert read(tmp_path, text).text == text


def test_a_package_that_is_not_read_may_set_a_switch(tmp_path):
    text = r"\newif\ifa \usepackage{mine} \ifa b \fi"
    assert read(tmp_path, text, mine_sty=r"\atrue").text == text


def test_the_inputs_of_an_authors_macro_are_read(tmp_path):
    document = read(
        tmp_path, r"\def\dir{.}\newcommand{\chap}[1]{\input{\dir/#1}} \chap{a}", a_tex="CLAIM\r\n"
    )
    assert "CLAIM" in document.text
    assert document.sources[str(tmp_path / "a.tex")] == b"CLAIM\r\n"


def test_what_no_model_sees_is_named(tmp_path):
    [sentence] = read(tmp_path, "\\includepdf[pages=-]{proof.pdf}\n% \\includepdf{old.pdf}").unread
    assert "proof.pdf" in sentence


@pytest.mark.parametrize("opening", ["{", r"\iftrue "])
def test_deep_nesting_is_refused_at_its_line(tmp_path, opening):
    with pytest.raises(UserError, match=r"main.tex:2: .* nest over 255"):
        read(tmp_path, "\n" + opening * 10_000)


def test_the_parser_is_not_loaded_for_markdown(tmp_path):
    (path := tmp_path / "p.md").write_text("**Lemma 1.** $\\alpha > 0$.")
    program = (
        "import sys, pathlib, producer.kinds.search.drafting, producer.kinds.search.page\n"
        "from producer.inputs.paper.outline import outline_of\n"
        "from producer.inputs.documents import read_document\n"
        "outline_of(read_document(pathlib.Path(sys.argv[1]), 'paper'))\n"
        "assert 'pylatexenc' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", program, path], check=True, cwd=ROOT)


PIECES = [
    *(
        r"\iffalse ",
        r"\iftrue ",
        r"\else ",
        r"\fi ",
        r"\newif\ifa ",
        r"\atrue ",
        r"\ifa ",
        r"\def\x#1{}",
        r"\x{",
    ),
    *(r"\begin{comment}", r"\end{comment}", r"\endinput ", r"\begin{document}", r"\end{document}", r"\verb|"),
    *("{", "}", "%", "\\", "\n", "\n", "\n\n", "WORD", "WORD", "WORD"),
]


def numbered(pieces, mark):
    return "".join(f" {mark}{index}. " if each == "WORD" else each for index, each in enumerate(pieces))


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.lists(st.sampled_from([*PIECES, r"\input{a}"])), st.lists(st.sampled_from(PIECES)))
def test_every_kept_line_is_at_its_origin(tmp_path_factory, main, other):
    document = read(tmp_path_factory.getbasetemp(), "x" + numbered(main, "m"), a_tex=numbered(other, "a"))
    assert set(document.sources) == {file for file, _ in document.origins.lines}
    for line, (file, number) in zip(document.text.split("\n"), document.origins.lines, strict=True):
        source = iter(Path(file).read_text().split("\n")[number - 1])
        assert all(character in source for character in line.replace(" ", ""))


def test_an_authors_environment_may_have_inputs(tmp_path):
    text = "\\newenvironment{e}[1]{% \\input{gone}\n\\input{a}}{} \\begin{e}{% GONE\n}\\end{e}"
    kept = read(tmp_path, text, a_tex="CLAIM").text
    assert "CLAIM" in kept and "GONE" not in kept


def test_a_listed_file_is_read_as_verbatim_text(tmp_path):
    code = "a = n % 2\r\n\\begin{lemma}\r\n"
    document = read(tmp_path, "\\lstinputlisting[\n label=code]{f.py} See \\ref{code}.", f_py=code)
    assert "a = n % 2\n\\begin{lemma}\n\\end{verbatim} See" in document.text
    assert document.origins.lines[2] == (str(tmp_path / "f.py"), 1)
    assert not document.warnings and not outline_warnings(document) and not outline_of(document).statements


@pytest.mark.parametrize("arguments", ["[lastline=1]{f.py}", "{.env}", "{../f.py}", "{gone.py}"])
def test_a_listing_sends_nothing_that_is_not_printed_or_is_out_of_bounds(tmp_path, arguments):
    (tmp_path / "f.py").write_text("PRIVATE")
    (folder := tmp_path / "paper").mkdir()
    document = read(folder, f"\\lstinputlisting{arguments}", f_py="a\nPRIVATE", _env="PRIVATE")
    [warning] = document.warnings
    assert "PRIVATE" not in document.text and "no model sees" in warning
