"""Markdown with mathematics: where its formulas are, and its parser."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING

from models.printable import plain
from worker.documents.spans import Span
from worker.documents.tex.macros import Macro, split_macros
from worker.proof.posed import statement_in

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

FORMULA_MARK = "data-tex"  # The attribute that holds a formula on the page.
MAX_NESTING = 40  # Of Markdown's blocks. A list within a list takes two.

_CODE = r"^[ ]*(?P<fence>```|~~~) .*? (?:^[ ]*(?P=fence)|\Z) | `[^`\n]+`"
_DISPLAY = r"\{(?:equation|align|alignat|flalign|gather|multline|eqnarray|displaymath)\*?\}"
_INNER = r"\{(?:aligned|cases|array|[pbv]?matrix)\}"  # These belong in a formula, but models write them bare.
# Text with formulas of its own.
_TEXT = r"\\(?:text[a-z]*|[hm]box)\{(?=[^{}\n]*\$)(?>(?:[^{}\n]++|\{[^{}\n]*\})*)\}"
_GROUP = r"\{(?>(?:[^{}$]++|" * 5 + r"\{[^{}$]*+\}" + r")*)\}" * 5  # Nested up to six deep.
_OPEN_QUOTE = r"(?<!`)``(?=[^`]{1,400}?'')"
_UNTIL_TEXT = rf"(?>(?:[^$\\\n]++|(?!{_TEXT})\\.|\n(?!\n))*)"
_IN_DOLLARS = rf"(?!\$){_UNTIL_TEXT}(?>(?:{_TEXT}{_UNTIL_TEXT}){{0,12}})"
# Each branch stops at the next opener of its kind, so unclosed ones cost linear time.
_SPAN = re.compile(
    rf"""
      {_OPEN_QUOTE} | {_CODE}
    | \$\$ (?P<dollars> (?>(?:[^$\\]++|\\.|\$(?!\$))+) ) \$\$
    | \\\[ (?P<brackets> (?>(?:[^\\]++|\\[^][])+) ) \\\]
    | \\\\\[ (?P<escaped_brackets> (?>(?:[^\\]++|\\(?!\\[][]))+) ) \\\\\]
    | (?P<environment> \\begin{_DISPLAY} (?>(?:[^\\]++|\\(?!(?:begin|end){_DISPLAY}))*) \\end{_DISPLAY} )
    | (?P<inner> \\begin{_INNER} (?>(?:[^$\\]++|\\(?!(?:begin|end){_INNER}))*) \\end{_INNER} )
    | \\\( (?P<parentheses> (?>(?:[^\\]++|\\[^()])+) ) \\\)
    | \\\\\( (?P<escaped_parentheses> (?>(?:[^\\]++|\\(?!\\[()]))+) ) \\\\\)
    | \$ (?P<dollar> (?!\s){_IN_DOLLARS}(?<!\s) | [ ][^$\n]++(?<=[ ])
                  | (?=(?!\d)[^$\n]*?[\\^_=]){_IN_DOLLARS} ) \$ (?!\d)
    | (?P<boxed> \\boxed{_GROUP} )
    | \\.
    """,
    re.VERBOSE | re.DOTALL | re.MULTILINE,
)
_INLINE = ("dollar", "parentheses", "escaped_parentheses", "boxed")
# `plain` removes these control characters, so no text can forge a stand-in.
STAND_IN = re.compile("\x02(\\d+)\x03")


@cache
def parser() -> "MarkdownIt":
    """A Markdown parser that loads and links nothing. Indented code is off, as models indent their prose."""
    from markdown_it import MarkdownIt  # Slow to load, and a sweep's page has no use for it.

    unwanted = ["link", "image", "autolink", "reference", "entity", "code", "lheading"]
    return (
        MarkdownIt("commonmark", {"html": False, "maxNesting": MAX_NESTING}).enable("table").disable(unwanted)
    )


def stand_in(number: int) -> str:
    return f"\x02{number}\x03"


@dataclass(frozen=True)
class Formula:
    source: str  # With its delimiters.
    latex: str
    display: bool


def _formula(span: re.Match[str]) -> Formula | None:
    kind = span.lastgroup
    return None if kind is None or kind == "fence" else Formula(span[0], span[kind], kind not in _INLINE)


def formula_spans(text: str) -> Iterator[tuple[int, tuple[int, Formula | None]]]:
    """By where each formula starts, its end and itself. Code has None."""
    for span in _SPAN.finditer(text):
        if span.lastgroup or (span[0][0] != "\\" and span[0] != "``"):
            yield span.start(), (span.end(), _formula(span))


def code_spans(text: str) -> list[Span]:
    return [Span(start, end) for start, (end, formula) in formula_spans(text) if formula is None]


def shortened(text: str, limit: int) -> str:
    """The text on one line, of at most this length. It is not cut within a formula or code."""
    if len(line := " ".join(text.split())) <= limit:
        return line
    cuts = (start for start, (end, _) in formula_spans(line[: 50 * limit]) if start < limit - 1 < end)
    return line[: next(cuts, limit - 1)] + "…"


@dataclass(frozen=True)
class Masked:
    """A text with stand-ins for its formulas, whose `_`, `*`, `|` and line breaks Markdown must not read."""

    text: str
    formulas: list[Formula]

    @classmethod
    def of(cls, source: str) -> "Masked":
        formulas: list[Formula] = []

        def mask(span: re.Match[str]) -> str:
            if (formula := _formula(span)) is None:
                return span[0]
            formulas.append(formula)
            return stand_in(len(formulas) - 1)

        return cls(_SPAN.sub(mask, plain(source.replace("\r\n", "\n"))), formulas)

    def pieces(self, part: str) -> Iterator[str | Formula]:
        """A part of the masked text, as words and formulas in turn."""
        for index, piece in enumerate(STAND_IN.split(part)):
            yield self.formulas[int(piece)] if index % 2 else piece

    def restored(self, part: str) -> str:
        return STAND_IN.sub(lambda found: self.formulas[int(found[1])].source, part)


def without_preamble(problem: str) -> tuple[dict[str, Macro], str]:
    """A problem's macros, and the text that a reader would see."""
    macros, text = split_macros(problem)
    if (statement := statement_in(problem)) != problem:
        return macros, statement
    body = text.split(r"\begin{document}", 1)[-1].removeprefix("% Macros\n")
    return macros, re.sub(r"(?m)^% (?=\w)", "### ", body)
