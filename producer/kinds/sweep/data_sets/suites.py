"""Builds a suite's items, in the order that the seed gives them."""

import gc
import hashlib
import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice

from pydantic_core import to_json

from models.errors import UserError
from models.exchange import Message
from models.frozen import Json
from producer.inputs import hub, records
from producer.inputs.records import FileRow
from producer.kinds.sweep.data_sets import choice_keys, puzzles, shots
from producer.kinds.sweep.data_sets.columns import layout_of, mapped_columns, required
from producer.kinds.sweep.data_sets.download import cached_download
from producer.kinds.sweep.data_sets.problems import DataProblem, check_reference, infer_answers, problems_in
from producer.kinds.sweep.data_sets.prompts import ItemPrompt
from producer.kinds.sweep.options import graders
from producer.kinds.sweep.options.choices import COUNTDOWN_SIZES, MAX_SHOTS, SweepOptions, shipped
from producer.text.shares import percent
from worker.kinds.sweep import latex
from worker.kinds.sweep.design import Answers, DataSource, Grader, Item

COUNTDOWN_ITEMS = 12  # When --n is not given. Other suites are then taken whole.
MAX_BYTES = 200_000_000  # Of a data set, unpacked. It is held in memory while the run is drafted.
KEYS_SAMPLED = 500  # For a warning about their kind.


@dataclass(frozen=True)
class Suite:
    items: list[Json]  # Each as an `Item` is stored. All of a file's, so that an extension needs no file.
    template: str
    source: DataSource
    grader: Grader
    shots: tuple[Message, ...] = ()
    warnings: list[str] = field(default_factory=list)


