"""The ledger as CSV or JSON lines."""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, fields
from decimal import Decimal
from typing import TextIO

from models.billing.money import exact
from models.frozen import Json
from models.store import accounts
from models.store.accounts import COLUMNS, Totals
from models.store.database import Tx
from producer.text.spreadsheet import write_csv


def _write(file: TextIO, form: str, header: Sequence[str], rows: Iterable[Json]) -> None:
    if form == "jsonl":
        file.writelines(json.dumps(row) + "\n" for row in rows)
    else:
        write_csv(file, header, map(dict.values, rows))


def write_rows(file: TextIO, form: str, tx: Tx, run_id: str | None) -> None:
    _write(file, form, COLUMNS, accounts.rows(tx, run_id, parsed=form == "jsonl"))


def write_totals(
    file: TextIO, form: str, groups: Sequence[str], totals: Mapping[tuple[str | None, ...], Totals]
) -> None:
    rows = (
        dict(zip(groups, key, strict=True))
        | {name: exact(sum_) if isinstance(sum_, Decimal) else sum_ for name, sum_ in asdict(sums).items()}
        for key, sums in totals.items()
    )
    _write(file, form, [*groups, *(field.name for field in fields(Totals))], rows)
