"""Builds the tree of a text, in one pass over its LaTeX. What it does not know, it keeps as source."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace

from worker.documents.tex.definitions import BOXES, DEFINERS, definition_at
from worker.documents.tex.parsing import Token, accented, symbol
from worker.proof.printing.markdown import Formula
from worker.proof.printing.tree import commands, lists, tables
from worker.proof.printing.tree.commands import restyled
from worker.proof.printing.tree.environments import Environments
from worker.proof.printing.tree.names import CITED, REFERENCES, Names
from worker.proof.printing.tree.nodes import (
    BOLD,
    PLAIN,
    Kind,
    Node,
    Piece,
    Style,
    Styles,
    blocks,
    leaves,
    parted,
    trimmed,
)
from worker.proof.printing.tree.scanner import COMMAND, Call, Scanner
from worker.proof.printing.tree.source import Source, Syntax

_CITE = re.compile(r"(?:paren|text|auto)?[cC]ite[a-z]{0,8}")


class _Reader:
    """Reads the commands that the scanner meets."""

    def __init__(self, source: Source, names: Names) -> None:
        self._source, self._text, self._names = source, source.text, names
        self._scan = Scanner(source, names, self._command)
        self._environments = Environments(source, names, self._scan)
        self._lists = self._environments.lists
        self._counts: dict[str, int] = {}  # Of figures, tables and cited works.
        self._references: list[Node] = []
        self._silent = commands.SILENT if source.is_latex else commands.SPACERS

    def tree(self, *, phrase: bool) -> list[Node]:
        source = self._source
        self._names.printed |= source.marks.printed
        found = blocks(
            [*self._front(), *self._scan.flow(self._scan.pieces(source.marks.body, PLAIN), PLAIN, phrase)]
        )
        for reference in self._references:
            self._names.resolve(reference)
        for formula in self._scan.formulas:
            formula.latex = self._names.in_formula(formula.latex, numbered=source.syntax is Syntax.DOCUMENT)
        return found

    def _front(self) -> Iterator[Node]:
        """What the preamble holds for the top of the first page."""
        start = self._source.marks.body.start
        for token in self._source.tex.within(0, start) if start else ():
            if not token.depth and (token.name in commands.FRONT or token.name == "setlist"):
                yield from self._command(token.start, start, PLAIN).nodes or ()

    def _handler(self, name: str) -> Callable[[Call], Piece | None]:
        kinds: tuple[tuple[object, Callable[[Call], Piece | None]], ...] = (
            (name == "begin", self._environments.read),
            (name in commands.WRAPPERS, self._wrapped),
            (name in ("item", "bibitem"), self._item),
            (name in REFERENCES or name == "hyperref", self._reference),
            (name == "label", self._label),
            (name in commands.HEADINGS or name in ("paragraph", "subparagraph"), self._heading),
            (name in commands.FRONT and self._source.is_latex, self._front_matter),
            (name in ("\\", "newline", "linebreak", "tabularnewline"), self._break),
            (name in ("footnote", "footnotetext", "thanks", "marginpar"), self._footnote),
            (name in ("caption", "captionof"), self._caption),
            (name == "multicolumn" and self._scan.in_table, self._spanning),
            (name in ("verb", "url", "nolinkurl", "path", "doi", "lstinline"), self._literal),
            (name in commands.ACCENTS, self._accent),
            (name in self._silent, self._unprinted),
            (name in DEFINERS or name in BOXES, self._definition),
            (_CITE.fullmatch(name), self._citation),
        )
        return next((handler for fits, handler in kinds if fits), self._other)

    def _command(self, start: int, limit: int, styles: Styles) -> Piece:
        if not (found := COMMAND.match(self._text, start, limit)):
            return self._scan.as_source(start, start + 1)
        call = Call(found[1], start, found.end(), limit, styles, self._source.line(start))
        return self._handler(call.name)(call) or self._scan.unknown(call)

    def _other(self, call: Call) -> Piece | None:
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
            (_, given), end = self._scan.arguments(call, "*{")
            if given and name == "ensuremath":
                formula = Formula(self._text[call.start : end], given.of(self._text), display=False)
                return self._scan.formula(formula, call.start)
            quoted = [call.words("“"), *self._scan.argument(given, call.styles), call.words("”")]
            return given and Piece(call.start, end, quoted if name == "enquote" else [call.words(" ")])
        if not (text := commands.WORDS.get(name) or symbol(name)):
            return None
        if name.isalpha() and self._text.startswith("{}", end):
            end += 2
        elif name.isalpha() and (latex or name in commands.LETTERS):
            end = self._scan.past_spaces(end)
        return Piece(call.start, end, [call.words(text)])

    def _unprinted(self, call: Call) -> Piece | None:
        if not (self._source.is_latex or call.name.isalpha()):
            return Piece(call.start, call.end, None)  # Markdown's own escape.
        given, end = self._source.tex.arguments(call.end, self._silent[call.name])
        if call.name in ("setcounter", "addtocounter"):
            self._lists.set(*given, adding=call.name == "addtocounter")
        elif call.name == "setlist":
            self._lists.configure(*given)
        return Piece(call.start, end, [])

    def _definition(self, call: Call) -> Piece | None:
        if not (found := definition_at(self._source.tex, Token(call.name, call.start, call.end, 0))):
            return None
        return Piece(*found.span, []) if self._source.defining else self._scan.as_source(*found.span)

    def _accent(self, call: Call) -> Piece | None:
        [letter], end = self._scan.arguments(call, ".")
        text = letter and accented(call.name, letter.of(self._text))
        return Piece(call.start, end, [call.words(text)]) if text else None

    def _wrapped(self, call: Call) -> Piece | None:
        if call.name in commands.HIDING and not self._source.is_latex:
            return None
        if address := self._source.tex.literal_at(call.end):
            call = call._replace(end=address.end)
        spans, end = self._scan.arguments(call, commands.WRAPPERS[call.name])
        content = spans[0 if call.name == "texorpdfstring" else -1]
        self._scan.within.append(call.name)  # So a line break in it ends no row of a table.
        nodes = self._scan.argument(content, restyled(call.name, call.styles))
        self._scan.within.pop()
        return content and Piece(call.start, end, nodes)

    def _literal(self, call: Call) -> Piece | None:
        if (span := self._source.tex.literal_at(call.end)) is None:
            return None
        code = span.of(self._text).lstrip("* ")
        return Piece(call.start, span.end, [Node(Kind.CODE, call.line, code[1:-1])])

    def _break(self, call: Call) -> Piece | None:
        end = self._scan.arguments(call, "*[" if self._scan.in_table or self._source.is_latex else "")[1]
        if self._scan.in_table and call.name in ("\\", "tabularnewline"):
            return Piece(call.start, end, [], "row")
        if call.name == "\\" and not (
            self._source.is_latex or self._text.startswith("\n", self._scan.past_spaces(end))
        ):
            return None
        return Piece(call.start, end, [Node(Kind.BREAK, call.line)])

    def _footnote(self, call: Call) -> Piece | None:
        (_, note), end = self._scan.arguments(call, "[{")
        call = call._replace(styles=frozenset((Style.FOOTNOTE,)))
        closing = call._replace(line=self._source.line(end)).words("]")
        return note and Piece(
            call.start, end, [call.words(" ["), *self._scan.line(note, call.styles), closing]
        )

    def _heading(self, call: Call) -> Piece | None:
        (_, _, given), end = self._scan.arguments(call, "*[{")
        if call.name not in commands.HEADINGS:  # It runs into its text.
            title = [parted(call.line), *self._scan.line(given, BOLD), call.words("\N{EN SPACE}")]
            return given and Piece(call.start, end, title)
        number = self._source.marks.numbers.get(call.start)
        title = [*([call.words(f"{number}\N{EM SPACE}")] if number else ()), *self._scan.line(given, PLAIN)]
        self._scan.named = f"Section {number}" if number else self._scan.named
        heading = Node(Kind.HEADING, call.line, children=title, size=commands.HEADINGS[call.name])
        return given and Piece(call.start, end, [replace(heading, last=self._source.line(end))])

    def _front_matter(self, call: Call) -> Piece | None:
        (_, given), end = self._scan.arguments(call, "[{")
        nodes = [call.words(commands.FRONT[call.name]), *self._scan.line(given, PLAIN)]
        shown = [Node(Kind.HEADING, call.line, children=nodes)] if call.name == "title" else blocks(nodes)
        return given and Piece(
            call.start, end, [Node(Kind.CENTER, call.line, children=shown)] if shown else []
        )

    def _count(self, what: str) -> int:
        self._counts[what] = self._counts.get(what, 0) + 1
        return self._counts[what]

    def _caption(self, call: Call) -> Piece | None:
        (star, *kind, _, given), end = self._scan.arguments(
            call, "*{[{" if call.name == "captionof" else "*[{"
        )
        floats = [each.of(self._text) for each in kind if each] or self._scan.within[::-1]
        found = (re.search("figure|table|algorithm", each) for each in floats)
        word = next((each[0].title() for each in found if each), "")
        if star or not word or any(each.startswith("sub") for each in floats[:1]):
            lead = ""
        else:
            # A class that has chapters, or an author, may count them otherwise.
            counted = (
                self._source.syntax is Syntax.DOCUMENT and word.lower() not in self._source.marks.recounted
            )
            self._scan.named = f"{word} {self._count(word)}" if counted else ""
            lead = f"{self._scan.named or word}: "
        nodes = [
            parted(call.line),
            call.words(lead),
            *self._scan.argument(given, call.styles),
            parted(call.line),
        ]
        return given and Piece(call.start, end, nodes)

    def _spanning(self, call: Call) -> Piece | None:
        (count, columns, content), end = self._scan.arguments(call, "..{")
        if not (count and columns and re.fullmatch(r"[1-9]\d?", count.of(self._text))):
            return None
        cell = Node(Kind.CELL, call.line, children=blocks(self._scan.argument(content, call.styles)))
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

    def _label(self, call: Call) -> Piece | None:
        (_, label), end = self._source.tex.arguments(call.end, "[{")
        self._remember(label, self._scan.named, call.line)
        return Piece(call.start, end, []) if label else None

    def _pointing(self, call: Call, command: str, labels: list[str], last: str) -> list[Node]:
        """References to the labels, with commas between them and `last` before the last."""
        nodes: list[Node] = []
        for left, label in zip(range(len(labels), 0, -1), labels, strict=True):
            self._references.append(Node(Kind.TEXT, call.line, command, call.styles, label=label))
            nodes += self._references[-1], call.words({1: "", 2: last}.get(left, ", "))
        return nodes

    def _reference(self, call: Call) -> Piece | None:
        (_, label, given), end = self._scan.arguments(call, "*[{")
        if given and call.name == "hyperref":
            nodes = self._scan.line(given, call.styles)
            for node in nodes:
                node.label = node.label or (label.of(self._text) if label else "")
            return Piece(call.start, end, nodes)
        keys = given.of(self._text) if given else ""
        labels = [
            each.strip("{} \n") for each in (keys.split(",") if "cref" in call.name.lower() else [keys])
        ]
        return (
            Piece(call.start, end, self._pointing(call, call.name, labels, " and ")) if all(labels) else None
        )

    def _citation(self, call: Call) -> Piece | None:
        (_, first, second, keys), end = self._scan.arguments(call, "*[[{")
        if keys is None:
            return None
        before, after = (
            self._scan.line(each, call.styles) for each in ((first, second) if second else (None, first))
        )
        labels = [CITED + key.strip() for key in keys.of(self._text).split(",")]
        nodes = [*before, call.words(" " * bool(before)), *self._pointing(call, "cite", labels, ", ")]
        nodes += call.words(", " * bool(after)), *after
        return Piece(
            call.start, end, [call.words("["), *nodes, call._replace(line=self._source.line(end)).words("]")]
        )

    def _item(self, call: Call) -> Piece | None:
        """Its marker. In a list, that begins the next item."""
        (own, *key), end = self._scan.arguments(call, "[{" if call.name == "bibitem" else "[")
        styles = (
            call.styles | BOLD if self._scan.within[-1:] == ["description"] else call.styles - {Style.ITALIC}
        )
        if own:
            marker = self._scan.line(own, styles)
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
            self._scan.named = f"item {name.rstrip('.')}"
        if self._scan.within and self._scan.within[-1] in lists.FORMS:
            return Piece(call.start, end, marker, "item")
        return Piece(call.start, end, [parted(call.line), *marker, call.words(" ")])


def read(
    text: str, syntax: Syntax, names: Names, *, defining: bool = False, phrase: bool = False
) -> list[Node]:
    """The blocks of a text. One that is `defining` adds its macros and labels to `names`.

    Raises MarkupError if a document's environments nest too deep.
    """
    return _Reader(Source(text, syntax, names.macros, defining=defining), names).tree(phrase=phrase)
