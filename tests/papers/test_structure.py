"""Finding a paper's results, their proofs and what they use."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from models.errors import UserError
from producer.inputs.documents import read_document
from producer.inputs.notation import symbols_of
from producer.inputs.paper.earlier import earlier_results
from producer.inputs.paper.excerpts import Excerpts
from producer.inputs.paper.results import AUDITED
from producer.inputs.paper.structure import ParsedPaper
from producer.inputs.paper.warnings import warnings
from producer.kinds.search.earlier import assumptions_of
from tests.papers.writing import claim, latex, proof

A = claim("a", "Alpha.") + proof("Easy.")
B = claim("b", "Beta.") + proof("Easy too.")


@pytest.fixture
def read(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def paper(text, name="p.tex"):
        (path := tmp_path / name).write_text(text)
        return ParsedPaper(read_document(path.relative_to(tmp_path), "paper", packages=True))

    return paper


def uses(paper):
    return {each.label: [used.label for used in each.uses] for each in paper.claims()}


def excerpt(paper, label):
    return Excerpts(paper).of(paper.find(label))


def warned(paper):
    return list(warnings(paper, paper.claims(), whole=True))


@pytest.mark.parametrize(
    ("citing", "used"),
    [
        (r"By Lemma~\ref{a}.", ["a"]),
        (r"By \cref{a, b}.", ["a", "b"]),
        (r"\Cref*{b} and \autoref{a} apply.", ["b", "a"]),
        (r"By \crefrange{a}{b}.", ["a", "b"]),
        (r"By \hyperref[a]{that lemma}.", ["a"]),
        (r"By \lemref{b}.", ["b"]),
        ("By Lemma 2.", ["b"]),
        ("By Lemmas 1 and 2.", ["a", "b"]),
        ("By the previous lemma.", ["b"]),
        (r"By \cite[Lemma 2]{smith}.", []),
        (r"By Lemma 2 of \cite{smith}.", []),
        ("Easy. % By Lemma~\\ref{a}.", []),
        (r"With the notation of Lemma~\ref{a}.", []),
    ],
)
def test_what_a_proof_uses(read, citing, used):
    preamble = r"\newcommand{\lemref}[1]{Lemma~\ref{#1}}"
    assert uses(read(latex(A + B + claim("c", "Gamma.") + proof(citing), preamble)))["c"] == used


@pytest.mark.parametrize(
    "later",
    [
        proof("THE PROOF", r"[Proof of Theorem~\ref{main}]"),
        proof("THE PROOF", r"[Proof of \Cref{main}]"),
        proof("THE PROOF", r"[{Proof of Theorem \ref{main} from Lemma \ref{a}}]"),
        proof("THE PROOF", "[Proof of Theorem 1]"),
        proof("THE PROOF", "[Proof of the main theorem]"),
        "We can now prove Theorem~\\ref{main}.\n" + proof("THE PROOF"),
        "\\section{Proof of Theorem~\\ref{main}}\n" + proof("THE PROOF"),
        "\\section{Proof of Theorem~\\ref{main}}\nTHE PROOF\n",
        "\\noindent\\textbf{Proof of Theorem~\\ref{main}.} THE PROOF \\qed\n",
        "Theorem~\\ref{main} now follows from THE PROOF.\n",
        claim("again", "Main.", "theorem", r"[Theorem~\ref{main}, restated]") + proof("THE PROOF"),
    ],
)
def test_a_proof_that_comes_later(read, later):
    paper = read(latex(claim("main", "Main.", "theorem") + A + later))
    assert "THE PROOF" in excerpt(paper, "main").proof
    assert "THE PROOF" not in excerpt(paper, "a").proof
    assert list(uses(paper)) == ["main", "a"]


def test_a_label_inside_a_statement_or_a_proof_is_a_use_of_that_result(read):
    stated = claim("a", r"\begin{equation}\label{eq:1} x = 1 \end{equation}") + proof("Easy.")
    derived = claim("b", "Beta.") + proof("Hidden.\n\\begin{equation}\\label{eq:2} y = 2 \\end{equation}")
    paper = read(
        latex(stated + derived + claim("c", "Gamma.") + proof(r"Add \eqref{eq:1} and \eqref{eq:2}."))
    )
    assert uses(paper)["c"] == ["a", "b"]
    problem = excerpt(paper, "c").brief.problem
    assert "y = 2" in problem and "Hidden" not in problem


def test_a_claim_inside_a_proof_is_audited_apart(read):
    inner = claim("inner", "Inner.", "claim") + proof("INNER PROOF")
    quoted = claim("known", "A well-known bound.", "theorem")
    using = claim("user", "User.", "claim") + proof(r"By Theorem~\ref{known}.")
    paper = read(latex(claim("outer", "Outer.") + proof(f"Fix $X = 3$.\n{inner}{quoted}{using}Done.")))
    assert uses(paper)["outer"] == ["inner", "user"]
    assert "INNER PROOF" not in excerpt(paper, "outer").proof
    assert "Fix $X = 3$." in excerpt(paper, "inner").brief.problem
    assert "A well-known bound." in excerpt(paper, "user").proof
    assert not [each for each in warned(paper) if "circle" in each]


@pytest.mark.parametrize(
    ("before", "title", "after", "support"),
    [
        ("", r"[Brooks \cite{b}]", "", "cited"),
        ("", "[Hall's theorem]", "", "cited"),
        (r"The following is due to Hall~\cite{h}.", "", "", "cited"),
        (r"We improve a known bound \cite{h}.", "", "", "unproved"),
        (r"A bound was proved in \cite{h}. Here is the main result.", "", "", "unproved"),
        ("", "[Main bound]", "", "unproved"),
        ("", "", r"This follows from Lemma~\ref{a}.", "proved"),
    ],
)
def test_what_a_paper_offers_for_a_statement_with_no_marked_proof(read, before, title, after, support):
    paper = read(latex(f"{A}{before}\n{claim('t', 'Bound.', 'theorem', title)}{after}"))
    assert paper.find("t").support == support


def test_a_formula_that_the_prose_derives_from_a_lemma_rests_on_it(read):
    derived = "By Lemma~\\ref{a} we get\n\\begin{equation}\\label{key} x = 1 \\end{equation}\n"
    body = (
        claim("main", "Main.", "theorem")
        + A
        + derived
        + B
        + proof(r"By \eqref{key}.", "[Proof of Theorem A]")
    )
    assert uses(read(latex(body, r"\renewcommand{\thetheorem}{\Alph{theorem}}")))["main"] == ["a"]


def test_warnings(read):
    body = (
        claim("a", "Alpha.")
        + proof(r"By \ref{b} and \ref{gone}.")
        + claim("b", "Beta.")
        + proof(r"By \ref{a}, \ref{open} and \ref{bare}.")
        + claim("open", "Open.", "conjecture")
        + claim("bare", "Bare.")
        + claim("idle", "Idle.")
        + proof("Easy.")
    )
    paper = read(latex(body))
    assert [each.split(": ", 1)[-1].split(". If")[0] for each in warned(paper)] == [
        "a → b → a.",
        "open is used by b, and never proved.",
        "bare is used by b, and never proved.",
        "broken reference to gone.",
        "auditors are shown only what a proof cites.",
    ]
    assert "nothing under these names, so a step that depends on one of them has a gap: gone" in (
        excerpt(paper, "a").brief.problem
    )


def test_auditors_get_what_a_result_needs_and_no_more(read):
    def definition(text):
        return f"\\begin{{definition}}\n{text}\n\\end{{definition}}\n"

    body = (
        "\\section{Words}\n"
        + definition(r"A number is \emph{odious} if its \emph{digit weight} is odd.")
        + definition(r"The \emph{digit weight} counts the ones.")
        + definition(r"For $n \ge 0$, the \emph{Fermat number} $F_n$ is $2^{2^n} + 1$.")
        + definition(r"A ring is \emph{excellent} if UNRELATED holds.")
        + "Throughout, $p$ is an odd prime.\n\n"
        + claim("a", "Alpha.")
        + proof("OTHER PROOF")
        + B
        + "\\section{More}\n"
        + claim("c", r"No $F_n \in \N$ is odious.")
        + proof(r"By \ref{a} and \cite{euler}.")
        + "\\begin{thebibliography}{9}\\bibitem{euler} Euler, 1732. "
        + "\\bibitem{x} UNCITED\\end{thebibliography}"
    )
    preamble = "\\newcommand{\\N}{\\mathbb N}\n\\newcommand{\\unused}{UNUSED}"
    problem = excerpt(read(latex(body, preamble)), "c").brief.problem
    for needed in ("counts the ones", "2^{2^n}", "odd prime", "Alpha.", r"\mathbb N", "Euler, 1732"):
        assert needed in problem
    for needless in ("UNRELATED", "OTHER PROOF", "Beta.", "UNUSED", "UNCITED"):
        assert needless not in problem


@pytest.mark.parametrize(
    "text",
    [
        "## Lemma 1\nAlpha.\n### Proof\nEasy.\n## Theorem 2\nMain.\n### Proof\nBy Lemma 1. END\n",
        "## Lemma 1\nAlpha.\n## Proof\nEasy.\n## Theorem 2\nMain.\n## Proof\nBy Lemma 1. END\n",
        "**Lemma 1.** Alpha.\n\n*Proof.* Easy. ∎\n\n**Theorem 2** (M). Main.\n\n*Proof.* By Lemma 1. END\n",
        "##\xa0Lemma\xa01\nAlpha.\n### Proof\nEasy.\n## Theorem 2\nMain.\n### Proof\nBy Lemma\xa01. END\n",
        "Lemma 1. Alpha.\n\nProof. Easy.\n\nTheorem 2. Main.\n\nProof. By Lemma 1. END\n",
        "## LEMMA 1: small\nAlpha.\n\n**Proof:** Easy.\n## THEOREM 2\nMain.\n\n**Proof:** By lemma 1. END\n",
        "**Theorem 2.** Main.\n\n**Lemma 1.** Alpha.\n\n*Proof.* Easy.\n\n"
        "**Proof of Theorem 2.** By Lemma 1. END",
        "# Theorem 2\nMain.\n# Lemma 1\nAlpha.\n## Proof\nEasy.\n# Proof of Theorem 2\nBy Lemma 1. END\n",
        "## Lemma 1\nAlpha.\n### Proof\nEasy.\n## Theorem 2\nMain.\n### Proof\nBy Lemma 1.\n\n"
        "Corollary 4 of Jensen, *Completions* (1999) states:\n\n**Theorem (Smith).** Known.\n\nSo END\n",
        "**Lemma 1.** Alpha.\n\n*Proof.* Easy.\n\n**Theorem 2.** Main.\n\n*Proof.* By Lemma 1 and\n\n"
        "**Theorem (Smith).** Known.\n\n```\n**Lemma 3.** Code.\n```\n\nSo END ∎\n",
    ],
)
def test_markdown(read, text):
    paper = read(text, "p.md")
    assert uses(paper) == {"Lemma 1": [], "Theorem 2": ["Lemma 1"]}
    assert "END" in excerpt(paper, "Theorem 2").proof
    assert "Main" not in excerpt(paper, "Lemma 1").proof


def test_a_label_picks_a_result_and_what_it_rests_on(read):
    paper = read(latex(A + B + claim("c", "Gamma.") + proof(r"By \ref{a}.")))
    assert [each.label for each in paper.claims("lemma 3")] == ["a", "c"]
    with pytest.raises(UserError, match="Use one of: a, b, c"):
        paper.claims("d")


def test_an_open_environment_is_named_by_its_line(read):
    with pytest.raises(UserError, match=r"p.tex:\d+: \\begin\{proof\} is never closed"):
        read(latex(claim("a", "Alpha.") + "\\begin{proof} Easy.\n" + B))


def test_earlier_results_are_proved_and_do_not_give_the_target_away(tmp_path):
    body = (
        A
        + claim("open", "Open.", "conjecture")
        + claim("shaky", "Shaky.")
        + proof(r"By \ref{open}.")
        + claim("bare", "Bare.")
        + claim("twin", "Target.", "theorem")
        + proof("See below.")
        + claim("reworded", "Target, roughly.", "theorem", r"[Theorem~\ref{target}, informal]")
        + proof("See below.")
        + claim("consequence", "Half the target.")
        + proof(r"By \ref{target}.")
        + claim("target", "Target.", "theorem")
        + proof("Hard.")
        + B
    )
    (path := tmp_path / "p.tex").write_text(latex(body))
    assert [(each.label, each.name) for each in earlier_results(path, "target")] == [("a", "Lemma 1")]


PIECES = [
    *(
        f"\\{edge}{{{name}}}"
        for edge in ("begin", "end")
        for name in ("lemma", "proof", "solution", "corollary")
    ),
    *(A, B, proof("x", r"[Proof of \ref{a}]"), r"\ref{a}", r"\ref{b}", r"\label{a}", "[", "{", "$X$", "\n\n"),
    *(
        "\\section{Proof of Lemma 1}",
        "\n## Lemma 1\n",
        "\n### Proof\n",
        "\n**Theorem.** ",
        "\n*Proof.* ",
        "∎\n",
    ),
]


@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.lists(st.sampled_from(PIECES), max_size=12), st.sampled_from(["p.tex", "p.md"]))
def test_any_text_gives_traceable_proofs_or_a_message(tmp_path_factory, pieces, name):
    (path := tmp_path_factory.getbasetemp() / name).write_text("".join(pieces))
    try:
        paper = ParsedPaper(read_document(path, "paper"))
    except UserError:
        return
    warned(paper)
    assert len({each.label for each in paper.results}) == len(paper.results)
    for each in (Excerpts(paper).of(result) for result in paper.claims() if result.support in AUDITED):
        assert len(each.origins.lines) == each.proof.count("\n") + 1


def test_no_two_results_share_a_label(read):
    body = "".join(
        claim(label, f"Case {at}.") + proof("Easy.") for at, label in enumerate(["a", "a (2)", "a"])
    )
    assert [each.label for each in read(latex(body)).results] == ["a", "a (2)", "a (3)"]


@pytest.mark.parametrize("label", [r"\label", r"\label[lemma]"])
def test_a_label_is_no_part_of_an_assumption(tmp_path, label):
    (path := tmp_path / "p.tex").write_text(latex(A + B).replace(r"\label", label))
    assert [each.statement for each in assumptions_of(path, "b")] == ["Alpha."]


@pytest.mark.parametrize("label", [r"\label", r"\label[lemma]"])
def test_a_label_is_passed_over_in_prose_and_in_formulas(read, label):
    cited = read(latex(claim("a", r"\cite{x} Alpha.") + B).replace(r"\label", label))
    assert cited.find("a").support == "cited"
    assert read(f"**Lemma 1.** {label}{{a}} Alpha.\n\n**Proof.** Easy.\n", "p.md").find("a").label == "a"
    assert symbols_of(f"$x {label}{{a}}$") == symbols_of("$x$")
