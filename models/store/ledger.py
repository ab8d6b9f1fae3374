"""Writes the ledger. A row and its reservation exist before the request is sent, and neither is ever removed.

A run's `held` is the sum of its rows' `at_most`, and its `spent` the sum of their `cost`. A list's rows are
those of its members. Only under a soft cap can a call cost more than it holds, by its `unreserved`.
"""

import json
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from decimal import Decimal
from typing import NamedTuple

from models import bounds
from models.billing.money import UNBOUNDED, dollars, from_pico, to_pico
from models.billing.pricing import AppliedPrice
from models.delivery import Delivery
from models.errors import UserError
from models.exchange import FRAMING_TOKENS, IGNORES_MAX_TOKENS, OFF, Reply, Usage
from models.frozen import Json
from models.jobs import PROBE, Call
from models.spec import ModelSpec
from models.store import lists, soft_cap
from models.store.database import Tx
from models.store.rows import CallRow, JobRow


def utc(seconds: float) -> datetime:
    return datetime.fromtimestamp(seconds, UTC)


def day_of(seconds: float) -> str:
    return utc(seconds).date().isoformat()


@dataclass(frozen=True)
class Entry:
    """An open ledger row."""

    job_id: int
    attempt: int
    run_id: str
    call: Call
    model: ModelSpec
    at_most: int
    started_at: float
    delivery: Delivery = Delivery.STANDARD  # As asked for.


@dataclass(frozen=True)
class Settlement:
    """How a call ended, for booking in its ledger row."""

    entry: Entry
    reply: Reply | None  # With an `error`, what had arrived.
    error: str | None = None
    unbilled: bool = False

    @property
    def complete(self) -> bool:
        """Whether it holds the reply that its job was waiting for."""
        return not self.error and self.entry.call.role != PROBE


class _Change(NamedTuple):
    run_id: str
    day: str | None  # None for play money, which counts towards no daily cap.
    spent: int
    held: int


def _change(entry: Entry, spent: int, held: int) -> _Change:
    return _Change(entry.run_id, None if entry.model.simulated else day_of(entry.started_at), spent, held)


def _move(tx: Tx, changes: Sequence[_Change]) -> None:
    """Applies changes to the counters that caps are checked against: each run's, and its list's."""
    spent: Counter[str] = Counter()
    held: Counter[str] = Counter()
    days: Counter[str] = Counter()
    for change in changes:
        spent[change.run_id] += change.spent
        held[change.run_id] += change.held
        if change.day:
            days[change.day] += change.spent + change.held
    tx.each(
        """UPDATE runs SET spent = spent + :spent, held = held + :held
           WHERE id IN (CAST(:run AS text), (SELECT parent FROM runs WHERE id = :run))""",
        [{"run": run, "spent": spent[run], "held": held[run]} for run in held],
    )
    tx.each(
        """INSERT INTO days (day, committed) VALUES (:day, :more)
           ON CONFLICT (day) DO UPDATE SET committed = days.committed + excluded.committed""",
        [{"day": day, "more": more} for day, more in days.items()],
    )


def committed_today(tx: Tx) -> int:
    return int(tx.value("SELECT committed FROM days WHERE day = :day", day=day_of(tx.now)) or 0)


def _unreserved(entry: Entry) -> int | None:
    if not entry.model.under_soft_cap:
        return 0
    size = bounds.CallSize.of(entry.call.request)
    worst = bounds.worst_case(entry.model, utc(entry.started_at), size, entry.delivery)
    return None if worst == UNBOUNDED else max(0, to_pico(worst) - entry.at_most)


def reserve(tx: Tx, worker: str, entries: Sequence[Entry]) -> None:
    tx.each(
        """INSERT INTO calls (job_id, attempt, run_id, state, role, route, arm, model, model_asked, effort,
                              max_tokens, hit, miss, cache_write, output, reasoning, cost, at_most, estimated,
                              simulated, thought_unasked, answered, worker, day, started_at, delivery,
                              unreserved)
           VALUES (:job_id, :attempt, :run_id, 'open', :role, :route, :arm, :model, :model_asked, :effort,
                   :max_tokens, 0, 0, 0, 0, 0, 0, :at_most, FALSE, :simulated, FALSE, FALSE, :worker,
                   :day, :started_at, :delivery, :unreserved)""",
        [
            vars(entry)
            | vars(entry.call)
            | {
                "model_asked": entry.model.name,
                "effort": entry.call.request.effort,
                "max_tokens": entry.call.request.max_tokens,
                "simulated": entry.model.simulated,
                "worker": worker,
                "day": day_of(entry.started_at),
                "unreserved": _unreserved(entry),
            }
            for entry in entries
        ],
    )
    _move(tx, [_change(entry, 0, entry.at_most) for entry in entries])


