"""The tool of `producer optimize`: it opens a search, runs a candidate, or tries a drafted verifier."""

import time
from collections.abc import Callable
from dataclasses import replace
from typing import TypeVar

from models.frozen import Json
from models.printable import plain
from models.store import documents
from models.store.database import DatabaseDown, Tx
from worker.tools import Errand
from worker.tools.errands import Means
from worker.tools.optimize.keeping import Found, Keep
from worker.tools.optimize.records import Attempt, Open, Opened, Run, Trial, Verdict, Verifier
from worker.tools.optimize.scoring import last_line, run_candidate, verdict_on
from worker.tools.sandbox import python

T = TypeVar("T")

MAX_STDERR = 2_000  # Characters that are kept.
RETRY_SECONDS = 1
_NO_LINE = Verdict(fault="it printed no whole line", untried=True)


def _in_sql(means: Means, work: Callable[[Tx], T], *, writes: bool = False) -> T:
    """Waits out an outage of the database, since an object may not be found a second time."""
    while True:
        try:
            with means.database.write() if writes else means.database.read() as tx:
                return work(tx)
        except DatabaseDown:
            if means.stop.event.wait(RETRY_SECONDS):
                raise


def _start(means: Means) -> str | None:
    """The user's own object."""
    return _in_sql(means, lambda tx: documents.load(tx, means.job.run_id, "material")).get("start")


def _attempt(
    code: str, seed: int, seconds: int, best: str | None, verifier: Verifier, means: Means
) -> tuple[Attempt, str | None]:
    began = time.monotonic()
    ended = run_candidate(code, seed, seconds, best, verifier, means.stop)
    took, line = round(time.monotonic() - began, 1), last_line(ended)
    verdict = verdict_on(line, verifier, means.stop) if line else _NO_LINE
    ran = {"exit_code": ended.exit_code, "limit": ended.limit, "stderr": plain(ended.stderr[-MAX_STDERR:])}
    return Attempt.model_validate(verdict.stored() | ran | {"seconds": min(took, seconds)}), line


def _run(request: Run, means: Means) -> Attempt:
    def prepare(tx: Tx) -> tuple[Verifier, str | None, str | None, str | None]:
        keep = Keep(tx, means.job.run_id, request.version)
        best = keep.best()
        return keep.verifier(), keep.code(request.program), keep.best_text(), best.score if best else None

    verifier, stored, best, given = _in_sql(means, prepare)
    code = request.code or stored
    assert code is not None
    attempt, line = _attempt(code, request.seed, request.seconds, best, verifier, means)

    def count(tx: Tx) -> Attempt:
        keep = Keep(tx, means.job.run_id, request.version)
        if request.code:
            keep.store_code(request.program, request.code)
        found = Found(line or "", attempt, means.job.id, request.program, request.seed, not request.code)
        improved, best = keep.offer(found), keep.best()
        return attempt.model_copy(update={"given": given, "improved": improved, "best": best and best.score})

    return _in_sql(means, count, writes=True)


def _earlier_best(tx: Tx, run_id: str, version: int) -> tuple[Found, str | None] | None:
    """The best object of the last verifier that had one, without its score, and its program."""
    for keep in (Keep(tx, run_id, each) for each in range(version - 1, 0, -1)):
        if best := keep.best():
            name = best.program and f"v{keep.version}-{best.program}"
            found = Found(keep.best_text() or "", Verdict(), best.job, name, best.seed, best.rerun)
            return found, best.program and keep.code(best.program)
    return None


def _open(request: Open, means: Means) -> Opened:
    job, verifier, start = means.job, request.verifier, _start(means)
    earlier = _in_sql(means, lambda tx: _earlier_best(tx, job.run_id, request.version))
    first = verdict_on(start, verifier, means.stop)
    if first.broken:
        return Opened(fault=f"The verifier does not load on a worker: {first.fault}.")
    if first.fault and not earlier:
        return Opened(fault=f"The verifier rejects the object of --start: {first.fault}.")
    again = verdict_on(earlier[0].text, verifier, means.stop) if earlier else Verdict()
    libraries = tuple(python.survey().stdout.split())

    def begin(tx: Tx) -> Opened:
        keep = Keep(tx, job.run_id, request.version)
        keep.store_verifier(verifier)
        keep.offer(Found(start or "", first, job.id))
        if earlier:
            found, code = earlier
            if keep.offer(replace(found, verdict=again)) and found.program and code:
                keep.store_code(found.program, code)
        best = keep.best()
        return Opened(libraries=libraries, best=best.score if best else None, at=tx.now, dropped=again.fault)

    return _in_sql(means, begin, writes=True)


def _trial(request: Trial, means: Means) -> Verdict:
    if request.code is None:
        return verdict_on(_start(means), request.verifier, means.stop)
    return _attempt(request.code, 0, request.seconds, None, request.verifier, means)[0]


def _do(arguments: Json, means: Means) -> Json:
    match arguments["action"]:
        case "open":
            return _open(Open.model_validate(arguments), means).stored()
        case "run":
            return _run(Run.model_validate(arguments), means).stored()
        case _:
            return _trial(Trial.model_validate(arguments), means).stored()


TOOL = Errand(python.missing, _do)
