"""Runs a planner in memory, with no queue, database or HTTP."""

import random
from dataclasses import dataclass, field
from decimal import Decimal

from models.exchange import Finish, Reply, Usage
from models.jobs import Call, Finished
from worker.planning.contract import Closed, Conclusion


@dataclass
class InlineRun:
    """`answer(job)` returns text or a Reply for a call, a dict for a tool, or a Finished for a failure."""

    planner: object
    answer: object
    bulk: dict = field(default_factory=dict)
    seed: int = 0  # Picks the order in which jobs end.
    funds: Decimal = Decimal(1000)
    spent: Decimal = Decimal(0)
    lanes: dict = field(default_factory=dict)
    closed: dict = field(default_factory=dict)
    done: dict = field(default_factory=dict)
    asked: list = field(default_factory=list)  # (lane key, job), as they ended.

    def item(self, source, at):
        return self.bulk[source][at]

    def items(self, source):
        return iter(self.bulk[source])

    def stamps(self, keys=None):
        return {key: lane.stamp for key, lane in self.lanes.items() if keys is None or key in keys}

    def results(self, keys=None):
        return {key: self.closed[key] for key in self.stamps(keys) if key in self.closed}

    def run(self):
        """May be called again with another planner, as a resume would."""
        while not isinstance(step := self.planner.review(self), Conclusion):
            known = self.stamps()
            fresh = [lane for lane in step if known.get(lane.key) != lane.stamp]
            assert fresh, "the review neither opened a lane nor concluded"
            self.play(fresh)
        return step

    def play(self, lanes):
        """Opens the lanes, or opens them again, and ends jobs until all have closed."""
        order, waiting = random.Random(self.seed + len(self.asked)), {}
        for lane in lanes:
            self.lanes[lane.key] = lane
            self.closed.pop(lane.key, None)
            self._advance(lane.key, waiting)
        while waiting:
            lane_key, job_key = order.choice(list(waiting))
            job = waiting.pop((lane_key, job_key))
            self.asked.append((lane_key, job))
            self.done[lane_key][job_key] = self._finish(job)
            self._advance(lane_key, waiting)

    def _advance(self, key, waiting):
        step = self.planner.advance(self.lanes[key], self.done.setdefault(key, {}))
        if isinstance(step, Closed):
            assert all(lane_key != key for lane_key, _ in waiting), "closed with a job unfinished"
            self.closed[key] = step.result
            return
        assert step, "the lane neither asked for a job nor closed"
        for job in step:
            assert job.key not in self.done[key], "asked again for a finished job"
            waiting.setdefault((key, job.key), job)

    def _finish(self, job):
        answer = self.answer(job)
        if isinstance(answer, Finished):
            return answer
        if not isinstance(job, Call):
            return Finished(value=answer)
        if isinstance(answer, str):
            answer = Reply(text=answer, finish=Finish.STOP, usage=Usage(miss=100, output=len(answer) // 4))
        return Finished(
            value=self.planner.digest(job, answer),
            model=job.model,
            served_model=answer.model,
            finish=answer.finish,
            usage=answer.usage,
            thought=answer.thought,
        )
