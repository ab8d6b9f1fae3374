"""Places in a text, counted in characters."""

from typing import NamedTuple


class Span(NamedTuple):
    start: int
    end: int

    def of(self, text: str) -> str:
        return text[self.start : self.end]


class MarkupError(Exception):
    """A text is past a limit at this position."""

    def __init__(self, position: int, message: str) -> None:
        super().__init__(message)
        self.position = position
