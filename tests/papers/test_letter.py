import random
import re
from dataclasses import replace

import pytest
from markdown_it import MarkdownIt

from producer.kinds.audit.paper.letter import Letter, Point, as_latex, as_markdown
from producer.kinds.audit.paper.letter.quoting import passage
from tests.report.samples import HOSTILE, ORDINARY
from tests.report.test_latex import compiled
from worker.proof.printing.latex import ALLOWED

PRINTED = {"lem:gap": "Lemma 2.1", "lem:two": "Lemma 2.2", "main": "Theorem 1", "eq:sum": "(4)"}
MACROS = {
    r"\R": r"\newcommand{\R}{\mathbb{R}}",
    r"\lemref": r"\newcommand{\lemref}[1]{Lemma~\ref{#1}}",
    r"\be": r"\def\be{\begin{equation}}",
    r"\ee": r"\def\ee{\end{equation}}",
    r"\loop": r"\def\loop{\loop\loop}",
}
EMPTY = Letter("", "", "Reject.", [], [], [], [], PRINTED, MACROS)


def saying(text="Wrong.", quotation=""):
    return replace(EMPTY, major=[Point("Section 3", quotation, text)])


@pytest.mark.parametrize(
    ("written", "read"),
    [
        (r"By Lemma~\ref{lem:gap}.", "By Lemma 2.1."),
        (r"By \lemref{lem:gap}, yes.", "By Lemma 2.1, yes."),
        (r"By Lemmas \ref{lem:gap} and~\ref{lem:two}.", "By Lemmas 2.1 and 2.2."),
        (r"By \cref{lem:gap, main}.", "By Lemma 2.1 and Theorem 1."),
        (r"By (\ref{eq:sum}) and equation~\eqref{eq:sum}.", "By (4) and equation (4)."),
        ("The main step, `main`, needs lem:gap.", "The main step, Theorem 1, needs Lemma 2.1."),
        ("Lemma 2.1 (`lem:gap`) fails.", "Lemma 2.1 fails."),
        (r"See \ref{lost} or thm:lost.", "See a passage of the paper or a passage of the paper."),
        (r"So\label{lem:gap} by \cite{E} and \citep[p.~3]{E,F}.", "So by [E] and [E, F, p. 3]."),
        (r"\hyperref[main]{The theorem} holds.", "The theorem holds."),
        (r"$x \stackrel{\eqref{eq:sum}}{=} y$", r"$x \stackrel{\text{(4)}}{=} y$"),
        (r"\loop: \be x \in \R \label{eq:sum} \ee", r"\\loop: $$x \in \mathbb{R}$$"),
    ],
)
def test_labels_and_macros_read_as_printed(written, read):
    assert f"\n{read}\n" in as_markdown(saying(written))


@pytest.mark.parametrize(
    ("source", "quoted"),
    [
        (
            "\\begin{lemma}[Gap]\\label{lem:gap} % todo\nErd\\H{o}s--R\\'enyi is \\emph{sparse} in $\\R$.",
            r"Erdős–Rényi is *sparse* in $\mathbb{R}$.",
        ),
        ("We have \\begin{align} a &= b \\\\ c", "We have …"),
        ("a &= b \\end{align} So it holds. \\end{proof}", "So it holds."),
        ("and so $x$ is 50%[^1] of\n$$\nb\n$$", r"and so $x$ is 50% of $$b$$"),
        ("This sentence is long enough. " * 20, "This sentence is long enough. " * 13 + "…"),
        (
            "This sentence is long enough. " * 3 + "The fault,",
            "This sentence is long enough. " * 3 + "The fault,",
        ),
        ("Take $" + "x + " * 200 + "y$ now.", "Take …"),
    ],
)
def test_a_quotation_is_short_and_cuts_no_formula(source, quoted):
    assert f"\n> {quoted}\n" in as_markdown(saying(quotation=source))


@pytest.mark.parametrize(
    "edges",
    [
        (r"\begin{eqnarray*}", r"\end{eqnarray*}"),
        (r"\[ \begin{aligned}", r"\end{aligned} \]"),
        (r"$$\begin{aligned}", r"\end{aligned}$$"),
    ],
)
def test_a_row_of_a_display_is_quoted_as_a_formula(edges):
    lines = [r"\[ z \] So", edges[0], r"a &= b \\", r"&< \R \\", "&= d", edges[1], "Done."]
    [quoted] = re.findall("^> .*", as_markdown(saying(quotation=passage(lines, 4, 4))), re.M)
    assert re.fullmatch(r"> \$\$[^$]*< ?\\mathbb\{R\}[^$=]*\$\$", quoted)
    assert passage(lines, 7, 7) == "Done."


