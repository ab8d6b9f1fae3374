"""Cuts a text's tree into passages, each of which can stand in a row of its own."""

from bisect import bisect_right
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby

from worker.proof.printing.tree.nodes import Kind, Node

_WHOLE = (Kind.TABLE, Kind.HEADING, Kind.MARKER)

Path = tuple[Node, ...]  # A node that cannot be cut, after those that hold it.


@dataclass
class _Run:
    """What cannot be parted, since it shares a line or is an item's marker with its first words."""

    paths: list[Path]
    first: int
    last: int
    opens: bool  # It starts a block.


def _paths(nodes: Iterable[Node], above: Path = ()) -> Iterator[Path]:
    for node in nodes:
        if node.children and node.kind not in _WHOLE:
            yield from _paths(node.children, (*above, node))
        else:
            yield (*above, node)


def _runs(tree: Sequence[Node]) -> list[_Run]:
    runs: list[_Run] = []
    before: Path = ()
    for path in _paths(tree):
        node, reach = path[-1], runs[-1].last if runs else 0
        after_marker = before and before[-1].kind is Kind.MARKER and node.kind is not Kind.MARKER
        if runs and (node.line <= reach or node.is_blank or after_marker):
            runs[-1].paths.append(path)
            runs[-1].last = reach if node.is_blank else max(reach, node.line, node.last)
        else:
            first = min(each.line for each in path if each.line > reach)  # As of a list that begins here.
            within = len(path) > 1 and path[-2].kind is Kind.PARAGRAPH and path[:-1] == before[:-1]
            runs.append(_Run([path], first, max(node.line, node.last), not within))
        before = path
    return runs


def _rebuilt(paths: Iterable[Path], depth: int = 0) -> list[Node]:
    nodes = []
    for node, group in groupby(paths, lambda path: path[depth]):
        own = list(group)
        nodes.append(node if len(own[0]) == depth + 1 else replace(node, children=_rebuilt(own, depth + 1)))
    return nodes


def passages(tree: Sequence[Node], marked: Collection[int]) -> list[tuple[int, list[Node]]]:
    """Each with its first line. One starts at each block, and at each `marked` line or what holds that."""
    marks, groups, earlier = sorted(marked), list[list[_Run]](), 0
    for run in _runs(tree):
        if not groups or run.opens or bisect_right(marks, run.last) > bisect_right(marks, earlier):
            groups.append([])
        groups[-1].append(run)
        earlier = run.first
    return [(group[0].first, _rebuilt(path for run in group for path in run.paths)) for group in groups]
