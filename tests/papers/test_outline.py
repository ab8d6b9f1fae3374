"""What a paper's markup says of its statements, proofs, numbers and references."""

import re
import shutil
import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from models.errors import UserError
from producer.inputs.documents import read_document
from producer.inputs.paper.outline import outline_of, outline_warnings
from tests.papers.writing import claim, latex, proof
from worker.proof.outline.lookup import find_statement
from worker.proof.outline.markdown import outline_of_markdown, outlined

A = claim("a", "Alpha.") + proof("Easy.")
B = claim("b", "Beta.") + proof("Easy too.")


@pytest.fixture
def read(tmp_path):
    def document(text):
        (path := tmp_path / "p.tex").write_text(text)
        return read_document(path, "paper", packages=True)

    return document


def passage(text, spans):
    return "\n".join(line for first, last in spans for line in text.split("\n")[first - 1 : last])


def proof_of(text, outline, name):
    return passage(text, find_statement(outline, name, "p").proofs)


def cited(outline):
    """The statements that the last proof points at."""
    [(first, last)] = outline.statements[-1].proofs
    lines = {at for line, at in outline.references if first <= line <= last}
    return [each.label or each.name for each in outline.statements if each.statement[0][0] in lines]


@pytest.mark.parametrize(
    ("citing", "used"),
    [
        (r"By Lemma~\ref{a}.", "a"),
        (r"By \cref{a, b} and \autoref*{c}.", "abc"),
        (r"By \crefrange{a}{c}.", "abc"),
        (r"By Lemmas \ref{a}--\ref{c}.", "abc"),
        (r"By \hyperref[a]{that lemma}.", "a"),
        (r"By \lemref{b}.", "b"),
        ("By Lemmas 1 and 3.", "ac"),
        ("By Lemmas 1–3.", "abc"),
        ("By the previous lemma.", ""),
        (r"By \cite[Lemma 2]{smith} and [4, Lemma 1].", ""),
        (r"By \verb|\ref{a} Lemma 2|.", ""),
    ],
)
def test_references(read, citing, used):
    body = A + B + claim("c", "Gamma.") + claim("d", "Delta.") + proof(citing)
    assert "".join(cited(outline_of(read(latex(body, r"\newcommand{\lemref}[1]{Lemma~\ref{#1}}"))))) == used


@pytest.mark.parametrize(
    "later",
    [
        proof("THE PROOF"),
        proof("THE PROOF", r"[Proof of \Cref{main}]"),
        proof("THE PROOF", r"[{Proof of Theorem \ref{main} from Lemma \ref{a}}]"),
        claim("open", "Open.") + proof("THE PROOF", "[Proof of Theorem 1]"),
        claim("open", "Open.") + "\\section{On Theorem~\\ref{main}}\n" + B + proof("THE PROOF"),
        "\\section{Proof of Theorem~\\ref{main}}\n" + B + proof("THE PROOF"),
        "\\section{Proof of Theorem~\\ref{main}}\nTHE PROOF\n",
        "\\noindent\\textbf{Proof of Theorem~\\ref{main}.} THE PROOF \\qed\n",
    ],
)
def test_a_proof_that_comes_later(read, later):
    document = read(latex(claim("main", "Main.", "theorem") + A + later))
    outline = outline_of(document)
    assert [
        each.label for each in outline.statements if "THE PROOF" in passage(document.text, each.proofs)
    ] == ["main"]
    assert "Easy" not in proof_of(document.text, outline, "main")


def test_a_proof_with_no_owner_belongs_to_nobody(read):
    document = read(latex(A + proof("STRAY")))
    assert "STRAY" not in proof_of(document.text, outline_of(document), "a")


@pytest.mark.parametrize(
    ("preamble", "body", "found"),
    [
        (r"\newtheorem{u}{Unconditional Theorem}", claim("x", "X.", "u"), "Unconditional Theorem 1 own"),
        (r"\newtheorem*{u}{Th\'eor\`eme}", claim("x", "X.", "u"), "Théorème own"),
        (r"\declaretheorem[name=Principle]{u}", claim("x", "X.", "u"), "Principle 1 own"),
        (r"\newtheoremrep{u}{Lemma}", claim("x", "X.", "urep"), "Lemma 1 own"),
        (r"\newtheorem{u}{Remark}", claim("x", "X.", "u"), ""),
        (r"\newtheorem{u}{Remark}", claim("x", "X.", "u") + proof("So."), "Remark 1 own"),
        (r"\newtheorem{u}{Exercise}", claim("x", "X.", "u"), "Exercise 1 conjectured"),
        (
            r"\newcommand{\thm}[2]{\begin{theorem}\label{#1}#2\end{theorem}}",
            "\\thm{x}{\nX.}",
            "Theorem 1 own",
        ),
        (
            r"\def\bl{\begin{lemma}}\def\el{\end{lemma}}",
            "\\bl[\\cite{e}]\\label{x}\nX.\\el",
            "Lemma 1 quoted",
        ),
        (r"\newenvironment{u}{\begin{lemma}}{\end{lemma}}", claim("x", "X.", "u"), "Lemma 1 own"),
        ("", claim("x", "X.", "definition"), "Definition 1 definition"),
        ("", claim("x", r"\cite{e} X."), "Lemma 1 quoted"),
        ("", claim("x", r"\cite{e} X.") + proof("So."), "Lemma 1 own"),
        ("", claim("x", "X.", title=r"[Improving \cite{e}, 2024, a conjecture]"), "Lemma 1 own"),
        ("", r"\textbf{Lemma 7.}\label{x} X.", "Lemma 7 own"),
    ],
)
def test_statements(read, preamble, body, found):
    document = read(latex(body, preamble))
    statements = outline_of(document).statements
    assert "".join(f"{each.name} {each.offered}" for each in statements) == found
    assert all(each.label == "x" and "X." in passage(document.text, each.statement) for each in statements)


