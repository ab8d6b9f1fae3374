"""LaTeX as text: one spelling for the many ways to write the same thing, and its parts at the top level."""

import re

from worker.kinds.sweep.extraction import plain_signs, tidy

_UNITS = r"(?:[ckm]m|kg|ft|mph|ml|oz|lbs?|hrs?|sec|units?|degrees?)"
# Words after a value that make it part of a statement, so that they are no unit.
STATEMENT = re.compile(
    r"\b(?:and|or|not|if|is|are|for|when|where|all|any|odd|even|prime|mod|otherwise|than|more|less|up"
    r"|hundred|thousand|[mbt]r?illion)\b",
    re.I,
)
_TEXT = r"\\(?:text(?:bf|it|rm)?|mbox|math(?:rm|bf|it))\s*\{([^{}]*)\}"
_UNIT = re.compile(
    rf"(?:(?<=[\d}})])|(?<=\\pi)|(?<=[a-z])(?= *\\\w+\{{ *{_UNITS}\}})) *"
    rf"(?:\\(?:text|mbox|mathrm)\{{(?P<words> [^{{}}\d]+|[^{{}}\d]{{2,}})\}}| {_UNITS})(?:\^\{{?[23]\}}?)?"
    r"(?= *(?:$|[,;)]|(?:\\text\{ *)?(?:or|and)\b))"
)
_SPELLINGS = [
    (re.compile(pattern), plain)
    for pattern, plain in (
        (r"\\\\", "\0"),  # A matrix's row ends, kept from the patterns below.
        (r"(?<=\d)(?:\{,\}|,\\! *)(?=\d{3})", ""),
        (r"\\(?:left|right)(?:\.|(?![a-z]))|\\(?:[bB]igg?[lr]?|displaystyle)(?![a-z])|\\[!()\[\]]|\\?\$", ""),
        (r"\\[,;: ]|\\q?quad|~|\s", " "),
        (r"\\[dtc](frac|binom)", r"\\\1"),
        (r"\\le(?:q|qslant)?(?![a-z])|<=|⩽", "≤"),
        (r"\\ge(?:q|qslant)?(?![a-z])|>=|⩾", "≥"),
        (r"\\neq?(?![a-z])|\\not *=|(?<= )!=", "≠"),
        (r"\\lt(?![a-z])", "<"),
        (r"\\gt(?![a-z])", ">"),
        (r"\\approx", "≈"),
        (r"\\in(?![a-z])", "∈"),
        (r"\\cup(?![a-z])|(?<=[)\]]) *U *(?=[(\[])", "∪"),
        (r"\\pm(?![a-z])|\+/-", "±"),
        (r"\\mp(?![a-z])", "∓"),
        (r"∞|\binfinity\b", r"\\infty "),
        (r"\\varnothing|∅|\\\{ *\\\}", r"\\emptyset "),
        (r"\\[lc]?dots[bcm]?|\.\.\.", "…"),
        (r"\\lor(?![a-z])|\\vee(?![a-z])|或者?", " or "),
        (r"\\land(?![a-z])|\\wedge(?![a-z])|和|且", " and "),
        (r"\\langle", "("),
        (r"\\rangle", ")"),
        (r"\\[lr]?vert(?![a-z])|\\mid(?![a-z])", "|"),
        (r" +", " "),
        (r"\0", r"\\\\"),
    )
]
_FUNCTIONS = r"(?:sqrt|pi|(?:arc)?(?:sin|cos|tan)h?|cot|sec|csc|ln|log|exp|max|min|gcd|lcm)"
_BARE_FUNCTION = re.compile(rf"(?<![\\A-Za-z])({_FUNCTIONS})(?![A-Za-z])")
_SHORT_WORDS = "yes|no|not|odd|all|any|is|are|if|of|for|the|one|two|six|ten|mod"
_WORD = re.compile(rf"(?<![\\A-Za-z])(?:[A-Z]?[a-z]{{4,}}|[A-Z][a-z]{{3}}|[A-Z]{{4,}}|(?i:{_SHORT_WORDS}))\b")
_ENVIRONMENT = re.compile(r"\\(?:begin|end|operatorname)\{\w+\}|_\{[^{}]*\}")
_BRACKET = re.compile(r"[(\[{]|[)\]}]")


def _without_unit(unit: re.Match[str]) -> str:
    return unit[0] if STATEMENT.search(unit["words"] or "") else ""


def plain(latex: str) -> str:
    """The text without delimiters, sizes, fonts and units, and with one sign for each relation."""
    latex = tidy(plain_signs(latex))
    for pattern, replacement in _SPELLINGS:
        latex = pattern.sub(replacement, latex)
    latex = re.sub(_TEXT, r" \1 ", _UNIT.sub(_without_unit, latex.strip()))
    return " ".join(_BARE_FUNCTION.sub(r"\\\1", latex).split()).removesuffix(".").strip()


def spelling(latex: str) -> str:
    """What two answers share if they differ only in layout, or in the case of words. `n` is not `N`."""
    folded = _WORD.sub(lambda word: word[0].lower(), plain(latex))
    return re.sub(r"(?<!\w) | (?!\w)", "", re.sub(r"([_^])\{(\w)\}", r"\1\2", folded))


def wording(text: str) -> str:
    """As `spelling`, but it drops no unit and rewrites no sign."""
    return " ".join(_WORD.sub(lambda word: word[0].lower(), re.sub(_TEXT, r" \1 ", text)).split())


def has_words(latex: str) -> bool:
    """Whether a plain text holds words, which a parser would take for products of letters."""
    return bool(
        _WORD.search(_ENVIRONMENT.sub("", latex)) or re.search(r"[\u0400-\u1fff\u3040-\ud7ff]", latex)
    )


def split(latex: str, separator: str) -> list[str]:
    """The parts between those matches of the pattern that stand outside all brackets."""
    parts, start, depth, read = [], 0, 0, 0
    for match in re.finditer(separator, latex):
        depth += sum(1 if sign in "([{" else -1 for sign in _BRACKET.findall(latex, read, match.start()))
        read = match.start()
        if not depth:
            parts.append(latex[start : match.start()].strip())
            start = match.end()
    return [*parts, latex[start:].strip()]


def bracketed(latex: str) -> tuple[str, str, str] | None:
    """The opening bracket, the inside and the closing bracket, if one pair holds the whole text."""
    if not (match := re.fullmatch(r"\\?([(\[{])(.*?)\\?([)\]}])", latex)):
        return None
    depth = 0
    for sign in _BRACKET.findall(match[2]):
        if (depth := depth + (1 if sign in "([{" else -1)) < 0:
            return None
    return None if depth else (match[1], match[2].strip(), match[3])
