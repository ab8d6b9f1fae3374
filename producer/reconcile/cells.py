"""An export's numbers and dates, as DeepSeek or a spreadsheet writes them.

No error repeats a cell: in a row that has slipped, any cell may be the key.
"""

import re
from contextlib import suppress
from datetime import UTC, datetime
from decimal import Decimal

from dateutil import parser

from producer.inputs.records import FileRow

_COUNT = re.compile(r"\d{1,15}(?:[.,]0{1,2})?|\d{1,3}(?:[,.' \u00a0\u202f]\d{3}){1,4}")
_MONEY = re.compile(r"-?\d{1,12}(?:[.,]\d{1,30})?(?:[eE][-+]?\d\d?)?")
_GROUPED_MONEY = re.compile(r"-?\d{1,3}([,.' \u00a0\u202f])\d{3}(?:\1\d{3})*(?!\1)[.,]\d+")
_THOUSANDS_OR_FRACTION = re.compile(r"-?[1-9]\d{0,2},\d{3}")
_DAY_AND_MONTH_FIRST = re.compile(r"(\d\d?)[./-](\d\d?)[./-]")
_UNSTATED = (datetime(2000, 1, 1, tzinfo=UTC), datetime(2001, 3, 2, tzinfo=UTC))
MAX_DATE_CHARACTERS = 40


def count(record: FileRow, column: str) -> int:
    if not _COUNT.fullmatch(text := record.get(column)):
        raise record.fault(f"{column} is not a whole number. Use the export as it was downloaded.")
    return int(re.sub(r"[.,]0{1,2}$|\D", "", text))


def money(record: FileRow, column: str) -> Decimal:
    text = record.get(column)
    if grouped := _GROUPED_MONEY.fullmatch(text):
        text = text.replace(grouped[1], "")
    if not _MONEY.fullmatch(text) or _THOUSANDS_OR_FRACTION.fullmatch(text):
        raise record.fault(f"{column} is not a plain number. Write it like 1234.56.")
    return Decimal(text.replace(",", "."))


def moment(record: FileRow, *columns: str) -> datetime:
    """A cell's date and time: in UTC, unless it names an offset."""
    text = record.get(*columns)
    start = _DAY_AND_MONTH_FIRST.match(text)
    if start and int(start[1]) != int(start[2]) and max(int(start[1]), int(start[2])) <= 12:
        raise record.fault("the date could have its day or its month first. Write it like 2026-12-25.")
    with suppress(ValueError, OverflowError):
        # The parser fills what a date leaves out from its default, so only a whole date reads the same twice.
        first, second = (parser.parse(text[:MAX_DATE_CHARACTERS], default=each) for each in _UNSTATED)
        if first == second:
            return first
    raise record.fault("the date cannot be read. Write it like 2026-12-25.")
