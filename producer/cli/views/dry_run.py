"""What `--dry-run` prints."""

import json
from dataclasses import replace
from datetime import UTC, datetime
from decimal import Decimal

import click
from rich.table import Table

from models.billing.money import UNBOUNDED, dollars, exact, from_pico, to_pico
from models.billing.terms import Terms, kept_back
from models.bounds import why_open_ended
from models.store.soft_cap import MOST_AT_ONCE
from producer.cli.views import patience
from producer.kinds.contract import Draft, Estimate
from producer.runs.patience import WHOLE, Outlook, worth_mentioning
from producer.text.terminal import SIMULATED, console, plain


def affordable_at_once(estimate: Estimate, terms: Terms) -> int | None:
    """How many of the dearest calls the cap can reserve for. None when they are free."""
    usable = terms.budget - from_pico(kept_back(to_pico(terms.budget), to_pico(terms.reserve)))
    return int(usable // estimate.dearest_call) if estimate.dearest_call else None


def _span(low: object, high: object) -> str:
    return f"{low}" if low == high else f"{low} to {high}"


def _with_patience(draft: Draft, outlook: Outlook) -> Estimate:
    """The likely cost takes the models' mean discount. Off-peak hours save something only in a peak."""
    estimate, now = outlook.estimate, datetime.now(UTC)
    if draft.estimate.likely is None or not outlook.choices:
        return estimate
    shares = [
        WHOLE
        if each.off_peak and not draft.spec.models[each.model].tariff.period(now).is_peak(now)
        else each.share
        for each in outlook.choices
    ]
    likely = round(draft.estimate.likely * sum(shares, Decimal(0)) / len(shares), 4)
    return replace(estimate, likely=min(max(likely, estimate.usd[0]), estimate.usd[1]))


def _cost(estimate: Estimate) -> str:
    ends = patience.about(*estimate.usd)
    if estimate.likely is None or estimate.usd[0] == estimate.usd[1]:
        return f"about {ends}"
    return f"likely about {patience.about(estimate.likely)}, from {ends}"


def _cap_notes(estimate: Estimate, budget: Decimal) -> list[str]:
    if estimate.usd[1] <= budget:
        return []
    if estimate.likely is None:
        return ["The cap may be reached first. Raise --budget, now or when you resume."]
    if estimate.likely > budget:
        return ["The cap will probably be reached first. Raise --budget, now or when you resume."]
    return ["The cap covers the likely cost, but may be reached first. You can raise it when you resume."]


def print_dry_run(
    draft: Draft, terms: Terms, problems: list[str], seconds: float | None, *, as_json: bool
) -> None:
    """Prints a draft's calls and their cost. `seconds` is the run's patience."""
    outlook = Outlook.of(draft, seconds) if seconds else None
    estimate = _with_patience(draft, outlook) if outlook else draft.estimate
    low, high = (sum(calls[end] for calls in estimate.calls.values()) for end in (0, 1))
    at_once = affordable_at_once(estimate, terms)
    simulated = any(model.simulated for model in draft.spec.models.values())
    notes = [*estimate.notes, *(f"Warning: {each}" for each in draft.warnings), *problems]
    notes += [
        f"{why_open_ended(model)} Under the soft cap, its calls start one at a time for each role and grow "
        f"to {MOST_AT_ONCE}, and they may cost more than is estimated or reserved."
        for model in draft.spec.models.values()
        if model.under_soft_cap
    ]
    if outlook:
        notes += patience.lines(outlook, at_once)
        if estimate.likely is not None and estimate.likely != draft.estimate.likely:
            notes.append(f"With that patience, the likely cost is about {patience.about(estimate.likely)}.")
    elif seconds is None and (cheaper := worth_mentioning(draft, terms.budget)):
        notes.append(patience.offer(cheaper))
    notes += _cap_notes(estimate, terms.budget)
    if as_json:
        by_name = {name: {"low": least, "high": most} for name, (least, most) in estimate.calls.items()}
        likely = {} if estimate.likely is None else {"likely": exact(estimate.likely)}
        plan = {
            "calls": {"low": low, "high": high, "by": by_name},
            "usd": patience.ends(estimate.usd) | likely,
            "dearest_call_usd": exact(estimate.dearest_call),
            "affordable_at_once": at_once,
            "patience": outlook and patience.fields(outlook, at_once),
        }
        run = {"kind": draft.spec.kind, "simulated": simulated, "budget": exact(terms.budget)}
        figures = {"calls": 0, "usd": "0", "estimate": plan, "notes": notes}
        click.echo(json.dumps({"dry_run": True} | run | figures | estimate.extra))
        return
    out = console()
    unnamed = ", ".join(alias for alias in draft.spec.models if alias not in draft.title)
    out.print(plain(f"Dry run of {draft.title}{unnamed and f' on {unnamed}'}. Nothing is spent."))
    if simulated:
        out.print(SIMULATED, style="magenta")
    if draft.preview:
        click.echo(f"\n{plain(draft.preview).rstrip()}")
    table = Table("", "Calls", box=None, pad_edge=False)
    for name, calls in estimate.calls.items():
        table.add_row(plain(name), _span(*calls))
    table.add_row("all", _span(low, high), style="bold")
    out.print("", table, "", sep="\n")
    prices = " at standard prices" if outlook else ""
    out.print(f"Cost{prices}: {_cost(draft.estimate)}, under a cap of {dollars(terms.budget)}.")
    if at_once is not None and estimate.dearest_call != UNBOUNDED:
        dearest = patience.about(estimate.dearest_call)
        out.print(f"A call reserves up to {dearest} while in flight, so the cap affords {at_once:,} at once.")
    for note in notes:
        out.print(plain(note))
