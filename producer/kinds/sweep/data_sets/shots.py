"""Worked examples, which go before every question as turns of the conversation."""

from collections.abc import Sequence

from models.errors import UserError
from models.exchange import Message
from producer.inputs.records import FileRow
from producer.kinds.sweep.data_sets import cells
from producer.kinds.sweep.data_sets.columns import DataLayout
from producer.kinds.sweep.data_sets.problems import DataProblem
from producer.kinds.sweep.data_sets.prompts import ItemPrompt
from producer.kinds.sweep.options.choices import MAX_SHOTS
from worker.kinds.sweep.markers import offered


def turns_in(records: Sequence[FileRow]) -> list[Message] | None:
    """What a file of messages holds: one in each row, or a list in each. None for a file of problems."""
    first = records[0]
    if first.value("role") is not None:
        turns = [cells.turn_of(record, record.fields) for record in records]
    elif (listed := first.listed("messages")) and cells.turn_of(first, listed[-1]).role == "assistant":
        turns = [
            cells.turn_of(record, turn) for record in records for turn in record.listed("messages") or [0]
        ]
    else:
        return None
    if [turn.role for turn in turns] != ["user", "assistant"] * (len(turns) // 2):
        raise UserError(
            f"{first.source} must hold a user's turn, then the assistant's, and so on in pairs. "
            "A system prompt goes in --system."
        )
    return turns


def how_many(wanted: int | None, available: int, source: str) -> int:
    if wanted and wanted > available:
        raise UserError(f"{source} has only {available:,} examples. Lower --shots.")
    if not wanted and available > MAX_SHOTS:
        raise UserError(f"{source} has over {MAX_SHOTS} examples. Take the first few, as with --shots 5.")
    return wanted or available


def worked(problem: DataProblem, layout: DataLayout, prompt: ItemPrompt) -> tuple[Message, Message]:
    """The problem as an item is asked, and its solution ending as a reply should."""
    key = problem.reference
    solution = problem.record.get("reply", "solution")
    if not solution and "####" in (cell := cells.keys_in(problem.record, layout.answer)[0]):
        solution = cell
    if offered(solution) is None:
        ending = rf"\boxed{{{key}}}" if r"\boxed" in prompt.source else f"#### {key}"
        solution = f"{solution}\n\n{ending}".strip()
    return Message(role="user", content=prompt.of(problem)), Message(role="assistant", content=solution)
