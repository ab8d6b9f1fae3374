"""The marked stretches of a paper, and the words by which their kinds are known."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from enum import Enum, auto
from typing import NamedTuple, TypeVar

T = TypeVar("T")


class Span(NamedTuple):
    """Characters of a document's text."""

    start: int
    end: int

    def holds(self, position: int) -> bool:
        return self.start <= position < self.end

    def of(self, text: str) -> str:
        return text[self.start : self.end]

    def trimmed(self, text: str) -> "Span":
        part = self.of(text)
        start = self.start + len(part) - len(part.lstrip())
        return Span(start, start + len(part.strip()))


class BlockKind(Enum):
    CLAIM = auto()  # A theorem, a lemma or the like.
    QUESTION = auto()  # A conjecture or a problem, which the paper need not settle.
    DEFINITION = auto()
    ASSUMPTION = auto()  # Also notation and conventions, which hold without being cited.
    REMARK = auto()
    ASIDE = auto()  # An abstract, a figure or a bibliography.
    PROOF = auto()
    SOLUTION = auto()  # The answer to a problem. Unlike a proof, it may be laid out as a paper of its own.
    HEADING = auto()


STATEMENTS = (BlockKind.CLAIM, BlockKind.QUESTION)
PROOFS = (BlockKind.PROOF, BlockKind.SOLUTION)


@dataclass(frozen=True, eq=False)
class Block:
    kind: BlockKind
    span: Span  # A heading's is its whole section.
    body: int  # Where its own heading ends.
    word: str = ""  # The English one, such as "lemma".
    number: str = ""
    title: str = ""
    label: str = ""
    repeats: str = ""  # The label of the statement that it prints again.

    @property
    def name(self) -> str:
        """What the paper prints before it, such as "Lemma 2.1"."""
        return f"{self.word.capitalize()} {self.number}".strip()


# By the English word: its kind, its spellings in headings, and its abbreviations in names of environments.
_WORDS = {
    "theorem": (BlockKind.CLAIM, "theorem|théorème|teorema|satz|定理|теорема", "thm|theo|thrm"),
    "lemma": (BlockKind.CLAIM, "lemma|sublemma|lemme|lema|hilfssatz|引理|лемма", "lem|lemm|lm"),
    "proposition": (BlockKind.CLAIM, "proposition|proposición|命题|предложение", "prop|prp|propn"),
    "corollary": (
        BlockKind.CLAIM,
        "corollary|corollaire|korollar|corolario|推论|следствие",
        "cor|coro|corol",
    ),
    "claim": (BlockKind.CLAIM, "claim|subclaim|behauptung|断言", "clm"),
    "fact": (BlockKind.CLAIM, "fact", "fct"),
    "observation": (BlockKind.CLAIM, "observation", "obs"),
    "conjecture": (BlockKind.QUESTION, "conjecture|vermutung|conjetura|猜想", "conj|cnj"),
    "problem": (BlockKind.QUESTION, "problem|exercise|problème|问题", "prob|exer"),
    "question": (BlockKind.QUESTION, "question", "ques|qn"),
    "definition": (
        BlockKind.DEFINITION,
        "definition|construction|définition|definición|定义|определение",
        "def|defn|dfn|defi",
    ),
    "assumption": (BlockKind.ASSUMPTION, "assumption|hypothesis|condition|axiom|假设", "assum|ass|hyp"),
    "notation": (BlockKind.ASSUMPTION, "notation|convention|setting|setup", "nota|conv"),
    "remark": (BlockKind.REMARK, "remark|remarque|bemerkung", "rem|rmk|note"),
    "example": (BlockKind.REMARK, "example|exemple|beispiel", "ex|exa|exam|eg"),
    "proof": (
        BlockKind.PROOF,
        "proof|preuve|démonstration|demostración|beweis|证明|доказательство",
        "pf|prf|pfof|dem|demo",
    ),
    "solution": (BlockKind.SOLUTION, "solution|lösung|解答", "sol|soln"),
}
_SPELLED = {spelling: word for word, (_, spellings, _) in _WORDS.items() for spelling in spellings.split("|")}
_SHORT = {short: word for word, (_, _, shorts) in _WORDS.items() for short in shorts.split("|")}

WORD = "|".join(sorted(_SPELLED, key=len, reverse=True))  # A pattern, for use with IGNORECASE.
NUMBER = r"(?-i:(?:\d{1,4}|[A-Z]\d{0,3}|[IVX]{2,4})(?:\.\d{1,4}){0,3}(?:[a-z]|['′])?)(?![A-Za-z0-9])"

_ANY_WORD = re.compile(WORD, re.IGNORECASE)


def word_in(name: str) -> str:
    """The English word for a title such as "Main Theorem", or for an environment such as `thmA`."""
    if found := _ANY_WORD.search(name):
        return _SPELLED.get(found[0].lower(), "")
    bare = re.sub(r"^(?:main|intro|my|rep)|(?<=[a-z])(?:[A-Z]|x|intro)?\*?$", "", name)
    return _SHORT.get(bare.lower(), "")


def kind_of(word: str) -> BlockKind:
    return _WORDS[word][0]


def innermost(owned: Iterable[tuple[Span, T]], positions: Iterable[int]) -> dict[int, T]:
    """By each position that some span holds, the owner of the last such span to start."""
    waiting = sorted(owned, key=lambda each: (each[0].start, -each[0].end), reverse=True)
    entered, found = [], {}
    for position in sorted(positions):
        while waiting and waiting[-1][0].start <= position:
            entered.append(waiting.pop())
        while entered and entered[-1][0].end <= position:
            entered.pop()
        if entered:
            found[position] = entered[-1][1]
    return found
