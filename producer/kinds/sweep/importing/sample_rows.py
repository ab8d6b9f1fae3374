"""Reads the rows that other tools write: each holds one sample, or lists of them."""

import re
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from typing import Any

from models.errors import UserError
from models.exchange import SERVER_DEFAULT, Finish
from models.frozen import Json
from producer.inputs.records import FileRow, column_key
from producer.inputs.rows import unpacked
from producer.kinds.sweep.data_sets import cells, columns
from producer.kinds.sweep.importing.drawn import AskedItem, Drawn, score_of, whole_number
from producer.kinds.sweep.problems import DataProblem, check_reference
from worker.kinds.sweep.design import Answers
from worker.kinds.sweep.numerals import plain_number

# Each field, and the names that its column may go by unless --columns gives another.
COLUMNS: dict[str, tuple[str, ...]] = {
    "id": ("id", "unique_id", "question_id", "problem_id", "item"),
    "question": ("question", "problem", "prompt"),
    "answer": ("answer", "final_answer", "target", "reference", "gold", "ground_truth", "expected_answer"),
    "reply": (
        *("reply", "replies", "response", "responses"),
        *("completion", "completions", "generation", "generations"),
    ),
    "extracted": ("extracted", "answers", "prediction", "predictions"),  # A reply's answer alone.
    "model": ("model",),
    "effort": ("effort", "reasoning_effort"),
    "group": ("group", "suite", "category", "topic", "subject"),
    "input_tokens": ("input_tokens", "prompt_tokens"),
    "output_tokens": ("output_tokens", "completion_tokens", "tokens"),
    "score": ("score", "scores", "reward", "rewards"),
    "finish": ("finish", "finish_reason", "finish_reasons"),
}
UNNAMED_MODEL = "imported"
MAX_SHAPES = 100  # Sets of column names whose layout is remembered.
_ENDINGS = {"max_tokens": Finish.LENGTH, "max_output_tokens": Finish.LENGTH} | {
    end.value: end for end in Finish if end is not Finish.STOP
}
_SPELLED_TEXTS = re.compile(r"""\s*\[\s*['"].*['"]\s*\]\s*""", re.S)

FieldColumns = dict[str, str]  # The column of each field that a row has.


def mapped_columns(pairs: Sequence[str]) -> FieldColumns:
    """The columns that the user named, as FIELD=COLUMN."""
    return {field: column_key(name) for field, (name,) in columns.mapped_columns(pairs, COLUMNS).items()}


def _layout(row: FileRow, mapped: FieldColumns) -> FieldColumns:
    """The column of each field in a row. One that the user gave to a field is not taken for another."""
    free = row.fields.keys() - mapped.values()
    found = {field: next(filter(free.__contains__, names), None) for field, names in COLUMNS.items()}
    usual = {field: name for field, name in found.items() if name}
    if "extracted" in mapped:
        usual.pop("reply", None)
    layout = usual | mapped
    for fields in (("answer",), ("reply", "extracted"), ("id", "question")):
        if not any(field in layout for field in fields):
            raise row.fault(
                f"no column holds the {' or '.join(fields[: 1 + (fields[0] == 'id')])}; the row has: "
                f"{', '.join(row.fields)[:200]}. Name it with --columns {fields[0]}=NAME."
            )
    return layout


def _replies(row: FileRow, column: str) -> list[str]:
    """A row's replies. `[1, 2]` in a CSV is one answer, unless its column is a plural."""
    cell = row.value(column)
    if isinstance(cell, str) and row.separator:
        spelled = _SPELLED_TEXTS.fullmatch(cell)
        cell = unpacked(cell) if spelled or column.endswith("s") else cell
        if spelled and isinstance(cell, str):
            raise row.fault(f"the list in {column} is misquoted, or too long for a CSV. Save it as JSONL.")
    entries = cell if isinstance(cell, list) else [cell]
    if any(isinstance(entry, dict | list) for entry in entries):
        raise row.fault(f"{column} holds more than text. Name its field, as in --columns reply={column}.text")
    return ["" if entry is None else str(entry) for entry in entries]


