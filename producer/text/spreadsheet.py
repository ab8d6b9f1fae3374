"""CSV files that are safe to open in a spreadsheet."""

import csv
import io
import re
from collections.abc import Hashable, Iterable, Sequence
from itertools import chain, islice
from typing import TextIO

PAGE_ROWS = 200
_FORMULA_STARTS = ("=", "+", "-", "@")
_NUMBER = re.compile(r"[-+]?\d+(\.\d+)?([eE][-+]?\d+)?")


def _guarded(text: str) -> str:
    """The text, after an apostrophe if a spreadsheet would otherwise run it as a formula."""
    return f"'{text}" if text.lstrip().startswith(_FORMULA_STARTS) and not _NUMBER.fullmatch(text) else text


def unguarded(cell: str) -> str:
    """A cell of ours without the apostrophe that guarded it."""
    return cell[1:] if cell.startswith("'") and cell[1:].lstrip().startswith(_FORMULA_STARTS) else cell


def write_csv(file: TextIO, header: Sequence[str], rows: Iterable[Iterable[Hashable]]) -> None:
    """Writes no NUL, since readers take one for a sign that a file is not text."""
    every = map(tuple, chain([header], rows))
    while page := list(islice(every, PAGE_ROWS)):
        # There may be millions of cells, but few differ, and hardly any needs a guard.
        texts = {cell for cell in {*chain.from_iterable(page)} if isinstance(cell, str)}
        guarded: dict[object, str] = {text: safe for text in texts if (safe := _guarded(text)) is not text}
        lines = io.StringIO()
        csv.writer(lines).writerows((map(guarded.get, row, row) for row in page) if guarded else page)
        file.write(lines.getvalue().replace("\0", "\ufffd"))
