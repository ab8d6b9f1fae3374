"""LaTeX formulas as MathML that holds nothing but mathematics."""

import html
import re
from xml.etree.ElementTree import Element

from producer.report.math_style import SLASH, restyle, simplified

MAX_FORMULA = 5000  # Characters; a page-long display is shorter.

# The converter expands definitions without a limit, and drops all that follows a `%`. An overlap to the
# left would strike the wrong symbol.
_REFUSED = re.compile(
    r"\\(?:(?:re)?new(?:command|environment)|[gex]?def|let|Declare|(?:math)?[lc]lap)|(?<!\\)%"
)

_TAGS = re.compile(
    r"math|m(i|n|o|s|text|space|row|frac|sqrt|root|style|padded|enclose|table|tr|td"
    r"|sub|sup|subsup|under|over|underover|multiscripts|prescripts)|mphantom"
)
_WORD, _LENGTH = re.compile(r"[a-z0-9+ -]{1,40}"), re.compile(r"0|-?\d(\.\d{1,6})?(em|ex|pt|px)")
_WORDS = "accent columnalign display displaystyle fence form largeop movablelimits notation stretchy"
# No colours or offsets: a formula may not draw over the verdict.
_ATTRIBUTES = dict.fromkeys(_WORDS.split(), _WORD) | {
    **dict.fromkeys(("linethickness", "lspace", "rspace", "minsize", "maxsize", "width"), _LENGTH),
    "mathvariant": re.compile("normal"),
    "scriptlevel": re.compile("[012]"),
}
_PARTS = dict.fromkeys(("mfrac", "mroot", "msub", "msup", "munder", "mover"), 2) | {"msubsup": 3}


def _serialised(node: Element) -> str:
    """Built from an allow-list, because the converter's own output passes `\\text{<b>}` through."""
    tag, text = node.tag if _TAGS.fullmatch(node.tag) else "mrow", node.text or ""
    if len(text) > 1 and "\\" in text and tag != "mtext":
        raise ValueError(f"unknown command {text}")
    if SLASH in text:
        raise ValueError("a slash that belongs to no symbol")
    if len(node) < _PARTS.get(tag, 0):
        raise ValueError(f"{tag} lacks an argument")
    attributes = "".join(
        f' {name}="{value}"'
        for name, value in node.attrib.items()
        if name in _ATTRIBUTES and _ATTRIBUTES[name].fullmatch(value)
    )
    return f"<{tag}{attributes}>{html.escape(text)}{''.join(map(_serialised, node))}</{tag}>"


def mathml(latex: str, *, display: bool) -> str | None:
    """None if the formula cannot be typeset faithfully."""
    from latex2mathml.converter import convert_to_element  # Slow to load, and many sweeps have no formula.

    if len(latex) > MAX_FORMULA or _REFUSED.search(latex):
        return None
    try:
        tree = convert_to_element(simplified(latex), display="block" if display else "inline")
        restyle(tree)
        return _serialised(tree)
    except Exception:  # The converter's errors have no common base, and bad input also trips built-in ones.
        return None
