"""What a referee's letter is made from."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Point:
    """One objection or remark."""

    where: str  # Such as "Lemma 2.1", "Section 3" or "Theorem 1, page 4".
    quotation: str  # The paper's source at that place. It may be empty, long, or cut anywhere.
    text: str  # Markdown with LaTeX between dollars, by a model.
    repair: str = ""  # The same. It may quote LaTeX source.
    repair_checked: bool = False  # The repaired text passed a fresh audit.


@dataclass(frozen=True)
class Letter:
    """A referee's report on one paper."""

    title: str  # The paper's, as its source has it. It may be empty.
    summary: str  # By a model. It may be empty.
    recommendation: str  # One or two sentences.
    major: Sequence[Point]  # Ranked.
    minor: Sequence[Point]
    method: Sequence[str]  # Sentences: which models wrote it.
    unchecked: Sequence[str]  # Sentences: what was not checked.
    printed: Mapping[str, str]  # By label, what it names: "Lemma 2.1", "Section 3", "(4)".
    macros: Mapping[str, str]  # By name with its backslash, the source of its definition.
    simulated: bool = False
