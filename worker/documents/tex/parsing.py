r"""LaTeX as commands and their arguments. It loads pylatexenc on first use.

It asks for tokens and not for a tree: `\def\be{\begin{equation}}` has no tree, and pylatexenc takes time
to build one that grows faster than the text.
"""

import re
from bisect import bisect_left
from collections.abc import Iterator
from functools import cache, lru_cache
from operator import attrgetter
from typing import Any, NamedTuple

from worker.documents.spans import MarkupError, Span

MAX_NESTING = 255  # Of braces, conditionals or environments. TeX's own limit on groups.
MAX_OPTION = 2_000  # Characters. A bracket that stays open for longer starts no argument.
COMMENT = "%"

_SPECIAL = re.compile(r"[\\{}%]")
_LETTERS = re.compile(r"[a-zA-Z@]+")
_GAP = re.compile(r"[ \t]*(?:\n[ \t]*)?")
_GAP_WITH_COMMENTS = re.compile(r"[ \t]*(?:\n[ \t]*)?(?>(?:%[^\n]*\n[ \t]*)*)")
_IN_OPTION = re.compile(r"\\.|[]{}]")
_SINGLE = re.compile(r"\\(?:[a-zA-Z@]+|.)|[^\s{}%]")
_NAMED = re.compile(r"\s*\{([^{}]{1,100})\}")
_FENCED = r"(?P<fence>[^a-zA-Z\s{}])[^\n]{0,500}?(?P=fence)"
_BRACED = r"\{[^{}\n]{0,2000}\}"
_OPTION = r"(?:\[[^][\n]{0,200}\])?"
# What follows each of these commands is printed as it stands, a percent sign too.
_LITERAL = {
    "verb": re.compile(r"\*?(?P<fence>[^a-zA-Z\s])[^\n]{0,500}?(?P=fence)"),
    "mintinline": re.compile(rf"{_OPTION}\{{\w+\}}(?:{_BRACED}|{_FENCED})"),
    **dict.fromkeys(("Verb", "lstinline"), re.compile(rf"\*?{_OPTION}(?:{_BRACED}|{_FENCED})")),
    **dict.fromkeys(("url", "href", "nolinkurl", "path", "doi"), re.compile(rf"\s?{_BRACED}")),
}
_VERBATIM = re.compile(r"(?:[BL]?[vV]erbatim|lstlisting|minted|alltt|tcblisting|filecontents)\*?")
_DECLARES_VERBATIM = ("lstnewenvironment", "DefineVerbatimEnvironment", "newtcblisting")


class Token(NamedTuple):
    name: str  # A command's without its backslash, or COMMENT.
    start: int
    end: int
    depth: int  # The braces that are open around it.


@cache
def _no_macros() -> Any:
    from pylatexenc.macrospec import LatexContextDb

    return LatexContextDb()


@cache
def _converter() -> Any:
    from pylatexenc.latex2text import LatexNodes2Text

    return LatexNodes2Text(math_mode="verbatim")


def plain(latex: str) -> str:
    """A short piece of LaTeX, such as a title, as a reader would see it. Formulas stay as they are."""
    text = latex[:500]
    if re.search(r"[\\{~]", text):
        try:
            text = _converter().latex_to_text(text)
        except Exception:  # It fails in many ways on a command that lacks its arguments.
            text = re.sub(r"\\[a-zA-Z@]+|[{}]", "", text)
    return " ".join(text.split())


@lru_cache(maxsize=1000)
def symbol(command: str) -> str:
    """The character that a command of this name prints, if it is known to print one."""
    from pylatexenc.latex2text import get_default_latex_context_db

    known = getattr(get_default_latex_context_db().get_macro_spec(command), "simplify_repl", None)
    return known if isinstance(known, str) and len(known) == 1 and command.isalpha() else ""


@lru_cache(maxsize=1000)
def accented(accent: str, letter: str) -> str:
    """What the accent of this name makes of a letter. Empty if that is no letter."""
    return plain(f"\\{accent}{{{letter}}}") if re.fullmatch(r"[^\W\d_]|\\[ijo] ?", letter) else ""