def _billed_as(entry: Entry, reply: Reply) -> Delivery:
    """The tier that the reply names. Those from a batch or a window name the standard one, at a discount."""
    if entry.delivery is Delivery.BATCH:
        return entry.delivery
    return reply.delivery or (entry.delivery if entry.delivery.deferred else Delivery.STANDARD)


def _price(entry: Entry, reply: Reply, moment: datetime | None = None) -> AppliedPrice:
    tokens = reply.usage.input if reply.usage else 0
    return entry.model.tariff.price(moment or utc(entry.started_at), tokens, _billed_as(entry, reply))


def charge(entry: Entry, reply: Reply) -> Decimal | None:
    """The provider's own figure, or else the price in force when the call started. None if unknown."""
    if reply.reported_usd is not None or reply.usage is None:
        return reply.reported_usd
    return _price(entry, reply).cost(reply.usage)


def _bound(entry: Entry, reply: Reply) -> int:
    """The most that a call without usage can cost: its reservation, unless the reply ran past that."""
    if not (most := reply.usage_at_most):
        return entry.at_most
    worst = entry.model.tariff.worst_case(utc(entry.started_at), most.input, most.output, entry.delivery)
    return max(entry.at_most, to_pico(worst))


def overrun(settlement: Settlement) -> Decimal | None:
    """What the call cost, or may have, if that is more than was reserved for it."""
    entry, reply = settlement.entry, settlement.reply
    if reply is None:
        return None
    usd = charge(entry, reply)
    most = from_pico(_bound(entry, reply)) if usd is None else usd
    return most if most > from_pico(entry.at_most) or reply.past_allowance else None


def _costs(entry: Entry, reply: Reply, now: float) -> tuple[AppliedPrice, Decimal | None, int]:
    """The price to book, the cost if it is known, and the picodollars that the call may cost beyond that.

    No vendor says whether a call's start or its end sets the price, so both ends must lie within the bounds.
    """
    price, usd = _price(entry, reply), charge(entry, reply)
    if usd is None or reply.undercounted:
        return price, usd, _bound(entry, reply)
    changes = entry.model.tariff.price_changes(utc(entry.started_at), utc(now))
    if not changes or reply.reported_usd is not None or not (usage := reply.usage):
        return price, usd, 0
    prices = [price, *(_price(entry, reply, moment) for moment in changes)]
    cheapest, *_, dearest = sorted(prices, key=lambda each: each.cost(usage))
    least = cheapest.cost(usage)
    return cheapest, least, to_pico(dearest.cost(usage)) - to_pico(least)


def _columns(settlement: Settlement, now: float) -> Json:
    entry, reply = settlement.entry, settlement.reply or Reply()
    usage = reply.usage or Usage()
    price, usd, more = _costs(entry, reply, now)
    if usd is None:
        state = "refused" if settlement.unbilled else "unsettled"
    else:
        state = "unsettled" if more or reply.undercounted else "settled"
    return vars(usage) | {
        "job_id": entry.job_id,
        "attempt": entry.attempt,
        "state": state,
        "cost": to_pico(usd) if usd else 0,
        "search_fees": to_pico(price.fees(usage)),
        "at_most": more if state == "unsettled" else 0,
        "uncounted": state == "unsettled" and (usd is None or reply.undercounted),
        "price": price.model_dump_json(exclude_none=True)
        if reply.reported_usd is None
        else '{"reported": true}',
        "raw_usage": None if reply.raw_usage is None else json.dumps(reply.raw_usage, default=str),
        "delivery": _billed_as(entry, reply) if usd is not None else entry.delivery,
        "model_returned": reply.model,
        "finish": reply.finish.value if settlement.complete else None,
        "finish_raw": reply.finish_raw,
        "estimated": reply.estimated,
        "simulated": reply.simulated or entry.model.simulated,
        "thought_unasked": reply.thought and entry.call.request.effort == OFF,
        "answered": bool(reply.text.strip()),
        "error": settlement.error,
        "now": now,
    }


