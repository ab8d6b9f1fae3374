"""Whether two columns that could each hold a row's key, or its question, say the same."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

from models.errors import UserError
from producer.inputs.records import FileRow
from producer.inputs.rows import unpacked
from worker.kinds.sweep.extraction import plain_signs, tidy
from worker.kinds.sweep.grading import form_of
from worker.kinds.sweep.markers import MAX_ANSWER, offered
from worker.kinds.sweep.multiple_choice import words
from worker.kinds.sweep.numerals import plain_number

SHOWN = 40  # Characters of a cell, in an error.


def is_filled(cell: Any) -> bool:
    return cell is not None and cell != [] and not (isinstance(cell, str) and not cell.strip())


def texts_in(cell: Any) -> list[str]:
    """Every text and number in a cell, however deep it lies."""
    if isinstance(cell := unpacked(cell), dict):
        cell = list(cell.values())
    if isinstance(cell, list):
        return [text for part in cell if part is not None for text in texts_in(part)]
    return [str(cell).strip()]


def keys_of(cell: Any) -> list[str]:
    """The keys that a cell may give. `[0, 1]` may be an interval or a list of two."""
    return [cell, *texts_in(cell)] if isinstance(cell, str) else texts_in(cell)


def _final(key: str) -> str:
    """The key itself, or the answer that it marks if it is a whole solution."""
    offer = offered(key)
    return tidy(plain_signs((offer and offer.answer) or key))


@lru_cache(maxsize=4096)  # Every sample of an item repeats its keys.
def _equal_keys(one: str, other: str) -> bool:
    one, other = _final(one), _final(other)
    if words(one) == words(other):
        return True
    if None not in (numbers := (plain_number(one), plain_number(other))):
        return numbers[0] == numbers[1]
    return max(len(one), len(other)) <= MAX_ANSWER and form_of(one).equals(form_of(other))


def same_key(one: Any, other: Any) -> bool:
    """Whether two cells have a key in common. A worked solution counts as the answer that it marks."""
    ours, theirs = keys_of(one), keys_of(other)
    return not {*ours}.isdisjoint(theirs) or any(_equal_keys(a, b) for a in ours for b in theirs)


def same_question(one: Any, other: Any) -> bool:
    """Whether one cell holds the other, as a prompt holds its question. `other` may also just number it."""
    if one == other:
        return True
    first, second = ([" ".join(text.split()) for text in texts_in(cell)] for cell in (one, other))
    return "".join(second).isdecimal() or any(
        max(inner, key=len, default="") in " ".join(outer)
        for inner, outer in ((first, second), (second, first))
    )


def disagreement(row: FileRow, field: str, columns: Sequence[str], how: str = "") -> UserError:
    """The error for two columns that could each hold a field. `how` replaces their values in this row."""
    one, other = columns
    values = " and ".join(repr(str(row.value(name))[:SHOWN]) for name in columns)
    return row.fault(
        f"{one} and {other} could both be the {'answer key' if field == 'answer' else field}, and they "
        f"disagree: {how or values}. Say which it is, with --columns {field}={one} or {field}={other}."
    )
