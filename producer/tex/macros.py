"""The macro definitions in a LaTeX text."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping

_COMMAND = re.compile(r"\\(?:[a-zA-Z@]+|.)")
_DEFINITION = re.compile(
    r"""
      \\(?:(?:new|renew|provide)command | Declare(?:MathOperator|PairedDelimiterX?|RobustCommand)
          | (?:New|Renew)DocumentCommand)\*? \s* (?:\{\s*(?P<braced>\\[a-zA-Z@]+|\\.)\s*\} | (?P<bare>\\[a-zA-Z@]+))
    | \\[gex]?def \s* (?P<primitive>\\[a-zA-Z@]+|\\.) [^{}\n]{0,40}
    | \\let \s* (?P<alias>\\[a-zA-Z@]+) [ =]* \\[a-zA-Z@]+
    | \\.
    """,
    re.VERBOSE,
)
# What follows a macro's name: optional arguments and groups, with no blank line between.
_ARGUMENT = re.compile(r"[ \t]*(?:\n[ \t]*)?(?:\[[^][]*\]|(?P<group>\{))")
_BRACE = re.compile(r"\\.|[{}]")


def _group_end(text: str, start: int) -> int:
    depth = 0
    for brace in _BRACE.finditer(text, start):
        depth += {"{": 1, "}": -1}.get(brace[0], 0)
        if depth == 0:
            return brace.end()
    return len(text)


def split_macros(text: str) -> tuple[dict[str, list[str]], str]:
    """Each macro's definitions by its name, backslash included, and the text without them."""
    macros: dict[str, list[str]] = defaultdict(list)
    rest, kept_from, position = [], 0, 0
    while found := _DEFINITION.search(text, position):
        position = found.end()
        if found.lastgroup is None:
            continue
        while argument := _ARGUMENT.match(text, position):
            position = _group_end(text, argument.start("group")) if argument["group"] else argument.end()
        macros[found[found.lastgroup]].append(text[found.start() : position])
        rest.append(text[kept_from : found.start()])
        kept_from = position
    return dict(macros), "".join(rest) + text[kept_from:]


def reachable(start: Iterable[str], following: Callable[[str], Iterable[str]]) -> set[str]:
    """The names in `start`, and all that they lead to."""
    found: set[str] = set()
    waiting = list(start)
    while waiting:
        if (name := waiting.pop()) not in found:
            found.add(name)
            waiting += following(name)
    return found


def definitions_for(text: str, macros: Mapping[str, list[str]]) -> list[str]:
    """The definitions that `text` needs, directly or through other macros, in their first order."""
    used = reachable(_COMMAND.findall(text), lambda name: _COMMAND.findall("".join(macros.get(name, ()))))
    return [definition for name, definitions in macros.items() if name in used for definition in definitions]
