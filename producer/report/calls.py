"""Every call of a run, packed for the page's call browser."""

import hashlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

from markupsafe import Markup

from models.billing.money import MAX_BUDGET, at_most, dollars, from_pico
from models.exchange import Finish, Message, Reply
from models.frozen import Json
from models.store import imports
from models.store.accounts import usd_at_most
from models.store.rows import CallRow
from models.store.sample_calls import thinks_to_budget
from models.store.stored_run import Exchange, StoredRun
from producer.report.packs import pack
from producer.report.references import WithoutReferences
from producer.report.whereabouts import WithoutWhereabouts
from producer.text import web
from producer.text.turns import with_pictures

TEXTS_PER_PACK = 500_000  # Characters. Opening a call unpacks this many, in a few milliseconds.
ROWS_PER_PACK = 5000
MAX_TEXT_BYTES = 64_000_000  # Packed. Later calls are listed without their texts, so the page opens quickly.
MAX_CALLS_WITH_TEXTS = 20_000  # Likewise, so that it is written quickly.


def _trouble(call: CallRow, place: str) -> str:
    """What went wrong with a call, in words. Empty if it ended well."""
    meant = call.finish == Finish.LENGTH and thinks_to_budget(call.arm, place)
    troubles = (
        {"open": "in flight", "settled": "failed" if call.error else ""}.get(call.state, call.state),
        "" if call.finish in (None, Finish.STOP) or meant else call.finish.replace("_", " "),
        "thought unasked" if call.thought_unasked else "",
    )
    return ", ".join(filter(None, troubles))


def call_row(call: CallRow, place: str) -> Json:
    """A line of the list of calls. `place` is the key of its lane, a slash and the key of its job."""
    usd = from_pico(call.cost) + usd_at_most(call.at_most, call.unreserved)
    cost = at_most(usd) if call.at_most else dollars(usd)
    return {
        "attempt": call.attempt,
        "role": call.role,
        "model": call.model,
        "effort": call.effort,
        "output": call.output,
        "job": call.job_id,
        "place": place,
        "input": call.hit + call.miss + call.cache_write,
        "cost": f"about {cost}" if call.estimated else cost,
        "usd": float(min(usd, MAX_BUDGET)),  # Only to sort by.
        "trouble": _trouble(call, place),
    }


def call_texts(exchange: Exchange, skipped: int = 0) -> list[tuple[str, str]]:
    """What was said, under each message's role or else a heading, without the first `skipped` messages."""
    request, reply = exchange.request, exchange.reply or Reply()
    texts: list[tuple[str, str]] = [(each.role, with_pictures(each)) for each in request.messages[skipped:]]
    texts += [
        ("Reasoning handed back", request.forced_thinking or ""),
        ("Reasoning", reply.reasoning),
        (web.HEADING, web.web_text(reply.web)),
        ("Reply", reply.text),
        ("Error", exchange.call.error or ""),
    ]
    return [(heading, text) for heading, text in texts if text]


def _digests(messages: Sequence[Message]) -> list[bytes]:
    """A name for the first message, for the first two, and so on."""
    running, found = hashlib.sha256(), []
    for message in messages:
        running.update(f"{message.role} {len(message.content)} {message.content}".encode(errors="replace"))
        for picture in message.pictures:
            running.update(picture.model_dump_json().encode())
        found.append(running.digest())
    return found


@dataclass(frozen=True)
class Earlier:
    """What a call takes over from calls before it."""

    held: int  # How many of its messages one of them holds,
    holder: tuple[int, ...]  # and that one's row and number of own messages.
    turn: int | None  # The job whose reply it answers, as with a tool's result.