def test_a_restatement_by_command_is_the_same_statement(read):
    body = (
        "\\begin{restatable}[T]{theorem}{main}\\label{m}\nM.\n\\end{restatable}\n"
        + A
        + "\\main*\n"
        + proof("LATE")
    )
    document = read(latex(body))
    main, _ = outline_of(document).statements
    assert len(main.statement) == 2 and "LATE" in passage(document.text, main.proofs)


NUMBERED = r"""\documentclass{book}\usepackage{amsmath,amsthm}
\newtheorem{thm}{Theorem}[section]\newtheorem{lem}[thm]{Lemma}
\newtheorem{main}{Theorem}\renewcommand{\themain}{\Alph{main}}
\def\be{\begin{equation}}\def\ee{\end{equation}}
\title{A \emph{book}\thanks{None.}}
\begin{document}
\chapter{One}\label{c1} \section{First}\label{s1}
\begin{main}\label{m} \be x \label{e1} \ee \end{main}
\begin{thm}\begin{enumerate} \item a \item \label{i} b \end{enumerate}\label{t} \end{thm}
\begin{align} a \label{e2} \\ b \nonumber
\\ \begin{cases} c \\ d \end{cases} \label{e3} \\ e \tag{T}\label{e4} \end{align}
\begin{subequations}\label{e5}\begin{gather} a \\ b \label{e6} \end{gather}\end{subequations}
\section*{Aside} \setcounter{thm}{6} \begin{lem}\label{l} \be y \label{e7} \ee \end{lem}
\begin{figure}\caption{F}\label{f}\end{figure}
\appendix \chapter{Two}\label{c2} \section{Last} \begin{lem}\label{k} z \end{lem}
\end{document}
"""
PRINTED = {"c1": "Chapter 1", "s1": "Section 1.1", "m": "Theorem A", "i": "item 2", "t": "Theorem 1.1.1"}
PRINTED |= {"e1": "(1.1)", "e2": "(1.2)", "e3": "(1.3)", "e4": "(T)", "e5": "(1.4)", "e6": "(1.4b)"}
PRINTED |= {"e7": "(1.5)", "l": "Lemma 1.1.7", "c2": "Appendix A", "k": "Lemma A.1.1"}


def test_numbers_and_sections(read):
    outline = outline_of(read(NUMBERED))
    assert outline.printed == PRINTED
    assert (outline.title, outline.body, outline.front) == ("A book", (7, 15), ((5, 5), (7, 15)))
    assert [(each.name, each.level) for each in outline.sections[:3]] == [
        ("Chapter 1", 0),
        ("Section 1.1", 1),
        ("“Aside”", 1),
    ]
    assert outline.macros[r"\be"] == r"\def\be{\begin{equation}}"


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_latex_prints_the_same_numbers(read, tmp_path):
    read(NUMBERED)
    subprocess.run(["pdflatex", "-interaction=batchmode", "-draftmode", "p.tex"], cwd=tmp_path, check=True)
    numbers = dict(re.findall(r"\\newlabel\{(\w+)\}\{\{+([^{}]*)", (tmp_path / "p.aux").read_text()))
    assert all(numbers[label] == name.split()[-1].strip("()") for label, name in PRINTED.items())


def test_warnings(read):
    document = read(latex(A + A + "\\ref{gone}\n\\begin{proof}"))
    assert [re.sub(r".*p\.tex:|\. .*", "", each) for each in outline_warnings(document)] == [
        "11: the label a occurs again",
        "18: broken reference to gone.",
        "19: \\begin{proof} is never closed.",
    ]


def test_deep_nesting_is_refused_at_its_line(read):
    with pytest.raises(UserError, match=r"p.tex:1: statements and proofs nest over 20"):
        outline_of(read(r"\begin{proof}" * 1000))


def test_macros_that_call_themselves_end(read):
    assert not outline_of(read(r"\def\a{\label{x}" + r"\a" * 50 + r"} \a")).statements