class Tex:
    """A text with its commands and comments found, and its braces paired."""

    def __init__(
        self, text: str, *, comments: bool = False, verbatim: set[str] | None = None, strict: bool = False
    ) -> None:
        """`verbatim` gathers the paper's own verbatim environments. `strict` refuses deep nesting."""
        self.text, self.comments = text, comments
        self.tokens: list[Token] = []
        self.literal: list[Span] = []  # Verbatim text, which holds no tokens.
        self._gap = _GAP_WITH_COMMENTS if comments else _GAP
        self._verbatim = set() if verbatim is None else verbatim
        self._closers: dict[int, int] = {}
        self._unended: set[str] = set()
        self._scan(strict)

    def _scan(self, strict: bool) -> None:
        from pylatexenc.latexwalker import LatexWalker

        text, position, opened = self.text, 0, list[int]()
        walker = LatexWalker(text + "\n", latex_context=_no_macros())
        state = walker.make_parsing_state()
        while found := _SPECIAL.search(text, position):
            start, position = found.span()
            if found[0] == "{":
                opened.append(start)
                if strict and len(opened) > MAX_NESTING:
                    raise MarkupError(start, f"braces nest over {MAX_NESTING} deep. Close some.")
            elif found[0] == "}":
                if opened:
                    self._closers[opened.pop()] = position
            elif found[0] == "\\" or self.comments:
                token = walker.get_token(start, environments=False, parsing_state=state)
                if token.tok == "comment":
                    position += len(token.arg)
                    self.tokens.append(Token(COMMENT, start, position, len(opened)))
                elif letters := _LETTERS.match(text, position):  # To TeX, "@" can be a letter, and "é" not.
                    self.tokens.append(Token(letters[0], start, letters.end(), len(opened)))
                    position = self._past_literal(self.tokens[-1])
                else:
                    position = min(position + 1, len(text))
                    if token.arg == "\\":
                        self.tokens.append(Token("\\", start, position, len(opened)))

    def _past_literal(self, token: Token) -> int:
        end = token.end
        if token.name in _LITERAL and (literal := _LITERAL[token.name].match(self.text, end)):
            end = literal.end()
        elif token.name in _DECLARES_VERBATIM:
            self._verbatim.add(self.named(token)[0])
        elif token.name == "begin":
            name, after = self.named(token)
            if name in self._verbatim or _VERBATIM.fullmatch(name):
                end = closing.start if (closing := self.closing(name, after)) else end
        if end > token.end:
            self.literal.append(Span(token.end, end))
        return end

    def named(self, token: Token) -> tuple[str, int]:
        r"""The name in braces after a command such as `\begin`, and where it ends."""
        found = _NAMED.match(self.text, token.end)
        return (found[1].strip(), found.end()) if found else ("", token.end)

    def closing(self, environment: str, position: int) -> Span | None:
        r"""The next `\end` of an environment whose content TeX does not read."""
        ending = f"\\end{{{environment}}}"
        if environment in self._unended or (start := self.text.find(ending, position)) < 0:
            self._unended.add(environment)
            return None
        return Span(start, start + len(ending))

    def literal_at(self, position: int) -> Span | None:
        """The verbatim text that follows a command which ends here."""
        at = bisect_left(self.literal, (position,))
        return next((each for each in self.literal[at : at + 1] if each.start == position), None)

    def value_of(self, key: str, option: Span) -> Span | None:
        """What a key is set to in a list such as `title={A, b}, sharp`. `key` is a pattern."""
        found = re.compile(rf"(?<![\w ]) *(?:{key})\s*=\s*([^,]*)").search(self.text, *option)
        return found and (self.spans(found.start(1), "{")[0][0] or Span(*found.span(1)))

    def index(self, position: int) -> int:
        """That of the first token at or after a position."""
        return bisect_left(self.tokens, position, key=attrgetter("start"))

    def within(self, start: int, end: int) -> Iterator[Token]:
        return map(self.tokens.__getitem__, range(self.index(start), self.index(end)))

    def _option_end(self, start: int) -> int | None:
        if self.text.find("]", start, start + MAX_OPTION) < 0:
            return None
        position = start
        while found := _IN_OPTION.search(self.text, position, start + MAX_OPTION):
            if found[0] in "]}":
                return found.end() if found[0] == "]" else None
            position = self._closers.get(found.start(), found.end())
        return None

    def spans(self, position: int, form: str) -> tuple[list[Span | None], int]:
        """The arguments at a position, without their brackets, and where they end. None is one left out.

        In `form`, "*" is a star, "[" an option, "{" a group, and "." a group or a single token.
        """
        found: list[Span | None] = []
        for kind in form:
            gap = self._gap.match(self.text, position)
            start = gap.end() if gap else position
            first, end, brackets = self.text[start : start + 1], None, 1
            if first == "{" and kind in "{.":
                end = self._closers.get(start)
            elif first == kind == "[":
                end = self._option_end(start)
            elif (first == kind == "*" or kind == ".") and (single := _SINGLE.match(self.text, start)):
                end, brackets = single.end(), 0
            found.append(Span(start + brackets, end - brackets) if end else None)
            position = end or position
        return found, position

    def arguments(self, position: int, form: str) -> tuple[list[str], int]:
        """As `spans`, but their text. One that is left out is empty."""
        spans, end = self.spans(position, form)
        return [span.of(self.text).strip() if span else "" for span in spans], end
