"""Goes through a text from one command, group or formula to the next."""

import re
from collections.abc import Callable
from typing import NamedTuple

from worker.documents.spans import Span
from worker.documents.tex.labels import LABEL
from worker.proof.printing.markdown import Formula
from worker.proof.printing.tree import commands
from worker.proof.printing.tree.commands import restyled
from worker.proof.printing.tree.markdown import Markdown
from worker.proof.printing.tree.names import Names
from worker.proof.printing.tree.nodes import (
    Kind,
    Node,
    Piece,
    Style,
    Styles,
    leaves,
    parted,
    trimmed,
)
from worker.proof.printing.tree.source import Source, Syntax

MAX_DEPTH = 40  # Of groups and environments.
MAX_UNKNOWN = 80  # Characters in the arguments of an unknown command that are shown as its source.

COMMAND = re.compile(r"\\([a-zA-Z@]+|.)", re.DOTALL)
_STOPS = re.compile(r"[\\${}&]|\n\s*\n")
# As emphasis, 2*3*4 would read 234, and (a)_n + x_{1} would lose both its subscripts.
_STOPS_IN_MARKDOWN = re.compile(
    r"(?P<kept>(?<=\^)\*|(?<=[a-zA-Z0-9)])\*(?=[a-zA-Z0-9(])|(?<=[^\s_*])_(?=[^\W_]|[{(\\]))"
    r"|(?P<sign>~(?=\\)|(?<=[\w'$)}])---(?=[\w${\\`]))|(?<!`)``(?P<quoted>[^`]{1,400}?)''|[\\${&`~]"
)
_SIGNS = {"---": "—", "--": "–", "``": "“", "''": "”", "`": "‘", "'": "’", "~": "\N{NO-BREAK SPACE}"}
_SIGN = re.compile("|".join(_SIGNS))
_SPACES = re.compile(r"[ \t]*")
_TAG = re.compile(r"\\tag\*?\s*\{((?:[^{}]|\{[^{}]*\})*)\}")


class Call(NamedTuple):
    """A command at its place."""

    name: str
    start: int
    end: int  # Of its name.
    limit: int  # The end of the group or environment around it.
    styles: Styles
    line: int

    def words(self, text: str, *styles: Style) -> Node:
        return Node(Kind.TEXT, self.line, text, self.styles.union(styles))


