"""CSV files that are safe to open in a spreadsheet."""

import csv
import re
from collections.abc import Iterable, Sequence
from itertools import chain
from typing import TextIO

_FORMULA_STARTS = ("=", "+", "-", "@")
_NUMBER = re.compile(r"[-+]?\d+(\.\d+)?([eE][-+]?\d+)?")


class _WithoutNul:
    """A file to which no NUL is written, since readers take one for a sign that it is not text."""

    def __init__(self, file: TextIO) -> None:
        self._file = file

    def write(self, line: str) -> int:
        return self._file.write(line.replace("\0", "\ufffd"))


def _guarded(text: str) -> str:
    """The text, after an apostrophe if a spreadsheet would otherwise run it as a formula."""
    return f"'{text}" if text.lstrip().startswith(_FORMULA_STARTS) and not _NUMBER.fullmatch(text) else text


def unguarded(cell: str) -> str:
    """A cell of ours without the apostrophe that guarded it."""
    return cell[1:] if cell.startswith("'") and cell[1:].lstrip().startswith(_FORMULA_STARTS) else cell


def write_csv(file: TextIO, header: Sequence[str], rows: Iterable[Iterable[object]]) -> None:
    # Few cells need a look, and there may be millions: not those that begin with a letter or a digit.
    csv.writer(_WithoutNul(file)).writerows(
        [
            _guarded(cell) if isinstance(cell, str) and not ("A" <= cell < "|" or "0" <= cell < ":") else cell
            for cell in row
        ]
        for row in chain([header], rows)
    )
