"""Scores a stored sweep again under other rules. It makes no call and leaves the run as it is."""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from models.errors import UserError
from models.exchange import Finish, Reply
from models.frozen import Json
from models.store import imports
from models.store.stored_run import StoredRun
from producer.kinds.sweep.analysis.pipeline import analyse_results, batch_of
from producer.kinds.sweep.analysis.sweep_result import Analysis
from producer.kinds.sweep.drafting import check_stop, selection
from producer.kinds.sweep.options import graders
from producer.kinds.sweep.output import exports
from producer.kinds.sweep.results.outcomes import unstopped
from worker.kinds.sweep import judging, scorer
from worker.kinds.sweep.design import Answers, Batch, Grader, Item, Select, Sweep
from worker.kinds.sweep.grading import grade
from worker.kinds.sweep.trial import SECOND_STEP, TrialBrief


class _Replied(NamedTuple):
    sweep: Sweep
    item: Item
    lane: str
    key: str  # POOL/INDEX.
    reply: Reply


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
    if select := selection(*(given.get(name) for name in ("select", "scorer", "stop"))):
        rules["select"] = select
    if "scorer" in given:
        rules["scorer"] = graders.tried_scorer(given["scorer"], Item(**run.item(sweep.source.key, 0)))
    revised = Sweep.model_validate(vars(sweep) | rules | {"grader": grader, "unstopped": unstopped(sweep)})
    check_stop(revised.stop, grader)
    return revised


def _bought(run: StoredRun, batch: Batch) -> Iterator[_Replied]:
    for job, call, reply in run.replies():
        if job.role != judging.ROLE:
            brief = TrialBrief.model_validate(call.note)
            yield _Replied(
                batch.sweeps[brief.sweep], brief.item, job.lane, job.key.removesuffix(SECOND_STEP), reply
            )


def _imported(run: StoredRun, batch: Batch, results: dict[str, Json]) -> Iterator[_Replied]:
    for lane, trial in results.items():
        number, at, _ = map(int, lane.split("/"))
        sweep = batch.sweeps[number]
        item = Item.model_validate(run.item(sweep.source.key, at))
        with run.database.read() as tx:
            ((_, texts),) = imports.replies(tx, run.id, [lane])
        for pool, samples in trial["pools"].items():
            for index, sample in enumerate(samples):
                if "failure" not in sample:
                    reply = Reply(
                        text=texts[key := f"{pool}/{index}"], finish=sample.get("finish") or Finish.STOP
                    )
                    yield _Replied(sweep, item, lane, key, reply)


def _regrade(run: StoredRun, batch: Batch, results: dict[str, Json], given: Json) -> None:
    """Puts new ballots and scores into `results`: all if `given` asks for that, else those that lack."""
    imported = any(sweep.imported for sweep in batch.sweeps)
    for sweep, item, lane, key, reply in _imported(run, batch, results) if imported else _bought(run, batch):
        pool, _, index = key.rpartition("/")
        if lane not in results or pool not in results[lane]["pools"]:  # Unfinished, or since drawn again.
            continue
        sample = results[lane]["pools"][pool][int(index)]
        # An import of our own export has verdicts, but not the grader that gave them.
        if given.keys() & {"answers", "grader"} or ("ungraded" in sample and sweep.grader.sha256):
            sample |= grade(reply, item, sweep.grader).stored()
        if sweep.scorer and sample.get("vote") and ("scorer" in given or sample.get("score") is None):
            sample |= {"score": None, "unscored": None} | scorer.rate(sweep.scorer, item, reply)


def _check_scores(batch: Batch, results: dict[str, Json]) -> None:
    pools = (pool for result in results.values() for pool in result.get("pools", {}).values())
    scored = (sample.get("score") is not None for pool in pools for sample in pool)
    if any(sweep.select is Select.SCORE and not sweep.scorer for sweep in batch.sweeps) and not any(scored):
        raise UserError("--select score needs scores, and these samples have none. Give a --scorer.")


def rescored(run: StoredRun, given: Json) -> Analysis:
    batch, results = batch_of(run), run.results()
    batch = batch.model_copy(update={"sweeps": tuple(_revised(sweep, given, run) for sweep in batch.sweeps)})
    _check_scores(batch, results)
    _regrade(run, batch, results, given)
    return analyse_results(run, batch, results)


def write_rescored(run: StoredRun, analysis: Analysis, run_folder: Path) -> Path:
    """Writes the new tables to a folder inside the run's own, and returns that."""
    first = analysis.sweeps[0].sweep
    rules = "score" if first.select is Select.SCORE else f"{first.stop}-{first.ties}"
    folder = run_folder / f"rescore-{rules}-{first.grader.sha256[:8] or first.grader.answers}"
    exports.write(run, analysis, folder)
    return folder
