"""The output of an OpenAI or Anthropic batch. It holds no question and no key, so a data set gives those."""

import re
from collections.abc import Collection, Iterator
from functools import cache
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from models.billing.pricing import Tariff
from models.errors import UserError
from models.exchange import OFF, SERVER_DEFAULT, Finish, Reply, Request
from models.frozen import Json
from models.spec import ModelSpec
from producer.inputs.records import FileRow, read_records
from producer.kinds.sweep.data_sets import choice_keys
from producer.kinds.sweep.data_sets.columns import Named, layout_of, required
from producer.kinds.sweep.data_sets.problems import problems_in
from producer.kinds.sweep.importing.drawn import MAX_COUNT, AskedItem, Drawn, stem
from producer.kinds.sweep.importing.layout import label
from producer.kinds.sweep.importing.logs.intake import Intake
from producer.kinds.sweep.importing.settings import FREE
from worker import providers
from worker.providers.base import Attempt, CallFailed

TOOL = "batch"

_NUMBERED = re.compile(r"(.+)[-_:#/][A-Za-z]*(\d{1,6})", re.S)  # An item's id, and a sample's number.
_REQUEST = Request(messages=(), effort=SERVER_DEFAULT, max_tokens=MAX_COUNT)  # The real one is not known.


class _Result(NamedTuple):
    row: FileRow
    asked: AskedItem
    number: int
    replies: list[str]
    samples: list[Json]


def is_log(row: FileRow) -> bool:
    fields = row.fields
    return "custom_id" in fields and (
        row.value("result.type") is not None
        or row.value("response.status_code") is not None
        or (fields.get("response") is None and isinstance(fields.get("error"), dict))
    )


@cache
def _model(api: str) -> ModelSpec:
    limits = {"context": MAX_COUNT, "max_output": MAX_COUNT, "tariff": Tariff.flat(FREE)}
    efforts = {"efforts": (SERVER_DEFAULT,), "default_effort": SERVER_DEFAULT}
    return ModelSpec.model_validate({"alias": "the model", "api": api, "name": ""} | limits | efforts)


def _reply(row: FileRow, api: str, result: Json) -> Reply | CallFailed:
    """A result, as the provider's own backend reads those of our batches."""
    from worker.providers.batches import Unreadable  # It loads HTTP, which no other import needs.

    attempt = Attempt(_model(api), {}, _REQUEST)
    batches = providers.backend(attempt).BATCHES(attempt)
    try:
        return providers.storable(attempt, lambda attempt: batches.reply_in(result, attempt))
    except Unreadable as error:
        raise row.fault(f"{error} Download the batch's output again.") from None
    except CallFailed as failure:
        return failure


def _replies(row: FileRow) -> list[Reply | CallFailed]:
    """A row's replies. A request that asked for several has no token counts for each."""
    if "result" in row.fields:
        return [_reply(row, "anthropic", row.fields)]
    body = row.value("response.body")
    if not isinstance(body, dict) or len(choices := body.get("choices") or ()) < 2:
        is_response = isinstance(body, dict) and "output" in body
        return [_reply(row, "openai-responses" if is_response else "openai-chat", row.fields)]
    bodies = (body | {"choices": [choice], "usage": None} for choice in choices)
    return [_reply(row, "openai-chat", {"response": row.fields["response"] | {"body": b}}) for b in bodies]


def _sample(reply: Reply | CallFailed) -> Json:
    if isinstance(reply, CallFailed):
        return {"failure": str(reply)[:200], "finish": None, "calls": 0}
    sample: Json = {"thought": True} if reply.thought else {}
    if reply.usage:
        sample["usage"] = reply.usage.model_dump(exclude_defaults=True)
    return sample if reply.finish is Finish.STOP else sample | {"finish": reply.finish}


