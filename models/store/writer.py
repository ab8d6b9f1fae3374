"""Group commit: the threads of one process share transactions, and so share their cost."""

import logging
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import count
from queue import Empty, SimpleQueue
from typing import Any, TypeVar

from models.errors import UserError
from models.store.database import Database, DatabaseDown, DatabaseGone, Tx

log = logging.getLogger(__name__)

Item = TypeVar("Item")
Result = TypeVar("Result")
# A transaction callback. It takes all items that wait for it, and returns a result for each, or else None.
Callback = Callable[[Tx, Sequence[Item]], Sequence[Result] | None]

MAX_BATCH = 500  # Bounds how long one process keeps the turn.
OUTAGE_POLL_SECONDS = 0.5


class WriteRefused(UserError):
    """The database can be reached, but refused a write for as long as it was tried."""


@dataclass(slots=True)
class _Write:
    callback: Callback[Any, Any]
    item: object
    result: Any = None
    # Gets the write's error, or None. A `Future` costs far more to wait on.
    outcome: SimpleQueue[Exception | None] = field(default_factory=SimpleQueue)
    awaited: bool = True


class Writer:
    """The thread that writes. It waits out any outage, so a paid reply is written late rather than lost.

    A commit whose answer was lost is tried again, so every callback must be safe to repeat.
    """

    def __init__(
        self, database: Database, retry_for: float = 0, on_refusal: Callable[[str], None] = lambda _: None
    ) -> None:
        """A write that fails in any other way is repeated for `retry_for` seconds, telling `on_refusal`."""
        self._database, self._retry_for, self._on_refusal = database, retry_for, on_refusal
        self._writes: SimpleQueue[_Write] = SimpleQueue()
        threading.Thread(target=self._serve, name="writer", daemon=True).start()

    def commit(self, callback: Callback[Item, Result], item: Item) -> Result | None:
        """Returns the callback's result for this item, once that is committed."""
        write, deadline = _Write(callback, item), None
        self._writes.put(write)
        while error := write.outcome.get():
            if isinstance(error, DatabaseGone) or not self._retry_for:
                raise error
            cause = str(error).partition("\n")[0]  # The other lines may quote the row.
            if deadline is None:
                deadline = time.monotonic() + self._retry_for
                log.error("A write failed, and is tried again: %s", cause)
            elif time.monotonic() > deadline:
                raise WriteRefused(cause) from error
            self._on_refusal(cause)
            time.sleep(OUTAGE_POLL_SECONDS)
            self._writes.put(write)
        result: Result | None = write.result
        return result

    def commit_soon(self, callback: Callback[Item, Result], item: Item) -> None:
        """Hands in a write without waiting, so only one that is made good if it is lost."""
        self._writes.put(_Write(callback, item, awaited=False))

    def flush(self, seconds: float) -> None:
        """Waits, for at most so long, until all that was handed in has been written."""
        with suppress(Empty):
            self._writes.put(last := _Write(lambda *_: None, None))
            last.outcome.get(timeout=seconds)

    def _serve(self) -> None:
        while True:
            self._resolve([self._writes.get()], MAX_BATCH)

    def _resolve(self, batch: list[_Write], limit: int) -> None:
        try:
            self._retry_until_reachable(batch, limit)
        except Exception as error:
            if len(batch) == 1:
                batch[0].outcome.put(error)
                if not batch[0].awaited:
                    log.exception("A write failed. What it was for is done again later.")
            else:  # One faulty write must not take the others with it.
                for write in batch:
                    self._resolve([write], 1)
        else:
            for write in batch:
                write.outcome.put(None)

    def _retry_until_reachable(self, batch: list[_Write], limit: int) -> None:
        for tries in count():
            try:
                return self._transact(batch, limit)
            except DatabaseDown as outage:
                if not tries:
                    log.warning("%s Replies are kept in memory until it is back.", outage)
                time.sleep(OUTAGE_POLL_SECONDS)

    def _transact(self, batch: list[_Write], limit: int) -> None:
        """Writes a batch. It grows to `limit` only once it has the turn, since more arrive meanwhile."""
        with self._database.write() as tx:
            while len(batch) < limit and not self._writes.empty():
                batch.append(self._writes.get())
            groups: dict[Callback[Any, Any], list[_Write]] = defaultdict(list)
            for write in batch:
                groups[write.callback].append(write)
            for callback, writes in groups.items():
                for write, result in zip(writes, callback(tx, [w.item for w in writes]) or (), strict=False):
                    write.result = result
