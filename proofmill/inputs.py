"""Turns what a caller holds in memory into the files that the command reads."""

import json
import math
import os
from collections.abc import Iterable, Mapping, Sequence
from decimal import Context, Decimal
from fractions import Fraction
from pathlib import Path
from typing import Any, Protocol, runtime_checkable

from proofmill.command import Error, UsageError
from proofmill.paths import is_text


@runtime_checkable
class Frame(Protocol):
    """A pandas data frame."""

    @property
    def iloc(self) -> Any: ...

    def to_dict(self, orient: Any) -> Any: ...


File = str | os.PathLike[str]
Table = File | Iterable[Mapping[str, Any]] | Frame


def _cell(value: object) -> object:
    """The stand-in for a value that JSON lacks, such as a NumPy number or a fraction."""
    return value.tolist() if hasattr(value, "tolist") else str(value)


def _line(row: object) -> str:
    if not isinstance(row, Mapping):
        raise UsageError(f"Each row must be a dict, such as {{'question': …, 'answer': …}}, not {row!r:.60}.")
    filled = {name: cell for name, cell in row.items() if not (isinstance(cell, float) and math.isnan(cell))}
    return json.dumps(filled, default=_cell) + "\n"


def text_file(given: File, spare: Path) -> File:
    """`given` if it names a file. If it is the text itself, that is written to `spare`."""
    if isinstance(given, os.PathLike):
        return given
    if not isinstance(given, str):
        raise UsageError(f"Give a file or a text, not {given!r:.60}.")
    if given.lower().startswith("arxiv:") or os.path.exists(given):  # noqa: PTH110 - any length
        return given
    if given.startswith("~/") and os.path.exists(in_home := Path.home() / given[2:]):  # noqa: PTH110
        return in_home
    if not is_text(given):
        raise Error(
            f"There is no file or folder {given!r:.200}, so nothing was started. Check the path. If this is "
            "the text itself, write it as a full sentence, or save it in a file."
        )
    spare.write_text(given, encoding="utf-8", errors="replace")
    return spare


def _exact_json(value: object) -> str:
    """JSON in which a `Decimal` or a `Fraction` is a number, with all its digits."""
    match value.tolist() if hasattr(value, "tolist") else value:
        case Mapping() as pairs:
            return "{" + ", ".join(f"{json.dumps(str(k))}: {_exact_json(v)}" for k, v in pairs.items()) + "}"
        case list() | tuple() as items:
            return "[" + ", ".join(map(_exact_json, items)) + "]"
        case Fraction() as number:
            digits = number.numerator.bit_length() + number.denominator.bit_length()  # Enough, if it ends.
            if (decimal := Context(digits).divide(number.numerator, number.denominator)) != number:
                raise UsageError(f"JSON has no number that is exactly {number}. Scale or round the object.")
            return str(decimal)
        case Decimal() as decimal:
            return str(decimal)
        case str() | int() | float() | None as plain:
            return json.dumps(plain)
    raise UsageError(f"JSON has no {type(value).__name__}. Use lists, dicts, numbers and text.")


def json_file(given: object, spare: Path) -> File:
    """`given` if it names a file. If it is the value itself, that is written to `spare`."""
    if isinstance(given, str | os.PathLike):
        return given
    spare.write_text(_exact_json(given), encoding="utf-8")
    return spare


def question_rows(given: Table | Sequence[str]) -> Table:
    """`given`, with a row in place of each question that is only a text."""
    if isinstance(given, str | os.PathLike | Frame):
        return given
    return ({"question": row} if isinstance(row, str) else row for row in given)


def table_file(given: Table, spare: Path) -> File:
    """`given` if it names a file. If it is the rows themselves, they are written to `spare`."""
    if isinstance(given, str | os.PathLike):
        return given
    rows = given.to_dict("records") if isinstance(given, Frame) else given
    with spare.open("w", encoding="utf-8") as file:
        file.writelines(map(_line, rows))
    return spare
