"""The Markdown of a text, around the pieces that LaTeX has read."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from worker.proof.printing.markdown import MAX_NESTING, STAND_IN, parser, stand_in
from worker.proof.printing.tree.nodes import (
    BULLET,
    Kind,
    Node,
    Piece,
    Style,
    Styles,
    blocks,
    item,
    leaves,
    parted,
)

if TYPE_CHECKING:
    from markdown_it.token import Token

_MARKUP = re.compile(r"[*_`\n]|\A\s*(?:[-+#>~]|\d+[.)])")
_STYLES = {"em": Style.ITALIC, "strong": Style.BOLD}
_KINDS = {"ul": Kind.LIST, "ol": Kind.LIST, "blockquote": Kind.QUOTE, "table": Kind.TABLE, "tr": Kind.ROW}


def _letters(text: str) -> int:
    return sum(map(str.isalnum, text))


class Markdown:
    """One run of pieces, with a stand-in for each that Markdown must not read."""

    def __init__(
        self, text: str, pieces: Sequence[Piece], line_at: Callable[[int], int], styles: Styles
    ) -> None:
        self._text, self._pieces, self._line_at, self._styles = text, pieces, line_at, styles
        parts, self._lines = [], [line_at(pieces[0].start) if pieces else 1]  # The text's, for each of ours.
        for index, (start, end, nodes, _) in enumerate(pieces):
            parts.append(text[start:end] if nodes is None else stand_in(index))
            self._lines += (line_at(start + each.end()) for each in re.finditer("\n", parts[-1]))
        self._masked = "".join(parts)
        self._rows = self._masked.split("\n")

    def nodes(self, *, phrase: bool = False) -> list[Node]:
        """With `phrase`, a text of one line is no list or heading, however it starts."""
        if not _MARKUP.search(self._masked):
            return list(self._words(self._masked, self._lines[0], self._styles))
        if phrase and "\n" not in self._masked.strip():
            return list(self._inline(parser().parseInline(self._masked)[0], self._lines[0]))
        tokens = parser().parse(self._masked)
        if any(token.level >= MAX_NESTING - 1 for token in tokens):  # The parser drops what lies deeper.
            return [self._source(0, len(self._rows))]
        return list(self._blocks(iter(tokens), self._lines[0]))

    def _restored(self, part: str) -> str:
        def source(found: re.Match[str]) -> str:
            piece = self._pieces[int(found[1])]
            return self._text[piece.start : piece.end]

        return STAND_IN.sub(source, part)

    def _source(self, first: int, after: int) -> Node:
        text, line = self._restored("\n".join(self._rows[first:after])), self._lines[first]
        return Node(Kind.LONG_SOURCE, line, text, last=line + text.count("\n"))

    def _words(self, text: str, line: int, styles: Styles) -> Iterator[Node]:
        for index, part in enumerate(STAND_IN.split(text)):
            if index % 2:
                piece = self._pieces[int(part)]
                for node in piece.nodes or ():
                    node.styles |= styles - self._styles
                    yield node
                line = self._line_at(piece.end)
            elif part:
                yield Node(Kind.TEXT, line, part, styles)

    def _inline(self, token: "Token", line: int) -> Iterator[Node]:
        opened, row = list[Style](), token.map[0] if token.map else 0
        for child in token.children or ():
            styles = self._styles.union(opened)
            if child.type == "text":
                for node in self._words(child.content, line, styles):
                    line = max(line, node.line, node.last)
                    yield node
            elif child.type == "code_inline":
                yield Node(Kind.CODE, line, self._restored(child.content), styles)
            elif child.tag in _STYLES:
                opened = [*opened, _STYLES[child.tag]] if child.nesting > 0 else opened[:-1]
            else:
                yield Node(Kind.BREAK if child.type == "hardbreak" else Kind.TEXT, line, "\n", styles)
                line = self._lines[row := row + 1]

    def _blocks(self, tokens: Iterator["Token"], line: int) -> Iterator[Node]:
        """Those up to the end of the block that is open."""
        for token in tokens:
            if token.nesting < 0:
                return
            first, after = token.map or (0, 0)
            line = self._lines[first] if token.map else line
            if token.type == "inline":
                yield from self._inline(token, line)
            elif token.type == "fence":
                code = self._restored(token.content)
                yield Node(Kind.LISTING, line, code, last=self._lines[after - 1])
            elif token.type == "hr":
                yield Node(Kind.RULE, line)
            elif token.tag == "table":
                yield self._table(tokens, first, after)
            else:
                yield from self._around(token, line, list(self._blocks(tokens, line)))

    def _table(self, tokens: Iterator["Token"], first: int, after: int) -> Node:
        """The parser drops the cells that a row has too many, so such a table stays as it is."""
        own = []
        for token in tokens:
            own.append(token)
            if token.type == "table_close":
                break
        if sum(_letters(token.content) for token in own) < _letters("".join(self._rows[first:after])):
            return self._source(first, after)
        line = self._lines[first]
        return Node(
            Kind.TABLE, line, children=list(self._blocks(iter(own), line)), last=self._lines[after - 1]
        )

    def _around(self, token: "Token", line: int, inside: list[Node]) -> list[Node]:
        if token.type == "heading_open":
            return [Node(Kind.HEADING, line, children=list(leaves(inside)), size=int(token.tag[1]))]
        if token.tag == "li":
            marker = token.info + token.markup if token.info else BULLET
            return [item(line, [Node(Kind.TEXT, line, marker)], inside)]
        if token.tag in ("td", "th"):
            align = str(token.attrs.get("style", "")).removeprefix("text-align:")
            return [Node(Kind.CELL, line, children=blocks(inside), align=align)]
        if token.tag in _KINDS:
            return [Node(_KINDS[token.tag], line, children=blocks(inside))]
        if token.tag == "thead":
            return [replace(row, heads=True) for row in inside]
        return inside if token.tag == "tbody" else [parted(line), *inside, parted(line)]
