"""Reads graded proofs: JSONL as published with DeepSeekMath-V2, or flat rows of JSONL or CSV."""

from collections.abc import Callable, Sequence
from pathlib import Path

from producer.inputs.records import FileRow, read_records
from worker.kinds.calibrate.planner import GradedProof

TOP_RATING = 7  # The olympiad scale.

_NESTED = "model_prediction"
_PROBLEM = ("question", "problem")
_PROOF = ("proof", f"{_NESTED}.proof")
_RATING = ("human_rating", f"{_NESTED}.human_rating", "rating", f"{_NESTED}.rating")
_NAME = ("problem_idx", "id", "name")


def _number(written: str) -> float:
    try:
        return float(written.replace(",", "."))  # No rating reaches a thousand, so a comma is decimal.
    except ValueError:
        return -1


def _agreed(record: FileRow, what: str, names: Sequence[str], same: Callable[[str, str], bool]) -> str:
    """What these columns hold. If several are filled in, they must say the same."""
    text = record.need(*names)
    first, *others = (name for name in names if record.get(name))
    for other in others:
        if not same(text, record.get(other)):
            raise record.fault(
                f"{first} and {other} could both be the {what}, and they disagree: {text[:40]!r} and "
                f"{record.get(other)[:40]!r}. Remove or rename the one that is not."
            )
    return text


def _graded(record: FileRow) -> GradedProof:
    problem = _agreed(record, "problem", _PROBLEM, lambda one, other: one in other or other in one)
    proof = _agreed(record, "proof", _PROOF, lambda one, other: one.split() == other.split())
    written = _agreed(record, "rating", _RATING, lambda one, other: _number(one) == _number(other))
    if not 0 <= (rating := _number(written)) <= TOP_RATING:
        raise record.fault(f"the rating {written[:40]!r} is not a number from 0 to {TOP_RATING}. Correct it.")
    name = record.get(*_NAME) or f"{Path(record.source).name}:{record.line}"
    return GradedProof(name=name, problem=problem, proof=proof, rating=rating)


def read_graded(path: Path) -> list[GradedProof]:
    return [_graded(record) for record in read_records(path, "graded proofs", [_PROBLEM, _PROOF, _RATING])]
