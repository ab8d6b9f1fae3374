"""A short quotation from a paper's source."""

import re
from collections.abc import Sequence
from itertools import groupby

from producer.kinds.audit.paper.letter.reading import Reader
from worker.proof.printing.markdown import Masked
from worker.proof.printing.tree.names import Names
from worker.proof.printing.tree.nodes import STRESSED, leaves
from worker.proof.printing.tree.reader import read as read_tree
from worker.proof.printing.tree.source import Syntax

MAX_SOURCE = 6_000  # Characters that are read at all.
MAX_LENGTH = 400
LEAST_SENTENCE = 25  # Characters. A shorter one, such as "Proof.", does not count.

_COMMENT = re.compile(r"(?<![\\\d])(?<!\d )%.*\n?")
_DISPLAY = r"\{(?:equation|align|alignat|flalign|gather|multline|eqnarray|displaymath|aligned|split)\*?\}"
_EDGE = re.compile(rf"\\(?:begin|end){_DISPLAY}|(?<!\\)(?:\\[][]|\$\$)")
_BEFORE_STRAY_END = re.compile(rf"\A.*(?:\\end{_DISPLAY}|(?<!\\)\\[])])", re.DOTALL)
_STRAY_START = re.compile(rf"\\begin{_DISPLAY}|\\begin\{{(?:tikz|tabular|figure|table)|(?<!\\)(?:\\[\[(]|\$)")
_LOOSE_FORMULA = re.compile(r"^.*(?:[_^][{\\]|&\s*[=\\]|\\frac\b|\\math[a-z]).*$", re.MULTILINE)
_QUOTED = re.compile(r"^> ?", re.MULTILINE)
_UNPRINTED = re.compile(
    r"""\\begin\{[^{}]*\}(?:\s?\[(?:[^][]|\[[^][]*\])*\])? | \\end\{[^{}]*\}
    | \\item\b(?!\[) | \[\^\w+\]:? | \\\\(?:\[\w*\])?
    | \\(?:(?:sub)*section|footnote|thanks|[vh]space|index|(?:text)?color)\*?\{(?:[^{}]|\{[^{}]*\})*\}
    | \\[a-zA-Z]+\{[^{}\s]*\Z | ^[ ]*(?:\#+[ ].*|[-*][ ])""",
    re.VERBOSE | re.MULTILINE,
)
# A command with no argument may stand for a word, so it stays.
_LEFT_OVER = re.compile(r"\\[a-zA-Z]+\*?(?= ?\{)|(?<!\\)[{}]")
_SENTENCE_END = re.compile(r"(?<!\b[A-Za-z])(?<!\b(?:cf|eq|Eq|pp|al|vs))(?<!resp)[.?!][)*}]*(?: ?\\\])?$")


def passage(lines: Sequence[str], first: int, last: int) -> str:
    """These lines, with the delimiters of any display in which they begin or end."""

    # No display holds a blank line.
    start = next((at for at in range(first - 1, 0, -1) if not lines[at - 1].strip()), 0)

    def open_after(line: int) -> list[str]:
        opened = list[str]()
        for edge in _EDGE.findall("\n".join(lines[start:line])):
            opens = edge not in opened if edge == "$$" else edge.startswith(("\\begin", "\\["))
            opened = [*opened, edge] if opens else opened[:-1]
        return opened

    ends = (edge.replace("begin", "end").replace("[", "]") for edge in reversed(open_after(last)))
    text = "\n".join(lines[first - 1 : last]).removesuffix("\\\\")
    return "\n".join((*open_after(first - 1), text, *ends))


def _whole_formulas(source: str) -> tuple[str, bool]:
    """The source without a formula that is cut at either end, and whether its end went."""
    masked = Masked.of(source)
    text, *rest = _STRAY_START.split(_BEFORE_STRAY_END.sub("", masked.text), 1)
    return masked.restored(_LOOSE_FORMULA.sub("", text)), bool(rest)


def _plainly(masked: Masked, text: str) -> str:
    """As Markdown of its words, formulas and emphasis alone."""
    found = leaves(read_tree(masked.restored(text), Syntax.MARKDOWN, Names(), phrase=True))
    line = ""
    for stressed, run in groupby(found, lambda node: bool(node.styles & STRESSED)):
        words = "".join(
            node.text if node.latex else _LEFT_OVER.sub("", node.text).replace("~", " ") for node in run
        )
        line += rf"\emph{{{words}}}" if stressed else words
    return " ".join(line.split())


def quotation(source: str, read: Reader) -> str:
    """The start of a passage, as one line of Markdown. No formula is cut."""
    source = _COMMENT.sub("", _QUOTED.sub("", source[:MAX_SOURCE]))
    text, cut = _whole_formulas(read(source))
    masked = Masked.of(text)
    words = _UNPRINTED.sub(" ", masked.text).split()
    kept, length, ends = list[str](), 0, [(0, 0)]  # Where sentences end, in words and in characters.
    for word in words:
        shown = masked.restored(word)
        if kept and length + len(shown) > MAX_LENGTH:
            kept, cut = kept[: ends[-1][0] or None], True
            break
        kept.append(word)
        length += len(shown) + 1
        if _SENTENCE_END.search(shown) and length - ends[-1][1] >= LEAST_SENTENCE:
            ends.append((len(kept), length))
    line = _plainly(masked, " ".join(kept))
    return line and line + " …" * cut


def title(source: str, read: Reader) -> str:
    """A paper's title, as one line of Markdown."""
    masked = Masked.of(read(_COMMENT.sub("", source)))
    return _plainly(masked, _UNPRINTED.sub(" ", masked.text.lstrip("# ")))
