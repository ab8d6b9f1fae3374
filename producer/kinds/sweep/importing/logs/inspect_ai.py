"""Inspect AI's logs: a zip archive with a member for each sample, or one JSON object."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import takewhile
from typing import Any

from models.exchange import OFF, SERVER_DEFAULT, Finish
from models.frozen import Json
from producer.inputs.archives import Archive
from producer.inputs.records import FileRow
from producer.inputs.rows import row_of
from producer.kinds.sweep.importing.drawn import AskedItem, Drawn, Grades, grade_of, whole_number
from producer.kinds.sweep.importing.layout import ending, label
from producer.kinds.sweep.importing.logs.intake import Intake, Unusable, keys_in, last_question, text_of
from producer.text.terminal import one_line

TOOL = "Inspect AI"
LAYOUT = {"id": "id", "question": "input", "answer": "target", "reply": "output", "grade": "scores"}
HEADERS = ("header.json", "_journal/start.json")  # A log that was never closed has only the second.

_MEMBER = re.compile(r"samples/(.*)_epoch_\d+\.json", re.S)
# Settings that leave the chance of each reply as it is. The effort makes a pool, not a sweep.
_NO_SETUP = {"max_connections", "adaptive_connections", "max_retries", "timeout", "attempt_timeout", "batch"}
_NO_SETUP |= {"seed", "cache", "cache_prompt", "logprobs", "top_logprobs", "num_choices", "reasoning_effort"}
_LIMITS = ("token_limit", "message_limit", "turn_limit", "time_limit", "working_limit", "cost_limit")
_COUNTS = ("input_tokens", "input_tokens_cache_read", "input_tokens_cache_write", "output_tokens")
_LETTERS = {"C": True, "I": False, "N": False}  # Correct, incorrect, no answer.


def is_log(row: FileRow) -> bool:
    return isinstance(spec := row.fields.get("eval"), dict) and spec.keys() >= {"task", "model", "dataset"}


def is_summary(row: FileRow) -> bool:
    """Whether it is one of the two files in which an eval set lists its tasks and its logs."""
    listed = next(iter(row.fields.values()), None)
    is_of_logs = isinstance(listed, dict) and listed.keys() >= {"eval", "status"}
    return is_of_logs or row.fields.keys() >= {"eval_set_id", "tasks"}


def _usage(row: FileRow, raw: Json) -> Counter[str]:
    """A call's tokens. Its total tells if the input holds the cached part, and the output the reasoning."""
    miss, hit, written, output, reasoning, total = (
        whole_number(row, name, raw.get(name)) or 0 for name in (*_COUNTS, "reasoning_tokens", "total_tokens")
    )
    if total != miss + hit + written + output:
        if hit <= miss and total - miss - output in (0, reasoning):
            miss -= hit
        if total == miss + hit + written + output + reasoning:
            output += reasoning
    return Counter(hit=hit, miss=miss, cache_write=written, output=output, reasoning=min(reasoning, output))


def _calls(row: FileRow) -> list[Json]:
    """The outputs of the solver's calls. The log's own sum of tokens also holds a grading model's."""
    events = row.fields.get("events") or ()
    solving = takewhile(lambda event: event.get("type") not in ("scorers", "scorer"), events)
    calls = [event["output"] for event in solving if event["event"] == "model" and not event.get("error")]
    return [call for call in calls or [row.fields.get("output") or {}] if call.get("choices")]


def _spent(row: FileRow, calls: list[Json]) -> Json:
    spent: Json = {} if len(calls) == 1 else {"calls": len(calls)}
    if (usages := [+_usage(row, call.get("usage") or {}) for call in calls]) and all(usages):
        spent["usage"] = dict(sum(usages, Counter[str]()))
    if 0 < (seconds := sum(float(call.get("time") or 0) for call in calls)) < 10**9:
        spent["seconds"] = round(seconds, 3)
    return spent


def _grades(scores: Json) -> Iterator[tuple[str, Any]]:
    for name, score in scores.items():
        if isinstance(value := score.get("value"), dict):
            yield from ((f"{name}.{part}", each) for part, each in value.items())
        else:
            yield name, value


def _failure(fields: Json) -> str | None:
    if fields.get("invalidation"):
        return "it was marked as invalid"
    if error := fields.get("error"):
        # The message may quote the whole request, with its line ends escaped, before the cause.
        return (
            one_line(str(error.get("message")).rpartition("\\n")[2].replace("\\'", "'"), 200)
            or "no reason was given"
        )
    return None


