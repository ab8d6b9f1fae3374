"""Grades the collected samples lane by lane, and notes where the grades that came with them differ."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from models.exchange import Finish, Reply
from models.frozen import Json
from models.store.imports import ImportedLane
from producer.kinds.sweep.importing.collection import Collection, ItemKey, Samples
from producer.kinds.sweep.importing.drawn import Grades
from producer.kinds.sweep.results.findings import Grade
from producer.kinds.sweep.results.import_notes import Agreement
from worker.kinds.sweep import scorer
from worker.kinds.sweep.design import Grader, Item, Sweep, lane_key
from worker.kinds.sweep.grading import grade
from worker.kinds.sweep.samples import Ballot

LONGEST_REMEMBERED = 100  # Characters of a reply whose ballot is kept for the next sweep.
_OF_A_BALLOT = frozenset(Ballot.model_fields)

_Ballots = dict[tuple[str, str], Json]  # By reply and ending.


@dataclass(frozen=True)
class Part:
    """One sweep of the import."""

    sweep: Sweep
    samples: Samples
    items: list[Item]
    pools: dict[str, str]  # The file's name for each of the sweep's.
    graded: bool  # The file's own verdicts stand.


class Lanes:
    def __init__(self, collection: Collection) -> None:
        self.differences: list[Json] = []
        self._collection = collection
        self._tallies: dict[str, Counter[str]] = {}
        self._short: dict[tuple[Grader, Item], _Ballots] = {}  # Models often give an item the same answer.

    @property
    def agreements(self) -> list[Agreement]:
        return [Agreement(grader=name, **tally) for name, tally in self._tallies.items()]

    def _compare(self, grades: Grades, sample: Json, item: Item, place: Json) -> None:
        right, unknown = bool(sample.get("right")), "failure" in sample or "ungraded" in sample
        for name, theirs in grades.items():
            tally = self._tallies.setdefault(name, Counter())
            tally["not_compared" if unknown or theirs is None else "compared"] += 1
            if not unknown and theirs is not None and theirs != right:
                tally["only_ours_right" if right else "only_theirs_right"] += 1
                wrong = Grade.WRONG if "vote" in sample else Grade.INVALID
                self.differences.append(
                    place
                    | {
                        "grader": name,
                        "theirs": Grade.RIGHT if theirs else Grade.WRONG,
                        "ours": Grade.RIGHT if right else wrong,
                        "answer": sample.get("answer") or sample.get("vote"),
                        "reference": " or ".join(item.references),
                        "finish": sample.get("finish", Finish.STOP),
                    }
                )

    def _graded(self, part: Part, item: Item, found: list[tuple[str, Json, Grades]]) -> Iterator[Json]:
        sweep, long = part.sweep, _Ballots()
        short = self._short.setdefault((sweep.grader, item), {}) if len(self._collection.sweeps) > 1 else long
        for text, sample, _ in found:
            if not part.graded and "failure" not in sample:
                known = short if len(text) <= LONGEST_REMEMBERED else long
                if (ballot := known.get(said := (text, sample.get("finish") or Finish.STOP))) is None:
                    cast = grade(Reply(text=text, finish=Finish(said[1])), item, sweep.grader)
                    ballot = known[said] = {name: value for name, value in vars(cast).items() if value}
                if not _OF_A_BALLOT.isdisjoint(sample):
                    sample = {name: value for name, value in sample.items() if name not in _OF_A_BALLOT}
                sample |= ballot
            if sweep.scorer and "vote" in sample:
                sample.pop("score", None)
                sample |= scorer.rate(sweep.scorer, item, Reply(text=text, finish=Finish.STOP))
            if "usage" not in sample:
                sample["characters"] = len(text)
            yield sample

    def _lane(self, number: int, part: Part, at: int, key: ItemKey, repeat: int) -> ImportedLane:
        sweep, item, pools, replies = part.sweep, part.items[at], {}, {}
        for pool, name in part.pools.items():
            found = self._collection.pool(part.samples, key, repeat, name)
            pools[pool] = list(self._graded(part, item, found))
            for index, (text, _, grades) in enumerate(found):
                replies[f"{pool}/{index}"] = text
                if grades:
                    place = {"sweep": number, "model": sweep.model, "suite": sweep.suite}
                    place |= {"item": item.id, "pool": pool, "index": index}
                    self._compare(grades, pools[pool][index], item, place)
        return ImportedLane(lane_key(number, at, repeat), {"cap": sweep.guard.cap, "pools": pools}, replies)

    def of(self, parts: list[Part]) -> Iterator[ImportedLane]:
        for number, part in enumerate(parts):
            for at, key in enumerate(part.samples.asked):
                for repeat in range(part.sweep.repeats):
                    yield self._lane(number, part, at, key, repeat)
