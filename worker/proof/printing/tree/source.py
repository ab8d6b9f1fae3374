"""A text with its macros put in, and what the reader of papers finds in it."""

import re
from bisect import bisect_left, bisect_right
from enum import Enum, auto
from functools import cached_property

from models.printable import plain
from worker.documents.spans import Span
from worker.documents.tex.expanding import Expander
from worker.documents.tex.macros import Macro
from worker.documents.tex.parsing import Tex
from worker.proof.outline.marks import Block, Kind, Marks
from worker.proof.outline.tex.latex import marks_of
from worker.proof.printing.markdown import Formula, code_spans, formula_spans
from worker.proof.printing.tree.commands import DISPLAYS

_CLOSERS = {"$": "$", "$$": "$$", r"\(": r"\)", r"\[": r"\]"}
_OPENER = re.compile(r"\$\$?|\\[\[(]")
_IN_FORMULA = re.compile(r"\\.|[${]|\n[ \t]*\n", re.DOTALL)


class Syntax(Enum):
    DOCUMENT = auto()  # LaTeX from its start, so that its counters can be followed.
    LATEX = auto()  # A passage of one.
    MARKDOWN = auto()  # With formulas and any other LaTeX in it, as models write.
    TYPED = auto()  # The same without Markdown, for text whose lines and signs must stay as they are.


class Source:
    def __init__(self, text: str, syntax: Syntax, macros: dict[str, Macro], *, defining: bool) -> None:
        """If it is `defining`, its own definitions count, and are added to `macros`."""
        self.syntax, self.is_latex = syntax, syntax in (Syntax.DOCUMENT, Syntax.LATEX)
        self.defining, text = defining, plain(text.replace("\r\n", "\n"))
        code = () if self.is_latex or not (macros or defining) else code_spans(text)
        self.text, self._lines = Expander(macros, defining=defining).with_lines(text, code)
        self._starts = [0, *(found.end() for found in re.finditer("\n", self.text))]
        # Where a dollar may be money, only its surroundings tell. None stands for code.
        self.spans = {} if self.is_latex else dict(formula_spans(self.text))
        self.marks = marks_of(self.tex) if syntax is Syntax.DOCUMENT else Marks(Span(0, len(self.text)))
        self._rows = sorted(self.marks.rows)

    @cached_property
    def tex(self) -> Tex:
        return Tex(self.text)

    def line(self, position: int) -> int:
        """That of the text as it was given."""
        return self._lines[bisect_right(self._starts, position) - 1]

    def starts_with(self, position: int, sign: str) -> bool:
        """Whether the line around a position does."""
        return self.text.startswith(sign, self._starts[bisect_right(self._starts, position) - 1])

    @cached_property
    def statements(self) -> dict[int, Block]:
        """With the proofs, by where they start."""
        return {each.start: each for each in self.marks.blocks if each.kind is not Kind.HEADING}

    @cached_property
    def ends(self) -> dict[int, Span]:
        r"""By where each environment starts, its `\end`."""
        found, opened = {}, dict[str, list[int]]()
        for token in (each for each in self.tex.tokens if each.name in ("begin", "end")):
            name, end = self.tex.named(token)
            if token.name == "begin":
                opened.setdefault(name, []).append(token.start)
            elif opened.get(name):
                found[opened[name].pop()] = Span(token.start, end)
        return found

    @cached_property
    def upright(self) -> set[str]:
        """The environments whose statements are not in italics."""
        found, style = set(), "plain"
        for token in self.tex.tokens:
            if token.name == "theoremstyle":
                style = self.tex.named(token)[0]
            elif token.name == "newtheorem" and style != "plain":
                found.add(self.tex.arguments(token.end, "*{")[0][1])
        return found

    def display(self, name: str, start: int, closing: Span) -> Formula | None:
        """An environment that is a formula, with a tag for each number that LaTeX gives it."""
        if name != "math" and not DISPLAYS.fullmatch(name):
            return None
        parts, position = list[str](), start
        for end, number in self._rows[
            bisect_left(self._rows, (start + 1,)) : bisect_left(self._rows, (closing.end + 1,))
        ]:
            parts += self.text[position : (position := min(end, closing.start))], rf"\tag{{{number}}}"
        return Formula(
            self.text[start : closing.end], "".join(parts) + self.text[position : closing.end], name != "math"
        )

    def formula(self, start: int, limit: int) -> Formula | None:
        """The one that a dollar or a bracket opens here. As in TeX, it ends within its paragraph."""
        if not (opener := _OPENER.match(self.text, start)):
            return None
        closer, position = _CLOSERS[opener[0]], opener.end()
        while (found := _IN_FORMULA.search(self.text, position, limit)) and found[0][0] != "\n":
            if self.text.startswith(closer, found.start()):
                source = self.text[start : found.start() + len(closer)]
                return Formula(source, source[len(closer) : -len(closer)], closer in ("$$", r"\]"))
            if found[0] in (r"\(", r"\[") and found[0] == opener[0]:
                break
            position = max(found.end(), self.tex.spans(found.start(), "{")[1] if found[0] == "{" else 0)
        return None
