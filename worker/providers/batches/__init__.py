"""The interface to a vendor's batches. A backend that has them gives its subclass as `BATCHES`."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, ClassVar

from models.config.extra_body import merged
from models.exchange import Reply
from models.frozen import Json
from worker.providers import http
from worker.providers.base import Access, Attempt, CallFailed, Remedy
from worker.providers.parts import check_pictures
from worker.providers.transcript import Transcript

CLOCK_SLACK_SECONDS = 86_400  # How far back a lost batch is looked for, since our clock may be wrong.


@dataclass(frozen=True)
class BatchStatus:
    ended: bool
    succeeded: int | None = None  # How many requests the vendor bills, if it says.
    results: tuple[str, ...] = ()  # The paths of its files of results.
    failure: CallFailed | None = None  # Why none of it ran.
    failed: int = 0  # How many requests the vendor says brought no reply.
    cut_short: bool = False  # It expired or was cancelled, so its counts may leave out what never ran.
    stored: tuple[str, ...] = ()  # The paths to delete once its replies are booked.


@dataclass(frozen=True)
class Lookup:
    """What came of looking for a batch whose id was lost."""

    handle: str | None = None
    undecided: bool = False  # A batch that is still running may turn out to be the one.


class TooLarge(CallFailed):
    """The vendor turned a batch away for its size, or for that of the account's queue."""

    def __init__(self, why: str) -> None:
        super().__init__(why, Remedy.SLOW_DOWN, unbilled=True)


class Unreadable(CallFailed):
    """A result that is neither a reply nor the vendor's word that there is none."""


def not_run(why: str, remedy: Remedy = Remedy.RETRY) -> CallFailed:
    return CallFailed(f"The request was not run: {why.strip('. ')}.", remedy, unbilled=True)


def expired() -> CallFailed:
    return not_run("its batch expired")


def cancelled() -> CallFailed:
    """The failure of a cancelled batch's request. It pauses the run, in case the account's owner did it."""
    return not_run("its batch was cancelled", Remedy.PAUSE)


class BatchApi(ABC):
    """One vendor's batches. Each request has a `custom_id` that starts with our own name for its batch."""

    TRANSCRIPT: ClassVar[type[Transcript]]

    def __init__(self, access: Access) -> None:
        self.access = access
        self.upload: str | None = None  # The path of the file that `prepare` has left at the vendor.

    def headers(self) -> dict[str, str]:
        return http.bearer(self.access)

    @abstractmethod
    def body(self, attempt: Attempt) -> Json:
        """One request, as it would be sent alone and not streamed."""

    @abstractmethod
    def prepare(self, name: str, requests: Iterator[tuple[str, Attempt]]) -> bytes:
        """Does all that is free, and returns the body of the request that starts the batch."""

    @abstractmethod
    def send(self, prepared: bytes) -> str:
        """Starts the batch, and returns the vendor's id for it."""

    @abstractmethod
    def find(self, name: str, size: int, since: float, known: Collection[str]) -> Lookup:
        """Looks for a batch that may have been sent. `known` are the ids of our other batches."""

    @abstractmethod
    def status(self, handle: str) -> BatchStatus: ...

    @abstractmethod
    def cancel(self, handle: str) -> None: ...

    @abstractmethod
    def succeeded(self, result: Json) -> bool:
        """Whether the result is among those that `BatchStatus.succeeded` counts."""

    @abstractmethod
    def _read(self, attempt: Attempt, result: Json) -> Reply: ...

    def reply_in(self, result: Json, attempt: Attempt) -> Reply:
        """The reply in one result. Raises `CallFailed` if there is none."""
        try:
            return self._read(attempt, result)
        except http.MALFORMED as error:
            message = f"A result is not in the {attempt.model.api} format: {error}."
            raise Unreadable(message, Remedy.RETRY) from None

    def delete(self, path: str) -> None:
        """Deletes a batch, a file or a stored response."""
        with http.exchange(self.access, "DELETE", path, self.headers()):
            pass

    def results(self, status: BatchStatus) -> Iterator[tuple[str, Json]]:
        """Each result by its `custom_id`, as it arrives. A line that cannot be read counts as missing."""
        for path in status.results:
            with http.exchange(self.access, "GET", path, self.headers()) as response:
                for line in http.lines(iter(response.read, b"")):
                    with suppress(*http.MALFORMED):
                        result = http.parse(line)
                        yield str(result["custom_id"]), result

    def _whole_body(self, attempt: Attempt) -> Json:
        check_pictures(attempt)
        return merged(self.body(attempt), attempt.model.extra_body)

    def _fetch(self, method: str, path: str, body: bytes | None = None) -> Any:
        return http.fetch(self.access, method, path, self.headers(), body)

    def _reply(self, attempt: Attempt, document: Json) -> Reply:
        transcript = self.TRANSCRIPT(attempt)
        transcript.take(document)
        if not (transcript.ended or transcript.failure):
            raise ValueError("it holds no finished reply")
        return transcript.conclude()