def _each(row: FileRow, layout: FieldColumns, field: str, count: int) -> Sequence[Any]:
    """A value for each reply. Replies to one prompt may share their count of input tokens."""
    cell = unpacked(row.value(layout[field])) if field in layout else None
    if isinstance(cell, list) and len(cell) == count:
        return cell
    if not isinstance(cell, list) and (
        count == 1 or cell in (None, "") or field in ("input_tokens", "finish")
    ):
        return [cell] * count
    raise row.fault(f"{layout[field]} needs one value for each of the row's {count} replies. Mend the row.")


def _samples(row: FileRow, layout: FieldColumns, count: int) -> Iterator[Json]:
    fields = ("input_tokens", "output_tokens", "score", "finish")
    values = (_each(row, layout, name, count) for name in fields)
    for read, written, rating, ending in zip(*values, strict=True):
        sample: Json = {}
        if (
            written is not None
            and (output := whole_number(row, layout["output_tokens"], written)) is not None
        ):
            miss = read is not None and whole_number(row, layout["input_tokens"], read)
            sample["usage"] = {"miss": miss, "output": output} if miss else {"output": output}
        if rating is not None and (score := score_of(row, layout["score"], rating)) is not None:
            sample["score"] = score
        if ending and (finish := _ENDINGS.get(str(ending).strip().lower())):
            sample["finish"] = finish
        yield sample


def _asked(row: FileRow, layout: FieldColumns) -> AskedItem:
    own_id, group = (row.get(layout[field]) if field in layout else "" for field in ("id", "group"))
    question = ""
    if "question" in layout and (row.value(layout["question"]) or not own_id):
        question, _ = cells.question_in(row, layout["question"])
    if not own_id and not question:
        raise row.lacks(layout["id"])
    keys = tuple(key.rpartition("####")[2].strip() for key in cells.keys_in(row, layout["answer"]))
    if row.separator == ";" and plain_number(keys[0]) is not None:  # Its mark may be a decimal one.
        check_reference(DataProblem(row, own_id, question, (), keys, group), Answers.NUMERIC)
    return AskedItem(own_id, group, question, keys)


@lru_cache(maxsize=1024)
def _label(name: str) -> str:
    """A name as it is compared: `Small` and `small.` are one model, or one effort."""
    return unicodedata.normalize("NFKC", name).casefold().rstrip(".")


class SampleRows:
    def __init__(self, mapped: FieldColumns) -> None:
        self._mapped = mapped
        self._layouts: dict[tuple[str, ...], FieldColumns] = {}
        self._unseen = set(mapped.values())
        self.settings: dict[str, Json] = {}  # By sweep: what the file says of it.
        self.simulated = False

    def read(self, row: FileRow) -> Iterator[Drawn]:
        if (layout := self._layouts.get(names := tuple(row.fields))) is None:
            if len(self._layouts) == MAX_SHAPES:
                self._layouts.clear()
            layout = self._layouts[names] = _layout(row, self._mapped)
        if self._unseen:
            self._unseen = {
                name for name in self._unseen if name not in row.fields and row.value(name) is None
            }
        model, effort = (row.get(layout[field]) if field in layout else "" for field in ("model", "effort"))
        if (sweep := _label(model)) not in self.settings:
            if self.settings and "" in (sweep, *self.settings):
                raise row.fault("some rows name a model and some do not. Fill it in, or remove the row.")
            self.settings[sweep] = {"model": model or UNNAMED_MODEL}
        asked, pool = _asked(row, layout), _label(effort) or SERVER_DEFAULT
        replies = _replies(row, layout.get("reply") or layout["extracted"])
        for reply, sample in zip(replies, _samples(row, layout, len(replies)), strict=True):
            whole = "reply" in layout or not reply.strip()
            yield Drawn(sweep, asked, pool, reply if whole else rf"\boxed{{{reply}}}", sample)

    def check_whole(self, source: str) -> None:
        if self._unseen:
            raise UserError(f"No row of {source} has a column {min(self._unseen)!r}. Mend --columns.")


def needed_columns(mapped: Mapping[str, str]) -> list[tuple[str, ...]]:
    """The columns by which a CSV's header is told from a title above it."""
    reply = mapped.get("reply") or mapped.get("extracted")
    answer = (mapped["answer"],) if "answer" in mapped else COLUMNS["answer"]
    return [answer, (reply,) if reply else (*COLUMNS["reply"], *COLUMNS["extracted"])]
