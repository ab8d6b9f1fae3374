"""A text put together from pieces of files, in which every line comes from one line of one file."""

import re
from dataclasses import dataclass, field

from worker.documents.origins import Origin

_ENDS_IN_COMMAND = re.compile(r"\\[a-zA-Z]+\Z")


@dataclass
class Kept:
    _origin: Origin  # Of the line that is being written.
    _lines: list[str] = field(default_factory=list)
    _origins: list[Origin] = field(default_factory=list)
    _pieces: list[str] = field(default_factory=list)
    _cut: bool = False  # Something was left out of this line.

    def _end_line(self, *, even_blank: bool) -> None:
        if (line := "".join(self._pieces)).strip() or even_blank:
            self._lines.append(line)
            self._origins.append(self._origin)
        self._pieces = []

    def cut(self) -> None:
        """Something is left out here. If that empties the line it goes, or it would start a paragraph."""
        self._cut = True

    def write(self, text: str, file: str, line: int) -> None:
        for offset, piece in enumerate(text.split("\n")):
            if offset or self._origin != (file, line):
                self._end_line(even_blank=offset > 0 and not self._cut)
                self._origin, self._cut = (file, line + offset), self._cut and not offset
            if self._pieces and piece[:1].isalpha() and _ENDS_IN_COMMAND.search(self._pieces[-1][-100:]):
                self._pieces.append(" ")
            self._pieces += [piece] if piece else []

    def finished(self) -> tuple[str, list[Origin]]:
        """The text, and the origin of each of its lines."""
        self._end_line(even_blank=True)
        return "\n".join(self._lines), self._origins
