"""The sweep scheduler: one lane for each repeat of each item, opened in seeded order."""

import hashlib
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from heapq import merge
from itertools import chain, groupby, islice, starmap, takewhile

from models.exchange import CHARACTERS_PER_TOKEN, Finish, Reply
from models.frozen import Json
from models.jobs import Call, Finished
from models.spec import RunSpec
from worker.kinds.sweep import forcing, judging, scorer, trial
from worker.kinds.sweep.anatomy import Cues
from worker.kinds.sweep.design import Batch, Item, Sweep, lane_key
from worker.kinds.sweep.grading import grade
from worker.kinds.sweep.guard import next_cap
from worker.kinds.sweep.samples import GradedReply, Sample, TrialResult
from worker.planning.contract import Closed, Conclusion, Lane, Progress
from worker.planning.templates import Templates

LANES_PER_READ = 500


def _plan(sweep: Sweep) -> str:
    """A hash that changes when an extension may need more samples of an item that had finished."""
    raised = (f"{readers}@{cap}" for readers, cap in sorted(sweep.raised_caps.items()))
    plan = " ".join([sweep.stop, *(arm.name for arm in sweep.arms), *raised])
    return hashlib.sha256(plan.encode()).hexdigest()[:8]


def _samples(results: Iterable[Json]) -> Iterator[Sample]:
    for result in results:
        yield from chain.from_iterable(TrialResult.model_validate(result).pools.values())


def _keys(number: int, sweep: Sweep, places: range) -> Iterator[tuple[int, str]]:
    """The lanes of these items, each with its item's place."""
    return ((at, lane_key(number, at, repeat)) for at in places for repeat in range(sweep.repeats))


def _pages(number: int, sweep: Sweep) -> Iterator[dict[str, int]]:
    """The place of every lane by its key, a few at a time, so that a review's memory does not grow."""
    keys = _keys(number, sweep, range(sweep.items))
    while page := {key: at for at, key in islice(keys, LANES_PER_READ)}:
        yield page


def _conclusion(sweeps: Sequence[Sweep], progress: Progress) -> Conclusion:
    failure = None
    for page in chain.from_iterable(starmap(_pages, enumerate(sweeps))):
        for sample in _samples(progress.results(page).values()):
            if not (failure := sample.failure):
                return Conclusion()
    return Conclusion("failed", reason=f"No sample came back: {failure}")


def _stamped(number: int, sweep: Sweep, progress: Progress) -> Iterator[tuple[int, str, str | None]]:
    """Each lane's place and key, and its stamp if it exists."""
    for page in _pages(number, sweep):
        stamps = progress.stamps(page)
        yield from ((at, key, stamps.get(key)) for key, at in page.items())


def _adapted(sweep: Sweep, cap: int, block: list[str], progress: Progress) -> int | None:
    """The cap that follows this block, or None while any of it is open."""
    results = progress.results(block)
    return next_cap(sweep.guard, cap, _samples(results.values())) if len(results) == len(block) else None


