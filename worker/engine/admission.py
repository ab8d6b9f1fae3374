"""Decides which waiting jobs may start now and on which worker, and says why the others wait."""

import heapq
import json
import math
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import timedelta

from models.billing.money import dollars, from_pico
from models.config.settings import Settings
from models.delivery import Delivery
from models.jobs import REVIEW_CHANNEL
from models.spec import ModelSpec
from models.store import fleet, ledger, lists, queue, runs, submissions, throttles
from models.store.database import Tx
from models.store.rows import JobRow, RunRow
from models.store.throttles import Throttle
from worker.engine import probes
from worker.engine.funds import Shortfall, over_budget
from worker.engine.plans import CORE_CHANNELS, CORES_ABILITY, FILLER_CHANNEL, Channel, Plans
from worker.engine.slow_start import SlowStart

RATE_SLACK_SECONDS = 0.3  # A little over one dispatcher tick, so that ticking loses no allowed call.
PEAK_MARGIN = timedelta(seconds=30)  # A call admitted off-peak must also start off-peak.
HELD = "the budget is held by the calls in flight"
NO_WORKER = "no worker is running"


@dataclass
class FreeWorker:
    worker: str
    slots: int
    taken: int
    abilities: frozenset[str]
    slots_reason: str | None
    cores_taken: int

    def room(self, channel: Channel) -> int:
        free = self.slots - self.taken
        if channel.name in CORE_CHANNELS:
            cores = (each for each in self.abilities if each.startswith(CORES_ABILITY))
            free = min(free, int(next(cores, "1").removeprefix(CORES_ABILITY)) - self.cores_taken)
        return max(0, free)

    def __str__(self) -> str:
        jobs = f"only {self.slots:,} jobs at once" if self.slots else "no jobs"
        return f"worker {self.worker} takes {jobs}: {self.slots_reason}"


