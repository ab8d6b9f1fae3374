"""A negated formula never reads as its opposite."""

import html
import re
import unicodedata
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from producer import report
from producer.report.latex import ALLOWED, document
from producer.report.mathml import mathml

SLASH = "\u0338"
OWN_CHARACTERS = {
    "≠": [r"\not=", r"\not =", r"\not{=}", r"\not\mathrel{=}", r"\cancel{=}", r"\ne", f"={SLASH}"],
    "≰": [r"\not\le", r"\not\leq", r"\not\leqslant", r"\not{\le}", r"\not ≤", r"\nleq"],
    "≱": [r"\not\ge", r"\not\geq", r"\ngeq"],
    "≮": [r"\not<", r"\not\lt", r"\nless"],
    "≯": [r"\not>", r"\ngtr"],
    "∤": [r"\not|", r"\not\,|", r"\not\mid", r"\not\vert", r"\not\big|", r"\centernot\mid", r"\nmid"],
    "∦": [r"\not\|", r"\not\parallel", r"\nparallel"],
    "↛": [r"\not\to", r"\not\rightarrow", r"\not\longrightarrow", r"\nrightarrow"],
    "⇏": [r"\not\Rightarrow", r"\not\implies", r"\centernot{\implies}", r"\not\!\!\!\implies"],
    "⇎": [r"\not\iff", r"\not\Leftrightarrow"],
    "≢": [r"\not\equiv", r"\not \equiv_n", rf"\equiv{SLASH}"],
    "∉": [r"\not\in", r"\notin"],
    "∌": [r"\not\ni"],
    "≁": [r"\not\sim"],
    "⊈": [r"\not\subseteq"],
    "⊭": [r"\not\models"],
    "∄": [r"\not\exists"],
}
STRUCK = [r"\not\perp", r"\not\ll", r"\not R", r"\cancel{x+1}", r"\not\xrightarrow{p}", r"\not:=", r"\not\ne"]


def typeset(latex):
    return mathml(latex, display=False)


def slashes(markup):
    return unicodedata.normalize("NFD", html.unescape(markup)).count(SLASH) + markup.count("diagonalstrike")


@pytest.mark.parametrize(("character", "spellings"), OWN_CHARACTERS.items())
def test_a_negated_relation_is_its_own_character(character, spellings):
    for spelling in spellings:
        assert re.sub("<.*?>|n", "", typeset(f"a {spelling} b")) == f"a{character}b", spelling


@pytest.mark.parametrize("latex", STRUCK)
def test_without_a_character_it_is_struck(latex):
    assert '<menclose notation="updiagonalstrike">' in typeset(f"a {latex} b")


@pytest.mark.parametrize(
    "latex", [r"a \not", r"\not{}=", r"\not\quad=", r"\not\phantom{a}=", r"=\llap{/}", f"{{=}}{SLASH}"]
)
def test_a_slash_of_unclear_aim_is_shown_as_source(latex):
    assert typeset(latex) is None


def test_what_only_looks_like_a_negation_is_left_alone():
    assert slashes(typeset(r"\begin{matrix} a \\not \end{matrix} \notag")) == 0
    assert r"\not" in typeset(r"\text{a \not b}")


@settings(derandomize=True, deadline=None, max_examples=300)
@given(
    st.sampled_from(["a {} b", "x^{{{}}}", r"\frac{{{} a}}{{2}}", r"\begin{{cases}} a & {} b \end{{cases}}"]),
    st.sampled_from([r"\not {}", r"\not{{{}}}", r"\centernot {}", r"\cancel{{{}}}", r"\not\!{}"]),
    st.sampled_from([*"=<>|:~&^_", *(f"\\{name}" for name in ALLOWED if name != "not")]),
)
def test_no_slash_is_ever_lost(place, negation, symbol):
    markup = typeset(place.format(negation.format(symbol)))
    assert markup is None or slashes(markup) > slashes(typeset(place.format(symbol)) or "")


def test_the_latex_export_keeps_each_slash_on_its_symbol():
    source = document("", [], {"Proof": f"$a ={SLASH} b$, a ={SLASH} b, $a ≢ b$"}, {})
    assert r"\(a \not = b\), a \ensuremath{\ne} b, \(a \ensuremath{\not\equiv} b\)" in source


@pytest.mark.parametrize("media", [{}, {"forced_colors": "active"}], ids=["plain", "high contrast"])
def test_the_slash_is_drawn(browser, media):

    style = (Path(report.__file__).parent / "assets/report.css").read_text()
    page = browser.new_page(**media)
    page.set_content(f"<style>{style}</style>" + typeset(r"u \not\perp v"))
    struck = page.locator("math").screenshot()
    page.add_style_tag(content="menclose { background: none !important }")
    assert page.locator("math").screenshot() != struck
    assert page.evaluate("getComputedStyle(document.querySelector('menclose')).printColorAdjust") == "exact"
