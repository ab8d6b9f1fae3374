"""Cuts Lean text into its commands, by the keywords that begin a line. Lean then reads each in earnest."""

import re
import textwrap
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

from worker.tools.lean.sources import code_of

DECLARATIONS = ("theorem", "lemma", "def", "abbrev", "instance", "example")

_MODIFIERS = "private|protected|public|noncomputable|nonrec|partial|unsafe|meta|local|scoped"
_OTHERS = (
    "axiom|opaque|inductive|structure|class|mutual|import|module|prelude|open|set_option|omit|include|namespace"
    "|section|end|variable|universe|attribute|macro|macro_rules|notation|infix[lr]?|syntax|elab|run_cmd"
)
_START = re.compile(
    rf"^(?:@\[|#\w|(?:{'|'.join(DECLARATIONS)}|{_MODIFIERS}|{_OTHERS})(?![\w'.]))", re.MULTILINE
)
_HEAD = re.compile(
    r"\s*(?P<lead>(?>(?:open|set_option|omit|include)\s[^\n]*?\sin(?:\s+|$))*)"
    rf"(?>@\[[^\n]*?\]\s*|(?:{_MODIFIERS})\s+)*(?P<keyword>#?\w*)(?:\s+(?P<name>[^\s(\[{{⦃:]+))?"
)
_NAME = re.compile(r"[^\W\d][\w'!?]*")


def names_in(text: str) -> set[str]:
    """Every part of every name in the code."""
    return set(_NAME.findall(code_of(text)))


def squeezed(code: str) -> str:
    return "".join(code.split())


@dataclass(frozen=True)
class Written:
    """One command, with the comments above it."""

    text: str

    @cached_property
    def code(self) -> str:
        return code_of(self.text)

    @cached_property
    def head(self) -> re.Match[str]:
        found = _HEAD.match(self.code)
        assert found, "all its parts are optional"
        return found

    @property
    def keyword(self) -> str:
        return self.head["keyword"]

    @property
    def lead(self) -> list[str]:
        """Each `open … in` and the like that stands before it."""
        return [f"{' '.join(part.split())} in" for part in re.split(r"\sin\b", self.head["lead"])[:-1]]

    @property
    def name(self) -> str:
        """The last part of the name that it declares, if any."""
        named = self.keyword in DECLARATIONS and self.head["name"]
        return self.head["name"].removesuffix(".").rpartition(".")[2] if named else ""

    def in_core_lean(self) -> "Written":
        """The command with `theorem` for `lemma`, which only Mathlib has."""
        start, stop = self.head.span("keyword")
        return Written(f"{self.text[:start]}theorem{self.text[stop:]}") if self.keyword == "lemma" else self


def commands(text: str) -> list[Written]:
    """The commands of a text. Whatever stands before the first counts as one, with no keyword of its own."""
    code, found, begun = code_of(text), list[Written](), 0
    for start, stop in pairwise([0, *(each.start() for each in _START.finditer(code)), len(code)]):
        end = text.find("\n", start + len(code[start:stop].rstrip()), stop)
        command = Written(text[begun : (end := stop if end < 0 else end)].strip("\n"))
        in_block = command.keyword == "mutual" and not code.startswith("end", start)
        unfinished = in_block or not command.code[command.head.start("keyword") :].strip()
        if not unfinished or (stop == len(code) and command.code.strip()):
            found.append(command)
            begun = end
    return found


def declared_in(text: str) -> set[str]:
    """The last part of each name that the text declares."""
    return {each.name for each in commands(text)}


def is_tactics(text: str) -> bool:
    """Whether a text is what stands after `by`, and no list of commands."""
    found = commands(text)
    declares = any(each.keyword in (*DECLARATIONS, "mutual") or each.keyword[:1] == "#" for each in found)
    return not (declares and _START.match(found[0].code.lstrip()))


def unindented(first: str, rest: str) -> str:
    """A block that begins with `first`, which is the end of a line, and goes on in the lines of `rest`."""
    if first.strip():
        return f"{first.strip()}\n{textwrap.dedent(rest)}".strip()
    rest = rest.lstrip("\n")
    return re.sub(rf"(?m)^ {{0,{len(rest) - len(rest.lstrip(' '))}}}", "", rest).strip()
