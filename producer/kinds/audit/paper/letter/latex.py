"""The letter as a LaTeX document."""

from producer.kinds.audit.paper.letter.layout import HEADING, SIMULATED, Style, parts
from producer.kinds.audit.paper.letter.records import Letter
from worker.proof.printing.latex import Converter, document

_FORMS = {
    Style.TITLE: r"{\large Paper: \itshape %s\par}",
    Style.SECTION: r"\section*{%s}",
    Style.POINT: r"\subsubsection*{%s}",
    Style.QUOTATION: "\\begin{quote}\\small\\relax\n%s\n\\end{quote}",
    Style.LEAD: r"\textbf{%s}\par\nopagebreak",
}


def as_latex(letter: Letter) -> str:
    """The text of `referee.tex`, in which the words of models and authors can only print."""
    convert = Converter({}, modest=True)
    body = (
        convert.blocks(text).strip() if style is Style.TEXT else _FORMS[style] % convert.line(text)
        for style, text in parts(letter)
    )
    return document(HEADING, [SIMULATED] * letter.simulated, body)
