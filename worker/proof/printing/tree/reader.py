"""Builds the tree of a text, in one pass over its LaTeX. What it does not know, it keeps as source."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import NamedTuple

from worker.documents.spans import Span
from worker.documents.tex.definitions import BOXES, DEFINERS, definition_at
from worker.documents.tex.labels import LABEL
from worker.documents.tex.parsing import Token, accented, symbol
from worker.proof.outline.marks import Block
from worker.proof.outline.marks import Kind as Marked
from worker.proof.outline.words import word_of_environment
from worker.proof.printing.markdown import Formula
from worker.proof.printing.tree import commands, lists, tables
from worker.proof.printing.tree.commands import restyled
from worker.proof.printing.tree.markdown import Markdown
from worker.proof.printing.tree.names import CITED, REFERENCES, Names
from worker.proof.printing.tree.nodes import (
    PLAIN,
    Kind,
    Node,
    Piece,
    Style,
    Styles,
    blocks,
    item,
    leaves,
    parted,
    trimmed,
)
from worker.proof.printing.tree.source import Source, Syntax

MAX_DEPTH = 40  # Of groups and environments.
MAX_UNKNOWN = 80  # Characters in the arguments of an unknown command that are shown as its source.

_COMMAND = re.compile(r"\\([a-zA-Z@]+|.)", re.DOTALL)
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
_CITE = re.compile(r"(?:paren|text|auto)?[cC]ite[a-z]{0,8}")
_BOLD = frozenset((Style.BOLD,))


class _Call(NamedTuple):
    """A command at its place."""

    name: str
    start: int
    end: int  # Of its name.
    limit: int  # The end of the group or environment around it.
    styles: Styles
    line: int

    def words(self, text: str, *styles: Style) -> Node:
        return Node(Kind.TEXT, self.line, text, self.styles.union(styles))


class _Reader:
    def __init__(self, source: Source, names: Names) -> None:
        self._source, self._text, self._names = source, source.text, names
        self._lists, self._depth = lists.Lists(names.macros), 0
        self._named = ""  # What a label here would name.
        self._within: list[str] = []  # The environments that are open.
        self._counts: dict[str, int] = {}  # Of figures, tables and cited works.
        self._references: list[Node] = []
        self._formulas: list[Node] = []
        self._silent = commands.SILENT if source.is_latex else commands.SPACERS

    def tree(self, *, phrase: bool) -> list[Node]:
        source = self._source
        self._names.printed |= source.marks.printed
        found = blocks([*self._front(), *self._flow(self._pieces(source.marks.body, PLAIN), PLAIN, phrase)])
        for reference in self._references:
            self._names.resolve(reference)
        for formula in self._formulas:
            formula.latex = self._names.in_formula(formula.latex, numbered=source.syntax is Syntax.DOCUMENT)
        return found

    def _front(self) -> Iterator[Node]:
        """What the preamble holds for the top of the first page."""
        start = self._source.marks.body.start
        for token in self._source.tex.within(0, start) if start else ():
            if not token.depth and (token.name in commands.FRONT or token.name == "setlist"):
                yield from self._command(token.start, start, PLAIN).nodes or ()

    def _words(self, start: int, end: int, styles: Styles) -> list[Node]:
        found, signs = [], self._source.is_latex and Style.TYPED not in styles
        for line in re.findall(".*\n|.+", self._text[start:end]):
            text = _SIGN.sub(lambda sign: _SIGNS[sign[0]], line) if signs else line
            found.append(Node(Kind.TEXT, self._source.line(start), text, styles))
            start += len(line)
        return found

    def _as_source(self, start: int, end: int, kind: Kind = Kind.SOURCE) -> Piece:
        line = self._source.line
        return Piece(start, end, [Node(kind, line(start), self._text[start:end], last=line(end - 1))])

    def _pieces(self, span: Span, given: Styles) -> list[Piece]:
        """The span from one command, group or formula to the next."""
        if self._depth >= MAX_DEPTH:
            return [self._as_source(*span)]
        self._depth += 1
        (position, limit), styles, found = span, given, list[Piece]()
        stops = _STOPS if self._source.is_latex else _STOPS_IN_MARKDOWN
        while position < limit:
            stop = stops.search(self._text, position, limit)
            if not stop or stop.start() > position:
                piece = Piece(position, stop.start() if stop else limit, None)
            elif (switch := _COMMAND.match(self._text, position)) and switch[1] in commands.SWITCHES:
                styles, piece = (
                    restyled(switch[1], styles),
                    Piece(position, self._past_spaces(switch.end()), []),
                )
            else:
                piece = self._piece(stop, limit, styles)
                styles = given if piece.edge in ("cell", "row") else styles
            if piece.end > limit:  # Its arguments cross the end of what holds it.
                piece = self._as_source(position, limit)
            if piece.nodes is None and (self._source.syntax is not Syntax.MARKDOWN or styles != given):
                piece = piece._replace(nodes=self._words(position, piece.end, styles))
            found.append(piece)
            position = piece.end
        self._depth -= 1
        return found

    def _past_spaces(self, position: int) -> int:
        return found.end() if (found := _SPACES.match(self._text, position)) else position

    def _settled(self, pieces: list[Piece], styles: Styles) -> list[Piece]:
        """The pieces with nothing left to Markdown."""
        return [
            each._replace(nodes=self._words(each.start, each.end, styles)) if each.nodes is None else each
            for each in pieces
        ]

    def _flow(self, pieces: list[Piece], styles: Styles, phrase: bool = False) -> list[Node]:
        if self._source.syntax is Syntax.MARKDOWN:
            return Markdown(self._text, pieces, self._source.line, styles).nodes(phrase=phrase)
        return [node for piece in pieces for node in piece.nodes or ()]

    def _argument(self, span: Span | None, styles: Styles) -> list[Node]:
        pieces = self._settled(self._pieces(span, styles), styles) if span else []
        return [node for piece in pieces for node in piece.nodes or ()]

    def _line(self, span: Span | None, styles: Styles) -> list[Node]:
        return trimmed(list(leaves(self._argument(span, styles))))

    def _piece(self, stop: re.Match[str], limit: int, styles: Styles) -> Piece:
        source, (start, end), sign = self._source, stop.span(), stop[0]
        line = source.line(start)
        if start in source.spans and not stop.lastgroup:
            end, formula = source.spans[start]
            return self._formula(formula, start) if formula else Piece(start, end, None)
        if source.is_latex and (formula := source.formula(start, limit)):
            return self._formula(formula, start)
        if stop.lastgroup == "quoted":
            opening, closing = (
                Node(Kind.TEXT, source.line(at), each, styles) for at, each in ((start, "“"), (end, "”"))
            )
            return Piece(start, end, [opening, *self._argument(Span(*stop.span("quoted")), styles), closing])
        if stop.lastgroup:
            return Piece(start, end, [Node(Kind.TEXT, line, _SIGNS.get(sign, sign), styles)])
        if sign == "\\":
            return self._command(start, limit, styles)
        if sign == "&" and self._in_table:
            return Piece(start, end, [], "cell")
        if sign == "{" and (source.is_latex or self._opens_group(end)):
            [group], after = source.tex.spans(start, "{")
            if group:
                return Piece(start, after, self._argument(group, styles))
        if sign[0] == "\n":
            return Piece(start, end, [parted(line)])
        return self._as_source(start, end) if source.is_latex else Piece(start, end, None)

    @property
    def _in_table(self) -> bool:
        return bool(self._within) and self._within[-1] in commands.TABLES

    def _opens_group(self, position: int) -> bool:
        """In Markdown, most braces are a set's."""
        found = _COMMAND.match(self._text, position)
        return found is not None and found[1] in commands.SWITCHES | commands.ACCENTS | commands.LETTERS

    def _formula(self, formula: Formula, start: int) -> Piece:
        end, kind = start + len(formula.source), Kind.DISPLAY if formula.display else Kind.FORMULA
        node = Node(kind, self._source.line(start), formula.source, latex=formula.latex)
        node.last = self._source.line(end)
        self._formulas.append(node)
        for row in (
            formula.latex.split("\\\\") if self._source.defining and "\\label" in formula.latex else ()
        ):
            for label in LABEL.findall(row):
                self._names.lines.setdefault(label, node.line)
                if tag := _TAG.search(row):
                    self._names.printed[label] = f"({tag[1]})"
        return Piece(start, end, [node])

    def _handler(self, name: str) -> Callable[[_Call], Piece | None]:
        kinds: tuple[tuple[object, Callable[[_Call], Piece | None]], ...] = (
            (name == "begin", self._environment),
            (name in commands.WRAPPERS, self._wrapped),
            (name in ("item", "bibitem"), self._item),
            (name in REFERENCES or name == "hyperref", self._reference),
            (name == "label", self._label),
            (name in commands.HEADINGS or name in ("paragraph", "subparagraph"), self._heading),
            (name in commands.FRONT and self._source.is_latex, self._front_matter),
            (name in ("\\", "newline", "linebreak", "tabularnewline"), self._break),
            (name in ("footnote", "footnotetext", "thanks", "marginpar"), self._footnote),
            (name in ("caption", "captionof"), self._caption),
            (name == "multicolumn" and self._in_table, self._spanning),
            (name in ("verb", "url", "nolinkurl", "path", "doi", "lstinline"), self._literal),
            (name in commands.ACCENTS, self._accent),
            (name in self._silent, self._unprinted),
            (name in DEFINERS or name in BOXES, self._definition),
            (_CITE.fullmatch(name), self._citation),
        )
        return next((handler for fits, handler in kinds if fits), self._other)

    def _command(self, start: int, limit: int, styles: Styles) -> Piece:
        if not (found := _COMMAND.match(self._text, start, limit)):
            return self._as_source(start, start + 1)
        call = _Call(found[1], start, found.end(), limit, styles, self._source.line(start))
        return self._handler(call.name)(call) or self._unknown(call)

    def _arguments(self, call: _Call, form: str) -> tuple[list[Span | None], int]:
        return self._source.tex.spans(call.end, form)

    def _unknown(self, call: _Call) -> Piece:
        """Its source. Prose in its argument is still rendered."""
        form, end = "", call.end
        while len(form) < 9 and self._text.startswith(("[", "{"), end):
            spans, after = self._arguments(call, form := form + self._text[end])
            if not (last := spans[-1]):
                break
            if after - call.end > MAX_UNKNOWN or "$" in last.of(self._text):
                opening, closing = self._as_source(call.start, last.start), self._as_source(last.end, after)
                inside = self._argument(last, call.styles)
                return Piece(call.start, after, [*(opening.nodes or ()), *inside, *(closing.nodes or ())])
            end = after
        return self._as_source(call.start, end)

    def _other(self, call: _Call) -> Piece | None:
        name, end, latex = call.name, call.end, self._source.is_latex
        if not latex and name in " \n\t":  # As in A \ B, or at the end of a line.
            tied = name == " " and self._text[call.start - 1 : call.start] == "."
            return Piece(call.start, end - 1, None if name == "\n" else [call.words("" if tied else "\\")])
        if not latex and (name in "[]()*>+" or (name == "|" and self._source.starts_with(end, "|"))):
            return Piece(call.start, end, None) if name in "*>+|" else None  # Markdown's own escapes.
        if name in commands.PARAGRAPHS:
            return Piece(call.start, end, [parted(call.line)])
        if latex and (length := commands.LENGTH.match(self._text, call.start)):
            return Piece(call.start, length.end(), [call.words(" ")])
        if name in ("hspace", "ensuremath", "enquote"):
            (_, given), end = self._arguments(call, "*{")
            if given and name == "ensuremath":
                formula = Formula(self._text[call.start : end], given.of(self._text), display=False)
                return self._formula(formula, call.start)
            quoted = [call.words("“"), *self._argument(given, call.styles), call.words("”")]
            return given and Piece(call.start, end, quoted if name == "enquote" else [call.words(" ")])
        if not (text := commands.WORDS.get(name) or symbol(name)):
            return None
        if name.isalpha() and self._text.startswith("{}", end):
            end += 2
        elif name.isalpha() and (latex or name in commands.LETTERS):
            end = self._past_spaces(end)
        return Piece(call.start, end, [call.words(text)])

    def _unprinted(self, call: _Call) -> Piece | None:
        if not (self._source.is_latex or call.name.isalpha()):
            return Piece(call.start, call.end, None)  # Markdown's own escape.
        given, end = self._source.tex.arguments(call.end, self._silent[call.name])
        if call.name in ("setcounter", "addtocounter"):
            self._lists.set(*given, adding=call.name == "addtocounter")
        elif call.name == "setlist":
            self._lists.configure(*given)
        return Piece(call.start, end, [])

    def _definition(self, call: _Call) -> Piece | None:
        if not (found := definition_at(self._source.tex, Token(call.name, call.start, call.end, 0))):
            return None
        return Piece(*found.span, []) if self._source.defining else self._as_source(*found.span)

    def _accent(self, call: _Call) -> Piece | None:
        [letter], end = self._arguments(call, ".")
        text = letter and accented(call.name, letter.of(self._text))
        return Piece(call.start, end, [call.words(text)]) if text else None

    def _wrapped(self, call: _Call) -> Piece | None:
        if call.name in ("href", "hyperlink", "hypertarget") and not self._source.is_latex:
            return None
        (*_, content), end = self._arguments(call, commands.WRAPPERS[call.name])
        self._within.append(call.name)  # So a line break in it ends no row of a table.
        nodes = self._argument(content, restyled(call.name, call.styles))
        self._within.pop()
        return content and Piece(call.start, end, nodes)

    def _literal(self, call: _Call) -> Piece | None:
        if (span := self._source.tex.literal_at(call.end)) is None:
            return None
        code = span.of(self._text).lstrip("* ")
        return Piece(call.start, span.end, [Node(Kind.CODE, call.line, code[1:-1])])

    def _break(self, call: _Call) -> Piece | None:
        end = self._arguments(call, "*[" if self._in_table or self._source.is_latex else "")[1]
        if self._in_table and call.name in ("\\", "tabularnewline"):
            return Piece(call.start, end, [], "row")
        if call.name == "\\" and not (
            self._source.is_latex or self._text.startswith("\n", self._past_spaces(end))
        ):
            return None
        return Piece(call.start, end, [Node(Kind.BREAK, call.line)])

    def _footnote(self, call: _Call) -> Piece | None:
        (_, note), end = self._arguments(call, "[{")
        call = call._replace(styles=frozenset((Style.FOOTNOTE,)))
        closing = call._replace(line=self._source.line(end)).words("]")
        return note and Piece(call.start, end, [call.words(" ["), *self._line(note, call.styles), closing])

    def _heading(self, call: _Call) -> Piece | None:
        (_, _, given), end = self._arguments(call, "*[{")
        if call.name not in commands.HEADINGS:  # It runs into its text.
            title = [parted(call.line), *self._line(given, _BOLD), call.words("\N{EN SPACE}")]
            return given and Piece(call.start, end, title)
        number = self._source.marks.numbers.get(call.start)
        title = [*([call.words(f"{number}\N{EM SPACE}")] if number else ()), *self._line(given, PLAIN)]
        self._named = f"Section {number}" if number else self._named
        heading = Node(Kind.HEADING, call.line, children=title, size=commands.HEADINGS[call.name])
        return given and Piece(call.start, end, [replace(heading, last=self._source.line(end))])

    def _front_matter(self, call: _Call) -> Piece | None:
        (_, given), end = self._arguments(call, "[{")
        nodes = [call.words(commands.FRONT[call.name]), *self._line(given, PLAIN)]
        shown = [Node(Kind.HEADING, call.line, children=nodes)] if call.name == "title" else blocks(nodes)
        return given and Piece(
            call.start, end, [Node(Kind.CENTER, call.line, children=shown)] if shown else []
        )

    def _count(self, what: str) -> int:
        self._counts[what] = self._counts.get(what, 0) + 1
        return self._counts[what]

    def _caption(self, call: _Call) -> Piece | None:
        (star, *kind, _, given), end = self._arguments(call, "*{[{" if call.name == "captionof" else "*[{")
        floats = [each.of(self._text) for each in kind if each] or self._within[::-1]
        found = (re.search("figure|table|algorithm", each) for each in floats)
        word = next((each[0].title() for each in found if each), "")
        if star or not word or any(each.startswith("sub") for each in floats[:1]):
            lead = ""
        else:
            # A class that has chapters, or an author, may count them otherwise.
            counted = (
                self._source.syntax is Syntax.DOCUMENT and word.lower() not in self._source.marks.recounted
            )
            self._named = f"{word} {self._count(word)}" if counted else ""
            lead = f"{self._named or word}: "
        nodes = [parted(call.line), call.words(lead), *self._argument(given, call.styles), parted(call.line)]
        return given and Piece(call.start, end, nodes)

    def _spanning(self, call: _Call) -> Piece | None:
        (count, columns, content), end = self._arguments(call, "..{")
        if not (count and columns and re.fullmatch(r"[1-9]\d?", count.of(self._text))):
            return None
        cell = Node(Kind.CELL, call.line, children=blocks(self._argument(content, call.styles)))
        cell.size, cell.align = (
            int(count.of(self._text)),
            "".join(tables.alignments(columns.of(self._text))[:1]),
        )
        return Piece(call.start, end, [cell])

    def _remember(self, label: str, name: str, line: int) -> None:
        if self._source.defining:
            self._names.lines.setdefault(label, line)
            if name and self._source.syntax is Syntax.DOCUMENT:
                self._names.printed.setdefault(label, name)

    def _label(self, call: _Call) -> Piece | None:
        (_, label), end = self._source.tex.arguments(call.end, "[{")
        self._remember(label, self._named, call.line)
        return Piece(call.start, end, []) if label else None

    def _pointing(self, call: _Call, command: str, labels: list[str], last: str) -> list[Node]:
        """References to the labels, with commas between them and `last` before the last."""
        nodes: list[Node] = []
        for left, label in zip(range(len(labels), 0, -1), labels, strict=True):
            self._references.append(Node(Kind.TEXT, call.line, command, call.styles, label=label))
            nodes += self._references[-1], call.words({1: "", 2: last}.get(left, ", "))
        return nodes

    def _reference(self, call: _Call) -> Piece | None:
        (_, label, given), end = self._arguments(call, "*[{")
        if given and call.name == "hyperref":
            nodes = self._line(given, call.styles)
            for node in nodes:
                node.label = node.label or (label.of(self._text) if label else "")
            return Piece(call.start, end, nodes)
        keys = given.of(self._text) if given else ""
        labels = [each.strip() for each in (keys.split(",") if "cref" in call.name.lower() else [keys])]
        return (
            Piece(call.start, end, self._pointing(call, call.name, labels, " and ")) if all(labels) else None
        )

    def _citation(self, call: _Call) -> Piece | None:
        (_, first, second, keys), end = self._arguments(call, "*[[{")
        if keys is None:
            return None
        before, after = (
            self._line(each, call.styles) for each in ((first, second) if second else (None, first))
        )
        labels = [CITED + key.strip() for key in keys.of(self._text).split(",")]
        nodes = [*before, call.words(" " * bool(before)), *self._pointing(call, "cite", labels, ", ")]
        nodes += call.words(", " * bool(after)), *after
        return Piece(
            call.start, end, [call.words("["), *nodes, call._replace(line=self._source.line(end)).words("]")]
        )

    def _item(self, call: _Call) -> Piece | None:
        """Its marker. In a list, that begins the next item."""
        (own, *key), end = self._arguments(call, "[{" if call.name == "bibitem" else "[")
        styles = call.styles | _BOLD if self._within[-1:] == ["description"] else call.styles - {Style.ITALIC}
        if own:
            marker = self._line(own, styles)
        elif key:
            marker = [call.words(str(self._count(CITED)))]
        else:
            usual = read(self._lists.next_marker(), Syntax.LATEX, Names(self._names.macros))
            marker = [replace(each, line=call.line, last=0) for each in trimmed(list(leaves(usual)))]
        name = "".join(each.text for each in marker).strip()
        if key and key[0]:
            name = name if self._source.is_latex else key[0].of(self._text)  # As its citations read.
            self._remember(CITED + key[0].of(self._text).strip(), name, call.line)
            marker = [call.words(f"[{name}]")]
        elif any(map(str.isalnum, name)):
            self._named = f"item {name.rstrip('.')}"
        if self._within and self._within[-1] in lists.FORMS:
            return Piece(call.start, end, marker, "item")
        return Piece(call.start, end, [parted(call.line), *marker, call.words(" ")])

    def _environment(self, call: _Call) -> Piece | None:
        source = self._source
        name, position = source.tex.named(Token(call.name, call.start, call.end, 0))
        if (closing := source.ends.get(call.start)) is None or closing.end > call.limit:
            return None
        if formula := source.display(name, call.start, closing):
            return self._formula(formula, call.start)
        if commands.DRAWINGS.fullmatch(name):
            return self._as_source(call.start, closing.end, Kind.LONG_SOURCE)
        call, named = call._replace(name=name, end=position, limit=closing.start), self._named
        self._within.append(name)
        nodes = self._inside(call)
        self._within.pop()
        self._named = named
        if nodes is None:
            opening = self._unknown(call)
            inside = self._content(call, min(opening.end, call.limit), call.styles)
            nodes = [
                *(opening.nodes or ()),
                call.words(" "),
                *inside,
                *(self._as_source(*closing).nodes or ()),
            ]
        return Piece(call.start, closing.end, [parted(call.line), *nodes, parted(call.line)])

    def _content(self, call: _Call, start: int, styles: Styles) -> list[Node]:
        return self._flow(self._pieces(Span(start, call.limit), styles), styles)

    def _inside(self, call: _Call) -> list[Node] | None:
        """What an environment prints, if it is known."""
        name, last = call.name, self._source.line(call.limit)
        if self._source.tex.literal_at(call.start + len(r"\begin")):
            start = self._arguments(call, {"lstlisting": "[", "Verbatim": "[", "minted": "[{"}.get(name, ""))[
                1
            ]
            return [Node(Kind.LISTING, call.line, self._text[start : call.limit].strip("\n"), last=last)]
        if name in lists.FORMS:
            return self._list(call)
        if name in commands.TABLES:
            (*_, columns), start = self._source.tex.arguments(call.end, commands.TABLES[name])
            pieces = self._settled(self._pieces(Span(start, call.limit), call.styles), call.styles)
            return [Node(Kind.TABLE, call.line, children=tables.rows(pieces, columns, call.line), last=last)]
        if name in ("tcolorbox", "abstract"):
            return self._box(call)
        if name.rstrip("*") in commands.HOLDERS:
            form, kind = commands.HOLDERS[name.rstrip("*")]
            content = self._content(call, self._arguments(call, form)[1], call.styles)
            return [Node(kind, call.line, children=blocks(content))] if kind else content
        return self._statement(call)

    def _box(self, call: _Call) -> list[Node]:
        if call.name == "abstract":
            title, start = [call.words("Abstract", Style.BOLD)], call.end
        else:
            [option], start = self._arguments(call, "[")
            title = self._line(option and self._source.tex.value_of("title", option), _BOLD)
        content = blocks([*title, parted(call.line), *self._content(call, start, call.styles)])
        return [Node(Kind.QUOTE if call.name == "abstract" else Kind.BOX, call.line, children=content)]

    def _list(self, call: _Call) -> list[Node]:
        (option, *_), start = self._source.tex.arguments(call.end, lists.FORMS[call.name] or "[")
        self._lists.begin(call.name, option)
        runs: list[list[Piece]] = [[]]
        for piece in self._pieces(Span(start, call.limit), call.styles):
            runs += [[]] * (piece.edge == "item")
            runs[-1].append(piece)
        self._lists.end()
        items = [
            item(self._source.line(marker.start), marker.nodes or [], self._flow(rest, call.styles))
            for marker, *rest in runs[1:]
        ]
        heading = Node(Kind.HEADING, call.line, children=[call.words("References")], size=2)
        lead = [heading] * (call.name == "thebibliography") + self._flow(runs[0], call.styles)
        return [*lead, Node(Kind.LIST, call.line, children=items)]

    def _head(self, call: _Call) -> Block | None:
        """That of a statement or a proof. Outside a document, only a label can tell its number."""
        if self._source.syntax is Syntax.DOCUMENT:
            return self._source.statements.get(call.start)
        [title], body = self._arguments(call, "[")
        label = LABEL.match(self._text[body : body + 200].lstrip())
        word = word_of_environment(call.name)
        name = self._names.printed.get(label[1], "") if label else ""
        kind = Marked.PROOF if word == "proof" else Marked.CLAIM
        head = Block(kind, call.start, body, name=name or word.title(), word=word, title=title or Span(0, 0))
        return head if head.name else None

    def _statement(self, call: _Call) -> list[Node] | None:
        if (head := self._head(call)) is None or head.body > call.limit:
            return None
        proof, italic = head.kind is Marked.PROOF and head.word == "proof", frozenset((Style.ITALIC,))
        call = call._replace(styles=italic if proof else _BOLD)
        given = head.title.of(self._text)
        keyed = re.match(r"\s*(?:name|note|label|restate)\s*=", given)
        span = self._source.tex.value_of("name|note", head.title) if keyed else head.title
        title = self._line(span, italic if proof else PLAIN)
        if title and not (call.name == "proof" or (proof and given.lower().startswith("proof"))):
            title = [
                call.words(head.name),
                Node(Kind.TEXT, call.line, " ("),
                *title,
                Node(Kind.TEXT, call.line, ")"),
            ]
        title = title or [call.words(head.name)]
        stop = "" if title[-1].text.endswith((".", ":", "?")) else "."
        self._named = self._named if proof else head.name
        upright = proof or not self._source.is_latex or call.name in self._source.upright
        content = trimmed(self._content(call, head.body, PLAIN if upright else italic))
        ends = proof and not any(each.text == commands.QED for each in content[-1:])
        closing = [Node(Kind.TEXT, self._source.line(call.limit), f" {commands.QED}")] * ends
        return [*title, call.words(f"{stop} "), *content, *closing]


def read(
    text: str, syntax: Syntax, names: Names, *, defining: bool = False, phrase: bool = False
) -> list[Node]:
    """The blocks of a text. One that is `defining` adds its macros and labels to `names`.

    Raises MarkupError if a document's environments nest too deep.
    """
    return _Reader(Source(text, syntax, names.macros, defining=defining), names).tree(phrase=phrase)
