"""What the audit of a paper is likely to cost."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from decimal import Decimal

from models.exchange import Usage
from models.spec import ModelSpec
from models.store.history import latest_calls
from producer.context import Context
from producer.kinds.audit.paper.habits import CHECKS, KINDS, Habit, History
from producer.kinds.contract import Estimate, dearest_by_model
from producer.kinds.roles.estimate import INSTRUCTION_BYTES, reserved
from worker.proof.roles.cast import BYTES_PER_TOKEN, Cast, Role, RoleSettings
from worker.proof.roles.judge import MAX_CHECKS


@dataclass(frozen=True)
class Work:
    """A conversation that is sure to be held."""

    role: Role
    seat: int  # Picks the role's model.
    shared: int  # Bytes of the prefix, the paper, that other calls share.
    own: int  # Bytes of its own text, without our instructions.
    prefix: int = 0  # Calls with the same number, model and effort share one cached prefix.
    picture_tokens: int = 0
    max_picture_tokens: int = 0


@dataclass(frozen=True)
class _Luck:
    """How far a run strays from what is likely."""

    output: float = 1  # Times the tokens of a reply.
    input: float = 1  # Times the tokens of a prompt.
    turns: float = 0  # More calls in a conversation.
    checks: float = 0  # More checks for each final audit.
    misses: float = 0  # The share of calls that find their prefix gone from the cache.


_GOOD = (_Luck(output=0.5), _Luck(input=0.7), _Luck(turns=-0.5), _Luck(checks=-0.5))
_BAD = (_Luck(output=2), _Luck(input=1.2), _Luck(turns=0.4), _Luck(checks=0.6), _Luck(misses=0.5))
_RANGE = (
    "The likely cost writes the paper once to each model's cache. The range allows for replies of half or "
    "twice the length, more checks and follow-ups, poor caching and peak hours. Many experiments cost more."
)


@dataclass(frozen=True)
class _Expected:
    """A conversation with its model's habit. A check has the number of them to expect."""

    work: Work
    part: RoleSettings
    model: ModelSpec
    habit: Habit
    checks: float | None = None

    def calls(self, luck: _Luck) -> float:
        held = 1 if self.checks is None else max(0, self.checks + luck.checks)
        return held * max(1, self.habit.turns + luck.turns)

    def cost(self, luck: _Luck, *, cached: bool, peak: bool | None) -> float:
        """Of all its calls. With `peak` None, at the price of this hour."""
        now, calls = datetime.now(UTC), self.calls(luck)
        shared = self.work.shared / BYTES_PER_TOKEN * luck.input
        own = (self.work.own + INSTRUCTION_BYTES) / BYTES_PER_TOKEN * luck.input + self.work.picture_tokens
        first = 0 if cached else min(1, calls)
        writes = first + (calls - first) * luck.misses
        usage = Usage(
            hit=round((calls - writes) * shared),
            cache_write=round(writes * shared),
            miss=round(calls * own),
            output=round(calls * min(self.habit.output * luck.output, self.part.max_tokens)),
        )
        period = self.model.tariff.period(now)
        rates = period.rates_for(round(shared + own), peak=period.is_peak(now) if peak is None else peak)
        return float(rates.cost(usage))


def _total(expected: Sequence[_Expected], luck: _Luck, *, peak: bool | None) -> float:
    total, written = 0.0, defaultdict[tuple[int, str, str], int](int)
    for each in expected:
        prefix = each.work.prefix, each.part.model, each.part.effort
        total += each.cost(luck, cached=written[prefix] >= each.work.shared, peak=peak)
        if each.calls(luck):
            written[prefix] = max(written[prefix], each.work.shared)
    return total


def _end(expected: Sequence[_Expected], *, high: bool) -> float:
    """An end of the range. Strokes of luck are independent, so their logarithms add in squares."""
    if not (usual := _total(expected, _Luck(), peak=high)):
        return 0
    strays = (math.log(_total(expected, luck, peak=high) / usual) for luck in (_BAD if high else _GOOD))
    return usual * math.exp(math.hypot(*strays) * (1 if high else -1))


