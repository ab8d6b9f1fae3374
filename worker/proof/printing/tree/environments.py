"""What LaTeX's environments print: lists, tables, boxes, statements and proofs."""

import re

from worker.documents.spans import Span
from worker.documents.tex.labels import LABEL
from worker.documents.tex.parsing import Token
from worker.proof.outline.marks import Block
from worker.proof.outline.marks import Kind as Marked
from worker.proof.outline.words import word_of_environment
from worker.proof.printing.tree import commands, lists, tables
from worker.proof.printing.tree.names import Names
from worker.proof.printing.tree.nodes import (
    BOLD,
    PLAIN,
    Kind,
    Node,
    Piece,
    Style,
    Styles,
    blocks,
    item,
    parted,
    trimmed,
)
from worker.proof.printing.tree.scanner import Call, Scanner
from worker.proof.printing.tree.source import Source, Syntax


class Environments:
    def __init__(self, source: Source, names: Names, scan: Scanner) -> None:
        self._source, self._text, self._names, self._scan = source, source.text, names, scan
        self.lists = lists.Lists(names.macros)

    def read(self, call: Call) -> Piece | None:
        source = self._source
        name, position = source.tex.named(Token(call.name, call.start, call.end, 0))
        if (closing := source.ends.get(call.start)) is None or closing.end > call.limit:
            return None
        if formula := source.display(name, call.start, closing):
            return self._scan.formula(formula, call.start)
        if commands.DRAWINGS.fullmatch(name):
            return self._scan.as_source(call.start, closing.end, Kind.LONG_SOURCE)
        call, named = call._replace(name=name, end=position, limit=closing.start), self._scan.named
        self._scan.within.append(name)
        nodes = self._inside(call)
        self._scan.within.pop()
        self._scan.named = named
        if nodes is None:
            opening = self._scan.unknown(call)
            inside = self._content(call, min(opening.end, call.limit), call.styles)
            nodes = [
                *(opening.nodes or ()),
                call.words(" "),
                *inside,
                *(self._scan.as_source(*closing).nodes or ()),
            ]
        return Piece(call.start, closing.end, [parted(call.line), *nodes, parted(call.line)])

    def _content(self, call: Call, start: int, styles: Styles) -> list[Node]:
        return self._scan.flow(self._scan.pieces(Span(start, call.limit), styles), styles)

    def _inside(self, call: Call) -> list[Node] | None:
        """What an environment prints, if it is known."""
        name, last = call.name, self._source.line(call.limit)
        if self._source.tex.literal_at(call.start + len(r"\begin")):
            start = self._scan.arguments(
                call, {"lstlisting": "[", "Verbatim": "[", "minted": "[{"}.get(name, "")
            )[1]
            return [Node(Kind.LISTING, call.line, self._text[start : call.limit].strip("\n"), last=last)]
        if name in lists.FORMS:
            return self._list(call)
        if name in commands.TABLES:
            (*_, columns), start = self._source.tex.arguments(call.end, commands.TABLES[name])
            pieces = self._scan.settled(self._scan.pieces(Span(start, call.limit), call.styles), call.styles)
            return [Node(Kind.TABLE, call.line, children=tables.rows(pieces, columns, call.line), last=last)]
        if name in ("tcolorbox", "abstract"):
            return self._box(call)
        if name.rstrip("*") in commands.HOLDERS:
            form, kind = commands.HOLDERS[name.rstrip("*")]
            content = self._content(call, self._scan.arguments(call, form)[1], call.styles)
            return [Node(kind, call.line, children=blocks(content))] if kind else content
        return self._statement(call)

    def _box(self, call: Call) -> list[Node]:
        if call.name == "abstract":
            title, start = [call.words("Abstract", Style.BOLD)], call.end
        else:
            [option], start = self._scan.arguments(call, "[")
            title = self._scan.line(option and self._source.tex.value_of("title", option), BOLD)
        content = blocks([*title, parted(call.line), *self._content(call, start, call.styles)])
        return [Node(Kind.QUOTE if call.name == "abstract" else Kind.BOX, call.line, children=content)]

    def _list(self, call: Call) -> list[Node]:
        (option, *_), start = self._source.tex.arguments(call.end, lists.FORMS[call.name] or "[")
        self.lists.begin(call.name, option)
        runs: list[list[Piece]] = [[]]
        for piece in self._scan.pieces(Span(start, call.limit), call.styles):
            runs += [[]] * (piece.edge == "item")
            runs[-1].append(piece)
        self.lists.end()
        items = [
            item(self._source.line(marker.start), marker.nodes or [], self._scan.flow(rest, call.styles))
            for marker, *rest in runs[1:]
        ]
        heading = Node(Kind.HEADING, call.line, children=[call.words("References")], size=2)
        lead = [heading] * (call.name == "thebibliography") + self._scan.flow(runs[0], call.styles)
        return [*lead, Node(Kind.LIST, call.line, children=items)]

    def _head(self, call: Call) -> Block | None:
        """That of a statement or a proof. Outside a document, only a label can tell its number."""
        if self._source.syntax is Syntax.DOCUMENT:
            return self._source.statements.get(call.start)
        [title], body = self._scan.arguments(call, "[")
        label = LABEL.match(self._text[body : body + 200].lstrip())
        word = word_of_environment(call.name)
        name = self._names.printed.get(label[1], "") if label else ""
        kind = Marked.PROOF if word == "proof" else Marked.CLAIM
        head = Block(kind, call.start, body, name=name or word.title(), word=word, title=title or Span(0, 0))
        return head if head.name else None

    def _statement(self, call: Call) -> list[Node] | None:
        if (head := self._head(call)) is None or head.body > call.limit:
            return None
        proof, italic = head.kind is Marked.PROOF and head.word == "proof", frozenset((Style.ITALIC,))
        call = call._replace(styles=italic if proof else BOLD)
        given = head.title.of(self._text)
        keyed = re.match(r"\s*(?:name|note|label|restate)\s*=", given)
        span = self._source.tex.value_of("name|note", head.title) if keyed else head.title
        title = self._scan.line(span, italic if proof else PLAIN)
        if title and not (call.name == "proof" or (proof and given.lower().startswith("proof"))):
            title = [
                call.words(head.name),
                Node(Kind.TEXT, call.line, " ("),
                *title,
                Node(Kind.TEXT, call.line, ")"),
            ]
        title = title or [call.words(head.name)]
        stop = "" if title[-1].text.endswith((".", ":", "?")) else "."
        self._scan.named = self._scan.named if proof else head.name
        upright = proof or not self._source.is_latex or call.name in self._source.upright
        content = trimmed(self._content(call, head.body, PLAIN if upright else italic))
        ends = proof and not any(each.text == commands.QED for each in content[-1:])
        closing = [Node(Kind.TEXT, self._source.line(call.limit), f" {commands.QED}")] * ends
        return [*title, call.words(f"{stop} "), *content, *closing]
