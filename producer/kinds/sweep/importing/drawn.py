"""The samples of one row, whatever the file's shape."""

import math
import re
from pathlib import Path
from typing import Any, NamedTuple

from models.frozen import Json
from producer.inputs.records import FileRow

MAX_BYTES = 10_000_000_000  # Of one file, unpacked.
UNNAMED_MODEL = "imported"
MAX_COUNT = 10**9  # Of tokens in one sample, so that sums fit in 64 bits.
_BLANK = ("", "nan", "none", "null", "na", "n/a")
_WHOLE = re.compile(r"(\d{1,10}|\d{1,3}(?:[, \u00a0\u202f']\d{3}){1,2})(?:\.00?)?", re.ASCII)
_GRADES = dict.fromkeys(("true", "1", "1.0", "yes"), True) | dict.fromkeys(("false", "0", "0.0", "no"), False)

Grades = dict[str, bool | None]  # By another tool's grader. None is neither right nor wrong.


class AskedItem(NamedTuple):
    """An item as a file of samples gives it. Either its id or its question may be empty."""

    id: str
    group: str
    question: str
    keys: tuple[str, ...]
    choices: tuple[str, ...] = ()

    @property
    def key(self) -> tuple[str, str]:
        """What tells it from the other items: its group, and its id or else its question."""
        return self.group, self.id or self.question


class Drawn(NamedTuple):
    sweep: str  # The same for all the samples of one sweep.
    asked: AskedItem
    pool: str
    replies: list[str]
    samples: list[Json]  # For each reply, the fields of a `Sample` that the file gives.
    grades: list[Grades]  # For the first replies. A later row may add to them.
    repeat: int = 0
    order: int = 0  # Samples that are alike in this keep the file's order.


def stem(path: Path) -> str:
    return path.name.partition(".")[0] or path.name


def grade_of(value: Any) -> bool | None:
    return _GRADES.get(str(value).strip().lower())


def whole_number(row: FileRow, column: str, value: Any) -> int | None:
    """A cell's count, or None for a blank. pandas writes 12 as 12.0 in a column that has blanks."""
    if type(value) is int and 0 <= value <= MAX_COUNT:
        return value
    if (text := str(value).strip()).lower() in _BLANK:
        return None
    if (found := _WHOLE.fullmatch(text)) and (number := int(re.sub(r"\D", "", found[1]))) <= MAX_COUNT:
        return number
    raise row.fault(f"{column} holds {text[:40]!r}, which is no count. Write a whole number, such as 1234.")


def score_of(row: FileRow, column: str, value: Any) -> float | None:
    if (text := str(value).strip()).lower() in _BLANK:
        return None
    try:
        number = float(text.replace(",", ".") if row.separator not in (None, ",") else text)
    except ValueError:
        number = math.nan
    if not math.isfinite(number):
        raise row.fault(
            f"{column} holds {text[:40]!r}, which is no score. Give a number such as 0.5, or name another "
            "column with --columns score=NAME. A verdict of right or wrong is no score."
        )
    return number
