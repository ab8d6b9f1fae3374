"""Grades the samples of an import, several lanes at once: a formula or a user's command keeps one waiting."""

from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from threading import Event

from models.exchange import Finish, Reply
from models.frozen import Json
from models.store.imports import weight
from producer.kinds.sweep.importing.drawn import Grades
from worker.kinds.sweep import scorer
from worker.kinds.sweep.design import Grader, Item, Sweep
from worker.kinds.sweep.grading import grade
from worker.kinds.sweep.programs import COMMAND_PROCESSES
from worker.kinds.sweep.samples import Ballot

LONGEST_REMEMBERED = 100  # Characters of a reply whose ballot is kept for the next sweep.
BYTES_AHEAD = 8_000_000  # Of the lanes that are held while an earlier one waits.
_OF_A_BALLOT = frozenset(Ballot.model_fields)

_Ballots = dict[tuple[str, str], Json]  # By reply and ending.
GradedPools = dict[str, list[Json]]


@dataclass(frozen=True)
class DrawnLane:
    """One trial's samples, as the file has them."""

    sweep: Sweep
    number: int  # Of the sweep.
    key: str
    item: Item
    pools: dict[str, list[tuple[str, Json, Grades]]]
    graded: bool  # The file's own verdicts stand.


class Grading:
    def __init__(self, *, remembers: bool) -> None:
        """If it `remembers`, a short reply to an item is graded once for all models, which often agree."""
        self._short: dict[tuple[Grader, Item], _Ballots] | None = {} if remembers else None
        self._stopped = Event()

    def _samples(self, lane: DrawnLane, pool: str) -> Iterator[Json]:
        sweep, item, long = lane.sweep, lane.item, _Ballots()
        short = long if self._short is None else self._short.setdefault((sweep.grader, item), {})
        for text, sample, _ in lane.pools[pool]:
            if self._stopped.is_set():
                return
            if not lane.graded and "failure" not in sample:
                known = short if len(text) <= LONGEST_REMEMBERED else long
                if (ballot := known.get(said := (text, sample.get("finish") or Finish.STOP))) is None:
                    cast = grade(Reply(text=text, finish=Finish(said[1])), item, sweep.grader)
                    ballot = known.setdefault(
                        said, {name: value for name, value in vars(cast).items() if value}
                    )
                if not _OF_A_BALLOT.isdisjoint(sample):
                    sample = {name: value for name, value in sample.items() if name not in _OF_A_BALLOT}
                sample |= ballot
            if sweep.scorer and "vote" in sample:
                sample.pop("score", None)
                sample |= scorer.rate(sweep.scorer, item, Reply(text=text, finish=Finish.STOP))
            if "usage" not in sample:
                sample["characters"] = len(text)
            yield sample

    def _graded(self, lane: DrawnLane) -> tuple[DrawnLane, GradedPools]:
        return lane, {pool: list(self._samples(lane, pool)) for pool in lane.pools}

    def of(self, lanes: Iterable[DrawnLane]) -> Iterator[tuple[DrawnLane, GradedPools]]:
        """Each lane with its graded samples, in the order given."""
        ahead, held = deque[tuple[int, Future[tuple[DrawnLane, GradedPools]]]](), 0
        with ThreadPoolExecutor(COMMAND_PROCESSES, "grading") as threads:
            try:
                for lane in lanes:
                    size = weight(text for pool in lane.pools.values() for text, _, _ in pool)
                    ahead.append((size, threads.submit(self._graded, lane)))
                    held += size
                    while held > BYTES_AHEAD and len(ahead) > 1:
                        size, first = ahead.popleft()
                        held -= size
                        yield first.result()
                while ahead:
                    yield ahead.popleft()[1].result()
            finally:
                self._stopped.set()
