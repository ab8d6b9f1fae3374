"""Scores a stored sweep again under other rules. It makes no call and leaves the run as it is."""

import json
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import click

from models.errors import UserError
from models.frozen import Json
from models.spec import Kind
from models.stored_run import RunRecord
from producer.sweep import exports, graders, views
from producer.sweep.analysis import analyse_results
from producer.sweep.drafting import check_stop
from producer.sweep.findings import Analysis
from producer.sweep.summary import Summary
from producer.terminal import SIMULATED, console, plain
from worker.sweep.design import Answers, Batch, Grader, Item, Sweep
from worker.sweep.grading import grade
from worker.sweep.trial import SECOND_STEP, Brief


def _grader(sweep: Sweep, given: Json, items: Iterator[Item]) -> Grader:
    if not given.keys() & {"answers", "grader"}:
        return sweep.grader
    graders.check_only_one(given.get("grader"), given.get("answers"))
    if "grader" in given:
        grader = graders.own_command(given["grader"])
        graders.grade_key(next(items), grader)
        return grader
    if sweep.grader.answers is Answers.COUNTDOWN:
        raise UserError(
            "Countdown's answers are expressions, which its own checker reads. Leave out --answers."
        )
    grader = graders.built_in(Answers(given["answers"]))
    for item in islice(items, sweep.items):
        if not graders.grade_key(item, grader).right:
            raise UserError(
                f"Item {item.id}'s key {item.reference!r} is no {grader.answers} answer. Change --answers."
            )
    return grader


def _revised(sweep: Sweep, given: Json, run: RunRecord) -> Sweep:
    rules = {name: given[name] for name in given.keys() & {"stop", "ties"}}
    grader = _grader(sweep, given, map(Item.model_validate, run.items(sweep.source.key)))
    revised = Sweep.model_validate(vars(sweep) | rules | {"grader": grader})
    check_stop(revised.stop, grader)
    return revised


def _regrade(run: RunRecord, batch: Batch, results: dict[str, Json], everything: bool) -> None:
    """Puts new ballots into `results`: all of them, or only those that have no verdict."""
    for job, call, reply in run.replies():
        pool, index = job.key.removesuffix(SECOND_STEP).split("/")
        if job.lane not in results:
            continue
        sample = results[job.lane]["pools"][pool][int(index)]
        if everything or "ungraded" in sample:
            brief = Brief.model_validate(call.note)
            sample |= grade(reply, brief.item, batch.sweeps[brief.sweep].grader).stored()


def rescored(run: RunRecord, given: Json) -> Analysis:
    if run.spec.kind is not Kind.SWEEP:
        raise UserError(f"Run {run.id} is not a sweep. `producer runs` lists the runs.")
    batch, results = Batch.of(run.spec), run.results()
    batch = batch.model_copy(update={"sweeps": tuple(_revised(sweep, given, run) for sweep in batch.sweeps)})
    _regrade(run, batch, results, everything=bool(given.keys() & {"answers", "grader"}))
    return analyse_results(run, batch, results)


def show_rescored(run: RunRecord, given: Json, run_folder: Path, as_json: bool) -> None:
    analysis = rescored(run, given)
    first = analysis.sweeps[0].sweep
    folder = run_folder / f"rescore-{first.stop}-{first.ties}-{first.grader.sha256[:8]}"
    exports.write(analysis, folder)
    if as_json:
        click.echo(json.dumps(exports.json_object(analysis) | {"folder": str(folder)}))
        return
    out = console()
    if run.simulated:
        out.print(SIMULATED, style="magenta")
    out.print(views.findings(Summary.of(analysis)))
    out.print(plain(f"\nNo call was made. Results: {folder}"), soft_wrap=True)
