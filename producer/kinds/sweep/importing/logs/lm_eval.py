"""lm-eval's `samples_TASK_TIME.jsonl`, which has a row for each item under each filter."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Self

from models.exchange import SERVER_DEFAULT
from models.frozen import Json
from producer.inputs.records import FileRow, file_hash, stream_records
from producer.inputs.rows import unpacked
from producer.kinds.sweep.data_sets.columns import COLUMNS
from producer.kinds.sweep.importing.drawn import UNNAMED_MODEL, AskedItem, Drawn, Grades, grade_of, stem
from producer.kinds.sweep.importing.logs.intake import Intake, Unusable, keys_in, last_question

TOOL = "lm-eval"
LAYOUT = {"id": "doc_id", "question": "doc", "answer": "target", "reply": "resps", "grade": "metrics"}

_NAME = re.compile(r"samples_(.+)_(\d{4}-\d\d-\d\dT[\d.-]+)\.jsonl(?:\.gz)?")
_OF_ALL_REPEATS = {"majority_vote", "custom"}  # Filters that need not give the first reply's answer.
_SPELLED_KEYS = re.compile(r"""\[['"]""")


def is_log(row: FileRow) -> bool:
    return row.fields.keys() >= {"doc_id", "target", "resps", "filtered_resps"}


def is_summary(row: FileRow) -> bool:
    """Whether it is the results file that stands beside the samples."""
    return row.fields.keys() >= {"results", "configs", "n_shot"}


@dataclass(frozen=True)
class _Run:
    """The run of one task, from the name of its samples' file and the results file of the same time."""

    task: str
    summary: Json

    @classmethod
    def of(cls, path: Path) -> Self:
        if not (named := _NAME.fullmatch(path.name)):
            return cls(stem(path), {})
        beside = sorted(path.parent.glob(f"*_{named[2]}.json"))
        found = filter(is_summary, (next(stream_records(each, "results file", ())) for each in beside))
        return cls(named[1], next((row.fields for row in found), {}))

    @property
    def config(self) -> Json:
        config: Json = self.summary.get("configs", {}).get(self.task) or {}
        return config

    @property
    def suite(self) -> str:
        """The outermost group that the task belongs to, or else the task."""
        groups, name = self.summary.get("group_subtasks") or {}, self.task
        for _ in groups:
            name = next((group for group, members in groups.items() if name in members), name)
        return name

    @property
    def setup(self) -> Json:
        asked = (self.config.get("generation_kwargs") or {}).items()
        setup = {name: value for name, value in asked if name != "until"}
        setup |= {name: self.summary.get(name) for name in ("system_instruction", "fewshot_as_multiturn")}
        return setup | {
            "shots": self.config.get("num_fewshot"),
            "chat_template": self.summary.get("chat_template") is not None,
            "model_args": _without_address(self.summary.get("config", {}).get("model_args")),
        }

    def grades_the_first(self, name: str) -> bool:
        """Whether a filter's grade is known to be that of the first of several replies."""
        steps = [each["filter"] for each in self.config.get("filter_list") or () if each["name"] == name]
        if not steps:
            return name == "none"
        return _OF_ALL_REPEATS.isdisjoint(step["function"] for step in steps[0])


def _without_address(given: str | Json | None) -> list[str]:
    """A model's arguments, without those that only say how it is reached."""
    pairs = given.split(",") if isinstance(given, str) else [f"{a}={b}" for a, b in (given or {}).items()]
    apart = ("base_url=", "api_key=", "num_concurrent=", "max_retries=", "timeout=", "batch_size=", "seed=")
    return sorted(pair for pair in pairs if not pair.startswith(apart))


def _replies(row: FileRow) -> list[str]:
    first, *others = row.fields["resps"]
    if others or not first or not isinstance(first, list) or not all(isinstance(each, str) for each in first):
        raise Unusable(
            f"{row.source} holds log-likelihoods, not replies, so there is nothing to grade or vote on. Run "
            "a task whose output_type is generate_until."
        )
    return first


def _question(row: FileRow) -> str:
    """The question in the data set's row, or else the prompt. A chat's prompt is its messages as JSON."""
    for name in COLUMNS["question"]:
        if isinstance(text := row.value(f"doc.{name}"), str) and text.strip():
            return text.strip()
    prompt = row.value("arguments.gen_args_0.arg_0") or row.value("arguments.0.0") or ""
    if isinstance(prompt, list) and isinstance(messages := unpacked(prompt[0]), list):
        return last_question(messages).strip()
    return str(prompt).strip()


def _grades(row: FileRow, run: _Run, replies: int) -> Grades:
    name = row.get("filter") or "none"
    # Older releases do not list the metrics.
    metrics = row.fields.get("metrics") or [each["metric"] for each in run.config.get("metric_list") or ()]
    of_one = replies == 1 or run.grades_the_first(name)
    return {
        metric if name == "none" else f"{metric}, {name}": grade_of(row.value(metric)) if of_one else None
        for metric in metrics
        if row.value(metric) is not None
    }


def read(rows: Iterator[FileRow], intake: Intake) -> None:
    _replies(first := next(rows))
    layout, run = intake.layout(LAYOUT), _Run.of(Path(first.source))
    if model := run.summary.get("model_name"):
        sweep = intake.sweep(model, run.suite, run.setup)
    else:
        sweep = intake.sweep(UNNAMED_MODEL, run.suite, {"file": first.source})
        intake.warnings.append(f"No results file beside {first.source} names its model.")
    # A second run gives the first one's replies again if it shares its cache, or may if it shares its seed.
    origin = run.summary.get("config", {}).get("use_cache") or file_hash(Path(first.source))
    for row in chain([first], rows):
        if _SPELLED_KEYS.match(str(target := row.fields["target"])):  # lm-eval writes a list as Python does.
            row.fields["target"] = unpacked(target)
        group = row.get(layout["group"]) if "group" in layout else ""
        group = "/".join(filter(None, (run.task if run.task != run.suite else "", group)))
        asked = AskedItem(row.need("doc_id"), group, _question(row), keys_in(row, layout["answer"]))
        replies = _replies(row)
        samples: list[Json] = [{} for _ in replies]
        drawn = Drawn(sweep, asked, SERVER_DEFAULT, replies, samples, [_grades(row, run, len(replies))])
        intake.add(row, (origin, asked.key), drawn)
