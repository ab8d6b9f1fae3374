"""The macro definitions in a LaTeX text."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

from models.reachable import reachable

MAX_EXPANSIONS = 200  # In one formula. Only a macro that calls itself needs more.
MAX_EXPANDED = 20_000  # Characters.

_COMMAND = re.compile(r"\\(?:[a-zA-Z@]+|.)")
_DEFINITION = re.compile(
    r"""
      \\(?: (?:new|renew|provide)command | (?:New|Renew)DocumentCommand
          | Declare(?:MathOperator|MathAlphabet|PairedDelimiterX?|RobustCommand) )\*? \s*
      (?: \{\s*(?P<braced>\\[a-zA-Z@]+|\\.)\s*\} | (?P<bare>\\[a-zA-Z@]+) )
    | \\[gex]?def \s* (?P<primitive>\\[a-zA-Z@]+|\\.) [^{}\n]{0,40}
    | \\let \s* (?P<alias>\\[a-zA-Z@]+) [ =]* \\[a-zA-Z@]+
    | \\.
    """,
    re.VERBOSE,
)
# What follows a macro's name: optional arguments and groups, with no blank line between.
_PART = re.compile(r"[ \t]*(?:\n[ \t]*)?(?:\[(?P<option>[^][]*)\]|(?P<group>\{))")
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


def _meaning(head: str, options: list[str], groups: list[str]) -> tuple[int, str | None]:
    match groups:
        case [] if head.startswith(r"\let"):
            return 0, _COMMAND.findall(head)[-1]
        case [name] if "MathOperator" in head:
            return 0, rf"\operatorname{{{name}}}"
        case [_, family, _, _] if "MathAlphabet" in head:
            return 0, _ALPHABETS.get(family)
        case [left, right] if "PairedDelimiter" in head:
            return 1, rf"\left{left} #1 \right{right} "
        case [body] if len(options) < 2:
            return max(map(int, _PARAMETER.findall(head + body)), default=0), body
    return 0, None


def split_macros(text: str) -> tuple[dict[str, Macro], str]:
    """Each macro by its name, backslash included, and the text without the definitions."""
    sources: dict[str, list[str]] = {}
    meanings, rest, kept_from, position = {}, [], 0, 0
    while head := _DEFINITION.search(text, position):
        position = head.end()
        if head.lastgroup is None:
            continue
        options, groups = [], []
        while part := _PART.match(text, position):
            if part["group"]:
                position = group_end(text, part.start("group"))
                groups.append(text[part.end() : position - 1])
            else:
                position = part.end()
                options.append(part["option"])
        name = head[head.lastgroup]
        sources.setdefault(name, []).append(text[head.start() : position])
        meanings[name] = _meaning(head[0], options, groups)
        rest.append(text[kept_from : head.start()])
        kept_from = position
    macros = {name: Macro("\n".join(sources[name]), *meanings[name]) for name in sources}
    return macros, "".join(rest) + text[kept_from:]


def definitions_for(text: str, macros: Mapping[str, Macro]) -> list[str]:
    """The definitions that `text` needs, directly or through other macros, in their first order."""
    used = reachable(
        _COMMAND.findall(text), lambda name: _COMMAND.findall(macros[name].source) if name in macros else ()
    )
    return [macro.source for name, macro in macros.items() if name in used]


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