def sha256(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def stored_item(problem: DataProblem, prompt: ItemPrompt) -> Json:
    """An `Item` as it is stored. Making one and dumping it would double the time to the first call."""
    item: Json = {"id": problem.id, "prompt": prompt.of(problem), "reference": problem.keys[0]}
    if problem.group:
        item["group"] = problem.group
    if problem.choices:
        item["choices"] = list(problem.choices)
    if len(problem.keys) > 1:
        item["also"] = list(problem.keys[1:])
    if problem.before:
        item["before"] = [{"role": turn.role, "content": turn.content} for turn in problem.before]
    return item


def rows_of(flags: SweepOptions, header: Sequence[records.Column]) -> tuple[list[FileRow], str]:
    """The data set's rows, and the SHA-256 of its file, or of the rows where there is none."""
    path = flags.data
    if str(path).startswith(hub.PREFIX):
        rows = list(hub.hub_rows(str(path), flags.hf_config, flags.hf_split, MAX_BYTES))
        return rows, sha256(json.dumps([row.fields for row in rows], default=str))
    if flags.hf_config or flags.hf_split:
        raise UserError("--hf-config and --hf-split go with --data hf:OWNER/NAME. Leave them out.")
    if not path and (public := shipped()["suites"].get(flags.suite)):
        path = cached_download(f"{flags.suite}.jsonl", public["url"], public["sha256"])
    if not path:
        raise UserError("The custom suite needs your problems. Pass --data FILE, in JSONL, CSV or Parquet.")
    return records.hashed_records(path, "data file", header, MAX_BYTES)


def _at_levels(problems: list[DataProblem], flags: SweepOptions) -> list[DataProblem]:
    if flags.suite != "math500" or not flags.levels:
        return problems
    levels = {f"{prefix}{level}" for level in flags.levels for prefix in ("", "Level ")}
    if not (kept := [problem for problem in problems if problem.record.need("level") in levels]):
        raise UserError(f"{problems[0].record.source} has no problem at those levels. Change --levels.")
    return kept


def _grader(flags: SweepOptions, problems: list[DataProblem], judged: Grader | None) -> Grader:
    graders.check_only_one(flags.grader, flags.answers, flags.judge)
    if flags.grader:
        return graders.own_command(flags.grader)
    usual = shipped()["suites"].get(flags.suite, {}).get("answers")
    return judged or graders.built_in(Answers(flags.answers or usual or infer_answers(problems)))


def _letter(
    problems: Sequence[DataProblem], flags: SweepOptions, prompt: ItemPrompt, warnings: list[str]
) -> None:
    """Shuffles the choices if need be, and makes each key the letter under which its choice is shown."""
    if not (problems := [problem for problem in problems if problem.choices]):
        return
    right_first = all(problem.right == (0,) and not problem.listed for problem in problems)
    choice_keys.read_keys(problems, flags.key_is, warnings)
    tells = right_first or choice_keys.order_tells(problems)
    if (flags.shuffle or right_first) and not prompt.shows_options:
        raise UserError(f"{flags.prompt} does not show the choices in their new order. Loop over `options`.")
    shuffled = tells and prompt.shows_options if flags.shuffle is None else flags.shuffle
    if tells and not (right_first and shuffled) and not flags.shuffle:
        hint = (
            "so the choices are shuffled; --no-shuffle keeps their order" if shuffled else "and stays there"
        )
        warnings.append(f"The right choice nearly always stands in the same place, {hint}.")
    for problem in problems:
        if shuffled:
            choice_keys.shuffle(problem, flags.seed)
        choice_keys.letter_keys(problem)


def _key_warnings(problems: Sequence[DataProblem], answers: Answers) -> Iterator[str]:
    if several := next((each for each in problems if len(each.keys) > 1 and not each.choices), None):
        yield f"A list of keys, as item {several.id} has, means that any one of them is right."
    sampled = problems[:KEYS_SAMPLED] if answers is Answers.LATEX else ()
    if prose := [each for each in sampled if latex.has_words(latex.plain(each.reference))]:
        yield (
            f"{percent(len(prose) / len(sampled))} of the keys hold words, as item {prose[0].id}'s does, and "
            "only the same wording will match them. --judge MODEL grades by meaning."
        )


def shots_of(
    flags: SweepOptions, prompt: ItemPrompt, lettered: bool, asked: Sequence[DataProblem]
) -> tuple[Message, ...]:
    if not flags.few_shot:
        if flags.shots:
            raise UserError("--shots counts the examples of a file. Name it with --few-shot FILE.")
        return ()
    mapped = {
        name: each for name, each in mapped_columns(flags.columns).items() if name not in ("id", "group")
    }
    header = [(*names, turn) for names, turn in zip(required(mapped), ("role", "content"), strict=True)]
    stream = records.stream_records(flags.few_shot, "file of examples", header, MAX_BYTES)
    rows, source = list(islice(stream, 10 * MAX_SHOTS)), str(flags.few_shot)
    if turns := shots.turns_in(rows):
        turns = turns[: 2 * shots.how_many(flags.shots, len(turns) // 2, source)]
        questions = {turn.content for turn in turns[::2]}
    elif not asked:
        raise UserError(f"Countdown's examples are messages. Give each row of {source} a role and a content.")
    else:
        layout = layout_of(rows, mapped)
        examples = problems_in(rows, layout)
        if lettered:
            _letter(examples, flags, prompt, [])
        examples = examples[: shots.how_many(flags.shots, len(examples), source)]
        turns = [turn for example in examples for turn in shots.worked(example, layout, prompt)]
        shown = {(example.question, *sorted(example.choices)) for example in examples}
        questions = {each.question for each in asked if (each.question, *sorted(each.choices)) in shown}
    if leak := next((problem for problem in asked if problem.question in questions), None):
        raise leak.record.fault(
            f"this question is also an example in {source}. Take examples from other data."
        )
    return tuple(turns)


def source_of(items: list[Json], data_sha256: str, prompt: ItemPrompt) -> DataSource:
    key = hashlib.sha256(to_json(items)).hexdigest()[:16]
    return DataSource(key=key, data_sha256=data_sha256, prompt_sha256=sha256(prompt.source))


def _from_file(flags: SweepOptions, judged: Grader | None) -> Suite:
    rows, data_sha256 = rows_of(flags, required(mapped_columns(flags.columns)))
    layout = layout_of(rows, mapped_columns(flags.columns))
    problems = _at_levels(problems_in(rows, layout), flags)
    grader, warnings = _grader(flags, problems, judged), list[str]()
    for problem in problems:
        check_reference(problem, grader.answers)
    has_choices = any(problem.choices for problem in problems)
    grades_any = grader.answers in (Answers.COMMAND, Answers.JUDGE)
    asks = Answers.CHOICE if has_choices and grades_any else grader.answers
    prompt = ItemPrompt(flags.prompt, asks, layout.secret)
    # A user's own grader is handed the keys as the file has them, unless the choices have to move.
    as_written = grader.answers is Answers.COMMAND and not (layout.wrong or flags.shuffle or flags.key_is)
    if lettered := asks is Answers.CHOICE and has_choices and not as_written:
        _letter(problems, flags, prompt, warnings)
    elif flags.key_is or flags.shuffle:
        raise UserError("--key-is and --shuffle are for choices, and none are asked. Check --columns.")
    warnings += _key_warnings(problems, grader.answers)
    problems.sort(key=lambda problem: hashlib.sha256(f"{flags.seed}/{problem.id}".encode()).digest())
    items = [stored_item(problem, prompt) for problem in problems]
    if grader.answers is Answers.COMMAND:
        graders.grade_key(Item.model_validate(items[0]), grader)
    source = source_of(items, data_sha256, prompt)
    return Suite(items, prompt.source, source, grader, shots_of(flags, prompt, lettered, problems), warnings)


def _generated(flags: SweepOptions) -> Suite:
    prompt = ItemPrompt(flags.prompt, Answers.COUNTDOWN, set())
    items = puzzles.items(flags.suite, flags.seed, flags.n or COUNTDOWN_ITEMS, prompt.source)
    key = puzzles.sha256(items)
    return Suite(
        items,
        prompt.source,
        DataSource(key=key[:16], data_sha256=key, prompt_sha256=sha256(prompt.source)),
        graders.built_in(Answers.COUNTDOWN),
        shots_of(flags, prompt, False, ()),
    )


def load(flags: SweepOptions, judged: Grader | None = None) -> Suite:
    """The suite that the flags ask for. `judged` is the grader that --judge asks for."""
    gc.disable()  # Rows hold no cycles, and looking for some takes a third of the time.
    try:
        return _generated(flags) if flags.suite in COUNTDOWN_SIZES else _from_file(flags, judged)
    finally:
        gc.enable()
