"""Where each line of a text that we put together stands in the user's own files."""

from itertools import groupby
from operator import itemgetter

from models.frozen import Frozen

Origin = tuple[str, int]  # A file as the user would name it, and a line in it from 1.


class Place(Frozen):
    file: str
    first: int
    last: int

    def __str__(self) -> str:
        return f"{self.file}:{self.first}" + (f"-{self.last}" if self.last > self.first else "")


class Origins(Frozen):
    file: str
    lines: tuple[Origin, ...]  # For each line of the text.

    def places(self, *spans: tuple[int, int]) -> list[Place]:
        """Where spans of the text lie. One that crosses an input lies in several places."""
        by_file = (groupby(self.lines[first - 1 : last], itemgetter(0)) for first, last in spans)
        stretches = (list(stretch) for groups in by_file for _, stretch in groups)
        return [Place(file=each[0][0], first=min(each)[1], last=max(each)[1]) for each in stretches]
