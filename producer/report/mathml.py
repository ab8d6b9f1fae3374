"""LaTeX formulas as MathML that holds nothing but mathematics."""

import html
import re
import unicodedata
from xml.etree.ElementTree import Element

from latex2mathml.converter import convert_to_element

MAX_FORMULA = 5000  # Characters; a page-long display is shorter.

# The converter expands definitions without a limit, and drops all that follows a `%`.
_REFUSED = re.compile(r"\\(?:(?:re)?new(?:command|environment)|[gex]?def|let|Declare)|(?<!\\)%")
_UNPRINTED = re.compile(r"\\label\{[^{}]*\}|\\(?:qedhere|displaybreak|allowbreak)\b")
# The converter knows the columns of `align*`, and would number the lines of `align` by its own count.
_ALIGNED = re.compile(r"\\(begin|end)\{(?:aligned|align|split|eqnarray\*?)\}")
_GATHERED = re.compile(r"\\(begin|end)\{(?:gather|multline)(?:ed|\*)?\}")
_EQUATION = re.compile(r"\\(?:begin|end)\{(?:equation|displaymath)\*?\}")
_ENTITY = re.compile(r"&#x[0-9A-Fa-f]{1,5};")

_TAGS = re.compile(
    r"math|m(i|n|o|s|text|space|row|frac|sqrt|root|style|padded|enclose|table|tr|td"
    r"|sub|sup|subsup|under|over|underover|multiscripts|prescripts)|mphantom"
)
_WORD, _LENGTH = re.compile(r"[a-z0-9+ -]{1,40}"), re.compile(r"0|-?\d(\.\d{1,6})?(em|ex|pt|px)")
_WORDS = "accent columnalign display displaystyle fence form largeop movablelimits notation stretchy"
# No colours or offsets: a formula may not hide its text or draw over the verdict.
_ATTRIBUTES = dict.fromkeys(_WORDS.split(), _WORD) | {
    **dict.fromkeys(("linethickness", "lspace", "rspace", "minsize", "maxsize", "width"), _LENGTH),
    "mathvariant": re.compile("normal"),
    "scriptlevel": re.compile("[012]"),
}
_PARTS = dict.fromkeys(("mfrac", "mroot", "msub", "msup", "munder", "mover"), 2) | {"msubsup": 3}
_BRACKETS = frozenset("()[]{}|‖⟨⟩⌊⌋⌈⌉/")


def _styled(letter: str, variant: str) -> str:
    """Browsers ignore `mathvariant`, so bold, script and the like need their own characters."""
    style = variant.upper().replace("BOLD-", "BOLD ")
    name = unicodedata.name(letter, "").removeprefix("LATIN ").removeprefix("GREEK ").replace("LETTER ", "")
    for candidate in (f"MATHEMATICAL {style} {name}", f"{style.replace('FRAKTUR', 'BLACK-LETTER')} {name}"):
        try:
            return unicodedata.lookup(candidate)
        except KeyError:
            continue
    return letter


def _serialised(node: Element) -> str:
    """Built from an allow-list, because the converter's own output passes `\\text{<b>}` through."""
    tag, given = node.tag if _TAGS.fullmatch(node.tag) else "mrow", node.attrib
    text = _ENTITY.sub(lambda entity: html.unescape(entity[0]), node.text or "")
    if len(text) > 1 and "\\" in text and tag != "mtext":
        raise ValueError(f"unknown command {text}")
    if len(node) < _PARTS.get(tag, 0):
        raise ValueError(f"{tag} lacks an argument")
    if given.get("mathvariant", "normal") != "normal":
        text = "".join(_styled(letter, given["mathvariant"]) for letter in text)
    if text in _BRACKETS and not {"fence", "minsize", "stretchy"} & given.keys():
        # As in TeX, only \left and \right grow, and a bar is no relation.
        tag, given = "mo", {"stretchy": "false", "lspace": "0", "rspace": "0"}
    attributes = "".join(
        f' {name}="{value}"'
        for name, value in given.items()
        if name in _ATTRIBUTES and _ATTRIBUTES[name].fullmatch(value)
    )
    return f"<{tag}{attributes}>{html.escape(text)}{''.join(map(_serialised, node))}</{tag}>"


def mathml(latex: str, *, display: bool) -> str | None:
    """None if the formula cannot be typeset faithfully."""
    if len(latex) > MAX_FORMULA or _REFUSED.search(latex):
        return None
    latex = _EQUATION.sub("", _UNPRINTED.sub("", latex))
    latex = _GATHERED.sub(r"\\\1{matrix}", _ALIGNED.sub(r"\\\1{align*}", latex))
    try:
        return _serialised(convert_to_element(latex, display="block" if display else "inline"))
    except Exception:  # The converter's errors have no common base, and bad input also trips built-in ones.
        return None
