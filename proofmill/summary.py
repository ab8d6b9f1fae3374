"""A run's status in a few lines, as text and as HTML for Jupyter. Whatever a model wrote stays text."""

from collections.abc import Iterable
from decimal import Decimal
from html import escape

from proofmill.command import Json

SIMULATED = "SIMULATED: scripted replies and play money, no evidence about any real model"
MAX_ROWS = 20
# The list in the status that a kind of run is about, and the columns that are shown if it has them.
TABLES = {
    "answers": ("id", "answer", "status", "votes", "samples", "reliability", "usd"),
    "arms": ("model", "suite", "arm", "accuracy", "interval", "calls", "usd"),
    "results": ("label", "outcome", "uses"),
    "problems": ("name", "state", "outcome", "evidence", "usd"),
    "holes": ("name", "line", "status", "by"),
    "programs": ("name", "score", "runs", "idea"),
    "routes": ("route", "family", "status", "verdict", "gap"),
}


def _dollars(amount: str) -> str:
    """An amount to the cent, or to two figures if that is finer."""
    usd = Decimal(amount)
    return f"${usd:,.{max(2, 1 - usd.adjusted()) if usd else 2}f}"


def _money(fields: Json) -> str:
    said = f"{fields['calls']:,} calls, {_dollars(fields['usd'])} of {_dollars(fields['budget'])}"
    if calls := fields["unsettled"]["calls"]:
        bound = fields["unsettled"]["usd_at_most"]
        most = f"at most {_dollars(bound)}" if Decimal(bound).is_finite() else "an unbounded sum"
        said += f", and {most} for {calls:,} not settled"
    return said


def _headline(fields: Json) -> str:
    best = (
        f", best score {fields['best']['score']}" if fields["kind"] == "optimize" and fields["best"] else ""
    )
    return f"{fields['kind']} {fields['run']}: {fields['outcome'] or fields['state']}{best}"


def line(fields: Json) -> str:
    return f"<{'SIMULATED ' * fields['simulated']}{_headline(fields)}; {_money(fields)}>"


def estimate(fields: Json) -> str:
    calls, usd = fields["estimate"]["calls"], fields["estimate"]["usd"]
    return (
        f"<{'SIMULATED ' * fields['simulated']}dry run: {calls['low']:,} to {calls['high']:,} calls, "
        f"{_dollars(usd['low'])} to {_dollars(usd['high'])}>"
    )


def _cell(column: str, value: object) -> str:
    if isinstance(value, list):
        return (" to " if column == "interval" else ", ").join(_cell(column, each) for each in value)
    if value is None:
        return ""
    if column in ("accuracy", "interval", "reliability"):
        return f"{value:.1%}"
    return _dollars(str(value)) if column == "usd" else str(value)


def _element(tag: str, texts: Iterable[str]) -> str:
    return "".join(f"<{tag}>{escape(text)}</{tag}>" for text in texts)


def _table(fields: Json) -> str:
    for name, wanted in TABLES.items():
        if isinstance(rows := fields.get(name), list) and rows:
            columns = [column for column in wanted if column in rows[0]]
            cells = (_element("td", (_cell(c, row[c]) for c in columns)) for row in rows[:MAX_ROWS])
            body = "".join(f"<tr>{row}</tr>" for row in (_element("th", columns), *cells))
            more = [f"The first {MAX_ROWS} of {len(rows):,} {name}."] if len(rows) > MAX_ROWS else []
            return f"<table>{body}</table>{_element('p', more)}"
    return ""


def _frame(html: str) -> str:
    """The HTML in a frame that keeps Jupyter from typesetting what lies between two dollar signs."""
    return f'<div class="tex2jax_ignore mathjax_ignore">{html.replace("$", "<span>$</span>")}</div>'


def page(fields: Json) -> str:
    said = [*[SIMULATED] * fields["simulated"], fields["title"], _money(fields), fields["reason"]]
    said += [f"Waiting: {reason}" for reason in fields["waiting"]]
    said += [f"{jobs:,} failed: {error}" for error, jobs in fields["failures"].items()]
    said += fields.get("evidence_statement") or fields.get("summary") or []
    said += [comparison["recommendation"] for comparison in fields.get("comparisons", ())]
    credits = dict.fromkeys(sweep["credit"] for sweep in fields.get("sweeps", ()) if sweep["imported"])
    said += [f"A replay of imported samples. {credit}" for credit in credits]
    said += [f"Results: {fields['folder']}"] if fields["folder"] else []
    return _frame(_element("b", [_headline(fields)]) + _element("div", filter(None, said)) + _table(fields))


def estimate_page(fields: Json) -> str:
    return _frame(_element("b", [estimate(fields)[1:-1]]) + _element("div", fields["notes"]))
