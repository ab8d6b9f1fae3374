"""Checks that the rows of one pool are separate samples of one setting, by the columns that no field took."""

from array import array
from collections import Counter
from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import lru_cache

from models.errors import UserError
from models.frozen import Json
from producer.inputs.records import FileRow, column_key
from producer.kinds.sweep.data_sets.agreement import is_filled
from producer.kinds.sweep.importing.layout import COLUMNS, label

MAX_VALUES = 64  # A column with more describes single items or replies, and is no longer followed.
MAX_COLUMNS = 200  # That are followed.
MAX_DEPTH = 3  # Of objects within objects.
REGULAR = 0.8  # A column that splits this share of the pools in the very same way does so by design.
LONGEST_VALUE = 200  # Characters of a cell that are kept.

# Columns that say how a sample was asked for.
SETTINGS = {
    *COLUMNS["model"],
    *COLUMNS["effort"],
    *("llm", "engine", "checkpoint", "model_config", "model_path", "model_version", "quantization"),
    *("arm", "variant", "setting", "config", "method", "system", "system_prompt", "template", "shots"),
    *("temperature", "temp", "top_p", "top_k", "max_tokens", "budget", "thinking_budget", "enable_thinking"),
}
# Columns that number an item's samples, or name each one.
COUNTERS = {
    *("sample", "sample_id", "sample_idx", "sample_index", "idx_answer", "repeat", "epoch", "attempt"),
    *("trial", "rollout", "response_id", "request_id", "completion_id", "generation_id"),
}
# Columns that may differ between any two samples, by the last word of their name or by all of it.
_OF_A_SAMPLE = {
    *(name for each in COLUMNS.keys() - {"model", "effort", "group"} for name in COLUMNS[each]),
    *("seed", "correct", "match", "passed", "verdict"),
    *("cost", "usd", "seconds", "latency", "time", "timestamp"),
}


class _Role(Enum):
    SETTING = auto()
    COUNTER = auto()
    UNKNOWN = auto()


@lru_cache(maxsize=4096)
def _role(name: str, read: frozenset[str]) -> _Role | None:
    """What a column's name says of it. None if it is read, or says nothing of how samples belong together."""
    if any(f"{name}.".startswith(f"{other}.") or other.startswith(f"{name}.") for other in read):
        return None
    own = name.rpartition(".")[2]
    if own in SETTINGS or own in COUNTERS:
        return _Role.SETTING if own in SETTINGS else _Role.COUNTER
    return _Role.UNKNOWN if _OF_A_SAMPLE.isdisjoint((own, own.rpartition("_")[2])) else None


def _cells(fields: Json, depth: int = MAX_DEPTH) -> Iterator[tuple[str, object]]:
    """A row's cells, those inside an object under their dotted names."""
    for name, cell in fields.items():
        if isinstance(cell, dict) and depth:
            yield from ((f"{name}.{column_key(str(own))}", part) for own, part in _cells(cell, depth - 1))
        else:
            yield name, cell


@dataclass
class _Column:
    """A column's value in each row, as its place among the values that it takes. 0 is a blank."""

    is_setting: bool  # Its name says so.
    values: dict[str, int] = field(default_factory=lambda: {"": 0})
    rows: bytearray = field(default_factory=bytearray)


