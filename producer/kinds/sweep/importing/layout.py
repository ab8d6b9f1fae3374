"""Which column of another tool's rows holds each field. Two that could hold one field must agree."""

import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

from models.exchange import Finish
from producer.inputs.records import FileRow, column_key
from producer.kinds.sweep.data_sets import columns
from producer.kinds.sweep.data_sets.agreement import (
    disagreement,
    is_filled,
    same_key,
    same_question,
    texts_in,
)

# Each field, and the names that its column may go by unless --columns gives another.
COLUMNS: dict[str, tuple[str, ...]] = {
    "id": ("id", "unique_id", "question_id", "problem_id", "item", "item_id", "problem_idx", "doc_id"),
    "question": ("question", "problem", "prompt"),
    "answer": ("answer", "final_answer", "target", "reference", *columns.KEY_NAMES),
    "reply": (
        *("reply", "replies", "response", "responses"),
        *("completion", "completions", "generation", "generations"),
    ),
    "extracted": ("extracted", "answers", "prediction", "predictions"),  # A reply's answer alone.
    "model": ("model", "model_name", "model_id"),
    "effort": ("effort", "reasoning_effort"),
    "group": ("group", "suite", "dataset", "benchmark", "category", "topic", "subject"),
    "input_tokens": ("input_tokens", "prompt_tokens"),
    "cached_tokens": (
        *("cached_tokens", "cached_input_tokens", "cache_read_tokens", "cache_read_input_tokens"),
        *("prompt_cache_hit_tokens", "hit"),
        *("prompt_tokens_details.cached_tokens", "input_tokens_details.cached_tokens"),
    ),
    "uncached_tokens": ("uncached_tokens", "prompt_cache_miss_tokens", "miss"),
    "output_tokens": ("output_tokens", "completion_tokens", "tokens"),
    "score": ("score", "scores", "reward", "rewards"),
    "finish": ("finish", "finish_reason", "finish_reasons", "stop_reason"),
}
TOKEN_FIELDS = ("input_tokens", "cached_tokens", "uncached_tokens", "output_tokens")
MAYBE_THE_MODELS = ("answer", "final_answer")  # Logs give these names to the model's answer as well.
MAX_SHAPES = 100  # Sets of column names whose candidates are remembered.

_SOMETIMES_KEYS = ("solution", "label")  # They may also be a worked solution, or a verdict.
_ENDINGS = dict.fromkeys(("max_tokens", "max_output_tokens", "model_length"), Finish.LENGTH) | {
    end.value: end for end in Finish if end is not Finish.STOP
}

FieldColumns = dict[str, str]  # The column of each field that a row has.


@dataclass(frozen=True)
class NamedColumns:
    """What --columns says."""

    fields: FieldColumns
    settings: tuple[str, ...]  # Each of their values gets a sweep of its own.
    ignored: tuple[str, ...]

    @classmethod
    def parse(cls, pairs: Sequence[str]) -> "NamedColumns":
        known = (*COLUMNS, "setting", "ignore")
        given = [
            (field, column_key(name))
            for pair in pairs
            for field, (name,) in columns.mapped_columns([pair], known).items()
        ]
        settings, ignored = (tuple(name for field, name in given if field == kind) for kind in known[-2:])
        return cls({field: name for field, name in given if field in COLUMNS}, settings, ignored)

    @cached_property
    def every(self) -> frozenset[str]:
        return frozenset((*self.fields.values(), *self.settings, *self.ignored))

    @property
    def header(self) -> list[tuple[str, ...]]:
        """The columns by which a CSV's header is told from a title above it."""
        reply = self.fields.get("reply") or self.fields.get("extracted")
        answer = (self.fields["answer"],) if "answer" in self.fields else COLUMNS["answer"]
        return [answer, (reply,) if reply else (*COLUMNS["reply"], *COLUMNS["extracted"])]


@lru_cache(maxsize=1024)
def label(name: str) -> str:
    """A name as it is compared: `Small` and `small.` are one model, or one effort."""
    return unicodedata.normalize("NFKC", name).casefold().rstrip(".")


def ending(cell: Any) -> Finish | None:
    """How a reply ended, if not cleanly."""
    return _ENDINGS.get(str(cell).strip().lower())


def _alike(read: Callable[[str], object]) -> Callable[[Any, Any], bool]:
    return lambda one, other: [*map(read, texts_in(one))] == [*map(read, texts_in(other))]


def _number(text: str) -> object:
    try:
        return float(text)
    except ValueError:
        return text


_AGREE = dict.fromkeys((*TOKEN_FIELDS, "score"), _alike(_number)) | {
    "answer": same_key,
    "question": same_question,
    "reply": _alike(str),
    "extracted": _alike(str),
    "effort": _alike(label),
    "finish": _alike(ending),
}


