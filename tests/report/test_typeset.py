import html as entities
import re
from html.parser import HTMLParser

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from producer.report import typeset
from producer.report.html import Link
from producer.report.typeset import Typesetter
from tests.report.samples import HOSTILE, ORDINARY
from worker.proof.posed import posed
from worker.proof.printing.markdown import shortened

INERT = r"p|div|span|code|pre|em|strong|u|s|su[bp]|small|ul|li|h[456]|br|blockquote|t(able|head|[rd])"
PREAMBLE = r"""\documentclass{amsart}\newtheorem{lemma}{Lemma}[section]\newcommand{\R}{\mathbb R}
\def\be{\begin{equation}}\def\ee{\end{equation}}\newcommand{\lem}[1]{Lemma~\ref{#1}}
\newenvironment{sketch}[1][Sketch]{\begin{proof}[#1]}{\end{proof}}\newtcolorbox{task}[1]{sharp, title={#1}}
"""


def prose(text):
    return str(Typesetter().prose(text))


def paper(body):
    text = f"{PREAMBLE}\\begin{{document}}\n{body}\n\\end{{document}}"
    return Typesetter(text), text


def reading(html):
    """Its words, with ‹source›, ⟨formulas⟩, and a bar after each cell."""
    html = re.sub(r'<span class="\w+" data-tex="([^"]*)">.*?</span>', r"⟨\1⟩", str(html), flags=re.S)
    html = re.sub(r'<code class="tex"[^>]*>(.*?)</code>', r"‹\1›", html, flags=re.S).replace("</td>", "|")
    html = re.sub(r'</(?:p|h\d|pre)>|<br>|(?<=</span>)(?=\s*<p class="t-par)', " ", html)
    return " ".join(entities.unescape(re.sub("<[^>]*>", "", html)).split())


def assert_inert(html):
    class Checker(HTMLParser):
        def handle_starttag(self, tag, attributes):
            assert re.fullmatch(INERT, tag)
            for name, value in attributes:
                assert name in ("class", "title", "colspan", "data-tex")
                assert name != "class" or re.fullmatch(r"inline|display|tex|(t-[a-z-]+ ?)+", value)

    Checker().feed(html)


@pytest.mark.parametrize(
    ("source", "display"),
    [
        ("$a_1*b*c$", "inline"),
        (r"\(a_1*b\)", "inline"),
        ("$$a_1\n-\nb$$", "display"),
        (r"\[a_1\]", "display"),
    ],
)
def test_all_four_delimiters_mark_a_formula(source, display):
    assert f'<span class="{display}" data-tex="a_1' in prose(f"So {source}.")


def test_what_is_no_formula_is_left_to_markdown():
    html = prose(ORDINARY)
    for expected in ("It costs $5 or $6", "$not math$", "<table", ">Setting</h5>"):
        assert expected in html


