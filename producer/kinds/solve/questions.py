"""Reads questions as a sweep reads its problems, but for the key, and makes a suite of them."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby
from pathlib import Path

from models.errors import UserError
from models.textfile import read_text
from producer.inputs.records import FENCE, FileRow, column_key
from producer.kinds.sweep.data_sets import suites
from producer.kinds.sweep.data_sets.columns import COLUMNS, DataLayout, layout_of, mapped_columns, required
from producer.kinds.sweep.data_sets.problems import DataProblem, problems_in
from producer.kinds.sweep.data_sets.prompts import ItemPrompt
from producer.kinds.sweep.options import graders
from producer.kinds.sweep.options.choices import SweepOptions
from worker.kinds.sweep.design import Answers


def _is_heading(line: str, separator: str) -> bool:
    return any(column_key(cell) in COLUMNS["question"] for cell in line.split(separator))


def _lines(path: Path) -> tuple[list[FileRow], str] | None:
    """The rows of a text with one question a line, and its hash. None if it is a table in a .txt file."""
    text = read_text(path, "file of questions", suites.MAX_BYTES)
    numbered = [(at, line) for at, line in enumerate(text.split("\n"), 1) if not FENCE.fullmatch(line)]
    blocks = [[*lines] for filled, lines in groupby(numbered, lambda line: bool(line[1].strip())) if filled]
    first = blocks[0][0][1] if blocks else ""
    if "\t" in first and _is_heading(first, "\t"):
        return None
    if len(blocks) > 1 and (long := next((block for block in blocks if len(block) > 1), None)):
        raise UserError(
            f"{path} has empty lines, so lines {long[0][0]} and {long[1][0]} may be one question or two. "
            "Put each question on one line and remove the empty ones, or use CSV or JSONL."
        )
    lines = [line for block in blocks for line in block][_is_heading(first, "\n") :]
    if not lines:
        raise UserError(f"{path} has no question. Put one on each line.")
    return [FileRow(str(path), at, {"question": line}) for at, line in lines], suites.sha256(text)


def _without_key(rows: list[FileRow], layout: DataLayout) -> list[DataProblem]:
    if layout.wrong and not layout.choices:
        raise rows[0].fault(
            f"{layout.wrong[0]} holds wrong choices, so the right one would have to come from the key. "
            "Put all the choices in one column, named choices."
        )
    rivals = {field: others for field, others in layout.rivals.items() if field != "answer"}
    return problems_in(rows, replace(layout, answer="", wrong=(), rivals=rivals))


def _warnings(layout: DataLayout, lettered: bool, prompt: ItemPrompt, answers: Answers) -> Iterator[str]:
    if layout.answer:
        yield (
            f"The column {layout.answer} is taken for a key, and is neither read nor sent. To score "
            "answers against it, use `producer sweep`."
        )
    if lettered and answers is not Answers.CHOICE and not prompt.is_own:
        yield f"The choices are not shown, since the answers are {answers}. --answers choice shows them."


def load(flags: SweepOptions, template: str | None, answers: Answers | None) -> suites.Suite:
    """The questions in the file's order. `template` and `answers` are a sweep's, and flags win over them."""
    mapped = mapped_columns(flags.columns)
    is_text = flags.data and flags.data.suffix.lower() == ".txt"
    lines = _lines(flags.data) if flags.data and is_text else None
    rows, data_sha256 = lines or suites.rows_of(flags, required(mapped)[:1])
    layout = layout_of(rows, mapped, needed=("question",))
    problems = _without_key(rows, layout)
    has_choices = any(problem.choices for problem in problems)
    answers = Answers(flags.answers or answers or (Answers.CHOICE if has_choices else Answers.LATEX))
    asks = Answers.CHOICE if has_choices and answers in (Answers.COMMAND, Answers.JUDGE) else answers
    prompt = ItemPrompt(flags.prompt or template, asks, layout.secret)
    items = [suites.stored_item(problem, prompt) for problem in problems]
    return suites.Suite(
        items,
        prompt.source,
        suites.source_of(items, data_sha256, prompt),
        graders.built_in(answers),
        suites.shots_of(flags, prompt, has_choices and asks is Answers.CHOICE, problems),
        list(_warnings(layout, has_choices, prompt, asks)),
    )
