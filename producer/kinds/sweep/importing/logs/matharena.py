"""MathArena's published outputs, which have a row for each answer of each model."""

import re
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

from models.exchange import SERVER_DEFAULT
from models.frozen import Json
from producer.inputs.records import FileRow
from producer.kinds.sweep.importing.drawn import AskedItem, Drawn, grade_of, stem, whole_number
from producer.kinds.sweep.importing.logs.intake import Intake, Unusable, keys_in, text_of

TOOL = "MathArena"
LAYOUT = {"id": "problem_idx", "question": "problem", "answer": "gold_answer", "reply": "answer"}
LAYOUT |= {"model": "model_name", "input_tokens": "input_tokens", "output_tokens": "output_tokens"}
LAYOUT |= {"grade": "correct"}

_SHARD = re.compile(r"\w+-\d{5}-of-\d{5}.*")
_IN_PARTS = re.compile(r'\[\{"type": "')


def is_log(row: FileRow) -> bool:
    return row.fields.keys() >= {"problem_idx", "model_name", "idx_answer", "answer"}


def _suite(path: Path) -> str:
    """The file's name. Hugging Face calls every data set's file the same, so there it is the folder's."""
    if not _SHARD.fullmatch(path.name):
        return stem(path)
    folders = [part for part in path.absolute().parent.parts if part != "data"]
    return folders[-3] if folders[-2:-1] == ["snapshots"] else folders[-1]


def _price(row: FileRow) -> dict[str, str]:
    """The model's price, which the rows give for a million tokens."""
    read, written = row.get("input_cost_per_tokens"), row.get("output_cost_per_tokens")
    return {"price": f"{read},{read},{written}"} if read and written else {}


def _sample(row: FileRow) -> Json:
    """Its tokens. MathArena writes 0 where it has no count."""
    read, output = (whole_number(row, name, row.value(name)) for name in ("input_tokens", "output_tokens"))
    return {"usage": {"output": output} | ({"miss": read} if read else {})} if output else {}


def _reply(row: FileRow) -> str:
    reply = row.value("answer")
    return text_of(row.listed("answer") or reply if _IN_PARTS.match(str(reply)[:20]) else reply)


def read(rows: Iterator[FileRow], intake: Intake) -> None:
    first, layout = next(rows), intake.layout(LAYOUT)
    if layout["answer"] == "gold_answer" and (
        "formal_statement" in first.fields or "gold_answer" not in first.fields
    ):
        raise Unusable(f"{first.source} holds proofs, not final answers, so there is nothing to vote on.")
    suite = _suite(Path(first.source))
    for row in chain([first], rows):
        sweep = intake.sweep(
            row.need("model_name"), suite, {"config": row.get("model_config")}, **_price(row)
        )
        group = row.get(layout["group"]) if "group" in layout else ""
        asked = AskedItem(row.need("problem_idx"), group, row.get("problem"), keys_in(row, layout["answer"]))
        number = whole_number(row, "idx_answer", row.value("idx_answer")) or 0
        grades = [{"correct": grade_of(row.value("correct"))}] if row.get("correct") else []
        drawn = Drawn(sweep, asked, SERVER_DEFAULT, [_reply(row)], [_sample(row)], grades, order=number)
        intake.add(row, (asked.key, number), drawn)
