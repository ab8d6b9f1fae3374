"""The one way from what a user or a model wrote to the page. The page's script typesets the formulas."""

import re
from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from time import thread_time

from markupsafe import Markup

from producer.report.html import Link, Writer
from producer.report.passages import passages
from producer.text.terminal import plain
from worker.documents.projects import TEX_SUFFIXES
from worker.documents.spans import MarkupError
from worker.proof.posed import statement_in
from worker.proof.printing.markdown import without_preamble
from worker.proof.printing.tree.names import Names
from worker.proof.printing.tree.nodes import Kind, Node
from worker.proof.printing.tree.reader import read
from worker.proof.printing.tree.source import Syntax

MAX_SECONDS = 10  # Of processor time for one report, beside its documents. Later texts are shown as source.
MAX_TEXT = 200_000  # Characters. Parsing cannot be interrupted, so a longer text is shown as source.
MAX_DOCUMENT = 2_000_000  # The same, for the user's own.

_DOCUMENT = re.compile(r"(?s)\A(?:(?!```).)*?\\document(?:class|style)\b")
_MARKUP = re.compile(r"[\\$*_`\n]")
_TYPED_MARKUP = re.compile(r"[\\$`\r]")  # Most questions have none, and a sweep has thousands.


@dataclass(frozen=True)
class Typeset:
    lines: range  # In the source, counted from 1.
    html: Markup


def _as_source(text: str, marked: Collection[int] = ()) -> list[Node]:
    lines = plain(text.replace("\r\n", "\n")).split("\n")
    starts = sorted({1, *(each for each in marked if 1 <= each <= len(lines))})
    return [
        Node(Kind.LONG_SOURCE, first, "\n".join(lines[first - 1 : after - 1]), last=after - 1)
        for first, after in zip(starts, (*starts[1:], len(lines) + 1), strict=True)
    ]


class Typesetter:
    """Sets the texts of one report, with the macros and the printed names of its documents."""

    def __init__(self, problem: str = "", links: Mapping[str, Link] | None = None) -> None:
        """`links` has where each name leads."""
        self.names, self._writer = Names(), Writer(links or {})
        self._documents: dict[str, list[Node] | None] = {}
        self._deadline = thread_time() + MAX_SECONDS
        self.learn(problem)

    def learn(self, document: str, file: str = "") -> None:
        """Reads one of the user's own. Only such a text may define anything, or have a preamble."""
        started, tree = thread_time(), None
        if len(document) <= MAX_DOCUMENT:
            latex = file.lower().endswith(TEX_SUFFIXES) or (
                r"\begin{document}" in document and _DOCUMENT.match(document)
            )
            self.names.lines.clear()
            with suppress(MarkupError):
                tree = read(
                    document, Syntax.DOCUMENT if latex else Syntax.MARKDOWN, self.names, defining=True
                )
        self._documents[document] = tree
        self._deadline += thread_time() - started

    def link(self, links: Mapping[str, Link], anchors: Mapping[str, str]) -> None:
        """Gives where each name leads, and each label's reference."""
        self._writer = Writer(links, anchors)

    def _tree(
        self, text: str, syntax: Syntax = Syntax.MARKDOWN, *, phrase: bool = False
    ) -> list[Node] | None:
        """None past a limit."""
        if text in self._documents and not phrase:
            return self._documents[text]
        if len(text) > MAX_TEXT or thread_time() > self._deadline:
            return None
        return read(text, syntax, self.names, phrase=phrase)

    def _set(self, text: str, syntax: Syntax) -> Markup:
        tree = self._tree(text, syntax)
        return Markup(self._writer(_as_source(text) if tree is None else tree))

    def prose(self, text: str) -> Markup:
        """The text as blocks, for an element of the class `prose`."""
        return self._set(text, Syntax.MARKDOWN)

    def phrase(self, text: str, syntax: Syntax = Syntax.MARKDOWN) -> Markup:
        """The same as spans, which may stand anywhere. The first paragraph runs on from what is before it."""
        if not (_TYPED_MARKUP if syntax is Syntax.TYPED else _MARKUP).search(text):
            return Markup(self._writer([Node(Kind.TEXT, 1, plain(text))]))
        if (tree := self._tree(text, syntax, phrase=True)) is None:
            tree = [Node(Kind.SOURCE, 1, plain(text))]
        elif tree and tree[0].kind is Kind.PARAGRAPH:
            tree = [*tree[0].children, *tree[1:]]
        return Markup(replace(self._writer, phrase=True)(tree))

    def typed(self, text: str) -> Markup:
        """As `phrase`, without Markdown: for a question of a data set, which may be a program."""
        return self.phrase(text, Syntax.TYPED)

    def statement(self, problem: str) -> Markup:
        """What a report shows of the problem that it was made with."""
        if (statement := statement_in(problem)) != problem:
            return self._set(statement, Syntax.LATEX)
        return self.prose(without_preamble(problem)[1] if problem.startswith("% Macros\n") else problem)

    def passages(self, text: str, marked: Collection[int]) -> list[Typeset]:
        """The text block by block, cut so that each of the `marked` lines starts a passage."""
        tree, end = self._tree(text), text.count("\n") + 2
        found = passages(_as_source(text, marked) if tree is None else tree, marked)
        found = found if found and found[0][0] == 1 else [(1, []), *found]
        ends = (*(first for first, _ in found[1:]), end)
        return [
            Typeset(range(first, after), Markup(self._writer(nodes)))
            for (first, nodes), after in zip(found, ends, strict=True)
        ]
