"""The formulas that TeX is sure to print, with no error and no other effect."""

import re
from collections.abc import Collection
from pathlib import Path

MAX_DEPTH = 12  # TeX sets some groups four times over, so its time grows fast with their depth.
MAX_COLUMNS = 40  # As the preamble sets it.

# A list of what may stay, because TeX has too many ways to spell \input for a list of what may not.
ALLOWED = (Path(__file__).parent / "math-commands.txt").read_text(encoding="utf-8").split()


def _commands(names: str) -> frozenset[str]:
    return frozenset(f"\\{name}" for name in names.split())


_ESCAPED = _commands("{ } , ; : ! # $ % & _") | {"\\ "}
_PLACED = _commands("right middle limits nolimits over choose hline")  # These may stand only in some places.
_RARER = _commands(
    """pitchfork unlhd unrhd lhd rhd mho precsim succsim upharpoonright restriction leadsto sqsubset vDash
    bigodot biguplus circledast intercal lozenge smile frown nwarrow swarrow updownarrow eth digamma Bbbk"""
)
_SYMBOLS = (_commands(" ".join(ALLOWED)) - _PLACED) | _RARER | _ESCAPED | {r"\|"}
_TEXT = _commands("text textrm textbf textit textup textnormal texttt emph mbox")
_IN_TEXT = _ESCAPED | _commands("quad qquad dots ldots rm bf it")
_ARGUMENTS = dict.fromkeys(
    _commands("frac dfrac tfrac cfrac binom dbinom tbinom overset underset stackrel"), 2
)
_ARGUMENTS |= dict.fromkeys(
    _commands(
        """sqrt overline underline overbrace underbrace boxed hat widehat tilde widetilde bar vec dot ddot
        check breve acute grave mathring overrightarrow overleftarrow mathbb mathbf mathcal mathfrak mathit
        mathrm mathscr mathsf mathtt boldsymbol phantom vphantom operatorname mathop mathrel mathbin
        mathord mod pmod xrightarrow xleftarrow"""
    ),
    1,
)
_WITH_OPTION = _commands("sqrt xrightarrow xleftarrow")
_OPERATORS = _commands(
    """sum prod coprod int iint iiint oint bigcap bigcup bigsqcup bigvee bigwedge bigoplus bigotimes lim
    liminf limsup sup inf max min mathop"""
)
_SIZES = _commands("big Big bigg Bigg bigl bigr Bigl Bigr biggl biggr Biggl Biggr bigm Bigm")
_DELIMITERS = frozenset("()[]|./<>") | _commands(
    """{ } | langle rangle lfloor rfloor lceil rceil lvert rvert lVert rVert vert Vert lbrace rbrace lbrack
    rbrack backslash uparrow downarrow"""
)
# These add nothing that could take a subscript, so the symbol before them still has its own.
_SWITCHES = _commands("rm bf it")
_COLUMNS = {"aligned": MAX_COLUMNS, "gathered": 1, "cases": 2}
_COLUMNS |= {f"{kind}matrix": MAX_COLUMNS for kind in ("", "small", *"pbBvV")}
_TOKEN = re.compile(
    r"\\begin\{array\} ?\{[ |]*[lcr][lcr |]*\}|\\(?:begin|end)\{[a-zA-Z]*\}"
    r"|\\\\(?:\[[\d. ]+(?:pt|ex|em|mm)\])?|\\operatorname\*|\\[a-zA-Z]+|\\.|'+|.",
    re.DOTALL,
)


class _UnprintableError(Exception):
    pass


def _require(condition: object) -> None:
    if not condition:
        raise _UnprintableError


