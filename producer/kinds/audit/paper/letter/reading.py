"""A paper's LaTeX, in a quotation or in a model's text, as Markdown that needs nothing from the paper."""

import re
from collections.abc import Mapping

from producer.kinds.audit.paper.letter.names import Names
from worker.documents.tex.expanding import expand
from worker.documents.tex.macros import split_macros
from worker.proof.printing.markdown import Formula, Masked

# Commands of common packages, in terms of those that the letter may use.
_COMMON = r"""
\def\bm{\boldsymbol} \def\mathbbm{\mathbf} \def\mathds{\mathbf} \def\coloneqq{:=} \def\coloneq{:=}
\def\eqqcolon{=:} \def\lt{<} \def\gt{>} \def\dotsm{\cdots} \def\hdots{\ldots} \def\xspace{} \def\allowbreak{}
\def\hbox{\mbox} \def\textsc{\textrm} \def\textsf{\textrm} \def\textsl{\textit} \def\cal{\mathcal}
\def\Bbb{\mathbb} \def\frak{\mathfrak} \def\texorpdfstring#1#2{#1} \def\ensuremath#1{#1}"""
_TEX_FENCE = re.compile(r"^ *```(?:la)?tex *\n(.*?)(?:^ *``` *$|\Z)", re.DOTALL | re.MULTILINE)
_SPACING = re.compile(r"(?<=[\w.,)])~(?=[\w(\[\x02])|(?<!\\)\\[ ,;]")
_DASH = re.compile(r"(?<=[\w)\x03])--(?=[\w(\x02])")


def _delimited(formula: Formula, latex: str) -> str:
    """With delimiters that hold whatever spaces and digits are beside them."""
    latex = " ".join(latex.split())
    return latex and (rf"\[ {latex} \]" if formula.display else rf"\({latex}\)")


class Reader:
    """Reads texts with one paper's macros and printed names."""

    def __init__(self, macros: Mapping[str, str], printed: Mapping[str, str]) -> None:
        self._own = split_macros("\n".join(macros.values()))[0]
        self._all = split_macros(_COMMON)[0] | self._own
        self._names = Names(printed)

    def _expanded(self, paragraph: str) -> str:
        if (text := expand(paragraph, self._own)) == paragraph:
            return text
        return re.sub(r"\$ ?([^$]+?) ?\$", r"\\(\1\\)", text)

    def _formula(self, formula: Formula) -> str:
        latex = re.sub(r"(?<!\\)%.*\n", "\n", formula.latex)
        return _delimited(formula, self._names.in_formula(expand(latex, self._all)))

    def __call__(self, text: str) -> str:
        masked = Masked.of(_TEX_FENCE.sub(r"\n\1\n", text))
        masked = Masked.of(masked.restored("\n\n".join(map(self._expanded, masked.text.split("\n\n")))))
        prose = _DASH.sub("–", _SPACING.sub(" ", self._names.in_prose(masked.text)))
        return "".join(
            each if isinstance(each, str) else self._formula(each) for each in masked.pieces(prose)
        )