def _basis(expected: Sequence[_Expected]) -> Iterator[str]:
    """A note for each model, effort and source of its figures."""
    groups = defaultdict[tuple[str, str, bool], list[_Expected]](list)
    for each in expected:
        groups[each.part.model, each.part.effort, each.habit.measured].append(each)
    for (model, effort, measured), group in groups.items():
        calls = [each.calls(_Luck()) for each in group]
        tokens = [min(each.habit.output, each.part.max_tokens) for each in group]
        mean = sum(map(math.prod, zip(calls, tokens, strict=True))) / sum(calls) if any(calls) else tokens[0]
        roles = ", ".join(dict.fromkeys(each.work.role for each in group))
        basis = "From your ledger" if measured else "Assumed, as your ledger has too few such calls"
        yield f"{basis}: {model} at effort {effort} writes {mean:,.0f} tokens a call ({roles})."


def paper_estimate(
    context: Context,
    cast: Cast,
    models: Mapping[str, ModelSpec],
    work: Sequence[Work],
    notes: Sequence[str] = (),
) -> Estimate:
    """The cost of the sure `work`, and of the checks and further turns that it is likely to bring."""
    history = History(latest_calls(context.settings, KINDS))
    parts = {(each.role, each.seat): cast.part(each.role, each.seat) for each in work}
    habits = {
        (role, part): history.habit(role, models[part.model].name, part.effort)
        for role, played in cast.parts.items()
        for part in played
    }
    rates = {
        seat: history.checks(models[part.model].name, part.effort)
        for (role, seat), part in parts.items()
        if role is Role.FINAL_AUDITOR
    }

    def expect(one: Work, checks: float | None = None) -> _Expected:
        part = cast.part(one.role, one.seat)
        return _Expected(one, part, models[part.model], habits[one.role, part], checks)

    checks = {seat: CHECKS if rate is None else rate for seat, rate in rates.items()}
    expected = [expect(each) for each in work] + [
        expect(replace(each, role=Role.CHECKER, seat=each.seat + 1), checks[each.seat])
        for each in work
        if each.role is Role.FINAL_AUDITOR
    ]
    said = [*_basis(expected), _RANGE] if work else []
    if checks:
        basis = "Assumed" if None in rates.values() else "From your ledger"
        said.insert(-1, f"{basis}: {sum(checks.values()) / len(checks):.2f} checks for each final audit.")
    low, high = _end(expected, high=False), _end(expected, high=True)
    # Hunters work beside the auditors. After these may come their checks, a fresh auditor and a follow-up.
    stages = len({Role.FINAL_AUDITOR if each.role is Role.HUNTER else each.role for each in work})
    return Estimate(
        calls=_calls(expected),
        usd=(_usd(low), _usd(high)),
        likely=_usd(_total(expected, _Luck(), peak=None)),
        reservations=_reservations(cast, models, work),
        notes=(*said, *notes),
        waves=(stages, stages and stages + MAX_CHECKS + 2),
    )


def _usd(amount: float) -> Decimal:
    return round(Decimal(amount), 4)


def _calls(expected: Sequence[_Expected]) -> dict[str, tuple[int, int]]:
    """By role, the calls that are sure, and those of a run with bad luck."""
    worst = _Luck(turns=max(luck.turns for luck in _BAD), checks=max(luck.checks for luck in _BAD))
    by_role = defaultdict[str, list[_Expected]](list)
    for each in expected:
        by_role[each.work.role.value].append(each)
    return {
        role: (sum(each.checks is None for each in group), math.ceil(sum(one.calls(worst) for one in group)))
        for role, group in by_role.items()
    }


def _reservations(cast: Cast, models: Mapping[str, ModelSpec], work: Sequence[Work]) -> dict[str, Decimal]:
    """Any of the checkers may have to read what a hunter or an auditor has read."""

    def readers(one: Work) -> Iterator[tuple[Role, RoleSettings]]:
        yield one.role, cast.part(one.role, one.seat)
        if one.role in (Role.HUNTER, Role.FINAL_AUDITOR):
            yield from ((Role.CHECKER, part) for part in cast.parts[Role.CHECKER])

    return dearest_by_model(
        reserved(models, role, part, one.shared + one.own, max(one.picture_tokens, one.max_picture_tokens))
        for one in work
        for role, part in readers(one)
    )
