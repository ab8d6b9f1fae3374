"""Formulas read as written, in Chromium. Above all, a negated one never reads as its opposite."""

import random
import re
import unicodedata

import pytest

from producer.report.bundle import bundle
from producer.report.typeset import Typesetter
from tests.report.samples import HOSTILE, ORDINARY
from worker.proof.printing.latex import ALLOWED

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


READINGS = {
    r"$\text{if $x>0$}$": "ifx>0",
    r"$a \equiv b \pmod{n}$": "a≡b(modn)",
    r"$\operatorname*{arg\,max}_x f$": "argmaxxf",
    r"\begin{alignat}{2} a &= b &\quad c &= d \end{alignat}": "a=bc=d",
    r"\begin{eqnarray} a &=& b \\[2pt] &<& c \end{eqnarray}": "a=b<c",
    r"\begin{equation}\label{eq:a_1} x \end{equation}": "x(eq:a_1)",
    r"\begin{equation}\label[inequality]{a} x \end{equation}": "x(a)",
    r"\begin{align} a &= b \tag{3} \\ c &= d \end{align}": "a=b(3)c=d",
    r"\begin{align} a &= b \tag{3} \\ c &= d \label{two} \end{align}": "a=b(3)c=d(two)",
    r"\begin{eqnarray} a &=& b \label{one} \\ &<& c \end{eqnarray}": "a=b(one)<c",
    r"$$\tag{$*$} x \overset{\eqref{a}}{=} y$$": "x=(a)y(∗)",
    r"$$\begin{array}{@{}c|c} 1 & 2 \\ \hline 3 & 4 \end{array}$$": "1234",
    "$$ x = 1 % a comment\n$$": "x=1",
    r"$\color{white} x + \textcolor{red}{y}$": "x+y",
    r"$\\{ x \\}$": "{x}",
    r"\\[ x^2 \\]": "x2",
    r"So \boxed{\frac{1}{2}}": "12",
    r"So $ = n^2$": "=n2",
    r"\begin{cases} 1 & x \end{cases}": "{1x",
}
UNCLEAR = [r"a \not", r"\not{}=", r"\not\quad=", r"\not\phantom{a}=", r"=\llap{/}", f"{{=}}{SLASH}"]
BROKEN = [r"\nosuch{x}", "x^1^2", "50% of x", "a % b = 0\n", r"\def\a{\a\a}\a", r"\frac{1}", r"\href{a}{b}"]
LONG = " + ".join(rf"\|A_{{{n}}} x\|^2" for n in range(14))


@pytest.fixture(scope="module")
def page(one_tab):
    carried = bundle(math=True)
    page = one_tab
    page.goto("about:blank")
    page.set_viewport_size({"width": 390, "height": 800})
    page.set_content(
        f'<!doctype html><meta http-equiv="Content-Security-Policy" content="{carried.policy}">'
        f"<style>{carried.style}</style><main></main><dialog></dialog><script>{carried.script}</script>"
    )
    page.evaluate("document.fonts.load('1em \"STIX Two Math\"')")
    yield page
    page.emulate_media(media="null", forced_colors="null")


def shown(page, texts):
    """For each text, what its formulas read as; None if one is left as source."""
    html = "".join(f'<div class="prose">{Typesetter().prose(text)}</div>' for text in texts)
    readings = page.evaluate(
        """(html) => {
          document.querySelector("main").innerHTML = html;
          enhance();
          return [...document.querySelectorAll(".prose")].map((text) => text.querySelector(".tex") ? null
            : [...text.querySelectorAll("math")].map((math) => math.textContent).join(""));
        }""",
        html,
    )
    return [each and re.sub("[\\s\u200b\u2061\ufe0e]", "", each) for each in readings]


def test_a_negated_relation_is_its_own_character(page):
    for character, spellings in OWN_CHARACTERS.items():
        readings = shown(page, [f"$a {spelling} b$" for spelling in spellings])
        assert {each.replace("n", "") for each in readings} == {f"a{character}b"}, spellings


def test_without_a_character_it_is_struck_for_the_eye_and_for_a_copy(page):
    assert all(SLASH in each for each in shown(page, [f"$a {latex} b$" for latex in STRUCK]))
    for colours in ("active", "none"):
        page.emulate_media(forced_colors=colours)
        shown(page, [r"$u \not\perp v$"])
        struck = page.locator("math").screenshot()
        page.locator(".tml-cancel").evaluate("stroke => stroke.style.visibility = 'hidden'")
        assert page.locator("math").screenshot() != struck


def test_no_slash_is_ever_lost(page):
    seeded = random.Random(0)
    places = ["$a {} b$", "$x^{{{}}}$", r"$\frac{{{} a}}{{2}}$", r"$\begin{{cases}} a & {} b \end{{cases}}$"]
    negations = [r"\not {}", r"\not{{{}}}", r"\centernot {}", r"\cancel{{{}}}", r"\not\!{}"]
    symbols = [*"=<>|:~&^_", *(f"\\{name}" for name in ALLOWED if name != "not")]
    cases = [(seeded.choice(places), seeded.choice(negations), symbol) for symbol in symbols]
    bare = shown(page, [place.format(symbol) for place, _, symbol in cases])
    negated = shown(page, [place.format(negation.format(symbol)) for place, negation, symbol in cases])
    assert sum(map(bool, negated)) > len(cases) / 2
    for case, *readings in zip(cases, bare, negated, strict=True):
        before, after = (unicodedata.normalize("NFD", each or "").count(SLASH) for each in readings)
        assert readings[1] is None or after > before, case


def test_formulas_read_as_written(page):
    assert dict(zip(READINGS, shown(page, READINGS), strict=True)) == READINGS
    assert all(symbol in shown(page, [ORDINARY])[0] for symbol in "𝐀ℂ⌊")
    assert page.evaluate(
        "[...document.fonts].some(font => font.family.includes('STIX') && font.status == 'loaded')"
    )
    shown(page, [r"$$a \\ b$$", r"$$a \pmod b$$"])
    assert page.locator("mtr").count() == 2


def test_what_cannot_be_set_faithfully_is_shown_whole_as_source(page):
    sources = [f"$${latex}$$" for latex in UNCLEAR + BROKEN]
    assert shown(page, sources) == [None] * len(sources)
    assert page.locator(".tex").all_text_contents() == sources


def test_a_formula_holds_nothing_but_mathematics(page):
    shown(page, [*HOSTILE, r"$a\hspace{-99em}b\label{cost}\rule{99em}{99em}$"])
    assert page.locator("math").count() > 3
    assert (
        page.locator("main :is(script, img, style, a, [id], [href], [onclick], [style*='99em'])").count() == 0
    )


def test_a_long_formula_wraps_or_shows_that_it_goes_on(page):
    edge = "part => part.getBoundingClientRect().right"
    shown(page, [f"So ${LONG} = Z$.", f"$${LONG} = Z$$"])
    assert all(last.evaluate(edge) < 390 for last in page.locator("mi:text-is('Z')").all())
    assert page.locator("mi:text-is('Z')").count() == 2 and page.locator(".more-right").count() == 0

    shown(page, [rf"So $\left({LONG}\right) Z$.", rf"$$\begin{{aligned}} a &= {LONG} Z \end{{aligned}}$$"])
    assert page.locator(".display.more-right").count() == 2
    page.emulate_media(media="print")
    assert all(last.evaluate(edge) < 390 for last in page.locator("mi:text-is('Z')").all())
    page.emulate_media(media="screen")
