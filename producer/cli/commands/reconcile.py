"""`producer reconcile`."""

from pathlib import Path

import click

from producer.cli.options import FILE, as_json


@click.command()
@click.argument("file", type=FILE)
@click.option(
    "--currency",
    type=click.Choice(["USD", "CNY"], case_sensitive=False),
    help="For an amount CSV alone, if its prices do not tell.",
)
@as_json
def reconcile(file: Path, currency: str | None, as_json: bool) -> None:
    """Set the ledger against DeepSeek's usage export, by day and model.

    FILE is the ZIP from DeepSeek's usage page, or its amount or cost CSV.

    \b
    Example:
      producer reconcile usage_data_2026_12.zip
    """
    from producer.cli.views.reconcile import report

    report(file, currency, as_json=as_json)
