"""Lets a lane be written as straight-line code that is replayed each time one of its jobs ends."""

from collections.abc import Callable, Mapping, Sequence
from typing import TypeVar

from models.frozen import Json
from models.jobs import Call, Finished, ToolRun
from worker.planning import Closed

T = TypeVar("T")


class Waiting(Exception):
    """Unwinds a replay at the first step whose jobs have not finished."""

    def __init__(self, jobs: Sequence[Call | ToolRun]) -> None:
        super().__init__()
        self.jobs = jobs


class Steps:
    def __init__(self, done: Mapping[str, Finished]) -> None:
        self._done = done

    def need(self, key: str, make: Callable[[str], Call | ToolRun]) -> Finished:
        """The job's ending. `make(key)` builds the job, and is not called once that has finished."""
        if key not in self._done:
            raise Waiting([make(key)])
        return self._done[key]


def together(*branches: Callable[[], T]) -> list[T]:
    """Let branches advance side by side, and go on when all have ended."""
    results: list[T] = []
    wanted: list[Call | ToolRun] = []
    for branch in branches:
        try:
            results.append(branch())
        except Waiting as waiting:
            wanted.extend(waiting.jobs)
    if wanted:
        raise Waiting(wanted)
    return results


def replay(
    script: Callable[[Steps], Json], done: Mapping[str, Finished]
) -> Sequence[Call | ToolRun] | Closed:
    try:
        return Closed(script(Steps(done)))
    except Waiting as waiting:
        return waiting.jobs
