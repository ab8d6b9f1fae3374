"""Reads a suite's questions and answer keys from the rows of a data file."""

import json
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import takewhile
from string import ascii_uppercase

from models.errors import UserError
from producer.inputs.records import FileRow, column_key
from worker.kinds.sweep.design import Answers
from worker.kinds.sweep.multiple_choice import choice
from worker.kinds.sweep.numerals import plain_number

# Each field, and the names that its column may go by unless --columns gives another.
COLUMNS: dict[str, tuple[str, ...]] = {
    "question": ("question", "problem", "prompt", "input"),
    "answer": ("answer", "final_answer", "target", "reference"),
    "id": ("id", "unique_id"),
    "group": ("group", "category", "topic", "subject"),
    "choices": ("choices", "options"),
}
_EITHER_DECIMAL_MARK = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")


@dataclass(frozen=True)
class Problem:
    record: FileRow
    id: str
    question: str
    reference: str
    group: str
    choices: tuple[str, ...]


def mapped_columns(pairs: Sequence[str]) -> dict[str, tuple[str, ...]]:
    """The columns that the user named, as FIELD=COLUMN."""
    mapped: dict[str, tuple[str, ...]] = {}
    for pair in pairs:
        field, _, column = (part.strip() for part in pair.partition("="))
        if field.lower() not in COLUMNS or not column:
            raise UserError(f"--columns takes FIELD=COLUMN, not {pair!r}. The fields: {', '.join(COLUMNS)}.")
        mapped[field.lower()] = (column,)
    return mapped


def _json_list(cell: str) -> list[object] | None:
    with suppress(ValueError, RecursionError):
        if isinstance(value := json.loads(cell, parse_float=str), list):
            return value
    return None


def _choices(record: FileRow, name: str) -> tuple[str, ...]:
    """A JSON list, one cell with `|` between them, or the columns A, B, C and so on."""
    if not (cell := record.fields.get(column_key(name))):
        lettered = tuple(takewhile(bool, map(record.get, ascii_uppercase)))
        return lettered if len(lettered) > 1 else ()
    if isinstance(cell, str):
        cell = _json_list(cell) or cell.split("|")
    listed = isinstance(cell, list) and all(isinstance(text, str | int) for text in cell)
    if not listed or not 2 <= len(cell) <= len(ascii_uppercase):
        raise record.fault("give 2 to 26 choices, as a JSON list of texts or with | between them.")
    return tuple(str(text).strip() for text in cell)


def _columns(records: Sequence[FileRow], mapped: dict[str, tuple[str, ...]]) -> dict[str, str]:
    """One column for each field, so that an empty `answer` is never filled from a `reference` beside it."""
    present = {name for record in records for name in record.fields}
    for (name,) in mapped.values():
        if column_key(name) not in present:
            raise records[0].fault(f"no column is named {name}. Check --columns.")
    return {
        field: next((name for name in names if column_key(name) in present), names[0])
        for field, names in (COLUMNS | mapped).items()
    }


def read_problems(records: Sequence[FileRow], mapped: dict[str, tuple[str, ...]]) -> list[Problem]:
    columns = _columns(records, mapped)
    problems: dict[str, Problem] = {}
    for number, record in enumerate(records, 1):
        problem = Problem(
            record,
            id=record.get(columns["id"]) or str(number),
            question=record.need(columns["question"]),
            reference=record.need(columns["answer"]).rpartition("####")[2].strip(),
            group=record.get(columns["group"]),
            choices=_choices(record, columns["choices"]),
        )
        if (first := problems.setdefault(problem.id, problem)) is not problem:
            raise record.fault(f"the id {problem.id!r} is also on line {first.record.line}. Change one.")
    return list(problems.values())


def infer_answers(problems: Sequence[Problem]) -> Answers:
    if any(problem.choices for problem in problems):
        return Answers.CHOICE
    return infer_kind(problem.reference for problem in problems)


def infer_kind(keys: Iterable[str]) -> Answers:
    """One number among the keys makes the suite numeric, so that a mistyped one is named and not let by."""
    references = set(keys)
    if all(re.fullmatch("[A-J]", key) for key in references):
        return Answers.CHOICE
    if any(re.search(r"[\\^]", key) for key in references):
        return Answers.LATEX
    numeric = any(plain_number(key.replace(",", "")) is not None for key in references)
    return Answers.NUMERIC if numeric else Answers.EXACT


def check_reference(problem: Problem, answers: Answers) -> None:
    key, fault = problem.reference, problem.record.fault
    if not key:
        raise fault("nothing follows #### in the answer. Fill it in.")
    if answers is Answers.CHOICE and choice(key, problem.choices) is None:
        raise fault(f"the answer {key!r} is neither the letter nor the text of a choice. Write its letter.")
    if answers is Answers.NUMERIC and plain_number(key) is None:
        raise fault(
            f"the answer {key!r} is not a number like 1234.5. Mend it, or pass --answers latex or exact."
        )
    if answers is Answers.NUMERIC and problem.record.separator == ";" and _EITHER_DECIMAL_MARK.fullmatch(key):
        raise fault(
            f"in a file with semicolons, {key!r} may hold a decimal mark or a thousands mark. "
            "Write it like 1234 or 1.2340."
        )
