"""The macro definitions in a LaTeX text."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace

from worker.documents.tex.definitions import BOXES, DEFINERS, PARAMETER, Definition, definition_at
from worker.documents.tex.parsing import Tex

_COMMAND = re.compile(r"\\(?:[a-zA-Z@]+|.)")
_MAY_DEFINE = re.compile(rf"\\(?:{'|'.join(sorted(DEFINERS | BOXES))})(?![a-zA-Z])")
# The command that sets letters in each of the font families that papers declare.
_ALPHABETS = {"rsfs": r"\mathscr", "eus": r"\mathscr", "pzc": r"\mathscr", "cmsy": r"\mathcal"}
_ALPHABETS |= {"euf": r"\mathfrak", "bbold": r"\mathbb", "bbm": r"\mathbb", "dsrom": r"\mathbb"}
_FOR_TEX_ALONE = re.compile(
    r"\\(?:[a-zA-Z]*@[a-zA-Z]|if(?!f\b)|csname|expandafter|refstepcounter|[a-z]+_[a-z_]{3,}:)"
)
# The markup that readers go by, however an author has restyled it.
_MARKUP = re.compile(
    r"\\(?:(?:eq|auto|page|[cC])?ref|label|cite[pt]?|emph|item|begin|end|[][()]|(?:sub)*section|paragraph"
    r"|maketitle|bibitem)|proof|abstract|thebibliography|enumerate|itemize"
)


@dataclass(frozen=True)
class Macro:
    source: str  # Every definition of the name, as written.
    body: str | None  # None if only TeX itself could expand it.
    form: str = ""  # Of its arguments, as `Tex.spans` takes it.
    default: str = ""  # Of its option.
    final: bool = False  # Its body is one of LaTeX's own commands, whatever that name comes to mean later.


def _on_one_line(body: str) -> str:
    return re.sub(r"\s*\n\s*", " ", re.sub(r"\n\s*\n", r"\\par ", body))


def _meaning(definition: Definition, source: str) -> Macro:
    match definition.definer, definition.groups:
        case "DeclareMathOperator", [name]:
            star = "*" * source.startswith(r"\DeclareMathOperator*")
            return Macro(source, rf"\operatorname{star}{{{name}}}")
        case "DeclareMathAlphabet", [_, family, _, _]:
            return Macro(source, _ALPHABETS.get(family))
        case "DeclarePairedDelimiter", [left, right]:
            return Macro(source, rf"\left{left} #3 \right{right} ", "*[.")
    body, form = definition.body, definition.form
    if form is None or definition.definer == "DeclarePairedDelimiterX" or _FOR_TEX_ALONE.search(body):
        return Macro(source, None)
    used = max((int(each) for each in PARAMETER.findall(body) if each != "#"), default=0)
    return Macro(
        source, _on_one_line(body), form.ljust(used, "."), definition.default, definition.definer == "let"
    )


def _edges(definition: Definition, macro: Macro) -> dict[str, Macro]:
    """The beginning and the end of an environment, as macros that also make its group."""
    boxed = definition.definer in BOXES
    if macro.body is None or not (boxed or definition.definer.endswith("nvironment")):
        return {}
    opening = rf"\begin{{tcolorbox}}[{macro.body}]" if boxed else macro.body
    closing = r"\end{tcolorbox}" if boxed else _on_one_line(definition.groups[-1])
    return {
        rf"\begin{{{definition.name}}}": replace(macro, body="{" + opening),
        rf"\end{{{definition.name}}}": Macro(macro.source, closing + "}"),
    }


def define(macros: dict[str, Macro], text: str, definition: Definition) -> None:
    """Adds what one of the text's definitions makes: a command, or the two edges of an environment."""
    name, source = definition.name, definition.span.of(text)
    macro, earlier = _meaning(definition, source), macros.get(name)
    if definition.definer == "let" and definition.body in macros:
        macro = macros[definition.body]
    elif earlier and "rovide" in definition.definer:
        macro = earlier
    if _MARKUP.fullmatch(name):
        macro = Macro(source, None)
    if _COMMAND.fullmatch(name):
        macros[name] = macro
    else:
        macros |= _edges(definition, macro)


def macros_of(text: str, definitions: Iterable[Definition]) -> dict[str, Macro]:
    """The commands that these definitions of a text make, each by its name with its backslash."""
    macros: dict[str, Macro] = {}
    sources: dict[str, list[str]] = {}
    for each in definitions:
        if _COMMAND.fullmatch(each.name):
            define(macros, text, each)
            sources.setdefault(each.name, []).append(each.span.of(text))
    return {name: replace(macro, source="\n".join(sources[name])) for name, macro in macros.items()}


def may_define(text: str) -> bool:
    return _MAY_DEFINE.search(text) is not None


def split_macros(text: str) -> tuple[dict[str, Macro], str]:
    """Each macro by its name, backslash included, and the text without the definitions."""
    if not may_define(text):
        return {}, text
    tex, definitions, rest, position = Tex(text), [], [], 0
    for token in tex.tokens:
        if token.name in DEFINERS and token.start >= position and (found := definition_at(tex, token)):
            definitions.append(found)
            rest.append(text[position : token.start])
            position = found.span.end
    return macros_of(text, definitions), "".join(rest) + text[position:]
