"""The user's proof as auditors see it, with the file and line that each of its lines came from."""

import re
from itertools import groupby
from pathlib import Path

from models.errors import UserError
from models.frozen import Frozen
from producer.inputs.documents import MAX_BYTES, file_text, is_tex
from producer.inputs.tex.inputs import expand_inputs

# Lines are traced through the expansion of inputs by marks, which no file can hold: text has no NUL.
_MARK = re.compile("\0(\\d+)\0")
# A mark in front would hide these from the expansion, which looks for them at the start of a line.
_LEFT_OUT = re.compile(r"[ \t]*(?:%|\\iffalse\b|\\endinput\b)")


class Place(Frozen):
    file: str
    first: int
    last: int

    def __str__(self) -> str:
        return f"{self.file}:{self.first}" + (f"-{self.last}" if self.last > self.first else "")


class Origins(Frozen):
    """A run's material."""

    file: str
    lines: tuple[tuple[str, int], ...]  # For each line of the audited text.

    def places(self, *spans: tuple[int, int]) -> list[Place]:
        """Where spans of the audited text lie. One that crosses an input lies in several places."""
        by_file = (
            groupby(self.lines[first - 1 : last], key=lambda origin: origin[0]) for first, last in spans
        )
        stretches = (list(stretch) for groups in by_file for _, stretch in groups)
        return [Place(file=each[0][0], first=min(each)[1], last=max(each)[1]) for each in stretches]


def _traced_tex(path: Path) -> list[tuple[str, tuple[str, int]]]:
    origins: list[tuple[str, int]] = []
    folder = path.parent.resolve()

    def marked(file: Path) -> str:
        name = str(path if file == path else path.parent / file.relative_to(folder))
        lines = file_text(file, "proof").removesuffix("\n").split("\n")
        first = len(origins)
        origins.extend((name, number) for number in range(1, len(lines) + 1))
        return "\n".join(
            line if _LEFT_OUT.match(line) else f"\0{mark}\0{line}" for mark, line in enumerate(lines, first)
        )

    traced: list[tuple[str, tuple[str, int]]] = []
    origin = (str(path), 1)
    # Twice the limit leaves room for the marks.
    for line in expand_inputs(path, marked, 2 * MAX_BYTES, packages=False).split("\n"):
        if marks := _MARK.findall(line):
            origin = origins[int(marks[-1])]
        # Blank lines stand in for comments, so that the numbers which auditors quote are the file's own.
        while origin[0] == str(path) and len(traced) + 1 < origin[1]:
            traced.append(("", (origin[0], len(traced) + 1)))
        traced.append((_MARK.sub("", line), origin))
    return traced


def read_manuscript(path: Path) -> tuple[str, Origins]:
    """Markdown and text come back unchanged; LaTeX has its inputs put in and its comments left out."""
    if is_tex(path):
        traced = _traced_tex(path)
    else:
        lines = file_text(path, "proof").removesuffix("\n").split("\n")
        traced = [(line, (str(path), number)) for number, line in enumerate(lines, 1)]
    text = "\n".join(line for line, _ in traced)
    if not text.strip():
        raise UserError(f"The proof {path} is empty. Fill it in, or name another file.")
    return text, Origins(file=str(path), lines=tuple(origin for _, origin in traced))
