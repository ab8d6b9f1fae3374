"""The documents of `--reference`, as one text."""

from collections.abc import Sequence
from pathlib import Path

from models.errors import UserError
from producer.inputs.documents import Reading, read_reference
from worker.proof.replies.sections import quote

MAX_REFERENCE_BYTES = 2_000_000  # More than half of the largest context, which is all that they may fill.


def read_references(paths: Sequence[Path]) -> Reading:
    readings = [read_reference(path) for path in paths]
    text = "\n\n".join(quote(path.name, each.text) for path, each in zip(paths, readings, strict=True))
    if len(text.encode()) > MAX_REFERENCE_BYTES:
        raise UserError(f"The references are over the limit of {MAX_REFERENCE_BYTES:,} bytes. Give fewer.")
    return Reading(text, tuple(warning for each in readings for warning in each.warnings))
