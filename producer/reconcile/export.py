"""Reads DeepSeek's usage export: a ZIP of amount and cost tables, or one of them. Keys are never read."""

import io
import re
import zipfile
import zlib
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import date, timedelta, timezone
from decimal import Decimal
from pathlib import Path, PurePosixPath

from models.errors import UserError
from models.textfile import decode, read_bytes
from producer.inputs.records import FileRow, column_key, parse_records
from producer.reconcile import cells
from producer.reconcile.prices import CNY, USD, billed_name, currency_of

MAX_BYTES = 20_000_000  # Packed, and again unpacked. A month by the hour on fifty keys is under half of it.
MAX_ROUNDING = Decimal("0.005")
LONGEST_ROW = timedelta(days=1)
START = ("utc_date", "start_time_iso")
COUNTS = {
    "request_count": "calls",
    "input_cache_hit_tokens": "hit",
    "input_cache_miss_tokens": "miss",
    "output_tokens": "output",
}
_TABLE = re.compile(r"(amount|cost).*\.csv", re.I)
_MODEL = re.compile(r"(?!sk-).{1,80}")

Slot = tuple[date, str]  # A day and a model.


@dataclass
class Billed:
    counts: Counter[str] = field(default_factory=Counter)
    priced: Decimal = Decimal(0)  # Price times amount.
    charged: Decimal = Decimal(0)  # From the cost table.
    rounding: Decimal = Decimal(0)  # How far `charged` may be off, given its digits.


@dataclass(frozen=True)
class Bill:
    lines: dict[Slot, Billed]
    currency: str
    zone: timezone  # Where its days begin.
    has_counts: bool
    has_costs: bool


def _unpack(data: bytes, path: Path) -> Iterator[tuple[str, bytes]]:
    room = MAX_BYTES
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            for member in archive.infolist():
                if not _TABLE.fullmatch(name := PurePosixPath(member.filename).name):
                    continue
                if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                    raise zipfile.BadZipFile  # Only these two are unpacked in bounded memory.
                with archive.open(member) as file:
                    table = file.read(room + 1)
                if (room := room - len(table)) < 0:
                    raise UserError(f"{path} unpacks to over {MAX_BYTES:,} bytes. Export a shorter period.")
                yield f"{path} ({name})", table
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError):
        raise UserError(f"{path} is a damaged, locked or unusual ZIP. Download it again.") from None


def _records(source: str, table: bytes) -> list[FileRow]:
    try:
        return parse_records(decode(table, source), source, [START, ("model",), ("amount", "cost")])
    except UserError as error:
        fault, lists_cells, _ = str(error).partition("; found:")  # With no header, those are a row's cells.
        cure = ". Give DeepSeek's usage export, with its header." if lists_cells else ""
        raise UserError(fault + cure) from None


def _slot(record: FileRow) -> tuple[Slot, timedelta]:
    start = cells.moment(record, *START)
    if record.get("end_time_iso") and cells.moment(record, "end_time_iso") - start > LONGEST_ROW:
        raise record.fault("the row covers more than a day. Export by the day or by the hour.")
    if not _MODEL.fullmatch(model := record.get("model")):
        raise record.fault("model is not a model's name. Use the export as it was downloaded.")
    return (start.date(), billed_name(model)), start.utcoffset() or timedelta()


def _add_amount(line: Billed, record: FileRow) -> Decimal | None:
    """Adds a row of the amount table to its line. Returns its price per token, if it counts tokens."""
    if not (kind := COUNTS.get(column_key(record.get("type")))):
        raise record.fault(f"type is none of {', '.join(COUNTS)}. Use the export as it was downloaded.")
    line.counts[kind] += (amount := cells.count(record, "amount"))
    if kind == "calls" or not amount:
        return None
    line.priced += amount * (price := cells.money(record, "price"))
    return price


def _add_cost(line: Billed, record: FileRow) -> str:
    """Adds a row of the cost table to its line, and returns its currency."""
    line.charged += (cost := cells.money(record, "cost"))
    line.rounding += min(MAX_ROUNDING, Decimal(5).scaleb(int(cost.as_tuple().exponent) - 1))
    if (currency := record.get("currency").upper()) not in (USD, CNY):
        raise record.fault("currency is neither USD nor CNY, the two that DeepSeek has price lists for.")
    return currency


def read_bill(path: Path, currency: str | None) -> Bill:
    data = read_bytes(path, "usage export", MAX_BYTES)
    tables = _unpack(data, path) if data.startswith(b"PK") else [(str(path), data)]
    lines: dict[Slot, Billed] = defaultdict(Billed)
    offsets, currencies, prices = set(), set(), set()
    for record in (record for source, table in tables for record in _records(source, table)):
        slot, offset = _slot(record)
        offsets.add(offset)
        if "cost" in record.fields:
            currencies.add(_add_cost(lines[slot], record))
        elif price := _add_amount(lines[slot], record):
            prices.add((slot[1], price))
    if not lines:
        raise UserError(
            f"{path} holds no amount-*.csv or cost-*.csv. Give the ZIP from DeepSeek's usage page."
        )
    if len(offsets) > 1:
        raise UserError(f"{path} mixes time zones. Export it in one, such as UTC.")
    if len(currencies) > 1:
        raise UserError(f"{path} mixes USD and CNY, and no call says which paid for it. Export them apart.")
    if currency and currencies - {currency}:
        raise UserError(f"{path} is not in {currency}, and nothing is converted. Leave out --currency.")
    if not (currency := next(iter(currencies), currency) or currency_of(prices)):
        raise UserError(f"{path} names no currency, nor do its prices tell. Give the ZIP, or --currency.")
    has_counts = any(line.counts for line in lines.values())
    return Bill(dict(lines), currency, timezone(offsets.pop()), has_counts, bool(currencies))
