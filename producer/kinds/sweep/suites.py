"""Builds a suite's items, in the order that the seed gives them."""

import hashlib
import json
from dataclasses import dataclass
from pathlib import Path
from string import ascii_uppercase

from jinja2 import Environment, TemplateSyntaxError, meta

from models.errors import UserError
from models.textfile import decode, read_bytes, read_text
from producer.inputs import records
from producer.kinds.sweep import graders
from producer.kinds.sweep.choices import COUNTDOWN_SIZES, SweepFlags, shipped
from producer.kinds.sweep.download import cached_download
from producer.kinds.sweep.problems import (
    COLUMNS,
    Problem,
    check_reference,
    infer_answers,
    mapped_columns,
    read_problems,
)
from worker.kinds.sweep import countdown
from worker.kinds.sweep.design import Answers, DataSource, Grader, Item
from worker.planning.templates import MAX_PROMPT_BYTES, Templates

COUNTDOWN_ITEMS = 12  # When --n is not given. Other suites are then taken whole.
TEMPLATE = "sweep"


@dataclass(frozen=True)
class Suite:
    items: list[Item]  # All of a file's, so that an extension needs no file.
    template: str
    source: DataSource
    grader: Grader


def _sha256(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def items_hash(items: list[Item]) -> str:
    return _sha256(json.dumps([vars(item) for item in items]))


def _suite(items: list[Item], template: str, grader: Grader, data_sha256: str | None = None) -> Suite:
    key = items_hash(items)
    source = DataSource(key=key[:16], data_sha256=data_sha256 or key, prompt_sha256=_sha256(template))
    return Suite(items, template, source, grader)


def _template(path: Path | None, answers: Answers, hidden: tuple[str, ...] = ()) -> str:
    """The shipped prompt for this kind of answer, or the user's, which must not show the `hidden` columns."""
    if path is None:
        return str(shipped()["prompts"].get(answers, shipped()["prompts"][Answers.EXACT]))
    template = read_text(path, "prompt", MAX_PROMPT_BYTES).strip()
    try:
        used = meta.find_undeclared_variables(Environment().parse(template))
    except TemplateSyntaxError as error:
        raise UserError(
            f"{path}, line {error.lineno}: {error.message} Put LaTeX that holds {{{{ inside {{% raw %}}."
        ) from None
    if not used:
        raise UserError(
            f"{path} would ask the same of every item. Put in a field, such as {{{{ question }}}}."
        )
    if leaked := used & {*map(records.column_key, hidden)}:
        raise UserError(f"{path} would show the model the answer key. Remove {{{{ {leaked.pop()} }}}}.")
    return template


def countdown_items(suite: str, seed: int, count: int, template: str) -> list[Item]:
    """An item depends on its place alone, so a longer sweep starts with the same ones."""
    templates = Templates({TEMPLATE: template})
    puzzles = (countdown.generate(COUNTDOWN_SIZES[suite], f"{suite}/{seed}/{at}") for at in range(count))
    return [
        Item(
            id=str(number),
            prompt=templates.render(TEMPLATE, numbers=numbers, target=target),
            reference=str(target),
            numbers=numbers,
        )
        for number, (numbers, target) in enumerate(puzzles, 1)
    ]


def _item(problem: Problem, templates: Templates) -> Item:
    options = list(zip(ascii_uppercase, problem.choices, strict=False))
    values = problem.record.fields | {"question": problem.question, "options": options}
    try:
        prompt = templates.render(TEMPLATE, **values)
    except UserError as error:
        cause = error.__context__
        raise problem.record.fault(f"the prompt cannot be filled in: {cause}. Mend the prompt.") from None
    return Item(
        id=problem.id,
        prompt=prompt,
        reference=problem.reference,
        group=problem.group,
        choices=problem.choices,
    )


def _data_file(choices: SweepFlags) -> Path:
    if choices.data:
        return choices.data
    if public := shipped()["suites"].get(choices.suite):
        return cached_download(f"{choices.suite}.jsonl", public["url"], public["sha256"])
    raise UserError("The custom suite needs your problems. Pass --data FILE, in JSONL or CSV.")


def _grader(choices: SweepFlags, problems: list[Problem]) -> Grader:
    graders.check_only_one(choices.grader, choices.answers)
    if choices.grader:
        return graders.own_command(choices.grader)
    usual = shipped()["suites"].get(choices.suite, {}).get("answers")
    return graders.built_in(Answers(choices.answers or usual or infer_answers(problems)))


def _from_file(choices: SweepFlags) -> Suite:
    path, mapped = _data_file(choices), mapped_columns(choices.columns)
    columns = COLUMNS | mapped
    data = read_bytes(path, "data file", records.MAX_BYTES)
    text = decode(data, f"The data file {path}")
    problems = read_problems(
        records.parse_records(text, str(path), [columns["question"], columns["answer"]]), mapped
    )
    if choices.suite == "math500" and choices.levels:
        levels = {f"{prefix}{level}" for level in choices.levels for prefix in ("", "Level ")}
        problems = [problem for problem in problems if problem.record.need("level") in levels]
        if not problems:
            raise UserError(f"{path} has no problem at those levels. Change --levels.")
    grader = _grader(choices, problems)
    for problem in problems:
        check_reference(problem, grader.answers)
    problems.sort(key=lambda problem: _sha256(f"{choices.seed}/{problem.id}"))
    lettered = grader.answers is Answers.COMMAND and any(problem.choices for problem in problems)
    usual = Answers.CHOICE if lettered else grader.answers
    template = _template(choices.prompt, usual, columns["answer"])
    templates = Templates({TEMPLATE: template})
    items = [_item(problem, templates) for problem in problems]
    if grader.answers is Answers.COMMAND:
        graders.grade_key(items[0], grader)
    elif grader.answers is Answers.LATEX and choices.suite == "custom":
        for problem, item in zip(problems[: choices.n], items, strict=False):
            if not graders.grade_key(item, grader).right:
                raise problem.record.fault(
                    f"the answer {item.reference!r} is not readable LaTeX. Mend it, or pass --answers exact."
                )
    return _suite(items, template, grader, hashlib.sha256(data).hexdigest())


def load(choices: SweepFlags) -> Suite:
    if choices.suite not in COUNTDOWN_SIZES:
        return _from_file(choices)
    template = _template(choices.prompt, Answers.COUNTDOWN)
    items = countdown_items(choices.suite, choices.seed, choices.n or COUNTDOWN_ITEMS, template)
    return _suite(items, template, graders.built_in(Answers.COUNTDOWN))
