"""The letter as Markdown. Texts are parsed and written again, so headings and bold type are only ours."""

import re
from collections.abc import Iterator, Sequence

from markdown_it.token import Token

from producer.kinds.audit.paper.letter.layout import HEADING, SIMULATED, Style, parts
from producer.kinds.audit.paper.letter.records import Letter
from worker.proof.printing.latex import printable
from worker.proof.printing.markdown import Formula, Masked, parser

_FORMS = {
    Style.TITLE: "Paper: {}",
    Style.SECTION: "## {}",
    Style.POINT: "### {}",
    Style.QUOTATION: "> {}",
    Style.LEAD: "**{}**",
}
_MARKUP = re.compile(r"[\\`*_<#$|~]|&(?=#?\w+;)|(?<=\])[(:]")
_OPENS_BLOCK = re.compile(r"^(\d*)((?<=\d)[.)](?!\S)|(?<!\d)[-+=>])")
# Where formulas are not known, these would be a tag, a link or bold type. TeX ignores the space.
_IN_FORMULA = re.compile(r"<(?=\S)|\](?=[(:])|\*(?=\*)")


def _code(text: str) -> str:
    line = " ".join(text.replace("`", "'").split())
    return line and f"`{line}`"


def _formula(formula: Formula) -> str:
    if (latex := printable(formula.latex)) is None:
        return _code(formula.source)
    dollars = "$$" if formula.display else "$"
    return dollars + (_IN_FORMULA.sub(r"\g<0> ", latex).strip().removesuffix("\\") or "{}") + dollars


def _inline(masked: Masked, tokens: Sequence[Token]) -> str:
    line, emphasis = "", 0
    for token in tokens:
        if token.type == "text":
            for piece in masked.pieces(token.content):
                line += _MARKUP.sub(r"\\\g<0>", piece) if isinstance(piece, str) else _formula(piece)
        elif token.type == "code_inline":
            line += _code(masked.restored(token.content))
        elif token.tag not in ("em", "strong"):
            line += " "
        elif min(emphasis, emphasis := emphasis + token.nesting) == 0:
            line = line[:-1] if token.nesting > 0 and re.search(r"(?<!\\)\*$", line) else line + "*"
    return _OPENS_BLOCK.sub(r"\1\\\2", " ".join(line.split()))


def _blocks(masked: Masked) -> Iterator[str]:
    """Paragraphs, items and code. Lists are flattened, and a table's row becomes a paragraph."""
    marker, depth, cells = "", 0, list[str]()
    for token in parser().parse(masked.text):
        if token.tag == "li":
            depth += token.nesting
            marker = "" if token.nesting < 0 else f"- ({token.info}) " if token.info else "- "
        elif token.type == "inline":
            cells.append(_inline(masked, token.children or ()))
        elif token.type == "fence":
            code = masked.restored(token.content).replace("```", "'''")
            yield "\n".join(("```", *(f"    {line}" for line in code.splitlines()), "```"))
        elif token.type in ("paragraph_close", "heading_close", "tr_close"):
            if line := "; ".join(filter(None, cells)):
                yield (marker or "  " * bool(depth)) + line
            marker, cells = "", []


def _written(style: Style, text: str) -> str:
    if style is Style.TEXT:
        return "\n\n".join(_blocks(Masked.of(text).as_markdown()))
    masked = Masked.of(" ".join(text.split())).as_markdown()
    line = _inline(masked, parser().parseInline(masked.text)[0].children or ())
    return _FORMS[style].format(line.replace("\\.", ".", 1) if style is Style.POINT else line)


def as_markdown(letter: Letter) -> str:
    """The text of `referee.md`."""
    top = [f"# {HEADING}", *[f"**{SIMULATED}**"] * letter.simulated]
    return "\n\n".join(filter(None, (*top, *(_written(*part) for part in parts(letter))))) + "\n"
