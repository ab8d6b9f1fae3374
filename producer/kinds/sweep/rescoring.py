"""Scores a stored sweep again under other rules. It makes no call and leaves the run as it is."""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from models.errors import UserError
from models.frozen import Json
from models.store.stored_run import StoredRun
from producer.kinds.sweep import exports, graders
from producer.kinds.sweep.analysis import analyse_results, batch_of
from producer.kinds.sweep.drafting import check_stop
from producer.kinds.sweep.findings import Analysis
from producer.kinds.sweep.outcomes import unstopped
from worker.kinds.sweep import judging, scorer
from worker.kinds.sweep.design import Answers, Batch, Grader, Item, Sweep
from worker.kinds.sweep.grading import grade
from worker.kinds.sweep.trial import SECOND_STEP, TrialBrief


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


def _revised(sweep: Sweep, given: Json, run: StoredRun) -> Sweep:
    rules = {name: given[name] for name in given.keys() & {"stop", "ties"}}
    grader = _grader(sweep, given, map(Item.model_validate, run.items(sweep.source.key)))
    if "scorer" in given:
        rules["scorer"] = graders.tried_scorer(given["scorer"], Item(**run.item(sweep.source.key, 0)))
    revised = Sweep.model_validate(vars(sweep) | rules | {"grader": grader, "unstopped": unstopped(sweep)})
    check_stop(revised.stop, grader)
    return revised


def _regrade(run: StoredRun, batch: Batch, results: dict[str, Json], given: Json) -> None:
    """Puts new ballots and scores into `results`: all if `given` asks for that, else those that lack."""
    for job, call, reply in run.replies():
        pool, index = job.key.removesuffix(SECOND_STEP).split("/")
        if job.lane not in results or job.role == judging.ROLE:
            continue
        sample = results[job.lane]["pools"][pool][int(index)]
        brief = TrialBrief.model_validate(call.note)
        sweep = batch.sweeps[brief.sweep]
        if given.keys() & {"answers", "grader"} or "ungraded" in sample:
            sample |= grade(reply, brief.item, sweep.grader).stored()
        if sweep.scorer and sample.get("vote") and ("scorer" in given or sample.get("score") is None):
            sample |= {"score": None, "unscored": None} | scorer.rate(sweep.scorer, brief.item, reply)


def rescored(run: StoredRun, given: Json) -> Analysis:
    batch, results = batch_of(run), run.results()
    batch = batch.model_copy(update={"sweeps": tuple(_revised(sweep, given, run) for sweep in batch.sweeps)})
    _regrade(run, batch, results, given)
    return analyse_results(run, batch, results)


def write_rescored(run: StoredRun, analysis: Analysis, run_folder: Path) -> Path:
    """Writes the new tables to a folder inside the run's own, and returns that."""
    first = analysis.sweeps[0].sweep
    folder = run_folder / f"rescore-{first.stop}-{first.ties}-{first.grader.sha256[:8]}"
    exports.write(run, analysis, folder)
    return folder
