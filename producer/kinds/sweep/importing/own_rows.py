"""Reads proofmill's own export of samples, which also tells how each was graded, and under which rules."""

from collections.abc import Iterator

from models.exchange import Finish
from models.frozen import Json
from producer.inputs.records import FileRow
from producer.kinds.sweep.importing.drawn import AskedItem, Drawn, score_of, whole_number
from producer.kinds.sweep.output.fields import IDENTITY
from producer.kinds.sweep.output.tables import TOKEN_KINDS
from producer.kinds.sweep.results.findings import Grade
from producer.text.spreadsheet import unguarded

COLUMNS = {"sweep", "item", "repeat", "pool", "index", "vote", "verdict", "reference", "reply", "arms"}
# The fields that other tools' rows have too, and their columns here.
READ_AS = {"id": "item", "question": "prompt", "answer": "reference", "reply": "reply", "extracted": "answer"}
READ_AS |= {"model": "model", "effort": "pool", "group": "group", "cached_tokens": "hit"}
READ_AS |= {"uncached_tokens": "miss", "output_tokens": "output", "score": "score", "finish": "finish"}
_SETTINGS = (*IDENTITY, "name", "credit", "stop", "ties", "select", "arms", "graded_as", "price")


def _text(row: FileRow, column: str) -> str:
    return unguarded(row.get(column)) if row.separator else row.get(column)


def _count(row: FileRow, column: str) -> int | None:
    return whole_number(row, column, row.value(column))


def _is_true(row: FileRow, column: str) -> bool:
    return row.get(column).lower() == "true"


def _one_of(row: FileRow, column: str, known: type[Grade | Finish]) -> str:
    if (word := row.get(column).lower()) not in list(known):
        raise row.fault(f"{column} holds {word[:40]!r}. Write one of: {', '.join(known)}.")
    return word


def _sample(row: FileRow) -> Json:
    vote, verdict = _text(row, "vote"), _one_of(row, "verdict", Grade)
    sample: Json = {name: text for name in ("answer", "served_model") if (text := _text(row, name))}
    if verdict != Grade.INVALID and vote:
        sample |= {"vote": vote, "right": verdict == Grade.RIGHT}
    if verdict == Grade.MISSING:
        sample["ungraded" if vote else "failure"] = _text(row, "failure") or "no reason was given"
    if _count(row, "output") is not None:
        sample["usage"] = {kind: count for kind in TOKEN_KINDS if (count := _count(row, kind))}
    optional = {
        "score": score_of(row, "score", row.value("score")),
        "seconds": score_of(row, "seconds", row.value("seconds")) or None,
        "thought": _is_true(row, "thought") or None,
        "calls": None if (calls := _count(row, "calls")) == 1 else calls,
    }
    if (finish := _one_of(row, "finish", Finish) if row.get("finish") else None) != Finish.STOP:
        sample["finish"] = finish
    return sample | {name: value for name, value in optional.items() if value is not None}


class OwnRows:
    def __init__(self) -> None:
        self.settings: dict[str, Json] = {}  # By sweep: what the file says of it.
        self.simulated = False
        self.repeated = 0  # Rows that were passed over, since an earlier one holds their sample.
        self._seen: dict[int, int] = {}  # A hash of each sample, by a hash of its place.

    def read(self, row: FileRow) -> Iterator[Drawn]:
        sweep, pool = f"{row.need('sweep')} {row.get('model')}", _text(row, "pool")
        if sweep not in self.settings:
            given = {name: text for name in _SETTINGS if (text := _text(row, name))}
            self.settings[sweep] = given | {"unstopped": {}}
        if pool not in self.settings[sweep]["unstopped"] and (fair := _count(row, "unstopped")):
            self.settings[sweep]["unstopped"][pool] = fair
        self.simulated |= _is_true(row, "simulated")
        asked = AskedItem(
            _text(row, "item"), _text(row, "group"), _text(row, "prompt"), (_text(row, "reference"),)
        )
        reply = str(row.value("reply") or "")
        place = _count(row, "repeat") or 0, _count(row, "index") or 0
        reply, sample = unguarded(reply) if row.separator else reply, _sample(row)
        content = hash((reply, str(sample)))
        if (key := hash((sweep, asked.key, pool, *place))) not in self._seen:
            self._seen[key] = content
            yield Drawn(sweep, asked, pool, [reply], [sample], [], *place)
        elif self._seen[key] == content:
            self.repeated += 1
        else:
            raise row.fault(
                "an earlier row has another sample in the same place, as when the exports of two runs are "
                "joined. Import each by itself, and use `producer compare`."
            )
