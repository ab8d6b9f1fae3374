"""The parts of a text. Lines count from 1, in the text split at "\\n"."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from enum import Enum, StrEnum, auto
from itertools import groupby
from typing import NamedTuple


class Kind(Enum):
    TEXT = auto()
    CODE = auto()
    SOURCE = auto()  # LaTeX that we cannot render.
    FORMULA = auto()
    DISPLAY = auto()
    BREAK = auto()  # Of a line.
    # Those above stand within a paragraph, a heading or a marker.
    PARAGRAPH = auto()
    HEADING = auto()
    LISTING = auto()
    LONG_SOURCE = auto()  # Such as a drawing.
    RULE = auto()
    LIST = auto()
    ITEM = auto()
    MARKER = auto()  # An item's first child: its number, bullet or label.
    QUOTE = auto()
    CENTER = auto()
    BOX = auto()
    TABLE = auto()
    ROW = auto()
    CELL = auto()


class Style(StrEnum):
    ITALIC = "italic"
    BOLD = "bold"
    TYPED = "typed"
    CAPITALS = "capitals"
    UNDERLINED = "underlined"
    STRUCK = "struck"
    RAISED = "raised"
    LOWERED = "lowered"
    FOOTNOTE = "footnote"


Styles = frozenset[Style]
PLAIN: Styles = frozenset()
BOLD: Styles = frozenset((Style.BOLD,))
STRESSED: Styles = frozenset((Style.ITALIC, Style.BOLD))
BULLET = "•"
INLINE = frozenset((Kind.TEXT, Kind.CODE, Kind.SOURCE, Kind.FORMULA, Kind.DISPLAY, Kind.BREAK))


@dataclass(slots=True, eq=False)
class Node:
    kind: Kind
    line: int  # Its first.
    text: str = ""  # Of a formula, its source with the delimiters.
    styles: Styles = PLAIN
    children: list["Node"] = field(default_factory=list)
    last: int = 0  # The last line, of one that has several.
    latex: str = ""  # Of a formula.
    label: str = ""  # Of a reference: what it points at.
    size: int = 1  # A heading's level, or the number of a cell's columns.
    align: str = ""  # Of a cell: "left", "center" or "right".
    heads: bool = False  # A row holds headings.

    @property
    def is_blank(self) -> bool:
        return self.kind is Kind.TEXT and not self.text.strip(" \t\n")


class Piece(NamedTuple):
    """A stretch of a text, and what LaTeX makes of it."""

    start: int
    end: int
    nodes: list[Node] | None  # None if it is left to Markdown.
    edge: str = ""  # What it begins in a list or a table: "item", "cell" or "row".


def parted(line: int) -> Node:
    """What ends a paragraph."""
    return Node(Kind.PARAGRAPH, line)


def trimmed(nodes: list[Node]) -> list[Node]:
    """Without spaces, line breaks and ends of paragraphs at either end."""
    kept = [
        at
        for at, node in enumerate(nodes)
        if not (
            node.is_blank or node.kind is Kind.BREAK or (node.kind is Kind.PARAGRAPH and not node.children)
        )
    ]
    return nodes[kept[0] : kept[-1] + 1] if kept else []


def joined(nodes: Iterable[Node]) -> Iterator[Node]:
    """With the words, or the source, of one line and style in one node."""

    def likeness(node: Node) -> object:
        joins = node.kind in (Kind.TEXT, Kind.SOURCE) and not node.label and node.last <= node.line
        return (node.kind, node.line, node.styles) if joins else node

    for _, (first, *rest) in groupby(nodes, likeness):
        yield replace(first, text="".join(node.text for node in (first, *rest))) if rest else first


def blocks(nodes: Iterable[Node]) -> list[Node]:
    """The nodes, with the inline ones gathered into paragraphs."""
    found: list[Node] = []
    for inline, run in groupby(nodes, lambda node: node.kind in INLINE):
        if not inline:
            found += (node for node in run if node.children or node.kind is not Kind.PARAGRAPH)
        elif children := list(joined(trimmed(list(run)))):
            found.append(Node(Kind.PARAGRAPH, children[0].line, children=children))
    return found


def leaves(nodes: Iterable[Node]) -> Iterator[Node]:
    """All that the nodes print, as one line."""
    for node in nodes:
        if node.kind in INLINE:
            yield node
        elif node.kind in (Kind.LISTING, Kind.LONG_SOURCE):
            yield replace(node, kind=Kind.CODE if node.kind is Kind.LISTING else Kind.SOURCE)
        else:
            yield from leaves(node.children)
            yield Node(Kind.TEXT, node.line, " ")


def item(line: int, marker: list[Node], content: list[Node]) -> Node:
    return Node(Kind.ITEM, line, children=[Node(Kind.MARKER, line, children=marker), *blocks(content)])
