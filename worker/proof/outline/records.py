"""A paper's structure as its markup gives it. Lines count from 1, in its text split at "\\n"."""

from enum import StrEnum

from models.frozen import Frozen

Lines = tuple[int, int]  # The first and the last.


class Offered(StrEnum):
    """What a paper offers a statement as."""

    OWN = "own"
    QUOTED = "quoted"
    CONJECTURED = "conjectured"  # Also a question or an exercise that it leaves open.
    DEFINITION = "definition"  # Also notation, or a standing assumption.


class Marked(Frozen):
    """A statement that the markup sets apart."""

    name: str  # As printed, such as "Lemma 2.1".
    label: str = ""
    offered: Offered = Offered.OWN
    statement: tuple[Lines, ...]  # The first states it. Any other prints it again, by a command for that.
    proofs: tuple[Lines, ...] = ()  # With all that they enclose.


class Section(Frozen):
    name: str  # As a sentence would call it: "Section 3", "Appendix A", or its title in quotation marks.
    level: int  # 0 for the outermost that the paper has.
    lines: Lines  # From its heading to the end of its subsections.


class Outline(Frozen):
    title: str = ""
    body: Lines  # What comes before it is the preamble.
    front: tuple[Lines, ...] = ()  # The title, abstract and first section. Empty if it marks no such thing.
    statements: tuple[Marked, ...] = ()  # In reading order.
    sections: tuple[Section, ...] = ()  # In reading order.
    references: tuple[tuple[int, int], ...] = ()  # The line of each, and the line that it points at. Sorted.
    printed: dict[str, str] = {}  # By label, what it names: "Lemma 2.1", "Section 3", "(4)".
    macros: dict[str, str] = {}  # By name, with its backslash: the source of its definitions.
