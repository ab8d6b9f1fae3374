"""What a call of an author's macro stands for, with the place in the paper of each part of that."""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from models.reachable import reachable
from worker.documents.tex.definitions import PARAMETER, Definition
from worker.documents.tex.parsing import Tex

MAX_CALL_DEPTH = 8  # Only a macro that calls itself goes deeper.

_NAME = re.compile(r"\\([a-zA-Z@]+)")


@dataclass(frozen=True)
class Stretch:
    """A paper's text, or what a call in it stands for."""

    tex: Tex
    place: Callable[[int], int] = int  # From a position here to the one in the paper.
    depth: int = 0

    def called(self, definition: Definition, body: str, start: int, position: int) -> tuple["Stretch", int]:
        """A body with the arguments at `position` put in, and where those end. The call is from `start`."""
        spans, end = self.tex.spans(position, definition.form or "")
        if re.search(r"\\begin\s*\{[^{}]*\}\s*\Z", body):  # The environment's title may follow the call.
            [title], end = self.tex.spans(end, "[")
            if title and len(spans) < 9:
                spans.append(title)
                body += f"[#{len(spans)}]"
        given = {str(number): span for number, span in enumerate(spans, 1)}
        # For each piece: where it starts in the result, its place in the call, and if it is an argument.
        pieces, offsets, sources, reach = [], [0], list[tuple[int, bool]](), start
        for index, piece in enumerate(PARAMETER.split(body)):
            span = given.get(piece) if index % 2 else None
            if index % 2 and piece != "#":
                piece = span.of(self.tex.text) if span else definition.default
            pieces.append(piece)
            offsets.append(offsets[-1] + len(piece))
            sources.append((span.start, True) if span else (reach, False))
            reach = max(reach, span.end) if span else reach
        text = "".join(pieces)
        last = max(offsets[-2], text.rfind("\\end"))  # What follows every argument stands at the call's end.

        def place(offset: int) -> int:
            index = bisect_right(offsets, offset, hi=len(sources)) - 1
            source, is_argument = sources[index]
            return self.place(end if offset > last else source + is_argument * (offset - offsets[index]))

        return Stretch(Tex(text, comments=self.tex.comments), place, self.depth + 1), end


class Wrappers:
    """The macros that lead to one of some commands, directly or through other macros."""

    def __init__(self, commands: Iterable[str]) -> None:
        self.leading = set(commands)
        self._callers: dict[str, set[str]] = defaultdict(set)

    def learn(self, definition: Definition) -> None:
        name, called = definition.name.removeprefix("\\"), set(_NAME.findall("".join(definition.groups)))
        for each in called:
            self._callers[each].add(name)
        if not called.isdisjoint(self.leading):
            self.add(name)

    def add(self, name: str) -> None:
        self.leading |= reachable([name], lambda each: self._callers.pop(each, ()))