def _new_lanes(number: int, sweep: Sweep, progress: Progress) -> Iterator[tuple[int, Lane]]:
    """The lanes to open or reopen in the first block that has any, each with its item's place."""
    size, plan, cap = sweep.guard.block or sweep.items, _plan(sweep), sweep.guard.cap
    for _, block in groupby(_stamped(number, sweep, progress), lambda lane: lane[0] // size):
        start, _, earlier = first = next(block)
        if earlier:  # A block keeps the cap that it first had, however the sweep is extended.
            cap = int(earlier.split()[0])
        elif start:
            before = [key for _, key in _keys(number, sweep, range(start - size, start))]
            if (adapted := _adapted(sweep, cap, before, progress)) is None:
                return
            cap = adapted
        wanted, opened = f"{cap} {plan}", False
        for at, key, stamp in chain([first], block):
            if stamp != wanted:
                opened = True
                brief = {"sweep": number, "item": progress.item(sweep.source.key, at), "cap": cap}
                yield at, Lane(key, brief, wanted)
        if opened:
            return


def _cases(number: int, sweep: Sweep, progress: Progress) -> Iterator[Lane]:
    """The judge's lanes that the closed trials call for, and that do not exist."""
    if not (judge := sweep.grader.judge):
        return
    for page in _pages(number, sweep):
        wanted: dict[str, Lane] = {}
        for key, result in progress.results(page).items():
            item = Item.model_validate(progress.item(sweep.source.key, page[key]))
            for lane in judging.lanes_for(judge, item, result):
                wanted.setdefault(lane.key, lane)
        keys = iter(wanted)
        while some := list(islice(keys, LANES_PER_READ)):
            known = progress.stamps(some)
            yield from (wanted[key] for key in some if key not in known)


def _once(lanes: Iterable[Lane]) -> Iterator[Lane]:
    seen: set[str] = set()
    for lane in lanes:
        if lane.key not in seen:
            seen.add(lane.key)
            yield lane


class SweepPlanner:
    def __init__(self, spec: RunSpec) -> None:
        batch = Batch.of(spec)
        self._sweeps = batch.sweeps
        self._cues = Cues(batch.cues)
        self._models = spec.models
        self._templates = Templates(spec.prompts)

    def _trials(self, progress: Progress) -> Iterator[Lane]:
        """The trials to open, item by item across the batch, so that an early stop compares all sweeps."""
        blocks = (_new_lanes(number, sweep, progress) for number, sweep in enumerate(self._sweeps))
        placed: Iterator[tuple[int, Lane]] = iter(merge(*blocks, key=lambda each: each[0]))
        if any(sweep.grader.judge for sweep in self._sweeps) and (first := next(placed, None)):
            end = judging.block_end(first[0])
            placed = chain([first], takewhile(lambda each: each[0] < end, placed))
        yield from (lane for _, lane in placed)

    def review(self, progress: Progress) -> Iterable[Lane] | Conclusion:
        if any(sweep.imported for sweep in self._sweeps):
            return Conclusion()
        cases = (
            lane for number, sweep in enumerate(self._sweeps) for lane in _cases(number, sweep, progress)
        )
        lanes = chain(_once(cases), self._trials(progress))
        first = next(lanes, None)
        return chain([first], lanes) if first else _conclusion(self._sweeps, progress)

    def advance(self, lane: Lane, done: Mapping[str, Finished]) -> Sequence[Call] | Closed:
        if lane.key.startswith(judging.LANES):
            return judging.advance(lane, done, self._templates)
        brief = trial.TrialBrief.model_validate(lane.brief | {"repeat": lane.key.rpartition("/")[2]})
        sweep = self._sweeps[brief.sweep]
        step = trial.advance(sweep, self._models[sweep.model], brief, done)
        return (
            Closed(step.model_dump(mode="json", exclude_defaults=True))
            if isinstance(step, TrialResult)
            else step
        )

    def unfinished_checks(self, lane: Lane, done: Mapping[str, Finished]) -> Collection[str]:
        return judging.without_verdict(done) if lane.key.startswith(judging.LANES) else ()

    def digest(self, call: Call, reply: Reply) -> Json:
        if call.role == judging.ROLE:
            return judging.digest(reply)
        brief = trial.TrialBrief.model_validate(call.note)
        sweep = self._sweeps[brief.sweep]
        forced = call.request.forced_thinking
        budgeted = any(arm.budget and sweep.pool(arm) == call.arm for arm in sweep.arms)
        if budgeted and forced is None and reply.finish is Finish.LENGTH:
            reading = GradedReply(cut_thinking=forcing.handed_back(reply))
        else:
            reasoning = forced or reply.reasoning
            counted = reply.usage.reasoning if reply.usage and reasoning and not forced else 0
            ballot = grade(reply, brief.item, sweep.grader)
            reading = GradedReply(
                **vars(ballot),
                **(scorer.rate(sweep.scorer, brief.item, reply) if sweep.scorer and ballot.vote else {}),
                characters=0 if reply.usage else len(reply.text),
                cues=self._cues.count(reasoning),
                cue_tokens=counted or len(reasoning) // CHARACTERS_PER_TOKEN,
            )
        return reading.model_dump(mode="json", exclude_defaults=True)


PLANNER = SweepPlanner