class Batches:
    def __init__(self, data: Path, mapped: Named, intake: Intake) -> None:
        records = read_records(data, "data file", required(mapped))
        has_own_ids = any(record.get("custom_id") for record in records)
        layout = layout_of(records, ({"id": ("custom_id",)} if has_own_ids else {}) | mapped)
        if not layout.id:
            raise UserError(
                f"{data} has no ids to match with the batch's. Add a column custom_id, or name one with "
                "--columns id=NAME."
            )
        problems = problems_in(records, layout)
        if any(problem.id != problem.record.need(layout.id) for problem in problems):
            raise UserError(f"{data} repeats ids in {layout.id}. Name another column with --columns id=NAME.")
        lettered = [problem for problem in problems if problem.choices]
        choice_keys.read_keys(lettered, None, intake.warnings)
        for problem in lettered:
            choice_keys.letter_keys(problem)
        intake.note({"id": layout.id, "question": layout.question, "answer": layout.answer})
        self._data, self._intake = data, intake
        self._items = {p.id: AskedItem(p.id, p.group, p.question, p.keys, p.choices) for p in problems}
        self._unasked = dict.fromkeys(self._items)
        self._strangers: dict[str, None] = {}
        self._sweeps: dict[str, set[tuple[str, str]]] = {}  # By file, each sweep and pool that it has.
        self._nameless: list[_Result] = []  # A failure names no model.

    def _item(self, request: str) -> tuple[AskedItem | None, int]:
        if request in self._items or not (numbered := _NUMBERED.fullmatch(request)):
            return self._items.get(request), 0
        return self._items.get(numbered[1]), int(numbered[2])

    def _add(self, result: _Result, sweep: str, pool: str) -> None:
        drawn = Drawn(sweep, result.asked, pool, result.replies, result.samples, [], order=result.number)
        row = result.row
        origin = tuple(row.get(name) for name in ("custom_id", "id", "response.body.id", "result.message.id"))
        self._intake.add(row, origin[0], drawn, origin)

    def read(self, rows: Iterator[FileRow], intake: Intake) -> None:
        for row in rows:
            asked, number = self._item(request := row.need("custom_id"))
            if asked is None:
                self._strangers[request] = None
                continue
            self._unasked.pop(asked.id, None)
            replies = _replies(row)
            texts = [each.text if isinstance(each, Reply) else "" for each in replies]
            effort = label(row.get("response.body.reasoning.effort") or SERVER_DEFAULT)
            result = _Result(row, asked, number, texts, [*map(_sample, replies)])
            if not (answered := [each for each in replies if isinstance(each, Reply) and each.model]):
                self._nameless.append(result)
                continue
            intake.simulated |= answered[0].simulated
            sweep = intake.sweep(str(answered[0].model), stem(self._data), {})
            place = sweep, OFF if effort == "none" else effort
            self._sweeps.setdefault(row.source, set()).add(place)
            self._add(result, *place)

    def finish(self) -> None:
        if self._strangers:
            raise UserError(
                f"Of the batch's custom_ids, {len(self._strangers):,} match no id in {self._data}: "
                f"{_some(self._strangers)}. Its ids are {_some(self._items)}. A custom_id must be an "
                "item's id, alone or with a sample's number after it, as in ID-3. Name the column of ids "
                "with --columns id=NAME."
            )
        if self._nameless and not self._sweeps:
            first = self._nameless[0]
            raise first.row.fault(
                f"no request of the batch has a reply. {first.samples[0].get('failure', '')}".strip()
            )
        everywhere, unplaced = set[tuple[str, str]]().union(*self._sweeps.values()), []
        for result in self._nameless:
            place, *others = self._sweeps.get(result.row.source, everywhere)
            if others:
                unplaced.append(result.row.get("custom_id"))
            else:
                self._add(result, *place)
        if unplaced:
            self._intake.warnings.append(
                f"Failed requests whose model or effort is not known, and that are in no sweep: "
                f"{len(unplaced):,} ({_some(unplaced)}). Import each batch by itself to count them."
            )
        if self._unasked:
            self._intake.warnings.append(
                f"Items of {self._data} that the batch has no row for, and that are left out: "
                f"{len(self._unasked):,} ({_some(self._unasked)}). OpenAI lists failed requests in a second "
                "file; name it too."
            )


def _some(ids: Collection[str]) -> str:
    return ", ".join(repr(each[:40]) for each in islice(ids, 3)) + " and more" * (len(ids) > 3)
