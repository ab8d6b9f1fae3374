"""A paper's text, and sets of its lines."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import accumulate, groupby

from models.frozen import Frozen
from models.reachable import reachable
from worker.proof.outline.records import Lines, Outline, Section

LEFT_OUT = "[…]"  # Stands for the lines between two stretches of an excerpt.

_COMMAND = re.compile(r"\\(?:[a-zA-Z@]+|.)")


def numbers(spans: Iterable[Lines]) -> set[int]:
    return {number for first, last in spans for number in range(first, last + 1)}


def spans_of(lines: Iterable[int]) -> tuple[Lines, ...]:
    runs = (list(run) for _, run in groupby(enumerate(sorted(set(lines))), lambda pair: pair[1] - pair[0]))
    return tuple((run[0][1], run[-1][1]) for run in runs)


def located(passage: str, text: str) -> Lines | None:
    """The lines of `text` that hold the passage, however either is spaced or wrapped."""
    lines, wanted = ["".join(line.split()) for line in text.split("\n")], "".join(passage.split())
    if not wanted or (start := "".join(lines).find(wanted)) < 0:
        return None
    ends = list(accumulate(map(len, lines)))
    return bisect_right(ends, start) + 1, bisect_left(ends, start + len(wanted)) + 1


class Paper(Frozen):
    text: str
    outline: Outline
    caveat: str = ""  # What readers are told about the text, such as that it comes from a PDF.
    works: str = ""  # The entries of a bibliography that lies in other files.
    pages: tuple[int, ...] = ()  # Of a PDF, the first line of each.
    unread: tuple[str, ...] = ()  # A sentence on each printed thing that the text lacks. Any bars a pass.

    @cached_property
    def lines(self) -> list[str]:
        return [line.rstrip() for line in self.text.split("\n")]

    @cached_property
    def _ends(self) -> list[int]:
        return [0, *accumulate(len(line.encode()) + 1 for line in self.lines)]

    def size(self, *spans: Lines) -> int:
        """In bytes."""
        return sum(self._ends[last] - self._ends[first - 1] for first, last in spans)

    def written(self, lines: Iterable[int]) -> set[int]:
        """Those of the lines that are not blank."""
        return {number for number in lines if self.lines[number - 1]}

    def excerpt_lines(self, spans: Iterable[Lines]) -> list[int]:
        """The paper's line for each line of the excerpt. A mark of omission has the line before, negated."""
        found: list[int] = []
        for first, last in spans_of(numbers(spans)):
            if written := self.written(range(first, last + 1)):
                start = min(written)
                if found and any(self.lines[found[-1] : start - 1]):
                    found.append(-found[-1])
                elif found:
                    start = found[-1] + 1
                found += range(start, max(written) + 1)
        return found

    def excerpt(self, spans: Iterable[Lines]) -> str:
        return "\n".join(self.lines[at - 1] if at > 0 else LEFT_OUT for at in self.excerpt_lines(spans))

    def pieces(self, span: Lines, size: int) -> Iterator[Lines]:
        """The span in pieces of about this size at most, cut at a blank line where there is one."""
        first, last = span
        while self.size((first, last)) > size and first < last:
            end = max(first, bisect_right(self._ends, self._ends[first - 1] + size) - 1)
            end = next((at for at in range(end, (first + end) // 2, -1) if not self.lines[at - 1]), end)
            yield first, end
            first = end + 1
        if first <= last:
            yield first, last

    def targets(self, spans: Iterable[Lines]) -> set[int]:
        """The lines that the markup in these lines refers to."""
        references = self.outline.references
        return {
            target
            for first, last in spans
            for _, target in references[
                bisect_left(references, (first, 0)) : bisect_left(references, (last + 1, 0))
            ]
        }

    def macros_for(self, text: str) -> list[str]:
        """The definitions of the macros that a text uses, directly or not."""
        macros = self.outline.macros
        used = reachable(set(_COMMAND.findall(text)), lambda name: _COMMAND.findall(macros.get(name, "")))
        return [macros[name] for name in sorted(used & macros.keys())]

    @cached_property
    def divisions(self) -> list[Section]:
        """The outermost sections, and nameless ones for the rest of the body."""
        (first, last), found = self.outline.body, []
        for section in (each for each in self.outline.sections if each.level == 0):
            if first < section.lines[0]:
                found.append(Section(name="", level=0, lines=(first, section.lines[0] - 1)))
            found.append(section)
            first = section.lines[1] + 1
        return [*found, Section(name="", level=0, lines=(first, last))] if first <= last else found

    def page_of(self, line: int) -> int:
        """From 1, or 0 if the paper has no pages."""
        return bisect_right(self.pages, line)
