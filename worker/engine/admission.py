"""Decides which waiting jobs may start now and on which worker, and says why the others wait."""

import heapq
import json
from collections import Counter, defaultdict
from dataclasses import dataclass, replace
from datetime import timedelta

from models import fleet, gates, ledger, queue, runs
from models.database import Record, Tx
from models.gates import Gate
from models.jobs import MANAGER_CHANNEL
from models.money import dollars, from_pico
from models.settings import Settings
from models.spec import ModelSpec
from models.terms import kept_back
from worker.engine.plans import Channel, Plans

RATE_SLACK_SECONDS = 0.3  # A little over one dispatcher tick, so that ticking loses no allowed call.
PEAK_MARGIN = timedelta(seconds=30)  # A call admitted off-peak must also start off-peak.


@dataclass
class Seat:
    worker: str
    slots: int
    taken: int
    abilities: frozenset[str]


@dataclass(frozen=True)
class Shortfall:
    job: Record
    reason: str


class Admission:
    """One look at the fleet. Nothing is written: `dispatch` acts on it, and `status` reads its reasons."""

    def __init__(self, tx: Tx, plans: Plans, settings: Settings, *, explaining: bool = False) -> None:
        self._tx = tx
        self._first_wait = settings.retry_seconds
        self._explaining = explaining
        self.assigned: dict[str, list[int]] = defaultdict(list)  # Job ids by worker.
        self.doubtful: set[str] = set()  # Workers that a job lately failed to reach, offered work last.
        self.paced: dict[str, Gate] = {}  # Gates whose rate allowance was used.
        self.holds: dict[str, dict[str, None]] = defaultdict(dict)  # By run, an ordered set of reasons.
        self._shortfalls: dict[str, list[Shortfall]] = defaultdict(list)
        self._runs = {run.id: run for run in runs.running(tx)}
        self._run_load: Counter[str] = Counter()
        self._gate_load: Counter[str] = Counter()
        self._promised: Counter[str] = Counter()  # What queued jobs will reserve, by run.
        if self._runs:
            self._look_at_fleet(settings.lease_seconds)
            readable = plans.readable(tx, self._runs.values())
            # The simulator's play money counts towards no daily cap.
            self._paying = [run for run, plan in readable.items() if not plan.simulated]
            self._share(
                {run: self._candidates(self._runs[run], plan.channels) for run, plan in readable.items()}
            )

    def _look_at_fleet(self, lease: float) -> None:
        tx = self._tx
        taken: Counter[str] = Counter()
        for load in queue.load(tx):
            if load.channel == MANAGER_CHANNEL:  # It may open lanes for minutes, and keeps no call waiting.
                continue
            taken[load.worker] += load.jobs
            self._run_load[load.run_id] += load.jobs
            self._gate_load[load.gate] += load.jobs
            self._promised[load.run_id] += int(load.promised)
        workers = [w for w in fleet.responsive(tx, lease) if w.slots]
        self._seats = [Seat(w.id, w.slots, taken[w.id], frozenset(json.loads(w.abilities))) for w in workers]
        self.doubtful = {w.id for w in workers if tx.now - w.missed_at < lease}
        self._gates = gates.load(tx)
        has_daily_cap = any(run.daily_budget is not None for run in self._runs.values())
        self._today = ledger.committed_today(tx) if has_daily_cap else 0

    def broke(self) -> list[tuple[Record, list[Shortfall]]]:
        """Runs that cannot pay for a job and have nothing in flight that might free some money."""
        return [
            (self._runs[run], short) for run, short in self._shortfalls.items() if not self._run_load[run]
        ]

    def _candidates(self, run: Record, channels: list[Channel]) -> list[tuple[Record, Channel]]:
        """As many ready jobs as could start, the first in line last."""
        found = []
        for channel in channels:
            room, _ = self._room(run, channel)
            if limit := max(room, int(self._explaining)):
                found += [(job, channel) for job in queue.ready(self._tx, run.id, channel.name, limit)]
        return sorted(found, key=lambda pair: (pair[0].lane_id, pair[0].id), reverse=True)

    def _share(self, lines: dict[str, list[tuple[Record, Channel]]]) -> None:
        """Each free slot goes to the run that has fewest, so a large run cannot starve a small one."""
        turns = [(self._run_load[run_id], run_id) for run_id, line in lines.items() if line]
        heapq.heapify(turns)
        while turns:
            _, run_id = heapq.heappop(turns)
            run, (job, channel) = self._runs[run_id], lines[run_id].pop()
            room, reason = self._room(run, channel)
            if hold := self._money_hold(run, channel, job) if room else reason:
                self.holds[run_id][hold] = None
            else:
                self._admit(run, channel, job)
            if lines[run_id]:
                heapq.heappush(turns, (self._run_load[run_id], run_id))

    def _able(self, channel: Channel) -> list[Seat]:
        able = [seat for seat in self._seats if channel.needs <= seat.abilities]
        return able or (self._seats if channel.optional else [])

    def _room(self, run: Record, channel: Channel) -> tuple[int, str]:
        """How many more of the channel's jobs may start, and the limit that binds."""
        able = self._able(channel)
        if not self._seats:
            return 0, "no worker is running"
        if not able:
            return 0, f"no worker has the {' and the '.join(sorted(channel.needs))}"
        limits = [(sum(max(0, seat.slots - seat.taken) for seat in able), "every worker slot is busy")]
        if channel.name != MANAGER_CHANNEL:
            limits.append((run.concurrency - self._run_load[run.id], f"--concurrency is {run.concurrency}"))
        if channel.model:
            limits += self._model_limits(run, channel.model)
        room, reason = min(limits, key=lambda limit: limit[0])
        return max(0, room), reason

    def _gate(self, model: ModelSpec) -> Gate:
        return self.paced.get(model.gate) or self._gates.get(model.gate) or Gate(model.gate)

    def _model_limits(self, run: Record, model: ModelSpec) -> list[tuple[int, str]]:
        now, gate, load = self._tx.now, self._gate(model), self._gate_load[model.gate]
        if run.off_peak:
            for moment in (ledger.utc(now), ledger.utc(now) + PEAK_MARGIN):
                if (cheap := model.tariff.next_off_peak(moment)) > moment:
                    return [(0, f"{model.alias} is off-peak from {cheap:%a %H:%M} UTC")]
        if gate.closed_until > now:
            return [(0, f"backing off from {model.alias} until {ledger.utc(gate.closed_until):%H:%M:%S} UTC")]
        if model.requests_per_minute and gate.next_at > now:
            return [(0, f"{model.alias} allows {model.requests_per_minute:g} requests a minute")]
        limits = []
        if model.concurrency:
            limits.append(
                (model.concurrency - load, f"{model.alias} allows {model.concurrency} calls at once")
            )
        if allowed := gate.limit(now, self._first_wait):
            limits.append((allowed - load, f"{model.alias} is recovering, at {allowed} calls at once"))
        return limits

    def _money_hold(self, run: Record, channel: Channel, job: Record) -> str | None:
        if not job.cost:
            return None
        left = runs.headroom(run, from_reserve=job.from_reserve) - self._promised[run.id]
        if job.cost > left:
            self._shortfalls[run.id].append(Shortfall(job, _over_budget(run, job, left)))
            return "the budget is held by the calls in flight"
        if run.daily_budget is None or (channel.model and channel.model.simulated):
            return None
        daily = dollars(from_pico(run.daily_budget))
        if job.cost > run.daily_budget:
            reason = (
                f"One {job.role} call may cost {dollars(from_pico(job.cost))}, over the daily cap of {daily}."
            )
            self._shortfalls[run.id].append(Shortfall(job, f"{reason} Raise --daily-budget."))
        promised = sum(self._promised[other] for other in self._paying)
        if self._today + promised + job.cost > run.daily_budget:
            return f"the daily cap of {daily} is spent or reserved; it starts anew at 00:00 UTC"
        return None

    def _admit(self, run: Record, channel: Channel, job: Record) -> None:
        free = (seat for seat in self._able(channel) if seat.taken < seat.slots)
        seat = min(free, key=lambda seat: (seat.worker in self.doubtful, seat.taken / seat.slots))
        seat.taken += 1
        self.assigned[seat.worker].append(job.id)
        self._run_load[run.id] += 1
        self._promised[run.id] += job.cost
        if model := channel.model:
            self._gate_load[model.gate] += 1
            if model.requests_per_minute:
                gate = self._gate(model)
                start = max(gate.next_at, self._tx.now - RATE_SLACK_SECONDS)
                self.paced[model.gate] = replace(gate, next_at=start + 60 / model.requests_per_minute)


def _over_budget(run: Record, job: Record, left: int) -> str:
    cost, cap, short = (dollars(from_pico(pico)) for pico in (job.cost, run.budget, job.cost - left))
    kept = 0 if job.from_reserve else kept_back(run.budget, run.reserve)
    uses = {"spent": run.spent, "unsettled": run.held, "kept for the write-up": kept}
    used = (
        ", ".join(f"{dollars(from_pico(pico))} {use}" for use, pico in uses.items() if pico) or "none spent"
    )
    need = f"the next {job.role} call may cost {cost}"
    return f"The budget is {short} short: {need}, and the cap is {cap} ({used})."