AS_MODELS_WRITE = {
    r"By \eqref{a} and \cite[p. 2]{HJ}, ``$x$''---{\em not} ``y''.": "By (a) and [HJ, p. 2], “⟨x⟩”—not “y”.",
    r"2*3*4, A^*A A^*, (a)_n + x_{1}, {1, 2}, A \ B, a~b": (
        r"2*3*4, A^*A A^*, (a)_n + x_{1}, {1, 2}, A \ B, a~b"
    ),
    r"Erd\H{o}s, G{\"o}del, Stra\ss e, 5\% of \{1\}": "Erdős, Gödel, Straße, 5% of {1}",
    "3. One\n7) Two\n   - Three": "3. One 7) Two • Three",
    "\\begin{enumerate}\n    \\item $k$ **is**\n    \\item[(c)] b\n\\item c\\end{enumerate}": (
        "1. ⟨k⟩ is (c) b 2. c"
    ),
    r"\begin{tabular}{lr} a & $b$ \\ \hline c & d \end{tabular}": "a | ⟨b⟩ | c | d |",
    r"\begin{thm}[Main] So.\end{thm} \begin{proof} Easy.\end{proof}": "Theorem (Main). So. Proof. Easy. ∎",
    r"\frac{1}{2} of \|x\| \phantom{hidden} \def\a{b}": (
        r"‹\frac{1}{2}› of ‹\|›x‹\|› ‹\phantom{hidden}› ‹\def\a{b}›"
    ),
    "| a |\n|---|\n| |x| is lost |": "| a | |---| | |x| is lost |",
    r"Before \begin{document} `\emph{x}`": r"Before ‹\begin{document}› \emph{x}",
    ">" * 50 + " deep": ">" * 50 + " deep",
}
AS_LATEX_PRINTS = {
    r"\section{A}\begin{lemma}[B]\label{l} In $\R$.\end{lemma} By \lem{l}, \cref{l}.": (
        r"1 A Lemma 1.1 (B). In ⟨\mathbb R⟩. By Lemma 1.1, Lemma 1.1."
    ),
    r"\be x \label{x}\ee \eqref{x} $\ref{x}$": r"⟨\begin{equation} x \tag{1}\end{equation}⟩ (1) ⟨\text{1}⟩",
    r"\begin{align}a\\b\notag\\c\label{c}\end{align}\ref{c}": (
        r"⟨\begin{align}a\tag{1}\\b\notag\\c\tag{2}\end{align}⟩2"
    ),
    r"\[x\tag{$*$}\label{s}\]\eqref{s}": r"⟨x\tag{$*$}⟩⟨\text{($*$)}⟩",
    r"\begin{enumerate}\item\begin{enumerate}\item\label{i} b\end{enumerate}\item c\end{enumerate}\ref{i}": (
        "1. (a) b 2. c (a)"
    ),
    r"\begin{enumerate}[(i)]\item a\end{enumerate}\begin{enumerate}[resume*]\item b\end{enumerate}": (
        "(i) a (ii) b"
    ),
    r"\begin{enumerate}[label=\textbf{H\arabic*}, start=0]\item a\end{enumerate}": "H0 a",
    r"\begin{enumerate}[{Case} 1:]\setcounter{enumi}{2}\item a\end{enumerate}": "Case 3: a",
    r"\begin{table}\begin{tabular}{@{}l*{2}{c}}\toprule\multicolumn{2}{c}{a}&b\\[2pt]\end{tabular}"
    r"\caption{C}\label{t}\end{table}Table~\ref{t}": "a | b | Table 1: C Table 1",
    r"\cite[p.~2]{b,z}\begin{thebibliography}{9}\bibitem{a} A\bibitem{b} B\end{thebibliography}": (
        "[2, z, p. 2] References [1] A [2] B"
    ),
    r"\begin{sketch} So.\end{sketch}\begin{task}{Erd\H os, 75} Is it?\end{task}": (
        "Sketch. So. ∎ Erdős, 75 Is it?"
    ),
    r"``a''--b, $5$6, **c**, {d}\footnote{E.} \verb|\f%| \S 3": r"“a”–b, ⟨5⟩6, **c**, d [E.] \f% §3",
    r"\nosuch{a} \hmm{So $x$} \begin{odd} b \end{odd} $ c": (
        r"‹\nosuch{a}› ‹\hmm{›So ⟨x⟩‹}› ‹\begin{odd}› b ‹\end{odd}› ‹$› c"
    ),
    r"\href{http://a.b/%20}{A} \texorpdfstring{$x$}{x}": "A ⟨x⟩",
    r"\def\v{1}\v{} \def\v{2}\v{} \def\loop{\loop}\loop": r"1 2 ‹\loop›",
}


@pytest.mark.parametrize(("text", "expected"), AS_MODELS_WRITE.items())
def test_markdown_with_latex_in_it_reads_as_meant(text, expected):
    assert reading(prose(text)) == expected


@pytest.mark.parametrize(("body", "expected"), AS_LATEX_PRINTS.items())
def test_a_document_reads_as_latex_prints_it(body, expected):
    typesetter, text = paper(body)
    assert reading(typesetter.prose(text)) == expected


