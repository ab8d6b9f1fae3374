"""Markdown with mathematics, parsed once for both the page and the LaTeX export."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING

from models.printable import plain
from worker.documents.tex.macros import Macro, split_macros
from worker.proof.posed import statement_in

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

FORMULA_MARK = "data-tex"  # The attribute that holds a formula on the page.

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
# The LaTeX that turns up between formulas, in .tex problems and in replies.
_TEX_PROSE = re.compile(
    rf"(?<!`)``(?P<quoted>[^`]{{1,400}}?)'' | {_CODE}"
    r"""
    | \\(?P<command>emph|text(?:it|bf|tt|sc|rm|)|(?:sub)*section|paragraph|label|cite[pt]?|bibitem|[vh]space
                   |(?:eq|auto|[cC])?ref)\*?
      (?:\[(?P<option>[^][\n]*)\])? \{(?P<argument>(?>(?:[^{}]++|\{[^{}]*+\})*))\}
    | \{\\(?P<switch>em|it|bf)[ ]+(?P<switched>[^{}]*+)\}
    | \\begin\{(?P<begin>[a-zA-Z]+)\*?\} (?:\[(?P<title>[^][\n]*)\])?
    | \\end\{[a-zA-Z]+\*?\} | \\(?:maketitle|noindent|qed|(?:small|med|big)skip|newblock|nobreakdash)\b
    | (?P<item>\\item\b) | (?P<tie>~(?=\\)) | (?P<space>\\(?:q?quad|hfill)\b) | (?P<logo>\\LaTeX\b(?:\{\})?)
    | (?P<dash>(?<=[\w'\x03])---(?=[\w\x02{\\`]))
    | (?P<star>(?<=\^)\* | (?<=[a-zA-Z0-9)])\*(?=[a-zA-Z0-9(]))
    """,
    re.VERBOSE | re.DOTALL | re.MULTILINE,
)
_COMMANDS = (
    dict.fromkeys(("emph", "textit", "em", "it"), "*{}*")
    | dict.fromkeys(("textbf", "paragraph", "bf"), "**{}**")
    | dict.fromkeys(("text", "texttt", "textsc", "textrm"), "{}")
    | {"label": "", "vspace": "", "hspace": " ", "eqref": "({})"}
)
_MARKS = {"item": "-", "tie": "\N{NO-BREAK SPACE}", "space": "\N{EM SPACE}", "logo": "LaTeX", "dash": "—"}
_MARKS["star"] = r"\*"  # As emphasis, 2*3*4 would read 234.
_UNTITLED = ("itemize", "enumerate", "center", "document")
# `plain` removes these control characters, so no text can forge a stand-in.
_STAND_IN = re.compile("\x02(\\d+)\x03")


@cache
def parser() -> "MarkdownIt":
    """A Markdown parser that loads and links nothing. Indented code is off, as models indent their prose."""
    from markdown_it import MarkdownIt  # Slow to load, and a sweep's page has no use for it.

    unwanted = ["link", "image", "autolink", "reference", "entity", "code", "lheading"]
    return MarkdownIt("commonmark", {"html": False}).enable("table").disable(unwanted)


def _as_markdown(found: re.Match[str]) -> str:
    if command := found["command"] or found["switch"]:
        form = "## {}" if command.endswith("section") else _COMMANDS.get(command, "[{}]")
        argument = ", ".join(filter(None, found.group("argument", "switched", "option")))
        shown = form.format(_TEX_PROSE.sub(_as_markdown, argument))
        return shown + "\n" * (found[0].count("\n") - shown.count("\n"))
    if found["quoted"]:
        return f"“{_TEX_PROSE.sub(_as_markdown, found['quoted'])}”"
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
            formulas.append(Formula(span[0], span[kind], kind not in _INLINE))
            return f"\x02{len(formulas) - 1}\x03"

        return cls(_SPAN.sub(mask, plain(source.replace("\r\n", "\n"))), formulas)

    def as_markdown(self) -> "Masked":
        """The text with Markdown for the LaTeX between its formulas, line for line."""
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
    if (statement := statement_in(problem)) != problem:
        return macros, statement
    body = text.split(r"\begin{document}", 1)[-1].removeprefix("% Macros\n")
    return macros, re.sub(r"(?m)^% (?=\w)", "### ", body)
