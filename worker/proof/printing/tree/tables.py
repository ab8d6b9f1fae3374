"""LaTeX's tables."""

import re
from collections.abc import Iterable

from worker.proof.printing.tree.nodes import Kind, Node, Piece, blocks

MAX_COLUMNS = 100

_GROUP = r"\{(?:[^{}]|\{[^{}]*\})*\}"
_REPEAT = re.compile(rf"\*\s*\{{(\d{{1,2}})\}}\s*({_GROUP})")
_COLUMN = re.compile(rf"{_GROUP}|\[[^][]*\]|([a-zA-Z])")


def alignments(columns: str) -> list[str]:
    spelled = _REPEAT.sub(lambda found: found[2][1:-1] * int(found[1]), columns[:1000])
    letters = filter(None, _COLUMN.findall(spelled))
    return [{"c": "center", "r": "right"}.get(each.lower(), "left") for each in letters]


def rows(pieces: Iterable[Piece], columns: str, line: int) -> list[Node]:
    """Those of a table's content. A cell that is a `Node` already spans columns."""
    cells: list[list[list[Node]]] = [[[]]]
    for piece in pieces:
        if piece.edge == "row":
            cells.append([[]])
        elif piece.edge == "cell":
            cells[-1].append([])
        else:
            cells[-1][-1] += piece.nodes or ()
    found, aligned = [], alignments(columns)
    for row in cells:
        own, column = list[Node](), 0
        for content in map(blocks, row):
            if [node.kind for node in content] == [Kind.CELL]:
                own += content
            else:
                own.append(
                    Node(Kind.CELL, line, children=content, align="".join(aligned[column : column + 1]))
                )
            column += own[-1].size
        if any(cell.children for cell in own):
            found.append(Node(Kind.ROW, line, children=own))
    return found
