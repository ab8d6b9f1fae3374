"""Asks a service at the fleet's pace, unless the cache has its answer.

A job that must wait starts again from the top, so each reply is written down. An answer is there for all
runs. Anything else is noted for that job alone.
"""

import hashlib
import json
import random
import secrets
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from http import HTTPStatus
from urllib.parse import urljoin, urlsplit

from urllib3 import Retry
from urllib3.exceptions import InvalidHeader

from models.frozen import Frozen, Json
from models.store import literature
from models.store.database import Tx
from models.store.literature import Pace
from worker.documents.downloads import NoReply, Response, request
from worker.tools.errands import Later, Means

DAY = 86_400
EMPTY = HTTPStatus.NO_CONTENT  # Stands for a reply whose digest is empty.
TRIES = 3  # Of one request by one job.
STRIKES = 4  # Failures in a row, of any jobs, after which the service is left alone.
REST_PACES = 20  # For how long.
PATIENCE_SECONDS = 60  # No job waits out a longer Retry-After.
MAX_REDIRECTS = 3
SPREAD_PACES = 0.1  # For each job that waits, so that they do not all look at every turn.
MAX_SPREAD_JOBS = 200
PACE_HEADER = "Proofmill-Pace"  # By which a server names its own pace. No setting can.


class Down(Exception):
    """A service gave no answer. The message is a sentence for the model."""


@dataclass(frozen=True)
class Question:
    path: str
    # What to keep of a reply, or None if its status says it all. Raises `ValueError` if it makes no sense.
    digest: Callable[[Response], bytes | None]
    keep_seconds: float = DAY  # An empty digest is no answer to keep.
    max_bytes: int = 2_000_000
    seconds: float = 60
    post: Json | None = None


class _Note(Frozen):
    """What one job has had in place of an answer."""

    status: int | None = None
    failures: int = 0
    cause: str = ""


def key_of(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()


def _retry_after(response: Response) -> float:
    with suppress(InvalidHeader, ValueError, OverflowError):
        return min(Retry().parse_retry_after(response.headers.get("Retry-After", "0")), DAY)
    return 0


def _origin(url: str) -> str:
    parts = urlsplit(url)
    return f"{parts.scheme}://{parts.netloc}".lower()


@dataclass(frozen=True)
class Service:
    """One service, as one job sees it."""

    means: Means
    name: str
    url: str
    pace: float
    origins: tuple[str, ...] = ()  # If its address is at one of these, it may redirect to the others.

    def down(self, cause: str) -> Down:
        return Down(f"{self.name} gave no answer ({cause}).")

    def ask(self, question: Question) -> bytes | int:
        """The digest of the reply, or else its status. Raises `Down` or `Later`."""
        key = key_of(self.url, question.path, question.post)
        own_key, holder = key_of(key, self.means.job.id), secrets.token_hex(8)
        while True:
            deadline = time.monotonic() + question.seconds
            # The first look takes no writer's turn, and the second is for a job that has just been quicker.
            for transaction in (self.means.database.read, self.means.database.write):
                with transaction() as tx:
                    note = _Note.model_validate_json(literature.cached(tx, own_key) or "{}")
                    if answer := literature.cached(tx, key):
                        return answer
                    if note.status:
                        return note.status
                    if note.failures >= TRIES:
                        raise self.down(note.cause)
                    free = self._free(tx)
                    if transaction == self.means.database.write:
                        until = tx.now + question.seconds + free.pace
                        literature.set_pace(tx, free._replace(next_at=until, holder=holder, down=None))
            response, said = self._try(question, deadline, note)
            with self.means.database.write() as tx:
                self._release(tx, holder, response, said.cause if isinstance(said, _Note) else "")
                if isinstance(said, bytes):
                    literature.cache(tx, self.means.job.run_id, key, said, question.keep_seconds)
                    return said
                literature.cache(tx, self.means.job.run_id, own_key, said.model_dump_json().encode(), DAY)

    def _free(self, tx: Tx) -> Pace:
        """The service's row, if a request may start now."""
        if self.means.stop.event.is_set():
            raise Later(0)
        row = literature.pace(tx, self.name) or Pace(self.name, self.pace)
        if row.next_at <= tx.now:
            return row
        if row.down:
            raise self.down(row.down)
        spread = literature.waiting_beside(tx, self.means.job, MAX_SPREAD_JOBS) * SPREAD_PACES * row.pace
        raise Later((min(row.pace, 1) if row.holder else row.next_at - tx.now) + random.uniform(0, spread))

    def _try(self, question: Question, deadline: float, note: _Note) -> tuple[Response, bytes | _Note]:
        response = Response(0)
        try:
            response = self._follow(question, deadline)
            if (kept := question.digest(response)) is not None:
                return response, kept or _Note(status=EMPTY)
            if response.status // 100 == 4 and response.status != HTTPStatus.TOO_MANY_REQUESTS:
                return response, _Note(status=response.status)
            cause = f"HTTP {response.status}"
        except NoReply as error:
            cause = str(error)
        except (ValueError, RecursionError):
            cause = "its reply is not what was asked for"
        if self.means.stop.event.is_set():  # The service is not at fault.
            return response, _Note(failures=note.failures)
        return response, _Note(failures=note.failures + 1, cause=cause)

    def _follow(self, question: Question, deadline: float) -> Response:
        """The reply, after any redirects within the service. They keep the pace too."""
        url, stop = self.url.rstrip("/") + question.path, self.means.stop
        allowed = self.origins if _origin(url) in self.origins else (_origin(url),)
        for _ in range(1 + MAX_REDIRECTS):
            if (left := deadline - time.monotonic()) <= 0 or stop.event.is_set():
                raise NoReply("it took too long")
            response = request(url, question.max_bytes, left, post=question.post, stop=stop)
            if response.status // 100 != 3 or "Location" not in response.headers or _retry_after(response):
                return response
            if _origin(url := urljoin(url, response.headers["Location"])) not in allowed:
                raise NoReply("it redirects to another host")
            stop.event.wait(self._pace_after(response))
        raise NoReply("it redirects too often")

    def _pace_after(self, response: Response) -> float:
        with suppress(KeyError, ValueError):
            if 0 < (named := float(response.headers[PACE_HEADER])) <= PATIENCE_SECONDS:
                return named
        return self.pace

    def _release(self, tx: Tx, holder: str, response: Response, failure: str) -> None:
        row = literature.pace(tx, self.name)
        if not row or row.holder != holder:  # This worker stalled, and the turn has passed on.
            return
        pace, asked = self._pace_after(response), _retry_after(response)
        strikes = row.strikes + 1 if failure else 0
        resting = strikes >= STRIKES
        wait = max(asked, pace * (REST_PACES if resting else max(1, strikes)))
        down = (failure or f"HTTP {response.status}") if resting or asked > PATIENCE_SECONDS else None
        literature.set_pace(tx, Pace(self.name, pace, tx.now + wait, None, strikes, down))
