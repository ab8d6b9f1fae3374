"""A text's tree as HTML. Nothing of the text enters an attribute but a formula, for the page's script."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from itertools import groupby
from operator import attrgetter

from markupsafe import escape

from worker.proof.printing.markdown import FORMULA_MARK
from worker.proof.printing.tex_formula import MAX_FORMULA
from worker.proof.printing.tree.nodes import INLINE, Kind, Node, Style

HEADING_SHIFT = 3  # Keeps a text's headings below the page's own.
SHORT_CODE = 3  # Characters. Code such as `n` is no label, even if a result has that one.
UNRENDERED = "Shown as its source"

_TAGS = {Kind.PARAGRAPH: "p", Kind.LIST: "ul", Kind.ITEM: "li", Kind.MARKER: "span", Kind.QUOTE: "blockquote"}
_TAGS |= {Kind.TABLE: "table", Kind.ROW: "tr", Kind.CELL: "td", Kind.LISTING: "pre", Kind.LONG_SOURCE: "pre"}
_STYLE_TAGS = {Style.ITALIC: "em", Style.BOLD: "strong", Style.UNDERLINED: "u", Style.STRUCK: "s"}
_STYLE_TAGS |= {Style.RAISED: "sup", Style.LOWERED: "sub", Style.FOOTNOTE: "small"}
# What may name a result: a label such as lem:gap, a word with its number, or a lemma's name such as A1.2.
_NAME = re.compile(
    r"(?<![\w.:-])(?:(?:(?P<word>[^\W\d_]++)[ \xa0])?(?P<label>[^\W\d_]++:\w(?>(?:[\w-]|[:.]\w)*))"
    r"|[^\W\d_]++[ \xa0](?>(?:\d++|[A-Z]\d*+)(?:\.\d++)*)(?![\w'′])|\w++(?>(?:\.\d++)+)(?!\w))"
)
# What follows the name of a result of another work.
_ELSEWHERE = re.compile(r"\]|,? (?:of|in|from)[ \xa0]\[")


@dataclass(frozen=True)
class Link:
    anchor: str
    name: str = ""  # What is shown in the place of a label.


def _link(anchor: str, html: str) -> str:
    return f'<a href="#{escape(anchor)}">{html}</a>'


@dataclass(frozen=True)
class Writer:
    links: Mapping[str, Link] = field(default_factory=dict)  # By what a text may call a result.
    anchors: Mapping[str, str] = field(default_factory=dict)  # By label, for references.
    phrase: bool = False  # It writes only spans, which may stand in a sentence or a fold's heading.

    def _named(self, found: re.Match[str]) -> str:
        said, word = found[0], found["word"] or ""
        if link := self.links.get(found["label"] or ""):
            name = link.name or found["label"]
            repeated = name.lower().startswith(f"{word.lower()} ")
            return f"{word} " * bool(word and not repeated) + _link(link.anchor, escape(name))
        if _ELSEWHERE.match(found.string, found.end()):
            return said
        if link := self.links.get(said.replace("\xa0", " ")):
            return _link(link.anchor, said)
        *lead, last = re.split(r"(?<=[ \xa0])", said)
        return "".join(lead) + _link(link.anchor, last) if (link := self.links.get(last)) else said

    def _leaf(self, node: Node) -> str:
        text = str(escape(node.text))
        if node.kind is Kind.TEXT:
            html = _NAME.sub(self._named, text) if self.links and not node.label else text
        elif node.kind is Kind.CODE:
            link = self.links.get(node.text) if len(node.text) > SHORT_CODE else None
            return _link(link.anchor, escape(link.name)) if link and link.name else f"<code>{text}</code>"
        elif node.kind is Kind.BREAK:
            html = "<br>"
        else:
            html = f'<code class="tex" title="{UNRENDERED}">{text}</code>'
            if node.kind is not Kind.SOURCE:
                marked = f' {FORMULA_MARK}="{escape(node.latex)}"' * (len(node.latex) <= MAX_FORMULA)
                shape = "display" if node.kind is Kind.DISPLAY else "inline"
                html = f'<span class="{shape}"{marked}><code class="tex">{text}</code></span>'
        return _link(self.anchors[node.label], html) if node.label in self.anchors else html

    def _inline(self, nodes: Iterable[Node]) -> str:
        parts = []
        for styles, run in groupby(nodes, attrgetter("styles")):
            html = "".join(map(self._leaf, run))
            for style in sorted(styles):
                tag = _STYLE_TAGS.get(style)
                html = f"<{tag}>{html}</{tag}>" if tag else f'<span class="t-{style}">{html}</span>'
            parts.append(html)
        return "".join(parts)

    def _block(self, node: Node) -> str:
        tag = (
            f"h{min(node.size + HEADING_SHIFT, 6)}"
            if node.kind is Kind.HEADING
            else _TAGS.get(node.kind, "div")
        )
        classes = (node.kind.name.lower().replace("_", "-"), node.align, "heads" * node.heads)
        attributes = f' class="{" ".join(f"t-{each}" for each in classes if each)}"'
        if node.kind is Kind.CELL and node.size > 1:
            attributes += f' colspan="{node.size}"'
        elif node.kind is Kind.LONG_SOURCE:
            attributes += f' title="{UNRENDERED}"'
        tag = "span" if self.phrase else tag
        html = f"<{tag}{attributes}>{escape(node.text)}{self(node.children)}</{tag}>"
        return f"<thead>{html}</thead>" if node.heads and not self.phrase else html

    def __call__(self, nodes: Iterable[Node]) -> str:
        return "".join(
            self._inline(run) if inline else "\n".join(map(self._block, run))
            for inline, run in groupby(nodes, lambda node: node.kind in INLINE)
        )
