"""A list in the terminal."""

from collections import Counter

from rich.console import Group, RenderableType
from rich.table import Table
from rich.text import Text

from models.billing.money import dollars
from models.store.runs import RunState
from models.store.stored_run import StoredRun
from producer.kinds.list.overview import ListEntry, entries, tally
from producer.text.terminal import one_line

ON_THE_BOARD = 8  # So that the live view fits a terminal of 24 lines.

_COLOURS = {
    "proved": "bold green",
    "disproved": "bold magenta",
    "unresolved": "yellow",
    "running": "cyan",
    "failed": "red",
}


def _counts(found: list[ListEntry]) -> Text:
    words = (Text(f"{count:,} {name}", _COLOURS.get(name, "")) for name, count in tally(found).items())
    return Text(" · ").join(words)


def _table(shown: list[ListEntry], *, evidence: bool) -> Table:
    table = Table(box=None, pad_edge=False)
    table.add_column("No.", no_wrap=True)
    table.add_column("Problem", overflow="fold")
    table.add_column("Outcome", no_wrap=True)
    table.add_column("Spent", justify="right", no_wrap=True)
    if evidence:
        table.add_column("Evidence", overflow="fold")
    for entry in shown:
        member = entry.member
        cells: list[RenderableType] = [
            entry.number,
            one_line(member.title, 30),
            Text(entry.status, _COLOURS.get(entry.status, "")),
            dollars(member.spent) + ("+" if entry.unsettled and evidence else ""),
        ]
        if evidence:
            cells.append(", ".join([*entry.evidence, *(["conditional"] if entry.conditional else [])]))
        table.add_row(*cells)
    return table


def board(run: StoredRun) -> RenderableType:
    """The counts, and the costliest of the problems that are being worked on."""
    found = entries(run)
    busy = sorted((each for each in found if each.status == "running"), key=lambda each: -each.member.spent)
    shown = sorted(busy[:ON_THE_BOARD], key=lambda each: each.member.id)
    return Group(_counts(found), _table(shown, evidence=False)) if shown else _counts(found)


def closing(run: StoredRun) -> RenderableType:
    found = entries(run)
    failed = (entry for entry in found if entry.member.state is RunState.FAILED)
    stopped = Counter(one_line(entry.reason, 300) for entry in failed if entry.reason)
    return Group(
        _table(found, evidence=True),
        "",
        _counts(found),
        *(Text(f"{count:,} failed: {reason}", "red") for reason, count in stopped.most_common(3)),
        Text(f"One problem in full: producer status {found[0].member.id.rpartition('-')[2]}", "dim"),
    )


def events(run: StoredRun) -> list[str]:
    return [
        f"{one_line(member.title, 50)}: {member.outcome}, {dollars(member.spent)}"
        for member in run.members()
        if member.outcome
    ]
