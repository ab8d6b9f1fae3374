"""What the readers of all logs share: the sweeps found so far, and the samples that were seen before."""

import json
import re
from collections.abc import Hashable, Iterator, Mapping
from typing import Any

from models.errors import UserError
from models.frozen import Json
from producer.inputs.records import FileRow
from producer.kinds.sweep.data_sets import cells
from producer.kinds.sweep.importing.collection import Collection
from producer.kinds.sweep.importing.drawn import Drawn, Grades
from producer.kinds.sweep.importing.layout import NamedColumns, label
from producer.text.terminal import one_line
from worker.kinds.sweep.markers import offered

_LETTER = re.compile(r"\(([A-Z])\)")
_LONGEST_SETTING = 30  # Characters of a value that is shown in a sweep's name.


class Unusable(UserError):
    """A whole log that cannot make a sweep. Among several, it is passed over."""


def text_of(content: Any) -> str:
    """The text of a message, which may be a list of parts. Thinking and images are left out."""
    if not isinstance(content, list):
        return "" if content is None else str(content)
    return "\n".join(part["text"] for part in content if part.get("type") == "text")


def last_question(messages: list[Json]) -> str:
    return next((text_of(each["content"]) for each in reversed(messages) if each["role"] == "user"), "")


def _final_key(key: str) -> str:
    """The answer in a key that is a worked solution, or a letter in brackets."""
    key = key.rpartition("####")[2].strip()
    if r"\boxed" in key and (offer := offered(key)):
        return offer.answer
    return letter[1] if (letter := _LETTER.fullmatch(key)) else key


def keys_in(row: FileRow, column: str) -> tuple[str, ...]:
    if row.value(column) in (None, "", []):
        advice = "If another field holds the answer key, name it with --columns answer=NAME."
        raise Unusable(str(row.fault(f"{column} is empty, so replies cannot be graded. {advice}")))
    return tuple(map(_final_key, cells.keys_in(row, column)))


def _differing(setup: Json, rivals: list[Json]) -> Iterator[str]:
    """The settings in which a sweep differs from its rivals. Long values go by number."""
    for setting in sorted({name for rival in rivals for name in rival}):
        values = [*dict.fromkeys(json.dumps(rival.get(setting), sort_keys=True) for rival in rivals)]
        if len(values) > 1 and (value := setup.get(setting)) is not None:
            if isinstance(value, list | dict) or len(str(value)) > _LONGEST_SETTING:
                value = f"#{values.index(json.dumps(value, sort_keys=True)) + 1}"
            yield f"{setting} {value}"


class Intake:
    """Takes samples into a collection, each once. A slot is the place that a tool's run has for a sample."""

    def __init__(self, collection: Collection, named: NamedColumns) -> None:
        self.warnings: list[str] = []
        self.columns: dict[str, list[str]] = {}  # By field, where the logs hold it.
        self.unfinished: dict[str, str] = {}  # By run, its warning. That is empty once a retry has finished.
        self.simulated = False
        self.taken = self.repeated = 0
        self._collection, self._named = collection, named
        self._sweeps: dict[str, tuple[Json, Json]] = {}
        self._answered: set[int] = set()
        self._grades: dict[int, list[Grades]] = {}
        self._failed: dict[int, tuple[FileRow, Drawn]] = {}

    def layout(self, usual: Mapping[str, str]) -> dict[str, str]:
        """Where a log holds each field, once --columns has had its say."""
        named = self._named
        if named.settings or named.ignored or named.fields.keys() - {"answer", "group"}:
            raise UserError(
                "A tool's log takes only answer=NAME and group=NAME in --columns. To read it as plain rows, "
                "also name reply=NAME."
            )
        self.note(layout := {**usual, **named.fields})
        return layout

    def note(self, layout: Mapping[str, str]) -> None:
        for field, column in layout.items():
            if column not in self.columns.setdefault(field, []):
                self.columns[field].append(column)

    def sweep(self, model: str, suite: str, setup: Json, **more: str) -> str:
        """The key of a sweep. Samples vote together only if their `setup` is the same."""
        key = json.dumps([label(model), suite, setup], sort_keys=True)
        self._sweeps.setdefault(key, ({"model": model, "suite": suite} | more, setup))
        return key

    def add(self, row: FileRow, slot: Hashable, drawn: Drawn, origin: Hashable = None) -> None:
        """Takes a slot's samples. Ones seen before, there or by their `origin`, bring only grades."""
        self.taken += 1
        place = hash((drawn.sweep, drawn.pool, slot))
        if "failure" in drawn.samples[0]:
            self.repeated += place in self._failed
            self._failed[place] = FileRow(row.source, row.line, {}, None, row.unit), drawn
            return
        self._answered.add(place)
        content = hash((drawn.sweep, drawn.pool, drawn.asked.key, origin or slot, *drawn.replies))
        if (earlier := self._grades.get(content)) is None:
            self._grades[content] = drawn.grades
            self._collection.add(row, drawn)
            return
        self.repeated += 1
        for known, more in zip(earlier, drawn.grades, strict=False):
            known |= more

    def finish(self) -> None:
        """Adds the failures that no later try made good."""
        self.warnings += filter(None, self.unfinished.values())
        if retried := len(self._failed.keys() & self._answered):
            self.warnings.append(f"Failed tries that another try replaces, and are left out: {retried:,}.")
        for place, (row, drawn) in self._failed.items():
            if place not in self._answered:
                self._collection.add(row, drawn)

    def settings(self) -> Iterator[tuple[str, Json]]:
        """By sweep, what the logs say of it."""
        found = {key: self._sweeps[key] for key in self._collection.sweeps}
        models = {label(told["model"]) for told, _ in found.values()}
        for key, (told, setup) in found.items():
            rivals = [
                other
                for theirs, other in found.values()
                if (label(theirs["model"]), theirs["suite"]) == (label(told["model"]), told["suite"])
            ]
            if len(rivals) > 1:  # A name stands in place of the model's.
                model = [told["model"].rpartition("/")[2]] * (len(models) > 1)
                told = told | {
                    "name": one_line(", ".join([*model, *_differing(setup, rivals)]) or "usual", 200)
                }
            yield key, told
