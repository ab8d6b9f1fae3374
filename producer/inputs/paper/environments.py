"""The theorem-like environments, proofs and sections of a LaTeX paper, numbered as LaTeX would."""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace

from models.errors import UserError
from producer.inputs.origins import Place
from producer.inputs.paper.blocks import PROOFS, Block, BlockKind, Span, kind_of, word_in
from producer.inputs.tex.labels import LABEL
from producer.inputs.tex.macros import Macro

MAX_ARGUMENT = 2_000  # Characters. A bracket that stays open for longer starts no argument.
MAX_NESTED = 20
DISPLAY = r"(?:equation|align|alignat|flalign|gather|multline|eqnarray)\*?"

_LEVELS = ("chapter", "section", "subsection", "subsubsection")
_ASIDES = ("abstract", "figure", "table", "thebibliography", "bibdiv")
_DECLARATION = re.compile(
    r"""\\theoremstyle\s*\{(?P<style>\w*)\}
      | \\(?:sp)?newtheorem(?P<star>\*)?\s*\{(?P<name>[^{}]*)\}\s*(?:\[(?P<shared>[^][]*)\])?
        \s*\{(?P<title>(?:[^{}]|\{[^{}]*\})*)\}(?:\[(?P<within>[^][]*)\])?
      | \\declaretheorem\s*(?:\[(?P<keys>[^][]*)\])?\s*\{(?P<declared>[^{}]*)\}(?:\[(?P<more>[^][]*)\])?
      | \\(?:numberwithin|counterwithin)\{(?P<counter>\w+)\}\{(?P<parent>\w+)\}
      | \\(?:re)?newenvironment\*?\s*\{(?P<wrapper>[^{}]*)\}[^\n]{0,200}?(?:\\begin\{proof\}|Proof)""",
    re.VERBOSE,
)
_TOKEN = re.compile(r"\\(?P<edge>begin|end)\s*\{(?P<name>[^{}]*)\}|\\(?P<command>[a-zA-Z]+)(?P<star>\*)?|\\.")
_LETTERED = re.compile(r"\\the(\w+)\}?\s*\{\\Alph\{\1\}\}")
_OPENING = re.compile(r"[ \t]*(?:\n[ \t]*)?\[|\{")
_BRACKET = re.compile(r"\\.|[][{}]")
_OTHERS_LABELS = re.compile(rf"\\begin\{{({DISPLAY}|enumerate|itemize)\}}.*?(?:\\end\{{\1\}}|\Z)", re.DOTALL)


@dataclass(frozen=True)
class _Declared:
    word: str
    counter: str = ""  # Empty for an environment with no number.


@dataclass
class _Counters:
    within: dict[str, str]  # The counter that resets each, and whose number comes before its own.
    values: dict[str, int] = field(default_factory=dict)
    lettered: frozenset[str] = frozenset()  # Those that print as A, B, C.

    def step(self, counter: str) -> str:
        self.values[counter] = self.values.get(counter, 0) + 1
        self.values = {name: value for name, value in self.values.items() if counter not in self._above(name)}
        return ".".join(map(self._shown, reversed([counter, *self._above(counter)])))

    def _above(self, counter: str) -> list[str]:
        chain = [counter]
        while (parent := self.within.get(chain[-1])) and parent not in chain:
            chain.append(parent)
        return chain[1:]

    def _shown(self, counter: str) -> str:
        value = self.values.get(counter, 0)
        return chr(ord("A") + (value - 1) % 26) if counter in self.lettered else str(value)

    def start_appendix(self) -> None:
        outermost = self.within.get("section", "section")
        self.values[outermost] = 0
        self.lettered |= {outermost}


def _declarations(text: str) -> tuple[dict[str, _Declared], _Counters]:
    declared, style = {}, "plain"
    within = {"subsection": "section", "subsubsection": "subsection"}
    within |= {"section": "chapter"} if "\\chapter{" in text else {}
    for found in _DECLARATION.finditer(text):
        style = found["style"] or style
        if found["counter"]:
            within[found["counter"]] = found["parent"]
        elif wrapper := found["wrapper"]:
            declared[wrapper] = _Declared("solution" if word_in(wrapper) == "solution" else "proof")
        elif name := found["name"] or found["declared"]:
            keys = dict(re.findall(r"(\w+)\s*=\s*\{?([^,{}]*)", f"{found['keys']},{found['more']}"))
            by_style = style if style in ("definition", "remark") else "theorem"
            word = word_in(found["title"] or keys.get("name", "")) or word_in(name) or by_style
            counter = found["shared"] or keys.get("sibling") or keys.get("numberlike") or name
            declared[name] = _Declared(word, "" if found["star"] or keys.get("numbered") == "no" else counter)
            if parent := found["within"] or keys.get("numberwithin") or keys.get("parent"):
                within[counter] = parent
    return declared, _Counters(within, lettered=frozenset(_LETTERED.findall(text)))


