"""Every call of a run, packed for the page's call browser."""

from collections.abc import Iterable, Iterator
from decimal import Decimal

from markupsafe import Markup

from models.exchange import Finish, Reply
from models.frozen import Json
from models.money import dollars
from models.stored_run import Exchange
from producer.report.packs import pack

TEXTS_PER_PACK = 500_000  # Characters. Opening a call unpacks this many, in a few milliseconds.
ROWS_PER_PACK = 5000
MAX_TEXT_BYTES = 64_000_000  # Packed. Later calls are listed without their texts, so the page opens quickly.


def _trouble(exchange: Exchange) -> str:
    """Empty for a call that ended well."""
    row = exchange.row
    troubles = (
        {"open": "in flight", "settled": "failed" if row["error"] else ""}.get(row["state"], row["state"]),
        "" if row["finish"] in (None, Finish.STOP) else row["finish"].replace("_", " "),
        "thought unasked" if row["thought_unasked"] else "",
    )
    return ", ".join(filter(None, troubles))


def _row(exchange: Exchange) -> Json:
    row, job = exchange.row, exchange.job
    cost = dollars(Decimal(row["usd"]))
    if at_most := Decimal(row["usd_at_most"]):
        cost = f"at most {dollars(Decimal(row['usd']) + at_most)}"
    return {name: row[name] for name in ("job", "attempt", "role", "model", "effort", "output")} | {
        "place": f"{job.lane}/{job.key}",
        "input": row["hit"] + row["miss"] + row["cache_write"],
        "cost": f"about {cost}" if row["estimated"] else cost,
        "trouble": _trouble(exchange),
    }


def _texts(exchange: Exchange) -> list[tuple[str, str]]:
    request, reply = exchange.request, exchange.reply or Reply()
    texts = [(f"Prompt ({message.role})", message.content) for message in request.messages]
    texts += [
        ("Reasoning handed back", request.forced_thinking or ""),
        ("Reasoning", reply.reasoning),
        ("Reply", reply.text),
        ("Error", exchange.row["error"] or ""),
    ]
    return [(heading, text) for heading, text in texts if text]


def packed_calls(transcript: Iterable[Exchange]) -> Iterator[Markup]:
    """Holds one pack of each kind at a time. A row's `at` is its pack of texts and its place in that."""
    rows: list[Json] = []
    texts: list[list[tuple[str, str]]] = []
    packs = characters = written = 0
    for exchange in transcript:
        rows.append(_row(exchange))
        if written < MAX_TEXT_BYTES:
            rows[-1]["at"] = (packs, len(texts))
            texts.append(_texts(exchange))
            characters += sum(len(text) for _, text in texts[-1])
        if characters >= TEXTS_PER_PACK:
            yield (full := pack("texts", texts))
            texts, packs, characters, written = [], packs + 1, 0, written + len(full)
        if len(rows) == ROWS_PER_PACK:
            yield pack("calls", rows)
            rows = []
    yield pack("texts", texts)
    yield pack("calls", rows)