@pytest.mark.parametrize(
    "text",
    [
        "## Lemma 1\nAlpha.\n### Proof\nEasy.\n## Theorem 2\nMain.\n### Proof\nBy Lemma 1. END\n",
        "## Lemma 1\n**Lemma 1.** Alpha.\n## Proof\nEasy.\n"
        "## Theorem 2\nMain.\n## Proof\nBy Lemma\xa01. END\n",
        "**Lemma 1.** Alpha.\n\n*Proof.* Easy. ∎\n\n**Theorem 2** (M). Main.\n\n*Proof.* By Lemma 1. END\n",
        "Lemma 1. Alpha.\n\nProof. Easy.\n\nTheorem 2. Main.\n\nProof. It holds by\nLemma 1. END\n",
        "## LEMMA 1: small\nAlpha.\n\n**Proof:** Easy.\n## THEOREM 2\nMain.\n\n**Proof:** By lemma 1. END\n",
        "# Lemma 1\nAlpha.\n## Proof\nEasy.\n# Theorem 2\nMain.\n# Aside\n"
        "# Proof of Theorem 2\nBy Lemma 1. END\n",
        "**Lemma 1.** Alpha.\n\n*Proof.* Easy.\n\n**Theorem 2.** Main.\n\n*Proof.* By Lemma 1 and\n\n"
        "```\n**Lemma 3.** Code.\n```\n\nSo END ∎\n",
    ],
)
def test_markdown(text):
    outline = outline_of_markdown(text)
    assert [each.name for each in outline.statements] == ["Lemma 1", "Theorem 2"]
    assert "Lemma 1" in cited(outline)
    assert "END" in proof_of(text, outline, "theorem 2") and "Main" not in proof_of(text, outline, "Lemma 1")


def test_a_claim_stays_in_the_proof_around_it():
    text = "**Lemma 1.** A.\n\n*Proof.* So.\n\n**Claim 1.** B.\n\n*Proof.* INNER ∎\n\nEND ∎\n\nProse.\n"
    outline = outline_of_markdown(text)
    assert [each.proofs for each in outline.statements] == [((3, 9),), ((7, 7),)]


def test_a_table_of_contents_has_no_headings():
    text = "1. Basic facts 1\n2. More facts 4\n1. Basic facts\nLemma 1.1. So."
    outline = outlined(text, [1]).outline
    assert [each.lines for each in outline.sections] == [(3, 4)] and len(outline.statements) == 1


def test_no_proof_is_cut_at_a_page_break():
    text = "1 Introduction\nTheorem 1. So.\nProof. It starts and\n1\n2 A. AUTHOR\n2 A NOTE\n"
    text += "ends. □\nProse.\n2 More\nx"
    outline = outlined(text, [1, 5]).outline
    assert outline.statements[0].proofs == ((3, 7),)
    assert [each.lines for each in outline.sections] == [(1, 8), (9, 10)]


PIECES = [
    *(
        f"\\{edge}{{{name}}}"
        for edge in ("begin", "end")
        for name in ("lemma", "proof", "align", "document", "u")
    ),
    *(A, proof("x", r"[Proof of \ref{a}]"), r"\ref{a}", r"\label{a}", "[", "]", "{", "}", "\n\n", "\\", "#1"),
    *(
        r"\def\a#1",
        r"\a",
        r"\newenvironment{u}",
        r"\newtheorem",
        r"\section",
        "{Proof of Lemma 1}",
        r"\title",
    ),
    *(
        "\n## Lemma 1\n",
        "\n### Proof\n",
        "\n# A\n",
        "\n**Theorem.** ",
        "\n*Proof.* ",
        "\n\\textbf{Proof.}",
        "∎\n",
    ),
]


@settings(derandomize=True, max_examples=400, deadline=None)
@given(st.lists(st.sampled_from(PIECES), max_size=20), st.sampled_from(["p.tex", "p.md"]))
def test_any_text_has_an_outline_within_its_lines(tmp_path_factory, pieces, name):
    (path := tmp_path_factory.getbasetemp() / name).write_text("x\n" + "".join(pieces))
    document = read_document(path, "paper")
    outline = outline_of(document)
    spans = [span for each in outline.statements for span in (*each.statement, *each.proofs)]
    spans += [outline.body, *outline.front, *(each.lines for each in outline.sections)]
    assert all(1 <= first <= last <= len(document.origins.lines) for first, last in spans)


def test_one_macro_may_hold_a_statement_and_its_proof(read):
    preamble = r"\newcommand{\both}[2]{\begin{lemma}#1\end{lemma}\begin{proof}#2\end{proof}}"
    document = read(latex("\\both{A\nB}{\nC\nD}", preamble))
    [each] = outline_of(document).statements
    assert (each.statement, each.proofs) == (((4, 5),), ((5, 7),))


def test_an_abstract_that_is_not_marked_as_one_is_in_the_front():
    text = "# Title\n\n**Abstract**\n\nWe prove much.\n\n## 1 First\n\nA.\n\n## 2 Second\n\nB."
    [(first, last)] = outline_of_markdown(text).front
    assert first == 1 and 9 <= last < 11
