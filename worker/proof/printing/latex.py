"""A proof as a LaTeX document in which the model's text can only print."""

import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache

from latex2mathml.symbols_parser import convert_symbol
from markdown_it.token import Token

from models.printable import plain
from worker.documents.tex.macros import Macro, expand
from worker.proof.printing.markdown import Formula, Masked, parser
from worker.proof.printing.tex_formula import SLASH, negated, self_contained, well_formed
from worker.proof.printing.tex_grammar import ALLOWED, checked

MAX_LIST_DEPTH = 4  # LaTeX stops at a deeper list.
MAX_LINE = 2_000  # Characters of text in a line of the file, since TeX reads a line at once.
MAX_WORD = 60  # Characters of a listing that may stand with no place to break the line.

_END = "\\end{document}\n"

_OUTER = re.compile(r"\\(begin|end)\{(align|gather|multline|eqnarray|split)\*?\}")
_NAME = re.compile(r"(?:\b([Ll]emmas?) )?\b([A-Za-z0-9]+(?:\.[A-Za-z0-9]+)*)", re.ASCII)
_ESCAPES = {character: rf"\{character}" for character in "#$%&_{}"} | {
    "\\": r"\textbackslash{}",
    "^": r"\textasciicircum{}",
    "~": r"\textasciitilde{}",
    "[": "{[}",  # Or \item and \\ would take it for their own argument.
}
_MARKUP = {
    "paragraph_close": "\n\n",
    "heading_open": "\\subsection*{",
    "heading_close": "}\n\n",
    "strong_open": r"{\bfseries ",
    "strong_close": "}",
    "em_open": r"{\itshape ",
    "em_close": "}",
    "softbreak": "\n",
    "hardbreak": "\\leavevmode\\newline\n",
    "hr": "\\medskip\n\n",
    "th_close": r"\quad ",
    "td_close": r"\quad ",
    "tr_close": "\n\n",
}
_MODEST = _MARKUP | dict.fromkeys(("heading_open", "strong_open"), _MARKUP["em_open"])
_PREAMBLE = r"""\documentclass[11pt]{article}
\usepackage[margin=1in]{geometry}
\usepackage{amsmath,amssymb,amsthm,iftex}
\usepackage[mathscr]{eucal}
\ifPDFTeX
\usepackage[T1]{fontenc}
\usepackage{lmodern}
%% pdfLaTeX prints a character that it lacks as its code point. For other scripts, use LuaLaTeX and a font.
%s\fi
\setcounter{MaxMatrixCols}{40}
"""
_LAYOUT = r"""\newtheorem{theorem}{Theorem}
\newtheorem{conjecture}[theorem]{Conjecture}
\newtheorem{lemma}[theorem]{Lemma}
\newtheorem{fact}[theorem]{Fact}
\newtheorem{assumption}[theorem]{Assumption}
\theoremstyle{definition}
\newtheorem{computation}[theorem]{Computation}
\setlength{\parindent}{0pt}
\setlength{\parskip}{0.6em}
\sloppy
"""
_TYPED = str.maketrans({"'": r"\textquotesingle{}", "`": r"\textasciigrave{}"})


@cache
def _symbols() -> dict[str, str]:
    """The command for each mathematical character, such as ≤ and α."""
    codes = {name: convert_symbol(f"\\{name}") for name in reversed(ALLOWED) if checked(f"\\{name}")}
    symbols = {chr(int(code, 16)): f"\\{name}" for name, code in codes.items() if code}
    del symbols[SLASH]  # It follows its symbol, where \not would strike the next one.
    slashed = {negated(symbol): rf"\not{name}" for symbol, name in symbols.items()}
    symbols = {symbol: name for symbol, name in slashed.items() if symbol} | symbols
    symbols |= {"−": "-", "‖": r"\|", "∎": r"\blacksquare", "√": r"\surd", "∗": r"\ast", "★": r"\bigstar"}
    symbols |= dict.fromkeys("\u2002\u2003\u2009\u202f", r"\;")  # Spaces.
    symbols |= {letter: rf"\mathbb{{{name}}}" for letter, name in zip("ℂℕℚℝℤ", "CNQRZ", strict=True)}
    symbols |= {digit: f"{{}}_{value}" for value, digit in enumerate("₀₁₂₃₄₅₆₇₈₉")}
    return {
        character: rf"\ensuremath{{{name}}}" for character, name in symbols.items() if ord(character) > 127
    }


def escaped(text: str) -> str:
    composed = unicodedata.normalize("NFC", plain(text))
    lines = (composed[at : at + MAX_LINE] for at in range(0, len(composed), MAX_LINE))
    return "%\n{}".join("".join(_ESCAPES.get(character, character) for character in line) for line in lines)


def _inner(edge: re.Match[str]) -> str:
    """The edge of an environment that may stand inside `\\[ \\]`, which every display becomes."""
    return f"\\{edge[1]}{{{'gathered' if edge[2].startswith(('gather', 'multline')) else 'aligned'}}}"


def printable(latex: str) -> str | None:
    """A formula that stands alone and has no macros, on one line, if TeX is sure to print it."""
    latex = _OUTER.sub(_inner, " ".join(self_contained(latex).split()))
    return checked(latex) if well_formed(latex) else None


