"""How the shared commands show, write and extend a solve."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from rich.console import Group, RenderableType
from rich.text import Text

from models.frozen import Json
from models.store.stored_run import StoredRun
from producer.context import Context
from producer.kinds.contract import Hooks, Revision
from producer.kinds.solve import wording
from producer.kinds.solve.answers import Answer, Status, answers_of
from producer.kinds.solve.like import Like
from producer.kinds.sweep.hooks import HOOKS as SWEEP_HOOKS
from producer.kinds.sweep.output.views import drawn
from producer.text.spreadsheet import write_csv
from producer.text.terminal import plain
from worker.kinds.sweep.design import Batch

SHOWN = 30  # Answers in a terminal.
_SETTINGS = {"model", "stop", "ties", "select", "temperature", "top_p", "top_k", "system"}


def _fields(run: StoredRun) -> Json:
    answers, like, sweep = answers_of(run), Like.of(run), Batch.of(run.spec).sweeps[0]
    return {
        "questions": len(answers),
        "answered": sum(answer.status is Status.ANSWERED for answer in answers),
        "settings": sweep.model_dump(mode="json", include=_SETTINGS)
        | {"arm": sweep.arms[0].name, "answers": sweep.grader.answers, "max_tokens": sweep.guard.cap},
        "like": like and like.stored(),
        "summary": list(wording.summary(answers, like, Batch.of(run.spec))),
        "answers": [answer.fields() for answer in answers],
    }


def _settings(run: StoredRun) -> Text:
    return Text(plain(wording.settings_line(Batch.of(run.spec).sweeps[0], Like.of(run))))


def _board(run: StoredRun) -> RenderableType:
    finished = f"{run.lane_counts()[0]:,} of {Batch.of(run.spec).trials:,} questions finished"
    return Group(_settings(run), Text(finished))


def _closing(run: StoredRun) -> RenderableType:
    answers, like = answers_of(run), Like.of(run)
    first = wording.answers_table(answers[:SHOWN])
    if len(answers) > SHOWN:
        first = replace(first, title=f"The first {SHOWN} answers; answers.csv has all")
    parts: list[RenderableType] = [_settings(run), Text(), *drawn(first), Text()]
    if (agreement := wording.agreement_table(answers, like)).rows:
        parts += [*drawn(agreement), Text(agreement.legend, "dim"), Text()]
    return Group(*parts, *map(Text, wording.summary(answers, like, Batch.of(run.spec))))


def _row(answer: Answer, simulated: bool) -> Iterator[tuple[str, object]]:
    for name, value in answer.fields().items():
        if name == "reliability_interval":
            yield from zip(("reliability_low", "reliability_high"), value or (None, None), strict=True)
        elif name == "tally":
            yield name, "; ".join(f"{said} ({votes})" for said, votes in answer.tally)
        else:
            yield name, value
    yield from {"group": answer.item.group, "prompt": answer.item.prompt, "simulated": simulated}.items()


def _write(run: StoredRun, folder: Path) -> None:
    rows = [dict(_row(answer, run.simulated)) for answer in answers_of(run)]
    with (folder / "answers.csv").open("w", encoding="utf-8", errors="replace", newline="") as file:
        write_csv(file, [*rows[0]], map(dict.values, rows))


def _revise(context: Context, run: StoredRun, given: dict[str, Any]) -> Revision:
    from producer.kinds.solve.extending import revise

    return revise(context, run, given)


HOOKS = Hooks(
    fields=_fields,
    board=_board,
    closing=_closing,
    write=_write,
    share_done=SWEEP_HOOKS.share_done,
    before_resume=SWEEP_HOOKS.before_resume,
    revise=_revise,
)