def _is_total(row: FileRow, column: str, output: str) -> bool:
    """Whether a column named `tokens` is the sum of input and output, and so no rival of the output."""
    total, written, *read = (
        _number(str(row.value(name))) for name in (column, output, *COLUMNS["input_tokens"])
    )
    return (
        column == "tokens"
        and isinstance(total, float)
        and isinstance(written, float)
        and total - written in read
    )


def _check_other_keys(row: FileRow, column: str, others: Sequence[str]) -> None:
    """Compares a key that may be the model's answer with those cells that are short enough to be the key."""
    for other in others:
        cell = row.value(other)
        is_short = len(text := str(cell).split()) == 1 and text[0].lower() not in ("true", "false")
        if cell is not None and is_short and not same_key(row.value(column), cell):
            raise disagreement(row, "answer", (column, other))


class Layouts:
    """Finds the layout of each row of a file, and remembers which columns were read as what."""

    def __init__(self, named: NamedColumns) -> None:
        self.used: dict[str, dict[str, None]] = {}  # By field, its columns.
        self._named = named
        self._shapes: dict[tuple[str, ...], tuple[FieldColumns, dict[str, list[str]], list[str]]] = {}
        self._partners: dict[tuple[str, str, str, str], str] = {}
        counts = (named.fields[field] for field in TOKEN_FIELDS if "." in named.fields.get(field, ""))
        self._usage = next(counts, "usage.").rpartition(".")[0]  # The object that holds the token counts.

    def _candidates(self, row: FileRow, field: str) -> list[str]:
        """The columns that may hold a field. One that the user gave to another field is not among them."""
        named, names = self._named, COLUMNS[field]
        if field in named.fields:
            return [named.fields[field]]
        taken = named.every - {named.fields.get("id")} if field == "question" else named.every
        if field in TOKEN_FIELDS:
            names = (*names, *(f"{self._usage}.{name}" for name in names))
        present = (name for name in names if name in row.fields or name.partition(".")[0] in row.fields)
        found = [name for name in present if name not in taken]
        return found[:1] if field == "group" else found  # Items may well be grouped in two ways.

    def _shape(self, row: FileRow) -> tuple[FieldColumns, dict[str, list[str]], list[str]]:
        """The fields that have one column, those that may have several, and further columns to compare."""
        found = {field: names for field in COLUMNS if (names := self._candidates(row, field))}
        if "extracted" in self._named.fields and "reply" not in self._named.fields:
            found.pop("reply", None)
        if "reply" in found:
            found.pop("extracted", None)
        for fields in (("answer",), ("reply", "extracted"), ("id", "question")):
            if not any(field in found for field in fields):
                raise row.fault(
                    f"no column holds the {' or '.join(fields[: 1 + (fields[0] == 'id')])}; the row has: "
                    f"{', '.join(row.fields)[:200]}. Name it with --columns {fields[0]}=NAME."
                )
        sure = {field: names[0] for field, names in found.items() if len(names) == 1}
        for field, name in sure.items():
            self.used.setdefault(field, {})[name] = None
        doubted = "answer" not in self._named.fields and {*found["answer"]} <= {*MAYBE_THE_MODELS}
        others = [
            name for name in _SOMETIMES_KEYS if doubted and name in row.fields.keys() - self._named.every
        ]
        return sure, {field: names for field, names in found.items() if field not in sure}, others

    def _check_pairing(self, row: FileRow, field: str, pair: tuple[str, str], group: str) -> None:
        """Two columns of ids, or of models, agree if each value of one goes with one value of the other."""
        for one, other in (pair, pair[::-1]):
            value, partner = label(row.get(one)), label(row.get(other))
            if (known := self._partners.setdefault((one, other, group, value), partner)) != partner:
                how = f"{one} {value[:40]!r} has the {other} {known[:40]!r}, and here {partner[:40]!r}"
                raise disagreement(row, field, pair, how)

    def _agreed(self, row: FileRow, field: str, names: Sequence[str], group: str) -> str:
        """The first of these columns that is filled in, once the others have proved to say the same."""
        first, *others = [name for name in names if is_filled(row.value(name))] or [""]
        for other in others:
            if field in ("id", "model"):
                self._check_pairing(row, field, (first, other), group if field == "id" else "")
            elif not _AGREE[field](row.value(first), row.value(other)) and not _is_total(row, other, first):
                raise disagreement(row, field, (first, other))
        if first:
            self.used.setdefault(field, {}).update(dict.fromkeys((first, *others)))
        return first

    def of(self, row: FileRow) -> FieldColumns:
        if (shape := self._shapes.get(names := tuple(row.fields))) is None:
            if len(self._shapes) == MAX_SHAPES:
                self._shapes.clear()
            shape = self._shapes[names] = self._shape(row)
        layout, doubtful, other_keys = shape
        if doubtful:
            group = row.get(layout["group"]) if "group" in layout else ""
            layout = layout | {
                field: self._agreed(row, field, names, group) or names[0] for field, names in doubtful.items()
            }
        if other_keys:
            _check_other_keys(row, layout["answer"], other_keys)
        return layout
