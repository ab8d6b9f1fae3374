"""Gathers the drafts of several searches into that of a list."""

from collections.abc import Sequence
from dataclasses import replace
from decimal import Decimal
from pathlib import Path

from models.billing.money import dollars
from models.plural import counted
from models.spec import Kind, RunSpec
from producer.kinds.contract import Draft, Estimate, dearest_by_model
from producer.text.terminal import one_line
from worker.kinds.list.planner import ListParams

MAX_SHOWN = 100  # Problems in a dry run's preview.


def list_spec(members: Sequence[RunSpec], budget_each: Decimal | None) -> RunSpec:
    """A list's spec. It names its members' models and tools, so that workers make ready for them."""
    return RunSpec(
        kind=Kind.LIST,
        models={alias: model for spec in members for alias, model in spec.models.items()},
        tools=tuple(dict.fromkeys(tool for spec in members for tool in spec.tools)),
        params=ListParams(budget_each=budget_each).stored(),
    )


def _estimate(members: Sequence[Draft], budget_each: Decimal | None) -> Estimate:
    parts = [member.estimate for member in members]
    calls = {
        role: (sum(part.calls[role][0] for part in parts), sum(part.calls[role][1] for part in parts))
        for role in parts[0].calls
    }
    low, high = (
        sum((min(part.usd[end], budget_each or part.usd[end]) for part in parts), Decimal(0))
        for end in (0, 1)
    )
    problems = [{"name": member.title, "problem": member.estimate.extra["problem"]} for member in members]
    longest = max(parts, key=lambda part: len(part.extra["problem"]))
    return Estimate(
        calls=calls,
        usd=(low, high),
        reservations=dearest_by_model(pair for part in parts for pair in part.reservations.items()),
        notes=("For the longest problem alone:", *longest.notes),
        extra={"problems": problems},
        waves=max((part.waves for part in parts if part.waves), default=None),
    )


def _preview(members: Sequence[Draft]) -> str:
    shown = members[:MAX_SHOWN]
    width = max(len(one_line(member.title, 24)) for member in shown)
    lines = [
        f"  {one_line(member.title, 24):{width}}  {one_line(member.estimate.extra['problem'], 75 - width)}"
        for member in shown
    ]
    if len(members) > len(shown):
        lines.append(f"  and {len(members) - len(shown):,} more")
    return "\n".join(["How each problem begins. --json has them whole, as the models get them.", "", *lines])


def draft_list(
    paths: Sequence[Path], members: Sequence[Draft], budget: Decimal, budget_each: Decimal | None
) -> Draft:
    source = paths[0].resolve().name + (f" and {len(paths) - 1:,} more" if len(paths) > 1 else "")
    estimate = _estimate(members, budget_each)
    warnings = [*dict.fromkeys(warning for member in members for warning in member.warnings)]
    if budget_each is not None and budget_each < estimate.dearest_call:
        dearest = dollars(estimate.dearest_call)
        warnings.append(
            f"One call may reserve {dearest}, more than --budget-each. Raise it, or lower --max-tokens."
        )
    if budget < 2 * estimate.usd[0]:
        warnings.append(
            f"An equal share of the cap is {dollars(budget / len(members))}, which may see few problems "
            "to their end. Raise --budget, or give fewer problems."
        )
    return Draft(
        title=f"{counted(len(members), 'problem')} from {source}",
        spec=list_spec([member.spec for member in members], budget_each),
        estimate=estimate,
        warnings=tuple(warnings),
        preview=_preview(members),
        items={source: items for member in members for source, items in member.items.items()},
        members=[replace(member, items={}) for member in members],
    )
