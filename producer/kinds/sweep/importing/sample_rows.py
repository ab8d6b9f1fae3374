"""Reads the rows that other tools write: each holds one sample, or lists of them."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from models.errors import UserError
from models.exchange import SERVER_DEFAULT
from models.frozen import Json
from producer.inputs.records import FileRow
from producer.inputs.rows import unpacked
from producer.kinds.sweep.data_sets import cells
from producer.kinds.sweep.data_sets.agreement import same_key, texts_in
from producer.kinds.sweep.data_sets.problems import DataProblem, check_reference
from producer.kinds.sweep.importing.drawn import (
    UNNAMED_MODEL,
    AskedItem,
    Drawn,
    Grades,
    grade_of,
    score_of,
    whole_number,
)
from producer.kinds.sweep.importing.layout import (
    COLUMNS,
    MAYBE_THE_MODELS,
    TOKEN_FIELDS,
    FieldColumns,
    Layouts,
    NamedColumns,
    ending,
    label,
)
from producer.kinds.sweep.importing.pooling import Pooling
from worker.kinds.sweep.design import Answers
from worker.kinds.sweep.extraction import extract
from worker.kinds.sweep.numerals import plain_number

VERDICTS = ("correct", "is_correct")  # The columns in which other tools keep their own grades.
MOST_MISGRADED = 0.9  # If more of the replies that a file calls wrong give its key, that is no key.
_SPELLED_TEXTS = re.compile(r"""\s*\[\s*['"].*['"]\s*\]\s*""", re.S)
# Replies to one prompt may share these.
_SHARED = ("input_tokens", "cached_tokens", "uncached_tokens", "finish")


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
    """A value for each reply."""
    cell = unpacked(row.value(layout[field])) if field in layout else None
    if isinstance(cell, list) and len(cell) == count:
        return cell
    if not isinstance(cell, list) and (count == 1 or cell in (None, "") or field in _SHARED):
        return [cell] * count
    raise row.fault(
        f"{layout[field]} needs one value for each of the row's {count} replies. Add or remove values."
    )


def _input(row: FileRow, layout: FieldColumns, total: int | None, hit: int | None, miss: int | None) -> Json:
    """The input that the server's cache did and did not hold, from any two of the three counts."""
    # Anthropic's count of input leaves out what was read from the cache.
    names = [layout.get(field, "").rpartition(".")[2] for field in TOKEN_FIELDS[:2]]
    if total is None or names == ["input_tokens", "cache_read_input_tokens"]:
        total = (hit or 0) + (total or miss or 0)
    hit = hit if hit is not None else 0 if miss is None else total - miss
    if not 0 <= hit <= total or miss not in (None, total - hit):
        given = [layout[field] for field in TOKEN_FIELDS[:3] if field in layout]
        raise row.fault(
            f"{', '.join(given)} disagree, since cached and uncached tokens must add up to the input. "
            f"Name the right columns with --columns, such as uncached_tokens=NAME or ignore={given[-1]}."
        )
    return {kind: count for kind, count in (("hit", hit), ("miss", total - hit)) if count}


def _samples(row: FileRow, layout: FieldColumns, count: int) -> Iterator[Json]:
    values = (_each(row, layout, name, count) for name in (*TOKEN_FIELDS, "score", "finish"))
    for *read, written, rating, end in zip(*values, strict=True):
        sample: Json = {}
        if (
            written is not None
            and (output := whole_number(row, layout["output_tokens"], written)) is not None
        ):
            sample["usage"] = {"output": output}
            if any(read):
                counts = (
                    None if cell is None else whole_number(row, layout[field], cell)
                    for field, cell in zip(TOKEN_FIELDS, read, strict=False)
                )
                sample["usage"] |= _input(row, layout, *counts)
        if rating is not None and (score := score_of(row, layout["score"], rating)) is not None:
            sample["score"] = score
        if end and (finish := ending(end)):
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


class SampleRows:
    def __init__(self, named: NamedColumns) -> None:
        self._named, self._layouts, self._pooling = named, Layouts(named), Pooling()
        self._unseen = set(named.every)
        self._names_model: set[bool] = set()
        self._present: dict[str, None] = {}
        self._graders: dict[str, None] = {}
        self._called_wrong: list[bool] = []  # For each such reply, whether it gives the key.
        self.settings: dict[str, Json] = {}  # By sweep: what the file says of it.

    @property
    def columns(self) -> dict[str, list[str]]:
        """By field, the columns that were read as it."""
        used = self._layouts.used | {"setting": dict.fromkeys(self._named.settings), "grade": self._graders}
        return {field: list(used[field]) for field in (*COLUMNS, "setting", "grade") if used.get(field)}

    @property
    def unread(self) -> list[str]:
        read = [name for names in self.columns.values() for name in names]
        taken = {*read, *(name.partition(".")[0] for name in read)}
        return [name for name in self._present if name and name not in taken]

    def _sweep(self, row: FileRow, layout: FieldColumns) -> str:
        model = row.get(layout["model"]) if "model" in layout else ""
        settings = [f"{name} {'/'.join(texts_in(row.value(name)))}" for name in self._named.settings]
        if (sweep := label("\n".join([model, *settings]) if settings else model)) not in self.settings:
            self._names_model.add(bool(model))
            if len(self._names_model) > 1:
                raise row.fault("some rows name a model and some do not. Fill it in, or remove the row.")
            self.settings[sweep] = {"model": model or UNNAMED_MODEL}
            if settings:
                self.settings[sweep]["name"] = ", ".join(filter(None, (model, *settings)))
        return sweep

    def _grades(self, row: FileRow, replies: int) -> list[Grades]:
        """The file's own grades, if it has one for each reply."""
        for name in VERDICTS:
            if name in row.fields and name not in self._named.every:
                grades = [*map(grade_of, row.listed(name) or [row.fields[name]])]
                if len(grades) == replies > grades.count(None):
                    self._graders[name] = None
                    return [{name: grade} for grade in grades]
        return []

    def _note_verdicts(self, keys: tuple[str, ...], replies: list[str], grades: list[Grades]) -> None:
        for reply, graded in zip(replies, grades, strict=False):
            if False in graded.values() and (answer := extract(reply).answer):
                self._called_wrong.append(same_key(answer, [*keys]))

    def read(self, row: FileRow) -> Iterator[Drawn]:
        layout = self._layouts.of(row)
        if self._unseen:
            self._unseen = {
                name for name in self._unseen if name not in row.fields and row.value(name) is None
            }
        self._present |= dict.fromkeys(row.fields)
        sweep, asked = self._sweep(row, layout), _asked(row, layout)
        pool = label(row.get(layout["effort"]) if "effort" in layout else "") or SERVER_DEFAULT
        replies = _replies(row, layout.get("reply") or layout["extracted"])
        if "reply" not in layout:
            replies = [rf"\boxed{{{reply}}}" if reply.strip() else reply for reply in replies]
        grades = self._grades(row, len(replies))
        if layout["answer"] in MAYBE_THE_MODELS and "answer" not in self._named.fields:
            self._note_verdicts(asked.keys, replies, grades)
        samples, order = list(_samples(row, layout, len(replies))), len(self._pooling)
        read = self._named.every.union(layout.values())
        usage = str([sample.get("usage") for sample in samples])
        self._pooling.add(row, read, (sweep, pool, asked.key), (*replies, usage))
        if replies:
            yield Drawn(sweep, asked, pool, replies, samples, grades, order=order)

    def copies(self, source: str) -> set[int]:
        """Checks the file as a whole. Returns the `order` of the rows that repeat another's samples."""
        if self._unseen:
            raise UserError(
                f"No row of {source} has a column {min(self._unseen)!r}. Correct its name in --columns."
            )
        if (agreeing := sum(self._called_wrong)) > MOST_MISGRADED * len(self._called_wrong):
            column = self.columns["answer"][0]
            raise UserError(
                f"{source}: {agreeing:,} of the replies that it marks as wrong give just what the column "
                f"{column} holds, so that may be the model's answer. Name the answer key with --columns "
                f"answer=NAME, or confirm it with answer={column}."
            )
        return self._pooling.copies(source)
