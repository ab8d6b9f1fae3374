"""The words and symbols that a passage introduces, and those that a passage needs. All of it is heuristic."""

import re
from functools import lru_cache

from producer.inputs.tex.labels import LABEL

STEM = 6  # Letters by which a word is known, so that its plural and its adverb count as the same.

_FORMULA = (
    r"\$\$[^$]++\$\$|\$[^$]++\$|\\\((?>(?:[^\\]++|\\[^()])+)\\\)|\\\[(?>(?:[^\\]++|\\[^][])+)\\\]"
    r"|\\begin\{(?:equation|align|gather|multline|eqnarray)\*?\}"
    r"(?>(?:[^\\]++|\\(?!(?:begin|end)\{(?:eq|al|ga|mu)))+)"
)
_MATH = re.compile(_FORMULA, re.DOTALL)
_SYMBOL = re.compile(
    rf"(?P<ignored>{LABEL.pattern}|\\(?:begin|end|tag|text|\w*ref)\*?\{{[^{{}}]*\}})"
    r"|(?P<base>\\(?:math[a-z]{2,4}|operatorname|(?:wide)?(?:hat|tilde)|bar|overline)(?:\s*\{[^{}]*\}|\s+\w)"
    r"|\\[a-zA-Z]+|[^\W\d_])(?:_\{?(?P<index>\d+))?"
)
# Commands that every paper uses alike, so that none of them leads to a definition.
_COMMON = re.compile(
    r"\\(?:left|right|[bB]igg?[lr]?|[dt]?frac|sum|prod|int|lim|log|exp|sqrt|max|min|sup|inf|in|to|[lgn]eq?"
    r"|[lc]?dots|cdot|times|subset(?:eq)?|q?quad|displaystyle|[lr](?:angle|floor|ceil|[vV]ert)|mid|colon"
    r"|coloneqq|infty|mapsto|cap|cup|setminus|forall|exists|binom)"
)
_DEFINES = re.compile(
    r"\b(?:defin|denot|call(?:ed|s)?\b|said to|we (?:say|write|set|put)|stands? for|means\b|notation)"
    r"|(?:^|[.:;,]\s+)\W{0,3}(?:here|where|recall|let|set|put|write|fix|say)\b|:=|\\coloneq|\\emph\b",
    re.IGNORECASE,
)
# The words just before or after the formula that is being defined.
_BEFORE = re.compile(
    r"\b(?:let|define[sd]?|set|put|writ(?:e|ten)|fix|denoted?|by|as|where|here|and|call|consider|assume|suppose)"
    r"\b[^$.]{0,40}$|:\s*$|\\(?:emph|textit|textbf)\{[^{}]*\}[ ~\n]$|\w[*_]{1,2}[ \n]$",
    re.IGNORECASE,
)
_AFTER = re.compile(r"\s*(?:denotes?|is defined|stands? for|be|for the|is the|is an?|is called)\b")
_ASSIGNS = re.compile(r":=|\\coloneq")
_TERM = re.compile(
    r"\\(?:emph|textit|textbf|textsl|defn?|term)\{([^{}]{3,60})\}|\{\\(?:em|it|bf) ([^{}]{3,60})\}"
    r"|(?<![\w*])[*_]{1,2}([^\W\d_][\w -]{2,60}?)[*_]{1,2}(?![\w*])"
    r"|\b(?:called|said to be|termed)\s+(?:an?\s+|the\s+)?([\w -]{3,30}?)(?=\s+(?:if|when|of|and)\b|[.,;])"
    r"|\b([\w-]{3,30})\s+(?:if|iff|when|whenever|provided)\b"
    r"|\b(?:[Dd]efine|[Bb]y) (?:the|an?) ([\w -]{3,30}?)(?=\s+(?:of|by|as|to|we)\b|\s*[$\\])"
)
_WORD = re.compile(r"(?<![\\\w])[^\W\d_]{3,}")
_EMPTY_WORDS = frozenset(
    {"the", "and", "for", "that", "only", "even", "not", "all", "any", "hold", "thi", "true", "proof", "step"}
)

_remembered = lru_cache(maxsize=4096)  # A definition is read again for each result that needs it.


def defines(passage: str) -> bool:
    """Whether its wording gives a name to something."""
    return _DEFINES.search(passage) is not None


def _stem(word: str) -> str:
    return word.lower().removesuffix("s")[:STEM]


@_remembered
def words_of(passage: str) -> frozenset[str]:
    return frozenset(map(_stem, _WORD.findall(_MATH.sub(" ", passage)))) - _EMPTY_WORDS


def _symbols(formula: str) -> list[str]:
    return [
        re.sub(r"[{}\s]", "", each["base"]) + (f"_{each['index']}" if each["index"] else "")
        for each in _SYMBOL.finditer(formula)
        if each["base"] and not _COMMON.fullmatch(each["base"])
    ]


@_remembered
def symbols_of(passage: str) -> frozenset[str]:
    """The symbols in its formulas. `a_1` also counts as `a`, since it may be a term of that sequence."""
    symbols = {symbol for formula in _MATH.findall(passage) for symbol in _symbols(formula)}
    return frozenset(symbols | {symbol.partition("_")[0] for symbol in symbols})


def is_notable(symbol: str) -> bool:
    """Whether a symbol is more than a small Latin letter, which is most likely a passing variable."""
    return not re.fullmatch(r"[a-z](?:_\d+)?", symbol)


def terms_introduced(passage: str) -> list[frozenset[str]]:
    """The terms that a passage defines, each as the stems of its words."""
    terms = (words_of("".join(groups)) for groups in _TERM.findall(passage))
    return [term for term in terms if term]


@_remembered
def symbols_introduced(passage: str) -> frozenset[str]:
    """The first symbol of each formula that the words around it define, or of each in a list: `a, b`."""
    found = set()
    for formula in _MATH.finditer(passage):
        before = passage[max(0, formula.start() - 60) : formula.start()]
        if _BEFORE.search(before) or _AFTER.match(passage, formula.end()) or _ASSIGNS.search(formula[0]):
            named = re.split(r"[=(:]|\\in\b", formula[0].removeprefix("\\("), maxsplit=1)[0].split(",")
            assigned = re.findall(r"(?:\\q?quad|\\\\)([^=]{1,40})=", formula[0])
            found |= {symbol for part in (*named, *assigned) for symbol in _symbols(part)[:1]}
    return frozenset(found)