def settle(tx: Tx, settlements: Sequence[Settlement]) -> None:
    """Books usage and reply together. Never fenced, and a call already booked in full is left as it is."""
    found = tx.rows(
        CallRow,
        "SELECT job_id, attempt, state, finish, cost, at_most FROM calls WHERE job_id IN :jobs",
        jobs=[settlement.entry.job_id for settlement in settlements],
    )
    before = {
        (row.job_id, row.attempt): row
        for row in found
        if row.state in ("open", "unsettled") and not row.finish
    }
    # Two workers can collect one response. The complete reply sorts last, and so is the one kept.
    ordered = sorted(settlements, key=lambda settlement: settlement.error is None)
    by_call = {(s.entry.job_id, s.entry.attempt): s for s in ordered}
    booked = [(s, _columns(s, tx.now), before[call]) for call, s in by_call.items() if call in before]
    tx.each(
        """UPDATE calls SET state = :state, hit = :hit, miss = :miss, cache_write = :cache_write,
               output = :output, reasoning = :reasoning, cost = :cost, at_most = :at_most, price = :price,
               raw_usage = :raw_usage, model_returned = :model_returned, finish = :finish,
               finish_raw = :finish_raw, error = :error, estimated = :estimated, simulated = :simulated,
               thought_unasked = :thought_unasked, answered = :answered, ended_at = :now, released = NULL,
               searches = :searches, search_fees = :search_fees,
               delivery = :delivery, unreserved = CASE WHEN :uncounted THEN unreserved ELSE 0 END
           WHERE job_id = :job_id AND attempt = :attempt""",
        [row for _, row, _ in booked],
    )
    _move(
        tx, [_change(s.entry, row["cost"] - was.cost, row["at_most"] - was.at_most) for s, row, was in booked]
    )
    _keep_replies(tx, [settlement for settlement, _, _ in booked])
    soft_cap.record(
        tx,
        (
            soft_cap.Settled(s.entry.run_id, s.entry.model.alias, s.entry.call.role, cost)
            for s, row, _ in booked
            if s.entry.model.under_soft_cap and (cost := _known_cost(s, row["cost"]))
        ),
    )


def _known_cost(settlement: Settlement, booked: int) -> int:
    """The least that a call has cost. Codex gives no usage when it stops at its allowance."""
    stopped = settlement.reply and settlement.reply.past_allowance
    return max(booked, settlement.entry.at_most) if stopped else booked


def _keep_replies(tx: Tx, booked: Sequence[Settlement]) -> None:
    tx.each(
        """INSERT INTO replies (job_id, attempt, body, complete) VALUES (:job_id, :attempt, :body, :complete)
           ON CONFLICT (job_id, attempt) DO UPDATE SET body = excluded.body, complete = excluded.complete""",
        [
            vars(s.entry) | {"body": json.dumps(s.reply.stored()), "complete": s.complete}
            for s in booked
            if s.reply
        ],
    )
    tx.each(
        "UPDATE jobs SET paid_attempt = :attempt WHERE id = :job_id AND state NOT IN ('done', 'submitted')",
        [vars(s.entry) for s in booked if s.complete],
    )
    tx.each(
        "UPDATE jobs SET paid_attempt = NULL WHERE id = :job_id AND paid_attempt = :attempt",
        [vars(s.entry) for s in booked if s.error],
    )
    tx.each(
        "UPDATE runs SET simulated = TRUE WHERE id = :run",
        [{"run": run} for run in {s.entry.run_id for s in booked if s.reply and s.reply.simulated}],
    )


