"""The macro definitions in a LaTeX text."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from worker.documents.tex.definitions import DEFINERS, Definition, definition_at
from worker.documents.tex.parsing import Tex

MAX_EXPANSIONS = 200  # In one formula. Only a macro that calls itself needs more.
MAX_EXPANDED = 20_000  # Characters.

_COMMAND = re.compile(r"\\(?:[a-zA-Z@]+|.)")
_MAY_DEFINE = re.compile(rf"\\(?:{'|'.join(sorted(DEFINERS))})(?![a-zA-Z])")
_ARGUMENT = re.compile(r"\*?\s*(\\[a-zA-Z]+|\\.|.|\Z)", re.DOTALL)
_BRACE = re.compile(r"\\.|[{}]")
# The command that sets letters in each of the font families that papers declare.
_ALPHABETS = {"rsfs": r"\mathscr", "eus": r"\mathscr", "pzc": r"\mathscr", "cmsy": r"\mathcal"}
_ALPHABETS |= {"euf": r"\mathfrak", "bbold": r"\mathbb", "bbm": r"\mathbb", "dsrom": r"\mathbb"}
_PARAMETER = re.compile(r"#([1-9])")


@dataclass(frozen=True)
class Macro:
    source: str  # Every definition of the name, as written.
    arity: int
    body: str | None  # None if only TeX itself could expand it.


def group_end(text: str, start: int) -> int:
    depth = 0
    for brace in _BRACE.finditer(text, start):
        depth += {"{": 1, "}": -1}.get(brace[0], 0)
        if depth == 0:
            return brace.end()
    return len(text)


def _meaning(definition: Definition) -> tuple[int, str | None]:
    match definition.definer, definition.groups:
        case "DeclareMathOperator", [name]:
            return 0, rf"\operatorname{{{name}}}"
        case "DeclareMathAlphabet", [_, family, _, _]:
            return 0, _ALPHABETS.get(family)
        case "DeclarePairedDelimiter", [left, right]:
            return 1, rf"\left{left} #1 \right{right} "
    if definition.form is None or "[" in definition.form or definition.definer == "DeclarePairedDelimiterX":
        return 0, None
    return max([len(definition.form), *map(int, _PARAMETER.findall(definition.body))]), definition.body


def macros_of(text: str, definitions: Iterable[Definition]) -> dict[str, Macro]:
    """The commands that these definitions of a text make, each by its name with its backslash."""
    named: dict[str, list[Definition]] = {}
    for each in definitions:
        if _COMMAND.fullmatch(each.name):
            named.setdefault(each.name, []).append(each)
    return {
        name: Macro("\n".join(one.span.of(text) for one in each), *_meaning(each[-1]))
        for name, each in named.items()
    }


def split_macros(text: str) -> tuple[dict[str, Macro], str]:
    """Each macro by its name, backslash included, and the text without the definitions."""
    if not _MAY_DEFINE.search(text):
        return {}, text
    tex, definitions, rest, position = Tex(text), [], [], 0
    for token in tex.tokens:
        if token.name in DEFINERS and token.start >= position and (found := definition_at(tex, token)):
            definitions.append(found)
            rest.append(text[position : token.start])
            position = found.span.end
    return macros_of(text, definitions), "".join(rest) + text[position:]


def expand(formula: str, macros: Mapping[str, Macro]) -> str:
    """The formula with the macros put in, or unchanged if that does not end within the limits."""
    text, position = formula, 0
    for _ in range(MAX_EXPANSIONS):
        call = next((found for found in _COMMAND.finditer(text, position) if found[0] in macros), None)
        if call is None:
            return text
        macro, end = macros[call[0]], call.end()
        if macro.body is None:
            break
        arguments: list[str] = []
        while len(arguments) < macro.arity and (token := _ARGUMENT.match(text, end)):
            end = group_end(text, token.start(1)) if token[1] == "{" else token.end()
            arguments.append(text[token.start(1) : end])
        pieces = _PARAMETER.split(macro.body)
        pieces[1::2] = [arguments[int(number) - 1] for number in pieces[1::2]]
        if len(text) + sum(map(len, pieces)) > MAX_EXPANDED:
            break
        position = call.start()
        # The spaces keep a command from running into a letter beside it.
        text = f"{text[:position]} {' '.join(pieces)} {text[end:]}"
    return formula
