"""Grades a sweep's stored replies again before it goes on, if the code that reads formulas has changed.

The vote of a formula is a text that this code and its parser make up. Votes from two versions cannot be
compared, so equal answers would split an arm's majority and make its stop rule buy more samples.
"""

import json
from collections.abc import Iterable, Iterator
from itertools import groupby, islice

from models.exchange import Reply
from models.frozen import Json
from models.jobs import Call, JobSummary
from models.store import regrading, runs
from models.store.database import Tx
from models.store.stored_run import StoredRun
from producer.kinds.sweep.options import graders
from worker.kinds.sweep.design import Answers, Batch
from worker.kinds.sweep.grading import grade
from worker.kinds.sweep.samples import Ballot
from worker.kinds.sweep.trial import ROLE, SECOND_STEP, TrialBrief

LANES_PER_TRANSACTION = 200
NOTICE = "The grader has changed since this sweep last ran. Its stored replies were graded again, at no cost."

Ballots = dict[str, Ballot]  # By the key of a job.


def _lane_ballots(
    replies: Iterable[tuple[JobSummary, Call, Reply]], batch: Batch, stale: set[int]
) -> Ballots:
    return {
        job.key: grade(reply, brief.item, batch.sweeps[brief.sweep].grader)
        for job, call, reply in replies
        if job.role == ROLE and (brief := TrialBrief.model_validate(call.note)).sweep in stale
    }


def _with_ballot(sample: Json, ballot: Ballot) -> Json:
    rest = {name: value for name, value in sample.items() if name not in Ballot.model_fields}
    return rest | ballot.model_dump(mode="json", exclude_defaults=True)


def _store(tx: Tx, run_id: str, key: str, ballots: Ballots) -> None:
    lane, endings = regrading.load_lane(tx, run_id, key)
    result, changed = json.loads(lane.result) if lane.result else None, {}
    for job, ballot in ballots.items():
        before = endings[job]["value"]
        if "cut_thinking" in before or (value := _with_ballot(before, ballot)) == before:
            continue
        changed[job] = endings[job] | {"value": value}
        pool, _, index = job.removesuffix(SECOND_STEP).rpartition("/")
        if result and int(index) < len(samples := result["pools"].get(pool, [])):
            samples[int(index)] = _with_ballot(samples[int(index)], ballot)
    if changed:
        # A stamp starts with the lane's cap. Any other ending makes the next review reopen the lane, whose
        # stop rule then sees the new votes. Until then the lane keeps its result.
        regrading.save_lane(tx, lane.id, f"{lane.stamp.split()[0]} regraded", result, changed)


def regrade(run: StoredRun) -> list[str]:
    """Brings the run's votes up to date, and returns what to tell the user. It may be interrupted."""
    batch = Batch.of(run.spec)
    formulas = {
        number: sweep
        for number, sweep in enumerate(batch.sweeps)
        if sweep.grader.answers is Answers.LATEX and not sweep.imported
    }
    grader = graders.built_in(Answers.LATEX)
    if not (stale := {number for number, sweep in formulas.items() if sweep.grader != grader}):
        return []
    sweeps = (
        sweep.model_copy(update={"grader": grader}) if number in stale else sweep
        for number, sweep in enumerate(batch.sweeps)
    )
    batch = batch.model_copy(update={"sweeps": tuple(sweeps)})
    lanes: Iterator[tuple[str, Ballots]] = (
        (key, _lane_ballots(replies, batch, stale))
        for key, replies in groupby(run.replies(), lambda each: each[0].lane)
    )
    while page := list(islice(lanes, LANES_PER_TRANSACTION)):
        with run.database.write() as tx:
            for key, ballots in page:
                _store(tx, run.id, key, ballots)
    with run.database.write() as tx:
        runs.revise(tx, run.id, run.spec.model_copy(update={"params": batch.stored()}))
    return [NOTICE]