def _samples(row: FileRow, calls: list[Json]) -> tuple[list[str], list[Json]]:
    """The replies of one epoch. A call that gave several has no token counts for each."""
    fields, spent = row.fields, _spent(row, calls)
    output = fields.get("output") or {}
    if failure := _failure(fields):
        return [""], [spent | {"failure": failure, "finish": None}]
    choices = output.get("choices") or [{"message": {"content": ""}}]
    replies, samples = [text_of(choice["message"]["content"]) for choice in choices], []
    replies[0] = str(output.get("completion") or replies[0])  # A solver may have set it.
    for choice in choices:
        sample = dict(spent) if len(choices) == 1 else {}
        content = choice["message"]["content"]
        if sample.get("usage", {}).get("reasoning") or (
            isinstance(content, list) and any(part.get("type") == "reasoning" for part in content)
        ):
            sample["thought"] = True
        if finish := Finish.LENGTH if fields.get("limit") else ending(choice.get("stop_reason")):
            sample["finish"] = finish
        samples.append(sample)
    return replies, samples


def _asked(row: FileRow, layout: dict[str, str]) -> AskedItem:
    given = row.fields["input"]
    return AskedItem(
        row.need("id"),
        row.get(layout["group"]) if "group" in layout else "",
        (given if isinstance(given, str) else last_question(given)).strip(),
        keys_in(row, layout["answer"]),
        tuple(map(str, row.fields.get("choices") or ())),
    )


def _sweep(header: FileRow, intake: Intake) -> tuple[str, str]:
    """The log's sweep, and its pool."""
    spec, plan = header.fields["eval"], header.fields.get("plan") or {}
    steps = [[step["solver"], step.get("params") or {}] for step in plan.get("steps") or ()]
    if any(params.get("multiple_correct") for _, params in steps):
        raise Unusable(f"{header.source} asks for several choices at once, and a sweep votes on one answer.")
    config = (spec.get("model_generate_config") or {}) | (plan.get("config") or {})
    setup = {name: value for name, value in config.items() if name not in _NO_SETUP}
    setup |= {name: limit for name in _LIMITS if (limit := spec.get("config", {}).get(name))}
    setup |= {name: spec.get(name) for name in ("task_version", "task_args", "model_args")}
    effort = label(config.get("reasoning_effort") or SERVER_DEFAULT)
    sweep = intake.sweep(spec["model"], spec["task"], setup | {"solver": steps})
    return sweep, OFF if effort == "none" else effort


def _check_whole(header: FileRow, task: str, count: int, intake: Intake) -> None:
    spec, status = header.fields["eval"], header.get("status") or "started"
    if not count:
        raise Unusable(f"{header.source} holds no samples. Its status is {status[:20]!r}.")
    if status == "success":
        intake.unfinished[task] = ""
    elif intake.unfinished.get(task) != "":
        items = len(spec["dataset"].get("sample_ids") or ()) or spec["dataset"].get("samples") or 0
        planned = max(count, items * (spec.get("config", {}).get("epochs") or 1))
        intake.unfinished[task] = (
            f"{header.source} did not finish: its status is {status[:20]!r}, and it holds {count:,} of "
            f"{planned:,} samples." + " Those that end first tend to be easy." * (count < planned)
        )


def _read(header: FileRow, rows: Iterable[FileRow], intake: Intake) -> None:
    layout, (sweep, pool), count = intake.layout(LAYOUT), _sweep(header, intake), 0
    task = header.fields["eval"].get("task_id") or header.source  # A retry keeps it.
    for count, row in enumerate(rows, 1):  # noqa: B007
        asked, epoch = _asked(row, layout), whole_number(row, "epoch", row.value("epoch")) or 0
        grades: Grades = {
            name: _LETTERS.get(str(value), grade_of(value))
            for name, value in _grades(row.fields.get("scores") or {})
        }
        calls = _calls(row)
        intake.simulated |= any(call.get("response_id") == "simulated" for call in calls)
        drawn = Drawn(sweep, asked, pool, *_samples(row, calls), [grades], order=epoch)
        # A reply from Inspect's cache keeps its message's id, in whichever log it stands.
        origin = calls[-1]["choices"][0]["message"].get("id") if calls else None
        intake.add(row, (task, asked.id, epoch), drawn, origin)
    _check_whole(header, task, count, intake)


def read(rows: Iterator[FileRow], intake: Intake) -> None:
    for log in rows:
        samples = enumerate(log.fields.get("samples") or (), 1)
        _read(log, (row_of(log.source, at, sample, "sample") for at, sample in samples), intake)


def read_archive(archive: Archive, intake: Intake) -> None:
    header = archive.object_in(next(name for name in HEADERS if name in archive.sizes))
    header.source = str(archive.path)
    members = {name: _MEMBER.fullmatch(name) for name in archive.sizes if re.match(r"samples/.*[^/]$", name)}
    if not all(members.values()):
        raise Unusable(
            f"{archive.path} keeps its samples in an unknown layout. Use `inspect log convert --to json`."
        )
    # Members stand in the order in which they ended.
    places = {str(own): at for at, own in enumerate(header.fields["eval"]["dataset"].get("sample_ids") or ())}
    order = {name: places.get(found[1], 0) for name, found in members.items() if found}
    _read(header, map(archive.object_in, sorted(order, key=order.__getitem__)), intake)
