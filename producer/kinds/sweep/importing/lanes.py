"""Makes lanes of the collected samples, and notes where the grades that came with them differ from ours."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from models.exchange import Finish
from models.frozen import Json
from models.store.imports import ImportedLane
from producer.kinds.sweep.importing.ballots import DrawnLane, Grading
from producer.kinds.sweep.importing.collection import Collection, Samples
from producer.kinds.sweep.importing.drawn import Grades
from producer.kinds.sweep.results.findings import Grade
from producer.kinds.sweep.results.import_notes import Agreement
from worker.kinds.sweep.design import Item, Sweep, lane_key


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

    def _drawn(self, parts: list[Part]) -> Iterator[DrawnLane]:
        for number, part in enumerate(parts):
            for at, (key, item) in enumerate(zip(part.samples.asked, part.items, strict=True)):
                for repeat in range(part.sweep.repeats):
                    pools = {
                        pool: self._collection.pool(part.samples, key, repeat, name)
                        for pool, name in part.pools.items()
                    }
                    yield DrawnLane(
                        part.sweep, number, lane_key(number, at, repeat), item, pools, part.graded
                    )

    def of(self, parts: list[Part]) -> Iterator[ImportedLane]:
        for lane, pools in Grading(remembers=len(parts) > 1).of(self._drawn(parts)):
            sweep, replies = lane.sweep, {}
            for pool, found in lane.pools.items():
                for index, (text, _, grades) in enumerate(found):
                    replies[f"{pool}/{index}"] = text
                    if grades:
                        place = {"sweep": lane.number, "model": sweep.model, "suite": sweep.suite}
                        place |= {"item": lane.item.id, "pool": pool, "index": index}
                        self._compare(grades, pools[pool][index], lane.item, place)
            yield ImportedLane(lane.key, {"cap": sweep.guard.cap, "pools": pools}, replies)
