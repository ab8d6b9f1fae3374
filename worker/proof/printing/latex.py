"""A proof as a LaTeX document in which the model's text can only print."""

import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from itertools import groupby
from operator import attrgetter

from latex2mathml.symbols_parser import convert_symbol

from models.printable import plain
from worker.documents.tex.macros import Macro
from worker.proof.printing.tex_formula import SLASH, negated, self_contained, well_formed
from worker.proof.printing.tex_grammar import ALLOWED, checked
from worker.proof.printing.tree.names import Names
from worker.proof.printing.tree.nodes import BULLET, Kind, Node, Style, leaves, trimmed
from worker.proof.printing.tree.reader import read
from worker.proof.printing.tree.source import Syntax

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
_STYLES = {Style.BOLD: r"\bfseries", Style.ITALIC: r"\itshape", Style.TYPED: r"\ttfamily"}
_AROUND = {Style.RAISED: r"\textsuperscript", Style.LOWERED: r"\textsubscript"}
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
class Converter:
    """Turns Markdown into LaTeX. A formula that is not plainly safe is printed as its source."""

    macros: Mapping[str, Macro]
    labels: Mapping[str, str] = field(default_factory=dict)  # Of the lemmas that a text names, by name.
    modest: bool = False  # Headings and bold become italics, so a text cannot pose as the document's own.

    def blocks(self, text: str) -> str:
        return self._blocks(read(text, Syntax.MARKDOWN, Names(dict(self.macros))), 0)

    def line(self, text: str) -> str:
        tree = read(" ".join(text.split()), Syntax.MARKDOWN, Names(dict(self.macros)), phrase=True)
        return replace(self, labels={})._inline(trimmed(list(leaves(tree))))

    def _reference(self, found: re.Match[str]) -> str:
        """A lemma's name as a reference. A short one, such as "2", counts only after the word."""
        word, name = found.groups()
        if name not in self.labels or not (word or re.fullmatch(r"[A-Z]+\d+\.\d+", name)):
            return found[0]
        return rf"{f'{word}~' if word else ''}\ref{{{self.labels[name]}}}"

    def _leaf(self, node: Node) -> str:
        if node.kind is Kind.TEXT:
            return _NAME.sub(self._reference, escaped(node.text))
        if node.kind is Kind.BREAK:
            return "\\leavevmode\\newline\n"
        if node.kind is Kind.SOURCE:  # There may be any number on one line.
            return f"{{\\ttfamily\n{escaped(' '.join(node.text.split()))}}}"
        if node.kind is Kind.CODE or (latex := printable(node.latex)) is None:
            return rf"{{\ttfamily {escaped(' '.join(node.text.split()))}}}"
        latex = re.sub(
            r"[^\x00-\x7f]", lambda found: _symbols().get(found[0], rf"\text{{{found[0]}}}"), latex
        )
        return rf"\[ {latex} \]" if node.kind is Kind.DISPLAY else rf"\({latex}\)"

    def _inline(self, nodes: Iterable[Node]) -> str:
        parts = []
        for styles, run in groupby(nodes, attrgetter("styles")):
            own = list(run)
            text = "".join(map(self._leaf, own))
            for style in sorted(styles):
                if style in _STYLES:
                    switch = _STYLES[Style.ITALIC if self.modest and style is Style.BOLD else style]
                    text = f"{{{switch} {text}}}"
                elif style in _AROUND and all(each.kind is Kind.TEXT for each in own):
                    text = f"{_AROUND[style]}{{{text}}}"
            parts.append(text)
        return "".join(parts)

    def _blocks(self, nodes: Iterable[Node], depth: int) -> str:
        return "".join(self._block(node, depth) for node in nodes)

    def _block(self, node: Node, depth: int) -> str:
        """`depth` counts the lists around it."""
        match node.kind:
            case Kind.PARAGRAPH:
                return f"{self._inline(node.children)}\n\n"
            case Kind.HEADING:
                opening = r"{\itshape " if self.modest else r"\subsection*{"
                return f"{opening}{self._inline(node.children)}}}\n\n"
            case Kind.LISTING | Kind.LONG_SOURCE:
                code = escaped(node.text).replace(" ", "\\ ").replace("\n", "\\newline\n")
                return rf"{{\ttfamily \leavevmode {code}\par}}"
            case Kind.RULE:
                return "\\medskip\n\n"
            case Kind.ROW:
                return r"\quad ".join(self._inline(leaves([cell])) for cell in node.children) + "\n\n"
            case Kind.MARKER:
                marker = self._inline(each for each in node.children if each.kind is not Kind.DISPLAY)
                return r"\item " if marker == BULLET else rf"\item[{{{marker}}}] "
            case Kind.LIST if node.children and depth < MAX_LIST_DEPTH:
                return f"\\begin{{itemize}}\n{self._blocks(node.children, depth + 1)}\\end{{itemize}}\n"
        return self._blocks(node.children, depth)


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