class Pooling:
    """Follows a file's rows. Of each it keeps the pool, a hash of the samples, and the unread cells."""

    def __init__(self) -> None:
        self._numbers: dict[Hashable, int] = {}
        self._pools, self._samples = array("q"), array("q")
        self._counters: list[int | None] = []
        self._columns: dict[str, _Column | None] = {}

    def __len__(self) -> int:
        return len(self._pools)

    def add(self, row: FileRow, read: frozenset[str], pool: Hashable, samples: Hashable) -> None:
        """Notes a row, of which the columns in `read` are accounted for."""
        counters = []
        for name, cell in _cells(row.fields):
            if (role := _role(name, read)) is _Role.COUNTER and is_filled(cell):
                counters.append((name, str(cell)))
            elif role in (_Role.SETTING, _Role.UNKNOWN):
                self._follow(name, cell, role)
        self._pools.append(self._numbers.setdefault(pool, len(self._numbers)))
        self._samples.append(hash(samples))
        self._counters.append(hash(frozenset(counters)) if counters else None)

    def _follow(self, name: str, cell: object, role: _Role) -> None:
        if name not in self._columns and len(self._columns) < MAX_COLUMNS:
            self._columns[name] = _Column(role is _Role.SETTING)
        if column := self._columns.get(name):
            text = "" if cell is None else str(cell).strip()
            if len(text) > LONGEST_VALUE:
                text = f"{text[:LONGEST_VALUE]} {hash(text)}"
            column.rows += bytes(len(self) - len(column.rows))
            column.rows.append(column.values.setdefault(_spelled(text), len(column.values)))
            if len(column.values) > MAX_VALUES:
                self._columns[name] = None

    def _recorded_twice(self) -> set[int]:
        """The rows that repeat an earlier one's number. None, if one number stands for different samples."""
        first: dict[tuple[int, int], int] = {}
        copies = set()
        for at, (pool, counter) in enumerate(zip(self._pools, self._counters, strict=True)):
            if counter is not None and (earlier := first.setdefault((pool, counter), at)) != at:
                if self._samples[earlier] != self._samples[at]:
                    return set()
                copies.add(at)
        return copies

    def _parts(self, column: _Column, copies: set[int]) -> list[dict[int, list[int]]]:
        """For each pool, its rows by their value in a column."""
        parts: list[dict[int, list[int]]] = [{} for _ in self._numbers]
        for at, (pool, value) in enumerate(
            zip(self._pools, column.rows.ljust(len(self), b"\0"), strict=True)
        ):
            if at not in copies:
                parts[pool].setdefault(value, []).append(at)
        return parts

    def _regraded(self, parts: list[dict[int, list[int]]]) -> set[int] | None:
        """The later parts of each pool, if every one repeats the first, as when each has another grader."""
        copies: set[int] = set()
        for first, *others in (pool.values() for pool in parts):
            for rows in others:
                if [self._samples[at] for at in rows] != [self._samples[at] for at in first]:
                    return None
                copies.update(rows)
        return copies

    def copies(self, source: str) -> set[int]:
        """The rows that repeat another's samples. Refuses a file whose pools would mix two settings."""
        varied = {
            name: each for name, each in self._columns.items() if each and each.rows.count(1) < len(self)
        }
        copies: set[int] = set()
        for column in varied.values():
            if not column.is_setting and _by_design(column, parts := self._parts(column, copies)):
                copies |= self._regraded(parts) or set()
        for name, column in varied.items():
            parts = self._parts(column, copies)
            mixed = (pool for pool in parts if column.is_setting and len(pool.keys() - {0}) > 1)
            if split := next(mixed, None) or _by_design(column, parts):
                raise _mixed(source, name, [text for text, at in column.values.items() if at in split])
        return copies | self._recorded_twice()


def _spelled(text: str) -> str:
    """One spelling for `0.7` and `0.70`, or for `Fast` and `fast`."""
    return (
        text.rstrip("0").rstrip(".") if "." in text and text.replace(".", "", 1).isdecimal() else label(text)
    )


def _by_design(column: _Column, parts: list[dict[int, list[int]]]) -> list[int]:
    """The values into which a column splits nearly every pool alike, unless they just count its rows."""
    splits = Counter(frozenset((value, len(rows)) for value, rows in pool.items()) for pool in parts)
    usual, pools = splits.most_common(1)[0]
    values, size = [value for value, _ in usual], sum(rows for _, rows in usual)
    texts = {text for text, at in column.values.items() if at in values}
    counts = any(texts == {*map(str, range(first, first + size))} for first in (0, 1))
    return values if len(values) > 1 and pools >= max(2, REGULAR * len(parts)) and not counts else []


def _mixed(source: str, name: str, values: list[str]) -> UserError:
    shown = " and ".join(repr(value[:40]) for value in values[:2])
    return UserError(
        f"{source}: the column {name} tells the samples of one item apart, as {shown}, but they would vote "
        f"together. Compare its values with --columns model={name}, effort={name} or setting={name}; or pool "
        f"them with ignore={name}."
    )
