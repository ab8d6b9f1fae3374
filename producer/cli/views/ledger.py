"""The ledger as a table."""

from collections.abc import Mapping, Sequence

from rich import box
from rich.table import Table

from models.billing.money import dollars
from models.plural import counted
from models.store.accounts import Totals
from producer.runs.remarks import cautions
from producer.text.terminal import SIMULATED, console, one_line


def print_ledger(
    groups: Sequence[str], grouped: Mapping[tuple[str | None, ...], Totals], total: Totals
) -> None:
    counts = ["calls", "hit", "miss", *(["cache_write"] if total.cache_write else []), "output", "reasoning"]
    table = Table(box=box.SIMPLE, pad_edge=False, show_edge=False, show_footer=True, collapse_padding=True)

    def figures(sums: Totals) -> list[str]:
        marks = ("+" if sums.unsettled else "") + ("*" if sums.simulated else "")
        return [*(f"{getattr(sums, name):,}" for name in counts), dollars(sums.usd) + marks]

    table.add_column(", ".join(groups).capitalize(), "All", overflow="fold")
    for name, footer in zip([*counts, "cost"], figures(total), strict=True):
        table.add_column(name.replace("cache_", "").capitalize(), footer, justify="right", no_wrap=True)
    for key, sums in grouped.items():
        table.add_row(one_line(" ".join(part or "-" for part in key)), *figures(sums))
    out = console()
    out.print(table)
    for line in cautions(total):
        out.print(line, style="yellow")
    if total.refused:
        out.print(
            f"Besides these, {counted(total.refused, 'request')} went unsent or turned away, at no cost."
        )
    if total.simulated:
        out.print(f"* {SIMULATED}", style="magenta")
