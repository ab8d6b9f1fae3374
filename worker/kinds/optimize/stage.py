"""One round: each explorer's call and program, and reruns of the best programs while a model thinks.

They share a lane, since a lane cannot see another, and reruns must end when the explorers have.
"""

import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial

from models.frozen import Json
from models.jobs import Call, Finished, ToolRun
from worker.kinds.optimize.explorer import explore
from worker.kinds.optimize.params import OptimizeParams
from worker.kinds.optimize.records import Brief, Stage, Turn, gains
from worker.kinds.optimize.replies import program_in
from worker.kinds.optimize.standings import best_of, merged, pool_of, standing_of
from worker.planning.contract import UNAFFORDABLE, Closed
from worker.planning.steps import Steps, replay
from worker.proof.roles.asker import Asker
from worker.tools.optimize.records import Attempt, Run

RERUN = "rerun"
SHARES = (0, 1, 0, 2, 0, 1, 0, 3)  # The ranks of the programs that reruns go to, in turn.
LAST_RERUNS = 8  # In a row without a gain, once no model is at work any more.
MOST = 4  # However much they gain, a stage has no more than this many times `--reruns`.
AHEAD = 4  # This share of `--reruns` is asked for at once, which bounds the cores that they can use.
LEAST_AHEAD = 8


def _attempt(ended: Finished) -> Attempt:
    return Attempt(fault=f"it could not be run: {ended.failure}") if ended.failure else Attempt(**ended.value)


@dataclass
class StageAtWork:
    """A stage as its finished jobs show it. The planner and the live view read it alike."""

    params: OptimizeParams
    brief: Brief
    asker: Asker
    done: Mapping[str, Finished]

    def _job(self, key: str, program: str, code: str | None) -> ToolRun:
        params, number = self.params, self.brief.round
        seed = zlib.crc32(f"{params.version}/{number}/{len(self.brief.news)}/{key}".encode()) >> 1
        run = Run(version=params.version, program=program, code=code, seed=seed, seconds=params.lab.seconds)
        tool = "candidate" if code else RERUN
        return ToolRun(key=key, role=tool, route=program, round=number, tool=tool, arguments=run.stored())

    def _turn(self, seat: int, steps: Steps) -> Json:
        turn = explore(self.asker, self.done, self.params, self.brief, seat)
        if not turn.fault:
            job = partial(self._job, program=turn.name, code=program_in(turn.reply))
            turn = turn.model_copy(update={"attempt": _attempt(steps.need(f"{turn.explorer}/run", job))})
        return turn.stored()

    @cached_property
    def _explorers(self) -> tuple[list[Turn], list[Call | ToolRun]]:
        """The turns that are over, and the jobs that the others wait for."""
        seats = range(self.params.explorers if self.brief.news else 0)
        steps = [replay(partial(self._turn, seat), self.done) for seat in seats]
        turns = [Turn.model_validate(step.result) for step in steps if isinstance(step, Closed)]
        return turns, [job for step in steps if not isinstance(step, Closed) for job in step]

    @cached_property
    def _reruns(self) -> list[tuple[int, str, Attempt]]:
        """Each with its number and program. A number comes twice if the ranks changed while it ran."""
        keys = (key.split("/") for key in self.done if key.startswith(f"{RERUN}/"))
        found = ((int(key[1]), key[2], _attempt(self.done["/".join(key)])) for key in keys)
        return sorted(found, key=lambda rerun: rerun[:2])

    @cached_property
    def so_far(self) -> Stage:
        (turns, waiting), minimize = self._explorers, self.params.minimize
        runs = [(turn.name, turn.attempt) for turn in turns if turn.attempt]
        runs += [(name, attempt) for _, name, attempt in self._reruns]
        best = best_of((self.brief.best, *(attempt.best for _, attempt in runs)), minimize)
        failures = [self.done.get(f"{turn.explorer}/reply", Finished()).failure for turn in turns]
        return Stage(
            round=self.brief.round,
            turns=tuple(turns),
            standings=tuple(merged((standing_of(*run) for run in runs), minimize)),
            best=best,
            cut_short=bool(waiting) and self.params.reached(best),
            unpaid=any(job.failure == UNAFFORDABLE for job in self.done.values()),
            failure=failures[0] if failures and all(failures) else None,
        )

    def _next_reruns(self) -> list[ToolRun]:
        params, minimize = self.params, self.params.minimize
        # Without their runs in this stage, so that programs that are level keep their places.
        fresh = (each.model_copy(update={"runs": 0}) for each in self.so_far.standings)
        pool = pool_of(merged((*self.brief.pool, *fresh), minimize), minimize)
        patience = params.reruns if self.brief.news else min(params.reruns, LAST_RERUNS)
        gained = (
            n for n, _, each in self._reruns if each.improved and gains(each.score, each.given, minimize)
        )
        end = min(max(gained, default=-1) + 1 + patience, MOST * patience) if pool else 0
        over = {number for number, _, _ in self._reruns}
        due = [number for number in range(end) if number not in over][: max(LEAST_AHEAD, patience // AHEAD)]
        names = ((number, pool[SHARES[number % len(SHARES)] % len(pool)].name) for number in due)
        return [self._job(f"{RERUN}/{number}/{name}", name, None) for number, name in names]

    def advance(self) -> Sequence[Call | ToolRun] | Closed:
        """The engine withdraws what is no longer named here, and lets what has begun come to its end."""
        waiting, over = self._explorers[1], Closed(self.so_far.stored())
        if self.params.reached(self.so_far.best) or (self.brief.news and not waiting):
            return over
        # One that began after the last reply would only hold the round up.
        rerunning = not self.brief.news or any(isinstance(job, Call) for job in waiting)
        return [*waiting, *(self._next_reruns() if rerunning else ())] or over
