"""Which column of a data set holds what."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import takewhile
from string import ascii_lowercase

from models.errors import UserError
from producer.inputs.records import FileRow, column_key

# The names that only an answer key goes by, in data sets and in files of samples.
KEY_NAMES = (
    *("answerkey", "answer_key", "correct_answer", "expected_answer", "ground_truth", "gold", "gold_answer"),
    *("golden_answer", "reference_answer", "true_answer", "target_answer", "gt", "gt_answer", "expected"),
)
# Each field, and the names that its column may go by unless --columns gives another.
COLUMNS: dict[str, tuple[str, ...]] = {
    "question": ("question.stem", "question", "problem", "prompt", "input", "messages", "query"),
    "answer": (
        *("answer", "final_answer", "target", "reference", *KEY_NAMES, "short_answer"),
        *("reward_model.ground_truth", "ideal", "answer_index", "answers.text", "answers", "label"),
    ),
    "id": ("id", "unique_id", "question_id", "problem_id", "record_id"),
    "group": ("group", "category", "topic", "subject", "subdomain", "subfield"),
    "choices": ("choices", "options", "question.choices", "endings"),
}
ROWS_SEARCHED = 100  # For a dotted name, which is slow to look for.

Named = dict[str, tuple[str, ...]]  # The columns that the user named, by field.

_WRONG = re.compile(r"(?:(?:incorrect|wrong)_answer|distractor)(?:s|_?\d+)?")


@dataclass(frozen=True)
class DataLayout:
    """The one column of each field, so that an empty `answer` is never filled from a `reference`."""

    question: str
    answer: str  # Empty for questions that have no key.
    id: str | None
    id_may_repeat: bool
    group: str | None
    choices: str | None
    one_each: tuple[str, ...]  # Columns that hold one choice each.
    wrong: tuple[str, ...]  # Columns of wrong choices, to which the answer is the right one.
    rivals: dict[str, list[str]]  # By field, the other columns that could hold it, and so must agree.

    @property
    def secret(self) -> set[str]:
        """The columns that would give the answer away."""
        usual = {"answer", "final_answer", "target", "reference", "answer_index"}
        keys = (self.answer, *self.rivals.get("answer", ()))
        return {*usual, *KEY_NAMES, *self.wrong, *keys, *(name.partition(".")[0] for name in keys)}


def mapped_columns(pairs: Sequence[str], fields: Collection[str] = COLUMNS) -> Named:
    """The columns that the user named, each as FIELD=COLUMN."""
    mapped: Named = {}
    for pair in pairs:
        field, _, column = (part.strip() for part in pair.partition("="))
        if column_key(field) not in fields or not column:
            raise UserError(f"--columns takes FIELD=COLUMN, not {pair!r}. The fields: {', '.join(fields)}.")
        mapped[column_key(field)] = (column,)
    return mapped


def required(mapped: Named) -> list[tuple[str, ...]]:
    """The names by which a CSV's header is known."""
    names = COLUMNS | mapped
    return [mapped.get("question") or names["question"][1:], names["answer"]]


def _one_each(present: set[str]) -> tuple[str, ...]:
    """The columns that hold one choice each: A, B, C; option_a, option_b; choice1, choice2; and so on."""
    for prefix in ("", "option_", "option", "choice_", "choice"):
        for marks in (ascii_lowercase, *([range(26), range(1, 27)] if prefix else [])):
            if len(names := tuple(takewhile(present.__contains__, (f"{prefix}{at}" for at in marks)))) > 1:
                return names
    return ()


def layout_of(
    records: Sequence[FileRow], mapped: Named, needed: Sequence[str] = ("question", "answer")
) -> DataLayout:
    present = {name for record in records for name in record.fields}

    def has(name: str) -> bool:
        inside = (record.value(name) is not None for record in records[:ROWS_SEARCHED])
        return name in present or ("." in name and any(inside))

    given = {column_key(name) for (name,) in mapped.values()}
    candidates = {
        field: list(filter(has, map(column_key, names))) for field, names in (COLUMNS | mapped).items()
    }
    found = {field: next(iter(names), None) for field, names in candidates.items()}
    for field, (name,) in mapped.items():
        if not found[field]:
            raise records[0].fault(f"no column is named {name}. Check --columns.")
    for field in needed:
        if not found[field]:
            raise records[0].fault(
                f"{field!r} is missing; the row has: {', '.join(records[0].fields)[:300]}. "
                f"Name its column with --columns {field}=NAME."
            )
    return DataLayout(
        question=str(found["question"]),
        answer=found["answer"] or "",
        id=found["id"],
        id_may_repeat="id" not in mapped and found["id"] not in (None, "id", "unique_id"),
        group=found["group"],
        choices=found["choices"],
        one_each=_one_each(present - {str(name).partition(".")[0] for name in found.values()}),
        wrong=tuple(sorted(filter(_WRONG.fullmatch, present))),
        rivals={
            field: others
            for field in ("question", "answer", "choices")
            if (others := [name for name in candidates[field][1:] if name not in given])
        },
    )
