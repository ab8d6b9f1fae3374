"""Reads a suite's questions and answer keys from the rows of a data file."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from string import ascii_lowercase

from models.exchange import Message
from producer.inputs.records import FileRow
from producer.kinds.sweep.data_sets import cells
from producer.kinds.sweep.data_sets.agreement import (
    disagreement,
    is_filled,
    keys_of,
    same_key,
    same_question,
    texts_in,
)
from producer.kinds.sweep.data_sets.columns import DataLayout, Named, layout_of
from worker.kinds.sweep.design import Answers
from worker.kinds.sweep.markers import MAX_ANSWER
from worker.kinds.sweep.multiple_choice import choice, words
from worker.kinds.sweep.numerals import plain_number

_EITHER_DECIMAL_MARK = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")
_LATEX = re.compile(r"[\\^]|^\$[^$]*[^$\d.,][^$]*\$\.?$")
_ESCAPED = re.compile(r"\\.")


@dataclass(slots=True)
class DataProblem:
    record: FileRow
    id: str
    question: str
    before: tuple[Message, ...]
    keys: tuple[str, ...]  # Each is accepted.
    group: str
    choices: tuple[str, ...] = ()
    labels: tuple[str, ...] = ()  # What the file calls its choices.
    listed: bool = False  # The choices came as one list, which an index may point into.
    right: tuple[int, ...] = ()  # The places of the right choices, once they are known.

    @property
    def reference(self) -> str:
        return self.keys[0]


def _add_choices(problem: DataProblem, layout: DataLayout) -> None:
    record = problem.record
    if layout.choices and (cell := record.value(layout.choices)) and cell != "[]":
        problem.choices, problem.labels = cells.choices_in(record, cell)
        problem.listed = True
        if len(problem.keys) == len(problem.choices) and {*problem.keys} == {"0", "1"}:  # A mark for each.
            problem.right = tuple(at for at, mark in enumerate(problem.keys) if mark == "1")
    elif wrong := [
        text for name in layout.wrong if record.value(name) for text in cells.keys_in(record, name)
    ]:
        problem.choices, _ = cells.choices_in(record, [problem.reference, *wrong])
        problem.right = (0,)
    elif layout.one_each:
        texts = [*map(record.get, layout.one_each)]
        while texts and not texts[-1]:
            texts.pop()
        problem.choices = tuple(texts) if len(texts) > 1 else ()


def _places(problem: DataProblem, cell: object) -> set[int]:
    """Every choice that a cell may name: by its text, its letter or label, or its index from 0 or 1."""
    keys = {words(key).strip("()") for key in keys_of(cell)}
    marks = texts_in(cell)
    return {
        at
        for at, text in enumerate(problem.choices)
        if keys
        & {words(text), ascii_lowercase[at], str(at), str(at + 1), *map(words, problem.labels[at : at + 1])}
        or (len(marks) == len(problem.choices) and marks[at] == "1")
    }


def _check_rivals(problem: DataProblem, layout: DataLayout) -> None:
    """Refuses a row in which two columns that could hold one field disagree."""
    record = problem.record
    for field, others in layout.rivals.items():
        ours = record.value(column := getattr(layout, field))
        for other in (name for name in others if is_filled(ours) and is_filled(record.value(name))):
            theirs = record.value(other)
            if field == "question":
                agree = same_question(problem.question, theirs)
            elif field == "answer":
                agree = bool(_places(problem, ours) & _places(problem, theirs)) or same_key(ours, theirs)
            else:
                agree = all(text in " ".join(texts_in(theirs)) for text in problem.choices)
            if not agree:
                raise disagreement(record, field, (column, other))


def _check_ids(problems: Sequence[DataProblem], layout: DataLayout) -> None:
    """Refuses an id that repeats. A column such as `problem_id` may by design; rows are then numbered."""
    by_id = {problem.id: problem for problem in reversed(problems)}
    if len(by_id) == len(problems):
        return
    for number, problem in enumerate(problems, 1):
        if layout.id_may_repeat:
            problem.id = str(number)
        elif (first := by_id[problem.id]) is not problem:
            where = f"{first.record.unit} {first.record.line}"
            raise problem.record.fault(f"the id {problem.id!r} is also on {where}. Change one.")


def problems_in(records: Sequence[FileRow], layout: DataLayout) -> list[DataProblem]:
    problems = []
    with_choices = layout.choices or layout.wrong or layout.one_each
    for number, record in enumerate(records, 1):
        keys = cells.keys_in(record, layout.answer) if layout.answer else ("",)
        problem = DataProblem(
            record,
            (layout.id and record.get(layout.id)) or str(number),
            *cells.question_in(record, layout.question),
            tuple([key.rpartition("####")[2].strip() for key in keys]),
            record.get(layout.group) if layout.group else "",
        )
        if with_choices:
            _add_choices(problem, layout)
        if layout.rivals:
            _check_rivals(problem, layout)
        problems.append(problem)
    _check_ids(problems, layout)
    return problems


def read_problems(records: Sequence[FileRow], mapped: Named) -> list[DataProblem]:
    return problems_in(records, layout_of(records, mapped))


def infer_answers(problems: Sequence[DataProblem]) -> Answers:
    if any(problem.choices for problem in problems):
        return Answers.CHOICE
    if any(len(problem.keys) > 1 and plain_number(problem.keys[-1]) is None for problem in problems):
        kind = infer_kind(key for problem in problems for key in problem.keys)
        return Answers.EXACT if kind is Answers.NUMERIC else kind  # As with "5" beside "five".
    return infer_kind(problem.reference for problem in problems)


def infer_kind(keys: Iterable[str]) -> Answers:
    """The kind of these keys. One number makes it numeric, so that a mistyped one is named, not let by."""
    references = set(keys)
    if all(re.fullmatch("[A-J]", key) for key in references):
        return Answers.CHOICE
    if any(map(_LATEX.search, references)):
        return Answers.LATEX
    numeric = any(plain_number(key.replace(",", "")) is not None for key in references)
    return Answers.NUMERIC if numeric else Answers.EXACT


def check_reference(problem: DataProblem, answers: Answers) -> None:
    key, fault = problem.reference, problem.record.fault
    if key.isdecimal() and key.isascii() and len(key) <= MAX_ANSWER and answers is not Answers.CHOICE:
        return
    if not key:
        raise fault("nothing follows #### in the answer. Fill it in.")
    if len(key) > MAX_ANSWER and answers not in (Answers.JUDGE, Answers.COMMAND):
        raise fault(
            f"the answer has over {MAX_ANSWER:,} characters. Name a column of short ones, or a --judge."
        )
    if answers is Answers.CHOICE and not problem.choices and choice(key, ()) is None:
        raise fault(
            f"the answer {key!r} is no letter, and the row has no choices. Add its choices, or remove it."
        )
    if answers is Answers.LATEX and (bare := _ESCAPED.sub("", key)).count("{") != bare.count("}"):
        raise fault(f"the answer {key!r} is not readable LaTeX. Correct the answer, or pass --answers exact.")
    if answers is Answers.NUMERIC and plain_number(key) is None:
        raise fault(
            f"the answer {key!r} is not a number like 1234.5. Write it so, or pass --answers latex or exact."
        )
    if answers is Answers.NUMERIC and problem.record.separator == ";" and _EITHER_DECIMAL_MARK.fullmatch(key):
        raise fault(
            f"in a file with semicolons, {key!r} may hold a decimal mark or a thousands mark. "
            "Write it like 1234 or 1.2340."
        )
