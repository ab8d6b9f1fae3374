"""Brings the converter's MathML close to what TeX would print, in browsers that know only MathML Core."""

import html
import re
import unicodedata
from xml.etree.ElementTree import Element

_UNPRINTED = re.compile(
    r"\\label\{[^{}]*\}|\\(?:qedhere|nonumber|notag)\b|\\(?:begin|end)\{(?:equation|displaymath)\*?\}"
)
_TAG = re.compile(r"\\tag\*?\{([^{}]*)\}")
_TEXT = re.compile(r"\\text\{(?:[^{}]|\{[^{}]*\})*\}")
_IN_TEXT = re.compile(r"(?<!\\)\$([^$]*)\$|\\\((.*?)\\\)")
# The converter knows the columns of `align*`, and would number the lines of `align` by its own count.
_ALIGNED = re.compile(r"\\(begin|end)\{(?:aligned|align|split|eqnarray\*?)\}")
_GATHERED = re.compile(r"\\(begin|end)\{(?:gather|multline)(?:ed|\*)?\}")
_FENCED = re.compile(r"\\(begin|end)\{([pbBvV])matrix\}")
_FENCES = {"p": "()", "b": "[]", "B": (r"\{", r"\}"), "v": "||", "V": (r"\|", r"\|")}
_ENTITY = re.compile(r"&#x[0-9A-Fa-f]{1,5};")
_BRACKETS = frozenset("()[]{}|‖⟨⟩⌊⌋⌈⌉/")
_WITH_LIMITS = re.compile(r"max|min|sup|inf|lim.*|arg.m..|[∑⋃⋂⨁⨂∏]")
# Commands that the converter leaves as they are, most of them only after \big.
_MISSED = {r"\arg": "arg", r"\{": "{", r"\}": "}", r"\|": "‖", r"\langle": "⟨", r"\rangle": "⟩"}
_MISSED |= {r"\lfloor": "⌊", r"\rfloor": "⌋", r"\lceil": "⌈", r"\rceil": "⌉"}
_MISSED |= {rf"\{side}{name}": bar for side in ("", "l", "r") for name, bar in (("vert", "|"), ("Vert", "‖"))}
_OVERLINE = "\N{HORIZONTAL BAR}"

SLASH = "\N{COMBINING LONG SOLIDUS OVERLAY}"
_SLASHED = re.compile(rf"(\\[a-zA-Z]++|\\.|[^\s{{}}]) ?{SLASH}")
# The first two branches pass over what only looks like a negation. The spaces that follow one only aim it.
_NEGATION = re.compile(
    r"\\\\|\\(?:text[a-z]*|[hmf]box|emph)\s*\{[^{}]*\}"
    r"|(?P<slash>\\(?:(?:center)?not|slashed)(?![a-zA-Z])(?:\s|~|\\[ !,:;>])*)"
)
# Symbols that Unicode negates only in another shape, of the same meaning.
_NEGATED_AS = str.maketrans("|‖~⟵⟶⟷⟸⟹⟺⩽⩾⪯⪰⊧◁▷", "∣∥∼←→↔⇐⇒⇔≤≥≼≽⊨⊲⊳")


def _fenced(edge: re.Match[str]) -> str:
    left, right = _FENCES[edge[2]][0], _FENCES[edge[2]][1]
    return rf"\left{left}\begin{{matrix}}" if edge[1] == "begin" else rf"\end{{matrix}}\right{right}"


def self_contained(latex: str) -> str:
    """Without what needs a document around it: labels, numbering, and formulas nested in text."""
    latex = _SLASHED.sub(r"\\not \1", latex)
    latex = _TAG.sub(r"\\qquad\\text{(\1)}", _UNPRINTED.sub("", latex))
    return _TEXT.sub(lambda text: _IN_TEXT.sub(r"} \1\2 \\text{", text[0]), latex).replace(r"\text{}", "")


def _as_cancel(found: re.Match[str]) -> str:
    """The converter's own `\\not` is laid over the next symbol, and some fonts draw it out of sight."""
    return r"\cancel " if found["slash"] else found[0]


def simplified(latex: str) -> str:
    """The same formula in the forms that the converter handles best."""
    latex = _FENCED.sub(_fenced, self_contained(latex)).replace(":=", r"\coloneqq ")
    latex = _NEGATION.sub(_as_cancel, latex)
    return _GATHERED.sub(r"\\\1{matrix}", _ALIGNED.sub(r"\\\1{align*}", latex))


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


def _restyle_symbol(node: Element, written: str) -> None:
    text = node.text = _ENTITY.sub(lambda entity: html.unescape(entity[0]), _MISSED.get(written, written))
    variant = node.get("mathvariant", "normal")
    if variant != "normal":
        node.text = "".join(_styled(letter, variant) for letter in text)
    elif node.tag not in ("mi", "mo"):
        return
    elif text in _BRACKETS and node.get("fence") != "true" and "minsize" not in node.attrib:
        # Only \left and \right grow, and a bar is no relation.
        node.tag, node.attrib = "mo", {"stretchy": "false", "lspace": "0", "rspace": "0"}
    elif text.isascii() and text.isalpha() and len(text) > 1 and "mathvariant" not in node.attrib:
        node.tag, node.attrib = "mo", {"lspace": "0.1em", "rspace": "0.14em"}  # A name such as sin.
    elif text.isascii() and text.isalpha() and text != written:
        node.set("mathvariant", "normal")  # The converter writes \mathrm{d} as an entity.
    elif text == ":":
        node.tag, node.attrib = "mo", {"lspace": "0.17em", "rspace": "0.28em"}
    elif text == "*":
        node.text = "\N{ASTERISK OPERATOR}"


def negated(symbol: str) -> str | None:
    """The one character that is `symbol` with a slash through it, if Unicode has it."""
    composed = unicodedata.normalize("NFC", symbol.translate(_NEGATED_AS) + SLASH)
    return composed if len(composed) == 1 else None


def _restyle_struck(node: Element) -> None:
    """A negated relation becomes its own character. Anything else keeps the stroke that the page draws."""
    text = "".join(node.itertext()).strip()
    if not text or node.find(".//mphantom") is not None:
        raise ValueError("a slash through nothing")
    if symbol := negated(text):
        node.clear()
        node.tag, node.text = "mo", symbol


def restyle(node: Element) -> None:
    for child in node:
        restyle(child)
    if node.text:
        _restyle_symbol(node, node.text)
    elif node.tag in ("msub", "msubsup") and _WITH_LIMITS.fullmatch(node[0].text or ""):
        node.tag = "munder" if node.tag == "msub" else "munderover"
        node[0].set("movablelimits", "true")
    elif node.tag == "mover" and node[-1].text == _OVERLINE:
        node.tag, node.attrib = "menclose", {"notation": "top"}
        del node[-1]
    elif node.tag == "menclose" and "strike" in node.get("notation", ""):
        _restyle_struck(node)
