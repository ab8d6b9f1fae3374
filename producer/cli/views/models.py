"""The models that a user can name, and what each still needs on this machine."""

import shutil
from collections.abc import Mapping
from datetime import UTC, datetime
from decimal import Decimal
from itertools import groupby

from rich.table import Column, Table
from rich.text import Text

from models.billing.money import exact
from models.billing.pricing import Rates
from models.config.catalog import Catalog, prices_checked
from models.config.file import Config
from models.config.settings import environment
from models.errors import UserError
from models.frozen import Json
from models.spec import ModelSpec
from producer.text.terminal import SIMULATED, console, one_line

PRICE_WIDTH = 27


def _rates(rates: Rates) -> dict[str, str]:
    return {
        name: exact(rates.miss if rate is None else rate)
        for name, rate in rates
        if rate is not None or name == "hit"
    }


def _entry(model: ModelSpec, found: Mapping[str, str]) -> Json:
    period = model.tariff.period(datetime.now(UTC))
    long = period.long_context
    return {
        "model": model.alias,
        **model.model_dump(mode="json", include={"api", "name", "base_url", "efforts", "default_effort"}),
        "context": model.context,
        "max_output": model.max_output,
        "vision": model.vision,
        "price": _rates(period.rates),
        "peak_price": period.peak_rates and _rates(period.peak_rates),
        "long_context": long and {"above": long.above, "price": _rates(long.rates)},
        "deliveries": {each: exact(share) for each, share in period.deliveries.items() if share < 1},
        "second_hand": period.quoted_by is not None,
        "quoted_by": period.quoted_by,
        "free": model.tariff.free,
        "key_env": model.key_env,
        "key_found": model.key_env and bool(found.get(model.key_env, "").strip()),
        "program": model.program,
        "program_found": model.program and bool(shutil.which(model.program)),
        "simulated": model.simulated,
    }


def describe(config: Config) -> Json:
    """The JSON of `producer models`. One faulty entry in the config does not hide the others."""
    catalog, found = Catalog(config), environment()
    entries, faults = [], []
    for alias in catalog.aliases():
        try:
            entries.append(_entry(catalog.resolve(alias), found))
        except UserError as error:
            faults.append({"model": alias, "error": str(error)})
    return {
        "default": config.defaults.model,
        "prices_checked": prices_checked().isoformat(),
        "models": entries,
        "unusable": faults,
    }


def _heading(entry: Json) -> Text:
    if entry["simulated"]:
        return Text(SIMULATED, "yellow")
    heading = Text(one_line(entry["api"]), "bold")
    for need, found in (entry["key_env"], entry["key_found"]), (entry["program"], entry["program_found"]):
        if need:
            heading.append(
                f"  {one_line(need)}: {'found' if found else 'not found'}", "green" if found else "yellow"
            )
    return heading if entry["key_env"] or entry["program"] else heading.append("  needs no key", "green")


def _price(rates: dict[str, str]) -> str:
    return " / ".join(rates[name] for name in ("hit", "miss", "output"))


def _table(entries: list[Json], default: str, name_width: int) -> Table:
    names = Column(width=name_width, overflow="fold")
    table = Table.grid(names, Column(width=PRICE_WIDTH), Column(overflow="fold"), padding=(0, 2))
    for entry in entries:
        name = ("* " if entry["model"] == default else "  ") + one_line(entry["model"])
        price = "free" if entry["free"] else _price(entry["price"])
        if entry["second_hand"]:
            price += " †"
        if entry["peak_price"]:
            price += f"\n{_price(entry['peak_price'])} at peak"
        if shares := entry["deliveries"].values():
            price += f"\n{1 - min(map(Decimal, shares)):.0%} off with --patience"
        if entry["program"] and not entry["free"]:
            price += " (estimate)"
        efforts = one_line(" ".join(entry["efforts"]))
        table.add_row(name, price, f"{efforts}\ntakes images" if entry["vision"] else efforts)
    return table


def show(listing: Json) -> None:
    out = console()
    name_width = min(30, 2 + max(len(entry["model"]) for entry in listing["models"]))
    out.print(f"{'  Model':{name_width}}  {'Hit / miss / output':{PRICE_WIDTH}}  Efforts", style="dim")
    for heading, entries in groupby(listing["models"], _heading):
        out.print(heading)
        out.print(_table(list(entries), listing["default"], name_width))
    for fault in listing["unusable"]:
        out.print(one_line(f"Unusable: {fault['error']}", 400), style="red")
    out.print(f"\n* marks the default. USD per million tokens, as of {listing['prices_checked']}.")
    out.print("† Second-hand: from a price list that others keep, and not from the vendor.")
    out.print("Add others in proofmill.toml, or pass --base-url with --price or --free.")