class _Reader:
    """Reads a formula and writes it again, with braces wherever TeX might take an argument otherwise."""

    def __init__(self, latex: str) -> None:
        self._left: list[str] = [*_TOKEN.findall(latex), ""][::-1]

    def _peek(self) -> str:
        return next(token for token in reversed(self._left) if token != " ")

    def _take(self) -> str:
        while (token := self._left.pop()) == " ":
            pass
        _require(token)
        return token

    def math(self, ends: Collection[str], depth: int) -> str:
        """All up to one of the `ends`, which is left unread."""
        written, scripts, last, divided = "", set[str](), "", False
        while (token := self._left[-1]) not in ends:
            if token == " ":
                written += self._left.pop()
                continue
            self._take()
            if token in ("^", "_") or token[0] == "'":
                script = "_" if token == "_" else "^"
                _require(script not in scripts or (token == "^" and written.endswith("'")))
                scripts.add(script)
                written += token if token[0] == "'" else token + self._argument(depth)
                continue
            if token in (r"\limits", r"\nolimits"):
                written += token if last in _OPERATORS else ""
                continue
            if token in (r"\over", r"\choose"):
                _require(not divided)
                divided, written = True, written + token
            elif token == r"\middle":
                _require(r"\right" in ends)
                written += token + self._delimiter()
            else:
                written += self._atom(token, depth)
            scripts, last = scripts if token in _SWITCHES else set(), token
        return written

    def _group(self, end: str, depth: int) -> str:
        inside = self.math([end], depth + 1)
        self._take()
        return inside

    def _argument(self, depth: int) -> str:
        token = self._take()
        atom = self._atom(token, depth + (token != "{"))
        if token.isascii() and token.isalnum():
            return atom
        return atom if token == "{" else f"{{{atom}}}"

    def _delimiter(self) -> str:
        _require((token := self._take()) in _DELIMITERS)
        return token

    def _text(self, depth: int) -> str:
        _require(self._take() == "{" and depth < MAX_DEPTH)
        written = "{"
        while (token := self._left[-1]) != "}":
            if token == "{":
                written += self._text(depth + 1)
            elif self._left.pop() in _TEXT:
                written += token + self._text(depth + 1)
            else:
                _require(token in _IN_TEXT or (token and token[0] not in "\\^_$&#%"))
                written += token
        return written + self._take()

    def _rows(self, end: str, columns: int, depth: int, *, ruled: bool = False) -> str:
        written, column = "", 1
        breaks = [token for token in self._left if token.startswith("\\\\")]
        while True:
            while ruled and column == 1 and self._peek() == r"\hline":
                written += self._take() + " "
            cell = self.math({end, "&", *breaks}, depth + 1)
            written += "{}" * cell.lstrip().startswith(("[", "*")) + cell  # Or it would be an option.
            if (token := self._take()) == end:
                return written + end
            column = column + 1 if token == "&" else 1
            _require(column <= columns)
            written += token[:2]

    def _atom(self, token: str, depth: int) -> str:
        _require(depth < MAX_DEPTH)
        if token == "{":
            return f"{{{self._group('}', depth)}}}"
        if token == r"\left":
            return token + self._delimiter() + self._group(r"\right", depth) + r"\right" + self._delimiter()
        if token in _SIZES:
            return token + self._delimiter()
        if token in _TEXT:
            return token + self._text(depth)
        if token == r"\substack":
            _require(self._take() == "{")
            return token + "{" + self._rows("}", 1, depth)
        if spec := token.partition(r"\begin{array}")[2]:
            return token + self._rows(r"\end{array}", sum(map(str.isalpha, spec)), depth, ruled=True)
        if token.startswith(r"\begin{") and token[7:-1] in _COLUMNS:
            return token + self._rows(rf"\end{token[6:]}", _COLUMNS[token[7:-1]], depth)
        if number := _ARGUMENTS.get(token.removesuffix("*")):
            if token in _WITH_OPTION and self._peek() == "[":
                token += f"{self._take()}{{{self._group(']', depth)}}}]"
            arguments = (self._argument(depth) for _ in range(number))
            return token + "".join(each if each[0] == "{" else f"{{{each}}}" for each in arguments)
        if token[0] == "\\":
            _require(token in _SYMBOLS)
        else:
            _require(token[0] not in "}^_$&#%'`")
        return token


def checked(latex: str) -> str | None:
    """A formula of one line as it may be written to a file, or None if it might do more than print."""
    try:
        return _Reader(latex).math([""], 0)
    except _UnprintableError:
        return None