class Conversations:
    """Finds the call that another goes on from, so that a report holds each turn once and not once a call."""

    def __init__(self) -> None:
        self._calls: dict[bytes, tuple[int, int]] = {}  # By their messages.
        self._jobs: dict[tuple[str, bytes, int], int] = {}  # By their lane, messages and reply.

    def add(self, row: int, exchange: Exchange) -> Earlier:
        lane, messages = exchange.job.lane, exchange.request.messages
        *starts, whole = _digests(messages)
        held = next((count for count in range(len(starts), 0, -1) if starts[count - 1] in self._calls), 0)
        self._calls.setdefault(whole, (row, sum(bool(with_pictures(each)) for each in messages[held:])))
        turn = self._jobs.get((lane, starts[-2], hash(messages[-2].content))) if len(starts) > 1 else None
        if exchange.reply:
            self._jobs[lane, whole, hash(exchange.reply.text)] = exchange.call.job_id
        return Earlier(held, self._calls[starts[held - 1]] if held else (), turn)


def packed_calls(
    transcript: Iterable[Exchange],
    later: Iterable[tuple[CallRow, str]] = (),
    shown: Callable[[str], str] = str,
) -> Iterator[Markup]:
    """The calls as packs, made one at a time. A row's `at` is its pack of texts and its place in that.

    If the call goes on from another, `at` also has that call's row, and how many of its texts are messages.
    The `later` calls, each with its place, are listed without their texts. `shown` edits each text.
    """
    rows: list[Json] = []
    texts: list[list[tuple[str, str]]] = []
    packs = characters = written = 0
    conversations = Conversations()
    for number, exchange in enumerate(transcript):
        rows.append(call_row(exchange.call, f"{exchange.job.lane}/{exchange.job.key}"))
        rows[-1]["model"] = shown(exchange.call.model)
        if written < MAX_TEXT_BYTES:
            earlier = conversations.add(number, exchange)
            rows[-1]["at"] = (packs, len(texts), *earlier.holder)
            rows[-1] |= {"answers": earlier.turn} if earlier.turn else {}
            texts.append([(heading, shown(text)) for heading, text in call_texts(exchange, earlier.held)])
            characters += sum(len(text) for _, text in texts[-1])
        if characters >= TEXTS_PER_PACK:
            yield (full := pack("texts", texts))
            texts, packs, characters, written = [], packs + 1, 0, written + len(full)
        if len(rows) == ROWS_PER_PACK:
            yield pack("calls", rows)
            rows = []
    yield pack("texts", texts)
    yield pack("calls", rows)
    listed = (call_row(call, place) | {"model": shown(call.model)} for call, place in later)
    while rows := list(islice(listed, ROWS_PER_PACK)):
        yield pack("calls", rows)


def _packed_replies(run: StoredRun) -> Iterator[Markup]:
    """An import's replies by their places, under the limits of calls, and then the pack of each lane."""
    index: dict[str, int] = {}
    texts: dict[str, str] = {}
    packs = characters = written = replies = 0
    with run.database.read() as tx:
        for key in imports.lane_keys(tx, run.id):
            if written >= MAX_TEXT_BYTES or replies >= MAX_CALLS_WITH_TEXTS:
                break
            ((_, found),) = imports.replies(tx, run.id, [key])
            index[key] = packs
            texts |= {f"{key}/{name}": text for name, text in found.items()}
            characters, replies = characters + sum(map(len, found.values())), replies + len(found)
            if characters >= TEXTS_PER_PACK:
                yield (full := pack("replies", texts))
                texts, packs, characters, written = {}, packs + 1, 0, written + len(full)
    if index:
        yield from (pack("replies", texts), pack("reply-index", index))


def packs_of(run: StoredRun) -> Iterator[Markup]:
    """The run's calls for a report, which its user may mail."""
    without_references, without_whereabouts = WithoutReferences(run.spec), WithoutWhereabouts(run)
    yield from _packed_replies(run)
    yield from packed_calls(
        islice(run.transcript(), MAX_CALLS_WITH_TEXTS),
        run.calls_after(MAX_CALLS_WITH_TEXTS),
        lambda text: without_whereabouts(without_references(text)),
    )
