"""Markdown with mathematics, parsed once for both the page and the LaTeX export."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING

from producer.inputs.tex.macros import Macro, split_macros
from producer.text.terminal import plain

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

_CODE = r"^[ ]*(?P<fence>```|~~~) .*? (?:^[ ]*(?P=fence)|\Z) | `[^`\n]+`"
_DISPLAY = r"\{(?:equation|align|gather|multline|eqnarray|displaymath)\*?\}"
# Each branch stops at the next opener of its kind, so unclosed ones cost linear time.
_SPAN = re.compile(
    rf"""
      {_CODE}
    | \$\$ (?P<dollars> (?:[^$\\]|\\.|\$(?!\$))++ ) \$\$
    | \\\[ (?P<brackets> (?:[^\\]|\\[^][])++ ) \\\]
    | (?P<environment> \\begin{_DISPLAY} (?:(?!\\(?:begin|end){_DISPLAY}).)*+ \\end{_DISPLAY} )
    | \\\( (?P<parentheses> (?:[^\\]|\\[^()])++ ) \\\)
    | \$ (?P<dollar> (?!\s)(?:[^$\\\n]|\\.|\n(?!\n))++(?<!\s) | [ ][^$\n]++(?<=[ ]) ) \$ (?!\d)
    | \\.
    """,
    re.VERBOSE | re.DOTALL | re.MULTILINE,
)
# The LaTeX that turns up between formulas, in .tex problems and in replies.
_TEX_PROSE = re.compile(
    _CODE
    + r"""
    | \\(?P<command>emph|textit|textbf|(?:sub)*section|paragraph|label|(?:eq|auto|[cC])?ref)\*?
      \{(?P<argument>[^{}\n]*)\}
    | \\begin\{(?P<begin>[a-zA-Z]+)\*?\} (?:\[(?P<title>[^][\n]*)\])?
    | \\end\{[a-zA-Z]+\*?\} | \\(?:maketitle|noindent|qed)\b
    | (?P<item>\\item\b) | (?P<tie>~(?=\\))
    | (?P<star>(?<=\^)\* | (?<=[a-zA-Z0-9)])\*(?=[a-zA-Z0-9(]))
    """,
    re.VERBOSE | re.DOTALL | re.MULTILINE,
)
_COMMANDS = {"emph": "*{}*", "textit": "*{}*", "textbf": "**{}**", "paragraph": "**{}**", "label": ""}
_MARKS = {"item": "-", "tie": "\N{NO-BREAK SPACE}", "star": r"\*"}  # As emphasis, 2*3*4 would read 234.
_UNTITLED = ("itemize", "enumerate", "center", "document")
# `plain` removes these control characters, so no text can forge a stand-in.
_STAND_IN = re.compile("\x02(\\d+)\x03")


@cache
def parser() -> "MarkdownIt":
    """Knows nothing that loads or links. Indented code is off because models indent their prose."""
    from markdown_it import MarkdownIt  # Slow to load, and a sweep's page has no use for it.

    unwanted = ["link", "image", "autolink", "reference", "entity", "code", "lheading"]
    return MarkdownIt("commonmark", {"html": False}).enable("table").disable(unwanted)


def _as_markdown(found: re.Match[str]) -> str:
    if command := found["command"]:
        form = "## {}" if command.endswith("section") else _COMMANDS.get(command, "[{}]")
        return form.format(found["argument"])
    if (name := found["begin"]) and name not in _UNTITLED:
        title = f" ({found['title']})" if found["title"] else ""
        return f"**{name.capitalize()}{title}.** "
    if found.lastgroup in _MARKS:
        return _MARKS[found.lastgroup]
    return "" if found[0].startswith("\\") else found[0]


@dataclass(frozen=True)
class Formula:
    source: str  # With its delimiters.
    latex: str
    display: bool


@dataclass(frozen=True)
class Masked:
    """A text with stand-ins for its formulas, whose `_`, `*`, `|` and line breaks Markdown must not read."""

    text: str
    formulas: list[Formula]

    @classmethod
    def of(cls, source: str) -> "Masked":
        formulas: list[Formula] = []

        def mask(span: re.Match[str]) -> str:
            kind = span.lastgroup
            if kind is None or kind == "fence":
                return span[0]
            formulas.append(Formula(span[0], span[kind], kind not in ("dollar", "parentheses")))
            return f"\x02{len(formulas) - 1}\x03"

        return cls(_SPAN.sub(mask, plain(source.replace("\r\n", "\n"))), formulas)

    def as_markdown(self) -> "Masked":
        """With Markdown for the LaTeX between the formulas, line for line."""
        return Masked(_TEX_PROSE.sub(_as_markdown, self.text), self.formulas)

    def pieces(self, part: str) -> Iterator[str | Formula]:
        """A part of the masked text, as words and formulas in turn."""
        for index, piece in enumerate(_STAND_IN.split(part)):
            yield self.formulas[int(piece)] if index % 2 else piece

    def restored(self, part: str) -> str:
        return _STAND_IN.sub(lambda found: self.formulas[int(found[1])].source, part)


def without_preamble(problem: str) -> tuple[dict[str, Macro], str]:
    """A problem's macros, and the text that a reader would see."""
    macros, text = split_macros(problem)
    body = text.split(r"\begin{document}", 1)[-1].removeprefix("% Macros\n")
    return macros, re.sub(r"(?m)^% (?=\w)", "### ", body)