@dataclass(frozen=True)
class _TokenWriter:
    masked: Masked
    macros: Mapping[str, Macro]
    labels: Mapping[str, str]
    markup: Mapping[str, str]

    def formula(self, formula: Formula) -> str:
        if (latex := printable(expand(formula.latex, self.macros))) is None:
            return rf"{{\ttfamily {escaped(' '.join(formula.source.split()))}}}"
        latex = re.sub(
            r"[^\x00-\x7f]", lambda found: _symbols().get(found[0], rf"\text{{{found[0]}}}"), latex
        )
        return rf"\[ {latex} \]" if formula.display else rf"\({latex}\)"

    def reference(self, found: re.Match[str]) -> str:
        """A lemma's name as a reference. A short one, such as "2", counts only after the word."""
        word, name = found.groups()
        if name not in self.labels or not (word or re.fullmatch(r"[A-Z]+\d+\.\d+", name)):
            return found[0]
        return rf"{f'{word}~' if word else ''}\ref{{{self.labels[name]}}}"

    def words(self, text: str) -> str:
        return "".join(
            _NAME.sub(self.reference, escaped(piece)) if isinstance(piece, str) else self.formula(piece)
            for piece in self.masked.pieces(text)
        )

    def write(self, tokens: Sequence[Token]) -> str:
        parts, depth = [], 0
        for token in tokens:
            if token.type == "inline":
                parts.append(self.write(token.children or ()))
            elif token.type == "text":
                parts.append(self.words(token.content))
            elif token.type in ("code_inline", "fence"):
                code = escaped(self.masked.restored(token.content))
                if token.block:
                    code = "\\leavevmode " + code.replace(" ", "\\ ").replace("\n", "\\newline\n") + "\\par"
                parts.append(rf"{{\ttfamily {code}}}")
            elif token.tag in ("ul", "ol"):
                if min(depth, depth := depth + token.nesting) < MAX_LIST_DEPTH:
                    parts.append("\\begin{itemize}\n" if token.nesting > 0 else "\\end{itemize}\n")
            elif token.type == "list_item_open":
                parts.append(rf"\item[{token.info}.] " if token.info else r"\item ")
            else:
                parts.append(self.markup.get(token.type, ""))
        return "".join(parts)


@dataclass(frozen=True)
class Converter:
    """Turns Markdown into LaTeX. A formula that is not plainly safe is printed as its source."""

    macros: Mapping[str, Macro]
    labels: Mapping[str, str] = field(default_factory=dict)  # Of the lemmas that a text names, by name.
    modest: bool = False  # Headings and bold become italics, so a text cannot pose as the document's own.

    def _writer(self, masked: Masked, labels: Mapping[str, str]) -> _TokenWriter:
        return _TokenWriter(masked, self.macros, labels, _MODEST if self.modest else _MARKUP)

    def blocks(self, text: str) -> str:
        masked = Masked.of(text).as_markdown()
        return self._writer(masked, self.labels).write(parser().parse(masked.text))

    def line(self, text: str) -> str:
        masked = Masked.of(" ".join(text.split())).as_markdown()
        return self._writer(masked, {}).write(parser().parseInline(masked.text))


def environment(name: str, body: str, title: str = "", label: str = "") -> str:
    """A LaTeX environment. `body` and `title` are LaTeX already."""
    opening = rf"\begin{{{name}}}" + (title and f"[{{{title}}}]") + (label and rf"\label{{{label}}}")
    return f"{opening}\n{body.strip()}\n\\end{{{name}}}"


def _typed(line: str) -> str:
    pieces = re.split(rf"(?<=\S)(\S{{{MAX_WORD}}})", line.expandtabs())
    typed = r"\allowbreak{}".join(escaped(each).translate(_TYPED) for each in pieces if each)
    return re.sub(r"(?<![^ ]) ", r"\\ ", re.sub(r"([-<>,])(?=\1)", r"\1\\/", typed))


def listing(text: str) -> str:
    """A program or its output, with its indentation, straight quotes and no ligatures."""
    lines = "".join(f"\\mbox{{}}{_typed(line)}\\par\n" for line in text.rstrip().split("\n"))
    return f"\\begin{{flushleft}}\\ttfamily\\footnotesize\n{lines}\\end{{flushleft}}"


def _fallbacks(text: str) -> str:
    return "".join(
        f"\\ifcsname u8:\\detokenize{{{character}}}\\endcsname\\else"
        f"\\DeclareUnicodeCharacter{{{ord(character):04X}}}{{[U+{ord(character):04X}]}}\\fi\n"
        for character in sorted(set(text))
        if not character.isascii()
    )


def whole_file(layout: str, parts: Iterable[str], copied: str | None = None) -> str:
    """A LaTeX file, with `layout` in its preamble. `parts` are LaTeX already.

    A character that pdfLaTeX lacks prints as its code point. With `copied`, only one of that text does.
    """
    body = "\n\n".join(parts).translate(str.maketrans(_symbols()))
    fallbacks = _fallbacks(body if copied is None else escaped(copied))
    return f"{_PREAMBLE % fallbacks}{layout}\\begin{{document}}\n{body}\n{_END}"


def with_ending(source: str, ending: str) -> str:
    """A `whole_file` with more LaTeX at its end. All its lines keep their numbers."""
    ending = ending.translate(str.maketrans(_symbols()))
    preamble, begin, body = source.partition(r"\begin{document}")
    fallbacks = _fallbacks(ending).replace("\n", "")
    fallbacks = fallbacks and rf"\ifPDFTeX{fallbacks}\fi"
    return f"{preamble}{fallbacks}{begin}{body.removesuffix(_END)}{ending}{_END}"


def document(title: str, notices: Sequence[str], parts: Iterable[str]) -> str:
    """A whole LaTeX file. `parts` are LaTeX already, from a `Converter`."""
    heading = [rf"{{\Large\bfseries {escaped(title)}\par}}"]
    heading += [rf"{{\itshape {escaped(notice)}\par}}" for notice in notices]
    return whole_file(_LAYOUT, (*heading, *parts))