def arguments(text: str, position: int, most: int) -> tuple[list[str], int]:
    """The optional and braced arguments that stand at `position`, with their brackets, and where they end."""
    found: list[str] = []
    while len(found) < most and (opening := _OPENING.match(text, position)):
        start, depth = opening.end() - 1, 0
        pair = {"{": 1, "}": -1} | ({"[": 1, "]": -1} if text[start] == "[" else {})
        for bracket in _BRACKET.finditer(text, start, start + MAX_ARGUMENT):
            if (depth := depth + pair.get(bracket[0], 0)) == 0:
                position = bracket.end()
                break
        if depth:
            break
        found.append(text[start:position])
    return found, position


def _own_label(title: str, body: str) -> str:
    """A statement's label, as against that of an equation or an item in it."""
    found = re.search(r"\blabel\s*=\s*\{?([^,{}]+)", title) or LABEL.search(_OTHERS_LABELS.sub("", body))
    return found[1].strip() if found else ""


@dataclass
class _Scan:
    text: str
    declared: dict[str, _Declared]
    counters: _Counters
    restatable: dict[str, Block] = field(default_factory=dict)  # By the command that prints it again.

    def meaning(self, name: str) -> _Declared | None:
        """What an environment stands for. Document classes declare the usual ones themselves."""
        if name in self.declared:
            return self.declared[name]
        word = word_in(name)
        return _Declared(word, "" if name.endswith("*") else name) if word else None

    def opened(self, name: str, start: int, position: int) -> tuple[Block, str] | None:
        """The block as far as its heading, and the command by which it can be restated."""
        if name.rstrip("*") in _ASIDES:
            return Block(BlockKind.ASIDE, Span(start, position), position), ""
        restatable = name.startswith("restatable")
        given, body = arguments(self.text, position, 3 if restatable else 2)
        braced = [each[1:-1] for each in given if each[0] == "{"]
        command = ""
        if restatable and len(braced) == 2:
            (name, command), given = braced, given[:-2]
        if (meaning := self.meaning(name)) is None:
            return None
        repeats = braced[0] if name.startswith("rep") and braced else ""
        kind, counted = kind_of(meaning.word), meaning.counter and not repeats
        number = self.counters.step(meaning.counter) if counted and kind is not BlockKind.PROOF else ""
        title = " ".join(each[1:-1] for each in given)
        return Block(kind, Span(start, body), body, meaning.word, number, title, repeats=repeats), command

    def closed(self, block: Block, command: str, end: int) -> Block:
        label = "" if block.kind in PROOFS else _own_label(block.title, self.text[block.span.start : end])
        block = replace(block, span=Span(block.span.start, end), label=label or command)
        if command:
            self.restatable[command] = block
        return block

    def heading(self, token: re.Match[str]) -> Block:
        """The block of a sectioning command, whose `number` is its level."""
        given, end = arguments(self.text, token.end(), 2)
        if not token["star"]:
            self.counters.step(token["command"])
        title = next((each[1:-1] for each in given if each[0] == "{"), "")
        level = str(_LEVELS.index(token["command"]))
        return Block(BlockKind.HEADING, Span(token.start(), end), end, number=level, title=title)


def environments(
    text: str, body: Span, macros: Mapping[str, Macro], place: Callable[[int], Place]
) -> Iterator[Block]:
    """The blocks of a LaTeX body, in no order. A heading's span is as yet only the heading itself."""
    scan = _Scan(text, *_declarations(text))
    shorthands = {name[1:]: _TOKEN.fullmatch((macro.body or "").strip()) for name, macro in macros.items()}
    unclosed: list[tuple[str, Block, str]] = []
    for token in _TOKEN.finditer(text, *body):
        edge, command = shorthands.get(token["command"]) or token, token["command"]
        if edge["edge"] == "begin" and (opened := scan.opened(edge["name"], *token.span())):
            unclosed.append((edge["name"], *opened))
            if len(unclosed) > MAX_NESTED:
                raise UserError(
                    f"{place(token.start())}: statements and proofs nest over {MAX_NESTED} deep. Close one."
                )
        elif edge["edge"] == "end" and unclosed and unclosed[-1][0] == edge["name"]:
            yield scan.closed(*unclosed.pop()[1:], token.end())
        elif command in _LEVELS:
            yield scan.heading(token)
        elif command == "appendix":
            scan.counters.start_appendix()
        elif first := scan.restatable.get(command):
            yield Block(first.kind, Span(*token.span()), token.end(), first.word, repeats=first.label)
    if unclosed:
        name, block, _ = unclosed[-1]
        where = place(block.span.start)
        raise UserError(f"{where}: \\begin{{{name}}} is never closed. Add its \\end{{{name}}}.")
