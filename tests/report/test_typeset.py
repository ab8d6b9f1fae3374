import re
from html.parser import HTMLParser

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from producer.report import typeset
from producer.report.markdown import without_preamble
from producer.report.typeset import Typesetter
from tests.report.samples import HOSTILE, ORDINARY

INERT = r"m[a-z]+|p|span|code|pre|em|strong|[ou]l|li|h[456r]|br|blockquote|t(able|head|body|[rhd])"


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
    [("$a_1*b_2*c$", "inline"), (r"\(a_1*b\)", "inline"), ("$$a_1\n-\nb$$", "block"), (r"\[a_1\]", "block")],
)
def test_all_four_delimiters_are_typeset(source, display):
    html = prose(f"So {source}.")
    assert f'<math display="{display}">' in html
    assert "<msub><mi>a</mi><mn>1</mn></msub>" in html


def test_ordinary_text_is_typeset_throughout():
    html = prose(ORDINARY)
    assert 'class="tex"' not in html
    for expected in ("It costs $5 or $6", "$not math$", "<table>", "𝐀", "ℂ", "<h5>Setting</h5>"):
        assert expected in html


def test_stars_that_are_arithmetic_are_kept():
    assert prose("2*3*4, A^*A A^*, *so*") == "<p>2*3*4, A^*A A^*, <em>so</em></p>\n"


def test_a_formula_inside_text_is_typeset():
    assert "<mtext>if\xa0</mtext><mi>n</mi>" in prose(r"$$1 \text{if $n$}$$")


@pytest.mark.parametrize("source", [r"$\nosuch{x}$", "$x^1^2$", "$50% of x$", r"$\def\a{\a\a}\a$"])
def test_a_formula_that_cannot_be_typeset_is_shown_whole(source):
    assert f'<code class="tex">{source}</code>' in prose(source)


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
    assert '<code class="tex">$y$</code>' in typesetter.phrase("$y$")
    assert typesetter.prose("*a* <b>") == '<pre class="source">*a* &lt;b&gt;</pre>'


def test_a_tex_problem_is_read_with_its_macros():
    macros, body = without_preamble(
        r"\documentclass{article}\newcommand{\C}{\mathbb{C}}\begin{document}"
        r"\begin{theorem}[Main]\label{t} All \emph{is} $\C$.\end{theorem}\end{document}"
    )
    html = Typesetter(macros).prose(body)
    assert html.startswith("<p><strong>Theorem (Main).</strong>  All <em>is</em> ")
    assert "ℂ" in html and "\\" not in html