def test_its_own_words_are_a_referees():
    point = Point("Lemma 2.1", "", "Wrong.", "Mend it.", repair_checked=True)
    letter = Letter("T", "S.", "R.", [point], [replace(point, repair_checked=False)], ["M."], ["U."], {}, {})
    for write in (as_markdown, as_latex):
        assert not re.search(r"(?i)\b(audit|hunter|seat|panel|run|lane|simulated)", write(letter))
        assert write(letter).index("read afresh") < write(letter).index("2. Lemma 2.1")
        top = write(replace(letter, simulated=True))
        assert top.index("SIMULATED") < top.index("Summary")


PROSE = [
    *HOSTILE,
    *(
        "\n\n",
        "\n",
        "\n# ",
        "\n### 7. ",
        "\n===\n",
        "\n- ",
        "\n1. ",
        "\n> ",
        "\n```\n",
        "\n    ",
        "|",
        "<b>",
        "**",
    ),
    *(
        "*",
        "`",
        "$",
        "$$",
        "\\",
        "{",
        "}",
        "[",
        "](x)",
        "%",
        "é⏞√̸😀",
        r"\section{S}",
        r"\begin{proof}",
        r"\item ",
    ),
    *(
        r"\lemref{lem:gap}",
        r"\cref{lem:two}",
        " lem:gap ",
        r"\label{eq:sum}",
        r"\loop ",
        r"\be ",
        r"\ee ",
        "word",
    ),
]
MATH = [
    *"x1{}^_'&[]()*|.<~αℝ²′é",
    *(
        "{x}",
        "{x}",
        "^2",
        "_i",
        r"\\",
        r"\left(",
        r"\right)",
        r"\text{",
        r"\text{a}",
        r"\limits",
        "<b>",
        "](x)",
    ),
    *(
        rf"\{edge}{{{name}}}"
        for edge in ("begin", "end")
        for name in ("cases", "aligned", "array", "pmatrix")
    ),
]


def formula(rng):
    inside = " ".join(
        rng.choice(MATH) if rng.random() < 0.65 else f"\\{rng.choice(ALLOWED)}"
        for _ in range(rng.randint(1, 6))
    )
    around = (
        "%s",
        "x^%s",
        r"\left( %s \right)",
        r"\begin{array}{c|c} %s \end{array}",
        r"\begin{align}%s\end{align}",
    )
    return rng.choice((r"\(%s\)", r"\[%s\]")) % (rng.choice(around) % inside)


def scrawl(rng):
    return "".join(
        formula(rng) if rng.random() < 0.4 else rng.choice(PROSE) for _ in range(rng.randint(1, 14))
    )


@pytest.mark.parametrize("seed", range(4))
def test_whatever_models_write_only_prints(seed, tmp_path):
    rng = random.Random(seed)
    points = [Point("Here " + scrawl(rng), scrawl(rng), scrawl(rng), "So " + scrawl(rng)) for _ in range(60)]
    formulas = "\n\n".join(formula(rng) for _ in range(1500))
    summary = "\n\n".join((ORDINARY, formulas, "\\" * 30_000))
    letter = Letter(scrawl(rng), summary, "No.", points, [], ["M"], ["U" + scrawl(rng)], PRINTED, MACROS)
    markdown, latex = as_markdown(letter), as_latex(letter)
    blocks = MarkdownIt("commonmark").enable("table").parse(markdown)
    tokens = [token for block in blocks for token in (block, *(block.children or ()))]
    assert not {token.type for token in tokens} & {"html_block", "html_inline", "link_open", "image"}
    headings = [token.tag for token in blocks if token.type == "heading_open"]
    assert [headings.count(tag) for tag in ("h1", "h2", "h3")] == [1, 6, len(points)]
    assert (latex.count(r"\section*"), latex.count(r"\subsubsection*")) == (6, len(points))
    assert not re.search("lem:|eq:sum", markdown + latex)
    assert "secret" not in compiled(tmp_path, latex)
