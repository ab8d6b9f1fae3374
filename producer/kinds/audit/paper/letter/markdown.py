"""The letter as Markdown. Texts are parsed and written again, so headings and bold type are only ours."""

import re
from collections.abc import Iterable, Iterator
from itertools import groupby

from producer.kinds.audit.paper.letter.layout import HEADING, SIMULATED, Style, parts
from producer.kinds.audit.paper.letter.records import Letter
from worker.proof.printing.latex import printable
from worker.proof.printing.tree.names import Names
from worker.proof.printing.tree.nodes import BULLET, STRESSED, Kind, Node, leaves
from worker.proof.printing.tree.reader import read
from worker.proof.printing.tree.source import Syntax

_FORMS = {
    Style.TITLE: "Paper: {}",
    Style.SECTION: "## {}",
    Style.POINT: "### {}",
    Style.QUOTATION: "> {}",
    Style.LEAD: "**{}**",
}
_MARKUP = re.compile(r"[\\`*_<#$|~]|&(?=#?\w+;)|(?<=\])[(:]")
_OPENS_BLOCK = re.compile(r"^(\d*)((?<=\d)[.)](?!\S)|(?<!\d)[-+=>])")
# Where formulas are not known, these would be a tag, a link or bold type. TeX ignores the space.
_IN_FORMULA = re.compile(r"<(?=\S)|\](?=[(:])|\*(?=\*)")


def _code(text: str) -> str:
    line = " ".join(text.replace("`", "'").split())
    return line and f"`{line}`"


def _set_off(node: Node) -> str:
    """Code, or a formula."""
    if node.kind is Kind.CODE or (latex := printable(node.latex)) is None:
        return _code(node.text)
    dollars = "$$" if node.kind is Kind.DISPLAY else "$"
    return dollars + (_IN_FORMULA.sub(r"\g<0> ", latex).strip().removesuffix("\\") or "{}") + dollars


def _words(nodes: Iterable[Node]) -> str:
    parts = []
    for apart, run in groupby(nodes, lambda node: node.kind in (Kind.CODE, Kind.FORMULA, Kind.DISPLAY)):
        if apart:  # Side by side, their backticks or dollars would pair otherwise.
            parts.append(" ".join(map(_set_off, run)))
        else:
            words = "".join(" " if node.kind is Kind.BREAK else node.text for node in run)
            parts.append(_MARKUP.sub(r"\\\g<0>", words))
    return "".join(parts)


def _inline(nodes: Iterable[Node]) -> str:
    line = ""
    for stressed, run in groupby(leaves(nodes), lambda node: bool(node.styles & STRESSED)):
        text = _words(run)
        line += (
            text.replace(text.strip(), f"*{text.strip()}*", 1) if stressed and text.strip() else text or " "
        )
    return _OPENS_BLOCK.sub(r"\1\\\2", " ".join(line.split()))


def _blocks(nodes: Iterable[Node], indent: str = "") -> Iterator[str]:
    """Paragraphs, items and code. Lists are flattened, and a table's row becomes a paragraph."""
    for node in nodes:
        if node.kind in (Kind.LISTING, Kind.LONG_SOURCE):
            code = node.text.replace("```", "'''")
            yield "\n".join(("```", *(f"    {line}" for line in code.splitlines()), "```"))
        elif node.kind is Kind.ITEM:
            marker, *content = node.children
            name = _inline([marker]).replace("\\.", "").replace("\\)", ")").strip("().")
            first = _inline([content.pop(0)]) if content and content[0].kind is Kind.PARAGRAPH else ""
            yield f"- {first}" if name in ("", BULLET) else f"- ({name}) {first}"
            yield from _blocks(content, "  ")
        elif node.kind not in (Kind.PARAGRAPH, Kind.HEADING, Kind.ROW):
            yield from _blocks(node.children, indent)
        elif line := "; ".join(filter(None, map(_inline, _cells(node)))):
            yield indent + line


def _cells(node: Node) -> list[list[Node]]:
    return [[cell] for cell in node.children] if node.kind is Kind.ROW else [node.children]


def _written(style: Style, text: str) -> str:
    if style is Style.TEXT:
        return "\n\n".join(_blocks(read(text, Syntax.MARKDOWN, Names())))
    line = _inline(read(" ".join(text.split()), Syntax.MARKDOWN, Names(), phrase=True))
    return _FORMS[style].format(line.replace("\\.", ".", 1) if style is Style.POINT else line)


def as_markdown(letter: Letter) -> str:
    """The text of `referee.md`."""
    top = [f"# {HEADING}", *[f"**{SIMULATED}**"] * letter.simulated]
    return "\n\n".join(filter(None, (*top, *(_written(*part) for part in parts(letter))))) + "\n"
