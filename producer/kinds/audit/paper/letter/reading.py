"""A paper's LaTeX, in a quotation or in a model's text, as Markdown that needs nothing from the paper."""

import re
from collections.abc import Mapping

from pylatexenc.latex2text import LatexNodes2Text

from producer.kinds.audit.paper.letter.names import Names
from worker.documents.tex.macros import expand, split_macros
from worker.proof.printing.markdown import Formula, Masked

# Commands of common packages, in terms of those that the letter may use.
_COMMON = r"""
\def\bm{\boldsymbol} \def\mathbbm{\mathbf} \def\mathds{\mathbf} \def\coloneqq{:=} \def\coloneq{:=}
\def\eqqcolon{=:} \def\lt{<} \def\gt{>} \def\dotsm{\cdots} \def\hdots{\ldots} \def\xspace{} \def\allowbreak{}
\def\hbox{\mbox} \def\textsc{\textrm} \def\textsf{\textrm} \def\textsl{\textit} \def\cal{\mathcal}
\def\Bbb{\mathbb} \def\frak{\mathfrak} \def\texorpdfstring#1#2{#1} \def\ensuremath#1{#1}"""
_OURS = re.compile(r"\\(?:(?:eq|auto|page|[cC])?ref|label|cite[pt]?|emph|item|begin|end|[][()])")
_TEX_FENCE = re.compile(r"^ *```(?:la)?tex *\n(.*?)(?:^ *``` *$|\Z)", re.DOTALL | re.MULTILINE)
_ENSURED = re.compile(r"\\ensuremath\s*\{((?:[^{}]|\{(?:[^{}]|\{[^{}]*\})*\})*)\}")
_LETTER = r"""\\(?:['"`^~=.](?:\{\\?[a-zA-Z]\}|\\i\b|[a-zA-Z])|[cvuHkr](?:\{\\?[a-zA-Z]\}|[ ][a-zA-Z]))
    | \\(?:ss|[oOlLSP]|aa|AA|ae|AE|oe|OE)(?![a-zA-Z])(?:\{\}|[ ](?=[a-z]))? | \\l?dots\b(?:\{\})?"""
_LETTERS = re.compile(rf"\{{(?:{_LETTER})\}} | {_LETTER}", re.VERBOSE)
_SPACING = re.compile(r"(?<=[\w.,)])~(?=[\w(\[\x02])|(?<!\\)\\[ ,;]")
_DASH = re.compile(r"(?<=[\w)\x03])--(?=[\w(\x02])")


def _delimited(formula: Formula, latex: str) -> str:
    """With delimiters that hold whatever spaces and digits are beside them."""
    latex = " ".join(latex.split())
    return latex and (rf"\[ {latex} \]" if formula.display else rf"\({latex}\)")


class Reader:
    """Reads texts with one paper's macros and printed names."""

    def __init__(self, macros: Mapping[str, str], printed: Mapping[str, str]) -> None:
        own = {
            name: macro
            for source in macros.values()
            for name, macro in split_macros(source)[0].items()
            if not _OURS.fullmatch(name)
        }
        # One that cannot be expanded would hold up all those beside it.
        self._own = {name: own[name] for name in own if expand(call := name + "{}" * 9, own) != call}
        self._all = split_macros(_COMMON)[0] | self._own
        self._names = Names(printed)
        self._letters = LatexNodes2Text()

    def _expanded(self, paragraph: str) -> str:
        if (text := expand(paragraph, self._own)) == paragraph:
            return text
        text = re.sub(r"(?<=\S) +(?=[.,;:)~-])|(?<=[(~]) +|(?<=\S )[ ]+", "", text)
        return _ENSURED.sub(r"\\(\1\\)", re.sub(r"\$ ?([^$]+?) ?\$", r"\\(\1\\)", text))

    def _formula(self, formula: Formula) -> str:
        latex = re.sub(r"(?<!\\)%.*\n", "\n", formula.latex)
        return _delimited(formula, self._names.in_formula(expand(latex, self._all)))

    def __call__(self, text: str) -> str:
        masked = Masked.of(_TEX_FENCE.sub(r"\n\1\n", text))
        masked = Masked.of(masked.restored("\n\n".join(map(self._expanded, masked.text.split("\n\n")))))
        prose = _LETTERS.sub(lambda found: self._letters.latex_to_text(found[0]), masked.text)
        prose = _DASH.sub("–", _SPACING.sub(" ", self._names.in_prose(prose)))
        return "".join(
            each if isinstance(each, str) else self._formula(each) for each in masked.pieces(prose)
        )
