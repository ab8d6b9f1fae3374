"""Lets a lane be written as straight-line code that is replayed each time one of its jobs ends."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from typing import TypeVar, cast

from models.frozen import Json
from models.jobs import Call, Finished, ToolRun
from worker.planning.contract import Closed

T = TypeVar("T")
U = TypeVar("U")


class _JobsNeeded(Exception):
    """Unwinds a replay at the first step whose jobs have not finished."""

    def __init__(self, jobs: Sequence[Call | ToolRun]) -> None:
        super().__init__()
        self.jobs = jobs


class Steps:
    """One replay of a lane over the jobs that have finished."""

    def __init__(self, done: Mapping[str, Finished]) -> None:
        self._done = done
        self.unfinished: set[str] = set()  # The keys of the checks that ended without a finding.

    def need(self, key: str, make: Callable[[str], Call | ToolRun]) -> Finished:
        """The job's ending. `make(key)` builds the job, and is not called once that has finished."""
        if key not in self._done:
            raise _JobsNeeded([make(key)])
        return self._done[key]

    def failure(self, key: str) -> str | None:
        """Why this job failed, if it did."""
        return self._done[key].failure if key in self._done else None

    def finished(self, key: str) -> bool:
        return key in self._done

    def replies(self, prefix: str) -> list[Finished]:
        """The calls that were answered, of those whose keys begin like this."""
        return [each for key, each in self._done.items() if each.model and key.startswith(prefix)]

    def failing(self, keys: Iterable[str], failure: str) -> "Steps":
        """Another replay, in which these jobs have failed."""
        return Steps({**self._done, **dict.fromkeys(keys, Finished(failure=failure))})

    def begun(self, key: str) -> bool:
        """Whether this job, or one whose key goes on from it, has finished."""
        return any(each == key or each.startswith(f"{key}/") for each in self._done)

    def try_again(self, key: str) -> bool:
        """Notes that a check ended without a finding. True once `producer retry` has asked for another.

        A job that failed needs no other, since `retry` revives it.
        """
        ended = self._done.get(key)
        if ended is None or ended.failure:
            return False
        if not ended.superseded:
            self.unfinished.add(key)
        return ended.superseded

    def check(self, key: str, attempt: Callable[[str], T], finished: Callable[[T], bool]) -> T:
        """`attempt(key)`, made again under a new key for each `producer retry` that finds it unfinished."""
        current, number = key, 1
        while not finished(result := attempt(current)) and self.try_again(current):
            number += 1
            current = f"{key}/attempt-{number}"
        return result


def together(*branches: Callable[[], T]) -> list[T]:
    """Let branches advance side by side, and go on when all have ended."""
    results: list[T] = []
    wanted: list[Call | ToolRun] = []
    for branch in branches:
        try:
            results.append(branch())
        except _JobsNeeded as needed:
            wanted.extend(needed.jobs)
    if wanted:
        raise _JobsNeeded(wanted)
    return results


def both(one: Callable[[], T], other: Callable[[], U]) -> tuple[T, U]:
    """As `together`, for two branches with results of different types."""
    return cast(tuple[T, U], tuple(together(one, other)))


def rationed(
    steps: Steps, script: Callable[[Steps], T], refusal: Callable[[Sequence[Call]], str | None]
) -> T:
    """The script's result, where calls that `refusal` speaks against fail with its words, and are not sent.

    Nothing of that is stored, so the script goes on from there once they are allowed. It sees all the calls
    that are in flight, and must make none that depends on such a failure.
    """
    while True:
        try:
            return script(steps)
        except _JobsNeeded as needed:
            calls = [job for job in needed.jobs if isinstance(job, Call)]
            if not (calls and (failure := refusal(calls))):
                raise
            steps = steps.failing((call.key for call in calls), failure)


def replay(
    script: Callable[[Steps], Json], done: Mapping[str, Finished]
) -> Sequence[Call | ToolRun] | Closed:
    try:
        return Closed(script(Steps(done)))
    except _JobsNeeded as needed:
        return needed.jobs


def unfinished_checks(script: Callable[[Steps], object], done: Mapping[str, Finished]) -> set[str]:
    """The keys under which `try_again` is to say yes: all of a lane that `producer retry` has work in.

    A revived job can lead the lane back to an unfinished check that this replay does not reach.
    """
    steps = Steps(done)
    with suppress(_JobsNeeded):
        script(steps)
    if steps.unfinished or any(job.failure for job in done.values()):
        return {key for key, job in done.items() if not (job.failure or job.superseded)}
    return set()
