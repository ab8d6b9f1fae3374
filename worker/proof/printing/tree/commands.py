"""What LaTeX's commands and environments do to running text. A form is that of `Tex.spans`."""

import re

from worker.proof.printing.tree.nodes import PLAIN, Kind, Style, Styles


def _each(names: str, value: str) -> dict[str, str]:
    return dict.fromkeys(names.split(), value)


_SHAPES = frozenset((Style.ITALIC, Style.CAPITALS))
_FONTS = _SHAPES | {Style.BOLD, Style.TYPED}
# Each style, by the commands that give it to their argument and by those that switch to it.
_GIVEN = {
    Style.ITALIC: ("textit textsl", "it itshape sl slshape"),
    Style.BOLD: ("textbf", "bf bfseries"),
    Style.TYPED: ("texttt", "tt ttfamily"),
    Style.CAPITALS: ("textsc", "sc scshape"),
    Style.UNDERLINED: ("underline uline ul", ""),
    Style.STRUCK: ("sout st", ""),
    Style.RAISED: ("textsuperscript", ""),
    Style.LOWERED: ("textsubscript", ""),
}
_ADDS = {name: style for style, names in _GIVEN.items() for name in " ".join(names).split()}
_REMOVES = {"textup": _SHAPES, "upshape": _SHAPES, "textmd": {Style.BOLD}, "mdseries": {Style.BOLD}}
_REMOVES |= dict.fromkeys(("rm", "normalfont", "textnormal"), _FONTS)
SWITCHES = frozenset(
    ("em", "rm", "normalfont", "upshape", "mdseries", *" ".join(each for _, each in _GIVEN.values()).split())
)
# They print their last argument.
WRAPPERS = (
    _each(" ".join(each for each, _ in _GIVEN.values()), ".")
    | _each("emph textup textmd textnormal textrm textsf text mbox hbox fbox centerline hl href", ".")
    | _each("makebox framebox", "[[{")
    | _each("textcolor colorbox rotatebox", "[{{")
    | _each("scalebox raisebox", "{[[{")
    | _each("hyperlink hypertarget foreignlanguage texorpdfstring", "{{")
    | {"parbox": "[[[{{", "resizebox": "*{{{", "multirow": "[{[.[{", "makecell": "[{", "shortstack": "[{"}
)
HIDING = frozenset(("href", "hyperlink", "hypertarget", "texorpdfstring"))  # In Markdown they stay source.
# They print nothing. In Markdown only these count, since the others could hide words.
SPACERS = _each(
    "noindent indent centering raggedright raggedleft maketitle newblock nobreakdash nobreak allowbreak"
    " qedhere protect relax xspace unskip ignorespaces leavevmode frenchspacing sloppy null strut"
    " tiny scriptsize footnotesize small normalsize large Large LARGE huge Huge sf sffamily rmfamily boldmath"
    " appendix frontmatter mainmatter backmatter begingroup endgroup makeatletter makeatother selectfont"
    " phantomsection hline endhead endfirsthead endfoot endlastfoot arraybackslash - / @ !",
    "",
) | _each("toprule midrule bottomrule addlinespace pagebreak nopagebreak allowdisplaybreaks", "[")
SPACERS |= {"vspace": "*{", "cline": "{"}
SILENT = (
    SPACERS
    | _each("tableofcontents listoffigures listoftables FloatBarrier onecolumn", "")
    | _each(
        "index nocite pagestyle thispagestyle pagenumbering bibliographystyle theoremstyle hypersetup", "[{"
    )
    | _each("color rowcolor cellcolor stepcounter refstepcounter phantom hphantom vphantom setlist", "[{")
    | _each("enlargethispage selectlanguage markright linespread captionsetup noalign lstset tikzset", "*[{")
    | _each("setlength addtolength setcounter addtocounter numberwithin markboth fontsize", "..")
    | {"addcontentsline": "{{{", "newcounter": "{[", "newtheorem": "*{[{[", "definecolor": "{{{"}
)
PARAGRAPHS = _each("par smallskip medskip bigskip vfill newpage clearpage cleardoublepage", "").keys()
QED = "∎"
WORDS = (
    {each: each for each in "#$%&_{}"}
    | dict.fromkeys((" ", "\n", "\t", "space", "labelsep"), " ")
    | dict.fromkeys((",", ";", ":", "thinspace", "enspace"), "\N{THIN SPACE}")
    | dict.fromkeys(("quad", "qquad", "hfill", "hfil", "and"), "\N{EM SPACE}")
    | {"LaTeX": "LaTeX", "TeX": "TeX", "qed": QED, "qedsymbol": QED, "proofname": "Proof", "bysame": "———"}
    | {"P": "¶", "S": "§", "pounds": "£", "slash": "/", "nobreakspace": "\N{NO-BREAK SPACE}"}
)
ACCENTS = frozenset("'`^\"~=.Hbcdkruv")
LETTERS = frozenset(("ss", "o", "O", "l", "L", "i", "j", "aa", "AA", "ae", "AE", "oe", "OE"))
HEADINGS = {"part": 1, "chapter": 1, "section": 2, "subsection": 3, "subsubsection": 4}
# What stands at the head of a paper, and the words that lead it in.
FRONT = _each("title subtitle author date address affiliation institute email dedicatory", "")
FRONT |= {"keywords": "Keywords: ", "subjclass": "Subject classification: "}
# A command with a length of TeX's own form, and the rule under some columns of a table.
LENGTH = re.compile(
    r"\\(?:[vh]skip|kern|par(?:indent|skip)|itemsep) ?=? ?-?[\d.]+ ?(?:p[tc]|[cm]m|e[mx]|in)"
    r"|\\hskip(?= ?\\labelsep)|\\cmidrule(?:\[\w*\])?(?:\([lr]*\))?\{[\d-]+\}"
)

# Environments that only hold their content: the form of their arguments, and what they set it in.
HOLDERS: dict[str, tuple[str, Kind | None]] = {
    **dict.fromkeys(("quote", "quotation", "verse", "displayquote"), ("", Kind.QUOTE)),
    **dict.fromkeys(("framed", "shaded", "mdframed"), ("[", Kind.BOX)),
    **dict.fromkeys(("flushleft", "flushright", "sloppypar", "samepage", "subequations"), ("", None)),
    **dict.fromkeys(("document", "appendices", "appendix", "frontmatter", "landscape"), ("", None)),
    **dict.fromkeys(("small", "footnotesize", "scriptsize", "large"), ("", None)),
    **dict.fromkeys(("multicols", "spacing", "adjustbox", "otherlanguage"), ("{", None)),
    **dict.fromkeys(("minipage", "subfigure", "subtable"), ("[[[{", None)),
    **dict.fromkeys(("figure", "table", "algorithm"), ("[", None)),
    "center": ("", Kind.CENTER),
}
# The last group of each holds its columns.
TABLES = {"tabular": "[{", "longtable": "[{", "tabular*": "{[{", "tabularx": "{[{", "tabulary": "{[{"}
DISPLAYS = re.compile(r"(?:equation|align|alignat|flalign|gather|multline|eqnarray|displaymath)\*?")
DRAWINGS = re.compile(r"tikz\w+|(?:ps|pgf)?picture|xy|algorithmic|prooftree|forest|circuitikz|asy")


def restyled(command: str, styles: Styles = PLAIN) -> Styles:
    if command in ("emph", "em"):
        return styles ^ {Style.ITALIC}
    return styles | {_ADDS[command]} if command in _ADDS else styles.difference(_REMOVES.get(command, ()))
