"""Reads graded proofs: JSONL as published with DeepSeekMath-V2, or flat rows of JSONL or CSV."""

from dataclasses import replace
from pathlib import Path

from producer.inputs.records import FileRow, column_key, read_records
from worker.kinds.calibrate.planner import GradedProof

TOP_RATING = 7  # The olympiad scale.

_NESTED = "model_prediction"
_PROBLEM = ("question", "problem")
_PROOF = ("proof", f"{_NESTED}.proof")
_RATING = ("human_rating", f"{_NESTED}.human_rating", "rating")
_NAME = ("problem_idx", "id", "name")


def _graded(record: FileRow) -> GradedProof:
    if isinstance(nested := record.fields.get(_NESTED), dict):
        record = replace(record, fields=record.fields | {column_key(key): nested[key] for key in nested})
    problem, proof, written = (record.need(*column) for column in (_PROBLEM, _PROOF, _RATING))
    try:
        rating = float(written.replace(",", "."))  # No rating reaches a thousand, so a comma is decimal.
    except ValueError:
        rating = -1
    if not 0 <= rating <= TOP_RATING:
        raise record.fault(f"the rating {written[:40]!r} is not a number from 0 to {TOP_RATING}. Mend it.")
    name = record.get(*_NAME) or f"{Path(record.source).name}:{record.line}"
    return GradedProof(name=name, problem=problem, proof=proof, rating=rating)


def read_graded(path: Path) -> list[GradedProof]:
    return [_graded(record) for record in read_records(path, "graded proofs", [_PROBLEM, _PROOF, _RATING])]
