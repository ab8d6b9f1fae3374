import re
from html.parser import HTMLParser

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from producer.report import typeset
from producer.report.typeset import Typesetter
from tests.report.samples import HOSTILE, ORDINARY
from worker.proof.printing.markdown import without_preamble

INERT = r"p|span|code|pre|em|strong|[ou]l|li|h[456r]|br|blockquote|t(able|head|body|[rhd])"


def prose(text):
    return str(Typesetter().prose(text))


def assert_inert(html):
    class Checker(HTMLParser):
        def handle_starttag(self, tag, attributes):
            assert re.fullmatch(INERT, tag)
            for name, value in attributes:
                assert not re.match(r"on|href|src|style|id", name)
                assert name != "class" or value in ("inline", "display", "tex", "left", "right", "center")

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
    for expected in ("It costs $5 or $6", "$not math$", "<table>", "<h5>Setting</h5>"):
        assert expected in html


def test_latex_between_formulas_reads_as_prose():
    html = prose(r"By \eqref{a} and \cite[p. 2]{HJ}, ``$x$''---{\em not} ``y'' \emph{in \textbf{all}}.")
    assert re.sub("<span.*</span>", "x", html) == (
        "<p>By (a) and [HJ, p. 2], “x”—<em>not</em> “y” <em>in <strong>all</strong></em>.</p>\n"
    )


def test_stars_that_are_arithmetic_are_kept():
    assert prose("2*3*4, A^*A A^*, *so*") == "<p>2*3*4, A^*A A^*, <em>so</em></p>\n"


@pytest.mark.parametrize("text", HOSTILE)
def test_hostile_text_stays_text(text):
    assert_inert(prose(text))
    assert_inert(Typesetter().phrase(text))


@settings(derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(re.findall(r"\\\w+|\w+|\W", ORDINARY + "".join(HOSTILE)))).map("".join))
def test_any_mixture_stays_text_and_keeps_every_line(text):
    passages = Typesetter().passages(text, {2, 3})
    assert [line for passage in passages for line in passage.lines] == list(range(1, text.count("\n") + 2))
    assert_inert("".join(passage.html for passage in passages))


def test_a_marked_line_starts_a_passage_even_after_a_long_display():
    passages = Typesetter().passages("One\n$$\nx\n$$\nFive\nSix\n\nEight", {6})
    assert [passage.lines.start for passage in passages] == [1, 6, 8]
    assert passages[1].html == "<p>Six</p>\n"


@pytest.mark.parametrize("limit", ["MAX_SECONDS", "MAX_TEXT"])
def test_past_a_limit_text_is_shown_as_source(monkeypatch, limit):
    monkeypatch.setattr(typeset, limit, 0)
    typesetter = Typesetter()
    assert typesetter.phrase("$y$") == '<span class="inline"><code class="tex">$y$</code></span>'
    assert typesetter.prose("*a* <b>") == '<pre class="source">*a* &lt;b&gt;</pre>'


def test_a_tex_problem_is_read_with_its_macros():
    macros, body = without_preamble(
        r"\documentclass{article}\DeclareMathAlphabet{\s}{U}{rsfs}{m}{n}\newcommand{\C}{\s{C}}\begin{document}"
        r"\begin{theorem}[Main]\label{t} All \emph{is} $\C$.\end{theorem}\end{document}"
    )
    html = Typesetter(macros).prose(body)
    assert html.startswith("<p><strong>Theorem (Main).</strong>  All <em>is</em> ")
    assert re.search(r'data-tex=" *\\mathscr *{C} *"', html)
