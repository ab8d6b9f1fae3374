"""What a reader of markup finds in a text, before any proof has an owner. Positions count characters."""

from dataclasses import dataclass, field
from enum import Enum, auto
from typing import NamedTuple

from worker.documents.spans import Span


class Kind(Enum):
    CLAIM = auto()  # A theorem, a lemma or the like.
    QUESTION = auto()  # A conjecture, a problem or an exercise.
    DEFINITION = auto()  # Also notation and assumptions.
    REMARK = auto()  # Also an example.
    PROOF = auto()  # Also a solution.
    HEADING = auto()


@dataclass(eq=False)
class Block:
    """A statement, a proof or a section. It is filled in while its text is read."""

    kind: Kind
    start: int
    body: int  # Where its head ends, with its title.
    end: int = 0
    name: str = ""  # As printed, with its number.
    word: str = ""  # The English one for its kind, such as "lemma".
    number: str = ""
    label: str = ""
    title: Span = field(default=Span(0, 0))
    level: int = 0  # Of the heading that opens it, from 1. 0 if none does.
    sketch: bool = False  # A proof after which another may follow.
    repeats: "Block | None" = None  # The statement that it prints again.


class Pointer(NamedTuple):
    """A reference, by a label or else by a typed name such as "lemma 2.1"."""

    span: Span
    key: str
    typed: bool = False
    range_from: str = ""  # With "Lemmas 2-5", the key of the first.


@dataclass
class Marks:
    body: Span
    title: str = ""
    front: list[Span] = field(default_factory=list)  # The title and the abstract.
    blocks: list[Block] = field(default_factory=list)
    labels: list[tuple[str, int]] = field(default_factory=list)
    anchors: dict[str, int] = field(
        default_factory=dict
    )  # Labels that nobody wrote, as Markdown's headings have.
    foreign: tuple[str, ...] = ()  # How the labels of other documents begin.
    pointers: list[Pointer] = field(default_factory=list)
    printed: dict[str, str] = field(default_factory=dict)
    numbers: dict[int, str] = field(default_factory=dict)  # Of each section, by where its command starts.
    rows: list[tuple[int, str]] = field(default_factory=list)  # Where each that LaTeX numbers ends, and that.
    recounted: set[str] = field(default_factory=set)  # The counters that are printed otherwise than 1, 2, 3.
    macros: dict[str, str] = field(default_factory=dict)
    faults: list[tuple[int, str]] = field(default_factory=list)
