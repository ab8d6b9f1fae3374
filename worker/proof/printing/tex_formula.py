"""A formula on its way into a LaTeX file: made to stand alone, and checked for what would stop TeX."""

import re
import unicodedata

from worker.documents.tex.labels import LABEL

SLASH = "\N{COMBINING LONG SOLIDUS OVERLAY}"
MAX_FORMULA = 5000  # Characters; a page-long display is shorter.

_UNPRINTED = re.compile(
    LABEL.pattern + r"|\\(?:qedhere|nonumber|notag)\b|\\(?:begin|end)\{(?:equation|displaymath)\*?\}"
)
_TAG = re.compile(r"\\tag\*?\{([^{}]*)\}")
_TEXT = re.compile(r"\\text\{(?:[^{}]|\{[^{}]*\})*\}")
_IN_TEXT = re.compile(r"(?<!\\)\$([^$]*)\$|\\\((.*?)\\\)")
_SLASHED = re.compile(rf"(\\[a-zA-Z]++|\\.|[^\s{{}}]) ?{SLASH}")
# Symbols that Unicode negates only in another shape, of the same meaning.
_NEGATED_AS = str.maketrans("|‖~⟵⟶⟷⟸⟹⟺⩽⩾⪯⪰⊧◁▷", "∣∥∼←→↔⇐⇒⇔≤≥≼≽⊨⊲⊳")
_PARTS = dict.fromkeys(("mfrac", "mroot", "msub", "msup", "munder", "mover"), 2) | {"msubsup": 3}


def self_contained(latex: str) -> str:
    """The formula without what needs a document around it: labels, numbering, and formulas in text."""
    latex = _SLASHED.sub(r"\\not \1", latex)
    latex = _TAG.sub(r"\\qquad\\text{(\1)}", _UNPRINTED.sub("", latex))
    return _TEXT.sub(lambda text: _IN_TEXT.sub(r"} \1\2 \\text{", text[0]), latex).replace(r"\text{}", "")


def negated(symbol: str) -> str | None:
    """The one character that is `symbol` with a slash through it, if Unicode has it."""
    composed = unicodedata.normalize("NFC", symbol.translate(_NEGATED_AS) + SLASH)
    return composed if len(composed) == 1 else None


def well_formed(latex: str) -> bool:
    """Whether it parses, with an argument for each command that needs one. For a formula without macros."""
    from latex2mathml.converter import convert_to_element  # Slow to load.

    if len(latex) > MAX_FORMULA or SLASH in latex:
        return False
    try:
        return all(len(node) >= _PARTS.get(node.tag, 0) for node in convert_to_element(latex).iter())
    except Exception:  # The converter's errors have no common base, and bad input also trips built-in ones.
        return False