def test_a_phrase_has_only_spans_and_one_line_is_no_list():
    html = Typesetter().phrase(ORDINARY)
    assert set(re.findall(r"<(\w+)", html)) == {"span", "strong", "code"} and "t-item" in html
    assert Typesetter().phrase("- 5 is *odd*") == "- 5 is <em>odd</em>"
    assert Typesetter().typed("# f\n  *a*, __b__") == "# f\n  *a*, __b__"


def test_what_is_said_of_a_paper_has_its_macros_and_names():
    typesetter, _ = paper(r"\section{A}\begin{lemma}\label{lem:a} So.\end{lemma}")
    typesetter.link(dict.fromkeys(("lem:a", "Lemma 1.1"), Link("a", "Lemma 1.1")), {"lem:a": "a"})
    html = typesetter.phrase(
        r"$\R$: \lem{lem:a}, lemma lem:a, `lem:a`, Lemma 1.1; not [Lemma 1.1] or Lemma 1.12"
    )
    assert reading(html) == r"⟨\mathbb R⟩: " + "Lemma 1.1, " * 3 + "Lemma 1.1; not [Lemma 1.1] or Lemma 1.12"
    assert html.count('<a href="#a">') == 4


def test_a_statement_of_a_paper_has_its_number_and_references():
    statement = r"\begin{lemma}\label{b} As \ref{a}, in $\R$.\end{lemma}"
    problem = posed(
        paper(r"\section{A}\begin{lemma}\label{a} Far.\end{lemma}" + statement)[1], statement, whole=True
    )
    assert reading(Typesetter(problem).statement(problem)) == r"Lemma 1.2. As 1.1, in ⟨\mathbb R⟩."


@pytest.mark.parametrize("text", HOSTILE)
def test_hostile_text_stays_text(text):
    assert_inert(prose(text))
    assert_inert(Typesetter().phrase(text))


WORDS = re.findall(
    r"\\(?:begin|end)\{\w+\}|\\\w+|\w+|\W", "".join((ORDINARY, *HOSTILE, *AS_MODELS_WRITE, *AS_LATEX_PRINTS))
)


@settings(derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(WORDS), max_size=60).map("".join), st.sampled_from(("a.tex", "a.md")))
def test_any_mixture_stays_text_and_keeps_every_line(text, file):
    typesetter = Typesetter()
    typesetter.learn(text, file)
    passages = typesetter.passages(text, {2, 3})
    assert [line for passage in passages for line in passage.lines] == list(range(1, text.count("\n") + 2))
    assert_inert("".join(passage.html for passage in passages))


def test_a_marked_line_starts_a_passage_even_after_a_long_display():
    passages = Typesetter().passages("One\n$$\nx\n$$\nFive\nSix\n\nEight", {6})
    assert [passage.lines.start for passage in passages] == [1, 6, 8]
    assert reading(passages[1].html) == "Six"


def test_a_list_goes_on_across_passages_and_macros_keep_their_lines():
    typesetter, text = paper("\\begin{enumerate}\n\\item \\lem\n{a}\nb\nc\n\\item d\n\\end{enumerate}")
    found = [(each.lines.start, reading(each.html)) for each in typesetter.passages(text, {9})]
    assert found == [(1, ""), (5, "1. Lemma [a] b"), (9, "c"), (10, "2. d")]


@pytest.mark.parametrize("limit", ["MAX_SECONDS", "MAX_TEXT"])
def test_past_a_limit_text_is_shown_as_source_and_keeps_its_lines(monkeypatch, limit):
    monkeypatch.setattr(typeset, limit, -1)
    typesetter = Typesetter()
    assert reading(typesetter.phrase("$y$")) == "‹$y$›"
    passages = typesetter.passages("*a* <b>\nb\nc", {3})
    assert [(each.lines.start, reading(each.html)) for each in passages] == [(1, "*a* <b> b"), (3, "c")]
    assert all("t-long-source" in each.html for each in passages)


def test_nothing_is_cut_inside_a_formula():
    assert [shortened("So $a + b$ is odd.", limit) for limit in (8, 14, 18)] == [
        "So …",
        "So $a + b$ is…",
        "So $a + b$ is odd.",
    ]