class Scanner:
    def __init__(self, source: Source, names: Names, command: Callable[[int, int, Styles], Piece]) -> None:
        """`command` reads the one at a position, given the end of what holds it and the styles there."""
        self._source, self._text, self._names, self._command = source, source.text, names, command
        self._depth = 0
        self.within: list[str] = []  # The environments that are open.
        self.named = ""  # What a label here would name.
        self.formulas: list[Node] = []

    def _words(self, start: int, end: int, styles: Styles) -> list[Node]:
        found, signs = [], self._source.is_latex and Style.TYPED not in styles
        for line in re.findall(".*\n|.+", self._text[start:end]):
            text = _SIGN.sub(lambda sign: _SIGNS[sign[0]], line) if signs else line
            found.append(Node(Kind.TEXT, self._source.line(start), text, styles))
            start += len(line)
        return found

    def as_source(self, start: int, end: int, kind: Kind = Kind.SOURCE) -> Piece:
        line = self._source.line
        return Piece(start, end, [Node(kind, line(start), self._text[start:end], last=line(end - 1))])

    def pieces(self, span: Span, given: Styles) -> list[Piece]:
        if self._depth >= MAX_DEPTH:
            return [self.as_source(*span)]
        self._depth += 1
        (position, limit), styles, found = span, given, list[Piece]()
        stops = _STOPS if self._source.is_latex else _STOPS_IN_MARKDOWN
        while position < limit:
            stop = stops.search(self._text, position, limit)
            if not stop or stop.start() > position:
                piece = Piece(position, stop.start() if stop else limit, None)
            elif (switch := COMMAND.match(self._text, position)) and switch[1] in commands.SWITCHES:
                styles, piece = (
                    restyled(switch[1], styles),
                    Piece(position, self.past_spaces(switch.end()), []),
                )
            else:
                piece = self._piece(stop, limit, styles)
                styles = given if piece.edge in ("cell", "row") else styles
            if piece.end > limit:  # Its arguments cross the end of what holds it.
                piece = self.as_source(position, limit)
            if piece.nodes is None and (self._source.syntax is not Syntax.MARKDOWN or styles != given):
                piece = piece._replace(nodes=self._words(position, piece.end, styles))
            found.append(piece)
            position = piece.end
        self._depth -= 1
        return found

    def past_spaces(self, position: int) -> int:
        return found.end() if (found := _SPACES.match(self._text, position)) else position

    def settled(self, pieces: list[Piece], styles: Styles) -> list[Piece]:
        """The pieces with nothing left to Markdown."""
        return [
            each._replace(nodes=self._words(each.start, each.end, styles)) if each.nodes is None else each
            for each in pieces
        ]

    def flow(self, pieces: list[Piece], styles: Styles, phrase: bool = False) -> list[Node]:
        if self._source.syntax is Syntax.MARKDOWN:
            return Markdown(self._text, pieces, self._source.line, styles).nodes(phrase=phrase)
        return [node for piece in pieces for node in piece.nodes or ()]

    def argument(self, span: Span | None, styles: Styles) -> list[Node]:
        pieces = self.settled(self.pieces(span, styles), styles) if span else []
        return [node for piece in pieces for node in piece.nodes or ()]

    def line(self, span: Span | None, styles: Styles) -> list[Node]:
        return trimmed(list(leaves(self.argument(span, styles))))

    def _piece(self, stop: re.Match[str], limit: int, styles: Styles) -> Piece:
        source, (start, end), sign = self._source, stop.span(), stop[0]
        line = source.line(start)
        if start in source.spans and not stop.lastgroup:
            end, formula = source.spans[start]
            return self.formula(formula, start) if formula else Piece(start, end, None)
        if source.is_latex and (formula := source.formula(start, limit)):
            return self.formula(formula, start)
        if stop.lastgroup == "quoted":
            opening, closing = (
                Node(Kind.TEXT, source.line(at), each, styles) for at, each in ((start, "“"), (end, "”"))
            )
            return Piece(start, end, [opening, *self.argument(Span(*stop.span("quoted")), styles), closing])
        if stop.lastgroup:
            return Piece(start, end, [Node(Kind.TEXT, line, _SIGNS.get(sign, sign), styles)])
        if sign == "\\":
            return self._command(start, limit, styles)
        if sign == "&" and self.in_table:
            return Piece(start, end, [], "cell")
        if sign == "{" and (source.is_latex or self._opens_group(end)):
            [group], after = source.tex.spans(start, "{")
            if group:
                return Piece(start, after, self.argument(group, styles))
        if sign[0] == "\n":
            return Piece(start, end, [parted(line)])
        return self.as_source(start, end) if source.is_latex else Piece(start, end, None)

    @property
    def in_table(self) -> bool:
        return bool(self.within) and self.within[-1] in commands.TABLES

    def _opens_group(self, position: int) -> bool:
        """In Markdown, most braces are a set's."""
        found = COMMAND.match(self._text, position)
        return found is not None and found[1] in commands.SWITCHES | commands.ACCENTS | commands.LETTERS

    def formula(self, formula: Formula, start: int) -> Piece:
        end, kind = start + len(formula.source), Kind.DISPLAY if formula.display else Kind.FORMULA
        node = Node(kind, self._source.line(start), formula.source, latex=formula.latex)
        node.last = self._source.line(end)
        self.formulas.append(node)
        for row in (
            formula.latex.split("\\\\") if self._source.defining and "\\label" in formula.latex else ()
        ):
            for label in LABEL.findall(row):
                self._names.lines.setdefault(label, node.line)
                if tag := _TAG.search(row):
                    self._names.printed[label] = f"({tag[1]})"
        return Piece(start, end, [node])

    def arguments(self, call: Call, form: str) -> tuple[list[Span | None], int]:
        return self._source.tex.spans(call.end, form)

    def unknown(self, call: Call) -> Piece:
        """Its source. Prose in its argument is still rendered."""
        form, end = "", call.end
        while len(form) < 9 and self._text.startswith(("[", "{"), end):
            spans, after = self.arguments(call, form := form + self._text[end])
            if not (last := spans[-1]):
                break
            if after - call.end > MAX_UNKNOWN or "$" in last.of(self._text):
                opening, closing = self.as_source(call.start, last.start), self.as_source(last.end, after)
                inside = self.argument(last, call.styles)
                return Piece(call.start, after, [*(opening.nodes or ()), *inside, *(closing.nodes or ())])
            end = after
        return self.as_source(call.start, end)
