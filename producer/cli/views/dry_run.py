"""What `--dry-run` prints."""

import json

import click
from rich.table import Table

from models.billing.money import UNBOUNDED, dollars, exact, from_pico, to_pico
from models.billing.terms import Terms, kept_back
from models.bounds import why_open_ended
from models.store.soft_cap import MOST_AT_ONCE
from producer.cli.views import patience
from producer.kinds.contract import Draft, Estimate
from producer.runs.patience import Outlook, worth_mentioning
from producer.text.terminal import SIMULATED, console, plain


def affordable_at_once(estimate: Estimate, terms: Terms) -> int | None:
    """How many of the dearest calls the cap can reserve for. None when they are free."""
    usable = terms.budget - from_pico(kept_back(to_pico(terms.budget), to_pico(terms.reserve)))
    return int(usable // estimate.dearest_call) if estimate.dearest_call else None


def _span(low: object, high: object) -> str:
    return f"{low}" if low == high else f"{low} to {high}"


def print_dry_run(
    draft: Draft, terms: Terms, problems: list[str], seconds: float | None, *, as_json: bool
) -> None:
    """Prints a draft's calls and their cost. `seconds` is the run's patience."""
    outlook = Outlook.of(draft, seconds) if seconds else None
    estimate = outlook.estimate if outlook else draft.estimate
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
    elif seconds is None and (cheaper := worth_mentioning(draft, terms.budget)):
        notes.append(patience.offer(cheaper))
    if estimate.usd[1] > terms.budget:
        notes.append("The cap may be reached first. Raise --budget, now or when you resume.")
    if as_json:
        by_name = {name: {"low": least, "high": most} for name, (least, most) in estimate.calls.items()}
        plan = {
            "calls": {"low": low, "high": high, "by": by_name},
            "usd": patience.ends(estimate.usd),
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
    cost = patience.about(*draft.estimate.usd)
    out.print(f"Cost{prices}: about {cost}, under a cap of {dollars(terms.budget)}.")
    if at_once is not None and estimate.dearest_call != UNBOUNDED:
        dearest = patience.about(estimate.dearest_call)
        out.print(f"A call reserves up to {dearest} while in flight, so the cap affords {at_once:,} at once.")
    for note in notes:
        out.print(plain(note))