def paid_call(tx: Tx, job: JobRow) -> tuple[CallRow, Reply]:
    """The call that the job has already paid for, and its stored reply."""
    which = {"job": job.id, "attempt": job.paid_attempt}
    [call] = tx.rows(CallRow, "SELECT * FROM calls WHERE job_id = :job AND attempt = :attempt", **which)
    body = tx.value(
        "SELECT body FROM replies WHERE job_id = :job AND attempt = :attempt AND complete", **which
    )
    if body is None:
        raise LookupError(f"the reply to call {job.paid_attempt} of job {job.id} is not stored")
    return call, Reply.model_validate(json.loads(body))


def abandon(tx: Tx, job_id: int, error: str) -> None:
    """The job's open calls become unsettled. Their worker may yet return and book them."""
    tx.run(
        "UPDATE calls SET state = 'unsettled', error = :error WHERE job_id = :job AND state = 'open'",
        job=job_id,
        error=error,
    )


def ever_answered(tx: Tx, entry: Entry) -> bool:
    """Whether the call's model has given this run any output; in a sweep, at the same effort."""
    sql = """SELECT 1 FROM calls WHERE run_id = :run AND model = :model AND coalesce(arm, '') = :arm
                 AND finish IS NOT NULL AND (answered OR output > 0) LIMIT 1"""
    return tx.value(sql, run=entry.run_id, model=entry.model.alias, arm=entry.call.arm or "") is not None


def ever_called(tx: Tx, run_id: str, model: ModelSpec) -> bool:
    """Whether any of the run's calls to the model has been settled."""
    sql = "SELECT 1 FROM calls WHERE run_id = :run AND model = :model AND state = 'settled' LIMIT 1"
    return tx.value(sql, run=run_id, model=model.alias) is not None


def past_max_tokens(tx: Tx, run_id: str) -> set[str]:
    """The models that have written far more in one of the run's calls than they were allowed."""
    sql = f"""SELECT DISTINCT model FROM calls WHERE {lists.scope(tx, run_id)}
              AND (output > max_tokens + :slack OR error LIKE :cut)"""
    return set(tx.column(sql, run=run_id, slack=FRAMING_TOKENS, cut=f"{IGNORES_MAX_TOKENS}%"))


def unsettled_cause(tx: Tx, run_id: str) -> str:
    """The error that holds the most of a run's money."""
    sql = f"""SELECT error FROM calls WHERE {lists.scope(tx, run_id)} AND state = 'unsettled'
              GROUP BY error ORDER BY sum(at_most) DESC LIMIT 1"""
    return tx.value(sql, run=run_id) or "usage was missing or did not fit, or the price changed in mid-call"


def release(tx: Tx, run_id: str, billed: Decimal, play_models: Collection[str]) -> None:
    """Lowers the bounds of a run's unsettled calls, each in proportion, until together they are `billed`.

    It starts from the bounds that they first had, so that saying it twice changes nothing.
    """
    calls = tx.rows(
        CallRow,
        f"""SELECT * FROM calls WHERE {lists.scope(tx, run_id)} AND state = 'unsettled'
            ORDER BY job_id, attempt""",
        run=run_id,
    )
    if not calls:
        raise UserError(f"Run {run_id} has no unsettled call. Leave out --release-unsettled.")
    left = to_pico(billed)
    first_bounds = [call.at_most + (call.unreserved or 0) + (call.released or 0) for call in calls]
    if unbounded := [place for place, call in enumerate(calls) if call.unreserved is None]:
        first_bounds[unbounded[0]] += max(0, left - sum(first_bounds))
    total = sum(first_bounds)
    if left > total:
        raise UserError(
            f"The unsettled calls of this run can have cost {dollars(from_pico(total))} at most. "
            "Give --release-unsettled what they alone were billed, without the settled calls."
        )
    rows, changes = [], []
    for call, bound in zip(calls, first_bounds, strict=True):
        share = left * bound // (total or 1)
        left, total = left - share, total - bound
        rows.append({"job": call.job_id, "attempt": call.attempt, "share": share, "rest": bound - share})
        changes.append(
            _Change(call.run_id, None if call.model in play_models else call.day, 0, share - call.at_most)
        )
    tx.each(
        """UPDATE calls SET at_most = :share, unreserved = 0, released = :rest
           WHERE job_id = :job AND attempt = :attempt""",
        rows,
    )
    _move(tx, changes)