class Admission:
    """One look at the fleet. Nothing is written: `dispatch` acts on it, and `status` reads its reasons."""

    def __init__(self, tx: Tx, plans: Plans, settings: Settings, *, explaining: bool = False) -> None:
        self._tx = tx
        self._first_wait = settings.retry_seconds
        self._explaining = explaining
        self._lease = settings.lease_seconds
        self.assigned: dict[str, list[JobRow]] = defaultdict(list)  # Jobs by worker.
        self.probes: list[int] = []  # Those of them that are to send a probe.
        self.raised: dict[int, int] = {}  # By job, the reservations that a soft cap has made larger.
        self.unserved: dict[str, str] = {}  # Why no worker is left for one of its models, by run.
        self.doubtful: set[str] = set()  # Workers that a job lately failed to reach, offered work last.
        self.paced: dict[str, Throttle] = {}  # Throttles whose rate allowance was used.
        self.holds: dict[str, dict[str, None]] = defaultdict(dict)  # By run, an ordered set of reasons.
        self._shortfalls: dict[str, list[Shortfall]] = defaultdict(list)
        running, self._shares = lists.with_members(tx, runs.running(tx))
        self._runs = {run.id: run for run in running}
        # The list of each run. Members that have jobs in flight are added, even if it is not their turn.
        self._parents = {run.id: run.parent for run in running}
        self._reviews: Counter[str] = Counter()  # By list, those of its members that are under way.
        self._members_jobs = lists.ready_jobs(tx, [run.id for run in running if run.parent])
        # By list, the least that any member has spent whose call waits for reserved money to come free.
        self._passed_over: dict[str, int] = {}
        self._slow_start = SlowStart(tx, self._runs)
        self._run_load: Counter[str] = Counter()
        self._throttle_load: Counter[str] = Counter()
        self._probing: set[str] = set()  # Throttles with a probe under way.
        self._promised: Counter[str] = Counter()  # What queued jobs will reserve, by run.
        self._batching: dict[tuple[str, str], Channel] = {}  # Those with a job for a batch, by run and name.
        if self._runs:
            self._look_at_fleet()
            readable, faults = plans.readable(tx, self._runs.values(), planning=False)
            for run_id, fault in faults.items():
                self._hold(run_id, fault)
            if self._shares or any(plan.in_background for plan in readable.values()):
                for load in submissions.underway(tx):
                    self._parents[load.run_id] = load.parent
                    self._count(load.run_id, load.calls, 0)
                    self._throttle_load[load.throttle_key] += load.calls
            # The simulator's play money counts towards no daily cap.
            self._paying = {plan.root for plan in readable.values() if not plan.simulated}
            # A list's only job is its review, which is due once no member is running.
            due = {run: plan for run, plan in readable.items() if run not in self._shares}
            self._share({run: self._candidates(self._runs[run], plan.channels) for run, plan in due.items()})
            self._share({run: self._fillers(self._runs[run], plan.channels) for run, plan in due.items()})

    def _payers(self, run_id: str) -> tuple[str, ...]:
        """The runs whose caps and limits a job of this one counts towards."""
        parent = self._parents[run_id]
        return (run_id, parent) if parent else (run_id,)

    def _hold(self, run_id: str, reason: str) -> None:
        for payer in self._payers(run_id):
            self.holds[payer][reason] = None

    def _count(self, run_id: str, jobs: int, promised: int) -> None:
        for payer in self._payers(run_id):
            self._run_load[payer] += jobs
            self._promised[payer] += promised

    def _count_reviews(self, run_id: str, jobs: int) -> None:
        if parent := self._parents[run_id]:
            self._reviews[parent] += jobs

    def _look_at_fleet(self) -> None:
        tx, lease = self._tx, self._lease
        taken: Counter[str] = Counter()
        cores: Counter[str] = Counter()
        for load in queue.load(tx):
            self._parents[load.run_id] = load.parent
            if load.channel == REVIEW_CHANNEL:  # It may open lanes for minutes, and keeps no call waiting.
                self._count_reviews(load.run_id, load.jobs)
                continue
            taken[load.worker] += load.jobs
            cores[load.worker] += load.jobs * (load.channel in CORE_CHANNELS)
            self._count(load.run_id, load.jobs, int(load.promised))
            self._throttle_load[load.throttle_key] += load.jobs
            if load.probes:
                self._probing.add(load.throttle_key)
        workers = fleet.responsive(tx, lease)
        self._free_workers = [
            FreeWorker(
                w.id, w.slots, taken[w.id], frozenset(json.loads(w.abilities)), w.slots_reason, cores[w.id]
            )
            for w in workers
            if w.slots or w.slots_reason
        ]
        self._set_aside: dict[tuple[str, str | None], dict[str, fleet.SetAside]] = defaultdict(dict)
        for aside in (aside for worker in workers for aside in fleet.set_asides(worker, tx.now)):
            if (run := self._runs.get(aside.run_id)) and run.revision == aside.revision:
                self._set_aside[run.id, aside.model][aside.worker] = aside
        self.doubtful = {w.id for w in workers if tx.now - w.missed_at < lease}
        self._throttles = throttles.load(tx)
        has_daily_cap = any(run.daily_budget is not None for run in self._runs.values())
        self._today = ledger.committed_today(tx) if has_daily_cap else 0

    def out_of_budget(self) -> list[tuple[RunRow, list[Shortfall]]]:
        """Runs that cannot pay for a job and have nothing in flight that might free some money."""
        busy = set(self._reviews).union(*(self._payers(run) for run, _ in self._batching))
        idle = (run for run in self._shortfalls if not self._run_load[run] and run not in busy)
        return [
            (self._runs[run], self._shortfalls[run]) for run in idle if not submissions.any_of(self._tx, run)
        ]

    def ready_for_batches(self, worker: str) -> list[tuple[str, ModelSpec]]:
        """The runs and models for which this worker could send a batch now."""
        return [
            (run_id, channel.model)
            for (run_id, _), channel in self._batching.items()
            if channel.model and any(one.worker == worker for one in self._able(self._runs[run_id], channel))
        ]

    def batch(self, run_id: str, alias: str, limit: int) -> Iterator[tuple[JobRow, int]]:
        """The ready jobs that the caps afford, each with what it reserves."""
        run, channel = self._runs[run_id], self._batching[run_id, alias]
        for job in queue.ready(self._tx, run_id, alias, limit):
            if not self._money_hold(run, channel, job):
                cost = self._cost(channel, job)
                self._slow_start.count(channel.model, job)
                self._count(run_id, 0, cost)
                yield job, cost

    def _in_batches(self, channel: Channel) -> bool:
        """Whether the channel's jobs go in batches. In an outage they go one by one, as probes."""
        model = channel.model
        if not (model and model.patience) or self._in_outage(channel):
            return False
        return model.delivery(ledger.utc(self._tx.now)) is Delivery.BATCH

    def _candidates(self, run: RunRow, channels: list[Channel]) -> list[tuple[JobRow, Channel]]:
        """As many ready jobs as could start, the first in line last."""
        found = []
        for channel in channels:
            known = self._members_jobs.get((run.id, channel.name))
            if (not known and run.parent) or channel.name == FILLER_CHANNEL:
                continue
            room, _ = self._room(run, channel)
            if not room and (refusal := self._refused_by_all(run, channel)):
                self.unserved[run.id] = refusal
            if limit := max(room, int(self._explaining)):
                ready = known[:limit] if known else queue.ready(self._tx, run.id, channel.name, limit)
                found += [(job, channel) for job in ready]
        return sorted(found, key=lambda pair: (pair[0].lane_id, pair[0].id), reverse=True)

    def _fillers(self, run: RunRow, channels: list[Channel]) -> list[tuple[JobRow, Channel]]:
        """The same for the cores that are left. They must not keep a run going that is out of money."""
        if run.id in self._shortfalls and not (run.held or self._promised[run.id]):
            return []
        return [
            (job, channel)
            for channel in channels
            if channel.name == FILLER_CHANNEL
            for job in reversed(queue.ready(self._tx, run.id, channel.name, self._room(run, channel)[0]))
        ]

    def _share(self, lines: dict[str, list[tuple[JobRow, Channel]]]) -> None:
        """Gives each free slot to the run that has fewest, so a large run cannot starve a small one."""
        turns = [self._turn(run_id, line[-1][0]) for run_id, line in lines.items() if line]
        heapq.heapify(turns)
        while turns:
            *_, run_id = heapq.heappop(turns)
            run, (job, channel) = self._runs[run_id], lines[run_id].pop()
            room, reason = self._room(run, channel)
            if hold := self._money_hold(run, channel, job) if room else reason:
                self._hold(run_id, hold)
            elif self._in_batches(channel):
                self._batching[run_id, channel.name] = channel
                self._hold(run_id, f"the next batch for {channel.name} is being gathered")
            else:
                self._admit(run, channel, job)
            if lines[run_id]:
                heapq.heappush(turns, self._turn(run_id, lines[run_id][-1][0]))

    def _turn(self, run_id: str, job: JobRow) -> tuple[int, int, str]:
        """A sort key. In a list, money goes to the poorest member, and free work to the furthest along."""
        spent = self._runs[run_id].spent if self._parents[run_id] else 0
        return self._run_load[run_id], spent if job.worst else -spent, run_id

    def _asides(self, run: RunRow, channel: Channel) -> dict[str, fleet.SetAside]:
        return self._set_aside[run.id, channel.name] | self._set_aside[run.id, None]

    def _able(self, run: RunRow, channel: Channel) -> list[FreeWorker]:
        asides = self._asides(run, channel)
        free_workers = [
            one for one in self._free_workers if one.worker not in asides or asides[one.worker].until
        ]
        able = [one for one in free_workers if channel.needs <= one.abilities] or (
            free_workers if channel.optional else []
        )
        return [one for one in able if one.worker not in asides] or able

    def _refused_by_all(self, run: RunRow, channel: Channel) -> str | None:
        """The provider's words, if it has turned away every worker that has what the model needs."""
        asides = self._set_aside[run.id, channel.name]
        if not asides or self._able(run, channel) or not queue.ready(self._tx, run.id, channel.name, 1):
            return None
        last = max(asides.values(), key=lambda aside: aside.since)
        if len(self._free_workers) == 1:
            return f"{channel.name}: {last.reason}"
        # The others may not have looked at this run's needs yet.
        if len(asides) < len(self._free_workers) and self._tx.now - last.since < self._lease / 3:
            return None
        return (
            f"{channel.name}: {last.reason} That was on {', '.join(asides)}, and no other worker can call it."
        )

    def _room(self, run: RunRow, channel: Channel) -> tuple[int, str]:
        """How many more of the channel's jobs may start, and the limit that binds."""
        able = self._able(run, channel)
        if not self._free_workers:
            return 0, NO_WORKER
        if not able:
            asides = "; ".join(map(str, self._asides(run, channel).values()))
            return 0, asides or f"no worker has the {' and the '.join(sorted(channel.needs))}"
        if channel.model and (hold := self._model_hold(run, channel.model)):
            return 0, hold
        if self._in_batches(channel):  # It takes no slot, and its first job shows whether one is affordable.
            return 1, ""
        what = "core" if channel.name in CORE_CHANNELS else "worker slot"
        busy = "; ".join(str(one) for one in able if one.slots_reason) or f"every {what} is busy"
        limits = [(sum(one.room(channel) for one in able), busy)]
        if channel.name == REVIEW_CHANNEL and run.parent:
            limits.append((lists.REVIEWS - self._reviews[run.parent], "problems wait for their turn"))
        if channel.name != REVIEW_CHANNEL:
            for payer in map(self._runs.__getitem__, self._payers(run.id)):
                most = payer.concurrency
                limits.append((most - self._run_load[payer.id], f"--concurrency is {most}"))
        if channel.model:
            limits += self._model_limits(channel.model)
        room, reason = min(limits, key=lambda limit: limit[0])
        return max(0, room), reason

    def _throttle(self, model: ModelSpec) -> Throttle:
        return (
            self.paced.get(model.throttle_key)
            or self._throttles.get(model.throttle_key)
            or Throttle(model.throttle_key)
        )

    def _model_hold(self, run: RunRow, model: ModelSpec) -> str | None:
        """Why the model is to get no call now, not even in a batch."""
        now, throttle = self._tx.now, self._throttle(model)
        if patience := math.inf if run.off_peak else model.patience:
            for moment in (ledger.utc(now), ledger.utc(now) + PEAK_MARGIN):
                cheap = model.tariff.next_off_peak(moment)
                if 0 < (cheap - moment).total_seconds() <= patience:
                    return f"{model.alias} is off-peak from {cheap:%a %H:%M} UTC"
        if throttle.closed_until > now and not throttle.outage:
            return f"backing off from {model.alias} until {ledger.utc(throttle.closed_until):%H:%M:%S} UTC"
        return None

    def _model_limits(self, model: ModelSpec) -> list[tuple[int, str]]:
        now, throttle, load = self._tx.now, self._throttle(model), self._throttle_load[model.throttle_key]
        if throttle.outage:
            due = throttle.closed_until <= now and throttle.name not in self._probing
            reason = f"{model.alias} has an outage, so one small probe goes at a time: {throttle.outage}"
            return [(int(due), reason)]
        if model.requests_per_minute and throttle.next_at > now:
            return [(0, f"{model.alias} allows {model.requests_per_minute:g} requests a minute")]
        limits = []
        if model.concurrency:
            limits.append(
                (model.concurrency - load, f"{model.alias} allows {model.concurrency} calls at once")
            )
        if allowed := throttle.limit(now, self._first_wait):
            limits.append((allowed - load, f"{model.alias} is recovering, at {allowed} calls at once"))
        return limits

    def _in_outage(self, channel: Channel) -> ModelSpec | None:
        return channel.model if channel.model and self._throttle(channel.model).outage else None

    def _cost(self, channel: Channel, job: JobRow) -> int:
        """What the job reserves if it starts now. Only a batch is sure of its discount."""
        if model := self._in_outage(channel):
            return probes.cost(model, self._tx.now)
        if channel.model and self._in_batches(channel):
            period = channel.model.tariff.period(ledger.utc(self._tx.now))
            share = period.share(Delivery.BATCH)
            return self._slow_start.reservation(channel.model, job, math.ceil(job.worst * share))
        return self._slow_start.reservation(channel.model, job, job.worst)

    def _within_share(self, member: RunRow) -> bool:
        return member.spent + member.held + self._promised[member.id] < self._shares[lists.root(member)]

    def _money_hold(self, run: RunRow, channel: Channel, job: JobRow) -> str | None:
        if not job.worst:
            return None
        if hold := self._slow_start.hold(channel.model, job):
            return hold
        cost = self._cost(channel, job)
        root = self._runs[lists.root(run)]
        for payer in (run, root):
            left = runs.headroom(payer, from_reserve=job.from_reserve) - self._promised[payer.id]
            if cost > left:
                self._shortfalls[payer.id].append(over_budget(payer, job, channel.model, cost, left))
                if payer is not run and cost <= root.budget - root.spent and self._within_share(run):
                    self._passed_over[root.id] = min(run.spent, self._passed_over.get(root.id, run.spent))
                return HELD
        if run is not root and not job.from_reserve:
            if not self._within_share(run):
                return "a problem has had its share of the budget, and gets more as others end"
            if run.spent > self._passed_over.get(root.id, run.spent):
                return HELD  # Or cheap calls would starve a dear one.
        if run.daily_budget is None or (channel.model and channel.model.simulated):
            return None
        daily = dollars(from_pico(run.daily_budget))
        if (most := job.worst if self._in_outage(channel) else cost) > run.daily_budget:
            worst = dollars(from_pico(most))
            reason = f"One {job.role} call may cost {worst}, over the daily cap of {daily}."
            self._shortfalls[run.id].append(Shortfall(job, f"{reason} Raise --daily-budget."))
        promised = sum(self._promised[other] for other in self._paying)
        if self._today + promised + cost > run.daily_budget:
            return f"the daily cap of {daily} is spent or reserved; it starts anew at 00:00 UTC"
        return None

    def _admit(self, run: RunRow, channel: Channel, job: JobRow) -> None:
        free = (one for one in self._able(run, channel) if one.room(channel))
        one = min(free, key=lambda one: (one.worker in self.doubtful, one.taken / one.slots))
        one.taken += 1
        one.cores_taken += channel.name in CORE_CHANNELS
        if channel.name == REVIEW_CHANNEL:
            self._count_reviews(run.id, 1)
        self.assigned[one.worker].append(job)
        if model := self._in_outage(channel):
            self.probes.append(job.id)
            self._probing.add(model.throttle_key)
        reserved = self._slow_start.reservation(channel.model, job, job.worst)
        if reserved > job.worst:
            self.raised[job.id] = reserved
        self._slow_start.count(channel.model, job)
        self._count(run.id, 1, reserved)
        if model := channel.model:
            self._throttle_load[model.throttle_key] += 1
            if model.requests_per_minute:
                throttle = self._throttle(model)
                start = max(throttle.next_at, self._tx.now - RATE_SLACK_SECONDS)
                self.paced[model.throttle_key] = replace(
                    throttle, next_at=start + 60 / model.requests_per_minute
                )
